// The part of LoadRecorder that serves bodies which an interface between levels cuts.
#include <algorithm>
#include <millrace/field/decomposition.hpp>
#include <millrace/lbm/boundary/load_recorder.hpp>
#include <millrace/lbm/storage/interface_patches.hpp>

namespace millrace::lbm::detail {
namespace {

bool is_beside_interface(const DomainSetup& setup, const Cell& cell) {
  for (int face = 0; face < face_count; ++face) {
    Cell next = cell;
    next[axis_of(face)] += is_upper(face) ? 1 : -1;
    if (setup.grid.global_box().contains(next) && !owns(setup, next)) return owns(setup, cell);
  }
  return false;
}

/// The axes along which a uniform pressure does push a body, because of what it meets in a cell:
/// that of a face, and all of them for another solid.
Vec<int, 3> open_axes_at(const Grid& grid, const LinkSet& set, Index number) {
  const std::span<const BoundarySource> sources = sources_of(set, number);
  const auto first = std::ranges::find_if(sources, [](const auto& each) { return each.body >= 0; });
  for (const BoundarySource& source : sources) {
    if (source.is_on_disc() || (source.body >= 0 && source.body != first->body)) return {1, 1, 1};
  }
  Vec<int, 3> open{};
  const Cell& cell = set.cells[number].cell;
  for (int axis = 0; axis < grid.dimensions(); ++axis)
    open[axis] =
        !grid.is_periodic(axis) && (cell[axis] == 0 || cell[axis] == grid.cells()[axis] - 1) ? 1
                                                                                             : 0;
  return open;
}

/// What a link exchanges for each unit of density, in the cells of level 0.
double exchange_of_link(const FlowSetup& setup, int q) {
  return std::ldexp(2.0, (1 - setup.grid.dimensions()) * setup.nesting.level) *
         weight_of(setup.lattice, q);
}

/// For each body, the load of a unit density on the gaps between its staircases. Beside a body,
/// the two levels see an interface with different open areas, and the difference is that gap.
std::vector<Load> loads_on_gaps(const FlowPlan& plan) {
  std::vector<Load> loads(plan.setup().bodies.size());
  for (int number = 1; number < plan.box_count(); ++number) {
    const FlowPlan& finer = plan.box(number);
    const FlowPlan& parent = plan.box(finer.setup().nesting.parent);
    const InterfacePatches patches(parent, finer);
    std::vector<Vec3> of_patches(patches.count());
    for (const FlowPlan* const box : {&parent, &finer}) {
      for (const Crossing& crossing : patches.crossings(*box)) {
        const bool leaves_owned_cell = crossing.enters == (box == &parent);
        if (!leaves_owned_cell) continue;
        for (const Index patch : crossing.patches.entries)
          of_patches[patch] += exchange_of_link(box->setup(), crossing.direction) / 2 *
                               convert<double, 3>(direction(crossing.direction));
      }
    }
    for (Index patch = 0; patch < patches.count(); ++patch) {
      const Vec3 place = parent.grid().position(patches.cell_of(patch));
      if (parent.scene().distance(place) > 3 * parent.grid().spacing()) continue;
      const int body = parent.scene().nearest(place).solid;
      if (body >= std::ssize(loads)) continue;
      const Vec3 arm = place - plan.setup().bodies[body].center_of_torque();
      loads[body] = loads[body] + Load{of_patches[patch], cross(arm, of_patches[patch])};
    }
  }
  return ranks_of(plan.grid()).combine_each(std::move(loads), std::plus{});
}

}  // namespace

void LoadRecorder::measure_staircases(const FlowPlan& plan, const LinkSet& set,
                                      const std::vector<BodyLink>& links) {
  const FlowSetup& setup = plan.setup();
  for (const Range& range : links_of_bodies_) {
    Staircase own;
    for (Index i = range.begin; i < range.end; ++i) {
      const BodyLink& link = links[i];
      const double weight = exchange_of_link(setup, set.links[link.link].direction);
      const auto next_cell =
          std::ranges::upper_bound(set.cells, link.link, {}, &BoundaryCell::first_link);
      const Index number = next_cell - set.cells.begin() - 1;
      const Cell& cell = set.cells[number].cell;
      is_at_cut_.push_back(is_beside_interface(setup, cell));
      own = own +
            Staircase{{weight * convert<double, 3>(link.push), weight * link.lever},
                      is_at_cut_.back() ? weight : 0,
                      owns(setup, cell) ? open_axes_at(plan.grid(), set, number) : Vec<int, 3>{}};
    }
    staircases_.push_back(own);
  }
  staircases_ = ranks_.combine_each(std::move(staircases_), std::plus{});
}

void LoadRecorder::close_cut_bodies(const FlowPlan& plan,
                                    const std::vector<LoadRecorder*>& recorders) {
  std::vector<Staircase> wholes(plan.setup().bodies.size());
  for (const LoadRecorder* const recorder : recorders)
    std::ranges::transform(wholes, recorder->staircases_, wholes.begin(), std::plus{});
  if (std::ranges::none_of(wholes, [](const Staircase& each) { return each.area_at_cut > 0; }))
    return;
  const std::vector<Load> on_gaps = loads_on_gaps(plan);
  std::vector<Load> corrections(wholes.size());  // for each body, to each of its links at a cut
  for (std::size_t body = 0; body < wholes.size(); ++body) {
    const Staircase& whole = wholes[body];
    if (whole.area_at_cut == 0) continue;
    // Where the surface is closed, a uniform pressure is known to have no effect at all.
    for (int axis = 0; axis < 3; ++axis)
      corrections[body].force[axis] =
          (whole.open_axes[axis] > 0 ? on_gaps[body].force[axis]
                                     : -whole.of_unit_density.force[axis]) /
          whole.area_at_cut;
    corrections[body].torque =
        1 / whole.area_at_cut *
        (whole.open_axes == Vec<int, 3>{} ? -whole.of_unit_density.torque : on_gaps[body].torque);
  }
  for (LoadRecorder* const recorder : recorders) {
    if (std::ranges::count(recorder->is_at_cut_, true) == 0) continue;
    std::vector<BodyLink> links = recorder->links_.download();
    for (std::size_t body = 0; body < corrections.size(); ++body) {
      const Range range = recorder->links_of_bodies_[body];
      for (Index i = range.begin; i < range.end; ++i) {
        if (!recorder->is_at_cut_[i]) continue;
        links[i].push += convert<float, 3>(corrections[body].force);
        links[i].lever += corrections[body].torque;
      }
    }
    recorder->links_ = Array<BodyLink>(recorder->links_.device(), links);
  }
}

}  // namespace millrace::lbm::detail
