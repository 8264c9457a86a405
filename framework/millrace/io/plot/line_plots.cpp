#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <millrace/core/error.hpp>
#include <millrace/io/plot/canvas.hpp>
#include <millrace/io/plot/line_plots.hpp>
#include <millrace/io/plot/ticks.hpp>
#include <span>

namespace millrace {
namespace {

using detail::Canvas;

constexpr int panel_width = 420;
constexpr int panel_height = 250;

constexpr std::array<detail::Colour, 8> curve_colours{{{38, 70, 148},
                                                       {213, 94, 0},
                                                       {0, 140, 100},
                                                       {190, 90, 160},
                                                       {86, 180, 233},
                                                       {200, 160, 0},
                                                       {0, 0, 0},
                                                       {140, 140, 140}}};

struct Range {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  double width() const { return high - low; }
};

/// A value is drawn unless it is NaN, or so large that a difference would overflow.
bool is_drawn(double value) { return std::abs(value) < 1e300; }

Range range_of(std::span<const double> values) {
  Range range;
  for (const double value : values) {
    if (is_drawn(value)) range = {std::min(range.low, value), std::max(range.high, value)};
  }
  return range;
}

/// Adds a margin, and gives a non-zero width even to a constant or empty series.
Range widened(const Range& range, double margin) {
  if (range.low > range.high) return {0, 1};
  const double size = std::max(std::abs(range.low), std::abs(range.high));
  const double more = range.width() > 1e-9 * size + 1e-290 ? margin * range.width()
                      : size > 1e-290                      ? 0.01 * size
                                                           : 1;
  return {range.low - more, range.high + more};
}

/// The range of the second half, widened to take in as much of the start as leaves that half
/// readable. A series that only settles keeps the last part of its approach.
Range settled_range(std::span<const double> values) {
  const Range whole = range_of(values);
  const Range late = range_of(values.subspan(values.size() / 2));
  if (late.low > late.high || values.size() < 20) return whole;
  const double size = std::max(std::abs(late.low), std::abs(late.high));
  // In a series that decays to nothing, the large first values are the signal.
  const Range middle = range_of(values.subspan(values.size() / 10));
  if (size < std::max(std::abs(middle.low), std::abs(middle.high)) / 20) return whole;
  const double reach = std::max(1.5 * late.width(), 0.02 * size);
  return {std::max(whole.low, late.low - reach), std::min(whole.high, late.high + reach)};
}

void draw_panel(Canvas& canvas, int left, int bottom, const LinePlots& plots,
                const LinePlots::Series& up) {
  const LinePlots::Series& across = plots.across;
  constexpr int width = panel_width - 110;
  constexpr int height = panel_height - 80;
  constexpr detail::Colour faint{225, 225, 225};
  const bool is_history = plots.curves.empty();
  const Range xs = widened(range_of(across.values), is_history ? 0 : 0.05);
  const Range ys = widened(is_history ? settled_range(up.values) : range_of(up.values), 0.05);
  const auto x_of = [&](double x) { return left + width * (x - xs.low) / xs.width(); };
  const auto y_of = [&](double y) { return bottom + height * (y - ys.low) / ys.width(); };
  if (plots.averaged_from < xs.high) {
    const auto start = static_cast<int>(x_of(std::max(plots.averaged_from, xs.low)));
    canvas.fill(start, bottom, left + width - start, height, {255, 244, 214});
  }
  auto ticks = detail::ticks_between(xs.low, xs.high);
  if (!plots.category_names.empty()) ticks.clear();
  for (const std::string& name : plots.category_names)
    ticks.emplace_back(ticks.size(), name.substr(0, 14));
  for (const auto& [x, label] : ticks) {
    if (x < xs.low || x > xs.high) continue;
    canvas.fill(static_cast<int>(x_of(x)), bottom, 1, height, faint);
    canvas.write(label, static_cast<int>(x_of(x)), bottom - 12, 0.5, 12);
  }
  for (const auto& [y, label] : detail::ticks_between(ys.low, ys.high)) {
    canvas.fill(left, static_cast<int>(y_of(y)), width, 1, faint);
    canvas.write(label, left - 6, static_cast<int>(y_of(y)), 1.0, 12);
  }
  canvas.fill(left, bottom, width, 1, {});
  canvas.fill(left, bottom, 1, height, {});
  constexpr std::size_t longest_title = 36;
  const std::size_t excess = up.name.size() - std::min(up.name.size(), longest_title);
  canvas.write(fmt::format("{}{}", excess > 0 ? "..." : "", up.name.substr(excess)), left,
               bottom + height + 14, 0.0);
  if (const Range whole = range_of(up.values); whole.low < ys.low || whole.high > ys.high)
    canvas.write("its start is off the scale", left + width, bottom - 30, 1.0, 10);
  canvas.write(across.name, left + width / 2, bottom - 30, 0.5, 12);
  const auto has = [&](std::size_t i) {
    return is_drawn(across.values[i]) && is_drawn(up.values[i]);
  };
  // A line is cut where it leaves the panel.
  const auto point = [&](std::size_t i, std::size_t other) {
    const double y = std::clamp(up.values[i], ys.low, ys.high);
    const double cut =
        y == up.values[i] ? 0 : (y - up.values[i]) / (up.values[other] - up.values[i]);
    return Vec<double, 2>{x_of(std::lerp(across.values[i], across.values[other], cut)), y_of(y)};
  };
  std::size_t curve = 0;
  std::size_t first = 0;
  for (std::size_t i = 0; i < up.values.size(); ++i) {
    if (!is_history && i == first + plots.curves.at(curve).count)
      first += plots.curves[curve++].count;
    const detail::Colour& colour = curve_colours.at(curve % curve_colours.size());
    const std::size_t before = i > first && has(i - 1) ? i - 1 : i;
    const auto [low, high] = std::minmax(up.values[before], up.values[i]);
    if (!has(i) || low > ys.high || high < ys.low) continue;
    canvas.line(point(before, i), point(i, before), colour);
    const auto [x, y] = convert<int, 2>(point(i, before)).entries;
    if (!is_history) canvas.fill(x - 2, y - 2, 5, 5, colour);
  }
}

}  // namespace

void write_png(const std::filesystem::path& file, const LinePlots& plots) {
  const int count = static_cast<int>(std::min(plots.panels.size(), LinePlots::most_panels));
  const int columns = count == 4 ? 2 : std::clamp(count, 1, 3);
  constexpr int legend_pitch = 18;
  const int named = plots.curves.size() > 1
                        ? static_cast<int>(std::min(plots.curves.size(), curve_colours.size()))
                        : 0;
  const int top = 40 + named * legend_pitch;
  const int height = panel_height * ((count + columns - 1) / columns) + top;
  Canvas canvas(panel_width * columns, height);
  const std::size_t left_out = plots.panels.size() - count;
  std::string title = plots.title;
  if (plots.averaged_from < range_of(plots.across.values).high) title += "; shaded: averaged";
  if (left_out > 0) title += fmt::format(" ({} more are not shown)", left_out);
  canvas.write(title, 20, height - 20, 0, 18);
  for (int i = 0; i < named; ++i) {
    const int y = height - 44 - i * legend_pitch;
    canvas.fill(20, y - 1, 24, 3, curve_colours.at(i));
    canvas.write(plots.curves[i].name, 50, y, 0, 12);
  }
  for (int i = 0; i < count; ++i) {
    if (plots.panels[i].values.size() != plots.across.values.size()) {
      throw InputError(fmt::format("the plot of {} needs one value for each of {}.",
                                   plots.panels[i].name, plots.across.name));
    }
    draw_panel(canvas, i % columns * panel_width + 90,
               height - top - (i / columns + 1) * panel_height + 46, plots, plots.panels[i]);
  }
  canvas.save(file);
}

}  // namespace millrace
