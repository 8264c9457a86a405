// How the lines of a table divide into cells, and how a cell spells a number.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace millrace::detail {

using TableCells = std::vector<std::string_view>;

/// The cells, less their quotes and padding. A `separator` of ' ' stands for any run of spaces and
/// tabs. With the others, empty cells keep their places.
TableCells split_cells(std::string_view line, char separator);
/// The separator with which the most lines read as rows of numbers.
char separator_of(const std::vector<std::string_view>& lines);

/// The values of a cell by the two conventions. They differ for "1,250", and "0,5" has only one.
struct NumberReadings {
  explicit NumberReadings(std::string_view cell);

  std::optional<double> with_decimal_point;
  std::optional<double> with_decimal_comma;
};

enum class CellKind {
  empty,
  missing,  ///< a stand-in for a value, such as nan, #N/A or a dash
  number,
  garbled,  ///< it begins like a number, and is none
  word,
};
CellKind kind_of(std::string_view cell);

/// Whether text that begins with # is a spreadsheet's error value, and so no comment.
bool starts_with_spreadsheet_error(std::string_view text);

}  // namespace millrace::detail
