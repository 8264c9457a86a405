// Sums over the ranks, of integers that lie on the device. Their order does not matter.
#pragma once

#include <millrace/core/memory.hpp>
#include <millrace/core/ranks.hpp>

namespace millrace::detail {

/// MPI-collective: replaces each entry by its sum over the ranks.
inline void sum_over_ranks(const Ranks& ranks, Array<Index>& sums) {
  if (ranks.count() == 1) return;
  const std::vector<Index> totals = ranks.combine_each(sums.download(), std::plus{});
  copy_bytes(sums.device(), sums.data(), totals.data(), totals.size() * sizeof(Index));
}

}  // namespace millrace::detail
