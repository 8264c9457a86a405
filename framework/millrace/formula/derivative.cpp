#include <millrace/core/error.hpp>
#include <millrace/formula/graph.hpp>
#include <numbers>

namespace millrace::formula {
namespace {

/// Wraps a term in operators, so that the rules of differentiation read like the maths. Unlike
/// Graph::make, it folds 0 * a to 0.
struct Expression {
  Graph* graph;
  int id;

  bool is_zero() const { return graph->is_number(id, 0); }
  Expression constant(double value) const { return {graph, graph->number(value)}; }
  Expression of(Operation operation, int b = -1, int c = -1) const {
    return {graph, graph->make(operation, id, b, c)};
  }
  Expression choose(Expression a, Expression b) const {
    return a.id == b.id ? a : of(Operation::select, a.id, b.id);
  }

  Expression operator-() const { return of(Operation::negate); }
  Expression operator+(Expression b) const { return of(Operation::add, b.id); }
  Expression operator-(Expression b) const {
    return is_zero() ? -b : of(Operation::subtract, b.id);
  }
  Expression operator*(Expression b) const {
    return is_zero() || b.is_zero() ? constant(0) : of(Operation::multiply, b.id);
  }
  Expression operator/(Expression b) const {
    return is_zero() ? *this : of(Operation::divide, b.id);
  }
};

/// The derivative of a piecewise linear table, which is a step function.
Table slopes_of(const Table& table) {
  Table slopes{{table.front().argument, 0}};
  for (std::size_t i = 1; i < table.size(); ++i) {
    const TableRow& low = table[i - 1];
    if (low.argument == table[i].argument) continue;
    const double slope = (table[i].value - low.value) / (table[i].argument - low.argument);
    slopes.insert(slopes.end(), {{low.argument, slope}, {table[i].argument, slope}});
  }
  slopes.push_back({table.back().argument, 0});
  return slopes;
}

/// The derivative of f = operation(a) with respect to a.
Expression slope_of(const Term& term, Expression f, Expression a) {
  using Op = Operation;
  const Expression one = a.constant(1);
  const auto gaussian = [&] {
    return a.constant(2 * std::numbers::inv_sqrtpi) * (-(a * a)).of(Op::exp);
  };
  // clang-format off
  switch (term.operation) {
    case Op::table:     return {a.graph, a.graph->look_up(slopes_of(a.graph->tables()[term.which()]), a.id)};
    case Op::negate:    return -one;
    case Op::abs:       return a.of(Op::sign);
    case Op::sqrt:      return a.constant(0.5) / f;
    case Op::cbrt:      return a.constant(1.0 / 3) / (f * f);
    case Op::exp:       return f;
    case Op::log:       return one / a;
    case Op::log2:      return a.constant(std::numbers::log2e) / a;
    case Op::log10:     return a.constant(std::numbers::log10e) / a;
    case Op::sin:       return a.of(Op::cos);
    case Op::cos:       return -a.of(Op::sin);
    case Op::tan:       return one + f * f;
    case Op::asin:      return one / (one - a * a).of(Op::sqrt);
    case Op::acos:      return -one / (one - a * a).of(Op::sqrt);
    case Op::atan:      return one / (one + a * a);
    case Op::sinh:      return a.of(Op::cosh);
    case Op::cosh:      return a.of(Op::sinh);
    case Op::tanh:      return one - f * f;
    case Op::erf:       return gaussian();
    case Op::erfc:      return -gaussian();
    case Op::bernoulli: return a.of(Op::bernoulli_slope);
    case Op::bernoulli_slope: throw InputError("a removable pole has only a first derivative here.");
    default:            return a.constant(0);
  }
  // clang-format on
}

/// The derivative of f = operation(a, b), given the derivatives da and db of its operands.
Expression rule_of(Operation operation, Expression f, Expression a, Expression b, Expression da,
                   Expression db) {
  using Op = Operation;
  // clang-format off
  switch (operation) {
    case Op::add:      return da + db;
    case Op::subtract: return da - db;
    case Op::multiply: return da * b + a * db;
    case Op::divide:   return (da - f * db) / b;
    case Op::power:    return da * b * a.of(Op::power, (b - a.constant(1)).id) + db * f * a.of(Op::log);
    case Op::min:      return b.of(Op::less, a.id).choose(db, da);
    case Op::max:      return b.of(Op::greater, a.id).choose(db, da);
    case Op::mod:      return da - db * (a / b).of(Op::floor);
    case Op::atan2:    return (da * b - a * db) / (a * a + b * b);
    case Op::hypot:    return (da * a + db * b) / f;
    default:           return a.constant(0);
  }
  // clang-format on
}

}  // namespace

int derivative(Graph& graph, int term, int leaf) {
  const Expression zero{&graph, graph.number(0)};
  const std::vector<int> order = graph.needed_for({term});
  std::vector<Expression> slopes(term + 1, zero);
  for (const int id : order) {
    const Term own = graph[id];
    const auto operand = [&](int i) { return Expression{&graph, own.operands.at(i)}; };
    const auto slope = [&](int i) {
      return own.operands.at(i) < 0 ? zero : slopes[own.operands.at(i)];
    };
    if (id == leaf) slopes[id] = zero.constant(1);
    if (slope(0).is_zero() && slope(1).is_zero() && slope(2).is_zero()) continue;
    if (is_sample(own.operation)) throw InputError("a sample has no derivative.");
    if (own.operation == Operation::select) {
      slopes[id] = operand(0).choose(slope(1), slope(2));
    } else if (operand_count(own.operation) == 1) {
      slopes[id] = slope_of(own, {&graph, id}, operand(0)) * slope(0);
    } else {
      slopes[id] = rule_of(own.operation, {&graph, id}, operand(0), operand(1), slope(0), slope(1));
    }
    if (slopes[id].is_zero()) slopes[id] = zero;  // turns -0 into 0
  }
  return slopes[term].id;
}

}  // namespace millrace::formula
