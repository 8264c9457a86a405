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

/// Reads rows of numbers whose first column, the argument, increases. Titles may come before the
/// rows, and an index column with no title is skipped. Blank lines and # comments may be anywhere.
/// Throws InputError, with the line, for anything else.
Table read_table(const std::filesystem::path& file, const TableColumn& column = {});

}  // namespace millrace::formula
