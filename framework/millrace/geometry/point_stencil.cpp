#include <algorithm>
#include <cmath>
#include <millrace/geometry/least_squares.hpp>
#include <millrace/geometry/point_stencil.hpp>

namespace millrace {
namespace {

struct Neighbour {
  Cell cell;
  Vec3 offset;  ///< from the point, in cells
};

/// A point in the fluid at or near `point`, from which to test lines of sight. A line that started
/// exactly on a surface would always count as blocked.
Vec3 viewpoint(const Scene& scene, const Vec3& point) {
  const double spacing = scene.grid().spacing();
  const int depth = scene.grid().dimensions() == 3 ? 1 : 0;
  const Box directions = Box{{0, 0, 0}, {1, 1, 1}}.grown({1, 1, depth});
  Vec3 best = point;
  for (const double cells : {1e-4, 1e-2, 0.1, 0.6}) {
    if (scene.distance(best) > 1e-6 * spacing) break;
    for (Index i = 0; i < directions.size(); ++i) {
      const Vec3 direction = convert<double, 3>(directions.cell_at(i));
      const Vec3 beside = point + cells * spacing / std::max(norm(direction), 1.0) * direction;
      if (scene.distance(beside) > scene.distance(best)) best = beside;
    }
  }
  return best;
}

/// The fluid cells within `layers` of the point along each axis, with no wall between. With a
/// `solid` other than -1, they are that solid's cells instead.
std::vector<Neighbour> visible_cells(const Scene& scene, const Vec3& point, int layers, int solid) {
  const Grid& grid = scene.grid();
  Box around{{0, 0, 0}, {1, 1, 1}};
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    const double in_cells = (point[axis] - grid.origin()[axis]) / grid.spacing() - 0.5;
    around.lower[axis] = static_cast<int>(std::floor(in_cells)) + 1 - layers;
    around.upper[axis] = around.lower[axis] + 2 * layers;
  }
  const Vec3 eye = viewpoint(scene, point);
  std::vector<Neighbour> neighbours;
  for (Index i = 0; i < around.size(); ++i) {
    const Cell cell = grid.wrap(around.cell_at(i));
    const Vec3 centre = grid.position(around.cell_at(i));
    if (!grid.global_box().contains(cell)) continue;
    if (solid >= 0 ? scene.first_covering(grid.position(cell)) != solid
                   : scene.is_solid(cell) || scene.first_hit(eye, centre))
      continue;
    neighbours.push_back({cell, 1 / grid.spacing() * (centre - point)});
  }
  return neighbours;
}

/// Weights that give the constant term of a polynomial fit. Empty if the cells do not determine it.
std::vector<WeightedCell> fit_weights(const std::vector<Neighbour>& neighbours, int degree) {
  std::vector<Vec3> offsets;
  detail::Column point_weights;
  for (const Neighbour& each : neighbours) {
    // The weight falls smoothly to zero at three cells, so that the fit is continuous in the point.
    const double closeness = std::max(0.0, 1 - dot(each.offset, each.offset) / 9);
    offsets.push_back(each.offset);
    point_weights.push_back(closeness * closeness);
  }
  std::vector<detail::Column> terms{detail::Column(neighbours.size(), 1)};
  for (int power = 1; power <= degree; ++power) detail::add_terms(terms, offsets, power);
  const detail::Column weights = detail::first_coefficient(std::move(terms), point_weights, 10);
  std::vector<WeightedCell> stencil;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (weights[i] != 0) stencil.push_back({neighbours[i].cell, weights[i]});
  }
  return stencil;
}

}  // namespace

std::vector<WeightedCell> point_stencil(const Scene& scene, const Vec3& point) {
  if (scene.distance(point) < -0.5 * scene.grid().spacing()) return {};
  std::vector<WeightedCell> stencil = solid_stencil(scene, point, -1);
  // A point on a disc may count as just behind it, from where no fluid is in sight.
  for (int face = 0; face < 2 * scene.grid().dimensions() && stencil.empty(); ++face) {
    Vec3 beside = point;
    beside[axis_of(face)] += (is_upper(face) ? 0.01 : -0.01) * scene.grid().spacing();
    stencil = solid_stencil(scene, beside, -1);
  }
  return stencil;
}

std::vector<WeightedCell> solid_stencil(const Scene& scene, const Vec3& point, int solid) {
  std::vector<WeightedCell> stencil;
  double total = 0;
  for (const Neighbour& corner : visible_cells(scene, point, 1, solid)) {
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis) weight *= 1 - std::abs(corner.offset[axis]);
    stencil.push_back({corner.cell, weight});
    total += weight;
  }
  if (total > 1 - 1e-9) return stencil;

  const std::vector<Neighbour> neighbours = visible_cells(scene, point, 3, solid);
  for (int degree = 2; degree >= 0; --degree) {
    stencil = fit_weights(neighbours, degree);
    if (!stencil.empty()) break;
  }
  return stencil;
}

}  // namespace millrace
