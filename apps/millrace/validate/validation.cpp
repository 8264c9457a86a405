#include <algorithm>
#include <array>
#include <millrace/case/embedded.hpp>
#include <millrace/simulation/start_again.hpp>
#include <millrace/validate/validation.hpp>
#include <sstream>

namespace millrace::app {

Overrides operator+(Overrides first, const Overrides& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Comparison worst_of(const Comparisons& comparisons) {
  Comparison worst = comparisons.at(0);
  for (const Comparison& each : comparisons) {
    if (std::isnan(each.error())) return each;
    if (each.error() > worst.error()) worst = each;
  }
  return worst;
}

double CollisionLimits::operator()(const Simulation& run) const {
  const lbm::CollisionKind collision = flow_of(run).plan().setup().collision;
  if (collision == lbm::CollisionKind::regularized) return regularized;
  if (collision == lbm::CollisionKind::recursive) return recursive;
  if (collision == lbm::CollisionKind::bgk) return bgk;
  if (collision == lbm::CollisionKind::trt) return trt;
  throw Error("this validation has no limit for the collision " + name_of(collision) + ".");
}

std::unique_ptr<Simulation> simulate(const CaseSource& source, const Overrides& overrides,
                                     Device device) {
  auto simulation = std::make_unique<Simulation>(read_case(source, overrides), device);
  simulation->run();
  return simulation;
}

std::unique_ptr<Simulation> simulate_with_retries(const CaseSource& source,
                                                  const Overrides& overrides) {
  std::optional<lbm::Hindsight> learnt = lbm::Hindsight{};
  for (int tries = 1;; ++tries) {
    try {
      auto simulation = std::make_unique<Simulation>(read_case(source, overrides, nullptr, learnt),
                                                     default_device());
      simulation->run();
      return simulation;
    } catch (const StartAgain& request) {
      learnt = request.learnt();
      if (tries + 1 == StartAgain::most_tries) learnt.reset();
    }
  }
}

std::function<Comparisons(const Overrides&)> only_on_gpu(
    const std::function<Comparisons(const Overrides&)>& run) {
  return [run](const Overrides& overrides) {
    return default_device().is_cuda() ? run(overrides) : Comparisons{};
  };
}

std::unique_ptr<Simulation> simulate_to_last_step(const CaseSource& source,
                                                  const Overrides& overrides) {
  Case spec = read_case(source, overrides);
  spec.run.steady.reset();
  auto simulation = std::make_unique<Simulation>(std::move(spec), default_device());
  simulation->run();
  return simulation;
}

lbm::CoefficientStatistics window_coefficients(const Simulation& run) {
  return lbm::coefficient_statistics(
      run.get<FlowStage>().window_forces(0), run.schedule().time_step(),
      run.spec().scales.reference.value(), flow_setup(run.spec()).precision == Precision::fp16);
}

double velocity_error(const lbm::Flow& flow, const std::function<Vec3(const Vec3&)>& exact) {
  const Box& box = flow.grid().box();
  const std::vector<lbm::FlowSample> samples = flow.sample(box);
  double error = 0;
  double size = 0;
  for (Index i = 0; i < box.size(); ++i) {
    if (samples[i].solid) continue;
    const Vec3 wanted = exact(flow.grid().position(box.cell_at(i)));
    error += dot(samples[i].velocity - wanted, samples[i].velocity - wanted);
    size += dot(wanted, wanted);
  }
  return std::sqrt(error / size);
}

double difference(const lbm::Flow& flow, const lbm::Flow& other, int axis_shift) {
  const auto shifted = [&](auto vector) {
    std::ranges::rotate(vector.entries, vector.entries + (3 - axis_shift) % 3);
    return vector;
  };
  enum Kind { velocity, pressure, force, torque, kind_count };
  std::array<double, kind_count> differences{};
  std::array<double, kind_count> scales{};
  const auto compare = [&](Kind kind, const Vec3& value, const Vec3& other_value) {
    differences[kind] = max_or_nan(differences[kind], norm(value - other_value));
    scales[kind] = max_or_nan(scales[kind], norm(value));
  };
  const Units& units = flow.plan().units();
  const Units& other_units = other.plan().units();
  const Box& box = flow.grid().box();
  const std::vector<lbm::FlowSample> samples = flow.sample(box);
  const std::vector<lbm::FlowSample> other_samples = other.sample(other.grid().box());
  for (Index i = 0; i < box.size(); ++i) {
    const lbm::FlowSample& other_sample =
        other_samples[other.grid().box().number_of(shifted(box.cell_at(i)))];
    compare(velocity, shifted(1 / units.velocity() * samples[i].velocity),
            1 / other_units.velocity() * other_sample.velocity);
    compare(pressure, {units.lattice_density_of(samples[i].pressure)},
            {other_units.lattice_density_of(other_sample.pressure)});
  }
  for (std::size_t body = 0; body < flow.loads().size(); ++body) {
    const lbm::Load load = flow.loads().at(body);
    const lbm::Load other_load = other.loads().at(body);
    compare(force, shifted(1 / units.force() * load.force),
            1 / other_units.force() * other_load.force);
    compare(torque, shifted(1 / (units.force() * units.spacing) * load.torque),
            1 / (other_units.force() * other_units.spacing) * other_load.torque);
  }
  // A torque may be zero by symmetry, so its scale is at least the force times one cell.
  scales[torque] = max_or_nan(scales[torque], scales[force]);
  double largest = 0;
  for (int kind = 0; kind < kind_count; ++kind)
    largest = max_or_nan(largest, differences[kind] == 0 ? 0 : differences[kind] / scales[kind]);
  return largest;
}

std::vector<std::vector<double>> reference_rows(const std::string& file) {
  std::istringstream lines{std::string(embedded_files().at("data/" + file))};
  std::vector<std::vector<double>> rows;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream entries(line);
    std::vector<double> row;
    for (double number = 0; entries >> number; entries.ignore()) row.push_back(number);
    if (!row.empty()) rows.push_back(row);  // skips comments and column titles
  }
  return rows;
}

}  // namespace millrace::app
