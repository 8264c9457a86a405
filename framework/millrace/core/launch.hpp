// Runs a kernel, which is a trivially copyable functor, over a range or a box on any device.
// On a GPU a launch returns before the work is done; launches run in the order they were made.
#pragma once

#include <millrace/core/device.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/fault.hpp>
#include <millrace/core/thread_team.hpp>
#include <millrace/field/box.hpp>
#include <type_traits>

#if defined(__CUDACC__)
#include <millrace/core/launch.cuh>
#endif

namespace millrace {
namespace detail {

/// Waking the OpenMP threads costs about as much as this many cheap items. Less work runs serially.
inline constexpr Index items_worth_threads = 2048;

/// A kernel for one item, which sets a value in order with other launches, without a wait on the
/// host.
template <class T>
struct SetValue {
  T* place;
  T value;
  MILLRACE_FN void operator()(Index) const { *place = value; }
};

/// Says why a thread block cannot have this much shared memory; empty if it can. The CPU applies
/// the limit of the largest GPUs, so that a kernel that runs on the CPU also runs on them.
std::string shared_memory_problem(Device device, std::size_t bytes);

/// Calls kernel(i) on the CPU threads. `cost` is the size of one call, in cheap items.
template <class Kernel>
void run_on_cpu(Index count, Index cost, const Kernel& kernel) {
  if (count * cost < items_worth_threads) {
    for (Index i = 0; i < count; ++i) kernel(i);
    return;
  }
  ThreadTeam& team = ThreadTeam::own();
  const double start = wall_time();
  const int threads = team.size(cpu_threads(), start);
  double longest_share = 0;
#pragma omp parallel num_threads(threads) reduction(max : longest_share)
  {
    const double own_start = wall_time();
#pragma omp for schedule(static) nowait
    for (Index i = 0; i < count; ++i) kernel(i);
    longest_share = wall_time() - own_start;
  }
  if (threads > 1) team.note_loop(start, wall_time(), longest_share);
}

template <class Kernel>
void run_on_cpu(const Box& box, const Kernel& kernel) {
  run_on_cpu(box.rows(), box.extent(0), [&](Index row) {
    for (Cell cell = box.row_start(row); cell[0] < box.upper[0]; ++cell[0]) kernel(cell);
  });
}

#if !defined(__CUDACC__)
[[noreturn]] inline void refuse_gpu_launch(const char* name) {
  throw InputError(std::string("the kernel \"") + name +
                   "\" was compiled without CUDA, but its data is on a GPU. Pass its source file "
                   "to millrace_kernel_sources() in CMake.");
}

inline namespace MILLRACE_LAUNCH_ABI {
template <class Range, class Kernel>
void run_on_gpu(const char* name, Device, const Range&, const Kernel&) {
  refuse_gpu_launch(name);
}
}  // namespace MILLRACE_LAUNCH_ABI
#endif

}  // namespace detail

inline namespace MILLRACE_LAUNCH_ABI {

/// Calls kernel(i) for each i from 0 to count - 1, in no particular order. `name` shows in
/// profilers and errors. `cost` says how many cheap operations on a cell one call is worth, so that
/// the CPU knows whether a short range deserves its threads.
template <class Kernel>
void for_each(const char* name, Device device, Index count, const Kernel& kernel, Index cost = 1) {
  static_assert(std::is_trivially_copyable_v<Kernel>, "a kernel holds references, not containers");
  if (count <= 0) return;
  if (device.is_cuda()) {
    detail::run_on_gpu(name, device, count, kernel);
  } else {
    detail::run_on_cpu(count, cost, kernel);
    detail::throw_if_faulted();
  }
}

/// Calls kernel(cell) for each cell of the box.
template <class Kernel>
void for_each(const char* name, Device device, const Box& box, const Kernel& kernel) {
  static_assert(std::is_trivially_copyable_v<Kernel>, "a kernel holds references, not containers");
  if (box.size() == 0) return;
  if (device.is_cuda()) {
    detail::run_on_gpu(name, device, box, kernel);
  } else {
    detail::run_on_cpu(box, kernel);
    detail::throw_if_faulted();
  }
}

}  // namespace MILLRACE_LAUNCH_ABI
}  // namespace millrace
