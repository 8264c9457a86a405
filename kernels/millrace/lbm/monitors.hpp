// Tasks that monitor a flow while it runs. On a restart, restore the flow and call
// Schedule::resume_at before restoring a monitor.
#pragma once

#include <millrace/lbm/flow.hpp>
#include <millrace/lbm/steady_stop.hpp>

namespace millrace::lbm {

/// Detects that a flow has diverged.
class DivergenceCheck {
 public:
  /// The default number of steps between checks. A check costs as much as one or two steps, but a
  /// late one locates a blow-up poorly, since it spreads by one cell per step.
  static constexpr Index usual_interval = 200;

  /// Throws DivergedError if a cell is supersonic or not finite, or if an odd-even mode has grown
  /// to rival the flow. The message says when and where. It ends with `advice`, or else with
  /// general advice.
  void operator()(const Flow& flow, const Schedule& schedule, const std::string& advice = "");
  /// The highest speed that any check has seen.
  double peak_speed() const { return peak_speed_; }

  void save(Checkpoint& checkpoint) const;
  void restore(const CheckpointReader& checkpoint);

 private:
  bool has_growing_odd_even_mode(const Flow& flow);

  double peak_speed_ = 0;
  double first_odd_even_energy_ = 0;  ///< when it became noticeable; 0 while it is not
  // The step and the statistics of the last check that found no diverged cell.
  Index last_valid_step_ = 0;
  FlowStatistics last_valid_;
};

/// Records the force on each body in every step that ends at or after `from_time`. This object must
/// outlive the schedule's runs.
class LoadHistory {
 public:
  LoadHistory(const Flow& flow, Schedule& schedule, double from_time);
  LoadHistory(const LoadHistory&) = delete;
  LoadHistory& operator=(const LoadHistory&) = delete;

  /// The force on a body in each step that has been recorded so far.
  const std::vector<Vec3>& forces(int body) const { return forces_.at(body); }
  /// Over the same steps. It is empty if there are none, or if a checkpoint held only their forces.
  std::optional<Vec3> mean_torque(int body) const;

  void save(Checkpoint& checkpoint);
  /// If the checkpoint holds no forces, recording begins at `from_time`, or with the next step if
  /// that time has passed.
  void restore(const CheckpointReader& checkpoint);

 private:
  void append_recent_forces();

  const Flow& flow_;
  const Schedule& schedule_;
  Index next_step_;
  std::vector<std::vector<Vec3>> forces_;
  std::vector<Vec3> torque_sums_;  ///< empty if they are not known
};

}  // namespace millrace::lbm
