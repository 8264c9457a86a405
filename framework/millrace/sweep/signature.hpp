// Checks that a kernel fits the fields of a call. It does so before any engine is compiled for it,
// so that a mistake gives one short error.
#pragma once

#include <millrace/sweep/arguments.hpp>
#include <millrace/sweep/job.hpp>

namespace millrace::detail {

template <class Kernel>
constexpr int dimensions_of() {
  if constexpr (requires { Kernel::dimensions; }) {
    return Kernel::dimensions;
  } else {
    return 0;
  }
}

template <class T, class... Others>
inline constexpr bool is_among = (std::is_same_v<T, Others> || ...);

template <class Kernel, class Inputs, class Outputs, bool Reduces = false>
class Signature;

template <class Kernel, class... In, class... Out, bool Reduces>
class Signature<Kernel, Reads<In...>, Writes<Out...>, Reduces> {
  static constexpr bool has_float = is_among<float, In..., Out...>;
  static constexpr bool has_double = is_among<double, In..., Out...>;

 public:
  using Real = std::conditional_t<has_double, double, float>;

 private:
  static constexpr int D = dimensions_of<Kernel>() != 0 ? dimensions_of<Kernel>() : 3;
  template <class T>
  using Input = Stencil<T, D, radius_of<Kernel>(), StridedSource<T>, Real>&;
  template <class T>
  using Result = Output<T, D, Real>&;

  static constexpr unsigned long long integer_bits() {
    unsigned long long bits = 0;
    int slot = 0;
    for (const bool is_int : {std::is_same_v<In, int>..., std::is_same_v<Out, int>...})
      bits |= is_int ? 1ULL << slot++ : (++slot, 0);
    return bits;
  }

  static constexpr bool takes_outputs =
      std::is_invocable_v<const Kernel&, Input<In>..., Result<Out>...>;
  template <class Callable>
  static constexpr bool fits() {
    if constexpr (std::is_invocable_v<Callable, Input<In>..., Result<Out>...>) {
      return true;
    } else if constexpr (sizeof...(Out) == 1 && !Reduces) {
      return std::is_invocable_v<Callable, Input<In>...>;
    } else {
      return false;
    }
  }

  enum class Problem { none, mixed_types, not_plain, not_const, parameters, result, no_result };

  static constexpr Problem find_problem() {
    if constexpr (has_float && has_double) {
      return Problem::mixed_types;
    } else if constexpr (!std::is_trivially_copyable_v<Kernel>) {
      return Problem::not_plain;
    } else if constexpr (!fits<const Kernel&>()) {
      return fits<Kernel&>() ? Problem::not_const : Problem::parameters;
    } else if constexpr (takes_outputs) {
      constexpr bool is_void =
          std::is_void_v<std::invoke_result_t<const Kernel&, Input<In>..., Result<Out>...>>;
      return is_void != Reduces ? Problem::none : Reduces ? Problem::no_result : Problem::result;
    } else {
      return std::is_void_v<std::invoke_result_t<const Kernel&, Input<In>...>> ? Problem::parameters
                                                                               : Problem::none;
    }
  }
  static constexpr Problem problem = find_problem();

  // Each condition is a constant of its own, so that the compiler prints no types with it.
  static constexpr bool same_real_type = problem != Problem::mixed_types;
  static constexpr bool is_plain = problem != Problem::not_plain;
  static constexpr bool is_const = problem != Problem::not_const;
  static constexpr bool has_parameters = problem != Problem::parameters;
  static constexpr bool returns_nothing = problem != Problem::result;
  static constexpr bool returns_value = problem != Problem::no_result;
  static_assert(same_real_type, "the fields of one call cannot mix float and double");
  static_assert(is_plain, "a kernel holds numbers and refs, not fields or containers");
  static_assert(is_const, "a kernel's operator() must be const");
  static_assert(has_parameters,
                "a kernel takes a parameter for each field that it reads, and then one for each "
                "field that it writes, or none if it returns the value of its only output");
  static_assert(
      returns_nothing,
      "a kernel that takes its outputs as parameters assigns to them, and returns nothing");
  static_assert(returns_value, "the kernel of sweep_reduce returns the value to combine");

 public:
  static constexpr bool is_valid = problem == Problem::none;

  template <int Dimensions, bool Iterates, bool Scalars, class Operation = NoReduction>
  using JobFor = Job<Kernel, Real, Dimensions, sizeof...(In), sizeof...(Out), Iterates, Scalars,
                     Operation, integer_bits()>;

  static constexpr KernelFacts facts() {
    KernelFacts facts{radius_of<Kernel>(), dimensions_of<Kernel>(), kernel_handles_faces<Kernel>()};
    if constexpr (!takes_outputs) {
      using Value = std::remove_cvref_t<std::invoke_result_t<const Kernel&, Input<In>...>>;
      facts.returns_number = std::is_arithmetic_v<Value>;
      facts.returned_values = entries_of<Value>;
    }
    return facts;
  }

  /// Is never called. Naming it makes the compiler check the kernel's body first from here, where
  /// an error has the fewest lines of context.
  static void try_body(const Kernel& kernel, Input<In>... in, Result<Out>... out) {
    if constexpr (takes_outputs) {
      kernel(in..., out...);
    } else {
      kernel(in...);
    }
  }
};

}  // namespace millrace::detail
