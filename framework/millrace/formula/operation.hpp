// The operations that formulas are made of, and what each computes.
#pragma once

#include <cmath>
#include <millrace/formula/functions.hpp>

namespace millrace::formula {

/// Variables, parameters, samples, counts and the Bernoulli function occur only in kernels and
/// models. A parameter is the same in every cell, but is known only when the kernel is launched.
// clang-format off
enum class Operation : int {
  // No operands.
  number, x, y, z, t, rand, randn, variable, parameter,
  // One operand.
  table, negate, abs, sign, floor, ceil, round, sqrt, cbrt, exp, log, log2, log10,
  sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, erf, erfc, bernoulli, bernoulli_slope, poisson,
  // Two operands.
  add, subtract, multiply, divide, power, min, max, mod, atan2, hypot,
  less, less_equal, greater, greater_equal, equal, not_equal, binomial,
  // Three operands.
  select, sample, sample_nearest, sample_cubic,
};
// clang-format on

MILLRACE_FN constexpr int operand_count(Operation operation) {
  if (operation < Operation::table) return 0;
  if (operation < Operation::add) return 1;
  return operation < Operation::select ? 2 : 3;
}

MILLRACE_FN constexpr bool is_sample(Operation operation) { return operation >= Operation::sample; }

MILLRACE_FN constexpr bool is_random(Operation operation) {
  return operation == Operation::rand || operation == Operation::randn ||
         operation == Operation::poisson || operation == Operation::binomial;
}

/// Whether the operation's value follows from its operands, and from a table that it may have.
MILLRACE_FN constexpr bool is_pure(Operation operation) {
  return operand_count(operation) > 0 && !is_sample(operation) && !is_random(operation);
}

/// The value of an operation that depends on its operands alone. Comparisons give 1 or 0.
MILLRACE_FN double apply(Operation operation, const double* operands) {
  const double a = operands[0];
  const double b = operand_count(operation) > 1 ? operands[1] : 0;
  // clang-format off
  switch (operation) {
    case Operation::negate:        return -a;
    case Operation::abs:           return std::fabs(a);
    case Operation::sign:          return sign_of(a);
    case Operation::floor:         return std::floor(a);
    case Operation::ceil:          return std::ceil(a);
    case Operation::round:         return std::round(a);
    case Operation::sqrt:          return std::sqrt(a);
    case Operation::cbrt:          return std::cbrt(a);
    case Operation::exp:           return std::exp(a);
    case Operation::log:           return std::log(a);
    case Operation::log2:          return std::log2(a);
    case Operation::log10:         return std::log10(a);
    case Operation::sin:           return std::sin(a);
    case Operation::cos:           return std::cos(a);
    case Operation::tan:           return std::tan(a);
    case Operation::asin:          return std::asin(a);
    case Operation::acos:          return std::acos(a);
    case Operation::atan:          return std::atan(a);
    case Operation::sinh:          return std::sinh(a);
    case Operation::cosh:          return std::cosh(a);
    case Operation::tanh:          return std::tanh(a);
    case Operation::erf:           return std::erf(a);
    case Operation::erfc:          return std::erfc(a);
    case Operation::bernoulli:     return bernoulli_of(a);
    case Operation::bernoulli_slope: return bernoulli_slope_of(a);
    case Operation::add:           return a + b;
    case Operation::subtract:      return a - b;
    case Operation::multiply:      return a * b;
    case Operation::divide:        return a / b;
    case Operation::power:         return b == 2 ? a * a : std::pow(a, b);
    case Operation::min:           return least(a, b);
    case Operation::max:           return greatest(a, b);
    case Operation::mod:           return floored_mod(a, b);
    case Operation::atan2:         return std::atan2(a, b);
    case Operation::hypot:         return std::hypot(a, b);
    case Operation::less:          return a < b ? 1 : 0;
    case Operation::less_equal:    return a <= b ? 1 : 0;
    case Operation::greater:       return a > b ? 1 : 0;
    case Operation::greater_equal: return a >= b ? 1 : 0;
    case Operation::equal:         return a == b ? 1 : 0;
    case Operation::not_equal:     return a != b ? 1 : 0;
    case Operation::select:        return a != 0 ? b : operands[2];
    default:                       return NAN;
  }
  // clang-format on
}

}  // namespace millrace::formula
