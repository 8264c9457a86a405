// Runs a stencil kernel over fields, on their device. docs/kernel-reference.md is the manual.
//
//   struct Diffuse {
//     static constexpr int radius = 1;
//     float alpha;
//     MILLRACE_FN auto operator()(auto u) const { return u() + alpha * fd::laplacian(u); }
//   };
//   iterate(Diffuse{0.1F}, u, 1000);
#pragma once

#include <millrace/field/decomposition.hpp>
#include <millrace/sweep/signature.hpp>
#include <millrace/sweep/split_components.hpp>
#include <millrace/sweep/strategy.hpp>

namespace millrace {
namespace detail {

/// Calls action(D), where D is the grid's number of dimensions as a compile-time constant. A kernel
/// that declares `dimensions` is compiled for that number only.
template <class Kernel, class Action>
auto with_dimensions(const Grid& grid, const Action& action) {
  if constexpr (dimensions_of<Kernel>() != 0) {
    return action(std::integral_constant<int, Kernel::dimensions>{});
  } else {
    if (grid.dimensions() == 1) return action(std::integral_constant<int, 1>{});
    return grid.dimensions() == 2 ? action(std::integral_constant<int, 2>{})
                                  : action(std::integral_constant<int, 3>{});
  }
}

template <class Job>
Job make_job(const typename Job::Kernel& kernel, const typename Job::Operation& combine,
             FieldList in, FieldList out, const Where& where) {
  using T = typename Job::T;
  const AnyField any = in.empty() ? out.front() : in.front();
  const Grid& grid = grid_of(any);
  Job job{kernel, combine, frame_of<T>(grid, device_of(any))};
  job.active = intersection(where.box_in(grid), grid.box());
  if (where.mask != nullptr) job.mask = where.mask->ref();
  if (where.mask != nullptr && job.mask.words == nullptr) job.active = {};
  job.box = Job::iterates ? grid.box() : job.active;
  for (int i = 0; i < Job::reads; ++i) {
    job.inputs[i] = ref_as<const T>(in[i]);
    job.halos[i] = halo_of<T>(in[i], Job::radius);
  }
  for (int i = 0; i < Job::writes; ++i) job.outputs[i] = ref_as<T>(out[i]);
  return job;
}

inline namespace MILLRACE_LAUNCH_ABI {

/// Runs one step. On a distributed grid, the halo exchange overlaps with the sweep of the cells
/// that read no ghost cell.
template <class Strategy, class Job>
typename Job::Total run_step(const char* name, AnyField any, const Job& job,
                             const GhostUpdate& ghosts) {
  constexpr int radius = Job::radius;
  const Grid& grid = grid_of(any);
  const auto run_within = [&](const Box& box) {
    Job part = job;
    part.box = intersection(job.box, box);
    part.active = intersection(job.active, box);
    return run_once<Strategy>(name, device_of(any), part);
  };
  if (radius == 0 || !grid.is_distributed()) return run_within(grid.box());
  // The layer beside a cut across x is wider, so that its rows fill CPU vectors and GPU warps.
  const Box inner = away_from_cuts(grid, {larger(radius, 32), radius, radius});
  typename Job::Total total = run_within(inner);
  ghosts.finish();
  for (const Box& layer : peel(grid.box(), inner)) total = job.combine(total, run_within(layer));
  return total;
}

template <class Strategy, class Checked, class Operation, class Kernel>
typename Operation::Value run_sweep(const Operation& combine, const Kernel& kernel, FieldList in,
                                    std::span<const int> exchanged_layers, FieldList out,
                                    const Where& where) {
  if constexpr (requires { Strategy::steps; })
    static_assert(Strategy::steps == 1, "only iterate can fuse steps");
  check_sweep(in, out, Checked::facts(), where);
  const AnyField any = in.empty() ? out.front() : in.front();
  constexpr int radius = radius_of<Kernel>();
  const GhostUpdate ghosts(in, radius, radius > 0 ? halo_time(in, where) : HaloTime{},
                           exchanged_layers);
  const auto total = with_dimensions<Kernel>(grid_of(any), [&](auto dimensions) {
    using SweepJob =
        typename Checked::template JobFor<decltype(dimensions)::value, false, false, Operation>;
    return run_step<Strategy>("sweep", any, make_job<SweepJob>(kernel, combine, in, out, where),
                              ghosts);
  });
  note_changes(out);
  if (!device_of(any).is_cuda()) throw_if_faulted();
  if constexpr (std::is_same_v<Operation, NoReduction>) {
    return total;
  } else {
    return ranks_of(grid_of(any)).combine(total, combine);
  }
}

// These two make as many of the steps as they can in fused passes, and return their number. make()
// gives the job for the next step. `Wanted` is the number of steps in a pass, or 0 to choose it.

template <int Wanted, class Make>
Index fuse_on_cpu(const Make& make, const SpareBuffers& next, Index steps) {
  using StepJob = decltype(make());
  const StepJob job = make();
  const int most = cpu_fused_steps(job.shape(), job.box, cell_bytes_of(job), Wanted);
  Index done = 0;
  while (most > 1 && steps - done > 1) {
    const auto count = static_cast<int>(ceil_div(steps - done, ceil_div(steps - done, most)));
    const StepJob forth = make();
    next.swap();
    run_fused_on_cpu<StepJob>({forth, make()}, count);
    if (count % 2 == 0) next.swap();
    done += count;
  }
  return done;
}

template <int Wanted, class Make>
Index fuse_on_gpu(Device device, const Make& make, const SpareBuffers& next, Index steps) {
  using StepJob = decltype(make());
  constexpr int fused = Wanted > 0 ? Wanted : StepJob::shape().automatic_steps();
  const StepJob job = make();
  Index done = 0;
  if constexpr (Wanted == 0 && (fused == 1 || StepJob::has_integers)) {
    return 0;
  } else if constexpr (Wanted > 0 || StepJob::scalars) {
    if (Wanted == 0 && !(job.is_unrestricted() && is_worth_gpu_tiles(job, StepJob::radius) &&
                         tile_problem<fused>(device, job).empty()))
      return 0;
    for (; done + fused <= steps; done += fused) {
      run_tiled<fused, Wanted == 0>("iterate", device, make());
      next.swap();
    }
  } else if constexpr (StepJob::reads == 1) {
    const auto as_fields = [&](auto count) {
      const auto split = [&] { return split_components<decltype(count)::index>(make()); };
      if (job.inputs[0].components == count) done = fuse_on_gpu<0>(device, split, next, steps);
    };
    as_fields(Slot<2>{});
    as_fields(Slot<3>{});
    as_fields(Slot<4>{});
  }
  return done;
}

/// Runs the steps of iterate. `in` is the state and then the coefficients.
template <class Strategy, class StepJob>
void run_steps(const typename StepJob::Kernel& kernel, FieldList in, const SpareBuffers& next,
               Index steps, const Where& where) {
  const auto make = [&] { return make_job<StepJob>(kernel, {}, in, next.fields(), where); };
  constexpr int radius = StepJob::radius;
  constexpr bool is_automatic = std::is_same_v<Strategy, Automatic>;
  constexpr bool fuses = !is_among<Strategy, Direct, Tiled<1>>;
  Index step = 0;
  if constexpr (fuses) {
    const bool reads_ghosts =
        std::ranges::any_of(in, [](AnyField field) { return reads_ghost_cells(field, radius); });
    // On a distributed grid, each step needs a halo exchange first.
    const bool is_distributed = grid_of(in[0]).is_distributed();
    if (reads_ghosts && !is_distributed && !is_automatic) {
      throw InputError(
          "steps cannot be fused over ghost cells in memory, since a tile renews its own only by a "
          "fixed value or gradient. Use the Automatic strategy.");
    }
    constexpr int wanted = [] {
      if constexpr (requires { Strategy::steps; }) return Strategy::steps;
      return 0;
    }();
    if (const Device device = device_of(in[0]); !reads_ghosts && !is_distributed)
      step = device.is_cuda() ? fuse_on_gpu<wanted>(device, make, next, steps)
                              : fuse_on_cpu<wanted>(make, next, steps);
  }
  // Steps left over after fusing use the direct engine, which saves compiling a second tile.
  using Single = std::conditional_t<fuses && !is_automatic, Direct, Strategy>;
  std::vector<int> layers(in.size(), radius);
  for (; step < steps; ++step) {
    const GhostUpdate ghosts(in, radius, radius > 0 ? halo_time(in, where, step) : HaloTime{},
                             layers);
    run_step<Single>("iterate", in[0], make(), ghosts);
    next.swap();
    std::fill(layers.begin() + StepJob::writes, layers.end(), 0);  // coefficients are sent once
  }
}

template <class Strategy, class Checked, class Kernel>
void run_iterate(const Kernel& kernel, FieldList state, FieldList coefficients, Index steps,
                 const Where& where) {
  std::vector<AnyField> in(state.begin(), state.end());
  in.insert(in.end(), coefficients.begin(), coefficients.end());
  check_iterate(in, state, Checked::facts(), where, steps);
  const SpareBuffers next(state);
  with_dimensions<Kernel>(grid_of(in[0]), [&](auto dimensions) {
    constexpr int D = decltype(dimensions)::value;
    // A kernel that returns a number has been checked to advance one scalar.
    constexpr bool is_known =
        Checked::facts().returns_number && Checked::template JobFor<D, true, true>::reads == 1;
    if (is_known ||
        std::ranges::all_of(in, [](AnyField field) { return components_of(field) == 1; })) {
      run_steps<Strategy, typename Checked::template JobFor<D, true, true>>(kernel, in, next, steps,
                                                                            where);
    } else if constexpr (!is_known) {
      run_steps<Strategy, typename Checked::template JobFor<D, true, false>>(kernel, in, next,
                                                                             steps, where);
    }
  });
  next.settle();
  if (!device_of(in[0]).is_cuda()) throw_if_faulted();
}

}  // namespace MILLRACE_LAUNCH_ABI
}  // namespace detail

inline namespace MILLRACE_LAUNCH_ABI {

/// Applies the kernel once to each cell. On a GPU it returns before the work is done.
template <class Strategy = Automatic, class Kernel, class... In, class... Out>
void sweep(const Kernel& kernel, const Reads<In...>& in, const Writes<Out...>& out,
           const Where& where = {}) {
  using Checked = detail::Signature<Kernel, Reads<In...>, Writes<Out...>>;
  if constexpr (Checked::is_valid) {
    static_cast<void>(&Checked::try_body);
    detail::run_sweep<Strategy, Checked>(detail::NoReduction{}, kernel, in.fields,
                                         in.exchanged_layers, out.fields, where);
  }
}

template <class Strategy = Automatic, class Kernel, class... Out>
void sweep(const Kernel& kernel, const Writes<Out...>& out, const Where& where = {}) {
  sweep<Strategy>(kernel, reads(), out, where);
}

/// A sweep that also combines what the kernel returns at each cell, over all ranks, and waits for
/// the result. For a given device, strategy and number of ranks, the result is the same on every
/// run and for any number of threads.
template <class Strategy = Automatic, class Operation, class Kernel, class... In, class... Out>
typename Operation::Value sweep_reduce(const Operation& combine, const Kernel& kernel,
                                       const Reads<In...>& in, const Writes<Out...>& out,
                                       const Where& where = {}) {
  using Checked = detail::Signature<Kernel, Reads<In...>, Writes<Out...>, true>;
  if constexpr (Checked::is_valid) {
    static_cast<void>(&Checked::try_body);
    return detail::run_sweep<Strategy, Checked>(combine, kernel, in.fields, in.exchanged_layers,
                                                out.fields, where);
  } else {
    return {};
  }
}

template <class Strategy = Automatic, class Operation, class Kernel, class... In>
typename Operation::Value sweep_reduce(const Operation& combine, const Kernel& kernel,
                                       const Reads<In...>& in, const Where& where = {}) {
  return sweep_reduce<Strategy>(combine, kernel, in, writes(), where);
}

/// Advances the fields of `state` by `steps`. The kernel takes each of them, then each of the
/// coefficients, and then the next state of each. Each field of the state is swapped with a second
/// buffer at every step, so refs and views that were taken before the call are invalid after it.
template <class Strategy = Automatic, class Kernel, class... Coefficients, class... State>
void iterate(const Kernel& kernel, const Reads<Coefficients...>& coefficients,
             const Writes<State...>& state, Index steps, const Where& where = {}) {
  using Checked = detail::Signature<Kernel, Reads<State..., Coefficients...>, Writes<State...>>;
  if constexpr (Checked::is_valid) {
    static_cast<void>(&Checked::try_body);
    detail::run_iterate<Strategy, Checked>(kernel, state.fields, coefficients.fields, steps, where);
  }
}

template <class Strategy = Automatic, class Kernel, class... State>
void iterate(const Kernel& kernel, const Writes<State...>& state, Index steps,
             const Where& where = {}) {
  iterate<Strategy>(kernel, reads(), state, steps, where);
}

template <class Strategy = Automatic, class Kernel, class T>
void iterate(const Kernel& kernel, Field<T>& field, Index steps, const Where& where = {}) {
  iterate<Strategy>(kernel, reads(), writes(field), steps, where);
}

}  // namespace MILLRACE_LAUNCH_ABI
}  // namespace millrace
