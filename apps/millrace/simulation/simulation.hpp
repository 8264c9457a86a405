// A case as stages on a schedule. It writes no files; output/run.hpp does.
#pragma once

#include <millrace/lbm/monitors.hpp>
#include <millrace/simulation/planned_case.hpp>
#include <millrace/simulation/stage.hpp>
#include <millrace/simulation/window_means.hpp>

namespace millrace::app {

/// The constructor and every method that steps, measures, saves or restores are MPI-collective.
class Simulation {
 public:
  /// Throws InputError, or ResourceError if the case does not fit on the device.
  explicit Simulation(Case spec, Device device = default_device());
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  /// Steps to the case's end, to a steady state, or to Schedule::stop. Throws DivergedError.
  void run();
  bool has_reached_end() const { return spec_.is_past_end(schedule_.step(), schedule_.time()); }
  /// How far the run has come, from 0 to 1.
  double share_done() const;
  /// Whether the run has reached its end, and a stage has yet to make its final pass.
  bool awaits_final_pass() const;
  /// Makes the final passes, such as kernels with when = "after". No checkpoint may follow, since a
  /// longer run would not have made them at this step.
  void run_final_pass();
  /// Throws DivergedError if a stage has diverged. The simulation also calls it every few hundred
  /// steps, and at the end of a run.
  void require_not_diverged();
  /// Call it before reading time averages. Until their first sample, they show the present state.
  void prepare_means();

  void save(Checkpoint& checkpoint);
  void restore(const CheckpointReader& checkpoint);
  std::optional<Index> resumed_step() const { return resumed_step_; }
  bool is_steady() const { return steady_stop_ && steady_stop_->reached(); }

  /// What run.steady compares with; empty if the case has no run.steady.
  std::optional<double> residual() const {
    return steady_stop_ ? std::optional(steady_stop_->residual()) : std::nullopt;
  }
  /// Adds the point probes' values, and the means of the probes and the openings.
  void add_probes_and_means(Figures& summary) const;
  const Case& spec() const { return spec_; }
  const Domain& domain() const { return domain_; }
  Schedule& schedule() { return schedule_; }
  const Schedule& schedule() const { return schedule_; }
  const std::vector<lbm::Probe>& probes() const { return probes_; }
  /// What all stages read at a probe, of the quantities that it is for.
  std::vector<ProbeReading> read_probe(std::size_t probe) const;

  /// stages()[i] was made by spec().stages[i].
  const std::vector<std::unique_ptr<Stage>>& stages() const { return stages_; }
  /// The stage of this class, or null if the case has none.
  template <class Kind>
  Kind* find() const {
    for (const auto& stage : stages_) {
      if (auto* const found = dynamic_cast<Kind*>(stage.get())) return found;
    }
    return nullptr;
  }
  /// The stage of this class. Throws InputError if the case has none.
  template <class Kind>
  Kind& get() const {
    if (Kind* const found = find<Kind>()) return *found;
    throw InputError("the case " + spec_.name + " has no stage of this kind. Use find() to test.");
  }

  /// The warnings for before the run, and those about what the run turned out to do.
  const Names& opening_warnings() const { return warnings_; }
  Names closing_warnings() const;

 private:
  Simulation(PlannedCase planned, Case&& spec, Device device);
  Schedule make_schedule(Device device);
  void make_stages(PlannedCase& planned, Device device);
  void add_steady_stop();
  void add_averaging();
  void add_probe_figures(Figures& figures) const;
  Figures window_sample() const;

  Case spec_;
  Domain domain_;
  std::vector<lbm::Probe> probes_;
  Names warnings_;
  std::vector<std::unique_ptr<Stage>> stages_;
  std::vector<Stage*> step_order_;
  std::vector<TimeMean*> means_;
  WindowMeans window_means_;
  Schedule schedule_;
  std::optional<lbm::SteadyStop> steady_stop_;
  bool made_final_pass_ = false;
  std::optional<Index> resumed_step_;
  std::optional<Index> last_checked_step_;
};

}  // namespace millrace::app
