// Finds a table's rows and reads their numbers. table_titles.cpp has the titles.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <millrace/core/error.hpp>
#include <millrace/core/text.hpp>
#include <millrace/io/files.hpp>
#include <millrace/io/foreign_formats.hpp>
#include <millrace/io/tables/number_table.hpp>
#include <millrace/io/words.hpp>
#include <utility>

namespace millrace::detail {
namespace {

using Line = NumberTable::Line;

bool is_comment_line(std::string_view line) {
  line = trimmed(line, " \t\"");
  return (line.starts_with('#') && !starts_with_spreadsheet_error(line)) || line.starts_with('%') ||
         line.starts_with('!') || line.starts_with("//");
}

/// The lines that are not blank. Those that begin with a number lose a comment at their end.
std::vector<Line> filled_lines(std::string_view text) {
  std::vector<Line> lines;
  for (int number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (const std::size_t hash = line.find('#'); hash != std::string_view::npos &&
                                                 starts_like_number(trimmed(line)) &&
                                                 !starts_with_spreadsheet_error(line.substr(hash)))
      line = line.substr(0, hash);
    if (!trimmed(line, " \t,;|\"\x1A").empty()) lines.push_back({number, line});
  }
  return lines;
}

std::size_t count_of(CellKind kind, const TableCells& cells) {
  return std::ranges::count(cells, kind, kind_of);
}

std::size_t filled_in(const TableCells& cells) {
  return cells.size() - std::ranges::count(cells, "");
}

/// Whether these are the titles ",0,1,2", which pandas gives to columns with no names.
bool are_column_numbers(const TableCells& cells) {
  for (std::size_t i = 1; i < cells.size(); ++i) {
    if (cells[i] != std::to_string(i - 1)) return false;
  }
  return cells[0].empty();
}

/// Whether this is a row that a non-breaking space or a stray byte has kept in one piece.
bool has_numbers_around_look_alike(std::string_view cell) {
  const auto is_plain_letter = [](char c) { return (c | 0x20) >= 'f' && (c | 0x20) <= 'z'; };
  return starts_like_number(cell) && cell.find('.') != std::string_view::npos &&
         std::ranges::none_of(cell, is_plain_letter) && !explain_look_alike(cell).empty();
}

/// Whether runs of tabs only align the columns. Otherwise they have empty cells between them.
bool tabs_only_align(const std::vector<Line>& lines) {
  std::map<std::size_t, int> filled_counts;
  std::map<std::size_t, int> counts;
  std::size_t most_titles = 0;
  for (const Line& line : lines) {
    const TableCells cells = split_cells(line.text, '\t');
    if (count_of(CellKind::number, cells) < 2) {
      if (counts.empty()) most_titles = std::max(most_titles, filled_in(cells));
      continue;
    }
    ++counts[cells.size()];
    ++filled_counts[filled_in(cells)];
  }
  return counts.size() > 1 && filled_counts.size() == 1 &&
         most_titles <= filled_counts.begin()->first;
}

}  // namespace

NumberTable::NumberTable(const std::filesystem::path& file)
    : name_(file.string()), text_(read_or_name_format(file, [&] { return read_text_file(file); })) {
  std::vector<Line> lines = filled_lines(text_);
  choose_separator(lines);
  const bool is_aligned = separator_ == '\t' && tabs_only_align(lines);
  for (Line& line : lines) {
    if (is_comment_line(line.text)) continue;
    line.cells = split_cells(line.text, separator_);
    if (is_aligned) std::erase(line.cells, "");
    // A file that was put together by hand may have a line with only spaces among the others.
    if (line.cells.size() == 1 && kind_of(line.cells[0]) == CellKind::garbled) {
      const TableCells words = split_cells(line.text, ' ');
      if (count_of(CellKind::number, words) == words.size()) line.cells = words;
    }
  }
  find_number_columns(lines);
  sort_lines(std::move(lines));
  if (rows_.empty()) refuse_foreign_format(file);
  if (rows_.empty()) throw InputError(name_ + " has no rows of numbers. Give two numbers a line.");
  find_decimal_mark();
  take_numbered_titles();
  find_titles();
  drop_empty_columns();
  require_plain_layout();
}

void NumberTable::choose_separator(const std::vector<Line>& lines) {
  std::vector<std::string_view> texts;
  for (const Line& line : lines) {
    if (!is_comment_line(line.text)) texts.push_back(line.text);
  }
  separator_ = separator_of(texts);
}

void NumberTable::find_number_columns(const std::vector<Line>& lines) {
  // If every row is garbled, as by units, they are still found, so that a message can show one.
  const bool has_sound_row = std::ranges::any_of(
      lines, [](const Line& line) { return count_of(CellKind::number, line.cells) >= 2; });
  const auto is_number = [&](std::string_view cell) {
    const CellKind kind = kind_of(cell);
    return kind == CellKind::number || (kind == CellKind::garbled && !has_sound_row);
  };
  std::vector<std::size_t> numbers;
  std::map<std::size_t, std::size_t> widths;
  std::size_t rows = 0;
  for (const Line& line : lines) {
    if (std::ranges::count_if(line.cells, is_number) < 2) continue;
    ++rows;
    ++widths[line.cells.size()];
    numbers.resize(std::max(numbers.size(), line.cells.size()));
    for (std::size_t i = 0; i < line.cells.size(); ++i)
      numbers[i] += is_number(line.cells[i]) ? 1 : 0;
  }
  for (const std::size_t count : numbers) is_number_column_.push_back(2 * count >= rows);
  if (rows > 0)
    width_ =
        std::ranges::max_element(widths, {}, [](const auto& each) { return each.second; })->first;
}

// A line that was meant as a row counts as one even if it is damaged, so that reading it fails.
bool NumberTable::is_row(const Line& line, bool follows_row) const {
  const TableCells& cells = line.cells;
  if (cells.empty()) return false;
  if (cells.size() == 1 && has_numbers_around_look_alike(cells[0])) return true;
  std::optional<CellKind> first;
  bool has_number = false;
  bool has_other_value = false;
  bool has_word = false;
  for (std::size_t i = 0; i < std::min(cells.size(), is_number_column_.size()); ++i) {
    if (!is_number_column_[i]) continue;
    const CellKind kind = kind_of(cells[i]);
    has_number |= first && kind == CellKind::number;
    has_other_value |= first && (kind == CellKind::missing || kind == CellKind::garbled);
    has_word |= first && kind == CellKind::word;
    first = first.value_or(kind);
  }
  const bool has_words_of_a_sentence =
      separator_ == ' ' && cells.size() != width_ && count_of(CellKind::word, cells) > 0;
  switch (first.value_or(CellKind::word)) {
    case CellKind::word:
      // A single letter before a decimal number is more likely a slip than a label.
      return has_number && cells[0].size() == 1 && cells.size() == width_ &&
             cells[1].find('.') != std::string_view::npos;
    case CellKind::empty:
    case CellKind::missing:
      // A row of units may be "-,1".
      return has_number && !(rows_.empty() && (are_column_numbers(cells) || cells[0] == "-"));
    case CellKind::garbled:
      return !has_word && !has_words_of_a_sentence && (has_number || has_other_value);
    case CellKind::number:
      if (has_words_of_a_sentence) return has_number && !has_word;
      if (has_word) return follows_row || has_number;
      return has_number || has_other_value || cells.size() > 1 || !rows_.empty();
  }
  return false;
}

void NumberTable::sort_lines(std::vector<Line> lines) {
  int first_text = 0;
  for (Line& line : lines) {
    if (is_row(line, !rows_.empty() && rows_.back().number + 1 == line.number)) {
      line.text_before = std::exchange(first_text, 0);
      rows_.push_back(std::move(line));
    } else if (rows_.empty()) {
      above_.push_back(std::move(line));
    } else if (first_text == 0 && !line.cells.empty()) {
      // Logs that were joined repeat their titles.
      const auto last = std::span(above_).last(std::min<std::size_t>(above_.size(), 4));
      if (std::ranges::count(last, line.text, &Line::text) == 0) first_text = line.number;
    }
  }
}

void NumberTable::find_decimal_mark() {
  for (const Line& row : rows_) {
    for (const std::string_view cell : row.cells) {
      const auto marks = std::ranges::count(cell, '.') + std::ranges::count(cell, ',');
      has_hundreds_ |= marks == 0 && cell.size() == 3 && number_in(cell) >= 100.0;
      if (marks == 0) continue;
      const NumberReadings readings(cell);
      if (readings.with_decimal_point.has_value() == readings.with_decimal_comma.has_value())
        continue;
      // 1.2.2024 is no number, but 1.002.024 is.
      (readings.with_decimal_point ? has_decimal_points_ : has_decimal_commas_) = true;
      has_grouped_digits_ |= marks > 1;
    }
  }
}

void NumberTable::drop_empty_columns() {
  std::vector<bool> is_used(width_);
  const auto mark = [&](const TableCells& cells) {
    for (std::size_t i = 0; i < std::min(cells.size(), width_); ++i)
      is_used[i] = is_used[i] || !cells[i].empty();
  };
  const auto drop = [&](TableCells& cells) {
    TableCells kept;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (i >= width_ || is_used[i]) kept.push_back(cells[i]);
    }
    cells = std::move(kept);
  };
  for (const Line& row : rows_) mark(row.cells);
  // A column that has a title keeps its place, or its neighbour would be read in its stead.
  if (!titles_.empty()) mark(std::ranges::max(titles_, {}, filled_in));
  if (std::ranges::count(is_used, false) == 0) return;
  for (Line& row : rows_) drop(row.cells);
  for (TableCells& titles : titles_) drop(titles);
  width_ = std::ranges::count(is_used, true);
}

bool NumberTable::is_empty(const Line& row, std::size_t column) const {
  return column >= row.cells.size() || row.cells[column].empty();
}

double NumberTable::number(const Line& row, std::size_t column) const {
  const TableCells& cells = row.cells;
  const std::string_view cell = is_empty(row, column) ? "" : cells[column];
  const NumberReadings readings(cell);
  const auto& [with_point, with_comma] = readings;
  if (!cell.empty() && !with_point && !with_comma) {
    const std::string look_alike = explain_look_alike(cell);
    fail(row.number,
         fmt::format("\"{}\" in column {} is not a finite number. {}", cell.substr(0, 40),
                     column + 1,
                     look_alike.empty() ? "Write it like 1.5 or 2e-3, with no unit." : look_alike));
  }
  if (cell.empty())
    fail(row.number,
         fmt::format("this row has no number in column {}. Fill that cell, or drop the row.",
                     column + 1));
  // A cell too many or too few would shift the others unseen. A remark at the end shifts none.
  const bool has_more = cells.size() > width_ && kind_of(cells[width_]) == CellKind::number;
  const bool has_fewer = cells.size() < width_ && separator_ == ' ' &&
                         cells.size() < is_number_column_.size() && is_number_column_[cells.size()];
  if (has_more || has_fewer) {
    fail(row.number,
         fmt::format("this row has {} cells than the {} of the others. {}",
                     has_more ? "more" : "fewer", width_,
                     separator_ == ','
                         ? "If a comma here is a decimal one, separate the cells with semicolons."
                         : "Give all rows the same columns."));
  }
  if (!with_point || !with_comma || with_point == with_comma)
    return with_point ? *with_point : *with_comma;

  const bool has_comma = cell.find(',') != std::string_view::npos;
  const bool is_decimal_elsewhere = has_comma ? has_decimal_commas_ : has_decimal_points_;
  const bool is_other_decimal = has_comma ? has_decimal_points_ : has_decimal_commas_;
  const auto [as_decimal, as_grouped] =
      has_comma ? std::pair(*with_comma, *with_point) : std::pair(*with_point, *with_comma);
  if (is_other_decimal && !is_decimal_elsewhere && has_grouped_digits_) return as_grouped;
  // With no other sign, a point is a decimal one, and so is a comma between semicolons. But beside
  // 950, 1.250 is more likely a thousand and more.
  const bool is_usual_mark =
      (!has_comma || separator_ == ';') && !(has_hundreds_ && separator_ == ';');
  if (!is_other_decimal && (is_decimal_elsewhere || is_usual_mark)) return as_decimal;
  fail(row.number,
       fmt::format("\"{}\" may be {} or {}. Save the table with decimal points, and with "
                   "no comma or point between the thousands.",
                   cell, as_decimal, as_grouped));
}

void NumberTable::fail(int line, const std::string& message) const {
  throw InputError(fmt::format("{}, line {}: {}", name_, line, valid_utf8(message)));
}

}  // namespace millrace::detail
