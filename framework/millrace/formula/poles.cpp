// Finds a / (exp(a) - 1) however it is written: with its signs turned, with constants inside and
// outside, and among other factors, as in the Goldman-Hodgkin-Katz current.
#include <algorithm>
#include <millrace/formula/graph.hpp>
#include <optional>

namespace millrace::formula {
namespace {

/// How far a term is taken apart. It bounds the work for each one.
constexpr int deepest = 7;
constexpr int constant_part = -1;

/// By term, or constant_part, its coefficient.
using Sum = std::map<int, double>;

void add_parts(const Graph& graph, int id, double scale, int depth, Sum& sum) {
  const Term& term = graph[id];
  const int a = term.operands[0];
  const int b = term.operands[1];
  const auto add = [&](int part, double factor) {
    add_parts(graph, part, scale * factor, depth + 1, sum);
  };
  const auto is = [&](Operation operation) {
    return term.operation == operation && depth < deepest;
  };
  if (graph.is_number(id)) {
    sum[constant_part] += scale * term.value;
  } else if (is(Operation::add) || is(Operation::subtract)) {
    add(a, 1);
    add(b, is(Operation::add) ? 1 : -1);
  } else if (is(Operation::negate)) {
    add(a, -1);
  } else if (is(Operation::multiply) && graph.is_number(a)) {
    add(b, graph[a].value);
  } else if ((is(Operation::multiply) || is(Operation::divide)) && graph.is_number(b)) {
    add(a, is(Operation::multiply) ? graph[b].value : 1 / graph[b].value);
  } else {
    sum[id] += scale;
  }
}

Sum parts_of(const Graph& graph, int id) {
  Sum sum{{constant_part, 0}};
  add_parts(graph, id, 1, 0, sum);
  return sum;
}

bool are_close(double a, double b) { return std::abs(a - b) <= 1e-12 * std::abs(b); }

/// a / b, if that is a constant and they are not.
std::optional<double> ratio_of(const Sum& a, const Sum& b) {
  if (a.size() != b.size() || a.size() < 2) return std::nullopt;
  const double ratio = a.rbegin()->second / b.rbegin()->second;
  const bool agrees = std::ranges::equal(a, b, [&](const auto& mine, const auto& theirs) {
    return mine.first == theirs.first && are_close(mine.second, ratio * theirs.second);
  });
  return agrees && std::isnormal(ratio) ? std::optional(ratio) : std::nullopt;
}

struct Factors {
  std::vector<int> above;
  std::vector<int> below;
  double scale = 1;

  void add(const Graph& graph, int id, bool is_below = false, int depth = 0) {
    const Term& term = graph[id];
    const bool divides = term.operation == Operation::divide;
    if (graph.is_number(id)) {
      scale = is_below ? scale / term.value : scale * term.value;
    } else if (depth < deepest && term.operation == Operation::negate) {
      scale = -scale;
      add(graph, term.operands[0], is_below, depth + 1);
    } else if (depth < deepest && (divides || term.operation == Operation::multiply)) {
      add(graph, term.operands[0], is_below, depth + 1);
      add(graph, term.operands[1], is_below != divides, depth + 1);
    } else {
      (is_below ? below : above).push_back(id);
    }
  }

  int product(Graph& graph) const {
    int result = graph.number(scale);
    for (const int factor : above) result = graph.make(Operation::multiply, result, factor);
    for (const int factor : below) result = graph.make(Operation::divide, result, factor);
    return result;
  }
};

/// Of c (exp(a) - 1), a and c.
std::optional<std::pair<int, double>> as_exp_less_one(const Graph& graph, int id) {
  const Sum sum = parts_of(graph, id);
  const auto [part, coefficient] = *sum.rbegin();
  if (sum.size() != 2 || graph[part].operation != Operation::exp || coefficient == 0 ||
      !are_close(-sum.at(constant_part), coefficient))
    return std::nullopt;
  return std::pair(graph[part].operands[0], coefficient);
}

/// Divides `all` by `exponent`, if that cancels one of its factors.
bool cancel(const Graph& graph, Factors& all, int exponent) {
  Factors own;
  own.add(graph, exponent);
  for (auto mine = own.above.begin(); mine != own.above.end(); ++mine) {
    for (auto theirs = all.above.begin(); theirs != all.above.end(); ++theirs) {
      const auto ratio = ratio_of(parts_of(graph, *theirs), parts_of(graph, *mine));
      if (!ratio) continue;
      own.above.erase(mine);
      all.above.erase(theirs);
      all.scale *= *ratio / own.scale;
      all.above.insert(all.above.end(), own.below.begin(), own.below.end());
      all.below.insert(all.below.end(), own.above.begin(), own.above.end());
      return true;
    }
  }
  return false;
}

}  // namespace

int without_removable_pole(Graph& graph, int term) {
  const Operation operation = graph[term].operation;
  if (operation != Operation::multiply && operation != Operation::divide) return term;
  Factors all;
  all.add(graph, term);
  constexpr std::size_t most_factors = 24;
  if (all.above.size() + all.below.size() > most_factors) return term;
  for (std::size_t i = 0; i < all.below.size(); ++i) {
    const auto pole = as_exp_less_one(graph, all.below[i]);
    if (!pole || !cancel(graph, all, pole->first)) continue;
    all.below.erase(all.below.begin() + static_cast<std::ptrdiff_t>(i));
    all.above.push_back(graph.make(Operation::bernoulli, pole->first));
    all.scale /= pole->second;
    return all.product(graph);
  }
  return term;
}

}  // namespace millrace::formula
