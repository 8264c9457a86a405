#include <cmath>
#include <millrace/core/launch.hpp>
#include <millrace/field/decomposition.hpp>
#include <millrace/sample/point_set.hpp>

namespace millrace {
namespace {

using detail::PointShare;

/// One thread takes all shares of a cell, so the sum is the same on every run.
template <class T>
struct InjectIntoCell {
  const PointShare* shares;
  const Range* ranges;
  const double* amounts;  ///< for each point; if null, all are 1
  double factor;
  FieldRef<T> field;

  MILLRACE_FN void operator()(Index group) const {
    double sum = 0;
    for (Index i = ranges[group].begin; i < ranges[group].end; ++i)
      sum += shares[i].weight * (amounts != nullptr ? amounts[shares[i].point] : 1);
    field(shares[ranges[group].begin].cell) += static_cast<T>(factor * sum);
  }
};

template <class T>
struct ReadAtPoint {
  const PointShare* shares;
  const Range* ranges;
  FieldRef<T> field;
  double* values;

  MILLRACE_FN void operator()(Index point) const {
    double sum = 0;
    for (Index i = ranges[point].begin; i < ranges[point].end; ++i)
      sum += shares[i].weight * field(shares[i].cell);
    values[point] = sum;
  }
};

/// Between the last cell's centre and a face that is not periodic, the weights either extrapolate
/// or give all to that cell. A source must not extrapolate, which would drain the cell before.
void add_shares(const Grid& grid, const Vec3& point, int number, bool extrapolates,
                std::vector<PointShare>& shares) {
  for (int corner = 0; corner < 1 << grid.dimensions(); ++corner) {
    PointShare share{{}, number, 1};
    for (int axis = 0; axis < grid.dimensions(); ++axis) {
      const int count = grid.cells()[axis];
      double place = count > 1 ? (point[axis] - grid.position({})[axis]) / grid.spacing() : 0;
      if (!grid.is_periodic(axis) && !extrapolates)
        place = larger(smaller(place, count - 1.0), 0.0);
      int below = static_cast<int>(std::floor(place));
      if (!grid.is_periodic(axis)) below = larger(smaller(below, count - 2), 0);
      const int side = corner >> axis & 1;
      share.cell[axis] = below + side;
      share.weight *= side == 1 ? place - below : 1 - (place - below);
    }
    share.cell = grid.wrap(share.cell);
    if (share.weight != 0 && grid.box().contains(share.cell)) shares.push_back(share);
  }
}

}  // namespace

PointSet::PointSet(const Grid& grid, std::vector<Vec3> points, Device device)
    : grid_(grid), points_(std::move(points)), values_(device, std::ssize(points_)) {
  std::vector<PointShare> shares;
  std::vector<Range> ranges;
  for (const Vec3& point : points_) {
    if (!grid.contains(point))
      throw InputError("the point " + grid.describe_point(point) +
                       " is outside the domain. Move it inside.");
    const Index first = std::ssize(shares);
    add_shares(grid, point, static_cast<int>(ranges.size()), true, shares);
    ranges.push_back({first, std::ssize(shares)});
  }
  by_point_ = {Array<PointShare>(device, shares), Array<Range>(device, ranges)};

  shares.clear();
  for (int i = 0; i < std::ssize(points_); ++i) add_shares(grid, points_[i], i, false, shares);
  std::stable_sort(shares.begin(), shares.end(), [&](const PointShare& a, const PointShare& b) {
    return grid.box().number_of(a.cell) < grid.box().number_of(b.cell);
  });
  ranges.clear();
  for (Index i = 0; i < std::ssize(shares); ++i) {
    if (i == 0 || shares[i].cell != shares[i - 1].cell) ranges.push_back({i, i});
    ++ranges.back().end;
  }
  by_cell_ = {Array<PointShare>(device, shares), Array<Range>(device, ranges)};
}

template <class T>
FieldRef<T> PointSet::cells_of(const Field<T>& field, std::optional<int> component) const {
  if (field.grid() != grid_ || (!points_.empty() && field.device() != values_.device()))
    throw InputError("the field \"" + field.name() +
                     "\" is not on the grid and the device of the points.");
  if (!component && field.components() > 1)
    throw InputError("the field \"" + field.name() +
                     "\" has several components. Say which one is meant.");
  field.component(component.value_or(0));  // throws if the field lacks it
  return detail::FieldAccess::view(field).part(grid_.box(), component.value_or(0), 1).ref();
}

template <class T>
void PointSet::inject(Field<T>& field, double amount, std::optional<int> component) const {
  for_each("points.inject", field.device(), by_cell_.ranges.size(),
           InjectIntoCell<T>{by_cell_.shares.data(), by_cell_.ranges.data(), nullptr,
                             amount / grid_.cell_volume(), cells_of(field, component)});
  detail::FieldAccess::stamp(field).note_change();
}

template <class T>
void PointSet::inject(Field<T>& field, const std::vector<double>& amounts,
                      std::optional<int> component) const {
  if (amounts.size() != points_.size()) {
    throw InputError(std::to_string(points_.size()) + " points got " +
                     std::to_string(amounts.size()) + " amounts. Give one for each.");
  }
  detail::copy_bytes(values_.device(), values_.data(), amounts.data(),
                     amounts.size() * sizeof(double));
  for_each("points.inject", field.device(), by_cell_.ranges.size(),
           InjectIntoCell<T>{by_cell_.shares.data(), by_cell_.ranges.data(), values_.data(),
                             1 / grid_.cell_volume(), cells_of(field, component)});
  detail::FieldAccess::stamp(field).note_change();
}

template <class T>
std::vector<double> PointSet::read(const Field<T>& field, std::optional<int> component) const {
  for_each("points.read", field.device(), values_.size(),
           ReadAtPoint<T>{by_point_.shares.data(), by_point_.ranges.data(),
                          cells_of(field, component), values_.data()});
  return ranks_of(grid_).combine_each(values_.download(), std::plus<double>());
}

template void PointSet::inject(Field<float>&, double, std::optional<int>) const;
template void PointSet::inject(Field<float>&, const std::vector<double>&, std::optional<int>) const;
template std::vector<double> PointSet::read(const Field<float>&, std::optional<int>) const;
template void PointSet::inject(Field<double>&, double, std::optional<int>) const;
template void PointSet::inject(Field<double>&, const std::vector<double>&,
                               std::optional<int>) const;
template std::vector<double> PointSet::read(const Field<double>&, std::optional<int>) const;

}  // namespace millrace
