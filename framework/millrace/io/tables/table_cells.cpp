#include <algorithm>
#include <array>
#include <millrace/core/text.hpp>
#include <millrace/io/tables/table_cells.hpp>
#include <millrace/io/words.hpp>
#include <string>

namespace millrace::detail {
namespace {

constexpr std::size_t longest_number = 100;

bool is_decimal_digit(char c) { return c >= '0' && c <= '9'; }

/// Whether `mark` stands between groups of three digits, as in 1,250,000.
bool is_grouped(std::string_view digits, char mark) {
  const std::size_t first = digits.find(mark);
  if (first == 0 || first > 3 || digits[0] == '0' || (digits.size() - first) % 4 != 0) return false;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    const bool is_between_groups = i >= first && (i - first) % 4 == 0;
    if (is_between_groups ? digits[i] != mark : !is_decimal_digit(digits[i])) return false;
  }
  return true;
}

/// Replaces a typeset minus sign, the spaces that group digits, and Fortran's exponent.
std::string in_plain_characters(std::string_view cell) {
  std::string text(cell);
  using Replacement = std::pair<std::string_view, const char*>;
  for (const auto& [from, to] : std::array<Replacement, 6>{{{"\u2212", "-"},
                                                            {"\u00A0", " "},
                                                            {"\u202F", " "},
                                                            {"\u2019", "'"},
                                                            {"D", "e"},
                                                            {"d", "e"}}}) {
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at))
      text.replace(at, from.size(), to);
  }
  return std::string(trimmed(text));
}

std::optional<double> number_with_mark(const std::string& text, char decimal_mark) {
  const std::size_t first = std::min(text.find_first_not_of("+-"), text.size());
  const std::size_t end = std::min(text.find(decimal_mark, first), text.size());
  std::string whole = text.substr(first, end - first);
  for (const char mark : {'.', ',', ' ', '\''}) {
    if (is_grouped(whole, mark)) std::erase(whole, mark);
  }
  if (whole.find('.') != std::string::npos) return std::nullopt;
  return number_in(text.substr(0, first) + whole +
                   (end == text.size() ? "" : "." + text.substr(end + 1)));
}

/// Whether a cell has two numbers in it, as it does if the line was split at the wrong character.
bool is_unsplit(std::string_view cell) {
  return cell.find_first_not_of("0123456789+-.eE,;| \t") == std::string_view::npos &&
         cell.find_first_of(",;| \t") != std::string_view::npos;
}

bool reads_as_row(std::string_view line, char separator) {
  int numbers = 0;
  for (const std::string_view cell : split_cells(line, separator)) {
    const CellKind kind = kind_of(cell);
    if (kind == CellKind::garbled && is_unsplit(cell)) return false;
    numbers += kind == CellKind::number ? 1 : 0;
  }
  return numbers >= 2;
}

}  // namespace

TableCells split_cells(std::string_view line, char separator) {
  const auto separates = [&](char c) { return c == separator || (separator == ' ' && c == '\t'); };
  // Fluent puts its titles in brackets.
  if (line.starts_with("(\"") && line.ends_with("\")")) line = line.substr(1, line.size() - 2);
  TableCells cells;
  for (std::size_t start = 0; start <= line.size();) {
    // A quote within a cell is a sign for inches.
    const std::size_t first = separator == ' ' ? start : line.find_first_not_of(' ', start);
    const bool is_quoted = first < line.size() && line[first] == '"';
    std::size_t end = start;
    for (bool is_inside = false; end < line.size() && (is_inside || !separates(line[end])); ++end)
      is_inside = is_inside != (is_quoted && line[end] == '"');
    std::string_view cell = trimmed(line.substr(start, end - start), " \t\"");
    if (cell.ends_with(',')) cell = trimmed(cell.substr(0, cell.size() - 1), " \"");
    // OpenFOAM puts rows and vectors in brackets.
    if (separator == ' ' && cell.starts_with('(') != cell.ends_with(')') &&
        number_in(trimmed(cell, "()")))
      cell = trimmed(cell, "()");
    if ((end > start && cell != "(" && cell != ")") || separator != ' ') cells.push_back(cell);
    start = end + 1;
  }
  return cells;
}

char separator_of(const std::vector<std::string_view>& lines) {
  const std::size_t stride = lines.size() / 1000 + 1;
  const auto rows_with = [&](char separator) {
    int rows = 0;
    for (std::size_t i = 0; i < lines.size(); i += stride)
      rows += reads_as_row(lines[i], separator) ? 1 : 0;
    return rows;
  };
  // In a tie the first wins.
  const std::array separators{';', '\t', ',', '|', ' '};
  const char best = std::ranges::max(separators, {}, rows_with);
  if (lines.empty() || rows_with(best) > 0) return best;
  const auto* const used = std::ranges::find_if(
      separators, [&](char each) { return lines.back().find(each) != std::string_view::npos; });
  return used == separators.end() ? ' ' : *used;
}

NumberReadings::NumberReadings(std::string_view cell) {
  if (cell.size() > longest_number) return;
  const std::string text = in_plain_characters(cell);
  with_decimal_point = number_with_mark(text, '.');
  with_decimal_comma = number_with_mark(text, ',');
}

CellKind kind_of(std::string_view cell) {
  if (cell.empty()) return CellKind::empty;
  if (number_in(cell)) return CellKind::number;
  if (const NumberReadings readings(cell);
      readings.with_decimal_point || readings.with_decimal_comma)
    return CellKind::number;
  const bool is_unit = cell.starts_with("1/") && cell.size() > 2 && !is_decimal_digit(cell[2]);
  if (starts_like_number(trimmed(cell, "()")) && !is_unit) return CellKind::garbled;
  constexpr std::array stand_ins{"", "nan", "na", "n/a", "inf", "infinity", "null", "none"};
  const bool is_missing =
      starts_with_spreadsheet_error(cell) ||
      std::ranges::count(stand_ins, lower_case(trimmed(cell.substr(0, 20), "+-.?*"))) > 0;
  return is_missing ? CellKind::missing : CellKind::word;
}

bool starts_with_spreadsheet_error(std::string_view text) {
  return std::ranges::any_of(std::array{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!",
                                        "#NULL!", "#NV", "#WERT!"},
                             [&](std::string_view error) { return text.starts_with(error); });
}

}  // namespace millrace::detail
