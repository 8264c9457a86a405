#include <algorithm>
#include <millrace/field/decomposition.hpp>
#include <millrace/lbm/storage/interface_patches.hpp>

namespace millrace::lbm::detail {
InterfacePatches::InterfacePatches(const FlowPlan& parent, const FlowPlan& finer)
    : parent_(parent),
      finer_(finer),
      covered_(covered_by(finer.setup(), parent.setup())),
      rim_(millrace::detail::peel(covered_, grown_at_interfaces(covered_, parent.grid(), -1))) {
  for (const Box& part : rim_) firsts_.push_back(firsts_.back() + part.size());
}

Cell InterfacePatches::cell_of(Index patch) const {
  const auto part = std::ranges::upper_bound(firsts_, patch) - firsts_.begin() - 1;
  return rim_[part].cell_at(patch - firsts_[part]);
}

Index InterfacePatches::number_of(const Cell& cell) const {
  for (std::size_t part = 0; part < rim_.size(); ++part) {
    if (rim_[part].contains(cell)) return firsts_[part] + rim_[part].number_of(cell);
  }
  return -1;
}

Box InterfacePatches::children_of(Index patch) const {
  const Cell first =
      2 * (cell_of(patch) + parent_.setup().nesting.offset) - finer_.setup().nesting.offset;
  return {first, first + Cell{2, 2, parent_.grid().dimensions() - 1}};
}

std::vector<Index> InterfacePatches::around(Index patch, int reach) const {
  const Box steps = Box{{}, {1, 1, 1}}.grown(along_axes(parent_.grid(), reach));
  const Cell middle = cell_of(patch);
  std::vector<std::pair<int, Index>> found;
  for (Index i = 0; i < steps.size(); ++i) {
    const Cell step = steps.cell_at(i);
    const Index other = number_of(parent_.grid().wrap(middle + step));
    if (other >= 0) found.emplace_back(dot(step, step), other);
  }
  std::ranges::sort(found);
  std::vector<Index> patches(found.size());
  std::ranges::transform(found, patches.begin(), &std::pair<int, Index>::second);
  return patches;
}

std::vector<int> InterfacePatches::boundaries_near(Index patch) const {
  const Grid& grid = parent_.grid();
  const Cell cell = cell_of(patch);
  std::vector<int> ids;
  for (const int face : bounded_faces(grid)) {
    const int axis = axis_of(face);
    if (is_upper(face) ? cell[axis] >= grid.cells()[axis] - 2 : cell[axis] < 2) ids.push_back(face);
  }
  if (parent_.scene().distance(grid.position(cell)) < 2 * grid.spacing())
    ids.push_back(id_of_body(parent_.scene().nearest(grid.position(cell)).solid));
  return ids;
}

Cell InterfacePatches::further_in(const Cell& cell) const {
  const Grid& grid = finer_.grid();
  const Box owned = box_without_overlap(finer_.setup());
  const auto depth_of = [&](const Cell& own) {
    int least = deepest;
    for (int axis = 0; axis < 3; ++axis) {
      if (owned.lower[axis] > 0) least = std::min(least, own[axis] - owned.lower[axis]);
      if (owned.upper[axis] < grid.cells()[axis])
        least = std::min(least, owned.upper[axis] - 1 - own[axis]);
    }
    return least;
  };
  Cell best = cell;
  for (int q = 1; q < (grid.dimensions() == 2 ? D2Q9::size : D3Q27::size); ++q) {
    const Cell next = cell + direction(q);
    if (owned.contains(next) && depth_of(next) > depth_of(best) && !finer_.scene().is_solid(next) &&
        !finer_.scene().first_hit(grid.position(cell), grid.position(next)))
      best = next;
  }
  return best;
}

Box InterfacePatches::inner_side(const FlowPlan& box) const {
  return &box == &finer_ ? box_without_overlap(finer_.setup()) : covered_;
}

Index InterfacePatches::patch_at(const FlowPlan& box, Cell cell) const {
  for (int axis = 0; axis < 3; ++axis) {
    if (&box == &finer_)
      cell[axis] = (cell[axis] + finer_.setup().nesting.offset[axis]) / 2 -
                   parent_.setup().nesting.offset[axis];
    cell[axis] = std::clamp(cell[axis], covered_.lower[axis], covered_.upper[axis] - 1);
  }
  return number_of(cell);
}

void InterfacePatches::add_crossings(const FlowPlan& box, const PathTracer& tracer,
                                     const Cell& cell, std::vector<Crossing>& all) const {
  const Box inner = inner_side(box);
  for (int q = 1; q < population_count(box.setup().lattice); ++q) {
    const unsigned faces = tracer.faces_beside(cell) & faces_ahead(q);
    const Cell next = box.grid().wrap(cell + step_along(direction(q), faces));
    if (inner.contains(next) == inner.contains(cell)) continue;
    const bool arrives = (faces & ~tracer.conditions_at(cell, faces).slip) == 0;
    const Cell step = arrives ? direction(q) : step_along(direction(q), faces);
    if (box.scene().cells_near_surfaces()(cell) &&
        tracer.body_in_the_way(cell, step, arrives ? faces : 0))
      continue;
    all.push_back(
        {cell, q, inner.contains(next), arrives, {patch_at(box, cell), patch_at(box, next)}});
  }
}

std::vector<Crossing> InterfacePatches::crossings(const FlowPlan& box) const {
  const Grid& grid = box.grid();
  const PathTracer tracer(box);
  std::vector<Crossing> all;
  for (const Box& layer : millrace::detail::peel(grown_at_interfaces(inner_side(box), grid, 1),
                                                 grown_at_interfaces(inner_side(box), grid, -1))) {
    const Box own = intersection(layer, grid.box());
    for (Index i = 0; i < own.size(); ++i) {
      if (!box.scene().solid_cells()(own.cell_at(i)))
        add_crossings(box, tracer, own.cell_at(i), all);
    }
  }
  return all;
}

}  // namespace millrace::lbm::detail
