#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <millrace/domain/refinement.hpp>
#include <millrace/field/decomposition.hpp>

namespace millrace {

Box box_without_overlap(const DomainSetup& setup) {
  Box box = setup.grid.global_box();
  for (int face = 0; face < face_count; ++face) {
    if ((setup.nesting.interfaces & face_bit(face)) == 0) continue;
    if (is_upper(face)) box.upper[axis_of(face)] -= overlap_cells;
    if (!is_upper(face)) box.lower[axis_of(face)] += overlap_cells;
  }
  return box;
}

bool owns(const DomainSetup& setup, const Cell& cell) {
  return !is_nested(setup) || (box_without_overlap(setup).contains(cell) &&
                               std::ranges::none_of(setup.nesting.covered, [&](const Box& box) {
                                 return box.contains(cell);
                               }));
}

// The point is placed among the cells of the finest level, so that all boxes agree on its owner.
bool owns_point(const DomainSetup& setup, const Vec3& point) {
  const DomainSetup& whole = whole_of(setup);
  const int finest = finest_level(whole);
  Cell cell{};
  for (int axis = 0; axis < whole.grid.dimensions(); ++axis) {
    const double place = (point[axis] - whole.grid.origin()[axis]) / whole.grid.spacing();
    const double last = std::ldexp(whole.grid.cells()[axis], finest) - 1;
    const auto index = static_cast<int>(std::clamp(std::ldexp(place, finest), 0.0, last));
    cell[axis] = (index >> (finest - setup.nesting.level)) - setup.nesting.offset[axis];
  }
  return owns(setup, cell);
}

bool holds_body(const DomainSetup& setup, int body) {
  const Box cells = box_without_overlap(setup);
  for (int face = 0; face < face_count; ++face) {
    if ((setup.nesting.interfaces & face_bit(face)) == 0) continue;
    const Body& own = setup.bodies[body];
    const Bounds bounds = own.invert || !own.shape ? Bounds{} : own.placed_shape()->bounds();
    const int axis = axis_of(face);
    const double end = setup.grid.origin()[axis] +
                       setup.grid.spacing() * (is_upper(face) ? cells.upper : cells.lower)[axis];
    if (is_upper(face) ? bounds.upper[axis] > end : bounds.lower[axis] < end) return false;
  }
  return true;
}

Box grown_at_interfaces(Box box, const Grid& grid, int cells) {
  for (int axis = 0; axis < 3; ++axis) {
    box.lower[axis] -= box.lower[axis] > 0 ? cells : 0;
    box.upper[axis] += box.upper[axis] < grid.cells()[axis] ? cells : 0;
  }
  return box;
}

Box hole_in(const Box& covered, const Grid& grid) {
  return grown_at_interfaces(covered, grid, -shell_cells);
}

std::vector<Box> foreign_layers(const DomainSetup& setup) {
  std::vector<Box> layers = detail::peel(setup.grid.global_box(), box_without_overlap(setup));
  for (const Box& covered : setup.nesting.covered)
    std::ranges::copy(detail::peel(covered, hole_in(covered, setup.grid)),
                      std::back_inserter(layers));
  for (Box& layer : layers) layer = intersection(layer, setup.grid.box());
  return layers;
}

std::string checkpoint_prefix(int box) { return box == 0 ? "" : fmt::format("boxes/{}/", box); }

int finest_level(const DomainSetup& setup) {
  int finest = 0;
  for (const Refinement& wish : whole_of(setup).refinements) finest = larger(finest, wish.level);
  return finest;
}

Index updates_per_step(const DomainSetup& setup) {
  Index updates = 0;
  for (const DomainSetup& box : setups_of_boxes(whole_of(setup)))
    updates += box.grid.global_box().size() << box.nesting.level;
  return updates;
}

}  // namespace millrace
