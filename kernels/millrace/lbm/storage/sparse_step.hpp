// Streams and collides sparse populations in place. A GPU thread takes one fluid cell, and a CPU
// thread fills its vectors with the fluid cells of a row.
#pragma once

#include <atomic>
#include <bit>
#include <millrace/lbm/storage/dense_step.hpp>
#include <millrace/lbm/storage/neighbour_rows.hpp>

namespace millrace::lbm::detail {

/// A cell of the stored box, in 8 bytes.
struct alignas(8) CellPlace {
  int x;
  unsigned row;
};

template <class Stored>
struct SparseStep {
  using StoredValue = Stored;
  using Real = RealOf<Stored>;
  using Slots = SparseSlotsRef<Stored>;

  Slots slots;
  PhysicsRef<Real> physics;
  StepClock clock;
  Box cells;  ///< the cells to update; see DenseStep::cells
  Box domain;
  // A GPU's list of all fluid cells, and the range of that list which covers `cells`.
  const CellPlace* places;
  Index first_number;
  Index count;

  MILLRACE_FN Rounding<Stored, RealOf<Stored>> rounding(const Cell& cell) const {
    return {domain.number_of(cell), sizeof(Stored) == 2 ? clock.step() : 0};
  }
};

template <class Lattice, class Stored, class Collision>
struct UpdateFluidCell {
  using Real = RealOf<Stored>;
  SparseStep<Stored> step;
  Collision collide;

  MILLRACE_FN void operator()(Index i) const {
    const Index number = step.first_number + i;
    const CellPlace place = step.places[number];
    const Box& box = step.slots.fluid.box;
    const unsigned height = box.extent(1);
    const Cell cell{place.x, box.lower[1] + static_cast<int>(place.row % height),
                    box.lower[2] + static_cast<int>(place.row / height)};
    if (!step.cells.contains(cell)) return;

    Stored* slots[Lattice::size];
    const auto find_slots = [&](bool reaches_out) {
      const auto own = step.slots.at(cell, number, reaches_out);
      MILLRACE_UNROLL
      for (int q = 0; q < Lattice::size; ++q) slots[q] = &own[q];
    };
    // One branch covers all directions, so that the look-ups overlap.
    step.slots.odd_step ? find_slots(true) : find_slots(false);
    Populations<Lattice, Real> f;
    MILLRACE_UNROLL
    for (int q = 0; q < Lattice::size; ++q) f[opposite(q)] = load_as<Real>(slots[q]);
    collide_cell(collide, f, step.physics, cell);
    const auto rounding = step.rounding(cell);
    MILLRACE_UNROLL
    for (int q = 0; q < Lattice::size; ++q) rounding.store(f[q], slots[q], q);
  }
};

/// Takes a row's fluid cells a pack at a time, on a CPU. Gathering and scattering are most of the
/// code, so they are not inlined, and all collisions share one copy of them.
template <class Lattice, class Stored>
class SparseRow {
  using Real = RealOf<Stored>;
  using Values = Pack<Real>;
  static constexpr int lanes = Values::lanes;

  /// Like LoadPack, for cells with gaps between them.
  struct LoadPicked {
    const int* xs;
    int count;

    MILLRACE_FN Values operator()(const Real* first) const {
      Real picked[lanes];
      for (int lane = 0; lane < lanes; ++lane) picked[lane] = first[xs[lane] - xs[0]];
      return Values::load(picked);
    }
    MILLRACE_FN int offset(int lane) const { return lane < count ? xs[lane] - xs[0] : -1; }
  };

 public:
  SparseRow(const SparseStep<Stored>& step, const Cell& start)
      : step_(step),
        start_(start),
        word_(step.slots.fluid.words + step.slots.fluid.layout().word_of(start)),
        bits_(word_->bits),
        word_x_(start[0]),
        number_(word_->before),
        neighbours_(step.slots, start) {}

  /// Loads the populations of the next fluid cells. Returns false if the row has no more.
  MILLRACE_FOR_SPEED(flatten, noinline) bool gather() {
    number_ += count_;
    find_next_cells();
    if (count_ == 0) return false;
    // Spare lanes repeat the last cell.
    for (int lane = count_; lane < lanes; ++lane) xs_[lane] = xs_[count_ - 1];
    // A copy, so that the compiler knows that no store changes it.
    const SparseSlotsRef<Stored> all = step_.slots;
    // There are more streams than a CPU follows by itself.
    constexpr int ahead = 4 * lanes;
    MILLRACE_UNROLL
    for (int q = 0; q < Lattice::size; ++q) __builtin_prefetch(own_slots(all, q) + ahead);
    if (!all.odd_step) {
      MILLRACE_UNROLL
      for (int q = 0; q < Lattice::size; ++q) load_as<Values>(own_slots(all, q)).store(values_[q]);
      return true;
    }
    for (int lane = 0; lane < count_; ++lane) {
      const auto fetch = [&](int q, Stored* slot) {
        slots_[q][lane] = slot;
        values_[q][lane] = load_as<Real>(slot);
      };
      if (xs_[lane] > all.fluid.box.lower[0] && xs_[lane] + 1 < all.fluid.box.upper[0]) {
        neighbours_.for_each_slot(all, xs_[lane], number_ + lane, fetch);
      } else {
        const auto own = all.at(cell(lane), number_ + lane, true);
        MILLRACE_UNROLL
        for (int q = 0; q < Lattice::size; ++q) fetch(q, &own[q]);
      }
    }
    neighbours_.prefetch(all, ahead);
    return true;
  }

  template <class Collision>
  MILLRACE_FOR_SPEED(flatten)
  void collide_gathered(const Collision& collide) {
    Populations<Lattice, Values> f;
    MILLRACE_UNROLL
    for (int q = 0; q < Lattice::size; ++q) f[opposite(q)] = Values::load(values_[q]);
    collide_cell(collide, f, step_.physics, cell(0), LoadPicked{xs_, count_});
    MILLRACE_UNROLL
    for (int q = 0; q < Lattice::size; ++q) f[q].store(values_[q]);
  }

  MILLRACE_FOR_SPEED(flatten, noinline) void scatter() const {
    const SparseSlotsRef<Stored> all = step_.slots;
    // Rounding to FP16 takes the number of each cell, and a pack's cells may have gaps.
    if (!all.odd_step && count_ == lanes &&
        (sizeof(Stored) > 2 || xs_[lanes - 1] - xs_[0] < lanes)) {
      const Rounding<Stored, Values> rounding(step_.domain.number_of(cell(0)), step_.clock.step());
      MILLRACE_UNROLL
      for (int q = 0; q < Lattice::size; ++q)
        rounding.store(Values::load(values_[q]), own_slots(all, q), q);
      return;
    }
    for (int lane = 0; lane < count_; ++lane) {
      const auto rounding = step_.rounding(cell(lane));
      MILLRACE_UNROLL
      for (int q = 0; q < Lattice::size; ++q)
        rounding.store(values_[q][lane], all.odd_step ? slots_[q][lane] : own_slots(all, q) + lane,
                       q);
    }
  }

 private:
  Cell cell(int lane) const { return {xs_[lane], start_[1], start_[2]}; }

  /// On an even step, the slots of a pack's cells lie side by side.
  Stored* own_slots(const SparseSlotsRef<Stored>& all, int q) const {
    return all.first + opposite(q) * all.component_stride + number_;
  }

  void find_next_cells() {
    for (count_ = 0; count_ < lanes; bits_ &= bits_ - 1) {
      while (bits_ == 0) {
        if (word_x_ + MaskRef::word_bits >= step_.cells.upper[0]) return;
        word_x_ += MaskRef::word_bits;
        bits_ = (++word_)->bits;
      }
      xs_[count_++] = word_x_ + std::countr_zero(bits_);
    }
  }

  const SparseStep<Stored>& step_;
  Cell start_;
  const CellNumbersRef::Word* word_;
  unsigned bits_;  ///< the fluid cells of word_ that are still to come
  int word_x_;
  Index number_;  ///< the number of the pack's first cell
  NeighbourRows<Lattice> neighbours_;
  int count_ = 0;
  int xs_[lanes];
  Stored* slots_[Lattice::size][lanes];
  alignas(Values) Real values_[Lattice::size][lanes]{};
};

inline namespace MILLRACE_LAUNCH_ABI {

template <class Lattice, class Stored, class Collision>
void stream_and_collide(Device device, const SparseStep<Stored>& step, const Collision& collide) {
  if (step.count == 0) return;
  if (device.is_cuda()) {
    return millrace::detail::run_on_gpu("lbm.stream_and_collide_fluid", device, step.count,
                                        UpdateFluidCell<Lattice, Stored, Collision>{step, collide});
  }
  // Rows differ in their number of fluid cells, so the threads take turns. Long turns keep them
  // from writing to the same cache lines.
  const Index rows = step.cells.rows();
  const Index threads = cpu_threads();
  const Index rows_per_turn = ceil_div(rows, 12 * threads);
  std::atomic<Index> taken = 0;
  millrace::detail::run_on_cpu(threads, 4 * step.count / threads, [&](Index) {
    const FlushDenormals flush;
    for (Index first = taken.fetch_add(rows_per_turn); first < rows;
         first = taken.fetch_add(rows_per_turn)) {
      for (Index row = first; row < smaller(first + rows_per_turn, rows); ++row) {
        SparseRow<Lattice, Stored> cells(step, step.cells.row_start(row));
        while (cells.gather()) {
          cells.collide_gathered(collide);
          cells.scatter();
        }
      }
    }
  });
}

}  // namespace MILLRACE_LAUNCH_ABI
}  // namespace millrace::lbm::detail
