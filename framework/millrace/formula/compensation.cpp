// Compensated summation for the updates of a CellProgram. FP32 has seven digits, so on 300 K it
// would drop any update below 0.00002 K.
#include <algorithm>
#include <millrace/formula/cell_program.hpp>

namespace millrace::formula {
namespace {

/// Whether the term is the leaf plus or minus other terms.
bool is_sum_with(const Graph& graph, int term, int leaf) {
  std::set<int> sums{leaf};
  for (const int id : graph.needed_for({term})) {
    const Term& own = graph[id];
    if ((own.operation == Operation::add || own.operation == Operation::subtract) &&
        (sums.contains(own.operands[0]) || sums.contains(own.operands[1])))
      sums.insert(id);
  }
  return sums.contains(term);
}

}  // namespace

std::vector<bool> CellProgram::double_terms() const {
  std::vector<bool> is_double = graph.time_only_terms();
  for (const int term : double_terms_) is_double[term] = true;
  return is_double;
}

// In value + change, only the additions need FP64. In any other form, such as (1 - a) * value, the
// change is hidden in the last digits, and the whole formula needs it.
void CellProgram::compute_in_double(int term, int own) {
  const Term node = graph[term];
  const auto needs_double = [&](int id) { return is_pure(graph[id].operation); };
  if (!needs_double(term) || !double_terms_.insert(term).second) return;
  if (node.operation == Operation::select) {
    for (const int branch : {node.operands[1], node.operands[2]}) compute_in_double(branch, own);
  } else if (node.operation == Operation::min || node.operation == Operation::max) {
    for (const int branch : {node.operands[0], node.operands[1]}) compute_in_double(branch, own);
  } else if (is_sum_with(graph, term, own)) {
    for (const int part : {node.operands[0], node.operands[1]}) {
      if (is_sum_with(graph, part, own)) compute_in_double(part, own);
    }
  } else {
    for (const int id : graph.needed_for({term})) {
      if (needs_double(id)) double_terms_.insert(id);
    }
  }
}

CellProgram CellProgram::compensated(const std::vector<int>& fields) const {
  CellProgram result = *this;
  Graph& terms = result.graph;
  const auto in_double = [&](Operation operation, int a, int b, int c = -1) {
    return *result.double_terms_.insert(terms.make(operation, a, b, c)).first;
  };
  for (const int field : fields) {
    const auto remainder = static_cast<int>(result.scope.fields.size());
    result.scope.fields.push_back({scope.fields[field].name + "_remainder"});
    if (has_stages()) {
      std::ranges::find(result.rates, field, &Rate::field)->remainder = remainder;
      continue;
    }
    Write& update = *std::ranges::find(result.updates, field, &Write::field);
    const int own = result.stored(field, {});
    result.compute_in_double(update.term, own);
    // A value that drops to a small part of itself must not inherit the remainder of the large one.
    const int has_dropped = terms.make(
        Operation::less, terms.make(Operation::abs, update.term),
        terms.make(Operation::multiply, terms.number(0.01), terms.make(Operation::abs, own)));
    const int carried =
        terms.make(Operation::select, has_dropped, terms.number(0), result.stored(remainder, {}));
    const int total = in_double(Operation::add, update.term, carried);
    // This term is not marked, so it rounds the total to the fields' precision.
    update.term = terms.make(Operation::max, total, total);
    const int lost = in_double(Operation::subtract, total, update.term);
    result.updates.push_back({remainder, lost});
  }
  result.order_terms();
  return result;
}

}  // namespace millrace::formula
