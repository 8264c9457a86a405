// Messages for common mistakes in a kernel's body. Each is a template of the number type alone, so
// the compiler reports it once, however many engines call the kernel. Freestanding.
#pragma once

#include <millrace/core/portable.hpp>

namespace millrace::detail::mistake {

template <class>
inline constexpr bool never = false;

template <class T>
struct InputAsNumber {
  static_assert(never<T>, "a kernel's parameter u is the field around the cell. Its value is u()");
};

template <class T>
struct AssignsToInput {
  static_assert(never<T>,
                "this assigns to an input. A kernel takes the fields that it reads first, and then "
                "those that it writes");
};

template <class T>
struct OffsetOfOutput {
  static_assert(never<T>,
                "an output has no neighbours. A kernel takes the fields that it reads first, and "
                "then those that it writes");
};

template <class T>
struct FractionalIndex {
  static_assert(never<T>,
                "offsets and components are whole numbers. For a value between cells, use "
                "fd::average_ahead, a staggered difference or a Sampler");
};

template <int Reach, int Radius>
struct RadiusFor {
  static_assert(Reach <= Radius,
                "this difference reads beyond the kernel's radius. Set `radius` to its reach");
};

template <class T>
inline constexpr bool is_fraction = false;
template <>
inline constexpr bool is_fraction<float> = true;
template <>
inline constexpr bool is_fraction<double> = true;

template <class T>
inline constexpr bool is_int = false;
template <>
inline constexpr bool is_int<int> = true;

template <class T>
struct DifferenceOf {
  static_assert(!is_int<T>, "the fd:: functions need a field of float or double, not of int");
};

/// Compiles only if a difference of this reach can be taken of the stencil.
template <int Reach, class Stencil>
MILLRACE_FN void check_difference() {
  static_cast<void>(sizeof(RadiusFor<Reach, Stencil::radius>));
  static_cast<void>(sizeof(DifferenceOf<typename Stencil::Value>));
}

/// Converts an offset or a component to int, unless it is a floating-point number.
template <class Number>
MILLRACE_FN constexpr int whole(Number number) {
  if constexpr (is_fraction<Number>) static_cast<void>(sizeof(FractionalIndex<Number>));
  return static_cast<int>(number);
}

}  // namespace millrace::detail::mistake
