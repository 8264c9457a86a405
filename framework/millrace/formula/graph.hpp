// Formula trees merged into one graph, in which each common sub-expression appears once.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <millrace/formula/tree.hpp>

namespace millrace::formula {

/// A node of the graph. Its operands are the indices of earlier terms.
struct Term {
  Operation operation;
  /// A number's value, or else the index of the variable, parameter, sampled field, table or draw.
  double value = 0;
  std::array<int, 3> operands{-1, -1, -1};

  int which() const { return static_cast<int>(value); }
};

/// Methods that return a term reuse an equal term if there is one, and fold constants. They throw
/// InputError beyond `most_terms`.
class Graph {
 public:
  static constexpr int most_terms = 20'000;
  /// Gives the term for each leaf of a tree that is not a number.
  using Leaves = std::function<int(const Node&)>;

  int number(double value) { return leaf(Operation::number, value); }
  int leaf(Operation operation, double value = 0) { return insert({operation, value}); }
  int make(Operation operation, int a, int b = -1, int c = -1);
  /// Adds the term as it is, with no folding.
  int insert(const Term& term);
  int look_up(Table table, int argument);
  /// Adds a whole tree, and rewrites its removable poles.
  int add(const Node& tree, const Leaves& leaves);

  const Term& operator[](int term) const { return terms_[term]; }
  int size() const { return static_cast<int>(terms_.size()); }
  const std::vector<Table>& tables() const { return tables_; }
  bool is_number(int term) const { return terms_[term].operation == Operation::number; }
  bool is_number(int term, double value) const {
    return is_number(term) && terms_[term].value == value;
  }

  /// The results and every term that they depend on, in an order of evaluation.
  std::vector<int> needed_for(const std::vector<int>& results) const;
  /// For each term, whether it depends on nothing but time and parameters. Such terms are computed
  /// in FP64.
  std::vector<bool> time_only_terms() const;
  /// Sets `values` for the terms in `order`. `other(term, operands)` evaluates those that are
  /// not pure.
  template <class Other>
  void evaluate(const std::vector<int>& order, double* values, const Other& other) const {
    for (const int id : order) {
      const Term& term = terms_[id];
      double operands[3]{};
      for (int i = 0; i < operand_count(term.operation); ++i)
        operands[i] = values[term.operands[i]];
      if (term.operation == Operation::number) {
        values[id] = term.value;
      } else if (term.operation == Operation::table) {
        values[id] = interpolate(tables_[term.which()], operands[0]);
      } else if (!is_pure(term.operation)) {
        values[id] = other(term, operands);
      } else {
        values[id] = apply(term.operation, operands);
      }
    }
  }

 private:
  static double interpolate(const Table& table, double argument);
  int integer_power(int base, int exponent);

  std::vector<Term> terms_;
  std::vector<Table> tables_;
  std::map<std::tuple<Operation, unsigned long long, std::array<int, 3>>, int> known_;
};

/// The symbolic derivative of a term with respect to a leaf. Step functions such as floor have the
/// derivative 0. Throws InputError for a sample that depends on the leaf.
int derivative(Graph& graph, int term, int leaf);

/// Rewrites a product or quotient that has the factor a / (exp(a) - 1), up to constants, so that it
/// is finite and accurate near a = 0. Returns any other term unchanged.
int without_removable_pole(Graph& graph, int term);

}  // namespace millrace::formula
