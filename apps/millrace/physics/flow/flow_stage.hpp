// The lattice-Boltzmann flow as a stage of a case.
#pragma once

#include <millrace/lbm/assessment.hpp>
#include <millrace/lbm/flow_means.hpp>
#include <millrace/lbm/monitors.hpp>
#include <millrace/lbm/moving_surface.hpp>
#include <millrace/lbm/surface.hpp>
#include <millrace/physics/flow/power_meter.hpp>
#include <millrace/simulation/stage.hpp>
#include <millrace/transport/scalars.hpp>

namespace millrace::app {

PhysicsKind flow_physics();
const SideFileKind& surface_files();
const SideFileKind& spectrum_files();

/// The complete setup of the case's flow. Throws InputError if the case has no flow.
lbm::FlowSetup flow_setup(const Case& spec);
bool has_turbulent_flow(const Case& spec);

/// The settings that the case leaves to Millrace, and that another try may change.
struct OpenChoices {
  bool time_step = false;
  bool collision = false;
  bool smagorinsky = false;
};

struct FlowSpec final : StageSpec {
  static constexpr const char* mean_name = "flow";

  explicit FlowSpec(lbm::FlowSetup setup) : solver(std::move(setup)) {}

  /// Only the flow's own settings count here. Case::domain has the rest; see flow_setup.
  lbm::FlowSetup solver;
  OpenChoices open_choices;
  /// If the viscosity depends on fields, their stage works it out.
  std::optional<transport::ViscosityLaw> viscosity_law;
  Names surfaces;                                           ///< of walls that stay in place
  std::map<std::string, std::vector<int>> moving_surfaces;  ///< the bodies of each series
  bool writes_spectrum = false;

  std::unique_ptr<Stage> make_stage(const Case& spec, Domain& domain, const Forecast& forecast,
                                    Device device) const override;
  bool ends_step() const override { return true; }
  std::string why_not_refinable() const override;
  std::shared_ptr<Domain> make_domain(const Case& spec) const override;
  double memory(const Case& spec, const DomainSetup& domain) const override;
  void check(const Case& spec, const Domain& domain, Forecast& forecast) const override;
  std::string describe_solver(const Case& spec) const override;
  void describe(const Case& spec, const Domain& domain, const Forecast& forecast,
                ReportText& report) const override;
  std::vector<ArraySpec> arrays() const override;
  std::vector<MeanSpec> means() const override;
  Names probed() const override { return {"velocity", "pressure"}; }
  std::vector<SideSeries> side_series() const override;
  void amend_settings(const Case& spec, Settings& settings, const Settings* earlier) const override;
  std::shared_ptr<const StageSpec> resumed(const Case& spec,
                                           const CheckpointReader& checkpoint) const override;
};

class FlowStage final : public Stage {
 public:
  FlowStage(const Case& spec, lbm::FlowPlan plan, const lbm::Assessment& expected, Device device);

  const lbm::Flow& flow() const { return flow_; }
  /// Of level 0. Throws std::out_of_range unless the case writes a mean of the flow.
  const lbm::FlowMeans& mean_flow(int box = 0) const { return means_.at(box); }
  /// The force on a body at each step of the averaging window so far.
  std::vector<Vec3> window_forces(int body) const;

  void add_to(Simulation& simulation) override;
  void save(Checkpoint& checkpoint) override;
  void restore(const CheckpointReader& checkpoint) override;
  std::vector<double> measure_changes() override { return {flow_.measure_change()}; }
  double change_in_forcing(double from_time, double to_time) const override;
  void require_not_diverged() override;
  Names closing_warnings() const override;

  std::string describe_solver() const override;
  void add_history(HistoryRow& row) const override;
  std::vector<ProbeReading> read_probe(const lbm::Probe& probe) const override;
  void add_method_figures(Figures& summary) const override;
  void add_window_samples(Figures& sample) const override;
  void add_figures(Figures& summary) const override;
  void add_main_figures(const Figures& summary, ReportText& report) const override;

  ImageSource image(const Names& arrays) override { return image_of_box(arrays, 0); }
  ImageSource image_of_box(const Names& arrays, int box) override;
  std::vector<TimeMean*> means() override;
  void sample_means() override;
  void write_side_file(const SideSeries& series, const std::filesystem::path& file) override;
  std::vector<HeatMap> previews() const override;

 private:
  /// The flow through each open face and each opening, with its name.
  std::vector<std::pair<std::string, lbm::FaceFlow>> open_flows() const;
  void add_opening_samples(Figures& sample) const;
  void add_body_figures(int body, const lbm::Load& load, Figures& figures) const;
  // These two are in motion_figures.cpp.
  void add_motion_history(Row& row, const std::vector<lbm::Load>& loads) const;
  /// If `powers` is empty, those of the last step are taken.
  void add_motion_samples(Figures& sample, const std::vector<double>& powers) const;
  // These three are in flow_retry.cpp.
  void start_again_if_outgrown() const;
  void start_again_if_possible() const;
  std::string divergence_advice() const;
  std::vector<FacetArray> surface_arrays(const lbm::Surface& surface, int box) const;
  void write_surface(const std::string& name, const std::filesystem::path& file);
  void write_spectrum(const std::filesystem::path& file);

  const Case& spec_;
  lbm::Assessment expected_;
  lbm::Flow flow_;
  Simulation* simulation_ = nullptr;
  lbm::DivergenceCheck divergence_check_;
  std::optional<lbm::LoadHistory> load_history_;
  PowerMeter power_meter_;
  // These two have an entry for each box.
  std::vector<lbm::FlowMeans> means_;
  std::map<std::string, std::vector<lbm::Surface>> surfaces_;
  std::map<std::string, lbm::MovingSurfaces> moving_surfaces_;
  /// The last spectrum goes to two files, so it is cached with its step.
  Index spectrum_step_ = -1;
  std::string spectrum_text_;
};

}  // namespace millrace::app
