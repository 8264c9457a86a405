// A validation runs cases and compares their results with reference values. This header has its
// types, and the tools that validations share.
//
// Each limit is 1.2 to 1.5 times the error that docs/validation.md lists, so that a loss of
// accuracy shows. A limit on round-off has a wider margin, since round-off differs between devices
// and compilers.
#pragma once

#include <functional>
#include <memory>
#include <millrace/algorithm/operations.hpp>
#include <millrace/physics/fields/field_stage.hpp>
#include <millrace/physics/flow/flow_stage.hpp>
#include <millrace/physics/particles/particle_stage.hpp>
#include <millrace/simulation/simulation.hpp>
#include <string>
#include <vector>

namespace millrace::app {

/// KEY=VALUE texts, as for --set.
using Overrides = std::vector<std::string>;

/// One line of the report. A value that is NaN fails.
struct Comparison {
  std::string quantity;
  double value;
  double reference;
  double tolerance;
  bool is_relative;

  double error() const {
    return std::abs(value - reference) / (is_relative ? std::abs(reference) : 1);
  }
  bool passes() const { return error() <= tolerance; }
};
using Comparisons = std::vector<Comparison>;

inline Comparison relative(std::string quantity, double value, double reference, double tolerance) {
  return {std::move(quantity), value, reference, tolerance, true};
}
inline Comparison absolute(std::string quantity, double value, double reference, double tolerance) {
  return {std::move(quantity), value, reference, tolerance, false};
}

/// The comparison with the largest error, or the first whose error is NaN.
Comparison worst_of(const Comparisons& comparisons);

/// Use this in place of std::max, which drops a NaN and would let a broken run pass.
inline constexpr Max<double> max_or_nan;

/// A limit for each collision, for a result whose error depends on the collision.
struct CollisionLimits {
  double regularized;
  double recursive;
  double bgk;
  double trt;

  /// The limit for the collision that `run` uses. Throws Error if there is none.
  double operator()(const Simulation& run) const;
};

struct Validation {
  std::string name;
  /// Applies the overrides to its cases. Returns no comparisons if it needs a GPU and has none.
  std::function<Comparisons(const Overrides&)> run;
  /// Whether --full runs the validation again with each of the other collisions, and on
  /// populations.
  bool has_variants = false;
  /// Whether the validation runs only with --full, or by name.
  bool is_slow = false;
};

std::vector<Validation> exact_solutions();
std::vector<Validation> published_figures();
std::vector<Validation> invariances();
std::vector<Validation> flows_around_bodies();
std::vector<Validation> flows_through_openings();
std::vector<Validation> heat_and_turbulence();
std::vector<Validation> vessels();
std::vector<Validation> conjugate_heat();
std::vector<Validation> grid_sequences();
std::vector<Validation> particles_and_inflow();
std::vector<Validation> reactions();
std::vector<Validation> turbulent_ducts();
std::vector<Validation> turbulent_bodies();
std::vector<Validation> refined_grids();
std::vector<Validation> moving_bodies();
std::vector<Validation> storage_comparisons();

inline const lbm::Flow& flow_of(const Simulation& run) { return run.get<FlowStage>().flow(); }
inline const transport::Scalars& scalars_of(const Simulation& run) {
  return run.get<FieldStage>().scalars();
}
inline const particles::Particles& particles_of(const Simulation& run) {
  return run.get<ParticleStage>().particles();
}

Overrides operator+(Overrides first, const Overrides& second);

/// Runs a case until it ends or becomes steady.
std::unique_ptr<Simulation> simulate(const CaseSource& source, const Overrides& overrides,
                                     Device device = default_device());

/// Runs a case to its end, and starts again with better choices where `millrace run` would.
std::unique_ptr<Simulation> simulate_with_retries(const CaseSource& source,
                                                  const Overrides& overrides);

/// Skips a validation that would take hours on a CPU.
std::function<Comparisons(const Overrides&)> only_on_gpu(
    const std::function<Comparisons(const Overrides&)>& run);

/// Runs a case to its last step, and ignores its run.steady.
std::unique_ptr<Simulation> simulate_to_last_step(const CaseSource& source,
                                                  const Overrides& overrides);

/// The first body's drag and lift coefficients over the averaging window.
lbm::CoefficientStatistics window_coefficients(const Simulation& run);

/// The L2 norm of the velocity error in the fluid, divided by the L2 norm of the exact velocity.
double velocity_error(const lbm::Flow& flow, const std::function<Vec3(const Vec3&)>& exact);

/// The largest difference of a velocity, a pressure, a force or a torque between two flows, in
/// lattice units and relative to the largest value of its kind. It is NaN if any value is.
/// Axis a of `flow` is compared with axis (a + axis_shift) % 3 of `other`.
double difference(const lbm::Flow& flow, const lbm::Flow& other, int axis_shift = 0);
/// The limit on difference() between equivalent runs of a few hundred FP64 steps.
inline constexpr double round_off = 1e-13;

/// The rows of numbers in a file of data/.
std::vector<std::vector<double>> reference_rows(const std::string& file);

}  // namespace millrace::app
