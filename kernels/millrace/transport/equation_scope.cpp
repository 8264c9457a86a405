#include <algorithm>
#include <millrace/transport/equations.hpp>

namespace millrace::transport {

const std::vector<std::string>& names_of(When) {
  static const std::vector<std::string> names{"step", "before", "after"};
  return names;
}

formula::ProgramScope scope_of(const std::vector<ScalarSetup>& scalars, const DomainSetup& setup) {
  formula::ProgramScope scope{setup.grid, setup.time_step, setup.precision == Precision::fp64};
  for (const ScalarSetup& scalar : scalars) scope.fields.push_back({scalar.name});
  if (!setup.bodies.empty()) scope.solid = static_cast<int>(scope.fields.size());
  scope.fields.push_back({"solid", false});
  return scope;
}

formula::ProgramScope scope_of(const std::vector<ScalarSetup>& scalars, const lbm::FlowSetup& setup,
                               bool has_flow) {
  formula::ProgramScope scope = scope_of(scalars, setup);
  if (!has_flow) return scope;
  const Units units = lbm::units_of(setup);
  for (int axis = 0; axis < setup.grid.dimensions(); ++axis)
    scope.fields.push_back({std::string("velocity_") + "xyz"[axis], false, units.velocity()});
  scope.fields.push_back({"pressure", false, units.pressure(), units.pressure_level});
  return scope;
}

void extend_setups_for(const std::vector<Equation>& equations, std::vector<ScalarSetup>& scalars) {
  for (const Equation& equation : equations) {
    const formula::CellProgram& program = equation.program;
    for (ScalarSetup& scalar : scalars) scalar.ghosts = std::max(scalar.ghosts, program.reach);
    for (const int field : program.outputs)
      scalars.at(field).has_second_copy |= program.writes_to_spare(field);
  }
}

double estimate_memory(const std::vector<Equation>& equations, const DomainSetup& setup) {
  int values = 0;
  bool reads_solid = false;
  bool reads_flow = false;
  for (const Equation& equation : equations) {
    const formula::CellProgram& program = equation.program;
    const int solid = program.scope.find("solid").value_or(-1);
    for (const formula::CellProgram::Sampled& each : program.sampled)
      values += each.kind == formula::Operation::sample_cubic ? 2 : 1;
    values += (program.has_stages() ? 2 * static_cast<int>(program.rates.size()) : 0) +
              (program.reductions.empty() ? 0 : 1);
    reads_solid |= program.used_fields.contains(solid);
    reads_flow |= program.used_fields.upper_bound(solid) != program.used_fields.end();
  }
  values += (reads_solid ? 1 : 0) + (reads_flow ? setup.grid.dimensions() + 1 : 0);
  return static_cast<double>(setup.grid.box().size()) * values * computed_bytes(setup);
}

bool may_act_later(const std::vector<Equation>& equations, double steps) {
  return std::ranges::any_of(equations, [&](const Equation& equation) {
    const formula::CellProgram& program = equation.program;
    const auto is_time = [](formula::Operation own) { return own == formula::Operation::t; };
    bool uses_time = program.uses(is_time);
    for (int i = 0; i < std::ssize(program.reductions); ++i)
      uses_time |= program.reduction_program(i).uses(is_time);
    return equation.when == When::step &&
           (uses_time || static_cast<double>(equation.every_steps) > steps);
  });
}

}  // namespace millrace::transport
