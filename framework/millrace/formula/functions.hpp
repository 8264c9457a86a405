// The functions of the formula language that the standard library lacks. The interpreters and the
// generated source share them.
#pragma once

#include <cmath>
#include <millrace/core/portable.hpp>

namespace millrace::formula {

template <class T>
MILLRACE_FN T sign_of(T a) {
  return a > 0 ? T(1) : (a < 0 ? T(-1) : a);
}

/// Unlike std::fmin and std::fmax, `least` and `greatest` propagate a NaN. With || in place of |, a
/// kernel that has many of them would not vectorise.
template <class T>
MILLRACE_FN T least(T a, T b) {
  return (b < a) | (b != b) ? b : a;
}
template <class T>
MILLRACE_FN T greatest(T a, T b) {
  return (b > a) | (b != b) ? b : a;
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
