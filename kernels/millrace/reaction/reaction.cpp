#include <fmt/format.h>

#include <algorithm>
#include <millrace/core/error.hpp>
#include <millrace/reaction/increments.hpp>
#include <millrace/reaction/reaction.hpp>

namespace millrace::reaction {
namespace {

using formula::CellProgram;
using Op = formula::Operation;
using Kind = Symbol::Kind;

void require_among(const std::string& name, const Model& model, Kind kind, const char* what) {
  const std::vector<std::string> names = model.names_of(kind);
  if (std::ranges::count(names, name) > 0) return;
  throw InputError(
      fmt::format("{} has no {} \"{}\". {}", model.text().file, what, name, suggest(name, names)));
}

/// Builds a CellProgram, with a term for each symbol of the model.
class ProgramBuilder {
 public:
  ProgramBuilder(const ReactionSetup& setup, const formula::ProgramScope& scope)
      : program(scope), setup_(setup), model_(setup.model), terms_(model_.symbols().size()) {
    for (const auto& [name, value] : setup.parameters)
      require_among(name, model_, Kind::parameter, "parameter");
    program.fast_math = setup.fast_math;
    program.fingerprint = model_.fingerprint();
    for (int i = 0; i < std::ssize(terms_); ++i) {
      if (model_.symbols()[i].kind != Kind::intermediate) terms_[i] = term_for(model_.symbols()[i]);
    }
    for (const int i : model_.order()) {
      locating_errors(i, [&] {
        terms_[i] = program.graph.add(model_.symbols()[i].formula, [&](const formula::Node& leaf) {
          return leaf.operation == Op::variable ? terms_[static_cast<std::size_t>(leaf.value)]
                                                : program.leaf(leaf);
        });
      });
      program.names.try_emplace(terms_[i], model_.symbols()[i].name);
    }
  }

  std::vector<CellProgram::Write> outputs() const {
    std::vector<CellProgram::Write> writes;
    for (const std::string& name : setup_.outputs) {
      require_among(name, model_, Kind::intermediate, "intermediate");
      const int symbol = model_.find(name);
      const int field = field_for(model_.symbols()[symbol]);
      if (std::ranges::count(writes, field, &CellProgram::Write::field) == 0)
        writes.push_back({field, terms_[symbol]});
    }
    return writes;
  }

  void add_updates(const std::vector<std::string>& exponential) {
    formula::Graph& graph = program.graph;
    std::vector<int> symbols;
    std::vector<StateTerms> states;
    for (const std::string& name : model_.names_of(Kind::state)) {
      const int symbol = symbols.emplace_back(model_.find(name));
      states.push_back({terms_[symbol], terms_[model_.rate_of(symbol)],
                        model_.symbols()[symbol].formula.value < 0});
    }
    const int step = graph.make(Op::divide, program.time_step(), graph.number(setup_.substeps));
    std::vector<int> increments;
    if (setup_.scheme == Scheme::automatic && !setup_.rush_larsen_states)
      locating_errors(model_.rate_of(symbols[0]),
                      [&] { increments = safe_increments(graph, states, step); });
    for (std::size_t i = 0; i < states.size(); ++i) {
      const Symbol& symbol = model_.symbols()[symbols[i]];
      const int field = field_for(symbol);
      locating_errors(model_.rate_of(symbols[i]), [&] {
        const bool is_exponential =
            setup_.scheme != Scheme::euler && std::ranges::count(exponential, symbol.name) > 0;
        const int increment = !increments.empty() ? increments[i]
                              : is_exponential    ? rush_larsen_increment(graph, states[i], step)
                                                  : graph.make(Op::multiply, step, states[i].rate);
        program.updates.push_back({field, graph.make(Op::add, states[i].value, increment)});
        program.names.try_emplace(program.updates.back().term, "next_" + symbol.name);
      });
    }
  }

  CellProgram complete() {
    locating_errors(0, [&] { program.complete(); });
    return std::move(program);
  }

  CellProgram program;

 private:
  template <class Action>
  void locating_errors(int symbol, const Action& action) {
    try {
      action();
    } catch (const InputError& error) {
      model_.text().fail(model_.symbols()[symbol].place, error.what());
    }
  }

  int field_for(const Symbol& symbol) const {
    const std::optional<int> field = program.scope.find(symbol.name);
    if (!field || !program.scope.fields[*field].is_writable)
      model_.text().fail(
          symbol.place,
          fmt::format("{} needs a field of its name that can be written.", symbol.name));
    return *field;
  }

  int term_for(const Symbol& symbol) {
    if (symbol.kind == Kind::state) return program.read(field_for(symbol));
    if (symbol.kind == Kind::parameter) {
      const auto found = setup_.parameters.find(symbol.name);
      return program.graph.add(
          found == setup_.parameters.end() ? symbol.formula : found->second.tree(),
          [&](const formula::Node& leaf) { return program.leaf(leaf); });
    }
    if (const std::optional<int> field = program.scope.find(symbol.name))
      return program.read(*field);
    for (int axis = 0; axis < program.scope.grid.dimensions(); ++axis) {
      if (symbol.name == std::string(1, "xyz"[axis]))
        return program.graph.leaf(std::array{Op::x, Op::y, Op::z}.at(axis));
    }
    std::vector<std::string> known;
    known.reserve(program.scope.fields.size() + model_.symbols().size());
    for (const formula::FieldName& field : program.scope.fields) known.push_back(field.name);
    for (const Symbol& other : model_.symbols()) {
      if (other.kind == Kind::parameter || other.kind == Kind::intermediate)
        known.push_back(other.name);
    }
    if (known.size() > 500) known.resize(500);
    const char* const hint = "For a value from the case, add it to the model's parameters.";
    model_.text().fail(
        symbol.place,
        fmt::format("unknown name \"{}\": the model does not define it, and it is no field. {} {}",
                    symbol.name, suggest(symbol.name, known), hint));
  }

  const ReactionSetup& setup_;
  const Model& model_;
  std::vector<int> terms_;
};

}  // namespace

const std::vector<std::string>& names_of(Scheme) {
  static const std::vector<std::string> names{"rush_larsen", "euler", "auto"};
  return names;
}

CellProgram step_program(const ReactionSetup& setup, const formula::ProgramScope& scope) {
  if (setup.substeps < 1 || setup.substeps > ReactionSetup::most_substeps)
    throw InputError(
        fmt::format("a reaction takes from 1 to {} substeps.", ReactionSetup::most_substeps));
  const std::vector<std::string> states = setup.model.names_of(Kind::state);
  const std::vector<std::string> exponential = setup.rush_larsen_states.value_or(states);
  for (const std::string& name : exponential)
    require_among(name, setup.model, Kind::state, "state");
  ProgramBuilder builder(setup, scope);
  builder.program.substeps = setup.substeps;
  builder.add_updates(exponential);
  builder.program.diagnostics = builder.outputs();
  return builder.complete();
}

CellProgram output_program(const ReactionSetup& setup, const formula::ProgramScope& scope) {
  ProgramBuilder builder(setup, scope);
  builder.program.updates = builder.outputs();
  return builder.complete();
}

}  // namespace millrace::reaction
