#include <algorithm>
#include <millrace/formula/interval.hpp>
#include <millrace/geometry/formula_bounds.hpp>
#include <queue>

namespace millrace::detail {
namespace {

using Region = std::array<formula::Interval, 3>;

double width_of(const formula::Interval& side) { return side.high - side.low; }

/// How far the solid may reach along an axis, times `sign`. The region that reaches furthest is
/// halved again and again, and the parts that are certainly fluid are dropped.
double furthest_reach(const Formula& level, const Region& all, int axis, int sign, double spacing) {
  constexpr int most_halvings = 1000;
  const auto reach = [&](const Region& region) {
    return sign > 0 ? region.at(axis).high : -region.at(axis).low;
  };
  const auto comes_later = [&](const Region& a, const Region& b) {
    return std::pair(reach(a), width_of(b.at(axis))) < std::pair(reach(b), width_of(a.at(axis)));
  };
  std::priority_queue<Region, std::vector<Region>, decltype(comes_later)> open(comes_later, {all});
  for (int halvings = 0; halvings < most_halvings && !open.empty(); ++halvings) {
    const Region region = open.top();
    const auto widest = std::ranges::max_element(region, {}, width_of) - region.begin();
    if (width_of(region.at(widest)) < spacing) break;
    open.pop();
    const auto [low, high] = region.at(widest);
    for (const formula::Interval side :
         {formula::Interval{low, (low + high) / 2}, formula::Interval{(low + high) / 2, high}}) {
      Region half = region;
      half.at(widest) = side;
      if (!(formula::range_over(level.tree(), half).low > 0)) open.push(half);
    }
  }
  // Leave an empty solid unbounded: its bounds would have no centre.
  return open.empty() || reach(open.top()) == reach(all) ? unbounded : reach(open.top()) + spacing;
}

}  // namespace

Bounds proven_bounds(const Formula& level, const Grid& grid, double spacing) {
  // A pose may bring any part of the solid into the domain, so the search starts far beyond it.
  const double far = 1000 * std::ranges::max(grid.cells().entries) * grid.spacing();
  Region all{};
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    const auto coordinate =
        static_cast<formula::Operation>(static_cast<int>(formula::Operation::x) + axis);
    if (std::ranges::count(level.code(), coordinate, &formula::Instruction::operation) > 0)
      all.at(axis) = {grid.origin()[axis] - far, grid.origin()[axis] + far};
  }
  Bounds bounds;
  for (int axis = 0; axis < 3; ++axis) {
    if (width_of(all.at(axis)) == 0) continue;
    bounds.lower[axis] = -furthest_reach(level, all, axis, -1, spacing);
    bounds.upper[axis] = furthest_reach(level, all, axis, 1, spacing);
  }
  return bounds;
}

}  // namespace millrace::detail
