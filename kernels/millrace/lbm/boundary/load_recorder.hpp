// Force and torque on bodies, by momentum exchange over their links (Ladd, J. Fluid Mech. 271,
// 1994). Every step's loads are summed in a fixed order, and stay on the device until the host asks
// for them. The load that is reported for a step is the mean over that step and the one before.
// That cancels the lattice's odd-even mode, whose sign flips in each step.
#pragma once

#include <millrace/algorithm/range.hpp>
#include <millrace/core/ranks.hpp>
#include <millrace/lbm/measure/results.hpp>
#include <millrace/lbm/setup/plan.hpp>

namespace millrace::lbm::detail {

struct BodyLink {
  /// The torque and the force for a unit of the populations that the link exchanges.
  Vec3 lever;
  Vec<float, 3> push;
  int link;
};

/// A range of one body's links or cells that one thread block sums, and the index of that sum.
struct LoadChunk {
  Range items;
  Index place;
};

class LoadRecorder {
 public:
  static constexpr int steps_kept = 512;
  static constexpr int ring_size = steps_kept + 1;
  /// The force and then the torque of a single step, in lattice units.
  using Saved = Vec<double, 6>;

  static constexpr int most_steps_per_sum = 16;

  LoadRecorder(const FlowPlan& plan, const LinkSet& set, int steps_per_sum, Device device);

  /// MPI-collective, with the recorders of all boxes. Where an interface cuts a body, the two
  /// levels' staircases do not quite meet, so a uniform pressure would push the body. This lets the
  /// links beside the cut stand in for the gap.
  static void close_cut_bodies(const FlowPlan& plan, const std::vector<LoadRecorder*>& recorders);

  /// A storage that handles some walls itself calls this once, with each body's range of its items.
  /// Before each record(), it must put the sum of each returned chunk in chunk_loads().
  std::vector<LoadChunk> add_chunks(const std::vector<Range>& items_of_bodies);
  Load* chunk_loads() { return chunk_loads_.data(); }

  /// Records the loads of the last `steps` steps, from the populations that their links exchanged.
  /// The table has those of the last step, and each earlier step follows. Real is float or double.
  template <class Real>
  void record(const LinkTableRef<Real>& table, int steps);

  /// MPI-collective. For each body, the loads of the last `steps` steps of level 0, oldest first.
  /// They are zero before the first step.
  std::vector<std::vector<Load>> recent(int steps) const;

  /// MPI-collective. Each body's whole ring buffer, oldest step first.
  std::vector<Saved> save() const;
  void restore(const std::vector<Saved>& saved);

 private:
  /// A body's links in one box, in the cells of level 0.
  struct Staircase {
    Load of_unit_density{};
    double area_at_cut = 0;   ///< the sum of the weights of the links beside an interface
    Vec<int, 3> open_axes{};  ///< above 0 where the surface is not closed, such as on a floor

    Staircase operator+(const Staircase& other) const {
      return {of_unit_density + other.of_unit_density, area_at_cut + other.area_at_cut,
              open_axes + other.open_axes};
    }
  };

  void measure_staircases(const FlowPlan& plan, const LinkSet& set,
                          const std::vector<BodyLink>& links);
  /// The loads summed over all ranks, ordered by body and then by step.
  std::vector<Load> last_totals(int steps) const;

  Ranks ranks_;
  double force_unit_;
  int steps_per_sum_;
  /// A ring buffer's entry is the sum over a step of level 0. With several steps in it, each record
  /// must be of one step.
  int steps_per_entry_;
  Index link_count_;       ///< in the table
  Array<BodyLink> links_;  ///< sorted by body
  std::vector<Range> links_of_bodies_;
  std::vector<Staircase> staircases_;  ///< for each body, in a refined domain
  std::vector<bool> is_at_cut_;        ///< for each of links_, likewise
  Array<LoadChunk> chunks_;            ///< the chunks of links_
  Array<Range> body_chunks_;
  Array<Load> chunk_loads_;  ///< for each step of a sum
  Array<Load> history_;      ///< for each body, a ring buffer of this rank's sums
  Array<int> next_place_;    ///< the next index in the ring buffers, times steps_per_entry_
};

}  // namespace millrace::lbm::detail
