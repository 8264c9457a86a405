#include <algorithm>
#include <millrace/core/launch.hpp>
#include <millrace/field/decomposition.hpp>
#include <millrace/lbm/storage/refluxing.hpp>

namespace millrace::lbm::detail {
namespace {

struct ClearMissing {
  Index* missing;
  MILLRACE_FN void operator()(Index i) const { missing[i] = 0; }
};

/// A wall that slides, if only through the wall model, carries a part of the flow itself. That
/// part differs between the levels, and no population shows it.
std::vector<char> patches_to_correct(const InterfacePatches& patches, const FlowSetup& setup) {
  const std::vector<int> walls = wall_ids(setup);
  std::vector<char> is_near_wall(patches.count());
  std::vector<char> is_near_other(patches.count());
  for (Index patch = 0; patch < patches.count(); ++patch) {
    for (const int id : patches.boundaries_near(patch)) {
      const bool is_wall = std::binary_search(walls.begin(), walls.end(), id);
      if (!is_wall && id < face_count && setup.boundaries[id].kind == BoundaryKind::slip) continue;
      const bool rests = is_wall && is_zero(wall_velocity(setup, id)) && !has_wall_model(setup, id);
      if (!rests) is_near_other[patch] = 1;
      for (const Index other : rests ? patches.around(patch, 2) : std::vector<Index>())
        is_near_wall[other] = 1;
    }
  }
  for (Index patch = 0; patch < patches.count(); ++patch) {
    if (is_near_other[patch] != 0) is_near_wall[patch] = 0;
  }
  return is_near_wall;
}

std::vector<Cell> fluid_in(const Box& children, const FlowPlan& finer) {
  std::vector<Cell> cells;
  for (Index i = 0; i < children.size(); ++i) {
    if (!finer.scene().is_solid(children.cell_at(i))) cells.push_back(children.cell_at(i));
  }
  return cells;
}

}  // namespace

Refluxing::Refluxing(const FlowPlan& parent, const FlowPlan& finer, Device device)
    : ranks_(ranks_of(parent.grid())) {
  const InterfacePatches patches(parent, finer);
  const std::vector<char> chosen = patches_to_correct(patches, parent.setup());
  std::vector<std::vector<Cell>> fluid(chosen.size());
#pragma omp parallel for schedule(dynamic, 64)
  for (Index patch = 0; patch < patches.count(); ++patch) {
    if (chosen[patch] != 0) fluid[patch] = fluid_in(patches.children_of(patch), finer);
    // Where the levels overlap, they must agree on the velocity. A source there would raise the
    // pressure instead of driving a flow.
    for (Cell& cell : fluid[patch]) cell = patches.further_in(cell, 2 * shell_cells + 2);
  }
  std::vector<int> places(chosen.size(), -1);
  std::vector<MassTaker> takers;
  int count = 0;
  for (Index patch = 0; patch < patches.count(); ++patch) {
    for (const Cell& cell : fluid[patch]) {
      if (finer.grid().box().contains(cell))
        takers.push_back({cell, count, static_cast<int>(fluid[patch].size())});
    }
    if (!fluid[patch].empty()) places[patch] = count++;
  }
  std::stable_sort(takers.begin(), takers.end(), [&](const MassTaker& a, const MassTaker& b) {
    return finer.grid().box().number_of(a.cell) < finer.grid().box().number_of(b.cell);
  });
  // A patch with no fluid on the finer level passes its share to the nearest one that has some.
  for (Index patch = 0; patch < patches.count(); ++patch) {
    if (chosen[patch] == 0 || places[patch] >= 0) continue;
    for (const Index other : patches.around(patch, 2)) {
      if (places[patch] < 0 && !fluid[other].empty()) places[patch] = places[other];
    }
  }
  if (count == 0) return;
  const auto volume = static_cast<float>(1 << parent.grid().dimensions());
  parent_ = outflows_of(patches.crossings(parent), places, volume, device);
  finer_ = outflows_of(patches.crossings(finer), places, -1, device);
  takers_ = Array<MassTaker>(device, takers);
  missing_ = Array<Index>(device, count);
}

Refluxing::Outflows Refluxing::outflows_of(const std::vector<Crossing>& crossings,
                                           const std::vector<int>& places, float volume,
                                           Device device) {
  std::vector<Cell> cells;
  std::vector<int> firsts;
  std::vector<PatchShare> shares;
  const auto add = [&](const Crossing& crossing, int place, float part) {
    if (place < 0) return;
    if (cells.empty() || cells.back() != crossing.from) {
      cells.push_back(crossing.from);
      firsts.push_back(static_cast<int>(shares.size()));
    }
    const float weight = (crossing.enters ? part : -part) * volume;
    auto share = std::find_if(shares.begin() + firsts.back(), shares.end(), [&](const auto& each) {
      return each.patch == place && each.weight == weight;
    });
    if (share == shares.end()) share = shares.insert(share, {place, 0, weight});
    share->directions |= 1U << crossing.direction;
  };
  for (const Crossing& crossing : crossings) {
    if (!crossing.arrives) continue;
    const int first = places[crossing.patches[0]];
    const int second = places[crossing.patches[1]];
    add(crossing, first, first == second ? 1 : 0.5F);
    if (first != second) add(crossing, second, 0.5F);
  }
  firsts.push_back(static_cast<int>(shares.size()));
  return {{device, cells}, {device, firsts}, {device, shares}};
}

void Refluxing::sum_over_ranks() {
  if (ranks_.count() == 1) return;
  const std::vector<Index> totals = ranks_.combine_each(missing_.download(), Sum<Index>{});
  millrace::detail::copy_bytes(missing_.device(), missing_.data(), totals.data(),
                               totals.size() * sizeof(Index));
}

void Refluxing::clear() {
  for_each("lbm.clear_missing", missing_.device(), missing_.size(), ClearMissing{missing_.data()});
}

}  // namespace millrace::lbm::detail
