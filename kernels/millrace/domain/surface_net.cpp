#include <algorithm>
#include <millrace/domain/moving/extent.hpp>
#include <millrace/domain/surface_net.hpp>
#include <millrace/field/decomposition.hpp>
#include <unordered_map>

namespace millrace {
namespace {

/// A patch's corners, as indices into the grid of cell corners. In 3-D they run anticlockwise as
/// seen from the fluid.
std::vector<Cell> corners_of_patch(const WallPatch& patch, int dimensions) {
  const int axis = axis_of(patch.side);
  Cell first = patch.cell;
  first[axis] += is_upper(patch.side) ? 1 : 0;
  Cell across{};
  Cell up{};
  across[(axis + 1) % dimensions] = 1;
  up[(axis + 2) % 3] = 1;
  if (dimensions == 2) return {first, first + across};
  if (is_upper(patch.side)) std::swap(across, up);
  return {first, first + across, first + across + up, first + up};
}

}  // namespace

std::vector<WallPatch> patches_of(const Domain& domain, const std::vector<int>& boundary_ids) {
  const Grid& grid = domain.grid();
  std::vector<WallPatch> patches = domain.wall_patches();
  std::erase_if(patches, [&](const WallPatch& patch) {
    return std::ranges::count(boundary_ids, patch.boundary_id) == 0 ||
           !owns(domain.setup(), patch.cell);
  });
  patches = ranks_of(grid).join(patches);
  std::ranges::stable_sort(
      patches, {}, [&](const WallPatch& patch) { return grid.global_box().number_of(patch.cell); });
  return patches;
}

Facets facets_of(const Domain& domain, const std::vector<WallPatch>& patches) {
  const Grid& grid = domain.grid();
  std::vector<Vec3> normals(patches.size());
#pragma omp parallel for schedule(dynamic, 256)
  for (Index i = 0; i < std::ssize(patches); ++i) normals[i] = domain.normal_at(patches[i]);

  const Box corner_grid{{}, grid.cells() + Cell{1, 1, 1}};
  Facets facets{grid.dimensions() == 2 ? 2 : 4};
  std::unordered_map<Index, int> point_numbers;
  // Each corner moves by the mean of its displacements onto the tangent planes of its patches.
  // An entry holds the sum of those displacements, and then their count.
  std::vector<Vec<double, 4>> moves;
  for (std::size_t i = 0; i < patches.size(); ++i) {
    const WallPatch& patch = patches[i];
    const Vec3 wall = grid.position(patch.cell) + patch.fraction * grid.spacing() * patch.outward();
    for (const Cell& corner : corners_of_patch(patch, grid.dimensions())) {
      const auto [found, is_new] =
          point_numbers.try_emplace(corner_grid.number_of(corner), moves.size());
      if (is_new) {
        facets.points.push_back(grid.origin() + grid.spacing() * convert<double, 3>(corner));
        moves.emplace_back();
      }
      const int number = facets.corners.emplace_back(found->second);
      moves[number] +=
          convert<double, 4>(dot(wall - facets.points[number], normals[i]) * normals[i]);
      moves[number][3] += 1;
    }
  }
  for (std::size_t i = 0; i < moves.size(); ++i)
    facets.points[i] += 1 / moves[i][3] * convert<double, 3>(moves[i]);
  return facets;
}

DomainSetup setup_around(const Domain& domain, int moving_body) {
  Body body = domain.setup().bodies[moving_body];
  const Grid& whole = domain.grid();
  const double spacing = domain.box_holding(moving_body).grid().spacing();
  const Bounds finite = finite_bounds(body, whole);
  const Bounds all = body.placed_shape()->bounds();
  std::vector<int> cells;
  Vec3 origin{};
  for (int axis = 0; axis < whole.dimensions(); ++axis) {
    origin[axis] =
        finite.lower[axis] - (finite.lower[axis] == all.lower[axis] ? 2.01 * spacing : 0);
    const double end =
        finite.upper[axis] + (finite.upper[axis] == all.upper[axis] ? 2 * spacing : 0);
    cells.push_back(static_cast<int>(std::ceil((end - origin[axis]) / spacing - 1e-6)));
  }
  DomainSetup setup(Grid(cells, Periodic::none, spacing, origin));
  setup.time_step = 1;
  body.motion.reset();
  body.free.reset();
  setup.bodies = {std::move(body)};
  return setup;
}

}  // namespace millrace
