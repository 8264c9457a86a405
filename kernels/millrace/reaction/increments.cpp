#include <algorithm>
#include <map>
#include <millrace/reaction/increments.hpp>
#include <optional>

namespace millrace::reaction {
namespace {

class IncrementBuilder {
  using enum formula::Operation;

 public:
  IncrementBuilder(formula::Graph& graph, int step)
      : graph_(graph), step_(step), zero_(graph.number(0)), one_(graph.number(1)) {}

  /// The increment is f (exp(a dt) - 1) / a, for the rate f and its slope a. `most_exponent` limits
  /// a dt.
  int exponential(const StateTerms& state, std::optional<double> most_exponent) {
    int exponent = step_times_slope(state.rate, state.value);
    if (most_exponent) exponent = make(min, exponent, graph_.number(*most_exponent));
    const int change = make(divide, make(multiply, step_, state.rate), make(bernoulli, exponent));
    // A state at rest stays there, even where the exponential overflows.
    return make(select, state.rate, change, zero_);
  }

  int of_lone_state(const StateTerms& state) {
    const int slope = derivative(graph_, state.rate, state.value);
    if (terms_depending_on(graph_, slope, state.value).empty())
      return exponential(state, std::nullopt);
    // A slope that changes with the state says little about the end of a step of fast growth.
    int change = exponential(state, 0.5);
    if (!is_cheap(state)) return change;
    change = make(select, crosses_zero(state, change), make(negate, state.value), change);
    // If the rate has changed sign at the end, step to where the chord between the two is zero.
    const int end_rate = rate_at(state, make(add, state.value, change));
    const int overshoots = make(less, make(multiply, make(sign, state.rate), end_rate), zero_);
    const int share = make(divide, state.rate, make(subtract, state.rate, end_rate));
    return make(select, overshoots, make(multiply, change, share), change);
  }

  /// Solves (1 - theta dt J) change = dt f. Theta is fitted so that a single reversible reaction is
  /// exact. It is 1/2 for a short step, and tends to 1 for a stiff one.
  std::vector<int> implicit(const std::vector<StateTerms>& group) {
    const std::size_t size = group.size();
    std::vector<std::vector<int>> rows(size);
    int stiffness = zero_;
    for (std::size_t i = 0; i < size; ++i) {
      for (const StateTerms& other : group)
        rows[i].push_back(step_times_slope(group[i].rate, other.value));
      stiffness = minus(stiffness, rows[i][i]);
    }
    const int theta = make(
        select, make(less, make(abs, stiffness), graph_.number(0.1)),
        make(add, graph_.number(0.5), make(divide, stiffness, graph_.number(12))),
        make(divide, make(subtract, make(bernoulli, make(negate, stiffness)), one_), stiffness));
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j < size; ++j)
        rows[i][j] = minus(i == j ? one_ : zero_, times(theta, rows[i][j]));
      rows[i].push_back(make(multiply, step_, group[i].rate));
    }
    for (std::size_t i = 0; i < size; ++i) {
      // Fast growth would make the matrix singular.
      const int inverse = make(divide, one_, make(max, rows[i][i], graph_.number(0.5)));
      for (std::size_t j = i + 1; j <= size; ++j) rows[i][j] = times(rows[i][j], inverse);
      for (std::size_t below = i + 1; below < size; ++below) {
        for (std::size_t j = i + 1; j <= size; ++j)
          rows[below][j] = minus(rows[below][j], times(rows[below][i], rows[i][j]));
      }
    }
    std::vector<int> changes(size);
    for (std::size_t i = size; i-- > 0;) {
      changes[i] = rows[i][size];
      for (std::size_t j = i + 1; j < size; ++j)
        changes[i] = minus(changes[i], times(rows[i][j], changes[j]));
    }
    return changes;
  }

  /// Gives the sum's last state the change that keeps the sum to round-off.
  void keep(const KeptSum& sum, std::vector<int>& changes) {
    int change = times(step_, sum.rate);
    for (int state = 0; state < std::ssize(changes); ++state) {
      if (state != sum.last_state)
        change = minus(change, times(graph_.number(sum.weights[state]), changes[state]));
    }
    changes[sum.last_state] = change;
  }

  /// Shortens all changes of a group alike, which keeps its sums, until no state crosses zero.
  void keep_positive(const std::vector<StateTerms>& states, const std::vector<int>& group,
                     std::vector<int>& changes) {
    int share = one_;
    for (const int i : group) {
      if (!is_cheap(states[i])) continue;
      // A state is used up entirely only in the limit, so that round-off cannot make it negative.
      const int most =
          make(divide, make(multiply, graph_.number(-0.999), states[i].value), changes[i]);
      share = make(select, crosses_zero(states[i], changes[i]), make(min, share, most), share);
    }
    for (const int i : group) changes[i] = times(share, changes[i]);
  }

 private:
  int make(formula::Operation operation, int a, int b = -1, int c = -1) {
    return graph_.make(operation, a, b, c);
  }
  // These two fold the zeros of a sparse matrix, which Graph::make does not.
  int times(int a, int b) {
    return graph_.is_number(a, 0) || graph_.is_number(b, 0) ? zero_ : make(multiply, a, b);
  }
  int minus(int a, int b) {
    return graph_.is_number(a, 0) && !graph_.is_number(b, 0) ? make(negate, b)
                                                             : make(subtract, a, b);
  }

  /// It is 0 where the slope is not finite, as for sqrt at 0.
  int step_times_slope(int rate, int value) {
    const int slope = make(multiply, step_, derivative(graph_, rate, value));
    return make(select, make(less, make(abs, slope), graph_.number(1e30)), slope, zero_);
  }

  /// Whether the rate is quick to evaluate again. That of a heart cell's voltage is not.
  bool is_cheap(const StateTerms& state) const {
    return terms_depending_on(graph_, state.rate, state.value).size() <= 40;
  }

  /// The state's rate with another term in place of its value.
  int rate_at(const StateTerms& state, int value) {
    std::map<int, int> replaced{{state.value, value}};
    const auto now = [&](int id) { return replaced.contains(id) ? replaced[id] : id; };
    for (const int id : terms_depending_on(graph_, state.rate, state.value)) {
      const formula::Term term = graph_[id];
      if (id == state.value) continue;
      const auto [a, b, c] = term.operands;
      const int copy = term.operation == table
                           ? graph_.look_up(graph_.tables()[term.which()], now(a))
                           : make(term.operation, now(a), now(b), now(c));
      replaced[id] = copy;
    }
    return now(state.rate);
  }

  /// Whether the change takes a positive state below zero, although its rate would stop it there.
  int crosses_zero(const StateTerms& state, int change) {
    const int crosses = make(select, make(greater, state.value, zero_),
                             make(less, make(add, state.value, change), zero_), zero_);
    return make(select, make(greater_equal, rate_at(state, zero_), zero_), crosses, zero_);
  }

  formula::Graph& graph_;
  int step_;
  int zero_;
  int one_;
};

}  // namespace

int rush_larsen_increment(formula::Graph& graph, const StateTerms& state, int step) {
  return IncrementBuilder(graph, step).exponential(state, std::nullopt);
}

std::vector<int> safe_increments(formula::Graph& graph, const std::vector<StateTerms>& states,
                                 int step) {
  // The solve takes a third of the cube of this in operations.
  constexpr std::size_t most_implicit = 24;
  const Couplings couplings = find_couplings(graph, states);
  IncrementBuilder builder(graph, step);
  std::vector<int> changes(states.size());
  for (const std::vector<int>& group : couplings.groups) {
    std::vector<StateTerms> members;
    members.reserve(group.size());
    for (const int state : group) members.push_back(states[state]);
    const bool is_implicit = group.size() > 1 && group.size() <= most_implicit;
    const std::vector<int> together = is_implicit ? builder.implicit(members) : std::vector<int>{};
    for (std::size_t i = 0; i < group.size(); ++i)
      changes[group[i]] = is_implicit ? together[i] : builder.of_lone_state(members[i]);
  }
  for (const KeptSum& sum : couplings.sums) builder.keep(sum, changes);
  for (const std::vector<int>& group : couplings.groups) {
    if (group.size() > 1) builder.keep_positive(states, group, changes);
  }
  return changes;
}

}  // namespace millrace::reaction
