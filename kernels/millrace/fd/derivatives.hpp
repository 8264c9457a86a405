// Central differences, for use inside kernels. Each takes a Stencil, gives a result in the grid's
// units, and needs a radius of Order / 2. Orders are 2, 4, 6 and 8. Freestanding.
#pragma once

#include <millrace/math/vec.hpp>
#include <millrace/sweep/mistakes.hpp>

namespace millrace::fd {
namespace detail {

/// With m = Order / 2, the first derivative weighs u(k) - u(-k) by
/// (-1)^(k+1) m!^2 / (k (m-k)! (m+k)!), and the second weighs u(k) + u(-k) by 2 / k times that
/// (Fornberg, Math. Comp. 51, 1988).
MILLRACE_FN constexpr double weight(int order, int k) {
  const int m = order / 2;
  double ratio = 1;
  for (int i = 1; i <= k; ++i) ratio *= static_cast<double>(m - k + i) / (m + i);
  return (k % 2 == 1 ? ratio : -ratio) / k;
}

/// Sums term(k) from k = K down to 1, weighted for derivative `Power`. It recurses, so that each
/// weight is a constant: left to the optimiser, nvcc divides in double precision at every cell.
template <int Order, int Power, class Stencil, int K = Order / 2, class Term>
MILLRACE_FN auto weighted_sum(const Term& term) {
  static_assert(Order == 2 || Order == 4 || Order == 6 || Order == 8, "the order is 2, 4, 6 or 8");
  millrace::detail::mistake::check_difference<Order / 2, Stencil>();
  constexpr auto factor =
      static_cast<typename Stencil::Value>(weight(Order, K) * (Power == 2 ? 2.0 / K : 1));
  if constexpr (K == 1) {
    return factor * term(1);
  } else {
    return factor * term(K) + weighted_sum<Order, Power, Stencil, K - 1>(term);
  }
}

/// The second difference, summed over `Count` axes from `first`.
template <int Order, int Count, class Stencil>
MILLRACE_FN auto second_differences(const Stencil& u, int first) {
  const auto at_distance = [&](int k) __attribute__((always_inline)) {
    auto sum = -2 * Count * u();
    MILLRACE_UNROLL
    for (int i = 0; i < Count; ++i) sum += u.along(first + i, k) + u.along(first + i, -k);
    return sum;
  };
  return weighted_sum<Order, 2, Stencil>(at_distance) * (u.inverse_spacing() * u.inverse_spacing());
}

}  // namespace detail

template <int Order = 2, class Stencil>
MILLRACE_FN auto derivative(const Stencil& u, int axis) {
  const auto difference = [&](int k) __attribute__((always_inline)) {
    return u.along(axis, k) - u.along(axis, -k);
  };
  return detail::weighted_sum<Order, 1, Stencil>(difference) * u.inverse_spacing();
}

template <int Order = 2, class Stencil>
MILLRACE_FN auto second_derivative(const Stencil& u, int axis) {
  return detail::second_differences<Order, 1>(u, axis);
}

/// The second derivative along two axes.
template <int Order = 2, class Stencil>
MILLRACE_FN auto mixed_derivative(const Stencil& u, int first, int second) {
  if (first == second) return second_derivative<Order>(u, first);
  const auto difference = [&](int k) MILLRACE_INLINED_LAMBDA {
    return derivative<Order>(u.shifted(second, k), first) -
           derivative<Order>(u.shifted(second, -k), first);
  };
  return detail::weighted_sum<Order, 1, Stencil>(difference) * u.inverse_spacing();
}

template <int Order = 2, class Stencil>
MILLRACE_FN auto laplacian(const Stencil& u) {
  return detail::second_differences<Order, Stencil::dimensions>(u, 0);
}

/// Returns a vector with an entry for each axis.
template <int Order = 2, class Stencil>
MILLRACE_FN auto gradient(const Stencil& u) {
  Vec<typename Stencil::Value, Stencil::dimensions> result;
  MILLRACE_UNROLL
  for (int axis = 0; axis < Stencil::dimensions; ++axis) result[axis] = derivative<Order>(u, axis);
  return result;
}

// The following operators take a vector field, which has a component for each axis.

template <int Order = 2, class Stencil>
MILLRACE_FN auto divergence(const Stencil& v) {
  typename Stencil::Value sum = 0;
  MILLRACE_UNROLL
  for (int axis = 0; axis < Stencil::dimensions; ++axis) sum += derivative<Order>(v[axis], axis);
  return sum;
}

/// Returns a number in 2-D, and a vector in 3-D.
template <int Order = 2, class Stencil>
MILLRACE_FN auto curl(const Stencil& v) {
  using T = typename Stencil::Value;
  const auto turning = [&](int a, int b) {
    return derivative<Order>(v[b], a) - derivative<Order>(v[a], b);
  };
  if constexpr (Stencil::dimensions == 3) {
    return Vec<T, 3>{turning(1, 2), turning(2, 0), turning(0, 1)};
  } else {
    return Stencil::dimensions == 2 ? turning(0, 1) : T(0);
  }
}

/// Q = (|rotation rate|^2 - |strain rate|^2) / 2, which is positive in a vortex.
template <int Order = 2, class Stencil>
MILLRACE_FN auto q_criterion(const Stencil& v) {
  typename Stencil::Value sum = 0;
  MILLRACE_UNROLL
  for (int a = 0; a < Stencil::dimensions; ++a) {
    MILLRACE_UNROLL
    for (int b = 0; b < Stencil::dimensions; ++b)
      sum += derivative<Order>(v[b], a) * derivative<Order>(v[a], b);
  }
  return -sum / 2;
}

// The operators as ready-made kernels, for example sweep(fd::Gradient<4>{}, reads(p), writes(g)).
// clang-format off
template <int Order = 2> struct Gradient {
  static constexpr int radius = Order / 2;
  template <class Stencil> MILLRACE_FN auto operator()(const Stencil& u) const { return gradient<Order>(u); }
};
template <int Order = 2> struct Divergence {
  static constexpr int radius = Order / 2;
  template <class Stencil> MILLRACE_FN auto operator()(const Stencil& v) const { return divergence<Order>(v); }
};
template <int Order = 2> struct Curl {
  static constexpr int radius = Order / 2;
  template <class Stencil> MILLRACE_FN auto operator()(const Stencil& v) const { return curl<Order>(v); }
};
template <int Order = 2> struct Laplacian {
  static constexpr int radius = Order / 2;
  template <class Stencil> MILLRACE_FN auto operator()(const Stencil& u) const { return laplacian<Order>(u); }
};
// clang-format on

}  // namespace millrace::fd
