// The parts of <cmath>, <type_traits> and <utility> that kernels use. NVRTC has no such headers.
#pragma once

#define M_PI 3.14159265358979323846
#define NAN __int_as_float(0x7fffffff)
#define HUGE_VAL __longlong_as_double(0x7ff0000000000000LL)

namespace std {

using ::acos, ::asin, ::atan, ::atan2, ::cbrt, ::ceil, ::cos, ::cosh, ::erf, ::erfc, ::exp, ::expm1,
    ::fabs, ::floor, ::hypot, ::log, ::log10, ::log1p, ::log2, ::pow, ::round, ::sin, ::sinh,
    ::sqrt, ::tan, ::tanh;

template <class A, class B>
inline constexpr bool is_same_v = false;
template <class A>
inline constexpr bool is_same_v<A, A> = true;
template <class A>
inline constexpr bool is_void_v = is_same_v<A, void>;

template <bool, class A, class B>
struct conditional {
  using type = A;
};
template <class A, class B>
struct conditional<false, A, B> {
  using type = B;
};
template <bool Condition, class A, class B>
using conditional_t = typename conditional<Condition, A, B>::type;

template <class T, T... Values>
struct integer_sequence {};
template <int Count, int... Values>
struct count_down : count_down<Count - 1, Count - 1, Values...> {};
template <int... Values>
struct count_down<0, Values...> {
  using type = integer_sequence<int, Values...>;
};
template <class T, T Count>
using make_integer_sequence = typename count_down<Count>::type;

}  // namespace std
