// A Job is one launch of a sweep, as plain data. The direct and the tiled engine both call the
// kernel through Job::apply, on the CPU and on a GPU. Freestanding.
#pragma once

#include <millrace/field/mask_ref.hpp>
#include <millrace/sweep/shapes.hpp>
#include <millrace/sweep/sources.hpp>
#include <millrace/sweep/stencil.hpp>
#include <type_traits>
#include <utility>

namespace millrace::detail {

template <class Kernel>
constexpr int radius_of() {
  if constexpr (requires { Kernel::radius; }) {
    static_assert(Kernel::radius >= 0, "a kernel's radius cannot be negative");
    return Kernel::radius;
  } else {
    return 0;
  }
}

template <class Kernel>
constexpr KernelWeight weight_of() {
  if constexpr (requires { Kernel::millrace_weight; }) {
    return Kernel::millrace_weight;
  } else {
    return sizeof(Kernel) > 128 ? KernelWeight::holds_much : KernelWeight::light;
  }
}

/// A kernel with `static constexpr bool millrace_handles_faces = true` promises that its result
/// depends on no value beyond a face that is not periodic, as in a finite-volume scheme with closed
/// sides. The direct engine then skips the halo rules, and finds neighbours in all fields by one
/// table of offsets. So all fields of such a kernel need the same number of ghost layers.
template <class Kernel>
constexpr bool kernel_handles_faces() {
  if constexpr (requires { Kernel::millrace_handles_faces; }) {
    return Kernel::millrace_handles_faces && radius_of<Kernel>() > 0;
  } else {
    return false;
  }
}

/// The operation of a sweep that reduces nothing.
struct NoReduction {
  struct Value {};
  MILLRACE_FN Value identity() const { return {}; }
  MILLRACE_FN Value operator()(Value, Value) const { return {}; }
};

/// The number of a kernel's input or output, as a type.
template <int I>
struct Slot {
  static constexpr int index = I;
  MILLRACE_FN constexpr operator int() const { return I; }  // NOLINT(google-explicit-constructor)
};

template <class Visitor, int... I>
MILLRACE_FN void for_slots(std::integer_sequence<int, I...> /*slots*/, const Visitor& visit) {
  (visit(Slot<I>{}), ...);
}

// A variable, since nvcc misjudges a requires-expression that names a function's parameter packs.
template <class Kernel, class... Parameters>
inline constexpr bool is_callable_with =
    requires(const Kernel& kernel, Parameters&... parameters) { kernel(parameters...); };

/// Calls a kernel with its inputs, and with its outputs unless it returns the only one's value.
/// signature.hpp has checked that it takes one of these forms.
template <class... Inputs>
struct Arguments {
  template <class Total, bool Reduces, class Kernel, class... Outputs>
  static MILLRACE_FN Total pass(const Kernel& kernel, Inputs... in, Outputs... out) {
    if constexpr (Reduces) {
      return kernel(in..., out...);
    } else if constexpr (is_callable_with<Kernel, Inputs..., Outputs...>) {
      kernel(in..., out...);
      return {};
    } else {
      const auto result = kernel(in...);
      ((out = result), ...);
      return {};
    }
  }
};

/// Not a fault: it says that a kernel of iterate has left a component as it was.
inline constexpr Faults left_a_component = 1U << 31;

/// With `Iterates`, output i is the next state of input i, so a skipped cell is copied across. Any
/// further inputs are coefficients. `Scalars` promises that each input has one component, which
/// keeps loops over them out of the code. `Integers` has a bit for each input, and then for each
/// output, that holds int.
template <class KernelType, class Number, int D, int Reads, int Writes, bool Iterates, bool Scalars,
          class OperationType = NoReduction, unsigned long long Integers = 0>
struct Job {
  using Kernel = KernelType;
  using T = Number;
  using Operation = OperationType;
  using Total = typename Operation::Value;
  static constexpr int dimensions = D;
  static constexpr int reads = Reads;
  static constexpr int writes = Writes;
  static constexpr int radius = radius_of<Kernel>();
  static constexpr bool iterates = Iterates;
  static constexpr bool scalars = Scalars;
  static constexpr bool reduces = !std::is_same_v<Operation, NoReduction>;
  static constexpr bool handles_faces = Reads > 0 && kernel_handles_faces<Kernel>();
  static constexpr bool has_integers = Integers != 0;
  /// The fields that a fused step hands to the next.
  static constexpr int carried = Iterates ? Reads : Writes;
  // C++ has no arrays of length zero.
  static constexpr int read_slots = larger(Reads, 1);
  static constexpr int write_slots = larger(Writes, 1);

  template <int I>
  using Input = std::conditional_t<(I < 64 && (Integers >> I % 64 & 1U) != 0), int, T>;
  template <int O>
  using Result = Input<Reads + O>;

  static constexpr JobShape shape() { return {D, radius, Reads, sizeof(T), weight_of<Kernel>()}; }

  // text_launch.cpp builds the following members byte by byte, so change both places together.
  Kernel kernel;
  Operation combine;
  Frame<T> frame;
  Box box;       ///< the cells to visit
  Box active;    ///< the cells of `box` where the kernel applies
  MaskRef mask;  ///< if it has words, the kernel applies to marked cells only
  // The pointer of an integer field is cast to T*; input() and output() cast it back.
  FieldRef<const T> inputs[read_slots];
  Halo<T> halos[read_slots];
  FieldRef<T> outputs[write_slots];

  MILLRACE_FN bool is_active(const Cell& cell) const {
    return active.contains(cell) && (mask.words == nullptr || mask(cell));
  }
  /// Whether is_active is true of every cell of `box`.
  MILLRACE_FN bool is_unrestricted() const { return mask.words == nullptr && active == box; }

  template <int I>
  MILLRACE_FN FieldRef<const Input<I>> input() const {
    return inputs[I].template as<const Input<I>>();
  }
  template <int O>
  MILLRACE_FN FieldRef<Result<O>> output() const {
    return outputs[O].template as<Result<O>>();
  }

  /// The address of a cell in one of the inputs or outputs.
  template <class Value>
  MILLRACE_FN Value* address_in(const FieldRef<Value>& field, const Cell& cell) const {
    // When all fields have one layout, the compiler can compute the offset once.
    if constexpr (handles_faces) return field.first + (&inputs[0](cell) - inputs[0].first);
    return &field(cell);
  }

  /// The destination of an output at a cell, when it goes straight to its field and not to a tile.
  template <int O>
  MILLRACE_FN Pending<Result<O>> pending_in_field(const Cell& cell) const {
    Result<O>* const target = address_in(output<O>(), cell);
    const Index stride = outputs[O].component_stride;
    if constexpr (Iterates) return {&input<O>()(cell), inputs[O].component_stride, target, stride};
    return {target, stride, target, stride};
  }

  /// Runs the kernel at a cell, if `applies`. source_of(slot) gives an input's source, and
  /// pending_of(slot) the Pending of each of the first `Slots` outputs or carried fields.
  /// Afterwards the caller must store their `first` wherever `has_first` is set. A loop over
  /// components would keep a CPU from vectorising, so without `Copies` those that iterate's kernel
  /// does not assign are left to the caller; see left_a_component.
  template <int Slots, bool Copies, class SourceOf, class PendingOf>
  MILLRACE_FN Total apply(const Cell& cell, bool applies, const SourceOf& source_of,
                          const PendingOf& pending_of, Faults& faults) const {
    constexpr std::make_integer_sequence<int, Iterates ? Slots : 0> states{};
    const auto copy_components = [&](auto slot, bool is_before) MILLRACE_INLINED_LAMBDA {
      auto& pending = pending_of(slot);
      const int count = inputs[slot].components;
      const int end = is_before ? count : smaller(count, int{pending.tracked});
      for (int c = is_before ? pending.tracked : 1; c < end && !pending.drops_others; ++c) {
        if (is_before || !pending.is_written(c))
          pending.others[c * pending.others_stride] = source_of(slot)(Cell{}, c);
      }
    };
    for_slots(states, [&](auto slot) MILLRACE_INLINED_LAMBDA {
      pending_of(slot).first = source_of(slot)(Cell{}, 0);
      pending_of(slot).has_first = true;
      if constexpr (!Scalars && Copies) copy_components(slot, true);
    });
    const Total total = applies ? call(cell, source_of, pending_of, faults,
                                       std::make_integer_sequence<int, Reads>{},
                                       std::make_integer_sequence<int, Writes>{})
                                : combine.identity();
    if constexpr (!Scalars) {
      for_slots(states, [&](auto slot) MILLRACE_INLINED_LAMBDA {
        const bool has_gaps = pending_of(slot).has_gaps(inputs[slot].components);
        if constexpr (Copies) {
          if (has_gaps) copy_components(slot, false);
        } else {
          faults |= has_gaps ? left_a_component : 0;
        }
      });
    }
    return total;
  }

 private:
  template <class SourceOf, class PendingOf, int... I, int... O>
  MILLRACE_FN Total call(const Cell& cell, const SourceOf& source_of, const PendingOf& pending_of,
                         Faults& faults, std::integer_sequence<int, I...> /*inputs*/,
                         std::integer_sequence<int, O...> /*outputs*/) const {
    return Arguments<Stencil<Input<I>, D, radius, decltype(source_of(Slot<I>{})), T>...>::
        template pass<Total, reduces>(
            kernel, {{frame, cell, inputs[I].components, &faults}, source_of(Slot<I>{})}...,
            Output<Result<O>, D, T>({frame, cell, outputs[O].components, &faults},
                                    pending_of(Slot<O>{}))...);
  }
};

}  // namespace millrace::detail
