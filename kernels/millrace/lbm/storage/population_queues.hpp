// The populations that are under way while a CPU thread marches through a band of rows.
//
// There is one queue for each pair of c_y and c_z. The queues delay the populations by just enough
// that their oldest entries all arrive at the same row, which lies one row and one plane behind the
// row that was sent last.
#pragma once

#include <millrace/core/memory.hpp>
#include <millrace/lbm/lattice.hpp>

namespace millrace::lbm::detail {

template <class Real, int D>
class PopulationQueues {
  static constexpr int count = D == 3 ? 9 : 3;
  static constexpr int line = 64 / sizeof(Real);
  /// The values of all queues for one c_x. Each population is then one unbroken stream in memory,
  /// which a CPU can prefetch. The odd number of lines keeps the three in different cache sets.
  static constexpr int ring_values = ((D == 3 ? 6144 : 256) + 21) * line;

 public:
  static constexpr int longest_row = 32 * line;

  /// The queues' oldest entries. It is a copy, so the compiler knows that no store changes it.
  struct Rows {
    Real* entries[count];

    /// Indexed by the cell that the population leaves, from -1 to the row's length.
    MILLRACE_FN Real* leaving(int q) const {
      const Cell c = direction(q);
      return entries[(D == 3 ? 3 * (c[2] + 1) : 0) + c[1] + 1] + (c[0] + 1) * ring_values;
    }
    MILLRACE_FN Real* arriving(int q) const { return leaving(q) - direction(q)[0]; }
  };

  /// The most rows that a band may have along y, in 3-D.
  static int most_rows(int length) { return (ring_values / entry_values(length) - 19) / 9 - 2; }

  /// The queues use the calling thread's scratch memory.
  explicit PopulationQueues(const Box& band) : entry_values_(entry_values(band.extent(0))) {
    const int rows_per_plane = D == 3 ? band.extent(1) + 2 : 0;
    Real* next = static_cast<Real*>(
        millrace::detail::scratch(Device::cpu(), 3 * ring_values * sizeof(Real)));
    next += line;
    for (int queue = 0; queue < count; ++queue) {
      oldest_.entries[queue] = starts_[queue] = next;
      next += (queue / 3 * rows_per_plane + queue % 3 + 1) * entry_values_;
    }
    starts_[count] = next;
  }

  /// They are read, and then replaced by the next row that is sent.
  MILLRACE_FN const Rows& oldest() const { return oldest_; }

  void advance() {
    for (int queue = 0; queue < count; ++queue) {
      Real*& entry = oldest_.entries[queue];
      entry = entry + entry_values_ == starts_[queue + 1] ? starts_[queue] : entry + entry_values_;
    }
  }

 private:
  /// The extra line holds the ghost cell after this row and the one before the next.
  static int entry_values(int length) { return static_cast<int>(round_up(length, line)) + line; }

  int entry_values_;
  Rows oldest_;
  Real* starts_[count + 1];
};

}  // namespace millrace::lbm::detail
