// Ends a run when it is near its steady state.
#pragma once

#include <functional>
#include <millrace/core/schedule.hpp>
#include <millrace/lbm/flow.hpp>
#include <optional>
#include <vector>

namespace millrace::lbm {

/// Stops the schedule once the change that is still to come is below `tolerance`, relative to the
/// flow (see Flow::measure_change). That change is extrapolated from how fast the changes so far
/// have decayed. The boundary values and the acceleration must also stay within the tolerance until
/// `end_time`.
///
/// States are compared every `interval` of simulated time at first, and later every sixteenth of
/// the time so far, so that even a slow drift stands out from round-off. This object must outlive
/// the schedule's runs.
class SteadyStop {
 public:
  /// The relative change of each watched quantity since the previous call.
  using Changes = std::function<std::vector<double>()>;
  /// The relative change, between two times, of whatever drives those quantities.
  using ForcingChange = std::function<double(double from_time, double to_time)>;

  SteadyStop(Flow& flow, Schedule& schedule, double tolerance, double interval, double end_time);
  /// Watches any quantities, which are stored with this precision.
  SteadyStop(Changes measure_changes, ForcingChange forcing_change, Precision precision,
             Schedule& schedule, double tolerance, double interval, double end_time);
  SteadyStop(const SteadyStop&) = delete;
  SteadyStop& operator=(const SteadyStop&) = delete;

  /// After a start close to the steady state, the start's own fast decay hides a slow drift. With
  /// this, the last change is taken to go on for at least ten more comparisons.
  void expect_slow_drift() { least_repeats_ = 10; }

  bool reached() const { return residual_ < tolerance_; }
  /// The estimate of the relative change that is still to come. It is at most 1.
  double residual() const { return residual_; }

  void save(Checkpoint& checkpoint) const;
  /// If the checkpoint has no comparisons, they begin at the current step.
  void restore(const CheckpointReader& checkpoint);

 private:
  void begin();
  void compare();
  void update_residual();

  Changes measure_changes_;
  ForcingChange forcing_change_;
  Schedule& schedule_;
  double tolerance_;
  double noise_;  ///< the relative change that round-off alone makes
  double end_time_;
  Index interval_steps_;
  double least_repeats_ = 1;  ///< the change to come is at least this many times the last one
  Index first_step_ = 0;
  std::vector<Index> steps_;     ///< of the last few comparisons, and of the one before them
  std::vector<double> changes_;  ///< by comparison, and then by quantity
  double residual_ = 1;
};

}  // namespace millrace::lbm
