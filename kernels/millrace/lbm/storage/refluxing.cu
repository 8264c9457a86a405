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

/// Inlets, outlets and sliding walls carry a flow of their own, which no population shows.
std::vector<char> patches_to_correct(const InterfacePatches& patches, const DomainSetup& whole) {
  const auto carries = [&](int id) {
    return is_open(whole, id) || !is_zero(wall_velocity(whole, id));
  };
  const auto is_wall = [&](int id) {
    return id >= face_count || whole.boundaries[id].kind == BoundaryKind::wall;
  };
  std::vector<char> chosen(patches.count());
  std::vector<Index> left_out;
  for (Index patch = 0; patch < patches.count(); ++patch) {
    const std::vector<int> ids = patches.boundaries_near(patch);
    if (std::any_of(ids.begin(), ids.end(), carries)) {
      left_out.push_back(patch);
    } else if (std::any_of(ids.begin(), ids.end(), is_wall)) {
      for (const Index other : patches.around(patch, 2)) chosen[other] = 1;
    }
  }
  for (const Index patch : left_out) chosen[patch] = 0;
  return chosen;
}

/// Where the levels overlap, they must agree on the velocity, and a source would only raise the
/// pressure. So the takers lie further in, and over some depth, which keeps each one's share small.
std::vector<Cell> takers_of(const InterfacePatches& patches, Index patch, const FlowPlan& finer) {
  const Box children = patches.children_of(patch);
  std::vector<Cell> cells;
  for (Index i = 0; i < children.size(); ++i) {
    Cell cell = children.cell_at(i);
    if (finer.scene().is_solid(cell)) continue;
    for (int depth = 1; depth <= InterfacePatches::deepest; ++depth) {
      cell = patches.further_in(cell);
      if (depth >= 2 * shell_cells && depth % 2 == 0) cells.push_back(cell);
    }
  }
  return cells;
}

}  // namespace

Refluxing::Refluxing(const FlowPlan& parent, const FlowPlan& finer, Device device)
    : ranks_(ranks_of(parent.grid())) {
  const InterfacePatches patches(parent, finer);
  const std::vector<char> chosen = patches_to_correct(patches, whole_of(parent.setup()));
  std::vector<std::vector<Cell>> fluid(chosen.size());
#pragma omp parallel for schedule(dynamic, 64)
  for (Index patch = 0; patch < patches.count(); ++patch) {
    if (chosen[patch] != 0) fluid[patch] = takers_of(patches, patch, finer);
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

void Refluxing::clear() {
  for_each("lbm.clear_missing", missing_.device(), missing_.size(), ClearMissing{missing_.data()});
}

}  // namespace millrace::lbm::detail
