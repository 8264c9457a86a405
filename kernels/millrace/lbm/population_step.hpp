// Streams and collides every cell, in place. The GPU takes a cell a thread, and the CPU a row of
// vectors; both call the same collision.
#pragma once

#include <cstring>
#include <millrace/core/launch.hpp>
#include <millrace/field/mask_ref.hpp>
#include <millrace/lbm/physics.hpp>
#include <millrace/lbm/population_slots.hpp>
#include <millrace/math/flush_denormals.hpp>
#include <millrace/math/pack.hpp>

namespace millrace::lbm {

template <class Real>
struct PopulationStep {
  SlotsRef<Real> slots;
  bool odd_step;
  PhysicsRef<Real> physics;
  MaskRef solid;
};

namespace detail {

template <class Lattice, class Real, class Collision>
struct UpdateCell {
  PopulationStep<Real> step;
  Collision collide;

  MILLRACE_FN void operator()(const Cell& cell) const {
    if (step.solid(cell)) return;
    const CellSlots<Real> slots = step.slots.at(cell);
    Populations<Lattice, Real> f;
    MILLRACE_UNROLL
    for (int q = 0; q < Lattice::size; ++q) f[opposite(q)] = slots[q];
    collide(f, step.physics.template at<Lattice::dimensions>(cell));
    MILLRACE_UNROLL
    for (int q = 0; q < Lattice::size; ++q) slots[q] = f[q];
  }
};

/// A pack that is partly solid is updated whole. That is safe: a solid cell's slots are its own,
/// and a link rule overwrites whatever would stream from it into the fluid.
template <class Lattice, class Real, class Collision>
class RowUpdate {
  using Lanes = Pack<Real>;
  static constexpr int lanes = Lanes::lanes;

 public:
  RowUpdate(const PopulationStep<Real>& step, const Collision& collide, const Cell& start)
      : step_(step),
        collide_(collide),
        start_(start),
        length_(step.slots.values.box.extent(0)),
        first_cell_(step.slots.at(start)),
        last_cell_(step.slots.at(start + Cell{length_ - 1, 0, 0})) {
    const unsigned beside = faces_beside(step.slots.values.box, start) & ~axis_faces(0);
    const CellSlots<Real> endless{first_cell_.own, step.slots.table + beside};
    MILLRACE_UNROLL
    for (int q = 0; q < Lattice::size; ++q) rows_[q] = &endless[q];
  }

  MILLRACE_FOR_SPEED(flatten) void run() const {
    // On an odd step the two end cells have slots outside the rows.
    const int end_cells = step_.odd_step ? 1 : 0;
    for (int x = 0; x < length_; x += lanes) {
      constexpr unsigned all_lanes = (1U << lanes) - 1;
      if ((step_.solid.bits_from(start_ + Cell{x, 0, 0}) & all_lanes) == all_lanes) continue;
      if (x >= end_cells && x + lanes <= length_ - end_cells) {
        update_inner_pack(x);
      } else {
        update_end_pack(x);
      }
    }
  }

 private:
  template <class Load>
  void collide(Populations<Lattice, Lanes>& f, int x, const Load& load) const {
    collide_(f,
             step_.physics.template at<Lanes, Lattice::dimensions>(start_ + Cell{x, 0, 0}, load));
  }

  void update_inner_pack(int x) const {
    Populations<Lattice, Lanes> f;
    MILLRACE_UNROLL
    for (int q = 0; q < Lattice::size; ++q) f[opposite(q)] = Lanes::load(rows_[q] + x);
    collide(f, x, LoadLanes{lanes});
    MILLRACE_UNROLL
    for (int q = 0; q < Lattice::size; ++q) f[q].store(rows_[q] + x);
  }

  /// Loads the first `count` lanes, and zero into the rest.
  struct LoadLanes {
    int count;
    MILLRACE_FN Lanes operator()(const Real* from) const {
      if (count == lanes) return Lanes::load(from);
      Real buffer[lanes]{};
      for (int lane = 0; lane < count; ++lane) buffer[lane] = from[lane];
      return Lanes::load(buffer);
    }
  };

  /// Which lanes of the pack at x lie in the row of direction q, and where an end cell's slot is.
  struct Split {
    int first = 0;
    int count = 0;
    int stray_lane = 0;
    Real* stray = nullptr;
  };

  Split split(int x, int q) const {
    const int count = smaller(lanes, length_ - x);
    const int heading = step_.odd_step ? direction(q)[0] : 0;
    if (heading < 0 && x == 0) return {1, count - 1, 0, &first_cell_[q]};
    if (heading > 0 && x + count == length_) return {0, count - 1, count - 1, &last_cell_[q]};
    return {0, count};
  }

  static void copy_lanes(Real* to, const Real* from, int count) {
    // The usual count gets a copy of fixed size, which needs no call.
    if (count == lanes - 1) {
      std::memcpy(to, from, (lanes - 1) * sizeof(Real));
    } else {
      std::memcpy(to, from, count * sizeof(Real));
    }
  }

  void update_end_pack(int x) const {
    Populations<Lattice, Lanes> f;
    MILLRACE_UNROLL
    for (int q = 0; q < Lattice::size; ++q) {
      const Split part = split(x, q);
      if (part.count == lanes) {
        f[opposite(q)] = Lanes::load(rows_[q] + x);
        continue;
      }
      Real buffer[lanes]{};
      copy_lanes(buffer + part.first, rows_[q] + x + part.first, part.count);
      if (part.stray != nullptr) buffer[part.stray_lane] = *part.stray;
      f[opposite(q)] = Lanes::load(buffer);
    }
    collide(f, x, LoadLanes{smaller(lanes, length_ - x)});
    MILLRACE_UNROLL
    for (int q = 0; q < Lattice::size; ++q) {
      const Split part = split(x, q);
      if (part.count == lanes) {
        f[q].store(rows_[q] + x);
        continue;
      }
      Real buffer[lanes];
      f[q].store(buffer);
      copy_lanes(rows_[q] + x + part.first, buffer + part.first, part.count);
      if (part.stray != nullptr) *part.stray = buffer[part.stray_lane];
    }
  }

  const PopulationStep<Real>& step_;
  const Collision& collide_;
  Cell start_;
  int length_;
  CellSlots<Real> first_cell_;
  CellSlots<Real> last_cell_;
  Real* rows_[Lattice::size];
};

}  // namespace detail

inline namespace MILLRACE_LAUNCH_ABI {

template <class Lattice, class Real, class Collision>
void stream_and_collide(Device device, const PopulationStep<Real>& step, const Collision& collide) {
  const Box& box = step.slots.values.box;
  if (device.is_cuda()) {
    millrace::detail::run_on_gpu("lbm.stream_and_collide", device, box,
                                 detail::UpdateCell<Lattice, Real, Collision>{step, collide});
    return;
  }
  millrace::detail::run_on_cpu(box.rows(), box.extent(0), [&](Index row) {
    const FlushDenormals flush;
    detail::RowUpdate<Lattice, Real, Collision>(step, collide, box.row_start(row)).run();
  });
}

}  // namespace MILLRACE_LAUNCH_ABI
}  // namespace millrace::lbm
