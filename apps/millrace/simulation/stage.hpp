// The interface between a kind of physics and the rest of a run. The time loop, the history, the
// summary, frames, probes and checkpoints see physics only through it. case/physics.hpp has the
// part that applies before the run.
#pragma once

#include <millrace/case/case.hpp>
#include <millrace/io/frames/image_source.hpp>
#include <millrace/io/frames/vtp_file.hpp>
#include <millrace/io/plot/heat_map.hpp>
#include <millrace/simulation/figures.hpp>

namespace millrace {
class Checkpoint;
class TimeMean;
namespace lbm {
class Probe;
}
}  // namespace millrace

namespace millrace::app {

class Simulation;

/// A row of a CSV file. Titles and values are added in pairs, so that they cannot get out of step.
struct Row {
  int dimensions;
  Names titles;
  std::vector<double> values;

  void add(const std::string& title, double value) {
    titles.push_back(title);
    values.push_back(value);
  }
  /// Adds a column for each axis: PREFIXx, PREFIXy and in 3-D PREFIXz.
  void add(const std::string& prefix, const Vec3& vector) {
    for (int axis = 0; axis < dimensions; ++axis) add(prefix + "xyz"[axis], vector[axis]);
  }
  /// Adds a column for each axis about which something can turn: in 2-D, only PREFIXz.
  void add_about_axes(const std::string& prefix, const Vec3& vector) {
    for (int axis = dimensions == 2 ? 2 : 0; axis < 3; ++axis)
      add(prefix + "xyz"[axis], vector[axis]);
  }
};

/// The columns of history.csv that stages fill. Those of the point probes come between the two
/// groups.
struct HistoryRow {
  Row before_probes;
  Row after_probes;
};

/// One quantity at each point of a probe.
struct ProbeReading {
  std::string name;
  bool is_vector = false;
  std::vector<Vec3> values;  ///< a scalar uses the first component
};

/// Only add_to, save and restore must be overridden. Every method is MPI-collective, and a result
/// is that of the whole domain.
class Stage {
 public:
  Stage() = default;
  virtual ~Stage() = default;
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  // Stepping

  /// Adds the stage's launches and tasks to simulation.schedule(). All stages exist by now, so
  /// simulation.find can reach the others. The simulation outlives the stage.
  virtual void add_to(Simulation& simulation) = 0;
  /// The longest next step that the stage allows. It is asked only if Case::adapts_time_step.
  virtual double next_time_step() { return unbounded; }
  /// Whether the stage changes the state once more after the last step.
  virtual bool has_final_pass() const { return false; }
  virtual void run_final_pass() {}

  // Checkpoints. A resumed run must continue bit for bit. A stage need not save its means(); the
  // simulation does.

  virtual void save(Checkpoint& checkpoint) = 0;
  /// The schedule is at the checkpoint's step already.
  virtual void restore(const CheckpointReader& checkpoint) = 0;

  // Monitoring

  /// For run.steady: the relative change of each part of the state since the last call.
  virtual std::vector<double> measure_changes() { return {}; }
  /// For run.steady: the relative change of the boundary values and forces between two times.
  virtual double change_in_forcing(double /*from_time*/, double /*to_time*/) const { return 0; }
  /// Throws DivergedError if the state has stopped making sense.
  virtual void require_not_diverged() {}
  /// A sentence to add to the message of a diverged flow, if this stage may be the cause.
  virtual std::string advice_if_flow_diverges() const { return ""; }
  /// Warnings that StageSpec::check could not foresee, for before and for after the run.
  virtual Names opening_warnings() const { return {}; }
  virtual Names closing_warnings() const { return {}; }

  // Figures

  /// How the stage is solved, for the first line of a run; or nothing.
  virtual std::string describe_solver() const { return ""; }
  virtual void add_history(HistoryRow&) const {}
  virtual std::vector<ProbeReading> read_probe(const lbm::Probe&) const { return {}; }
  /// Sets the entries of the summary that describe the method. They are written even if the run
  /// diverges.
  virtual void add_method_figures(Figures& /*summary*/) const {}
  /// Sets those entries of the summary that also get a mean over the averaging window.
  virtual void add_window_samples(Figures& /*sample*/) const {}
  /// Sets the entries of the summary that are measured.
  virtual void add_figures(Figures& /*summary*/) const {}
  /// Picks from the summary the lines that the terminal shows; see Figures::line.
  virtual void add_main_figures(const Figures& /*summary*/, ReportText&) const {}

  // Arrays and files

  /// The source of the named arrays, which StageSpec::arrays or StageSpec::means has listed. There
  /// are several names only if they are batched. It must have a DirectRead, as image_of gives.
  virtual ImageSource image(const Names& /*arrays*/) { return {}; }
  /// The named arrays in one finer box of a refined grid. Those boxes count from 1.
  virtual ImageSource image_of_box(const Names& /*arrays*/, int /*box*/) { return {}; }
  /// The time averages that OutputSpec::keeps_mean asks for.
  virtual std::vector<TimeMean*> means() { return {}; }
  /// Adds the present state to each of those averages.
  virtual void sample_means() {}
  /// Writes the present state of one of StageSpec::side_series. Only the first rank may write.
  virtual void write_side_file(const SideSeries&, const std::filesystem::path&) {}
  /// What the stage adds to the file of a wall, with a value for each of that boundary's patches.
  virtual std::vector<FacetArray> facet_arrays(int /*boundary_id*/) { return {}; }
  /// The stage's panels in preview.png.
  virtual std::vector<HeatMap> previews() const { return {}; }
};

/// The type in which frames store the case's real numbers.
inline StoredAs stored_type(const Case& spec) {
  return spec.domain.precision == Precision::fp64 ? StoredAs::float64 : StoredAs::float32;
}

}  // namespace millrace::app
