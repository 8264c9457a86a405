#include <algorithm>
#include <millrace/formula/interval.hpp>
#include <numbers>

namespace millrace::formula {
namespace {

constexpr Interval unknown_range{NAN, NAN};

Interval hull_of(const Interval& a, const Interval& b) {
  return {least(a.low, b.low), greatest(a.high, b.high)};
}

bool holds_zero(const Interval& a) { return !(a.low > 0 || a.high < 0); }

Interval magnitudes_in(const Interval& a) {
  const double largest = greatest(std::abs(a.low), std::abs(a.high));
  return {holds_zero(a) ? least(0.0, largest) : least(std::abs(a.low), std::abs(a.high)), largest};
}

/// The range of an operation that is monotonic in each operand.
Interval range_at_corners(Operation operation, const Interval& a, const Interval& b = {0, 0}) {
  Interval range{HUGE_VAL, -HUGE_VAL};
  for (const double first : {a.low, a.high}) {
    for (const double second : {b.low, b.high}) {
      const std::array operands{first, second, 0.0};
      const double value = apply(operation, operands.data());
      range = hull_of(range, {value, value});
    }
  }
  return range;
}

Interval range_of_power(const Interval& base, const Interval& exponent) {
  const double whole = exponent.low == exponent.high ? exponent.low : NAN;
  if (std::fmod(whole, 2) == 0)
    return range_at_corners(Operation::power, magnitudes_in(base), exponent);
  return std::fmod(whole, 2) == 1 || base.low >= 0
             ? range_at_corners(Operation::power, base, exponent)
             : unknown_range;
}

/// Neither the sine nor the cosine has a slope above 1.
Interval range_of_wave(Operation operation, const Interval& a) {
  const double middle = (a.low + a.high) / 2;
  const double value = range_at_corners(operation, {middle, middle}).low;
  return {greatest(value - (a.high - middle), -1.0), least(value + (a.high - middle), 1.0)};
}

bool is_equality_known(const Interval& a, const Interval& b) {
  return a.high < b.low || b.high < a.low || (a.low == a.high && b.low == b.high);
}

Interval range_of(Operation operation, const Interval& a, const Interval& b) {
  using enum Operation;
  // clang-format off
  switch (operation) {
    case negate: case sign: case floor: case ceil: case round: case sqrt: case cbrt: case exp:
    case log: case log2: case log10: case asin: case acos: case atan: case sinh: case tanh:
    case erf: case erfc: case add: case subtract: case multiply: case min: case max:
    case less: case less_equal: case greater: case greater_equal:
                                     return range_at_corners(operation, a, b);
    case abs: case cosh: case hypot: return range_at_corners(operation, magnitudes_in(a), magnitudes_in(b));
    case sin: case cos:              return range_of_wave(operation, a);
    case divide:                     return holds_zero(b) ? unknown_range : range_at_corners(operation, a, b);
    case power:                      return range_of_power(a, b);
    case mod:                        return b.low > 0 ? Interval{0, b.high} : unknown_range;
    case atan2:                      return {-std::numbers::pi, std::numbers::pi};
    case equal: case not_equal:      return is_equality_known(a, b) ? range_at_corners(operation, a, b) : Interval{0, 1};
    default:                         return unknown_range;
  }
  // clang-format on
}

}  // namespace

Interval range_over(const Node& node, const std::array<Interval, 3>& box) {
  if (node.operation == Operation::number) return {node.value, node.value};
  if (node.operation >= Operation::x && node.operation <= Operation::z)
    return box.at(static_cast<int>(node.operation) - static_cast<int>(Operation::x));
  if (node.operands.empty()) return unknown_range;

  const Interval a = range_over(node.operands[0], box);
  if (node.operation == Operation::select) {
    if (!holds_zero(a)) return range_over(node.operands[1], box);
    const Interval otherwise = range_over(node.operands[2], box);
    return a.low == 0 && a.high == 0 ? otherwise
                                     : hull_of(range_over(node.operands[1], box), otherwise);
  }
  const Interval b = node.operands.size() > 1 ? range_over(node.operands[1], box) : Interval{0, 0};
  if (std::isunordered(a.low, a.high) || std::isunordered(b.low, b.high)) return unknown_range;
  const Interval range = range_of(node.operation, a, b);
  return std::isunordered(range.low, range.high) ? unknown_range : range;
}

}  // namespace millrace::formula
