#include <millrace/formula/stages.hpp>

namespace millrace::formula {

const std::vector<std::string>& names_of(TimeScheme) {
  static const std::vector<std::string> names{"euler", "rk2", "rk3", "rk4"};
  return names;
}

// rk2 and rk3 are the schemes of Shu & Osher (J. Comput. Phys. 77, 1988), in Butcher's form. That
// form keeps the whole change of a step apart from the value, so it can be summed with
// compensation.
const std::vector<StageWeights>& stages_of(TimeScheme scheme) {
  static const std::array<std::vector<StageWeights>, 4> stages{
      {{{0, 0, 1, 0}},
       {{0, 0, 1, 1}, {1, 0.5, 0.5, 0}},
       {{0, 0, 1, 1}, {1, 0.25, 0.25, 1}, {0.5, 1.0 / 6, 2.0 / 3, 0}},
       {{0, 0, 0.5, 1}, {0.5, 0, 0.5, 2}, {0.5, 0, 1, 2}, {1, 1.0 / 6, 1.0 / 6, 0}}}};
  return stages.at(static_cast<std::size_t>(scheme));
}

CellProgram CellProgram::stage_program() const {
  using enum Operation;
  CellProgram result = *this;
  Graph& terms = result.graph;
  const auto given = [&](Parameter which) { return terms.leaf(parameter, which); };
  const auto weighted = [&](Parameter which, int term) {
    return terms.make(multiply, given(which), term);
  };
  const auto new_field = [&](const std::string& name) {
    result.scope.fields.push_back({name});
    return static_cast<int>(result.scope.fields.size()) - 1;
  };
  result.updates.clear();
  for (const auto& [field, rate, remainder] : rates) {
    const int start_field = new_field(scope.fields[field].name + "_start");
    const int sum_field = new_field(scope.fields[field].name + "_rates");
    const int start = terms.make(select, given(is_first_stage), result.stored(field, {}),
                                 result.stored(start_field, {}));
    const int sum =
        terms.make(select, given(is_first_stage), terms.number(0), result.stored(sum_field, {}));
    int change = terms.make(multiply, result.time_step(),
                            terms.make(add, weighted(of_sum, sum), weighted(of_rate, rate)));
    const int carried = remainder ? result.stored(*remainder, {}) : terms.number(0);
    change = terms.make(add, change, carried);
    const int value = terms.make(add, start, change);
    result.updates.insert(result.updates.end(),
                          {{field, value},
                           {start_field, start},
                           {sum_field, terms.make(add, sum, weighted(into_sum, rate))}});
    if (!remainder) continue;
    const int lost = terms.make(subtract, change, terms.make(subtract, value, start));
    result.updates.push_back({*remainder, terms.make(select, given(is_last_stage), lost, carried)});
  }
  result.rates.clear();
  result.order_terms();
  return result;
}

}  // namespace millrace::formula
