#include <fmt/format.h>

#include <algorithm>
#include <millrace/core/error.hpp>
#include <millrace/formula/cell_program.hpp>
#include <set>

namespace millrace::formula {

std::optional<int> ProgramScope::find(const std::string& name) const {
  const auto found = std::ranges::find(fields, name, &FieldName::name);
  return found == fields.end() ? std::nullopt
                               : std::optional(static_cast<int>(found - fields.begin()));
}

int CellProgram::stored(int field, const Cell& offset) {
  const auto [place, is_new] = read_numbers_.try_emplace({field, offset[0], offset[1], offset[2]},
                                                         static_cast<int>(reads.size()));
  if (is_new) reads.push_back({field, offset});
  return graph.leaf(Operation::variable, place->second);
}

int CellProgram::read(int field, const Cell& offset) {
  const FieldName& own = scope.fields.at(field);
  const int scaled =
      graph.make(Operation::multiply, graph.number(own.scale), stored(field, offset));
  return graph.make(Operation::add, graph.number(own.offset), scaled);
}

int CellProgram::leaf(const Node& node) {
  return graph.leaf(node.operation, is_random(node.operation) ? new_draw() : 0);
}

int CellProgram::new_draw() {
  draws.push_back({draw_count_++, {}});
  return static_cast<int>(draws.size()) - 1;
}

int CellProgram::time_step() {
  uses_time_step = true;
  return scope.adapts_time_step ? graph.leaf(Operation::parameter, time_step_parameter)
                                : graph.number(scope.time_step);
}

int CellProgram::reduce(const Reduction& reduction) {
  const Index index = std::ranges::find(reductions, reduction) - reductions.begin();
  if (index == most_reductions)
    throw InputError(fmt::format("a kernel takes at most {} sums, means and extremes. Split it up.",
                                 most_reductions));
  if (index == std::ssize(reductions)) reductions.push_back(reduction);
  return graph.leaf(Operation::parameter, static_cast<double>(first_reduction + index));
}

CellProgram CellProgram::reduction_program(int index) const {
  CellProgram result = *this;
  int term = reductions.at(index).term;
  if (scope.solid) {
    const int neutral = result.graph.number(reductions[index].is_sum ? 0 : -HUGE_VAL);
    term = result.graph.make(Operation::select, result.read(*scope.solid), neutral, term);
  }
  result.updates = {{static_cast<int>(scope.fields.size()), term}};
  result.scope.fields.push_back({"reduced"});
  result.reductions.clear();
  result.rates.clear();
  result.order_terms();
  return result;
}

void CellProgram::complete(std::optional<int> skips) {
  std::vector<int> conditions;
  if (skips) conditions.push_back(*skips);
  if (scope.solid) conditions.push_back(read(*scope.solid));
  for (std::vector<Write>* const writes : {&updates, &diagnostics}) {
    for (Write& write : *writes) {
      for (const int condition : conditions)
        write.term = graph.make(Operation::select, condition, stored(write.field, {}), write.term);
    }
  }
  for (Rate& rate : rates) {
    for (const int condition : conditions)
      rate.term = graph.make(Operation::select, condition, graph.number(0), rate.term);
    const int change = graph.make(Operation::multiply, time_step(), rate.term);
    updates.push_back({rate.field, graph.make(Operation::add, stored(rate.field, {}), change)});
  }
  order_terms();
}

void CellProgram::order_terms() {
  inputs.clear();
  outputs.clear();
  const auto order_of = [&](const std::vector<Write>& writes) {
    std::vector<int> results;
    for (const Write& write : writes) {
      results.push_back(write.term);
      outputs.push_back(write.field);
    }
    return graph.needed_for(results);
  };
  update_order = order_of(updates);
  diagnostic_order = order_of(diagnostics);
  list_fields();

  std::set<int> all(inputs.begin(), inputs.end());
  all.insert(outputs.begin(), outputs.end());
  if (all.size() > most_fields || sampled.size() > most_sampled) {
    throw InputError(fmt::format(
        "this uses {} fields and samples {}, and the limits are {} and {}. Split it up.",
        all.size(), sampled.size(), most_fields, most_sampled));
  }
}

void CellProgram::list_fields() {
  std::set<int> read_fields;
  std::set<Sampled> sampled_fields;
  radius = 0;
  neighbour_fields_.clear();
  for (const std::vector<int>* const order : {&update_order, &diagnostic_order}) {
    for (const int id : *order) {
      if (is_sample(graph[id].operation))
        sampled_fields.insert({graph[id].which(), graph[id].operation});
      if (graph[id].operation != Operation::variable) continue;
      const Read& own = reads[graph[id].which()];
      read_fields.insert(own.field);
      for (const int cells : own.offset.entries) radius = std::max(radius, std::abs(cells));
      if (own.offset != Cell{}) neighbour_fields_.push_back(own.field);
    }
  }
  used_fields = read_fields;
  for (const Sampled& each : sampled_fields) used_fields.insert(each.field);
  reach = radius;
  for (int i = 0; i < std::ssize(reductions); ++i) {
    CellProgram part = reduction_program(i);
    used_fields.merge(part.used_fields);
    reach = std::max(reach, part.reach);
  }
  // Inputs that are also outputs come first and in the same order, which fused steps rely on.
  for (const int field : outputs) {
    if (read_fields.erase(field) > 0) inputs.push_back(field);
  }
  inputs.insert(inputs.end(), read_fields.begin(), read_fields.end());
  sampled.assign(sampled_fields.begin(), sampled_fields.end());
}

bool CellProgram::reads_neighbours_of(int field) const {
  return std::ranges::count(neighbour_fields_, field) > 0;
}

bool CellProgram::writes_to_spare(int field) const {
  return radius > 0 && (reads_neighbours_of(field) || is_autonomous());
}

bool CellProgram::uses(const std::function<bool(Operation)>& test) const {
  return std::ranges::any_of(update_order, [&](int id) { return test(graph[id].operation); });
}

bool CellProgram::is_autonomous() const {
  return inputs == outputs && sampled.empty() && diagnostics.empty() && !has_stages() &&
         !uses([](Operation own) {
           return own == Operation::t || own == Operation::parameter || is_random(own);
         });
}

}  // namespace millrace::formula
