// The files that table() interpolates.
#pragma once

#include <filesystem>
#include <string>
#include <variant>
#include <vector>

namespace millrace::formula {

struct TableRow {
  double argument = 0;
  double value = 0;
};
using Table = std::vector<TableRow>;

/// A column's title, or its number from 1. The default is the column after the argument's.
using TableColumn = std::variant<std::monostate, std::string, int>;

/// Reads two columns of a file, in the order of a rising argument. Two rows with the same argument
/// are a jump. The argument is the first column, or with `is_by_time` the one whose title names the
/// time. Throws InputError, with the line.
Table read_table(const std::filesystem::path& file, const TableColumn& column = {},
                 bool is_by_time = false);

}  // namespace millrace::formula
