// Lists the cells that are near moving bodies, and marks each with its nearest body.
//
// Each body has a window of cells that follows it, and is large enough for any turn. So the size of
// the launch never changes.
#pragma once

#include <millrace/domain/moving/moving_bodies_ref.hpp>

namespace millrace::detail {

struct Window {
  Cell size;
  Vec3 to_lower;  ///< from the pivot; minus infinity if the body goes on for ever
  float reach;    ///< the distance up to which cells are listed
  Index first_run;

  /// The window's first cell. It may lie beyond a periodic face, but beyond no other.
  MILLRACE_FN Cell first_cell(const Vec3& pivot, const Grid& grid, const Box& stored) const {
    Cell first{};
    for (int axis = 0; axis < 3; ++axis) {
      const auto wanted = static_cast<int>(larger(ceil(pivot[axis] + to_lower[axis]), -1e9));
      first[axis] =
          grid.is_periodic(axis)
              ? (size[axis] < grid.cells()[axis] ? wanted : 0)
              : larger(smaller(wanted, stored.upper[axis] - size[axis]), stored.lower[axis]);
    }
    return first;
  }
};

struct ClearNearCells {
  MovingBodiesRef bodies;
  unsigned* keys;

  MILLRACE_FN void operator()(Index i) const {
    if (bodies.is_listed(i)) keys[bodies.nearest.box.number_of(bodies.near_cells[i].cell)] = 0;
  }
};

inline constexpr int runs_per_entry = 64;

/// Adds `count`, which is at most `Most`, to the counter, and returns the first of those slots.
/// Atomic updates of one address take turns, so a GPU's warp makes a single one.
template <int Most>
MILLRACE_FN int reserve_slots(int* counter, int count) {
#if defined(__CUDA_ARCH__)
  const unsigned warp = __activemask();
  const unsigned lane = threadIdx.x % 32;
  int before = 0;
  int total = 0;
  MILLRACE_UNROLL
  for (int bit = 1; bit <= Most; bit *= 2) {
    const unsigned lanes = __ballot_sync(warp, (count & bit) != 0);
    before += bit * __popc(lanes & ((1U << lane) - 1));
    total += bit * __popc(lanes);
  }
  if (total == 0) return 0;
  const int leader = __ffs(static_cast<int>(warp)) - 1;
  return before + __shfl_sync(warp, lane == leader ? atomicAdd(counter, total) : 0, leader);
#else
  return count > 0 ? atomic_combine(Sum<int>{}, counter, count) : 0;
#endif
}

/// An item is a run of cells along x.
template <int RunLength, bool SetsCoveredApart>
struct ListNearCells {
  MovingBodiesRef bodies;
  const Window* windows;
  const Cell* first_cells;
  const int* body_of_runs;  ///< the body of every `runs_per_entry`-th run
  int body_count;
  unsigned* keys;
  NearCell* list;
  int* counts;

  MILLRACE_FN void operator()(Index run) const {
    int body = body_of_runs[run / runs_per_entry];
    while (body + 1 < body_count && windows[body + 1].first_run <= run) ++body;
    const Window& window = windows[body];
    const Cell place = block_at(blocks_covering({{}, window.size}, {RunLength, 1, 1}),
                                static_cast<unsigned>(run - window.first_run));
    const Cell start = first_cells[body] + Cell{place[0] * RunLength, place[1], place[2]};
    const int length = smaller(RunLength, window.size[0] - place[0] * RunLength);
    const Placement& placed = bodies.placements[body];
    unsigned found[RunLength];
    int at_front = 0;
    int at_back = 0;
    int next = 0;
    MILLRACE_UNROLL_ON_GPU
    for (int x = 0; x < RunLength; ++x) {
      found[x] = 0;
      if (x < next || x >= length) continue;
      const Cell cell = stored_cell(start + Cell{x, 0, 0});
      if (!bodies.nearest.box.contains(cell)) continue;
      const float distance = placed.distance(bodies.arm_to(cell, placed));
      if (distance < window.reach) {
        found[x] = NearestBody{body, distance}.key();
        ++(goes_to_back(found[x]) ? at_back : at_front);
      } else {
        // A formula's distance is only an estimate, so less than all of it is skipped.
        next = x + 1 + static_cast<int>(0.5F * (distance - window.reach));
      }
    }
    Index front = reserve_slots<RunLength>(counts, at_front);
    Index back = reserve_slots<RunLength>(counts + 1, at_back);
    MILLRACE_UNROLL_ON_GPU
    for (int x = 0; x < RunLength && at_front + at_back > 0; ++x) {
      if (found[x] == 0) continue;
      const Index slot = goes_to_back(found[x]) ? bodies.near_capacity - 1 - back++ : front++;
      if (slot < 0 || slot >= bodies.near_capacity) continue;
      const Cell cell = stored_cell(start + Cell{x, 0, 0});
      list[slot] = {cell, found[x]};
      atomic_combine(Max<unsigned>{}, keys + bodies.nearest.box.number_of(cell), found[x]);
    }
  }

 private:
  static MILLRACE_FN bool goes_to_back(unsigned key) {
    return SetsCoveredApart && NearestBody::of_key(key).covers();
  }

  /// The periodic image of a cell that lies in this rank's box or in its ghost layer, if one does.
  MILLRACE_FN Cell stored_cell(Cell cell) const {
    const Box& stored = bodies.nearest.box;
    MILLRACE_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const int period = bodies.grid.is_periodic(axis) ? bodies.grid.cells()[axis] : 0;
      if (cell[axis] < stored.lower[axis]) cell[axis] += period;
      if (cell[axis] >= stored.upper[axis]) cell[axis] -= period;
    }
    return cell;
  }
};

}  // namespace millrace::detail
