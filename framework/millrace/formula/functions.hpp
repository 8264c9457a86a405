// The functions of the formula language that the standard library lacks. The interpreters and the
// generated source share them.
#pragma once

#include <cmath>
#include <millrace/core/portable.hpp>
#include <type_traits>

namespace millrace::formula {

template <class T>
MILLRACE_FN T sign_of(T a) {
  return a > 0 ? T(1) : (a < 0 ? T(-1) : a);
}

/// `value`, or NaN if `other` is. With a branch for that, GCC does not vectorise a nested min or
/// max.
template <class T>
MILLRACE_FN T or_nan_of(T other, T value) {
#if defined(__CUDA_ARCH__)
  return other != other ? other : value;
#else
  std::conditional_t<sizeof(T) == 8, long long, int> bits = 0;
  __builtin_memcpy(&bits, &value, sizeof bits);
  bits |= -static_cast<decltype(bits)>(other != other);
  __builtin_memcpy(&value, &bits, sizeof bits);
  return value;
#endif
}

/// Unlike std::fmin and std::fmax, `least` and `greatest` propagate a NaN.
template <class T>
MILLRACE_FN T least(T a, T b) {
  return or_nan_of(b, b < a ? b : a);
}
template <class T>
MILLRACE_FN T greatest(T a, T b) {
  return or_nan_of(b, b > a ? b : a);
}

template <class T>
MILLRACE_FN T floored_mod(T a, T b) {
  return a - b * std::floor(a / b);
}

/// The Bernoulli function a / (exp(a) - 1), which is 1 at its removable pole a = 0.
template <class T>
MILLRACE_FN T bernoulli_of(T a) {
  return a == 0 ? T(1) : a / std::expm1(a);
}

template <class T>
MILLRACE_FN T bernoulli_slope_of(T a) {
  // The closed form of the derivative loses digits near 0, so use its Taylor series there.
  const T square = a * a;
  if (square < (sizeof(T) == 4 ? T(0.25) : T(0.0025)))
    return a * (T(1.0 / 6) -
                square * (T(1.0 / 180) - square * (T(1.0 / 5040) - square * T(1.0 / 151200)))) -
           T(0.5);
  const T value = bernoulli_of(a);
  return value * (1 - value - a) / a;
}

}  // namespace millrace::formula
