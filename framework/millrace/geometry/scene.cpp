#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <millrace/core/error.hpp>
#include <millrace/field/decomposition.hpp>
#include <millrace/geometry/scene.hpp>

namespace millrace {
namespace {

/// The distance, in cells, within which a link may hit a surface. The longest link is sqrt(3), and
/// a formula's distance is only an estimate.
constexpr double near_surface = 2.5;
/// A cell centre within this many cells of a surface is on it, so that round-off does not decide.
constexpr double on_surface = 1e-9;

/// The shifts by whole periods that can take a cell into the rank's box or its ghost layer.
std::vector<Cell> shifts_into_ghost_layer(const Grid& grid) {
  Box periods{{0, 0, 0}, {1, 1, 1}};
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.blocks()[axis] == 1) continue;
    periods.lower[axis] = -1;
    periods.upper[axis] = 2;
  }
  std::vector<Cell> shifts(periods.size());
  for (Index i = 0; i < periods.size(); ++i) {
    for (int axis = 0; axis < 3; ++axis)
      shifts[i][axis] = periods.cell_at(i)[axis] * grid.cells()[axis];
  }
  return shifts;
}

}  // namespace

Box cells_within(const Bounds& bounds, const Grid& grid) {
  Box box = grid.global_box();
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    const auto index = [&](double coordinate) {
      const double in_cells = std::round((coordinate - grid.origin()[axis]) / grid.spacing());
      return static_cast<int>(std::clamp<double>(in_cells, 0, grid.cells()[axis]));
    };
    box.lower[axis] = index(bounds.lower[axis]);
    box.upper[axis] = index(bounds.upper[axis]);
  }
  return box;
}

template <class Visitor>
void Scene::for_parts_in_reach(const PlacedSolid& placed, const Visitor& visit) const {
  Box affected = placed.solid.invert ? grid_.global_box() : Box{grid_.cells(), {}};
  for (const PeriodicImage& image : placed.images) {
    const Box box = cells_within(image.reach, grid_);
    for (int axis = 0; axis < 3; ++axis) {
      affected.lower[axis] = std::min(affected.lower[axis], box.lower[axis]);
      affected.upper[axis] = std::max(affected.upper[axis], box.upper[axis]);
    }
  }
  const Box& marked = solid_cells_.box();
  for (const Cell& shift : shifts_into_ghost_layer(grid_))
    visit(intersection(affected, {marked.lower - shift, marked.upper - shift}), shift);
}

Scene::Scene(const Grid& grid, const std::vector<Solid>& solids)
    : grid_(grid),
      index_(grid, std::ssize(solids)),
      solid_cells_(grid.with_ghost_layer().box()),
      cells_near_surfaces_(solid_cells_.box()) {
  for (const Solid& solid : solids) {
    if (solid.is_placeholder) {
      placed_.push_back({solid});
      continue;
    }
    if (!solid.shape) throw InputError("body." + solid.name, "it has no shape. Give it one.");
    PlacedSolid& placed = placed_.emplace_back(PlacedSolid{solid, images_of(solid)});
    const int number = static_cast<int>(placed_.size()) - 1;
    if (solid.invert) index_.add(number, {});
    for (const PeriodicImage& image : placed.images) {
      if (!solid.invert) index_.add(number, image.reach);
    }
    for_parts_in_reach(placed,
                       [&](const Box& box, const Cell& shift) { mark_cells(placed, box, shift); });
    placed.cell_count = ranks_of(grid).combine(placed.cell_count, std::plus<>{});
  }
  if (!solids.empty()) mark_neighbours_of_solids();
  fluid_cell_count_ = ranks_of(grid).combine(grid.box().size() - count_own_solids(), std::plus<>{});
}

Index Scene::count_own_solids() const {
  Index count = solid_cells_.count();
  for (const Box& ghosts : detail::peel(solid_cells_.box(), grid_.box())) {
    for (Index i = 0; i < ghosts.size(); ++i) count -= solid_cells_(ghosts.cell_at(i)) ? 1 : 0;
  }
  return count;
}

void Scene::leave_out(std::vector<CellRun> runs) {
  left_out_ = std::move(runs);
  if (left_out_.empty()) return;
  const std::vector<Cell> shifts = shifts_into_ghost_layer(grid_);
  for (const CellRun& run : left_out_) {
    const Cell first = grid_.global_box().cell_at(run.first);
    const Cell size{static_cast<int>(run.count), 1, 1};
    for (const Cell& shift : shifts) {
      const Box own = intersection({first + shift, first + shift + size}, solid_cells_.box());
      for (Index i = 0; i < own.size(); ++i) solid_cells_.mark(own.cell_at(i));
    }
    fluid_cell_count_ -= run.count;
  }
  mark_neighbours_of_solids();
}

void Scene::hide(const Box& box) {
  hidden_.push_back(box);
  for (const Cell& shift : shifts_into_ghost_layer(grid_)) {
    const Box own = intersection({box.lower + shift, box.upper + shift}, solid_cells_.box());
#pragma omp parallel for
    for (Index row = 0; row < own.rows(); ++row) {
      for (Cell cell = own.row_start(row); cell[0] < own.upper[0]; ++cell[0])
        solid_cells_.mark(cell);
    }
  }
  fluid_cell_count_ =
      ranks_of(grid_).combine(grid_.box().size() - count_own_solids(), std::plus<>{});
}

bool Scene::is_solid(const Cell& cell) const {
  if (std::ranges::any_of(hidden_, [&](const Box& box) { return box.contains(cell); })) return true;
  const Index number = grid_.global_box().number_of(cell);
  const auto next = std::ranges::upper_bound(left_out_, number, {}, &CellRun::first);
  if (next != left_out_.begin() && number < (next - 1)->first + (next - 1)->count) return true;
  return distance(grid_.position(cell)) / grid_.spacing() < on_surface;
}

int Scene::first_covering(const Vec3& point) const {
  int first = -1;
  index_.for_candidates(point, [&](int solid) {
    if ((first < 0 || solid < first) &&
        nearest_image(placed_[solid], point).distance < on_surface * grid_.spacing())
      first = solid;
  });
  return first;
}

std::vector<int> Scene::covering_solids() const {
  std::vector<int> solids(solid_cells_.box().size(), -1);
  for (int solid = static_cast<int>(placed_.size()) - 1; solid >= 0; --solid) {
    for_parts_in_reach(placed_[solid], [&](const Box& box, const Cell& shift) {
#pragma omp parallel for schedule(dynamic, 16)
      for (Index row = 0; row < box.rows(); ++row) {
        Index number = solid_cells_.box().number_of(box.row_start(row) + shift);
        for (const double distance :
             row_distances(placed_[solid], box.row_start(row), box.extent(0))) {
          if (distance < on_surface) solids[number] = solid;
          ++number;
        }
      }
    });
  }
  return solids;
}

std::optional<double> Scene::exit_from(int solid, const Vec3& from, const Vec3& to) const {
  const Solid& own = placed_[solid].solid;
  const Vec3 shift = nearest_image(placed_[solid], from).shift;
  return own.shape->crossing(from - shift, to - shift, !own.invert);
}

std::vector<Scene::PeriodicImage> Scene::images_of(const Solid& solid) const {
  const double margin = (near_surface + 1) * grid_.spacing();
  const Bounds wrapping = solid.shape->wrapping_bounds();
  Box periods{{0, 0, 0}, {1, 1, 1}};
  for (int axis = 0; axis < 3; ++axis) {
    if (!grid_.is_periodic(axis) || std::isinf(wrapping.upper[axis] - wrapping.lower[axis]))
      continue;
    periods.lower[axis] = -1;
    periods.upper[axis] = 2;
  }
  std::vector<PeriodicImage> images;
  for (Index i = 0; i < periods.size(); ++i) {
    const Bounds bounds = periods.cell_at(i) == Cell{} ? solid.shape->bounds() : wrapping;
    PeriodicImage image{};
    for (int axis = 0; axis < 3; ++axis) {
      image.shift[axis] = periods.cell_at(i)[axis] * grid_.length(axis);
      image.reach.lower[axis] = bounds.lower[axis] + image.shift[axis] - margin;
      image.reach.upper[axis] = bounds.upper[axis] + image.shift[axis] + margin;
    }
    if (cells_within(image.reach, grid_).size() > 0) images.push_back(image);
  }
  return images;
}

Scene::NearestImage Scene::nearest_image(const PlacedSolid& placed, const Vec3& point,
                                         double (Shape::*measure)(const Vec3&) const) {
  NearestImage nearest;
  for (const PeriodicImage& image : placed.images) {
    if (!image.reach.holds(point)) continue;
    const double distance = (*placed.solid.shape.*measure)(point - image.shift);
    if (!(distance >= nearest.distance)) nearest = {distance, image.shift};
  }
  if (placed.solid.invert) nearest.distance = -nearest.distance;
  return nearest;
}

std::vector<double> Scene::row_distances(const PlacedSolid& placed, const Cell& start,
                                         int count) const {
  std::vector<double> nearest(count, unbounded);
  std::vector<double> xs;
  std::vector<double> distances;
  for (const PeriodicImage& image : placed.images) {
    int first = count;
    xs.clear();
    for (int i = 0; i < count; ++i) {
      const Vec3 point = grid_.position(start + Cell{i, 0, 0});
      if (!image.reach.holds(point)) continue;
      first = std::min(first, i);
      xs.push_back(point[0] - image.shift[0]);
    }
    if (xs.empty()) continue;
    distances.resize(xs.size());
    const Vec3 line = grid_.position(start) - image.shift;
    placed.solid.shape->row_distances(xs, line[1], line[2], grid_.spacing(), distances);
    for (std::size_t i = 0; i < xs.size(); ++i) {
      if (!(distances[i] >= nearest[first + i])) nearest[first + i] = distances[i];
    }
  }
  for (double& distance : nearest) distance /= (placed.solid.invert ? -1 : 1) * grid_.spacing();
  return nearest;
}

void Scene::mark_cells(PlacedSolid& placed, const Box& box, const Cell& shift) {
  Index covered = 0;
  Index first_undefined = box.size();
#pragma omp parallel for schedule(dynamic, 16) reduction(+ : covered) \
    reduction(min : first_undefined)
  for (Index row = 0; row < box.rows(); ++row) {
    const std::vector<double> distances = row_distances(placed, box.row_start(row), box.extent(0));
    for (Cell cell = box.row_start(row); cell[0] < box.upper[0]; ++cell[0]) {
      const double distance = distances[cell[0] - box.lower[0]];
      if (std::isnan(distance)) first_undefined = std::min(first_undefined, box.number_of(cell));
      if (distance < on_surface) {
        solid_cells_.mark(cell + shift);
        covered += grid_.box().contains(cell + shift) ? 1 : 0;
      } else if (distance < near_surface) {
        cells_near_surfaces_.mark(cell + shift);
      }
    }
  }
  if (first_undefined < box.size()) {
    throw InputError(
        "body." + placed.solid.name + ".distance",
        fmt::format("it is not a number at {}. Make it defined in the whole domain.",
                    grid_.describe_point(grid_.position(box.cell_at(first_undefined)))));
  }
  placed.cell_count += covered;
}

// Marks every fluid neighbour of a solid cell as near a surface. Distances alone would miss them
// for a discontinuous formula such as if(x < 1, -1, 1).
void Scene::mark_neighbours_of_solids() {
  const Box& box = solid_cells_.box();
  const Box rows_around{{0, -1, -1}, {1, 2, 2}};
#pragma omp parallel for schedule(dynamic, 16)
  for (Index row = 0; row < box.rows(); ++row) {
    const Cell start = box.row_start(row);
    const std::span<const unsigned> own = solid_cells_.row(start);
    // The union of the solid masks of this row and the eight rows around it.
    std::vector<unsigned> around(own.size());
    for (Index i = 0; i < rows_around.size(); ++i) {
      const Cell other = grid_.wrap_in_box(start + rows_around.cell_at(i));
      if (box.contains(other))
        std::ranges::transform(around, solid_cells_.row(other), around.begin(), std::bit_or{});
    }
    if (std::ranges::count(around, 0U) == std::ssize(around)) continue;
    const auto has_solid = [&](int x) {
      x = grid_.wraps(0) && (x < 0 || x == box.extent(0)) ? wrapped(x, box.extent(0)) : x;
      return x >= 0 && x < box.extent(0) &&
             (around[x / MaskRef::word_bits] >> x % MaskRef::word_bits & 1U) != 0;
    };
    for (int x = 0; x < box.extent(0); ++x) {
      const Cell cell = start + Cell{x, 0, 0};
      if ((has_solid(x - 1) || has_solid(x) || has_solid(x + 1)) && !solid_cells_(cell))
        cells_near_surfaces_.mark(cell);
    }
  }
}

std::optional<Hit> Scene::hit_on(const PlacedSolid& placed, const Vec3& from, const Vec3& to) {
  const bool invert = placed.solid.invert;
  const Shape& shape = *placed.solid.shape;
  std::optional<Hit> first;
  for (const PeriodicImage& image : placed.images) {
    if (!image.reach.holds(from)) continue;

    const std::optional<double> fraction =
        shape.crossing(from - image.shift, to - image.shift, invert);
    if (!fraction || (first && first->fraction <= *fraction)) continue;
    if (invert && shape.distance(from - image.shift) > 1e-6 * norm(to - from)) continue;
    // Passing from one periodic copy of a cavity into the next is no hit, so a periodic pipe is
    // open.
    const Vec3 just_past = from + (*fraction + 1e-6) * (to - from);
    if (invert && nearest_image(placed, just_past).distance > 0) continue;
    first = Hit{*fraction, 0, from + *fraction * (to - from) - image.shift};
  }
  return first;
}

std::optional<Hit> Scene::first_hit(const Vec3& from, const Vec3& to) const {
  std::optional<Hit> first;
  index_.for_candidates(from, [&](int solid) {
    const std::optional<Hit> hit = hit_on(placed_[solid], from, to);
    if (hit &&
        (!first || std::pair(hit->fraction, solid) < std::pair(first->fraction, first->solid)))
      first = Hit{hit->fraction, solid, hit->point};
  });
  return first;
}

Hit Scene::nearest(const Vec3& point) const {
  Hit hit{0, 0, point};
  double least = unbounded;
  index_.for_candidates(point, [&](int solid) {
    const NearestImage near = nearest_image(placed_[solid], point);
    if (near.distance < least || (near.distance == least && solid < hit.solid))
      hit = {0, solid, point - near.shift};
    least = std::min(least, near.distance);
  });
  return hit;
}

Vec3 Scene::normal(int solid, const Vec3& point, const Vec3& towards_fluid) const {
  // Take the gradient slightly off the wall, since at a wall of zero thickness it is undefined.
  const Vec3 beside = point + 0.05 * grid_.spacing() * towards_fluid;
  const Solid& own = placed_[solid].solid;
  Vec3 slope{};
  for (int axis = 0; axis < grid_.dimensions(); ++axis) {
    Vec3 step{};
    step[axis] = 1e-3 * grid_.spacing();
    slope[axis] = own.shape->distance(beside + step) - own.shape->distance(beside - step);
  }
  return std::isnormal(norm(slope)) ? (own.invert ? -1 : 1) / norm(slope) * slope : towards_fluid;
}

double Scene::smooth_distance(const Vec3& point) const {
  double least = unbounded;
  index_.for_candidates(point, [&](int solid) {
    least = std::min(least, nearest_image(placed_[solid], point, &Shape::smooth_distance).distance);
  });
  return least;
}

double Scene::distance(const Vec3& point) const {
  double least = unbounded;
  index_.for_candidates(point, [&](int solid) {
    least = std::min(least, nearest_image(placed_[solid], point).distance);
  });
  return least;
}

}  // namespace millrace
