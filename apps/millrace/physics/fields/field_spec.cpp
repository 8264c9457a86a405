// What is known of a case's fields before it runs.
#include <fmt/format.h>

#include <millrace/physics/fields/field_stage.hpp>
#include <millrace/physics/flow/flow_stage.hpp>
#include <millrace/simulation/description.hpp>

namespace millrace::app {

std::unique_ptr<Stage> FieldSpec::make_stage(const Case& spec, Domain& domain, const Forecast&,
                                             Device device) const {
  return std::make_unique<FieldStage>(spec, *this, domain, device);
}

double FieldSpec::memory(const Case& spec, const DomainSetup& domain) const {
  const auto averaged = std::ranges::count_if(
      fields, [&](const auto& field) { return spec.output.keeps_mean(mean_name(field)); });
  return transport::estimate_memory(fields, domain, spec.run.steady.has_value(),
                                    has_turbulent_flow(spec)) +
         transport::estimate_memory(equations, domain) +
         static_cast<double>(averaged * domain.grid.box().size()) * computed_bytes(domain);
}

void FieldSpec::check(const Case& spec, const Domain& domain, Forecast& forecast) const {
  for (const transport::ScalarSetup& field : fields) transport::require_consistent(field, domain);
  if (spec.run.steady &&
      transport::may_act_later(equations, static_cast<double>(spec.run.steps) / 32)) {
    forecast.warnings.emplace_back(
        "a kernel or a reaction uses t, or runs only now and then, so run.steady will not stop the "
        "run.");
  }
}

void FieldSpec::describe(const Case& spec, const Domain& domain, const Forecast& forecast,
                         ReportText& report) const {
  for (const transport::ScalarSetup& field : fields) {
    const double peclet = forecast.peak_speed * domain.grid().spacing() / field.diffusivity;
    report.middle += report_line(
        "field",
        fmt::format("{}: {} substep(s){}", field.name, transport::substeps(field, spec.domain),
                    field.advect && std::isnormal(peclet)
                        ? fmt::format(", Peclet number of a cell {:.3g}", peclet)
                        : ""));
  }
  for (const transport::Equation& equation : equations) {
    const formula::CellProgram& program = equation.program;
    report.middle += report_line(
        "kernel", fmt::format("{}: radius {}, reads {} field(s) and writes {}, {} operations",
                              equation.name, program.radius, program.inputs.size(),
                              program.outputs.size(), program.update_order.size()));
  }
}

std::vector<ArraySpec> FieldSpec::arrays() const {
  std::vector<ArraySpec> all;
  all.reserve(fields.size());
  // A field usually shows more of a flow than its velocity does, so it has the higher priority.
  for (const transport::ScalarSetup& field : fields)
    all.push_back({.name = field.name, .is_default = true, .colour_priority = 2});
  return all;
}

Names FieldSpec::probed() const {
  Names names(fields.size());
  std::ranges::transform(fields, names.begin(), &transport::ScalarSetup::name);
  return names;
}

std::vector<MeanSpec> FieldSpec::means() const {
  std::vector<MeanSpec> all;
  all.reserve(fields.size());
  for (const transport::ScalarSetup& field : fields)
    all.push_back({mean_name(field), field.name, {mean_name(field)}});
  return all;
}

}  // namespace millrace::app
