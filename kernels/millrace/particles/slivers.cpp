#include <millrace/particles/slivers.hpp>

namespace millrace::particles::detail {
namespace {

std::optional<Cell> cell_beyond(const Grid& grid, Cell cell, int side) {
  cell[axis_of(side)] += is_upper(side) ? 1 : -1;
  cell = grid.wrap(cell);
  return grid.global_box().contains(cell) ? std::optional(cell) : std::nullopt;
}

bool is_solid_cell(const Scene& scene, const Cell& cell) {
  return scene.grid().box().contains(cell) ? scene.solid_cells()(cell) : scene.is_solid(cell);
}

bool borders_on_fluid(const Scene& scene, const Cell& cell) {
  for (int side = 0; side < 2 * scene.grid().dimensions(); ++side) {
    const std::optional<Cell> next = cell_beyond(scene.grid(), cell, side);
    if (next && !is_solid_cell(scene, *next)) return true;
  }
  return false;
}

}  // namespace

std::optional<WallPlane> sliver_in(const Scene& scene, const Cell& cell) {
  if (!is_solid_cell(scene, cell) || !borders_on_fluid(scene, cell)) return std::nullopt;
  const Grid& grid = scene.grid();
  const Vec3 centre = grid.position(cell);
  if (scene.distance(centre) > 1e-6 * grid.spacing()) return std::nullopt;  // a disc seals it off
  const Hit hit = scene.nearest(centre);
  const WallPlane plane{scene.normal(hit.solid, hit.point, {}),
                        scene.distance(centre) / grid.spacing(), face_count + hit.solid};

  // Every point of the outline that is well above the plane must be in one and the same fluid.
  const int reach = grid.dimensions() == 3 ? 1 : 0;
  const Box outline{{-1, -1, -reach}, {2, 2, 1 + reach}};
  std::optional<Vec3> first;
  for (Index i = 0; i < outline.size(); ++i) {
    const Vec3 offset = 0.4999 * convert<double, 3>(outline.cell_at(i));
    if (plane.height(offset) < 0.1) continue;
    const Vec3 point = centre + grid.spacing() * offset;
    if (scene.distance(point) <= 0 || (first && scene.first_hit(*first, point)))
      return std::nullopt;
    if (!first) first = point;
  }
  return first ? std::optional(plane) : std::nullopt;
}

bool leads_into_sliver(const Scene& scene, const Cell& cell, int side, const WallPlane& wall) {
  const std::optional<Cell> next = cell_beyond(scene.grid(), cell, side);
  const std::optional<WallPlane> sliver = next ? sliver_in(scene, *next) : std::nullopt;
  return sliver && dot(sliver->normal, wall.normal) > 0.8;
}

bool is_solid_beyond(const Scene& scene, const Cell& cell, int side) {
  const std::optional<Cell> next = cell_beyond(scene.grid(), cell, side);
  return next && is_solid_cell(scene, *next);
}

}  // namespace millrace::particles::detail
