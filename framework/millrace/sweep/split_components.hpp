// Turns a job on one field of a few components into a job on as many scalar fields. A GPU's tile
// keeps only those in registers, which makes fused steps three times as fast.
#pragma once

#include <millrace/sweep/job.hpp>

namespace millrace::detail {

template <int I, class First, class... Rest>
MILLRACE_FN const auto& nth(const First& first, const Rest&... rest) {
  if constexpr (I == 0) {
    return first;
  } else {
    return nth<I - 1>(rest...);
  }
}

/// Reads each component from a stencil of its own.
template <class Scalar>
struct JoinedSource {
  const Scalar* parts;

  MILLRACE_FN auto operator()(const Cell& offset, int component) const {
    return parts[component](offset);
  }
};

template <class Whole, int Components>
struct SplitKernel {
  static constexpr int radius = Whole::radius;
  typename Whole::Kernel kernel;

  template <class... Fields>
  MILLRACE_FN void operator()(Fields... fields) const {
    join(std::make_integer_sequence<int, Components>{}, fields...);
  }

 private:
  template <int... I, class First, class... Rest>
  MILLRACE_FN void join(std::integer_sequence<int, I...> /*components*/, const First& first,
                        const Rest&... rest) const {
    using T = typename Whole::T;
    using Source = JoinedSource<First>;
    const First parts[Components]{nth<I>(first, rest...)...};
    const auto place = first.with_components(Components);
    T values[Components]{parts[I]()...};
    Pending<T> pending{values, 1, values, 1};
    Arguments<Stencil<T, Whole::dimensions, radius, Source>>::template pass<NoReduction::Value,
                                                                            false>(
        kernel, {place, Source{parts}}, Output<T, Whole::dimensions>(place, pending));
    if (pending.has_first) values[0] = pending.first;
    ((nth<Components + I>(first, rest...) = values[I]), ...);
  }
};

template <int Components, class Whole>
auto split_components(const Whole& job) {
  Job<SplitKernel<Whole, Components>, typename Whole::T, Whole::dimensions, Components, Components,
      true, true>
      split{{job.kernel}, {}, job.frame, job.box, job.active, job.mask};
  const auto part_of = [](auto field, int component) {
    field.first += component * field.component_stride;
    field.components = 1;
    return field;
  };
  for (int i = 0; i < Components; ++i) {
    split.inputs[i] = part_of(job.inputs[0], i);
    split.halos[i] = job.halos[0];
    split.outputs[i] = part_of(job.outputs[0], i);
  }
  return split;
}

}  // namespace millrace::detail
