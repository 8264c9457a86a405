#include <fmt/format.h>

#include <map>
#include <millrace/core/disjoint_sets.hpp>
#include <millrace/domain/fluid_regions.hpp>
#include <millrace/field/decomposition.hpp>
#include <set>

namespace millrace {
namespace {

/// The cells of `beside` are neighbours of the run that starts at `run`, with no wall between.
struct RunContact {
  Index run;
  CellRun beside;
};

struct RunAtBoundary {
  Index run;
  int boundary_id;
  int is_behind;
  bool operator==(const RunAtBoundary&) const = default;
};

/// The fluid as runs of cells along x. They are few, so every rank can have them all.
struct FluidRuns {
  std::vector<CellRun> runs;
  std::vector<RunContact> contacts;
  std::vector<RunAtBoundary> at_open_boundaries;
};

FluidRuns fluid_runs(const Domain& domain) {
  const Grid& grid = domain.grid();
  const Box& box = grid.box();
  const std::vector<WallPatch> patches = domain.wall_patches();
  auto patch = patches.begin();
  FluidRuns own;
  for (Index row = 0; row < box.rows(); ++row) {
    bool run_goes_on = false;
    std::array<Index, 3> open_contacts{-1, -1, -1};
    for (Cell cell = box.row_start(row); cell[0] < box.upper[0]; ++cell[0]) {
      if (domain.scene().solid_cells()(cell)) {
        run_goes_on = false;
        continue;
      }
      if (!run_goes_on) {
        own.runs.push_back({grid.global_box().number_of(cell), 0});
        open_contacts.fill(-1);
      }
      const Index run = own.runs.back().first;
      ++own.runs.back().count;
      unsigned closed = 0;
      for (; patch != patches.end() && patch->cell == cell; ++patch) {
        closed |= face_bit(patch->side);
        const RunAtBoundary touch{run, patch->boundary_id, patch->is_behind ? 1 : 0};
        if (is_open(domain.setup(), patch->boundary_id) &&
            (own.at_open_boundaries.empty() || own.at_open_boundaries.back() != touch))
          own.at_open_boundaries.push_back(touch);
      }
      run_goes_on = (closed & face_bit(x_max)) == 0;
      for (int axis = cell[0] + 1 < box.upper[0] ? 1 : 0; axis < grid.dimensions(); ++axis) {
        Index& contact = open_contacts.at(axis);
        if ((closed & face_bit(face_of(axis, true))) != 0) {
          contact = -1;
        } else if (contact >= 0) {
          ++own.contacts[contact].beside.count;
        } else {
          Cell next = cell;
          ++next[axis];
          contact = std::ssize(own.contacts);
          own.contacts.push_back({run, {grid.global_box().number_of(grid.wrap(next)), 1}});
        }
      }
    }
  }
  const Ranks ranks = ranks_of(grid);
  FluidRuns all{ranks.join(own.runs), ranks.join(own.contacts), ranks.join(own.at_open_boundaries)};
  std::ranges::sort(all.runs, {}, &CellRun::first);
  return all;
}

struct FluidRegion {
  std::vector<std::pair<int, CellRun>> runs;  ///< each with its box
  double volume = 0;                          ///< in cells of level 0
  std::set<int> reached_by;                   ///< the ids of open boundaries
  std::set<int> behind;                       ///< the ids of the discs whose backs it touches
};

/// The runs of all boxes, numbered one box after the other.
class RunNumbers {
 public:
  explicit RunNumbers(const std::vector<Domain>& boxes) {
    for (const Domain& box : boxes) {
      fluid_.push_back(fluid_runs(box));
      firsts_.push_back(firsts_.back() + static_cast<int>(fluid_.back().runs.size()));
    }
  }

  int count() const { return firsts_.back(); }
  const FluidRuns& of_box(int box) const { return fluid_[box]; }
  /// Calls visit(number) for each run of a box that shares a cell with `cells`.
  void for_runs_in(int box, const CellRun& cells, const auto& visit) const {
    const std::vector<CellRun>& runs = fluid_[box].runs;
    const auto end_of = [](const CellRun& run) { return run.first + run.count; };
    for (auto run = std::ranges::upper_bound(runs, cells.first, {}, end_of);
         run != runs.end() && run->first < end_of(cells); ++run)
      visit(firsts_[box] + static_cast<int>(run - runs.begin()));
  }
  /// The run that holds a cell, or -1.
  int at(int box, Index cell) const {
    int found = -1;
    for_runs_in(box, {cell, 1}, [&](int run) { found = run; });
    return found;
  }

 private:
  std::vector<FluidRuns> fluid_;
  std::vector<int> firsts_{0};
};

/// The pairs of runs of a finer box and of its parent that are the same fluid. MPI-collective.
std::vector<Vec<int, 2>> runs_across_interface(const Domain& finer, const Domain& parent,
                                               const RunNumbers& runs) {
  const Nesting& own = finer.setup().nesting;
  std::vector<Vec<int, 2>> pairs;
  for (const Box& layer :
       detail::peel(finer.grid().global_box(), box_without_overlap(finer.setup()))) {
    const Box cells = intersection(layer, finer.grid().box());
    for (Index i = 0; i < cells.size(); ++i) {
      const Cell cell = cells.cell_at(i);
      Cell coarse = cell + own.offset;
      for (int& index : coarse.entries) index /= 2;
      coarse -= parent.setup().nesting.offset;
      const Vec<int, 2> pair{runs.at(own.number, finer.grid().global_box().number_of(cell)),
                             runs.at(own.parent, parent.grid().global_box().number_of(coarse))};
      if (pair[0] < 0 || pair[1] < 0 || (!pairs.empty() && pairs.back() == pair)) continue;
      if (!finer.scene().first_hit(finer.grid().position(cell), parent.grid().position(coarse)))
        pairs.push_back(pair);
    }
  }
  return ranks_of(finer.grid()).join(pairs);
}

/// The volume of those cells of a run that its box owns, in cells of level 0.
double owned_volume(const DomainSetup& setup, const CellRun& run) {
  const Cell first = setup.grid.global_box().cell_at(run.first);
  const Box cells{first, first + Cell{static_cast<int>(run.count), 1, 1}};
  Index count = intersection(cells, box_without_overlap(setup)).size();
  for (const Box& covered : setup.nesting.covered) count -= intersection(cells, covered).size();
  return std::ldexp(static_cast<double>(count), -setup.grid.dimensions() * setup.nesting.level);
}

std::vector<FluidRegion> regions_of(const std::vector<Domain>& boxes) {
  const RunNumbers runs(boxes);
  detail::DisjointSets sets(runs.count());
  for (int box = 0; box < std::ssize(boxes); ++box) {
    for (const RunContact& contact : runs.of_box(box).contacts)
      runs.for_runs_in(box, contact.beside,
                       [&](int other) { sets.join(runs.at(box, contact.run), other); });
    if (box == 0) continue;
    const Domain& parent = boxes[boxes[box].setup().nesting.parent];
    for (const Vec<int, 2>& pair : runs_across_interface(boxes[box], parent, runs))
      sets.join(pair[0], pair[1]);
  }
  std::map<int, FluidRegion> by_root;
  for (int box = 0; box < std::ssize(boxes); ++box) {
    for (const CellRun& run : runs.of_box(box).runs) {
      FluidRegion& region = by_root[sets.root_of(runs.at(box, run.first))];
      region.runs.emplace_back(box, run);
      region.volume += owned_volume(boxes[box].setup(), run);
    }
    for (const RunAtBoundary& touch : runs.of_box(box).at_open_boundaries) {
      FluidRegion& region = by_root[sets.root_of(runs.at(box, touch.run))];
      (touch.is_behind != 0 ? region.behind : region.reached_by).insert(touch.boundary_id);
    }
  }
  std::vector<FluidRegion> regions;
  regions.reserve(by_root.size());
  for (auto& [root, region] : by_root) regions.push_back(std::move(region));
  return regions;
}

void require_faces_fluid(const Domain& domain, const std::vector<FluidRegion>& regions, int id) {
  double in_front = 0;
  double behind = 0;
  bool leads_on = false;
  for (const FluidRegion& region : regions) {
    const bool is_in_front = region.reached_by.contains(id);
    in_front += is_in_front ? region.volume : 0;
    behind += !is_in_front && region.behind.contains(id) ? region.volume : 0;
    leads_on |= is_in_front && region.reached_by.size() > 1;
  }
  if (in_front + behind == 0)
    throw InputError(domain.boundary_key(id),
                     "it cuts no fluid. Check its center and its radius. At the end of a vessel, "
                     "put it half a cell inside.");
  if (behind > in_front && !leads_on)
    throw InputError(domain.boundary_key(id) + ".normal",
                     "the opening faces away from the fluid. Reverse its normal.");
}

std::string place_of(const FluidRegion& region, const std::vector<Domain>& boxes) {
  const auto& [box, run] = region.runs[region.runs.size() / 2];
  const Grid& grid = boxes[box].grid();
  return grid.describe_point(grid.position(grid.global_box().cell_at(run.first + run.count / 2)));
}

void require_connected(const std::vector<Domain>& boxes, const std::vector<FluidRegion>& regions) {
  const Domain& domain = boxes.front();
  const DomainSetup& setup = domain.setup();
  std::set<int> reaching;
  double volume = 0;
  for (const FluidRegion& region : regions) {
    reaching.insert(region.reached_by.begin(), region.reached_by.end());
    volume += region.volume;
  }
  for (int opening = 0; opening < std::ssize(setup.openings); ++opening) {
    // The flow reports an opening on a face that touches no fluid.
    if (!reaching.contains(id_of_opening(setup, opening))) return;
  }
  const auto is_inlet = [&](int id) { return boundary_of(setup, id).sets_velocity(); };
  for (const FluidRegion& region : regions) {
    const int only = region.reached_by.size() == 1 ? *region.reached_by.begin() : -1;
    if (only >= face_count && is_inlet(only) && !std::ranges::all_of(reaching, is_inlet))
      throw InputError(domain.boundary_key(only),
                       "its fluid reaches no outlet. Look for a blockage with millrace check "
                       "--write-geometry, or use smaller cells if a passage is narrow.");
    // Smaller pockets are what a grid makes of cracks and sharp corners.
    const bool is_large = region.volume > volume / 20;
    if (is_large && region.reached_by.empty() && region.behind.empty())
      throw InputError(
          "opening",
          fmt::format(
              "no opening reaches the {:.0f} cells of fluid around {}. Give them an opening, "
              "fill them with a body, or use smaller cells if a passage is narrow.",
              region.volume, place_of(region, boxes)));
  }
}

}  // namespace

bool may_seal_fluid(const DomainSetup& setup) {
  return has_discs(setup) ||
         (!setup.openings.empty() && std::ranges::any_of(setup.bodies, &Body::invert));
}

std::vector<std::vector<CellRun>> sealed_fluid(const std::vector<Domain>& boxes) {
  const DomainSetup& setup = boxes.front().setup();
  std::vector<std::vector<CellRun>> sealed(boxes.size());
  const std::vector<FluidRegion> regions = regions_of(boxes);
  if (regions.empty()) return sealed;  // Domain reports that the bodies leave no fluid
  for (int opening = 0; opening < std::ssize(setup.openings); ++opening) {
    if (setup.openings[opening].is_disc())
      require_faces_fluid(boxes.front(), regions, id_of_opening(setup, opening));
  }
  require_connected(boxes, regions);
  for (const FluidRegion& region : regions) {
    if (!region.reached_by.empty() || !has_discs(setup)) continue;
    for (const auto& [box, run] : region.runs) sealed[box].push_back(run);
  }
  for (std::vector<CellRun>& runs : sealed) std::ranges::sort(runs, {}, &CellRun::first);
  return sealed;
}

}  // namespace millrace
