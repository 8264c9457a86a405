// A place in shared memory for each thread, to which its next cell travels while it works.
#pragma once

#include <millrace/algorithm/cell_numbers.hpp>
#include <millrace/core/async_copy.cuh>
#include <millrace/lbm/storage/moment_layout.hpp>

namespace millrace::lbm::detail {

/// The words that hold a cell in the boundary region, and in the mask of skipped cells.
struct alignas(16) CellMarks {
  CellNumbersRef::Word region;
  unsigned skipped;
};

template <class Stored, int D>
class StagedCell {
  using Layout = MomentsRef<Stored, D>;
  using Group = typename Layout::GroupWords;

 public:
  struct Warp {
    Group groups[Layout::groups][32];
    Stored densities[32];
    CellMarks marks[32];
  };

  /// `warps` has an entry for each warp of the block. `word` is the index of the column's word in a
  /// layer of the masks. Every lane of a warp must make the same calls.
  __device__ __forceinline__ StagedCell(Warp* warps, int word) {
    Warp& warp = warps[threadIdx.x / 32];
    const int lane = threadIdx.x % 32;
    // Copies from one address take turns, so only the first lane that needs a word copies it.
    const int first = __ffs(__match_any_sync(~0U, word)) - 1;
    group_ = &warp.groups[0][lane];
    density_ = &warp.densities[lane];
    marks_ = &warp.marks[first];
    copies_marks_ = first == lane;
  }

  /// Unless the cell `exists`, its moments are zero.
  __device__ __forceinline__ void start(const Layout& from, Index offset, bool exists) const {
    using millrace::detail::start_copy_to_shared;
    MILLRACE_UNROLL
    for (int i = 0; i < Layout::groups; ++i) {
      const auto* const groups =
          reinterpret_cast<const Group*>(from.components[i * Layout::group_size]);
      start_copy_to_shared(group_ + 32 * i, groups + offset, exists);
    }
    start_copy_to_shared(density_, from.components[Layout::count - 1] + offset, exists);
  }

  /// Waits for the cell.
  __device__ __forceinline__ Moments<RealOf<Stored>, D> take() const {
    millrace::detail::finish_copies_to_shared();
    typename Layout::Fetched cell;
    MILLRACE_UNROLL
    for (int i = 0; i < Layout::groups; ++i) cell.grouped[i] = group_[32 * i];
    cell.density = millrace::detail::same_bits<decltype(cell.density)>(*density_);
    return Layout::unpack(cell);
  }

  __device__ __forceinline__ void start_marks(const CellNumbersRef::Word* region,
                                              const unsigned* skipped) const {
    using millrace::detail::start_copy_to_shared;
    __syncwarp();
    if (!copies_marks_) return;
    start_copy_to_shared(&marks_->region, region);
    start_copy_to_shared(&marks_->skipped, skipped);
  }
  /// Call take() first.
  __device__ __forceinline__ CellMarks marks() const {
    __syncwarp();
    return *marks_;
  }

 private:
  Group* group_;
  Stored* density_;
  CellMarks* marks_;
  bool copies_marks_;
};

}  // namespace millrace::lbm::detail
