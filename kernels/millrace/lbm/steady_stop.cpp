#include <algorithm>
#include <millrace/io/checkpoint/checkpoint.hpp>
#include <millrace/lbm/assessment.hpp>
#include <millrace/lbm/steady_stop.hpp>
#include <numeric>
#include <span>

namespace millrace::lbm {
namespace {

constexpr std::size_t comparisons_kept = 6;

/// The change that is still to come, if its rate goes on decaying exponentially as it did from the
/// first half of these intervals to the second. `steps` are the intervals' ends.
double change_to_come(std::span<const Index> steps, std::span<const double> changes) {
  // A change that does not decay is taken to go on for about ten times the run so far.
  constexpr double most_intervals = 200;
  const auto half = std::ssize(changes) / 2;
  const double earlier = std::accumulate(changes.begin(), changes.begin() + half, 0.0);
  const double later = std::accumulate(changes.begin() + half, changes.end(), 0.0);
  const auto earlier_span = static_cast<double>(steps[half] - steps.front());
  const auto later_span = static_cast<double>(steps.back() - steps[half]);
  if (later == 0) return 0;
  const double decay_rate =
      std::log(earlier / earlier_span / (later / later_span)) / ((earlier_span + later_span) / 2);
  return later /
         std::max(std::expm1(decay_rate * later_span), static_cast<double>(half) / most_intervals);
}

}  // namespace

SteadyStop::SteadyStop(Flow& flow, Schedule& schedule, double tolerance, double interval,
                       double end_time)
    : SteadyStop(
          [&flow] { return std::vector{flow.measure_change()}; },
          [&flow](double from, double to) { return change_in_forcing(flow.plan(), from, to); },
          flow.plan().setup().precision, schedule, tolerance, interval, end_time) {}

SteadyStop::SteadyStop(Changes measure_changes, ForcingChange forcing_change, Precision precision,
                       Schedule& schedule, double tolerance, double interval, double end_time)
    : measure_changes_(std::move(measure_changes)),
      forcing_change_(std::move(forcing_change)),
      schedule_(schedule),
      tolerance_(tolerance),
      noise_(std::array{1e-6, 1e-14, 2e-3}.at(static_cast<std::size_t>(precision))),
      end_time_(end_time),
      // The interval is even, so that an odd-even oscillation in time does not count as change.
      interval_steps_(
          round_up(larger<Index>(step_reaching(interval, schedule.time_step()), 1), 2)) {
  begin();
  schedule.add_task("steady check", {.every_steps = interval_steps_}, [this] { compare(); });
}

void SteadyStop::begin() {
  first_step_ = schedule_.step();
  steps_ = {first_step_};
  changes_.clear();
  measure_changes_();
}

void SteadyStop::compare() {
  const Index intervals = larger<Index>((steps_.back() - first_step_) / 16 / interval_steps_, 1);
  if (schedule_.step() < steps_.back() + intervals * interval_steps_) return;
  const std::vector<double> changes = measure_changes_();
  steps_.push_back(schedule_.step());
  changes_.insert(changes_.end(), changes.begin(), changes.end());
  if (steps_.size() > comparisons_kept + 1) {
    steps_.erase(steps_.begin());
    changes_.erase(changes_.begin(), changes_.begin() + std::ssize(changes));
  }
  update_residual();
  if (reached()) schedule_.stop();
}

void SteadyStop::update_residual() {
  residual_ = 1;
  if (steps_.size() <= comparisons_kept) return;
  const std::size_t quantities = changes_.size() / comparisons_kept;
  double largest = 0;
  for (std::size_t quantity = 0; quantity < quantities; ++quantity) {
    std::array<double, comparisons_kept> own{};
    for (std::size_t i = 0; i < own.size(); ++i) own[i] = changes_[i * quantities + quantity];
    // A NaN must not be lost, or a diverged state would count as steady.
    if (!std::isfinite(std::accumulate(own.begin(), own.end(), 0.0))) return;
    const double last = std::max(own[own.size() - 2], own.back());
    if (last <= noise_) {
      largest = std::max(largest, last);
      continue;
    }
    // The long view is not fooled by an oscillation. The short one sees a slow decay emerge from
    // under a fast one.
    largest = std::max({largest, least_repeats_ * own.back(), change_to_come(steps_, own),
                        change_to_come(std::span(steps_).last(3), std::span(own).last(2))});
  }
  // A flow also looks steady if its inflow has yet to start.
  if (largest < tolerance_) {
    const double from_time = static_cast<double>(steps_[steps_.size() - 2]) * schedule_.time_step();
    largest = std::max(largest, forcing_change_(from_time, end_time_));
  }
  residual_ = std::min(largest, 1.0);
}

void SteadyStop::save(Checkpoint& checkpoint) const {
  checkpoint.add("steady_stop/first_step", first_step_);
  checkpoint.add("steady_stop/steps", steps_);
  if (!changes_.empty()) checkpoint.add("steady_stop/changes", changes_);
}

void SteadyStop::restore(const CheckpointReader& checkpoint) {
  if (checkpoint.has("steady_stop/steps")) {
    first_step_ = checkpoint.value<Index>("steady_stop/first_step");
    steps_ = checkpoint.values<Index>("steady_stop/steps");
    changes_ = checkpoint.has("steady_stop/changes")
                   ? checkpoint.values<double>("steady_stop/changes")
                   : std::vector<double>{};
  } else {
    begin();
  }
  // The resumed run may have another tolerance or a later end.
  update_residual();
}

}  // namespace millrace::lbm
