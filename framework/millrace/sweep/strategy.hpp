// The ways to run a kernel, and the choice between them. Results agree to round-off.
#pragma once

#include <millrace/sweep/launchers.hpp>

namespace millrace {

/// Each cell reads straight from the fields.
struct Direct {};
/// On a GPU, cells read from a tile in shared memory. iterate fuses `Steps` steps in that tile, or
/// in a CPU's cache.
template <int Steps = 1>
struct Tiled {
  static_assert(Steps >= 1, "a tile makes at least one step");
  static constexpr int steps = Steps;
};
/// Chooses the fastest strategy for the kernel's radius and fields, among those that fit the
/// device.
struct Automatic {};

namespace detail {

/// A Tiled strategy does not fit the device.
class TileTooBig : public InputError {
 public:
  using InputError::InputError;
};

inline namespace MILLRACE_LAUNCH_ABI {

/// Why the tiled engine cannot run the job; empty if it can.
template <int Steps, class Job>
std::string tile_problem([[maybe_unused]] Device device, [[maybe_unused]] const Job& job) {
#if defined(__CUDACC__)
  if (device.is_cuda()) return gpu_tile_problem<Steps>(device, TilePlan<Job>(job));
#endif
  return "";
}

/// A CPU has no tiles, so it can make only a single step here.
template <int Steps, bool IsWhole = false, class Job>
typename Job::Total run_tiled(const char* name, Device device, const Job& job) {
  static_assert(Steps == 1 || Job::iterates, "only iterate can fuse steps");
  static_assert(Job::reads > 0,
                "a tile holds the fields that a kernel reads, and this one reads none");
  static_assert(!Job::has_integers, "a tile holds no integer fields. Use Automatic or Direct");
  if (const std::string problem = tile_problem<Steps>(device, job); !problem.empty()) {
    throw TileTooBig(problem + ". Fuse fewer steps, or use the Direct or Automatic strategy.");
  }
  if (!device.is_cuda()) return run_direct(name, device, job);
#if defined(__CUDACC__)
  return run_tiled_on_gpu<Steps, IsWhole>(name, device, TilePlan<Job>(job));
#else
  refuse_gpu_launch(name);
#endif
}

/// Runs a single step with the engine that `Strategy` chooses.
template <class Strategy, class Job>
typename Job::Total run_once(const char* name, Device device, const Job& job) {
  if (job.box.size() == 0) return job.combine.identity();
  if constexpr (std::is_same_v<Strategy, Direct> || std::is_same_v<Strategy, Automatic>) {
#if defined(__CUDACC__)
    if constexpr (std::is_same_v<Strategy, Automatic> && Job::dimensions == 3 && Job::radius > 0 &&
                  Job::reads == 1 && !Job::has_integers) {
      const bool prefers_tile = device.is_cuda() && job.inputs[0].components == 1 &&
                                is_worth_gpu_tiles(job, Job::radius) &&
                                (Job::radius > 2 || direct_kernel_spills<Job>());
      if (prefers_tile && tile_problem<1>(device, job).empty())
        return run_tiled_on_gpu<1>(name, device, TilePlan<Job>(job));
    }
#endif
    return run_direct(name, device, job);
  } else {
    return run_tiled<1>(name, device, job);
  }
}

}  // namespace MILLRACE_LAUNCH_ABI
}  // namespace detail
}  // namespace millrace
