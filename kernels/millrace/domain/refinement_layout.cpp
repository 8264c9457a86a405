// Lays out the boxes of a refined domain, from those that the user asks for.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <millrace/core/error.hpp>
#include <millrace/domain/disc.hpp>
#include <millrace/domain/moving/extent.hpp>
#include <millrace/domain/refinement.hpp>
#include <millrace/field/decomposition.hpp>
#include <numeric>

namespace millrace {
namespace {

/// The least gap between a box and a face or another box, in cells of its parent. An interface's
/// interpolation reads three of them.
constexpr int least_gap = 4;
/// The cells of a level that lie around each box of the next finer one.
constexpr int nesting_margin = 8;

Box hull_of(Box a, const Box& b) {
  for (int axis = 0; axis < 3; ++axis) {
    a.lower[axis] = smaller(a.lower[axis], b.lower[axis]);
    a.upper[axis] = larger(a.upper[axis], b.upper[axis]);
  }
  return a;
}

Box doubled(const Box& box, const Grid& grid) {
  Box fine{2 * box.lower, 2 * box.upper};
  if (grid.dimensions() == 2) fine.upper[2] = 1;
  return fine;
}

Box halved(Box box) {
  for (int axis = 0; axis < 3; ++axis) {
    box.lower[axis] = box.lower[axis] >> 1;
    box.upper[axis] = (box.upper[axis] + 1) >> 1;
  }
  return box;
}

/// The cells of one level across the whole domain.
class LevelCells {
 public:
  LevelCells(const Grid& grid, int level) : grid_(grid), level_(level), all_(grid.global_box()) {
    for (int i = 0; i < level; ++i) all_ = doubled(all_, grid);
  }

  const Box& all() const { return all_; }

  /// The cells that reach into the bounds. They may lie a little beyond the domain.
  Box cells_in(const Bounds& bounds) const {
    Box box = all_;
    for (int axis = 0; axis < grid_.dimensions(); ++axis) {
      const auto index = [&](double place) {
        const double cells = std::ldexp((place - grid_.origin()[axis]) / grid_.spacing(), level_);
        return std::clamp<double>(cells, -100, all_.upper[axis] + 100);
      };
      constexpr double round_off = 1e-6;
      box.lower[axis] = static_cast<int>(std::floor(index(bounds.lower[axis]) + round_off));
      box.upper[axis] = larger(static_cast<int>(std::ceil(index(bounds.upper[axis]) - round_off)),
                               box.lower[axis] + 1);
    }
    return box;
  }

  bool are_near(const Box& a, const Box& b) const {
    return intersection(a.grown(along_axes(grid_, least_gap)), b).size() > 0;
  }

  /// Takes a box right up to the faces that it comes near. If it comes near a periodic face, it
  /// spans that axis, and so is periodic itself.
  Box snapped(Box box) const {
    for (int axis = 0; axis < grid_.dimensions(); ++axis) {
      const int lacking = larger(least_gap - box.extent(axis), 0);
      box.lower[axis] -= lacking / 2;
      box.upper[axis] += lacking - lacking / 2;
      const bool is_low = box.lower[axis] < least_gap;
      const bool is_high = box.upper[axis] > all_.upper[axis] - least_gap;
      if (is_low || (is_high && grid_.is_periodic(axis))) box.lower[axis] = 0;
      if (is_high || (is_low && grid_.is_periodic(axis))) box.upper[axis] = all_.upper[axis];
    }
    return box;
  }

 private:
  const Grid& grid_;
  int level_;
  Box all_;
};

/// The part of the domain that a face or an opening takes.
Bounds bounds_of_boundary(const DomainSetup& setup, int boundary_id) {
  const Opening* const opening = opening_of(setup, boundary_id);
  if (opening != nullptr && opening->is_disc()) return make_disc(*opening, setup.grid)->bounds();
  Bounds bounds = opening != nullptr ? opening->bounds : Bounds{};
  const int axis = axis_of(face_of_boundary(setup, boundary_id));
  bounds.lower[axis] = bounds.upper[axis] = middle_of_boundary(setup, boundary_id)[axis];
  return bounds;
}

/// What no interface may cut. Flow rates, Windkessels and synthetic eddies are each worked out for
/// a whole boundary at once.
std::vector<Bounds> uncut_parts(const DomainSetup& setup) {
  std::vector<Bounds> parts;
  for (const int id : face_and_opening_ids(setup)) {
    const Boundary& boundary = boundary_of(setup, id);
    if (id >= face_count || boundary.turbulence || boundary.windkessel)
      parts.push_back(bounds_of_boundary(setup, id));
  }
  for (const Body& body : setup.bodies) {
    if (body.moves()) parts.push_back(envelope_of(body, setup.grid));
    if (body.stays_on_one_level && body.shape)
      parts.push_back(body.invert ? Bounds{} : body.placed_shape()->bounds());
  }
  return parts;
}

/// Grows and merges boxes until none is near another, near a face, or near a part that it does not
/// hold.
void settle(std::vector<Box>& boxes, const LevelCells& level, const std::vector<Bounds>& uncut,
            const Grid& grid) {
  for (std::vector<Box> before; before != boxes;) {
    before = boxes;
    for (std::size_t i = 0; i < boxes.size(); ++i) {
      for (const Bounds& part : uncut) {
        const Box cells = level.cells_in(part);
        if (level.are_near(boxes[i], cells))
          boxes[i] = hull_of(boxes[i], cells.grown(along_axes(grid, least_gap)));
      }
      boxes[i] = level.snapped(boxes[i]);
      for (std::size_t other = boxes.size() - 1; other > i; --other) {
        if (!level.are_near(boxes[i], boxes[other])) continue;
        boxes[i] = hull_of(boxes[i], boxes[other]);
        boxes.erase(boxes.begin() + static_cast<Index>(other));
      }
    }
  }
}

void require_valid(const Refinement& wish, const Grid& grid) {
  const std::string key = "refine." + wish.name;
  if (wish.level < 1 || wish.level > highest_level)
    throw InputError(key + ".level", fmt::format("it is {}. Give a level from 1 to {}.", wish.level,
                                                 highest_level));
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    const double start = grid.origin()[axis];
    const double end = start + grid.length(axis);
    if (grid.cells()[axis] > Grid::most_cells_per_axis >> (wish.level + 1))
      throw InputError(key + ".level",
                       fmt::format("it makes too many cells along {}.", "xyz"[axis]));
    if (larger(wish.bounds.lower[axis], start) < smaller(wish.bounds.upper[axis], end)) continue;
    throw InputError(key, fmt::format("along {} it runs from {:.6g} to {:.6g}, and the domain from "
                                      "{:.6g} to {:.6g}. Move it into the domain.",
                                      "xyz"[axis], wish.bounds.lower[axis], wish.bounds.upper[axis],
                                      start, end));
  }
}

/// For each level from 1 on, its boxes in the cells of the level before.
std::vector<std::vector<Box>> lay_out_levels(const DomainSetup& setup) {
  constexpr std::size_t most_boxes = 256;
  if (setup.refinements.size() > most_boxes)
    throw InputError("refine", fmt::format("there are over {} boxes. Join some.", most_boxes));
  for (const Refinement& wish : setup.refinements) require_valid(wish, setup.grid);
  const std::vector<Bounds> uncut = uncut_parts(setup);
  std::vector<std::vector<Box>> levels(finest_level(setup) + 2);
  for (int level = finest_level(setup); level > 0; --level) {
    const LevelCells parent(setup.grid, level - 1);
    for (const Refinement& wish : setup.refinements) {
      if (wish.level == level) levels[level].push_back(parent.cells_in(wish.bounds));
    }
    for (const Box& finer : levels[level + 1])
      levels[level].push_back(halved(finer.grown(along_axes(setup.grid, nesting_margin))));
    settle(levels[level], parent, uncut, setup.grid);
  }
  return levels;
}

/// `cells` are those of the box without its overlap, counted across the whole domain.
DomainSetup setup_of_box(const DomainSetup& whole, int level, Box cells) {
  const Grid& coarsest = whole.grid;
  const Box all = LevelCells(coarsest, level).all();
  DomainSetup setup = whole;
  Periodic periodic = Periodic::none;
  for (int face = 0; face < 2 * coarsest.dimensions(); ++face) {
    const int axis = axis_of(face);
    int& end = (is_upper(face) ? cells.upper : cells.lower)[axis];
    if (end == (is_upper(face) ? all.upper : all.lower)[axis]) {
      if (coarsest.is_periodic(axis)) periodic = periodic | static_cast<Periodic>(1U << axis);
      continue;
    }
    end += is_upper(face) ? overlap_cells : -overlap_cells;
    setup.nesting.interfaces |= face_bit(face);
    setup.boundaries[face] = {};
    setup.boundaries[face].wall_model = false;
  }
  const Cell counts = cells.upper - cells.lower;
  const double spacing = std::ldexp(coarsest.spacing(), -level);
  setup.grid = Grid({counts.entries, counts.entries + coarsest.dimensions()}, periodic, spacing,
                    coarsest.origin() + spacing * convert<double, 3>(cells.lower));
  if (coarsest.is_distributed()) setup.grid = setup.grid.distributed();
  setup.time_step = std::ldexp(whole.time_step, -level);
  setup.nesting.level = level;
  setup.nesting.offset = cells.lower;
  return setup;
}

/// Every box lists all openings, so that their ids agree. Those of other boxes are left with no
/// velocity, and cover no cell of an interface.
void shut_foreign_openings(DomainSetup& setup) {
  const DomainSetup& whole = whole_of(setup);
  const Grid& grid = whole.grid;
  for (const int id : face_and_opening_ids(whole)) {
    const Bounds bounds = bounds_of_boundary(whole, id);
    Vec3 middle{};
    for (int axis = 0; axis < grid.dimensions(); ++axis) {
      const double start = grid.origin()[axis];
      middle[axis] = std::midpoint(larger(bounds.lower[axis], start),
                                   smaller(bounds.upper[axis], start + grid.length(axis)));
    }
    if (owns_point(setup, middle)) continue;
    if (id < face_count) {
      setup.boundaries[id].turbulence.reset();
      continue;
    }
    Opening& opening = setup.openings[id - id_of_opening(whole, 0)];
    opening.flow_rate.reset();
    opening.boundary.velocity = {};
    opening.boundary.turbulence.reset();
    if (!opening.is_disc() && setup.nesting.number > 0) opening.bounds = Bounds{{}, {}};
  }
}

}  // namespace

std::vector<DomainSetup> setups_of_boxes(const DomainSetup& setup) {
  std::vector<DomainSetup> boxes{setup};
  if (setup.refinements.empty()) return boxes;
  const std::vector<std::vector<Box>> levels = lay_out_levels(setup);
  for (int level = 1; level < std::ssize(levels); ++level) {
    for (const Box& cells : levels[level]) {
      DomainSetup own = setup_of_box(setup, level, doubled(cells, setup.grid));
      const auto parent = std::ranges::find_if(boxes, [&](const DomainSetup& each) {
        return each.nesting.level == level - 1 &&
               box_without_overlap(each).contains(cells.lower - each.nesting.offset);
      });
      parent->nesting.covered.push_back(covered_by(own, *parent));
      own.nesting.parent = parent->nesting.number;
      own.nesting.number = static_cast<int>(boxes.size());
      boxes.push_back(std::move(own));
    }
  }
  const auto whole = std::make_shared<const DomainSetup>(setup);
  for (DomainSetup& box : boxes) {
    box.nesting.whole = whole;
    box.refinements.clear();
    shut_foreign_openings(box);
  }
  return boxes;
}

Box covered_by(const DomainSetup& finer, const DomainSetup& parent) {
  const Box own = box_without_overlap(finer);
  const Box box = halved({own.lower + finer.nesting.offset, own.upper + finer.nesting.offset});
  return {box.lower - parent.nesting.offset, box.upper - parent.nesting.offset};
}

Box cells_to_show(const DomainSetup& setup) {
  const Box all = setup.grid.global_box();
  const int finest = finest_level(setup);
  if (finest == 0) return all;
  const std::vector<Box> boxes = lay_out_levels(setup)[finest];
  Box shown = std::accumulate(boxes.begin(), boxes.end(), boxes.front(), hull_of);
  for (int level = 1; level < finest; ++level) shown = halved(shown);
  const int longest = std::ranges::max((shown.upper - shown.lower).entries);
  shown = intersection(shown.grown(along_axes(setup.grid, longest)), all);
  return 4 * shown.size() < all.size() ? shown : all;
}

}  // namespace millrace
