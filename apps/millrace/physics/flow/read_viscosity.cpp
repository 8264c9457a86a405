// Reads the viscosity of [fluid], which may be a formula of the shear rate and of fields.
#include <fmt/format.h>

#include <millrace/physics/fields/readers.hpp>
#include <millrace/physics/flow/readers.hpp>

namespace millrace::app {
namespace {

/// A viscosity formula, whose variables are the shear rate and then the fields of [[field]].
class ViscosityFormula {
 public:
  ViscosityFormula(const Section& root, const Entry& entry, double factor)
      : entry_(entry),
        names_(entry.is_text() ? field_names(root) : Names()),
        law_{"", entry.context().constants, factor} {
    names_.insert(names_.begin(), "shear_rate");
    // The formula is parsed again when the run starts, so it keeps the constants that it uses.
    const auto used = std::make_shared<std::map<std::string, double>>();
    formula::Scope scope = law_.constants;
    scope.variables = names_;
    scope.value_of = [&](const std::string& name) {
      return (*used)[name] = law_.constants.value_of(name);
    };
    formula_ = entry.formula(Varies::never, scope);
    law_.formula = formula_.text();
    law_.constants.constants.clear();
    for (const auto& [name, value] : *used) law_.constants.constants.push_back(name);
    law_.constants.value_of = [used](const std::string& name) { return used->at(name); };
    law_.constants.on_file = nullptr;
  }

  bool uses_shear_rate() const { return formula_.uses_variable(0); }
  bool uses_fields() const {
    for (int i = 1; i < std::ssize(names_); ++i) {
      if (formula_.uses_variable(i)) return true;
    }
    return false;
  }
  const transport::ViscosityLaw& law() const { return law_; }
  std::function<double(double)> of_shear_rate() const {
    return [formula = formula_, factor = law_.factor](double rate) {
      return factor * formula.with_variables({rate});
    };
  }

  /// The geometric mean of the lowest and the highest viscosity at a shear rate. Each field in turn
  /// takes the ends of its range, while the others take the middle.
  double typical(double rate, const std::vector<FieldRange>& ranges) const {
    std::vector<double> middles{rate};
    for (const FieldRange& range : ranges) middles.push_back((range.low + range.high) / 2);
    std::vector<double> found{at(middles)};
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      std::vector<double> values = middles;
      for (const double end : {ranges[i].low, ranges[i].high}) {
        values[i + 1] = end;
        found.push_back(at(values));
      }
    }
    const auto [lowest, highest] = std::ranges::minmax(found);
    return std::sqrt(lowest) * std::sqrt(highest);
  }

 private:
  double at(const std::vector<double>& values) const {
    const double value = formula_.with_variables(values);
    if (value > 0 && std::isfinite(value)) return law_.factor * value;
    Names place;
    for (int i = 0; i < std::ssize(values); ++i) {
      if (formula_.uses_variable(i))
        place.push_back(fmt::format("{} = {:.4g}", names_[i], values[i]));
    }
    entry_.fail(
        fmt::format("the viscosity is {:.4g} at {}. It must be positive and finite; max() "
                    "can give it a lower limit.",
                    value, fmt::join(place, " and ")));
  }

  Entry entry_;
  Names names_;
  transport::ViscosityLaw law_;
  Formula formula_;
};

/// About the shear rate at the walls. If a force drives the flow, the speed depends on the
/// viscosity, so the two are found together.
double guess_shear_rate(const Section& root, const Case& spec, lbm::FlowSetup flow,
                        const std::function<double(double)>& viscosity) {
  const double longest = std::ranges::max(flow.grid.cells().entries) * flow.grid.spacing();
  const double width = spec.scales.reference ? spec.scales.reference->length
                                             : std::min(lbm::confined_width(flow), longest);
  const double other_speed = speed_from_other_physics(root, spec);
  double rate = 1;
  for (int round = 0; round < 60; ++round) {
    flow.viscosity = viscosity(rate);
    const lbm::FlowEstimate estimate =
        lbm::estimate_flow(flow, expected_duration(root, flow, spec.scales));
    const double speed = spec.scales.velocity.value_or(
        std::max({estimate.given_speed, estimate.driven_speed, other_speed}));
    const double next = 4 * speed / width;
    if (!std::isnormal(next)) break;
    const bool is_settled =
        spec.scales.velocity || estimate.driven_speed == 0 || std::abs(next / rate - 1) < 0.02;
    rate = is_settled ? next : std::sqrt(rate * next);
    if (is_settled) break;
  }
  return std::stod(fmt::format("{:.2g}", rate));
}

}  // namespace

std::optional<transport::ViscosityLaw> read_viscosity(const Section& root, const Section& fluid,
                                                      const Case& spec, lbm::FlowSetup& flow) {
  const std::string key = fluid.one_of({"kinematic_viscosity", "dynamic_viscosity", "reynolds"});
  if (key.empty())
    fluid.fail(
        "the viscosity is missing. Add kinematic_viscosity, dynamic_viscosity or reynolds under "
        "[fluid].");
  const Entry entry = fluid.required(key, "");
  if (key == "reynolds") {
    const std::optional<lbm::Reference>& reference = spec.scales.reference;
    if (!reference) entry.fail("this needs a velocity and a length. Add them under [reference].");
    flow.viscosity = reference->velocity * reference->length / entry.positive();
    return std::nullopt;
  }
  const double divisor = key == "dynamic_viscosity" ? flow.density : 1;
  const ViscosityFormula formula(root, entry, 1 / divisor);
  if (!formula.uses_shear_rate() && !formula.uses_fields()) {
    flow.viscosity = entry.positive() / divisor;
    return std::nullopt;
  }
  const std::vector<FieldRange> ranges =
      formula.uses_fields() ? field_ranges(root, flow) : std::vector<FieldRange>();
  const auto typical = [&](double rate) { return formula.typical(rate, ranges); };
  double rate = 1;
  if (formula.uses_shear_rate()) {
    fluid.leaves_open("typical_shear_rate");
    if (!fluid.has("typical_shear_rate"))
      fluid.get("typical_shear_rate", guess_shear_rate(root, spec, flow, typical));
    rate = fluid.required("typical_shear_rate", "").positive();
    for (int octave = -20; octave <= 5; ++octave) typical(std::ldexp(rate, octave));
  }
  flow.viscosity = typical(rate);
  flow.has_varying_viscosity = formula.uses_fields();
  if (formula.uses_fields()) return formula.law();
  flow.shear_viscosity = formula.of_shear_rate();
  return std::nullopt;
}

}  // namespace millrace::app
