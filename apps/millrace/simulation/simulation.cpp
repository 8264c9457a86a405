#include <fmt/format.h>

#include <millrace/algorithm/time_mean.hpp>
#include <millrace/simulation/memory_need.hpp>
#include <millrace/simulation/simulation.hpp>
#include <utility>

namespace millrace::app {
namespace {

/// Memory is checked first, since planning a grid that is far too big would take long.
PlannedCase plan_if_it_fits(const Case& spec, Device device) {
  require_memory(spec, device);
  return PlannedCase(spec);
}

}  // namespace

Simulation::Simulation(Case spec, Device device)
    : Simulation(plan_if_it_fits(spec, device), std::move(spec), device) {}

Simulation::Simulation(PlannedCase planned, Case&& spec, Device device)
    : spec_(std::move(spec)),
      domain_(*planned.domain),
      probes_(std::move(planned.probes)),
      warnings_(planned.forecast.warnings),
      schedule_(make_schedule(device)) {
  spec_.locating_errors([&] { make_stages(planned, device); });
  for (Stage* const stage : step_order_) stage->add_to(*this);
  for (const auto& stage : stages_)
    std::ranges::move(stage->opening_warnings(), std::back_inserter(warnings_));
  schedule_.add_task("divergence check",
                     {.every_steps = lbm::DivergenceCheck::usual_interval, .after = true},
                     [this] { require_not_diverged(); });
  if (spec_.run.steady) add_steady_stop();
  if (spec_.run.average_from) add_averaging();
}

Schedule Simulation::make_schedule(Device device) {
  if (!spec_.adapts_time_step) return Schedule(spec_.domain.time_step, device);
  const auto shortest_step = [this] {
    double step = unbounded;
    for (const auto& stage : stages_) step = formula::least(step, stage->next_time_step());
    return step;
  };
  return Schedule(shortest_step, device);
}

void Simulation::run() {
  if (spec_.run.end_time) return schedule_.run_until(*spec_.run.end_time);
  schedule_.run(is_steady() ? 0 : spec_.run.steps - schedule_.step());
}

double Simulation::share_done() const {
  return spec_.run.end_time
             ? schedule_.time() / *spec_.run.end_time
             : static_cast<double>(schedule_.step()) / static_cast<double>(spec_.run.steps);
}

std::vector<ProbeReading> Simulation::read_probe(std::size_t probe) const {
  std::vector<ProbeReading> readings;
  for (const auto& stage : stages_)
    std::ranges::move(stage->read_probe(probes_[probe]), std::back_inserter(readings));
  std::erase_if(readings,
                [&](const ProbeReading& each) { return !spec_.probes[probe].reads(each.name); });
  return readings;
}

void Simulation::make_stages(PlannedCase& planned, Device device) {
  stages_.resize(spec_.stages.size());
  for (const bool ends_step : {false, true}) {
    for (std::size_t i = 0; i < stages_.size(); ++i) {
      if (spec_.stages[i]->ends_step() != ends_step) continue;
      stages_[i] = spec_.stages[i]->make_stage(spec_, *planned.domain, planned.forecast, device);
      step_order_.push_back(stages_[i].get());
    }
  }
}

void Simulation::add_steady_stop() {
  const auto change_in_state = [this] {
    std::vector<double> changes;
    for (const auto& stage : stages_)
      std::ranges::copy(stage->measure_changes(), std::back_inserter(changes));
    return changes;
  };
  const auto change_in_forcing = [this](double from_time, double to_time) {
    double change = from_time < spec_.domain.ramp_time ? 1 : 0;
    for (const auto& stage : stages_)
      change = std::max(change, stage->change_in_forcing(from_time, to_time));
    return change;
  };
  steady_stop_.emplace(change_in_state, change_in_forcing, spec_.domain.precision, schedule_,
                       *spec_.run.steady, RunSpec::steady_interval * spec_.domain.time_step,
                       spec_.end_time());
  if (spec_.initial_result) steady_stop_->expect_slow_drift();
}

void Simulation::add_averaging() {
  for (const auto& stage : stages_) std::ranges::copy(stage->means(), std::back_inserter(means_));
  const Trigger samples{.every_steps = spec_.run.average_every_steps,
                        .from_time = spec_.run.average_from.value()};
  schedule_.add_task("means", samples, [this] {
    if (schedule_.step() < spec_.window_start()) return;
    for (const auto& stage : stages_) stage->sample_means();
    window_means_.add(window_sample());
  });
}

void Simulation::add_probe_figures(Figures& figures) const {
  for (std::size_t probe = 0; probe < spec_.probes.size(); ++probe) {
    if (spec_.probes[probe].is_line) continue;
    Figures& own = figures["probes"][spec_.probes[probe].name];
    for (const auto& [name, is_vector, values] : read_probe(probe))
      is_vector ? own.set(name, values[0], domain_.grid().dimensions())
                : own.set(name, values[0][0]);
  }
}

Figures Simulation::window_sample() const {
  Figures sample;
  add_probe_figures(sample);
  for (const auto& stage : stages_) stage->add_window_samples(sample);
  return sample;
}

void Simulation::add_probes_and_means(Figures& summary) const {
  add_probe_figures(summary);
  if (spec_.run.average_from) window_means_.add_figures(window_sample(), summary);
}

void Simulation::prepare_means() {
  if (means_.empty() || means_.front()->count() > 0) return;
  for (const auto& stage : stages_) stage->sample_means();
  for (TimeMean* const mean : means_) mean->start_over();
}

bool Simulation::awaits_final_pass() const {
  return !made_final_pass_ && (is_steady() || has_reached_end()) &&
         std::ranges::any_of(stages_, &Stage::has_final_pass);
}

void Simulation::run_final_pass() {
  if (!awaits_final_pass()) return;
  made_final_pass_ = true;
  for (Stage* const stage : step_order_) {
    if (stage->has_final_pass()) stage->run_final_pass();
  }
  last_checked_step_.reset();
  require_not_diverged();
}

void Simulation::require_not_diverged() {
  if (last_checked_step_ == schedule_.step()) return;
  for (const auto& stage : stages_) stage->require_not_diverged();
  last_checked_step_ = schedule_.step();
}

void Simulation::save(Checkpoint& checkpoint) {
  checkpoint.add("step", schedule_.step());
  checkpoint.add("time", schedule_.time());
  checkpoint.add("window_start", spec_.window_start());
  for (const auto& stage : stages_) stage->save(checkpoint);
  for (const TimeMean* const mean : means_) mean->save(checkpoint);
  if (spec_.run.average_from) window_means_.save(checkpoint);
  if (steady_stop_) steady_stop_->save(checkpoint);
}

void Simulation::restore(const CheckpointReader& checkpoint) {
  resumed_step_ = checkpoint.value<Index>("step");
  schedule_.resume_at(*resumed_step_, checkpoint.value<double>("time"));
  last_checked_step_.reset();
  for (Stage* const stage : step_order_) stage->restore(checkpoint);
  for (TimeMean* const mean : means_) mean->restore(checkpoint);
  window_means_.restore(checkpoint, spec_.window_start() <= schedule_.step());
  if (steady_stop_) steady_stop_->restore(checkpoint);
}

Names Simulation::closing_warnings() const {
  Names warnings;
  for (const auto& stage : stages_)
    std::ranges::move(stage->closing_warnings(), std::back_inserter(warnings));
  if (!steady_stop_) return warnings;
  if (steady_stop_->reached() && spec_.run.average_from > schedule_.time()) {
    warnings.emplace_back(
        "the flow became steady before run.average_from, so there are no means; the final values "
        "are the same.");
  }
  // A smaller change than this leaves the results right, so the main figures only mention it.
  constexpr double harmless_change = 0.01;
  if (!steady_stop_->reached() && steady_stop_->residual() > harmless_change &&
      schedule_.step() == spec_.run.steps) {
    warnings.push_back(fmt::format(
        "the flow did not become steady: {}. Raise run.end_time or run.steady.",
        steady_stop_->residual() < 1
            ? fmt::format("it is likely to change by another {:.2g}", steady_stop_->residual())
            : "it is still far from it"));
  }
  return warnings;
}

}  // namespace millrace::app
