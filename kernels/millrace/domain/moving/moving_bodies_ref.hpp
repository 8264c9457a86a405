// What a kernel sees of a box's moving bodies. They lie where they are halfway through the step in
// progress, or else through the last one. All in lattice units.
#pragma once

#include <millrace/algorithm/atomic.hpp>
#include <millrace/domain/moving/distance_field.hpp>
#include <millrace/math/matrix.hpp>

namespace millrace::detail {

/// The moving body that is nearest to a cell. `body` counts the box's moving bodies, and is -1 if
/// none is near.
struct NearestBody {
  static constexpr float deepest = -2;
  static constexpr float keys_per_cell = 8192;

  int body = -1;
  float distance = 6;

  MILLRACE_FN bool covers() const { return distance < 0; }

  /// The nearer body has the larger key, and 0 stands for none.
  MILLRACE_FN unsigned key() const {
    const auto steps = static_cast<unsigned>((larger(distance, deepest) - deepest) * keys_per_cell);
    return (65535 - steps) << 16 | static_cast<unsigned>(body);
  }
  static MILLRACE_FN NearestBody of_key(unsigned key) {
    if (key == 0) return {};
    return {static_cast<int>(key & 65535U),
            (static_cast<float>(65535 - (key >> 16)) + 0.5F) / keys_per_cell + deepest};
  }
};

/// The NearestBody of a rank's cells and of their ghost layer.
struct NearestBodiesRef {
  const unsigned* keys = nullptr;  ///< null if the box has no moving body
  Box box;

  MILLRACE_FN NearestBody operator()(const Cell& cell) const {
    if (keys == nullptr || !box.contains(cell)) return {};
    return NearestBody::of_key(keys[box.number_of(cell)]);
  }
};

/// A cell that is near a body, or inside it. A cell between two bodies is listed for each.
struct alignas(16) NearCell {
  Cell cell;
  unsigned key;

  MILLRACE_FN NearestBody own() const { return NearestBody::of_key(key); }
};

struct Placement {
  DistanceFieldRef field;
  Vec3 pivot;
  Vec<Vec3f, 3> rotation;
  Vec3f velocity;
  Vec3f angular_velocity;
  float suction;       ///< the speed at which the surface takes in fluid; see RigidBodyState
  float mean_density;  ///< see RigidBodyState
  bool is_free;
  bool is_modelled;  ///< it has the wall model
  int body;          ///< the index in the domain's setup

  /// The density from which the body's force is measured.
  MILLRACE_FN float density_level() const { return is_free ? mean_density : 0; }
  // An `arm` leads from the pivot to a point.
  MILLRACE_FN float distance(const Vec3f& arm) const {
    return field(field.radius != 0 ? arm : transposed_times(rotation, arm));
  }
  MILLRACE_FN Vec3f normal(const Vec3f& arm) const {
    return times(rotation, field.normal(transposed_times(rotation, arm)));
  }
  MILLRACE_FN Vec3f velocity_at(const Vec3f& arm) const {
    return velocity + cross(angular_velocity, arm);
  }
};

/// What the fluid does to a body in a step, about its pivot.
struct FluidLoad {
  static constexpr int values = 15;

  Vec3f force{};
  Vec3f torque{};
  float wet_area = 0;     ///< the sum of the links' weights
  float wet_density = 0;  ///< the sum of the links' weights times their densities
  float mass_gain = 0;    ///< of the fluid
  // These two are from the cells that the body covers or uncovers.
  Vec3f crossing_force{};
  Vec3f crossing_torque{};
};

/// Loads are summed as whole multiples of this, so that the order of a sum does not matter.
inline constexpr double load_quantum = 0x1p-40;

MILLRACE_FN void add_quantized(Index* sum, float value) {
  // The load of a flow that has diverged may not fit into an integer.
  if (value != 0 && value > -1e6F && value < 1e6F)
    atomic_combine(Sum<Index>{}, sum,
                   static_cast<Index>(value * static_cast<float>(1 / load_quantum)));
}

struct MovingBodiesRef {
  NearestBodiesRef nearest;
  Grid grid{1};
  const Placement* placements = nullptr;
  /// The list is filled from both ends. A GPU puts the covered cells at the back, so that the
  /// threads of a warp have the same kind of work.
  const NearCell* near_cells = nullptr;
  const int* near_counts = nullptr;  ///< at the front and at the back
  Index near_capacity = 0;
  /// Each body has this many copies of its sums, so that few threads add to the same one.
  int shards = 1;
  Index* load_sums = nullptr;

  MILLRACE_FN explicit operator bool() const { return nearest.keys != nullptr; }

  /// From a body's pivot to a cell, or to its nearest periodic image.
  MILLRACE_FN Vec3f arm_to(const Cell& cell, const Placement& body) const {
    Vec3f arm{};
    MILLRACE_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      arm[axis] = static_cast<float>(cell[axis] - body.pivot[axis]);
      const auto period = static_cast<float>(grid.is_periodic(axis) ? grid.cells()[axis] : 0);
      if (period > 0 && 2 * arm[axis] >= period) arm[axis] -= period;
      if (period > 0 && 2 * arm[axis] < -period) arm[axis] += period;
    }
    return arm;
  }

  /// How many entries a launch must cover. The host does not know a GPU's counts.
  Index launch_size(Device device) const {
    return device.is_cuda() ? near_capacity : smaller<Index>(near_counts[0], near_capacity);
  }
  MILLRACE_FN bool is_listed(Index i) const {
    return i < near_counts[0] || i >= near_capacity - near_counts[1];
  }
  /// Whether the entry `i` is a cell of this rank, with its nearest body.
  MILLRACE_FN bool is_own_entry(Index i) const {
    return is_listed(i) && grid.box().contains(near_cells[i].cell) &&
           nearest.keys[nearest.box.number_of(near_cells[i].cell)] == near_cells[i].key;
  }

  /// `entry` is the index of the cell that the load comes from.
  MILLRACE_FN void add_load(int body, Index entry, const FluidLoad& load) const {
    const auto add = [&](int value, float amount) {
      add_quantized(
          load_sums + (Index{body} * FluidLoad::values + value) * shards + (entry & (shards - 1)),
          amount);
    };
    MILLRACE_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      add(axis, load.force[axis]);
      add(3 + axis, load.torque[axis]);
      add(9 + axis, load.crossing_force[axis]);
      add(12 + axis, load.crossing_torque[axis]);
    }
    add(6, load.wet_area);
    add(7, load.wet_density);
    add(8, load.mass_gain);
  }
};

}  // namespace millrace::detail
