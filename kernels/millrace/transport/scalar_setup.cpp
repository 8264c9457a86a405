#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <millrace/core/error.hpp>
#include <millrace/domain/signals.hpp>
#include <millrace/transport/scalar_setup.hpp>
#include <set>

namespace millrace::transport {
namespace {

double substeps_needed(const ScalarSetup& scalar, const DomainSetup& setup) {
  return setup.time_step / longest_substep(scalar.diffusivity, setup.grid);
}

double change_in(const Formula& formula, const Vec3& point, double from_time, double to_time) {
  constexpr int times = 48;
  const double last = formula(point, to_time);
  double change = 0;
  double size = std::abs(last);
  for (int k = 0; k < times; ++k) {
    const double value =
        formula(point, std::lerp(from_time, to_time, millrace::detail::golden_ratio_sequence(k)));
    change = std::max(change, std::abs(value - last));
    size = std::max(size, std::abs(value));
  }
  return change > 0 ? change / size : 0;
}

void require_valid_materials(const ScalarSetup& scalar, const DomainSetup& setup) {
  constexpr int most_substeps = 10'000;
  std::vector<std::string> bodies(setup.bodies.size());
  std::ranges::transform(setup.bodies, bodies.begin(), &Body::name);
  const std::set<std::string> known(bodies.begin(), bodies.end());
  for (const auto& [name, material] : scalar.inside) {
    const std::string key = "field." + scalar.name + ".inside." + name;
    if (!known.contains(name))
      throw InputError(key, "no body has this name. " + suggest(name, bodies));
    if (setup.bodies[std::ranges::find(bodies, name) - bodies.begin()].moves())
      throw InputError(
          key, "a moving body cannot conduct. Give it a condition under `boundary` instead.");
    if (scalar.boundary.contains(name))
      throw InputError(key, "the body also has a condition on its surface. Remove one of the two.");
    require_positive((key + ".conductivity").c_str(), material.conductivity);
    require_positive((key + ".capacity").c_str(), material.capacity);
  }
  if (solid_substeps(scalar, setup) <= most_substeps) return;
  throw InputError(
      "field." + scalar.name + ".inside",
      fmt::format("a body's conductivity over its capacity would cut each step into more "
                  "than {} parts. Check their units, or give run.steady.",
                  most_substeps));
}

}  // namespace

HaloRule halo_rule_of(const ScalarSetup& scalar, int face) {
  const auto found = scalar.boundary.find(face_name(face));
  if (found == scalar.boundary.end()) return {};
  const auto& [kind, amount, transfer] = found->second;
  const double conductivity = scalar.diffusivity * scalar.capacity;
  if (kind == Condition::Kind::transfer)
    return HaloRule::robin(transfer, conductivity, amount.times(transfer));
  if (kind == Condition::Kind::value) return HaloRule::value(amount);
  if (kind == Condition::Kind::gradient) return HaloRule::gradient(amount);
  // With no diffusivity, no gradient gives the flux. The Scalars stage adds it to the cells.
  return scalar.diffusivity > 0 ? HaloRule::robin(0, conductivity, amount) : HaloRule();
}

bool varies_in_time(const ScalarSetup& scalar) {
  return std::ranges::any_of(
             scalar.boundary,
             [](const auto& each) { return each.second.amount.varies_in_time(); }) ||
         std::ranges::any_of(scalar.inside,
                             [](const auto& each) { return each.second.source.varies_in_time(); });
}

bool is_inert(const ScalarSetup& scalar) {
  return !scalar.advect && scalar.inside.empty() && scalar.diffusivity == 0 &&
         std::ranges::none_of(scalar.boundary, [](const auto& each) {
           return each.second.kind == Condition::Kind::flux;
         });
}

int ghosts_of(const std::vector<ScalarSetup>& scalars) {
  int ghosts = 2;  // a step reads two cells each way
  for (const ScalarSetup& scalar : scalars) ghosts = std::max(ghosts, scalar.ghosts);
  return ghosts;
}

// Diffusion may remove at most half of a cell's content in a substep. The rest is left for
// advection.
double longest_substep(double diffusivity, const Grid& grid) {
  return grid.spacing() * grid.spacing() / (4 * grid.dimensions() * diffusivity);
}

double change_in_conditions(const std::vector<ScalarSetup>& scalars, const Grid& grid,
                            double from_time, double to_time) {
  double largest = 0;
  const auto take_in = [&](const Formula& formula) {
    if (!formula.varies_in_time()) return;
    const std::vector<Vec3> points = sample_positions(grid, grid.global_box());
    for (std::size_t i = 0; i < points.size(); i += points.size() / 100 * 2 + 1)
      largest = std::max(largest, change_in(formula, points[i], from_time, to_time));
  };
  for (const ScalarSetup& scalar : scalars) {
    for (const auto& [name, condition] : scalar.boundary) take_in(condition.amount);
    for (const auto& [name, material] : scalar.inside) take_in(material.source);
  }
  return largest;
}

void require_consistent(const ScalarSetup& scalar, const Domain& domain) {
  constexpr int most_substeps = 1000;
  const std::string key = "field." + scalar.name;
  const double needed = substeps_needed(scalar, domain.setup());
  if (!(needed >= 0)) throw InputError(key + ".diffusivity", "it cannot be negative.");
  if (!(scalar.turbulent_prandtl >= 0))
    throw InputError(key + ".turbulent_prandtl", "it cannot be negative.");
  if (needed > most_substeps) {
    throw InputError(
        key + ".diffusivity",
        fmt::format("it would cut each step into {:.3g} parts, and the limit is {}. "
                    "Check its units, or take a time step below {:.3g}.",
                    needed, most_substeps, domain.setup().time_step * most_substeps / needed));
  }
  if (scalar.initial_file && is_nested(domain.setup()))
    throw InputError(key + ".initial",
                     "a file has the cells of one grid, and this one is refined. Use a formula, or "
                     "initial.from.");
  try {
    if (scalar.initial_file) check_field_file(*scalar.initial_file, domain.grid());
  } catch (const InputError& error) {
    throw InputError(key + ".initial", error.what());
  }
  if (scalar.initial_result) domain.require_covered_by(*scalar.initial_result);
  require_positive((key + ".capacity").c_str(), scalar.capacity);
  require_valid_materials(scalar, domain.setup());
  const std::vector<std::string> known = domain.names_in_use();
  for (const auto& [name, condition] : scalar.boundary) {
    if (condition.kind == Condition::Kind::transfer &&
        !(condition.transfer > 0 && scalar.diffusivity > 0))
      throw InputError(fmt::format("{}.boundary.{}", key, name),
                       "a transfer must be above zero, and needs a field that diffuses.");
    if (std::ranges::count(known, name) > 0) continue;
    throw InputError(fmt::format("{}.boundary.{}", key, name),
                     "no face, body or opening has this name. " + suggest(name, known));
  }
}

int substeps(const ScalarSetup& scalar, const DomainSetup& setup) {
  return static_cast<int>(std::clamp(std::ceil(substeps_needed(scalar, setup) - 1e-9), 1.0, 1e9));
}

double solid_diffusivity(const ScalarSetup& scalar) {
  double highest = 0;
  for (const auto& [name, material] : scalar.inside)
    highest = std::max(highest, material.conductivity / material.capacity);
  return highest;
}

int solid_substeps(const ScalarSetup& scalar, const DomainSetup& setup) {
  if (scalar.seeks_steady_state) return 1;
  // Nothing is advected there, so diffusion may remove more than half of a cell's content.
  const double longest = 1.6 * longest_substep(solid_diffusivity(scalar), setup.grid);
  return static_cast<int>(
      std::clamp(std::ceil(setup.time_step / substeps(scalar, setup) / longest), 1.0, 1e9));
}

double estimate_memory(const std::vector<ScalarSetup>& scalars, const DomainSetup& setup,
                       bool measures_change, bool is_turbulent) {
  if (scalars.empty()) return 0;
  const int dimensions = setup.grid.dimensions();
  int values = 1;
  if (std::ranges::any_of(scalars, &ScalarSetup::advect)) values += dimensions;
  const auto has_eddies = [](const auto& each) {
    return each.advect && each.turbulent_prandtl > 0;
  };
  if (is_turbulent && std::ranges::any_of(scalars, has_eddies)) ++values;
  if (std::ranges::any_of(scalars, [](const auto& each) { return each.buoyancy.has_value(); }))
    values += dimensions;
  for (const ScalarSetup& scalar : scalars)
    values += (is_inert(scalar) ? (scalar.has_second_copy ? 2 : 1) : (scalar.advect ? 5 : 3)) +
              (measures_change ? 1 : 0) + (scalar.inside.empty() ? 0 : 1);
  const auto bytes = static_cast<std::size_t>(computed_bytes(setup));
  return static_cast<double>(FieldLayout(setup.grid, {1, ghosts_of(scalars)}, bytes).size) *
         values * static_cast<double>(bytes);
}

}  // namespace millrace::transport
