// The order in which the CPU's threads visit the cells of a sweep, so that they find them in their
// caches. `cell_bytes` counts all the values of a cell that a step reads or writes.
#pragma once

#include <functional>
#include <millrace/sweep/shapes.hpp>

namespace millrace::detail {

bool exceeds_cpu_caches(const Box& box, Index cell_bytes);

/// A block size. A band of rows goes through z before the next, so that its planes stay in the
/// cache.
Cell cpu_block(const JobShape& job, const Box& box, Index cell_bytes);

/// Gives each thread an equal share of a box's rows, and calls sweep(cells) for the blocks of
/// `size` that cover each share. It keeps all threads busy on a small grid, but the blocks depend
/// on the number of threads, so a reduction cannot use it.
void for_equal_cpu_shares(const Box& box, const Cell& size,
                          const std::function<void(const Box& cells)>& sweep);

/// How many steps for_skewed_blocks should fuse; 1 if it gains nothing. `wanted` is the user's
/// choice.
int cpu_fused_steps(const JobShape& job, const Box& box, Index cell_bytes, int wanted = 0);

/// Fuses steps by time skewing: each step follows the one before through the grid, a radius behind,
/// while the cells are still in the cache. sweep(step, cells) must read one buffer and write the
/// other, and exchange the two from step to step. No cell is computed twice. `box` is the whole
/// grid, and `steps` at most cpu_fused_steps.
void for_skewed_blocks(const JobShape& job, const Box& box, Index cell_bytes, int steps,
                       const std::function<void(int step, const Box& cells)>& sweep);

}  // namespace millrace::detail
