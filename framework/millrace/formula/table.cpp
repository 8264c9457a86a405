#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <millrace/core/error.hpp>
#include <millrace/core/text.hpp>
#include <millrace/formula/table.hpp>
#include <millrace/io/files.hpp>
#include <millrace/io/words.hpp>
#include <optional>

namespace millrace::formula {
namespace {

std::string_view trimmed(std::string_view text) { return detail::trimmed(text, " \t\""); }

using Cells = std::vector<std::string_view>;

/// A comma separates only if the line has no tab or semicolon, so that a decimal comma is reported
/// and never read as two numbers.
char separator_of(std::string_view line) {
  char separator = ' ';
  for (const char stronger : {',', '\t', ';'}) {
    if (trimmed(line).find(stronger) != std::string_view::npos) separator = stronger;
  }
  return separator;
}

/// Empty cells keep their places, except at the line's end and between spaces or tabs that align.
Cells split(std::string_view line, bool keeps_empty_cells) {
  const char separator = separator_of(line);
  Cells cells;
  while (!line.empty()) {
    std::size_t end = 0;
    for (bool is_quoted = false; end < line.size() && (is_quoted || line[end] != separator); ++end)
      is_quoted = is_quoted != (line[end] == '"');
    std::string_view cell = trimmed(line.substr(0, end));
    if (cell.ends_with(',')) cell.remove_suffix(1);
    if (!cell.empty() || (keeps_empty_cells && separator != ' ')) cells.push_back(cell);
    line.remove_prefix(std::min(end + 1, line.size()));
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

bool is_title(const std::vector<std::string_view>& entries) {
  if (std::ranges::all_of(entries, detail::starts_like_number)) return false;
  return std::ranges::none_of(entries, [](std::string_view entry) {
    // A number with a typographic minus sign must be reported, not skipped as a title.
    if (entry.starts_with("\u2212") || entry.starts_with("\u2013")) entry.remove_prefix(3);
    return entry.find_first_not_of("0123456789+-.,eE") == std::string_view::npos;
  });
}

/// A spreadsheet's error value, such as #N/A, is missing data and not a comment.
bool is_comment(std::string_view first) {
  return first.starts_with('#') &&
         std::ranges::none_of(
             std::array{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"},
             [&](std::string_view error) { return first == error; });
}

std::string remedy_for(std::string_view entry) {
  if (std::string cause = detail::explain_look_alike(entry); !cause.empty()) return cause;
  if (is_comment(entry.substr(std::min(entry.find('#'), entry.size()))))
    return "Give a comment a line of its own.";
  return "Write it like 1.5 or 2e-3, with no unit, and a decimal point, not a comma.";
}

bool names_time(std::string_view title) {
  const std::string_view word = title.substr(0, title.find_first_of(" (["));
  return word == "t" || detail::lower_case(word) == "time";  // a capital T is a temperature
}

class TableReader {
 public:
  TableReader(const std::filesystem::path& file, const TableColumn& column)
      : name_(file.string()), text_(read_text_file(file)), wanted_(column) {}

  Table read() {
    Table table;
    for (std::string_view rest = text_; !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      ++line_number_;
      const Cells filled = split(line, false);
      if (filled.empty()) continue;
      if (is_comment(filled[0]) || (table.empty() && (is_title(filled) || is_caption(line)))) {
        // numpy.savetxt writes its titles as a comment.
        if (table.empty())
          titles_.push_back(is_comment(filled[0]) ? detail::trimmed(line, "# \t") : line);
        continue;
      }
      if (table.empty()) choose_columns(line);
      const TableRow row = read_row(line);
      if (!table.empty() && row.argument <= table.back().argument)
        fail("the first column does not rise here. Sort the rows, and drop repeated ones.");
      table.push_back(row);
    }
    if (table.empty()) fail("there are no rows of numbers. Give two numbers a line.");
    if (may_have_decimal_commas_)
      fail(
          "the rows have more than two whole numbers, so their commas may be decimal ones. Use a "
          "decimal point, or add a row with a title for each column.");
    return table;
  }

 private:
  [[noreturn]] void fail(const std::string& message) const {
    throw InputError(fmt::format("{}:{}: {}", name_, line_number_, message));
  }

  /// Words such as "Pump 3" are no row, if the rows are not separated by spaces.
  bool is_caption(std::string_view line) const {
    const std::string_view all = detail::trimmed(text_, " \t\r\n");
    return !detail::starts_like_number(trimmed(line)) && separator_of(line) == ' ' &&
           separator_of(all.substr(all.rfind('\n') + 1)) != ' ';
  }

  int line_of(std::string_view cell) const {
    return 1 + static_cast<int>(std::count(text_.data(), std::to_address(cell.begin()), '\n'));
  }

  /// The rows of titles that have a cell for each column. R gives its index column no cell.
  std::vector<Cells> column_titles(std::string_view first_row) const {
    const Cells row = split(first_row, true);
    std::vector<Cells> fitting;
    for (const std::string_view line : titles_) {
      Cells cells = split(line, true);
      if (cells.size() + 1 == row.size() && row.size() > 2 && first_row.starts_with("\"1\""))
        cells.emplace(cells.begin());
      if (cells.size() == row.size() && separator_of(line) == separator_of(first_row))
        fitting.push_back(cells);
    }
    return fitting;
  }

  void choose_columns(std::string_view first_row) {
    const std::vector<Cells> titles = column_titles(first_row);
    // With two columns, several tabs in a row only align them.
    keeps_empty_cells_ = split(first_row, false).size() > 2 || separator_of(first_row) != '\t';
    const Cells row = split(first_row, keeps_empty_cells_);
    width_ = row.size();
    for (const std::string_view line : titles_) {
      if (separator_of(line) != ' ' && separator_of(line) == separator_of(first_row) &&
          split(line, false).size() > 2) {
        keeps_empty_cells_ = true;
        width_ = std::max(width_, split(line, true).size());
      }
    }
    while (row[argument_].empty() && (titles.empty() || titles[0][argument_].empty())) ++argument_;
    const std::size_t first = argument_;
    if (!titles.empty() && titles[0][first].empty() && row.size() > first + 2) ++argument_;
    may_have_decimal_commas_ =
        titles.empty() && separator_of(first_row) == ',' && row.size() > first + 2;
    value_ = argument_ + 1;
    if (const int* const number = std::get_if<int>(&wanted_)) value_ = first + *number - 1;
    if (const std::string* const title = std::get_if<std::string>(&wanted_))
      value_ = column_called(*title, titles);
    // Words separated only by spaces may be a caption, so they are not checked as column titles.
    for (const Cells& each : separator_of(first_row) == ' ' ? std::vector<Cells>() : titles) {
      if (wanted_.index() == 0 && value_ < each.size() && names_time(each[value_]) &&
          !names_time(each[argument_])) {
        line_number_ = line_of(each[value_]);
        fail(
            "the time is in the second column, but a table is looked up by its first. Swap the "
            "columns, or if that is meant, change the title.");
      }
    }
  }

  /// An exact title wins. Otherwise letter case and a unit in brackets do not count.
  std::size_t column_called(const std::string& wanted, const std::vector<Cells>& titles) const {
    std::vector<std::string> known;
    std::vector<std::size_t> exact;
    std::vector<std::size_t> loose;
    for (const Cells& row : titles) {
      for (std::size_t column = 0; column < row.size(); ++column) {
        const std::string title = detail::lower_case(known.emplace_back(row[column]));
        if (row[column] == wanted) exact.push_back(column);
        if (title == detail::lower_case(wanted) ||
            trimmed(std::string_view(title).substr(0, title.find_first_of("(["))) ==
                detail::lower_case(wanted))
          loose.push_back(column);
      }
    }
    const std::vector<std::size_t>& found = exact.empty() ? loose : exact;
    if (found.size() > 1)
      fail(fmt::format("several columns are called \"{}\". Give the column's number.", wanted));
    if (found.empty()) {
      fail(fmt::format("no column is called \"{}\". {}", wanted,
                       known.empty()
                           ? "No row above has a title for each column, so give its number."
                           : suggest(wanted, known)));
    }
    return found[0];
  }

  TableRow read_row(std::string_view line) {
    const Cells cells = split(line, keeps_empty_cells_);
    may_have_decimal_commas_ &= line.find('.') == std::string_view::npos;
    const auto number_at = [&](std::size_t column) {
      if (column >= cells.size() || cells[column].empty())
        fail(fmt::format("this row has no number in column {}. Fill that cell, or drop the row.",
                         column + 1));
      const std::optional<double> number = detail::number_in(cells[column]);
      if (!number)
        fail(fmt::format("\"{}\" is not a finite number. {}", cells[column].substr(0, 40),
                         remedy_for(cells[column])));
      return *number;
    };
    const TableRow row{number_at(argument_), number_at(value_)};
    // Between spaces, a missing cell would shift the others unseen.
    if (cells.size() > width_ || (cells.size() < width_ && separator_of(line) == ' ')) {
      fail(
          fmt::format("this row has {} numbers, and the first has {}. Give all the same columns, "
                      "with decimal points.",
                      cells.size(), width_));
    }
    return row;
  }

  std::string name_;
  std::string text_;
  TableColumn wanted_;
  int line_number_ = 0;
  Cells titles_;  ///< the lines above the first row of numbers
  bool keeps_empty_cells_ = true;
  bool may_have_decimal_commas_ = false;
  std::size_t width_ = 0;
  std::size_t argument_ = 0;
  std::size_t value_ = 1;
};

}  // namespace

Table read_table(const std::filesystem::path& file, const TableColumn& column) {
  return TableReader(file, column).read();
}

}  // namespace millrace::formula
