#include <algorithm>
#include <cmath>
#include <millrace/geometry/bounds_index.hpp>

namespace millrace::detail {

BoundsIndex::BoundsIndex(const Grid& grid, Index count) : origin_(grid.origin()) {
  const auto bins_of = [&](int cells) {
    return Box{{},
               {static_cast<int>(ceil_div(grid.cells()[0], cells)),
                static_cast<int>(ceil_div(grid.cells()[1], cells)),
                static_cast<int>(ceil_div(grid.cells()[2], cells))}};
  };
  constexpr Index most_bins_per_item = 8;
  int cells = 4;
  while (bins_of(cells).size() > most_bins_per_item * std::max<Index>(count, 1)) cells *= 2;
  width_ = cells * grid.spacing();
  bins_ = bins_of(cells);
  items_.resize(bins_.size());
}

void BoundsIndex::add(int item, const Bounds& bounds) {
  const auto add_once = [item](std::vector<int>& items) {
    if (items.empty() || items.back() != item) items.push_back(item);
  };
  const Box bins{bin_of(bounds.lower), bin_of(bounds.upper) + Cell{1, 1, 1}};
  if (bins == bins_) return add_once(everywhere_);
  for (Index i = 0; i < bins.size(); ++i) add_once(items_[bins_.number_of(bins.cell_at(i))]);
}

Cell BoundsIndex::bin_of(const Vec3& point) const {
  Cell bin;
  for (int axis = 0; axis < 3; ++axis) {
    const double place = (point[axis] - origin_[axis]) / width_;
    bin[axis] = place > 0 ? static_cast<int>(std::min(place, bins_.upper[axis] - 1.0)) : 0;
  }
  return bin;
}

}  // namespace millrace::detail
