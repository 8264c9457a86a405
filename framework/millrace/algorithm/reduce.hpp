// Reductions whose result is the same on every run and for any number of threads: the order in
// which values are combined depends only on how many there are, and on the kind of device.
#pragma once

#include <millrace/algorithm/operations.hpp>
#include <millrace/algorithm/range.hpp>
#include <millrace/core/launch.hpp>
#include <millrace/core/memory.hpp>
#include <numeric>

#if defined(__CUDACC__)
#include <millrace/algorithm/block_total.cuh>
#endif

namespace millrace {

namespace detail {

inline constexpr int reduce_threads = 256;

/// Calls part(i) for each i below `count` on the CPU's threads, and combines the results in order.
template <class Operation, class Part>
typename Operation::Value combine_on_cpu(Index count, Index cost, const Operation& combine,
                                         const Part& part) {
  // This is not a std::vector, because threads cannot safely share a vector<bool>.
  const auto totals = std::make_unique<typename Operation::Value[]>(count);
  run_on_cpu(count, cost, [&](Index i) { totals[i] = part(i); });
  return std::accumulate(totals.get(), totals.get() + count, combine.identity(), combine);
}

#if defined(__CUDACC__)
/// Calls launch(totals), which must start `blocks` thread blocks. If `Reduces`, each block stores a
/// total, and this waits for the totals and combines them in order.
template <bool Reduces, class Operation, class Launch>
typename Operation::Value launch_and_combine(const char* name, Device device, Index blocks,
                                             const Operation& combine, const Launch& launch) {
  using Value = typename Operation::Value;
  auto* const totals =
      Reduces ? static_cast<Value*>(scratch(device, blocks * sizeof(Value))) : nullptr;
  cuda::begin_launch(device.cuda_index(), name);
  launch(totals);
  cuda::end_launch(name);
  const std::vector<Value> parts = download(device, totals, Reduces ? blocks : 0);
  return std::accumulate(parts.begin(), parts.end(), combine.identity(), combine);
}

template <class Operation, class Groups>
__global__ void __launch_bounds__(reduce_threads)
    reduce_kernel(const Operation combine, const Groups groups) {
  const Range range = groups.range(blockIdx.x);
  typename Operation::Value total = combine.identity();
  for (Index i = range.begin + threadIdx.x; i < range.end; i += reduce_threads) {
    total = combine(total, groups.value(i));
  }
  total = block_total<reduce_threads>(combine, total);
  if (threadIdx.x == 0) groups.store(blockIdx.x, total);
}
#endif

template <class Value, class Kernel>
struct EqualGroups {
  Kernel kernel;
  Index count;
  Index group_size;
  Value* totals;

  MILLRACE_FN Range range(Index group) const {
    return {group * group_size, smaller((group + 1) * group_size, count)};
  }
  MILLRACE_FN Value value(Index i) const { return kernel(i); }
  MILLRACE_FN void store(Index group, const Value& total) const { totals[group] = total; }
};

template <class Kernel>
struct ByCellNumber {
  Kernel kernel;
  Box box;
  MILLRACE_FN auto operator()(Index number) const {
    return kernel(number >> 32 == 0 ? block_at(box, static_cast<unsigned>(number))
                                    : box.cell_at(number));
  }
};

}  // namespace detail

inline namespace MILLRACE_LAUNCH_ABI {

/// For each group g below `group_count`, combines groups.value(i) over groups.range(g) and calls
/// groups.store(g, total), all on the device and without waiting for it. One thread block, or one
/// CPU thread, takes a group; `typical_size` tells the CPU whether threads are worth waking.
template <class Operation, class Groups>
void reduce_groups(const char* name, Device device, Index group_count, Index typical_size,
                   const Operation& combine, const Groups& groups) {
  if (group_count <= 0) return;
  if (!device.is_cuda()) {
    detail::run_on_cpu(group_count, typical_size, [&](Index group) {
      const Range range = groups.range(group);
      typename Operation::Value total = combine.identity();
      for (Index i = range.begin; i < range.end; ++i) {
        // A CPU stalls when it copies a large value whose parts it has just stored.
        if constexpr (requires { groups.add_to(total, i); }) {
          groups.add_to(total, i);
        } else {
          total = combine(total, groups.value(i));
        }
      }
      groups.store(group, total);
    });
    detail::throw_if_faulted();
    return;
  }
#if defined(__CUDACC__)
  detail::cuda::begin_launch(device.cuda_index(), name);
  detail::reduce_kernel<<<group_count, detail::reduce_threads, 0, cudaStreamPerThread>>>(combine,
                                                                                         groups);
  detail::cuda::end_launch(name);
#else
  detail::refuse_gpu_launch(name);
#endif
}

/// Combines kernel(i) for each i from 0 to count - 1, and waits for the result.
template <class Operation, class Kernel>
typename Operation::Value reduce(const char* name, Device device, Index count,
                                 const Operation& combine, const Kernel& kernel) {
  using Value = typename Operation::Value;
  constexpr Index most_groups = 4096;
  Value total = combine.identity();
  if (count <= 0) return total;
  const Index group_size = round_up(ceil_div(count, most_groups), 4 * detail::reduce_threads);
  const Index group_count = ceil_div(count, group_size);
  auto* const totals = static_cast<Value*>(detail::scratch(device, group_count * sizeof(Value)));
  reduce_groups(name, device, group_count, group_size, combine,
                detail::EqualGroups<Value, Kernel>{kernel, count, group_size, totals});
  for (const Value& part : detail::download(device, totals, group_count)) {
    total = combine(total, part);
  }
  return total;
}

/// Combines kernel(cell) over a box.
template <class Operation, class Kernel>
typename Operation::Value reduce(const char* name, Device device, const Box& box,
                                 const Operation& combine, const Kernel& kernel) {
  return reduce(name, device, box.size(), combine, detail::ByCellNumber<Kernel>{kernel, box});
}

}  // namespace MILLRACE_LAUNCH_ABI
}  // namespace millrace
