#include <algorithm>
#include <bit>
#include <millrace/core/error.hpp>
#include <millrace/formula/graph.hpp>

namespace millrace::formula {

int Graph::insert(const Term& term) {
  std::array<int, 3> key = term.operands;
  const bool commutes = term.operation == Operation::add || term.operation == Operation::multiply;
  if (commutes && key[0] > key[1]) std::swap(key[0], key[1]);
  const auto [place, is_new] = known_.try_emplace(
      {term.operation, std::bit_cast<unsigned long long>(term.value), key}, size());
  if (!is_new) return place->second;
  if (size() == most_terms) {
    known_.erase(place);
    throw InputError("this comes to more than " + std::to_string(most_terms) +
                     " operations. Split it up.");
  }
  terms_.push_back(term);
  return size() - 1;
}

int Graph::integer_power(int base, int exponent) {
  if (exponent < 0) return make(Operation::divide, number(1), integer_power(base, -exponent));
  if (exponent < 2) return exponent == 0 ? number(1) : base;
  const int half = integer_power(base, exponent / 2);
  const int even = make(Operation::multiply, half, half);
  return exponent % 2 == 0 ? even : make(Operation::multiply, even, base);
}

// Simplifies only by identities that hold for infinities and NaN too, so 0 * a is not folded.
int Graph::make(Operation operation, int a, int b, int c) {
  const Term term{operation, 0, {a, b, c}};
  double values[3]{};
  bool is_constant = true;
  for (int i = 0; i < operand_count(operation); ++i) {
    is_constant &= is_number(term.operands[i]);
    values[i] = terms_[term.operands[i]].value;
  }
  if (is_constant) return number(apply(operation, values));
  switch (operation) {
    case Operation::negate:
      return terms_[a].operation == Operation::negate ? terms_[a].operands[0] : insert(term);
    case Operation::add:
    case Operation::multiply: {
      const double neutral = operation == Operation::add ? 0 : 1;
      return is_number(a, neutral) ? b : (is_number(b, neutral) ? a : insert(term));
    }
    case Operation::subtract:
      return is_number(b, 0) ? a : insert(term);
    case Operation::divide:
      return is_number(b, 1) ? a : insert(term);
    case Operation::power: {
      const bool is_whole =
          is_number(b) && values[1] == std::round(values[1]) && std::abs(values[1]) <= 8;
      return is_whole ? integer_power(a, static_cast<int>(values[1])) : insert(term);
    }
    case Operation::select:
      return is_number(a) ? (values[0] != 0 ? b : c) : insert(term);
    default:
      return insert(term);
  }
}

int Graph::look_up(Table table, int argument) {
  if (is_number(argument)) return number(interpolate(table, terms_[argument].value));
  tables_.push_back(std::move(table));
  return insert({Operation::table, static_cast<double>(tables_.size() - 1), {argument, -1, -1}});
}

int Graph::add(const Node& tree, const Leaves& leaves) {
  if (tree.operation == Operation::number) return number(tree.value);
  if (tree.operands.empty()) return leaves(tree);
  std::array<int, 3> operands{-1, -1, -1};
  for (std::size_t i = 0; i < tree.operands.size(); ++i)
    operands.at(i) = add(tree.operands[i], leaves);
  if (tree.operation == Operation::table) return look_up(tree.table, operands[0]);
  if (!is_pure(tree.operation)) return insert({tree.operation, tree.value, operands});
  return without_removable_pole(*this, make(tree.operation, operands[0], operands[1], operands[2]));
}

std::vector<bool> Graph::time_only_terms() const {
  std::vector<bool> time_only;
  const auto is_time_only = [&](int operand) { return operand < 0 || time_only[operand]; };
  time_only.reserve(terms_.size());
  for (const Term& term : terms_) {
    time_only.push_back(
        term.operation == Operation::number || term.operation == Operation::t ||
        term.operation == Operation::parameter ||
        (is_pure(term.operation) && std::ranges::all_of(term.operands, is_time_only)));
  }
  return time_only;
}

std::vector<int> Graph::needed_for(const std::vector<int>& results) const {
  std::vector<bool> is_needed(terms_.size());
  for (const int result : results) is_needed[result] = true;
  std::vector<int> order;
  for (int id = size() - 1; id >= 0; --id) {
    if (!is_needed[id]) continue;
    order.push_back(id);
    for (const int operand : terms_[id].operands) {
      if (operand >= 0) is_needed[operand] = true;
    }
  }
  return {order.rbegin(), order.rend()};
}

double Graph::interpolate(const Table& table, double argument) {
  if (std::isnan(argument)) return argument;
  if (argument <= table.front().argument) return table.front().value;
  const auto high = std::ranges::upper_bound(table, argument, {}, &TableRow::argument);
  if (high == table.end()) return table.back().value;
  const TableRow& low = high[-1];
  return low.value +
         (high->value - low.value) * (argument - low.argument) / (high->argument - low.argument);
}

}  // namespace millrace::formula
