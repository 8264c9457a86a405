// Stepping, checkpoints and files of a case's flow. flow_figures.cpp has its figures.
#include <millrace/core/ranks.hpp>
#include <millrace/io/csv.hpp>
#include <millrace/io/files.hpp>
#include <millrace/lbm/output.hpp>
#include <millrace/lbm/preview.hpp>
#include <millrace/physics/flow/flow_stage.hpp>
#include <millrace/simulation/simulation.hpp>

namespace millrace::app {

FlowStage::FlowStage(const Case& spec, lbm::FlowPlan plan, const lbm::Assessment& expected,
                     Device device)
    : spec_(spec), expected_(expected), flow_(std::move(plan), device) {
  for (int box = 0; box < flow_.box_count(); ++box) {
    if (spec.output.keeps_mean(FlowSpec::mean_name)) means_.emplace_back(flow_.box(box));
    for (const std::string& name : spec.find<FlowSpec>()->surfaces)
      surfaces_[name].emplace_back(flow_.box(box).plan(), name);
  }
  for (const auto& [name, bodies] : spec.find<FlowSpec>()->moving_surfaces)
    moving_surfaces_.try_emplace(name, flow_, bodies);
}

void FlowStage::add_to(Simulation& simulation) {
  simulation_ = &simulation;
  flow_.add_to(simulation.schedule());
  if (!spec_.run.average_from) return;
  load_history_.emplace(flow_, simulation.schedule(), *spec_.run.average_from);
  if (!has_moving_bodies(spec_.domain)) return;
  // The meter starts one sample early, so that the window's first sample is a mean too.
  const Index every = spec_.run.average_every_steps;
  const double start = *spec_.run.average_from - static_cast<double>(every) * flow_.time_step();
  simulation.schedule().add_task(
      "power meter", {.every_steps = every, .from_time = std::max(start, 0.0)},
      [this] { power_meter_.sample(simulation_->schedule().time(), flow_.motions()); });
}

void FlowStage::save(Checkpoint& checkpoint) {
  flow_.save(checkpoint);
  divergence_check_.save(checkpoint);
  if (load_history_) load_history_->save(checkpoint);
  power_meter_.save(checkpoint);
}

void FlowStage::restore(const CheckpointReader& checkpoint) {
  flow_.restore(checkpoint);
  divergence_check_.restore(checkpoint);
  if (load_history_) load_history_->restore(checkpoint);
  power_meter_.restore(checkpoint);
}

double FlowStage::change_in_forcing(double from_time, double to_time) const {
  double change = lbm::change_in_forcing(flow_.plan(), from_time, to_time);
  // The flow does not feel the level of the pressure, so it settles before a compliance has filled.
  const lbm::FlowSetup& setup = flow_.plan().setup();
  for (const int id : face_and_opening_ids(setup)) {
    const Boundary& outlet = boundary_of(setup, id);
    if (!outlet.windkessel || outlet.windkessel->compliance == 0) continue;
    const auto found =
        id < face_count ? flow_.face_flow(id) : flow_.opening_flow(id - id_of_opening(setup, 0));
    const Vec3 middle = middle_of_boundary(setup, id);
    const double beyond = outlet.pressure(middle, from_time);
    const double settled =
        -found.flow_rate * (outlet.windkessel->proximal + outlet.windkessel->distal);
    const double scale = std::max({std::abs(settled), std::abs(found.pressure - beyond),
                                   std::abs(flow_.plan().initial_pressure()(middle) - beyond)});
    if (scale > 0) change = std::max(change, std::abs(found.pressure - beyond - settled) / scale);
  }
  return change;
}

Names FlowStage::closing_warnings() const {
  const lbm::FlowStatistics& statistics = flow_.statistics();
  // The steady state does not depend on the lattice's density.
  Names warnings = lbm::assess_outcome(flow_.plan(), expected_, divergence_check_.peak_speed(),
                                       simulation_->is_steady() ? 0 : statistics.mass_drift);
  if (lbm::is_blocked(flow_.plan(), statistics.mean_velocity) &&
      simulation_->schedule().step() >= 1000) {
    warnings.emplace_back(
        "the acceleration drives next to nothing through the box, so no pores seem to connect "
        "along it. Check the bodies, or an image's solid_range.");
  }
  return warnings;
}

ImageSource FlowStage::image_of_box(const Names& arrays, int box) {
  const bool is_mean = std::ranges::count(lbm::FlowMeans::field_names(), arrays.front()) > 0;
  return is_mean ? means_.at(box).image(arrays.front())
                 : lbm::output_fields(flow_.box(box), arrays);
}

std::vector<TimeMean*> FlowStage::means() {
  std::vector<TimeMean*> all;
  all.reserve(means_.size());
  for (lbm::FlowMeans& own : means_) all.push_back(&own.sums());
  return all;
}

void FlowStage::sample_means() {
  for (lbm::FlowMeans& own : means_) own.add_sample();
}

void FlowStage::write_side_file(const SideSeries& series, const std::filesystem::path& file) {
  series.kind == &surface_files() ? write_surface(series.name, file) : write_spectrum(file);
}

std::vector<FacetArray> FlowStage::surface_arrays(const lbm::Surface& surface, int box) const {
  const lbm::Flow& flow = flow_.box(box);
  const double time = simulation_->schedule().time();
  const RealField viscosity = flow.cell_viscosity();
  const std::vector<double> viscosities =
      viscosity.index() != 0 ? read_cells(viscosity, surface.cells()) : std::vector<double>();
  std::vector<FacetArray> arrays = surface.values(flow.sample(surface.cells()), time, viscosities);
  if (means_.empty()) return arrays;
  for (FacetArray& array : surface.values(means_[box].sample(surface.cells()), time, viscosities))
    arrays.emplace_back(std::move(array)).name.insert(0, "mean_");
  return arrays;
}

void FlowStage::write_surface(const std::string& name, const std::filesystem::path& file) {
  if (const auto moving = moving_surfaces_.find(name); moving != moving_surfaces_.end()) {
    const std::pair<Facets, std::vector<FacetArray>> now = moving->second.read();
    return Ranks::in_use().on_first([&] { write_vtp(file, now.first, now.second); });
  }
  const std::vector<lbm::Surface>& parts = surfaces_.at(name);
  Facets facets;
  std::vector<FacetArray> arrays;
  for (int box = 0; box < flow_.box_count(); ++box) {
    append(facets, parts[box].facets());
    append(arrays, surface_arrays(parts[box], box));
  }
  for (const auto& stage : simulation_->stages()) {
    for (FacetArray& array : stage->facet_arrays(parts[0].boundary_id())) {
      if (std::ranges::count(arrays, array.name, &FacetArray::name) == 0)
        arrays.push_back(std::move(array));
    }
  }
  Ranks::in_use().on_first([&] { write_vtp(file, facets, arrays); });
}

void FlowStage::write_spectrum(const std::filesystem::path& file) {
  if (spectrum_step_ != simulation_->schedule().step()) {
    const EnergySpectrum spectrum = lbm::energy_spectrum(flow_);
    spectrum_step_ = simulation_->schedule().step();
    spectrum_text_ = "wavenumber,energy,energy_density\n";
    for (std::size_t shell = 0; shell < spectrum.energy.size(); ++shell) {
      const double energy = spectrum.energy[shell];
      spectrum_text_ += csv_row(std::vector{static_cast<double>(shell) * spectrum.shell_width,
                                            energy, energy / spectrum.shell_width});
    }
  }
  Ranks::in_use().on_first([&] { write_text_file(file, spectrum_text_); });
}

std::vector<HeatMap> FlowStage::previews() const {
  const double time = simulation_->schedule().time();
  return {lbm::speed_map(flow_, time), lbm::pressure_map(flow_, time)};
}

}  // namespace millrace::app
