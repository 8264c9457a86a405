// Differences and averages halfway between cells, for staggered grids, and one-sided differences.
// Each takes a Stencil, and gives a result in the grid's units. Freestanding.
#pragma once

#include <millrace/math/vec.hpp>
#include <millrace/sweep/mistakes.hpp>

namespace millrace::fd {
namespace detail {

/// The weight of u(k - 1/2) - u(1/2 - k) in the derivative of this order: the slope of Lagrange's
/// polynomial through those points.
MILLRACE_FN constexpr double staggered_weight(int order, int k) {
  double weight = 1.0 / (2 * k - 1);
  for (int i = 1; i <= order / 2; ++i) {
    const double square = (2 * i - 1) * (2 * i - 1);
    if (i != k) weight *= square / (square - (2 * k - 1) * (2 * k - 1));
  }
  return weight;
}

/// The weight of u(k) - u(0) in the forward difference of this order.
MILLRACE_FN constexpr double forward_weight(int order, int k) {
  double binomial = -1;
  for (int i = 1; i <= k; ++i) binomial *= -(order + 1.0 - i) / i;
  return binomial / k;
}

// These two recurse, so that each weight is a constant.

template <int Order, int K = Order / 2, class Stencil>
MILLRACE_FN auto staggered_sum(const Stencil& u, int axis) {
  static_assert(Order == 2 || Order == 4 || Order == 6 || Order == 8, "the order is 2, 4, 6 or 8");
  millrace::detail::mistake::check_difference<Order / 2, Stencil>();
  constexpr auto weight = static_cast<typename Stencil::Value>(staggered_weight(Order, K));
  const auto term = weight * (u.along(axis, K) - u.along(axis, 1 - K));
  if constexpr (K == 1) {
    return term;
  } else {
    return term + staggered_sum<Order, K - 1>(u, axis);
  }
}

template <int Order, int Sign, int K = Order, class Stencil>
MILLRACE_FN auto one_sided_sum(const Stencil& u, int axis) {
  static_assert(Order >= 1 && Order <= 4, "the order of a one-sided difference is from 1 to 4");
  millrace::detail::mistake::check_difference<Order, Stencil>();
  constexpr auto weight = static_cast<typename Stencil::Value>(Sign * forward_weight(Order, K));
  const auto term = weight * (u.along(axis, Sign * K) - u());
  if constexpr (K == 1) {
    return term;
  } else {
    return term + one_sided_sum<Order, Sign, K - 1>(u, axis);
  }
}

}  // namespace detail

/// The derivative half a cell further along the axis. It needs a radius of Order / 2.
template <int Order = 2, class Stencil>
MILLRACE_FN auto derivative_ahead(const Stencil& u, int axis) {
  return detail::staggered_sum<Order>(u, axis) * u.inverse_spacing();
}

/// The derivative half a cell back along the axis.
template <int Order = 2, class Stencil>
MILLRACE_FN auto derivative_behind(const Stencil& u, int axis) {
  return derivative_ahead<Order>(u.shifted(axis, -1), axis);
}

template <class Stencil>
MILLRACE_FN auto average_ahead(const Stencil& u, int axis) {
  millrace::detail::mistake::check_difference<1, Stencil>();
  return (u() + u.along(axis, 1)) / 2;
}

template <class Stencil>
MILLRACE_FN auto average_behind(const Stencil& u, int axis) {
  return average_ahead(u.shifted(axis, -1), axis);
}

/// The derivative at the cell, from the cells ahead of it. It needs a radius of Order.
template <int Order = 1, class Stencil>
MILLRACE_FN auto forward_derivative(const Stencil& u, int axis) {
  return detail::one_sided_sum<Order, 1>(u, axis) * u.inverse_spacing();
}

template <int Order = 1, class Stencil>
MILLRACE_FN auto backward_derivative(const Stencil& u, int axis) {
  return detail::one_sided_sum<Order, -1>(u, axis) * u.inverse_spacing();
}

/// The one-sided derivative from the side that a flow at `speed` comes from.
template <int Order = 1, class Stencil>
MILLRACE_FN auto upwind_derivative(const Stencil& u, int axis, typename Stencil::Value speed) {
  const auto backward = backward_derivative<Order>(u, axis);
  const auto forward = forward_derivative<Order>(u, axis);
  return speed > 0 ? backward : forward;
}

}  // namespace millrace::fd
