#include <fmt/format.h>

#include <algorithm>
#include <millrace/formula/table.hpp>
#include <millrace/io/tables/number_table.hpp>

namespace millrace::formula {
namespace {

using detail::NumberTable;

std::size_t argument_column(const NumberTable& file, bool is_by_time) {
  const std::size_t first = file.first_data_column();
  const std::size_t time = file.time_column().value_or(first);
  if (!is_by_time || time == first) return first;
  if (file.may_be_caption()) {
    file.fail(
        file.rows()[0].number - 1,
        fmt::format("if these words are the columns' titles, the time is in column {}. Then put "
                    "two spaces between them, and otherwise remove them.",
                    time + 1));
  }
  return time;
}

std::size_t value_column(const NumberTable& file, const TableColumn& wanted, std::size_t argument) {
  if (const int* const number = std::get_if<int>(&wanted)) return *number - 1;
  if (const std::string* const title = std::get_if<std::string>(&wanted))
    return file.column_called(*title);
  return argument + 1 < file.width() || argument == 0 ? argument + 1 : file.first_data_column();
}

/// SimVascular's .flow files begin with the number of rows and of Fourier modes.
bool begins_with_counts(const Table& table) {
  return table.size() > 2 && table[0].argument == static_cast<double>(table.size() - 1) &&
         table[0].argument > table[1].argument && table[1].argument < table[2].argument;
}

}  // namespace

Table read_table(const std::filesystem::path& file, const TableColumn& column, bool is_by_time) {
  const NumberTable numbers(file);
  const std::size_t argument = argument_column(numbers, is_by_time);
  const std::size_t value = value_column(numbers, column, argument);
  Table table;
  std::vector<int> lines;
  for (const NumberTable::Line& row : numbers.rows()) {
    if (row.text_before != 0) {
      numbers.fail(
          row.text_before,
          "this line is no row of numbers, and more rows follow. Put a # before it if it is a "
          "remark, and give a second table a file of its own.");
    }
    if (numbers.is_empty(row, argument) && numbers.is_empty(row, value)) continue;
    table.push_back({numbers.number(row, argument), numbers.number(row, value)});
    lines.push_back(row.number);
  }
  if (table.empty()) numbers.fail(numbers.rows()[0].number, "the columns to read are empty.");
  if (begins_with_counts(table)) {
    table.erase(table.begin());
    lines.erase(lines.begin());
  }
  if (table.front().argument > table.back().argument &&
      std::ranges::is_sorted(table, std::greater{}, &TableRow::argument)) {
    std::ranges::reverse(table);
    std::ranges::reverse(lines);
  }
  for (std::size_t i = 1; i < table.size(); ++i) {
    if (table[i].argument < table[i - 1].argument)
      numbers.fail(lines[i],
                   fmt::format("column {} does not rise here. Sort the rows by it.", argument + 1));
    if (i > 1 && table[i].argument == table[i - 2].argument &&
        table[i].value != table[i - 1].value && table[i - 1].value != table[i - 2].value) {
      numbers.fail(lines[i],
                   fmt::format("this is the third row for {}, and a jump has two. Save column {} "
                               "with more digits.",
                               table[i].argument, argument + 1));
    }
  }
  return table;
}

}  // namespace millrace::formula
