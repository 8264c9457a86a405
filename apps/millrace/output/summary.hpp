// The figures that a run ends with.
#pragma once

#include <millrace/simulation/figures.hpp>
#include <string>

namespace millrace::app {

class Simulation;

struct Outcome {
  std::string status;  ///< "finished", "steady", "diverged", "stopped" or "interrupted"
  double wall_seconds = 0;
  double loop_seconds = 0;  ///< the time loop, without its file output
  std::vector<std::string> warnings;
};

/// All that summary.json holds. MPI-collective.
Figures summarize(const Simulation& simulation, const Outcome& outcome);
std::string to_json(const Figures& summary);
/// The most important figures of a run that did not diverge, as a few lines for the terminal.
std::string main_figures(const Simulation& simulation, const Figures& summary);

}  // namespace millrace::app
