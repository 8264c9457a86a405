// The rows of history.csv and of a line probe's file. Both functions are MPI-collective.
#pragma once

#include <millrace/simulation/simulation.hpp>

namespace millrace::app {

Row history_row(const Simulation& simulation);
/// A row for each point of the probe: its position, and then what each stage has there.
std::vector<Row> probe_rows(const Simulation& simulation, std::size_t probe);
/// The present row of a probe's own history: each quantity at all points, side by side.
Row probe_history_row(const Simulation& simulation, std::size_t probe);

}  // namespace millrace::app
