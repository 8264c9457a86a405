// Finds the slots of a row's fluid cells in an odd step of the sparse storage, on a CPU.
#pragma once

#include <bit>
#include <cstdint>
#include <millrace/lbm/storage/sparse_slots.hpp>

namespace millrace::lbm::detail {

/// Three neighbours along x have consecutive numbers, so one count of bits serves all three.
template <class Lattice>
class NeighbourRows {
  using Word = CellNumbersRef::Word;
  static constexpr int row_count = Lattice::dimensions == 3 ? 9 : 3;
  static constexpr int word_bits = MaskRef::word_bits;

 public:
  template <class Stored>
  NeighbourRows(const SparseSlotsRef<Stored>& slots, const Cell& start)
      : first_x_(slots.fluid.box.lower[0]), words_per_row_(slots.fluid.layout().words_per_row()) {
    if (!slots.odd_step) return;
    const Box& box = slots.fluid.box;
    const unsigned walls = faces_beside(box, start) & slots.closed_faces;
    for (int q = 0; q < Lattice::size; ++q) {
      if (direction(q)[0] != 0 || (walls & faces_ahead(q)) != 0) continue;
      const Cell first = wrapped_once(Cell{first_x_, start[1], start[2]} + direction(q), box);
      words_[row_of(q)] = slots.fluid.words + slots.fluid.layout().word_of(first);
    }
  }

  /// Calls visit(q, slot) with what SparseSlotsRef gives. The cell must not touch an x face.
  template <class Stored, class Visitor>
  void for_each_slot(const SparseSlotsRef<Stored>& all, int x, Index number, const Visitor& visit) {
    const auto place = static_cast<unsigned>(x - first_x_);
    if (static_cast<int>(place / word_bits) != word_) move_to(static_cast<int>(place / word_bits));
    const unsigned bit = place % word_bits;
    visit(0, all.first + number);
    MILLRACE_UNROLL
    for (int row = 0; row < row_count; ++row) {
      const std::uint64_t fluid = windows_[row] >> bit;
      Index next = firsts_[row] + std::popcount(windows_[row] ^ fluid << bit);
      MILLRACE_UNROLL
      for (int cx = -1; cx <= 1; ++cx) {
        const auto is_fluid = static_cast<Index>(fluid >> (cx + 1) & 1U);
        MILLRACE_UNROLL
        for (int q = 1; q < Lattice::size; ++q) {
          if (row_of(q) != row || direction(q)[0] != cx) continue;
          // A branch here would be mispredicted at every wall.
          const Index own = opposite(q) * all.component_stride + number;
          visit(q, all.first + own + ((q * all.component_stride + next - own) & -is_fluid));
        }
        next += is_fluid;
      }
      reached_[row] = next;
    }
  }

  /// Prefetches the neighbours' slots that lie `ahead` of the last ones visited.
  template <class Stored>
  void prefetch(const SparseSlotsRef<Stored>& all, int ahead) const {
    MILLRACE_UNROLL
    for (int q = 1; q < Lattice::size; ++q)
      __builtin_prefetch(all.first + q * all.component_stride + reached_[row_of(q)] + ahead);
  }

 private:
  static MILLRACE_FN constexpr int row_of(int q) {
    return (Lattice::dimensions == 3 ? 3 * (direction(q)[2] + 1) : 0) + direction(q)[1] + 1;
  }

  void move_to(int word) {
    word_ = word;
    for (int row = 0; row < row_count; ++row) {
      if (words_[row] == nullptr) continue;
      const Word* const own = words_[row] + word;
      const std::uint64_t before = word > 0 ? own[-1].bits >> (word_bits - 1) : 0;
      const std::uint64_t after = word + 1 < words_per_row_ ? own[1].bits & 1U : 0;
      windows_[row] = before | std::uint64_t{own->bits} << 1U | after << (word_bits + 1);
      firsts_[row] = own->before - static_cast<Index>(before);
    }
  }

  int first_x_;
  int words_per_row_;
  const Word* words_[row_count]{};  ///< null beyond a closed face
  int word_ = -1;
  /// The fluid cells of that word, with one more cell at each end, and the number of the first.
  std::uint64_t windows_[row_count]{};
  Index firsts_[row_count]{};
  Index reached_[row_count]{};
};

}  // namespace millrace::lbm::detail
