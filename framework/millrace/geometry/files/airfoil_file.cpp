// Airfoils from tables. Selig's order goes round the section from the trailing edge. Lednicer's has
// two counts, which may be left out, and then each surface from the nose.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <millrace/core/error.hpp>
#include <millrace/geometry/airfoil.hpp>
#include <millrace/io/tables/number_table.hpp>
#include <utility>

namespace millrace {
namespace {

using detail::NumberTable;
using TableRows = std::span<const NumberTable::Line>;

/// The columns that are called x and y, or else the first two. A section in the x-z plane has a
/// constant y, and CAD programs want a constant column too.
std::array<std::size_t, 2> coordinate_columns(const NumberTable& table, TableRows rows) {
  std::vector<std::size_t> columns;
  for (const char* const title : {"x", "y", "z"}) {
    if (const std::vector<std::size_t> found = table.columns_called(title); found.size() == 1)
      columns.push_back(found[0]);
  }
  const std::size_t first = table.first_data_column();
  if (columns.size() < 2 || table.may_be_caption()) columns = {first, first + 1, first + 2};
  const auto is_constant = [&](std::size_t column) {
    return std::ranges::all_of(rows, [&](const NumberTable::Line& row) {
      return table.is_empty(row, column) || (!table.is_empty(rows.back(), column) &&
                                             row.cells[column] == rows.back().cells[column]);
    });
  };
  if (columns.size() == 3 && columns[2] < table.width()) {
    const auto constant = std::ranges::find_if(columns, is_constant);
    if (constant != columns.end()) columns.erase(constant);
  }
  return {columns[0], columns[1]};
}

Vec<double, 2> nose_point(const Airfoil& points) {
  return std::ranges::min(points, {}, [](const auto& point) { return point[0]; });
}

/// Tells which points lie at the ends of the chord.
struct ChordEnds {
  explicit ChordEnds(const Airfoil& points = {}) {
    for (const Vec<double, 2>& point : points) add(point);
  }
  void add(const Vec<double, 2>& point) {
    nose = std::min(nose, point[0]);
    tail = std::max(tail, point[0]);
  }
  bool is_nose(const Vec<double, 2>& point) const { return point[0] - nose < 0.02 * (tail - nose); }
  bool is_tail(const Vec<double, 2>& point) const {
    return std::abs(tail - point[0]) < 0.02 * (tail - nose);
  }

  double nose = unbounded;
  double tail = -unbounded;
};

/// Takes the points up to the next line of text, or up to the end of an outline.
Airfoil take_block(const NumberTable& table, TableRows& rows,
                   const std::array<std::size_t, 2>& columns) {
  Airfoil points;
  ChordEnds ends;
  bool has_jumped = false;  // from the nose to the tail, where a second surface then begins
  for (int last_line = 0; !rows.empty() && (points.empty() || rows[0].text_before == 0);
       rows = rows.subspan(1)) {
    const Vec<double, 2> point{table.number(rows[0], columns[0]),
                               table.number(rows[0], columns[1])};
    const bool has_chord = !points.empty() && ends.tail - ends.nose > 0.1 * std::abs(ends.tail);
    has_jumped |= has_chord && ends.is_nose(points.back()) && ends.is_tail(point);
    const bool is_back_at_tail =
        has_chord && !has_jumped && ends.is_tail(points.front()) && ends.is_tail(points.back());
    const bool follows_gap = rows[0].number > std::exchange(last_line, rows[0].number) + 1;
    if (is_back_at_tail && (!ends.is_tail(point) || (follows_gap && point[0] <= points.back()[0])))
      break;
    // MSES puts this between the elements of a wing.
    if (point == Vec<double, 2>{999, 999}) continue;
    ends.add(points.emplace_back(point));
  }
  return points;
}

/// Puts points that start or end at the nose into Selig's order, if they hold both surfaces.
void start_at_tail(Airfoil& points) {
  const ChordEnds ends(points);
  if (points.empty()) return;
  // Surfaces that each run from the tail are those from the nose, backwards.
  if (ends.is_tail(points.front()) && ends.is_nose(points.back())) std::ranges::reverse(points);
  if (!ends.is_nose(points.front())) return;
  const auto turn = std::ranges::adjacent_find(points, [&](const auto& point, const auto& next) {
    return ends.is_tail(point) && next[0] <= point[0];
  });
  if (turn == points.end()) return;
  const auto second = turn + 1;
  if (ends.is_nose(*second)) {
    std::reverse(points.begin(), second);
  } else if (ends.is_nose(points.back())) {
    const bool shares_tail = (*second)[0] < (*turn)[0];
    const Vec<double, 2> tail = *turn;
    std::rotate(points.begin(), second, points.end());
    if (shares_tail) points.insert(points.begin(), tail);
  }
}

bool is_whole_outline(const Airfoil& points) {
  const ChordEnds ends(points);
  return points.size() >= 4 && ends.is_tail(points.front()) && ends.is_tail(points.back());
}

/// Adds a surface that has a caption of its own. Each may run in either direction.
void join_surface(Airfoil& first, Airfoil second) {
  if (first.front()[0] < first.back()[0]) std::ranges::reverse(first);
  if (second.front()[0] > second.back()[0]) std::ranges::reverse(second);
  first.insert(first.end(), second.begin(), second.end());
}

bool is_one_surface(const Airfoil& points) {
  const ChordEnds ends(points);
  if (points.empty()) return false;
  return (ends.is_nose(points.front()) && ends.is_tail(points.back())) ||
         (ends.is_tail(points.front()) && ends.is_nose(points.back()));
}

/// Removes Lednicer's counts, if the points begin with them.
void apply_counts(Airfoil& points, const NumberTable& table, int line) {
  if (points.empty()) return;
  const auto [upper, lower] = points[0].entries;
  const bool is_outline_in_millimetres = points.size() > 1 && points[1][0] > upper / 2 &&
                                         upper + lower + 1 != static_cast<double>(points.size());
  if (upper < 2 || lower < 2 || upper != std::round(upper) || lower != std::round(lower) ||
      is_outline_in_millimetres)
    return;
  points.erase(points.begin());
  if (upper + lower != static_cast<double>(points.size())) {
    table.fail(line,
               fmt::format("the file claims {} and {} points, and holds {}. It may be cut short.",
                           upper, lower, points.size()));
  }
  std::reverse(points.begin(), points.begin() + static_cast<Index>(upper));
}

}  // namespace

Airfoil read_airfoil(const std::filesystem::path& file) {
  const NumberTable table(file);
  TableRows rows = table.rows();
  // In the files of MSES and XFOIL, four or five numbers that bound a grid may come first.
  // A name such as "63 215 modified" looks like a row too.
  const detail::TableCells& first = rows[0].cells;
  const bool is_bounds = first.size() >= 4 && detail::kind_of(first[3]) == detail::CellKind::number;
  const bool is_name = first.size() > 2 && detail::kind_of(first[2]) == detail::CellKind::word &&
                       table.number(rows[0], 1) > 1;
  if (rows.size() > 1 && table.width() == 2 && (is_bounds || is_name)) rows = rows.subspan(1);
  const std::array<std::size_t, 2> columns = coordinate_columns(table, rows);
  const int first_line = rows[0].number;
  Airfoil points = take_block(table, rows, columns);
  apply_counts(points, table, first_line);
  start_at_tail(points);
  // Lines such as the camber line may follow the outline.
  while (!rows.empty()) {
    const bool follows_outline = rows[0].number == rows.data()[-1].number + 1;
    const int caption = rows[0].text_before != 0 ? rows[0].text_before : rows[0].number;
    Airfoil more = take_block(table, rows, columns);
    if (is_whole_outline(points)) {
      start_at_tail(more);
      if (is_whole_outline(more))
        table.fail(caption,
                   "a second section begins here. Give each a file and a body of its own.");
      if (follows_outline)
        table.fail(caption,
                   "the outline is closed, and more points follow. Remove them, or put an empty "
                   "line before them.");
      continue;
    }
    if (!is_one_surface(points) || !is_one_surface(more) ||
        norm(nose_point(points) - nose_point(more)) +
                std::abs(ChordEnds(points).tail - ChordEnds(more).tail) >
            0.02 * std::abs(more.front()[0] - more.back()[0]))
      table.fail(caption, "this line is no pair of numbers, and the outline goes on after it.");
    join_surface(points, std::move(more));
  }
  points.erase(std::unique(points.begin(), points.end()), points.end());
  if (!is_whole_outline(points) && table.width() > table.first_data_column() + 2) {
    table.fail(first_line, fmt::format("columns {} and {} are no outline. Give both surfaces in "
                                       "two columns with the titles x and y.",
                                       columns[0] + 1, columns[1] + 1));
  }
  if (!is_whole_outline(points)) {
    throw InputError(fmt::format("{} is cut short or is no airfoil: {}.", file.string(),
                                 points.size() < 4
                                     ? "it needs at least four lines of x and y"
                                     : "its two surfaces do not both end at the trailing edge"));
  }
  const Vec<double, 2> nose = nose_point(points);
  const double chord = std::max(points.front()[0], points.back()[0]) - nose[0];
  // Coordinates for a unit chord keep their origin, which on a cambered nose is not the foremost
  // point.
  const bool is_unit = std::abs(chord - 1) < 0.01 && norm(nose) < 0.1;
  for (Vec<double, 2>& point : points) point = is_unit ? point : 1 / chord * (point - nose);
  return points;
}

}  // namespace millrace
