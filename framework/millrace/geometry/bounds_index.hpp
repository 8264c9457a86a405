// Finds the few items whose bounds may hold a point, among many, through a coarse grid of bins.
#pragma once

#include <millrace/geometry/shape.hpp>

namespace millrace::detail {

class BoundsIndex {
 public:
  /// The bins cover the grid, and suit about `count` items.
  BoundsIndex(const Grid& grid, Index count);

  /// An item may have several bounds. Add all of them before those of the next item.
  void add(int item, const Bounds& bounds);

  /// Calls visit(item) for each item whose bounds hold the point, and perhaps for some others.
  template <class Visitor>
  void for_candidates(const Vec3& point, const Visitor& visit) const {
    for (const int item : everywhere_) visit(item);
    for (const int item : items_[bins_.number_of(bin_of(point))]) visit(item);
  }

 private:
  /// The outermost bins reach to infinity.
  Cell bin_of(const Vec3& point) const;

  Vec3 origin_;
  double width_;
  Box bins_;
  std::vector<std::vector<int>> items_;
  std::vector<int> everywhere_;
};

}  // namespace millrace::detail
