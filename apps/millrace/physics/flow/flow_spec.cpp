// What is known of a case's flow before it runs.
#include <fmt/format.h>

#include <millrace/lbm/drag_accuracy.hpp>
#include <millrace/lbm/footprint.hpp>
#include <millrace/lbm/output.hpp>
#include <millrace/physics/flow/flow_stage.hpp>
#include <millrace/simulation/description.hpp>
#include <millrace/simulation/memory_need.hpp>
#include <numbers>

namespace millrace::app {
namespace {

/// The flow is first in the registry, so a case with a flow gets its domain from make_domain.
const lbm::FlowPlan& plan_of(const Domain& domain) {
  return static_cast<const lbm::FlowPlan&>(domain);
}

double mach_number(const Domain& domain, const Forecast& forecast) {
  return forecast.peak_speed / domain.units().velocity() * std::numbers::sqrt3;
}

}  // namespace

const SideFileKind& surface_files() {
  static const SideFileKind kind{
      {"surfaces", ".vtp", "surface_"}, "surfaces/last_step", SideFileKind::Look::walls};
  return kind;
}

const SideFileKind& spectrum_files() {
  static const SideFileKind kind{
      {"spectra", ".csv"}, "spectra/last_step", SideFileKind::Look::none, "spectrum.csv"};
  return kind;
}

lbm::FlowSetup flow_setup(const Case& spec) {
  if (const auto* const flow = spec.find<FlowSpec>()) return on_domain(flow->solver, spec.domain);
  throw InputError(fmt::format("the case {} has no flow. Add a [fluid] table.", spec.name));
}

bool has_turbulent_flow(const Case& spec) {
  return spec.find<FlowSpec>() != nullptr && lbm::is_turbulent(flow_setup(spec));
}

std::string FlowSpec::why_not_refinable() const {
  return writes_spectrum ? "output.spectrum needs cells of one size. Remove that, or this." : "";
}

std::shared_ptr<Domain> FlowSpec::make_domain(const Case& spec) const {
  return std::make_shared<lbm::FlowPlan>(flow_setup(spec));
}

std::unique_ptr<Stage> FlowSpec::make_stage(const Case& spec, Domain& domain,
                                            const Forecast& forecast, Device device) const {
  const lbm::Assessment expected{.peak_speed = forecast.peak_speed,
                                 .mach = mach_number(domain, forecast),
                                 .has_undefined_formula = forecast.has_undefined_formula};
  // The plan is moved, so that sparse storage can free the links that it does not need.
  return std::make_unique<FlowStage>(spec, std::move(static_cast<lbm::FlowPlan&>(domain)), expected,
                                     device);
}

double FlowSpec::memory(const Case& spec, const DomainSetup& domain) const {
  const lbm::FlowSetup setup = on_domain(solver, domain);
  return lbm::estimate_memory(setup, spec.run.steady.has_value()) +
         (spec.output.keeps_mean(mean_name) ? lbm::FlowMeans::estimate_memory(setup) : 0);
}

void FlowSpec::check(const Case& spec, const Domain& domain, Forecast& forecast) const {
  const lbm::Assessment assessment =
      lbm::assess(plan_of(domain), spec.end_time(), spec.scales.velocity.value_or(0));
  forecast.peak_speed = assessment.peak_speed;
  forecast.has_undefined_formula = assessment.has_undefined_formula;
  std::ranges::copy(assessment.warnings, std::back_inserter(forecast.warnings));
}

std::string FlowSpec::describe_solver(const Case& spec) const {
  const lbm::FlowSetup flow = flow_setup(spec);
  return fmt::format("{}, {}, {}, {}{}{}", name_of(flow.lattice), name_of(flow.collision),
                     name_of(flow.precision), name_of(storage_of(flow)),
                     flow.smagorinsky > 0 ? fmt::format(", Smagorinsky {}", flow.smagorinsky) : "",
                     lbm::has_wall_model(flow) ? ", wall model" : "");
}

void FlowSpec::describe(const Case& spec, const Domain& domain, const Forecast& forecast,
                        ReportText& report) const {
  const std::optional<lbm::Reference>& reference = spec.scales.reference;
  if (solver.shear_viscosity || solver.has_varying_viscosity)
    report.first += report_line(
        "viscosity", fmt::format("it varies; tau and the Reynolds number are for a kinematic "
                                 "viscosity of {:.4g}",
                                 spec.domain.viscosity));
  const lbm::FlowPlan& finest = plan_of(domain).box(domain.box_count() - 1);
  report.first +=
      report_line("tau", fmt::format("{:.6g}", plan_of(domain).tau()) +
                             (domain.box_count() > 1
                                  ? fmt::format(", and {:.6g} on the finest level", finest.tau())
                                  : ""));
  report.first +=
      report_line("Mach", forecast.peak_speed == 0
                              ? "not known before the run"
                              : fmt::format("{:.3g}, at the highest known speed of {:.4g}",
                                            mach_number(domain, forecast), forecast.peak_speed));
  report.first += report_line(
      "Reynolds", reference
                      ? fmt::format("{:.6g}, with {:.4g} cells along the reference length",
                                    reference->velocity * reference->length / spec.domain.viscosity,
                                    reference->length / finest.grid().spacing())
                      : "unknown, with no velocity and length under [reference]");
  if (reference && !spec.domain.bodies.empty())
    report.first +=
        report_line("area", fmt::format("{:.6g}, for the coefficients", reference->area));
  if (const auto drag = lbm::drag_accuracy(plan_of(domain).setup()); drag && !drag->is_too_coarse)
    report.last += report_line("accuracy", drag->statement);
  double links = 0;
  for (int box = 0; box < domain.box_count(); ++box)
    links += lbm::link_memory(plan_of(domain).box(box));
  if (links > 0.05 * estimate_memory(spec, spec.domain))
    report.last += report_line("links", format_bytes(links) + " more, for the bodies' walls");
}

std::vector<ArraySpec> FlowSpec::arrays() const {
  std::vector<ArraySpec> all;
  for (const std::string& name : lbm::output_field_names()) {
    all.push_back({.name = name,
                   .is_default = name == "velocity" || name == "pressure",
                   .colour_priority = name == "velocity" ? 1 : 0,
                   .is_batched = true});
  }
  return all;
}

std::vector<MeanSpec> FlowSpec::means() const {
  return {{mean_name, "the flow", lbm::FlowMeans::field_names()}};
}

std::vector<SideSeries> FlowSpec::side_series() const {
  std::vector<SideSeries> all;
  all.reserve(surfaces.size() + 1);
  for (const std::string& name : surfaces) all.push_back({&surface_files(), name});
  for (const auto& [name, bodies] : moving_surfaces) all.push_back({&surface_files(), name});
  if (writes_spectrum) all.push_back({&spectrum_files(), "spectrum"});
  return all;
}

void FlowSpec::amend_settings(const Case& spec, Settings& settings, const Settings* earlier) const {
  const std::string key = "solver.storage";
  settings[key] = name_of(storage_of(flow_setup(spec)));
  if (earlier == nullptr) return;
  // An automatic storage follows the earlier run. Sparse and dense populations are saved alike, so
  // either may continue from the other.
  const std::string before = earlier->contains(key) ? earlier->at(key) : "";
  if (solver.storage == lbm::StorageKind::automatic ||
      (before == "moments") == (settings[key] == "moments"))
    settings[key] = before;
}

std::shared_ptr<const StageSpec> FlowSpec::resumed(const Case& spec,
                                                   const CheckpointReader& checkpoint) const {
  auto copy = std::make_shared<FlowSpec>(*this);
  copy->solver.storage = lbm::storage_to_resume(flow_setup(spec), checkpoint);
  return copy;
}

}  // namespace millrace::app
