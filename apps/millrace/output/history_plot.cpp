#include <algorithm>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <map>
#include <millrace/core/text.hpp>
#include <millrace/output/history_plot.hpp>
#include <set>
#include <sstream>

namespace millrace::app {
namespace {

using Column = LinePlots::Series;

/// Reads the columns. From a long file it takes only evenly spaced rows.
std::vector<Column> read_columns(const std::filesystem::path& file) {
  constexpr std::uintmax_t most_bytes = 16 << 20;
  std::error_code error;
  const std::uintmax_t stride = 1 + std::filesystem::file_size(file, error) / most_bytes;
  std::vector<Column> columns;
  std::ifstream lines(file);
  std::uintmax_t row = 0;
  for (std::string line; std::getline(lines, line); ++row) {
    if (row % stride != 0) continue;
    std::istringstream entries(line);
    std::string entry;
    while (row == 0 && std::getline(entries, entry, ',')) columns.push_back({entry});
    for (std::size_t i = 0; row > 0 && i < columns.size(); ++i) {
      const bool has_entry = static_cast<bool>(std::getline(entries, entry, ','));
      columns[i].values.push_back(has_entry ? detail::number_in(entry).value_or(NAN) : NAN);
    }
  }
  return columns;
}

/// The columns that share a scale have the same group: the components of a vector, or a body's
/// coefficients.
std::string group_of(const std::string& name) {
  const std::size_t ending = name.size() - std::min<std::size_t>(name.size(), 3);
  if (name.ends_with("_x") || name.ends_with("_y") || name.ends_with("_z"))
    return name.substr(0, name.size() - 1);
  if (name.ends_with(".cd") || name.ends_with(".cl") || name.ends_with(".cm"))
    return name.substr(0, ending + 2);
  return name.ends_with(".pressure") ? ".pressure" : name;
}

/// The width of the range of a column's finite values from row `first` on, and their largest size.
std::pair<double, double> spread_of(const Column& column, std::size_t first) {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (std::size_t row = first; row < column.values.size(); ++row) {
    if (!std::isfinite(column.values[row])) continue;
    low = std::min(low, column.values[row]);
    high = std::max(high, column.values[row]);
  }
  return low > high ? std::pair(0.0, 0.0) : std::pair(high - low, std::max(-low, high));
}

/// Whether a column shows more than round-off, compared with itself and with the rest of its group.
bool is_worth_a_panel(const Column& column, double size_of_group) {
  const auto [width, size] = spread_of(column, 0);
  return width > 1e-6 * size &&
         spread_of(column, column.values.size() / 2).second >= 1e-4 * size_of_group;
}

}  // namespace

LinePlots history_plots(const std::filesystem::path& history, const Case& spec) {
  std::vector<Column> columns = read_columns(history);
  LinePlots plots{spec.name};
  if (columns.size() < 3) return plots;
  plots.across = columns[1];
  std::set<std::string> names;
  std::map<std::string, double> group_sizes;
  for (const Column& column : columns) {
    names.insert(column.name);
    double& size = group_sizes[group_of(column.name)];
    size = std::max(size, spread_of(column, column.values.size() / 2).second);
  }
  if (spec.run.average_from) plots.averaged_from = *spec.run.average_from;
  for (std::size_t i = 2; i < columns.size(); ++i) {
    const std::string& name = columns[i].name;
    const std::size_t load = std::min(name.find(".force_"), name.find(".torque_"));
    const bool has_coefficient =
        load != std::string::npos && names.contains(name.substr(0, load) + ".cd");
    if (has_coefficient || !is_worth_a_panel(columns[i], group_sizes[group_of(name)])) continue;
    Column& panel = plots.panels.emplace_back(columns[i]);
    if (name != "residual") continue;
    panel.name = "log10 of the residual";
    for (double& value : panel.values) value = std::log10(value);
  }
  // Probes go last, since there may be many of them and only some panels fit.
  std::ranges::stable_partition(plots.panels, [&](const Column& column) {
    return std::ranges::count(spec.probes, column.name.substr(0, column.name.find('.')),
                              &ProbeSpec::name) == 0;
  });
  if (plots.panels.empty()) plots.panels.push_back(columns[2]);
  return plots;
}

}  // namespace millrace::app
