#include <millrace/output/rows.hpp>

namespace millrace::app {

Row history_row(const Simulation& simulation) {
  const Case& spec = simulation.spec();
  const int dimensions = spec.domain.grid.dimensions();
  HistoryRow parts{{dimensions}, {dimensions}};
  Row& row = parts.before_probes;
  row.add("step", static_cast<double>(simulation.schedule().step()));
  row.add("time", simulation.schedule().time());
  for (const auto& stage : simulation.stages()) stage->add_history(parts);
  for (std::size_t probe = 0; probe < spec.probes.size(); ++probe) {
    if (spec.probes[probe].is_line) continue;
    const Row read = probe_rows(simulation, probe).front();
    for (std::size_t i = dimensions; i < read.values.size(); ++i)
      row.add(spec.probes[probe].name + "." + read.titles[i], read.values[i]);
  }
  for (std::size_t i = 0; i < parts.after_probes.values.size(); ++i)
    row.add(parts.after_probes.titles[i], parts.after_probes.values[i]);
  if (const std::optional<double> residual = simulation.residual()) row.add("residual", *residual);
  return row;
}

std::vector<Row> probe_rows(const Simulation& simulation, std::size_t probe) {
  const lbm::Probe& reader = simulation.probes()[probe];
  std::vector<Row> rows(reader.points().size(), Row{simulation.domain().grid().dimensions()});
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i].add("", reader.points()[i]);
  for (const auto& [name, is_vector, values] : simulation.read_probe(probe)) {
    // A reaction model may have a state with the name of a coordinate column.
    const std::string title = name == "x" || name == "y" || name == "z" ? "field_" + name : name;
    for (std::size_t i = 0; i < rows.size(); ++i)
      is_vector ? rows[i].add(title + "_", values[i]) : rows[i].add(title, values[i][0]);
  }
  return rows;
}

Row probe_history_row(const Simulation& simulation, std::size_t probe) {
  const std::vector<Row> points = probe_rows(simulation, probe);
  Row row{points[0].dimensions};
  row.add("step", static_cast<double>(simulation.schedule().step()));
  row.add("time", simulation.schedule().time());
  for (std::size_t column = row.dimensions; column < points[0].titles.size(); ++column) {
    const std::string& name = points[0].titles[column];
    const std::string title = name == "step" || name == "time" ? "field_" + name : name;
    for (std::size_t i = 0; i < points.size(); ++i)
      row.add(points.size() == 1 ? title : title + "." + std::to_string(i),
              points[i].values[column]);
  }
  return row;
}

}  // namespace millrace::app
