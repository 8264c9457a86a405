// What a case's fields add to the history, the probes and the summary.
#include <millrace/physics/fields/field_stage.hpp>
#include <millrace/simulation/simulation.hpp>
#include <millrace/transport/scalar_probe.hpp>

namespace millrace::app {
namespace {

/// Whether a field is set up as heat, whose user thinks in totals, such as watts.
bool counts_totals(const transport::ScalarSetup& field) {
  return field.capacity != 1 || !field.inside.empty();
}

}  // namespace

Names FieldStage::passages_of(int field) const {
  const Names all = simulation_->domain().boundary_names();
  Names names;
  for (const int id : face_and_opening_ids(spec_.domain)) {
    if (own_.fields[field].advect && is_open(spec_.domain, id)) names.push_back(all[id]);
  }
  return names;
}

void FieldStage::add_history(HistoryRow& row) const {
  for (int field = 0; field < field_count(); ++field) {
    const transport::ScalarSetup& setup = own_.fields[field];
    const transport::ScalarStatistics statistics = scalars_.statistics(field);
    row.after_probes.add(setup.name + ".min", statistics.min);
    row.after_probes.add(setup.name + ".max", statistics.max);
    row.after_probes.add(setup.name + ".mean", statistics.mean);
    for (const auto& [boundary, condition] : setup.boundary)
      row.after_probes.add(setup.name + ".flux." + boundary, scalars_.flux(field, boundary));
    if (!counts_totals(setup)) continue;
    for (const auto& [body, material] : setup.inside) {
      row.after_probes.add(setup.name + ".inside." + body + ".max",
                           scalars_.statistics(field, body).max);
      row.after_probes.add(setup.name + ".total_flux." + body,
                           scalars_.conducted(field, body).total);
    }
    for (const std::string& name : passages_of(field))
      row.after_probes.add(name + "." + setup.name, scalars_.advected(field, name).mean);
  }
}

std::vector<ProbeReading> FieldStage::read_probe(const lbm::Probe& probe) const {
  std::vector<ProbeReading> readings;
  const auto wanted = std::ranges::find(spec_.probes, probe.name(), &ProbeSpec::name);
  for (int field = 0; field < field_count(); ++field) {
    if (wanted != spec_.probes.end() && !wanted->reads(own_.fields[field].name)) continue;
    ProbeReading& reading = readings.emplace_back(ProbeReading{own_.fields[field].name});
    for (const double value :
         transport::read_scalar(probe, scalars_, field, flow_, simulation_->schedule().time()))
      reading.values.push_back({value});
  }
  return readings;
}

void FieldStage::add_figures(Figures& summary) const {
  for (int field = 0; field < field_count(); ++field) {
    const transport::ScalarStatistics statistics = scalars_.statistics(field);
    Figures& figures = summary["fields"][own_.fields[field].name];
    figures.set("min", statistics.min);
    figures.set("max", statistics.max);
    figures.set("mean", statistics.mean);
    figures.set("flux", Figures::Group{});
    figures.set("total_flux", Figures::Group{});
    for (const std::string& boundary : simulation_->domain().names_in_use()) {
      const transport::Conducted conducted = scalars_.conducted(field, boundary);
      figures["flux"].set(boundary, conducted.flux);
      figures["total_flux"].set(boundary, conducted.total);
    }
    for (const std::string& name : passages_of(field)) {
      const transport::Advected advected = scalars_.advected(field, name);
      figures["advected_flux"].set(name, advected.total);
      Figures& opening = summary["openings"][name];
      if (!opening.has(own_.fields[field].name))
        opening.set(own_.fields[field].name, advected.mean);
    }
    for (const auto& [body, material] : own_.fields[field].inside) {
      const transport::ScalarStatistics inside = scalars_.statistics(field, body);
      Figures& own = figures["inside"][body];
      own.set("min", inside.min);
      own.set("max", inside.max);
      own.set("mean", inside.mean);
      own.set("source", scalars_.source(field, body));
    }
  }
}

void FieldStage::add_main_figures(const Figures& summary, ReportText& report) const {
  for (const transport::ScalarSetup& field : own_.fields) {
    const Figures& figures = summary.at("fields").at(field.name);
    const Figures& fluxes = figures.at(counts_totals(field) ? "total_flux" : "flux");
    Names crossed = fluxes.names();
    std::erase_if(crossed, [&](const std::string& name) { return fluxes.at(name).number() == 0; });
    report.first += figures.line(field.name, {"min", "max", "mean"}) +
                    fluxes.line(counts_totals(field) ? "  total flux" : "  flux", crossed);
    for (const auto& [body, material] : field.inside)
      report.first +=
          figures.at("inside").at(body).line("  in " + body, {"min", "max", "mean", "source"});
  }
}

}  // namespace millrace::app
