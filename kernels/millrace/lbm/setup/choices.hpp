// Chooses the time step, the collision and the start of a flow, as an expert would.
#pragma once

#include <millrace/lbm/setup/flow_estimate.hpp>
#include <optional>
#include <string>

namespace millrace::lbm {

/// Above this Mach number the lattice's fluid is noticeably compressible, and a flow may diverge.
inline constexpr double highest_mach = 0.3;
/// Above this, the grid is too coarse for the regularised collision.
inline constexpr double highest_resolved_cell_reynolds = 24;

/// Above this, it is too coarse for the eddies and for a turbulent boundary layer.
inline constexpr double highest_direct_cell_reynolds = 100;

/// A given speed that is this many times the reference velocity must be a mistake.
inline constexpr double absurd_speed_ratio = 1e4;

/// What earlier tries at the same flow have shown.
struct Hindsight {
  double peak_speed = 0;
  double pressure_range = 0;
  int divergences = 0;
};

template <class Value>
struct Choice {
  Value value;
  std::string reason;  ///< a few words for the user
};

/// The setup must have its fluid, its boundaries and its initial velocity. It must outlive this
/// object, and each method sees the choices that have been stored in it by then.
class SolverChoices {
 public:
  /// `velocity` and `length` are the user's reference values, if there are any. `other_speed` is
  /// what forces outside the setup, such as buoyancy, will drive.
  SolverChoices(const FlowSetup& setup, double duration, std::optional<double> velocity,
                std::optional<double> length, const Hindsight& hindsight, double other_speed = 0);

  /// The ids of the walls whose turbulent boundary layers the grid cannot resolve.
  std::vector<int> walls_to_model() const;

  /// The typical speed, in cells per step, before any shortening. Needs the wall models.
  double lattice_velocity() const;
  /// How much shorter than usual_time_step() the step must be. The factor is a power of sqrt(2), so
  /// that a small change in an estimate rarely changes it.
  Choice<double> shortening() const;
  /// The step at which the typical speed is lattice_velocity().
  /// Empty if nothing tells the speed.
  std::optional<double> usual_time_step() const;

  /// Needs the time step and the storage. `lattice` is the user's, if there is one.
  Choice<CollisionKind> collision(std::optional<LatticeKind> lattice) const;
  double smagorinsky() const;
  static double trt_magic(bool has_image);
  double outlet_impedance() const;
  /// These two need the time step.
  double inlet_ramp_time() const;
  Disturbance disturbance() const;
  double cell_reynolds() const;

 private:
  /// On level 0, which decides the stability, and on the finest, which resolves the walls.
  double finest_cell_reynolds() const;
  bool has_pulsating_duct() const;
  bool has_narrow_pores() const;

  const FlowSetup& setup_;
  FlowEstimate estimate_;
  Hindsight hindsight_;
  double speed_;   ///< typical of the flow; 0 if it is not known
  double length_;  ///< likewise
};

}  // namespace millrace::lbm
