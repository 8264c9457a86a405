// The titles of a table's columns, and what they say about the columns.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <millrace/core/error.hpp>
#include <millrace/core/text.hpp>
#include <millrace/io/tables/number_table.hpp>
#include <set>
#include <sstream>

namespace millrace::detail {
namespace {

template <std::size_t Count>
bool is_one_of(std::string_view word, const std::array<const char*, Count>& words) {
  return std::ranges::count(words, word) > 0;
}

std::string_view without_unit(std::string_view title) {
  return trimmed(title.substr(0, title.find_first_of("([")), " \t\u00A0");
}

bool names_coordinate(std::string_view title, int axis) {
  static const std::set<std::string> fillers{
      "points",   "point", "position", "pos", "coordinate", "coordinates", "coord",
      "centroid", "in",    "m",        "cm",  "mm",         "um"};
  std::string name = lower_case(without_unit(title));
  std::ranges::replace_if(
      name, [](char c) { return std::string_view("_-/:.,").find(c) != std::string_view::npos; },
      ' ');
  std::istringstream words(name);
  std::string rest;
  for (std::string word; words >> word;) rest += fillers.contains(word) ? "" : word;
  return rest == std::string(1, "xyz"[axis]) ||
         (name.starts_with("points") && rest == std::to_string(axis));
}

bool names_time(std::string_view title) {
  const std::string name = lower_case(without_unit(title));
  std::string_view word = name;
  if (const std::size_t last = word.find_last_of(" _/,");
      last != std::string_view::npos &&
      is_one_of(word.substr(last + 1), std::array{"s", "sec", "secs", "seconds", "ms", "min", "h"}))
    word = trimmed(word.substr(0, last), " _/,");
  // A capital T is a temperature.
  return word == "t"
             ? title.starts_with('t')
             : is_one_of(word, std::array{"time", "elapsed time", "elapsed_time", "flow time",
                                          "flow-time", "physical time", "solution time",
                                          "simulation time", "zeit", "temps", "tiempo"});
}

bool names_index(std::string_view title) {
  return is_one_of(lower_case(trimmed(title, ".#")),
                   std::array{"", "unnamed: 0", "index", "idx", "id", "no", "nr", "row", "point",
                              "level_0", "nodenumber", "cellnumber"});
}

bool names_step(std::string_view title) {
  return is_one_of(lower_case(title), std::array{"step", "time step", "timestep", "iteration"});
}

bool has_point_or_quote(const NumberTable::Line& row) {
  return row.text.find_first_of(".\"") != std::string_view::npos;
}

/// Titles between spaces may have spaces in them. Two spaces then separate, or else a unit in
/// brackets belongs to the word before it.
TableCells split_spaced_titles(std::string_view line, bool needs_wide_gap) {
  TableCells titles;
  for (const std::string_view word : split_cells(line, ' ')) {
    const char* const end = titles.empty() ? nullptr : std::to_address(titles.back().end());
    const bool is_close = end != nullptr && end + 1 == std::to_address(word.begin()) && *end == ' ';
    if (is_close && (needs_wide_gap || word.starts_with('(') || word.starts_with('['))) {
      titles.back() = {titles.back().begin(), word.end()};
    } else {
      titles.push_back(word);
    }
  }
  return titles;
}

}  // namespace

void NumberTable::find_titles() {
  const std::string_view first_cell = rows_[0].cells[0];
  const bool has_index =
      (counts_rows(0) && (separator_ != ',' || std::ranges::any_of(rows_, has_point_or_quote))) ||
      (rows_[0].text.starts_with('"') && kind_of(first_cell) == CellKind::word);
  std::size_t most_filled = 0;
  for (const Line& line : above_) {
    // NumPy and COMSOL write the titles as a comment. A lone # is the title of an index.
    std::string_view text = line.text;
    if (line.cells.empty())
      text.remove_prefix(std::min(text.find_first_not_of("#%!/ "), text.size()));
    TableCells cells = line.cells.empty() ? split_cells(text, separator_) : line.cells;
    bool is_plain_words = false;
    if (separator_ == ' ' || cells.size() == 1) {
      cells = split_spaced_titles(text, true);
      is_plain_words = cells.size() != width_;
      if (is_plain_words) cells = split_spaced_titles(text, false);
      // Over rows with another separator, only a comment is read in this way.
      if (separator_ != ' ' && !line.cells.empty()) continue;
      is_plain_words &= !line.cells.empty() && !text.starts_with(' ') &&
                        text.find('"') == std::string_view::npos &&
                        text.find_first_of("([") == std::string_view::npos;
    }
    // R and pandas may give the index no cell.
    if (cells.size() + 1 == width_ && width_ > 2 && has_index && &line == &above_.back() &&
        most_filled < width_) {
      if (is_plain_words && !std::ranges::any_of(cells, names_time) &&
          lower_case(cells[0]) != "x") {
        fail(line.number,
             "if these words are the titles of the columns after an index, put a space before "
             "them. Otherwise remove them.");
      }
      cells.emplace(cells.begin());
    }
    while (cells.size() > width_ && cells.back().empty()) cells.pop_back();
    const std::size_t filled = cells.size() - std::ranges::count(cells, "");
    // Rows may leave out their last cells if those are empty, and titles the cells of empty
    // columns.
    if (separator_ != ' ' && filled >= 2 && cells.size() < width_ &&
        std::ranges::count(is_number_column_, true) <= std::ssize(cells))
      cells.resize(width_);
    if (cells.size() < width_ || (cells.size() > width_ && separator_ == ' ')) continue;
    if (filled < 2 && (filled == 0 || !cells[0].empty())) continue;
    if (filled > most_filled) may_be_caption_ = is_plain_words;
    most_filled = std::max(most_filled, filled);
    titles_.push_back(std::move(cells));
  }
}

// pandas calls columns with no names 0 and 1. It would have written the numbers as 0.0 and 1.0.
void NumberTable::take_numbered_titles() {
  if (rows_.size() < 2 || rows_[0].cells.size() < 2 || rows_[0].cells[0] != "0" ||
      rows_[0].cells[1] != "1")
    return;
  bool has_whole_number = false;
  for (const Line& row : std::span(rows_).subspan(1)) {
    for (const std::string_view cell : row.cells) {
      if (cell.find_first_of(".e") == std::string_view::npos) return;
      has_whole_number |= cell.ends_with(".0");
    }
  }
  if (!has_whole_number || separator_ != ',' || !above_.empty()) return;
  above_.push_back(rows_[0]);
  rows_.erase(rows_.begin());
}

void NumberTable::require_plain_layout() const {
  if (!titles_.empty() || std::ranges::count(is_number_column_, true) <= 2) return;
  const int line = rows_[0].number;
  if (separator_ == ',' && std::ranges::none_of(rows_, has_point_or_quote)) {
    fail(line,
         "the rows have more than two whole numbers, so their commas may be decimal ones. Separate "
         "the cells with semicolons, or add a row with a title for each column.");
  }
  const auto value_of = [](std::string_view cell) { return number_in(cell).value_or(NAN); };
  if (rows_.size() == 2 && width_ > 3 && std::ranges::is_sorted(rows_[0].cells, {}, value_of))
    fail(line,
         "the table seems to be laid out in rows. Transpose it, or add a row with a title for each "
         "column.");
  if (rows_.size() > 2 && counts_rows(0))
    fail(line,
         "the first column counts the rows, so it may be an index or data. Add a row with a title "
         "for each column, which for an index is \"index\".");
}

bool NumberTable::counts_rows(std::size_t column) const {
  const std::size_t first = !is_empty(rows_[0], column) && rows_[0].cells[column] == "0" ? 0 : 1;
  for (std::size_t i = 0; i < rows_.size() && rows_[i].text_before == 0; ++i) {
    if (is_empty(rows_[i], column) || rows_[i].cells[column] != std::to_string(first + i))
      return false;
  }
  return true;
}

bool NumberTable::is_index(std::size_t column) const {
  const auto filled = [](const TableCells& cells) {
    return std::ssize(cells) - std::ranges::count(cells, "");
  };
  const std::string_view title = std::ranges::max_element(titles_, {}, filled)->at(column);
  if (names_step(title) && time_column()) return true;
  const auto is_label = [&](const Line& row) {
    return !is_empty(row, column) && kind_of(row.cells[column]) == CellKind::word;
  };
  if (std::ranges::all_of(rows_, is_label)) return true;
  if (!names_index(title)) return false;
  if (counts_rows(column)) return true;
  const bool is_whole = std::ranges::all_of(rows_, [&](const Line& row) {
    return is_empty(row, column) ||
           row.cells[column].find_first_not_of("0123456789") == std::string_view::npos;
  });
  if (!is_whole) return false;
  if (!title.empty() || time_column() || !columns_called("x").empty()) return true;
  fail(rows_[0].number,
       "the first column has no title, so it may be an index or data. Give it a title, or remove "
       "it.");
}

std::size_t NumberTable::first_data_column() const {
  // A table that was loaded and saved again has an index for each time.
  constexpr std::size_t most_indices = 4;
  std::size_t column = 0;
  while (!titles_.empty() && column + 2 < width_ && column < most_indices && is_index(column))
    ++column;
  return column;
}

std::vector<std::size_t> NumberTable::columns_called(const std::string& title) const {
  std::vector<std::size_t> exact;
  std::vector<std::size_t> loose;
  const std::string lower = lower_case(title);
  for (const TableCells& cells : titles_) {
    for (std::size_t column = 0; column < cells.size(); ++column) {
      if (cells[column] == title) exact.push_back(column);
      if (lower_case(cells[column]) == lower || lower_case(without_unit(cells[column])) == lower)
        loose.push_back(column);
    }
  }
  std::vector<std::size_t>& found = exact.empty() ? loose : exact;
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

std::size_t NumberTable::column_called(const std::string& title) const {
  const std::vector<std::size_t> found = columns_called(title);
  if (found.size() == 1) return found[0];
  const int line = rows_[0].number;
  if (found.size() > 1)
    fail(line, fmt::format("several columns are called \"{}\". Give the column's number.", title));
  std::vector<std::string> known;
  for (const TableCells& cells : titles_) known.insert(known.end(), cells.begin(), cells.end());
  std::erase(known, "");
  fail(line,
       fmt::format("no column is called \"{}\". {}", title,
                   known.empty() ? "No row above has a title for each column, so give its number."
                                 : suggest(title, known)));
}

std::optional<std::size_t> NumberTable::coordinate_column(int axis) const {
  for (auto cells = titles_.rbegin(); cells != titles_.rend(); ++cells) {
    for (std::size_t column = 0; column < std::min(cells->size(), width_); ++column) {
      if (names_coordinate((*cells)[column], axis)) return column;
    }
  }
  return std::nullopt;
}

std::optional<std::size_t> NumberTable::time_column() const {
  // From the last row up, since a line such as "Time,12:30" may come before the titles.
  for (auto cells = titles_.rbegin(); cells != titles_.rend(); ++cells) {
    for (std::size_t column = 0; column < std::min(cells->size(), width_); ++column) {
      // The unit of tonnes is no title.
      const bool is_unit = (*cells)[column] == "t" && cells + 1 != titles_.rend() &&
                           std::ranges::any_of(*(cells + 1), names_time);
      if (names_time((*cells)[column]) && !is_unit && !is_empty(rows_[0], column) &&
          kind_of(rows_[0].cells[column]) == CellKind::number)
        return column;
    }
  }
  return std::nullopt;
}

}  // namespace millrace::detail
