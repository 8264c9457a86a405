// The description of a flow, in any consistent units.
#pragma once

#include <any>
#include <functional>
#include <millrace/domain/refinement.hpp>
#include <millrace/field/real_field.hpp>
#include <millrace/lbm/collision.hpp>
#include <millrace/lbm/setup/zones.hpp>

namespace millrace::lbm {

// The enumerations that a FlowSetup inherits, beside its own.
using millrace::BoundaryKind;
using millrace::Precision;

enum class LatticeKind { d2q9, d3q19, d3q27 };
enum class StorageKind { automatic, populations, moments, sparse };

/// The names that case files use, in the order of the enumeration.
const std::vector<std::string>& names_of(LatticeKind);
const std::vector<std::string>& names_of(CollisionKind);
const std::vector<std::string>& names_of(StorageKind);

/// Empty, or a field on the flow's grid and device. It holds double for FP64, and otherwise float.
/// Other stages may change its values between steps.
using CellField = RealField;

/// The result of make_collision.
struct CustomCollision {
  std::any kernels;
  bool fits_moments = false;
};

/// A symmetric flow stays symmetric on a computer, even where the real one would shed vortices. So
/// the surfaces of resting bodies turn to and fro once, just after the start.
struct Disturbance {
  double speed = 0;  ///< the surfaces' peak speed; 0 for none
  double period = 0;
};

/// For the inherited time_step, see time_step_for_tau and time_step_for_velocity.
struct FlowSetup : DomainSetup {
  explicit FlowSetup(const Grid& cells)
      : DomainSetup(cells),
        lattice(cells.dimensions() == 2 ? LatticeKind::d2q9 : LatticeKind::d3q19) {}

  VectorFormula acceleration;   ///< the body force per unit mass; it may vary in time only
  CellField cell_viscosity;     ///< replaces `viscosity`
  CellField cell_acceleration;  ///< adds to `acceleration`, with a component for each axis
  /// The kinematic viscosity as a function of the shear rate. `viscosity` is then a typical value,
  /// which porous zones, the wall model and particles use.
  std::function<double(double)> shear_viscosity;
  /// Tells the automatic choices that another stage makes the viscosity differ between cells.
  bool has_varying_viscosity = false;
  std::vector<Zone> zones;

  LatticeKind lattice;
  CollisionKind collision = CollisionKind::regularized;
  std::optional<CustomCollision> custom_collision;  ///< replaces `collision`
  StorageKind storage = StorageKind::automatic;
  /// Whether a GPU makes two steps in one pass where it can. The results are the same either way.
  /// By default it does so where that is faster.
  std::optional<bool> fuses_steps;
  double smagorinsky = 0;  ///< the Smagorinsky constant; 0 turns the eddy viscosity off
  /// Whether walls take their friction from the law of a turbulent boundary layer. A body or a face
  /// may say otherwise.
  bool wall_model = false;

  double trt_magic = 3.0 / 16;  ///< see Trt::magic

  /// Whether the pressure boundaries let sound out. It does not change an incompressible flow.
  bool absorbs_sound = true;
  /// The impedance with which they do so, over that of a plane wave. Above 1 they damp sound more
  /// slowly, but their flow rate follows a pulsating inflow more closely.
  double outlet_impedance = 1;
  /// Over this time the inlets' velocities rise smoothly from zero. Walls and pressures start at
  /// once. It is ignored if `ramp_time` is set.
  double inlet_ramp_time = 0;
  Disturbance disturbance;

  VectorFormula initial_velocity;
  /// The default is 0 or, if all pressure boundaries are on one side of 0, the one nearest to 0.
  std::optional<Formula> initial_pressure;
  /// Replaces the initial velocity and pressure. `initial_pressure` should be about its level.
  std::shared_ptr<const EarlierResult> initial_result;
};

/// `flow` with `domain` in place of its own grid, boundaries, bodies and fluid properties.
FlowSetup on_domain(FlowSetup flow, const DomainSetup& domain);
/// The flow in the whole domain, given that in any of its boxes.
FlowSetup whole_flow(const FlowSetup& setup);

/// A viscosity that varies is kept between these two limits. The second is a share of the typical
/// viscosity.
inline constexpr double highest_tau = 100;
inline constexpr double least_viscosity_share = 1e-3;
/// The kinematic viscosity at a shear rate, within those limits.
double viscosity_at(const FlowSetup& setup, double shear_rate);
inline bool starts_at_rest(const FlowSetup& setup) {
  return is_zero(setup.initial_velocity) && !setup.initial_result;
}

int population_count(LatticeKind lattice);
double weight_of(LatticeKind lattice, int direction);
/// The bytes of a stored value.
std::size_t value_bytes(Precision precision);
/// Whether the collision needs D3Q27 in 3-D, because it does not work on D3Q19.
bool needs_d3q27(CollisionKind collision);
/// Whether the setup's collision is a MomentCollision, and so can run on moment storage.
bool fits_moments(const FlowSetup& setup);
/// Whether a face or a body has the wall model. A face that fluid passes through never has it.
bool has_wall_model(const FlowSetup& setup, int boundary_id);
/// Whether any wall has it.
bool has_wall_model(const FlowSetup& setup);
/// Whether the flow has an eddy viscosity, from the LES or from the wall model.
bool is_turbulent(const FlowSetup& setup);
/// The share of the domain that is fluid, from a few thousand points. All ranks get the same value.
double estimate_fluid_share(const FlowSetup& setup);
/// The setup's storage or, for `automatic`, the fastest for its collision and its share of fluid.
StorageKind storage_of(const FlowSetup& setup, Device device = default_device());
/// The number of values that one copy of a storage holds for each cell.
int values_per_cell(const FlowSetup& setup, StorageKind storage);
/// Whether two storages pack the same values. Dense and sparse populations do.
constexpr bool packs_alike(StorageKind a, StorageKind b) {
  return (a == StorageKind::moments) == (b == StorageKind::moments);
}

/// The time step that gives the relaxation time `tau`.
double time_step_for_tau(const FlowSetup& setup, double tau);
/// The time step at which `velocity` moves `lattice_velocity` cells per step.
double time_step_for_velocity(const FlowSetup& setup, double velocity, double lattice_velocity);
/// The lattice velocity for a reference velocity: 0.05, or less if that would take tau above 1 on
/// any level.
double default_lattice_velocity(const FlowSetup& setup, double velocity);
/// The lowest and the highest pressure that faces and openings impose at the start, if any do.
/// Outlets with a Windkessel count only if there are no others.
std::optional<std::pair<double, double>> face_pressure_range(const FlowSetup& setup);
double default_initial_pressure(const FlowSetup& setup);

/// The time at which the boundaries have risen to their full values.
inline double end_of_ramp(const FlowSetup& setup) {
  return setup.ramp_time > 0 ? setup.ramp_time : setup.inlet_ramp_time;
}

/// Throws InputError if the setup contradicts itself.
void require_consistent(const FlowSetup& setup);

}  // namespace millrace::lbm
