#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <millrace/core/error.hpp>
#include <millrace/formula/table.hpp>
#include <millrace/io/files.hpp>
#include <optional>
#include <sstream>

namespace millrace::formula {
namespace {

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view padding = " \t\"";
  text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
  return text.substr(0, text.find_last_not_of(padding) + 1);
}

/// The entries of a line that are not empty. A comma separates only where nothing stronger does, so
/// that a decimal comma is reported and never read as two numbers.
std::vector<std::string_view> split(std::string_view line) {
  line = trimmed(line);
  char separator = ' ';
  for (const char stronger : {',', '\t', ';'}) {
    if (line.find(stronger) != std::string_view::npos) separator = stronger;
  }
  std::vector<std::string_view> entries;
  while (!line.empty()) {
    const std::size_t end = std::min(line.find(separator), line.size());
    std::string_view entry = trimmed(line.substr(0, end));
    if (entry.ends_with(',')) entry.remove_suffix(1);
    if (!entry.empty()) entries.push_back(entry);
    line.remove_prefix(std::min(end + 1, line.size()));
  }
  return entries;
}

std::optional<double> to_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || !std::isfinite(value))
    return std::nullopt;
  return value;
}

bool is_title(const std::vector<std::string_view>& entries) {
  return std::ranges::none_of(entries, [](std::string_view entry) {
    return entry.find_first_not_of("0123456789+-.,eE") == std::string_view::npos;
  });
}

}  // namespace

Table read_table(const std::filesystem::path& file) {
  std::istringstream lines(read_text_file(file));
  Table table;
  int line_number = 0;
  const auto fail = [&](const std::string& message) {
    throw InputError(fmt::format("{}:{}: {}", file.string(), line_number, message));
  };
  for (std::string line; std::getline(lines, line);) {
    ++line_number;
    const std::vector<std::string_view> entries = split(line);
    if (entries.empty() || entries[0].starts_with('#')) continue;
    if (table.empty() && is_title(entries)) continue;
    std::vector<double> numbers;
    for (const std::string_view entry : entries) {
      const std::optional<double> number = to_number(entry);
      if (!number) {
        fail(fmt::format("\"{}\" is not a finite number. Write it like 1.5 or 2e-3.", entry));
      } else {
        numbers.push_back(*number);
      }
    }
    if (numbers.size() != 2) {
      fail(
          fmt::format("this row has {} numbers. Give two, with a decimal point and a comma "
                      "between them.",
                      numbers.size()));
    }
    if (!table.empty() && numbers[0] <= table.back().argument) {
      fail("the first column does not rise here. Sort the rows, and drop repeated ones.");
    }
    table.push_back({numbers[0], numbers[1]});
  }
  if (table.empty()) fail("there are no rows of numbers. Give two numbers a line.");
  return table;
}

}  // namespace millrace::formula
