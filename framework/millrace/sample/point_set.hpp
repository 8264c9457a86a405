// Points between the cells of a grid, at which sources act and fields are read.
#pragma once

#include <millrace/algorithm/range.hpp>
#include <millrace/field/field.hpp>
#include <optional>

namespace millrace {
namespace detail {

/// One point's share in one cell.
struct PointShare {
  Cell cell;
  int point;
  double weight;
};

}  // namespace detail

/// Each point is shared out to the cells around it with the weights of linear interpolation. T is
/// float or double. A field of several components needs `component`. On a distributed grid, every
/// rank gives all the points, and read() is MPI-collective.
class PointSet {
 public:
  /// Throws InputError if a point is outside the domain.
  PointSet(const Grid& grid, std::vector<Vec3> points, Device device = default_device());

  const std::vector<Vec3>& points() const { return points_; }

  /// Adds a delta function at each point, whose integral over space is `amount`.
  template <class T>
  void inject(Field<T>& field, double amount, std::optional<int> component = {}) const;
  /// The same with an amount for each point.
  template <class T>
  void inject(Field<T>& field, const std::vector<double>& amounts,
              std::optional<int> component = {}) const;
  /// The field's value at each point.
  template <class T>
  std::vector<double> read(const Field<T>& field, std::optional<int> component = {}) const;

 private:
  /// The shares of this rank's cells, sorted into groups.
  struct Groups {
    Array<detail::PointShare> shares;
    Array<millrace::Range> ranges;
  };

  template <class T>
  FieldRef<T> cells_of(const Field<T>& field, std::optional<int> component) const;

  Grid grid_;
  std::vector<Vec3> points_;
  Groups by_point_;
  Groups by_cell_;
  mutable Array<double> values_;  ///< one for each point
};

}  // namespace millrace
