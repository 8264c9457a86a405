// Tasks that watch a flow while it runs.
#pragma once

#include <millrace/lbm/flow.hpp>

namespace millrace::lbm {

/// Notices that a flow has diverged.
class DivergenceCheck {
 public:
  /// A check costs about as much as a step or two, and a blow-up spreads by a cell each step.
  static constexpr Index usual_interval = 200;

  /// Throws DivergedError, which says when, where and what to change.
  void operator()(const Flow& flow, const Schedule& schedule);
  /// The highest that any check has seen.
  double peak_speed() const { return peak_speed_; }

 private:
  double peak_speed_ = 0;
  Index last_sound_step_ = 0;
  FlowStatistics last_sound_;
};

/// Stops the schedule once the flow changes by less than `tolerance` (see Flow::measure_change)
/// over `interval` of simulated time, and what drives it will change by less than that before
/// `end_time`. It must outlive the schedule's runs.
class SteadyStop {
 public:
  SteadyStop(Flow& flow, Schedule& schedule, double tolerance, double interval, double end_time);
  SteadyStop(const SteadyStop&) = delete;
  SteadyStop& operator=(const SteadyStop&) = delete;

  bool reached() const { return reached_; }
  /// Empty until a whole interval has passed.
  std::optional<double> last_change() const { return last_change_; }

 private:
  bool reached_ = false;
  std::optional<double> last_change_;
};

/// Keeps the loads of every step that ends at or after `from_time`. It must outlive the schedule's
/// runs.
class LoadHistory {
 public:
  LoadHistory(const Flow& flow, Schedule& schedule, double from_time);
  LoadHistory(const LoadHistory&) = delete;
  LoadHistory& operator=(const LoadHistory&) = delete;

  /// The force on a body in each step so far.
  const std::vector<Vec3>& forces(int body) const { return forces_.at(body); }

 private:
  Index next_step_;
  std::vector<std::vector<Vec3>> forces_;
};

}  // namespace millrace::lbm
