// The tables and the picture of a study.
#pragma once

#include <millrace/algorithm/grid_convergence.hpp>
#include <millrace/output/study.hpp>

namespace millrace::app {

struct FigureConvergence {
  std::vector<std::string> values;  ///< of each variation
  std::string figure;
  double finest;
  GridConvergence convergence;
};

/// For each combination of values that has two or more grids, each figure that differs among them.
std::vector<FigureConvergence> convergence_of(const Study& study);
/// Each figure's order, limit and error, as a table for the terminal.
std::string describe_convergence(const Study& study);

/// Writes study.csv, study.png and, if the study has several grids, convergence.csv.
void write_study_files(const Study& study);

}  // namespace millrace::app
