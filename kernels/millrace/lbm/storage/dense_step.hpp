// Streams and collides dense populations in place. A GPU thread takes one or two cells, and a CPU
// thread takes a row, a vector of cells at a time.
#pragma once

#include <cstring>
#include <millrace/core/launch.hpp>
#include <millrace/core/step_clock.hpp>
#include <millrace/field/mask_ref.hpp>
#include <millrace/lbm/model/collide_cell.hpp>
#include <millrace/lbm/storage/population_slots.hpp>
#include <millrace/math/flush_denormals.hpp>
#include <millrace/math/rounding.hpp>

namespace millrace::lbm::detail {

template <class Stored>
struct DenseStep {
  using StoredValue = Stored;
  using Real = RealOf<Stored>;
  using Slots = SlotsRef<Stored>;

  Slots slots;
  bool odd_step;
  PhysicsRef<Real> physics;
  MaskRef solid;
  StepClock clock;  ///< for rounding to FP16
  /// The cells to update. Along x they start on a word of the mask, and end on a word or at the end
  /// of the row.
  Box cells;
  Box domain;  ///< numbers the cells for rounding to FP16

  /// T is a number for one cell, or a Pack for the cells from `first` on.
  template <class T>
  MILLRACE_FN Rounding<Stored, T> rounding(const Cell& first) const {
    return {domain.number_of(first), sizeof(Stored) == 2 ? clock.step() : 0};
  }
};

template <class Lattice, class Stored, class Collision>
struct UpdateCells {
  using Real = RealOf<Stored>;
  /// In FP16, one cell per thread has too few bytes in flight to keep the memory busy.
  static constexpr int count = sizeof(Stored) == 2 ? 2 : 1;
  static constexpr int resident_blocks = count == 1 ? 0 : (Lattice::size == 27 ? 4 : 6);

  DenseStep<Stored> step;
  Collision collide;
  int spacing;  ///< along x, between a thread's cells

  MILLRACE_FN void operator()(const Cell& first) const {
    const Cell last = first + Cell{(count - 1) * spacing, 0, 0};
    const bool has_first = !step.solid(first);
    const bool has_last = count > 1 && last[0] < step.cells.upper[0] && !step.solid(last);
    if (!has_first && !has_last) return;
    // Updating one cell twice costs less than a branch between the loads.
    const Cell cells[2]{has_first ? first : last, has_last ? last : first};

    CellSlots<Stored> slots[count];
    Stored arrived[count][Lattice::size];
    MILLRACE_UNROLL
    for (int i = 0; i < count; ++i) {
      slots[i] = step.slots.at(cells[i]);
      MILLRACE_UNROLL
      for (int q = 0; q < Lattice::size; ++q) arrived[i][opposite(q)] = slots[i][q];
    }
    MILLRACE_UNROLL
    for (int i = 0; i < count; ++i) {
      Populations<Lattice, Real> f;
      MILLRACE_UNROLL
      for (int q = 0; q < Lattice::size; ++q) f[q] = load_as<Real>(&arrived[i][q]);
      collide_cell(collide, f, step.physics, cells[i]);
      const auto rounding = step.template rounding<Real>(cells[i]);
      MILLRACE_UNROLL
      for (int q = 0; q < Lattice::size; ++q) rounding.store(f[q], &slots[i][q], q);
    }
  }
};

/// Updates a row on a CPU. A pack that is partly solid is updated whole. That is safe, because a
/// solid cell's slots are its own, and a link rule overwrites whatever would stream from it into
/// the fluid.
template <class Lattice, class Stored>
class DenseRow {
  using Real = RealOf<Stored>;
  using Values = Pack<Real>;
  static constexpr int lanes = Values::lanes;

 public:
  DenseRow(const DenseStep<Stored>& step, const Cell& start)
      : step_(step),
        start_(start),
        length_(step.slots.values.box.extent(0)),
        first_cell_(step.slots.at(start)),
        last_cell_(step.slots.at(start + Cell{length_ - 1, 0, 0})) {
    const unsigned beside = faces_beside(step.slots.values.box, start) & ~axis_faces(0);
    const CellSlots<Stored> endless{first_cell_.own, step.slots.table + beside};
    MILLRACE_UNROLL
    for (int q = 0; q < Lattice::size; ++q) rows_[q] = &endless[q];
  }

  template <class Collision>
  MILLRACE_FOR_SPEED(flatten)
  void update(const Collision& collide) const {
    // On an odd step, some slots of the row's two end cells lie outside rows_.
    const int end_cells = step_.odd_step ? 1 : 0;
    for (int x = step_.cells.lower[0] - start_[0], end = step_.cells.upper[0] - start_[0]; x < end;
         x += lanes) {
      constexpr unsigned all_lanes = (1U << lanes) - 1;
      if ((step_.solid.bits_from(start_ + Cell{x, 0, 0}) & all_lanes) == all_lanes) continue;
      if (x >= end_cells && x + lanes <= length_ - end_cells) {
        update_inner_pack(collide, x);
      } else {
        Populations<Lattice, Values> f = load_end_pack(x);
        collide_pack(collide, f, x, length_ - x);
        store_end_pack(f, x);
      }
    }
  }

 private:
  template <class Collision>
  void collide_pack(const Collision& collide, Populations<Lattice, Values>& f, int x,
                    int count) const {
    collide_cell(collide, f, step_.physics, start_ + Cell{x, 0, 0}, LoadPack<Real>{count});
  }

  template <class Collision>
  void update_inner_pack(const Collision& collide, int x) const {
    Populations<Lattice, Values> f;
    MILLRACE_UNROLL
    for (int q = 0; q < Lattice::size; ++q) f[opposite(q)] = load_as<Values>(rows_[q] + x);
    collide_pack(collide, f, x, lanes);
    const auto rounding = step_.template rounding<Values>(start_ + Cell{x, 0, 0});
    MILLRACE_UNROLL
    for (int q = 0; q < Lattice::size; ++q) rounding.store(f[q], rows_[q] + x, q);
  }

  /// The lanes of an end pack whose slots lie in rows_[q], and the one whose slot lies elsewhere.
  struct Split {
    int first = 0;
    int count = 0;
    int stray_lane = 0;
    Stored* stray = nullptr;
  };

  Split split(int x, int q) const {
    const int count = smaller(lanes, length_ - x);
    const int heading = step_.odd_step ? direction(q)[0] : 0;
    if (heading < 0 && x == 0) return {1, count - 1, 0, &first_cell_[q]};
    if (heading > 0 && x + count == length_) return {0, count - 1, count - 1, &last_cell_[q]};
    return {0, count};
  }

  static void copy_lanes(Stored* to, const Stored* from, int count) {
    // The usual count gets a copy of fixed size, which needs no call.
    if (count == lanes - 1) {
      std::memcpy(to, from, (lanes - 1) * sizeof(Stored));
    } else {
      std::memcpy(to, from, count * sizeof(Stored));
    }
  }

  // These two are not inlined, so that all collisions share one copy.
  MILLRACE_FOR_SPEED(flatten, noinline) Populations<Lattice, Values> load_end_pack(int x) const {
    Populations<Lattice, Values> f;
    MILLRACE_UNROLL
    for (int q = 0; q < Lattice::size; ++q) {
      const Split part = split(x, q);
      if (part.count == lanes) {
        f[opposite(q)] = load_as<Values>(rows_[q] + x);
        continue;
      }
      Stored buffer[lanes]{};
      copy_lanes(buffer + part.first, rows_[q] + x + part.first, part.count);
      if (part.stray != nullptr) buffer[part.stray_lane] = *part.stray;
      f[opposite(q)] = load_as<Values>(buffer);
    }
    return f;
  }

  MILLRACE_FOR_SPEED(flatten, noinline)
  void store_end_pack(const Populations<Lattice, Values>& f, int x) const {
    const auto rounding = step_.template rounding<Values>(start_ + Cell{x, 0, 0});
    MILLRACE_UNROLL
    for (int q = 0; q < Lattice::size; ++q) {
      const Split part = split(x, q);
      if (part.count == lanes) {
        rounding.store(f[q], rows_[q] + x, q);
        continue;
      }
      Stored buffer[lanes];
      rounding.store(f[q], buffer, q);
      copy_lanes(rows_[q] + x + part.first, buffer + part.first, part.count);
      if (part.stray != nullptr) *part.stray = buffer[part.stray_lane];
    }
  }

  const DenseStep<Stored>& step_;
  Cell start_;
  int length_;
  CellSlots<Stored> first_cell_;
  CellSlots<Stored> last_cell_;
  Stored* rows_[Lattice::size];  ///< the slots of the row's first cell, if the row had no ends
};

inline namespace MILLRACE_LAUNCH_ABI {

template <class Lattice, class Stored, class Collision>
void stream_and_collide(Device device, const DenseStep<Stored>& step, const Collision& collide) {
  const Box& box = step.cells;
  if (device.is_cuda()) {
    using Update = UpdateCells<Lattice, Stored, Collision>;
    const auto spacing = static_cast<int>(round_up(ceil_div(box.extent(0), Update::count), 32));
    Box firsts = box;
    firsts.upper[0] = box.lower[0] + smaller(spacing, box.extent(0));
    millrace::detail::run_on_gpu("lbm.stream_and_collide", device, firsts,
                                 Update{step, collide, spacing});
    return;
  }
  millrace::detail::run_on_cpu(box.rows(), box.extent(0), [&](Index row) {
    const FlushDenormals flush;
    Cell start = box.row_start(row);
    start[0] = step.slots.values.box.lower[0];
    DenseRow<Lattice, Stored>(step, start).update(collide);
  });
}

}  // namespace MILLRACE_LAUNCH_ABI
}  // namespace millrace::lbm::detail
