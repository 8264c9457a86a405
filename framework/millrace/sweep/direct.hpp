// The direct engine: each cell reads its neighbours straight from the fields, through the caches.
// This is the part that the CPU and the GPU share. Freestanding.
#pragma once

#include <millrace/sweep/job.hpp>

namespace millrace::detail {

/// The Pending of each output of a job.
template <class Job>
struct PendingOutputs {
  Pending<typename Job::T> reals[larger(Job::carried, 1)];
  Pending<int> integers[Job::has_integers ? Job::write_slots : 1];

  template <int O>
  MILLRACE_FN auto& at(Slot<O> /*slot*/) {
    if constexpr (std::is_same_v<typename Job::template Result<O>, int>) {
      return integers[O];
    } else {
      return reals[O];
    }
  }
};

/// Runs the job at one cell, and stores its outputs. For `Copies`, see Job::apply.
template <bool Copies, class Job, class SourceOf>
MILLRACE_FN typename Job::Total apply_and_store(const Job& job, const Cell& cell, bool applies,
                                                const SourceOf& source_of, Faults& faults) {
  constexpr std::make_integer_sequence<int, Job::writes> outputs{};
  PendingOutputs<Job> pending;
  for_slots(outputs, [&](auto slot) MILLRACE_INLINED_LAMBDA {
    pending.at(slot) = job.template pending_in_field<decltype(slot)::index>(cell);
  });
  const auto total = job.template apply<Job::writes, Copies>(
      cell, applies, source_of,
      [&](auto slot) MILLRACE_INLINED_LAMBDA -> auto& { return pending.at(slot); }, faults);
  for_slots(outputs, [&](auto slot) MILLRACE_INLINED_LAMBDA {
    if (pending.at(slot).has_first) *pending.at(slot).others = pending.at(slot).first;
  });
  return total;
}

/// Runs the job at one cell. Reads may pass the domain's faces along `Axes` only.
template <unsigned Axes, bool Copies = true, class Job>
MILLRACE_FN typename Job::Total visit_direct(const Job& job, const Cell& cell, bool applies,
                                             Faults& faults) {
  using T = typename Job::T;
  if constexpr (Job::handles_faces) {
    NeighbourOffsets<Job::radius> offsets;
    offsets.template find<Axes>(job.inputs[0], job.halos[0].periods, cell);
    const auto source_of = [&](int i) MILLRACE_INLINED_LAMBDA {
      return TabulatedSource<T, Job::radius>{job.address_in(job.inputs[i], cell),
                                             job.inputs[0].component_stride, &offsets};
    };
    return apply_and_store<Copies>(job, cell, applies, source_of, faults);
  } else {
    const auto source_of = [&](auto slot) MILLRACE_INLINED_LAMBDA {
      constexpr int i = decltype(slot)::index;
      using Value = typename Job::template Input<i>;
      // A kernel of radius 0 may write the field that it reads.
      using Memory =
          std::conditional_t<Job::radius == 0, StridedSource<Value>, UnchangingSource<Value>>;
      return PastFaces<T, Job::radius, Axes, Memory>{
          {StridedSource<Value>::at(job.template input<i>(), cell)}, &job.halos[i], cell};
    };
    return apply_and_store<Copies>(job, cell, applies, source_of, faults);
  }
}

/// Whether the cells from `first` to `last` along an axis read nothing past the domain's faces.
template <class Job>
MILLRACE_FN bool is_inner(const Job& job, int axis, int first, int last) {
  return Job::radius == 0 || axis >= Job::dimensions ||
         (first >= Job::radius && last < job.halos[0].cells[axis] - Job::radius);
}

}  // namespace millrace::detail
