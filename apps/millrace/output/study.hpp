// Runs a case for every combination of some values, and on several grids, as `millrace study` does.
#pragma once

#include <millrace/io/run/exit_status.hpp>
#include <millrace/output/run.hpp>

namespace millrace::app {

struct StudyOptions {
  std::vector<std::string> variations;  ///< each is KEY=VALUE,VALUE,...
  std::vector<double> refinements;      ///< by how much to divide the case's spacing
  /// For every point. Its folder is that of the study, by default out/CASE_study.
  RunOptions run;
};

struct Variation {
  std::string key;
  std::vector<std::string> values;
};

/// One run of a study.
struct StudyPoint {
  std::vector<std::string> values;  ///< of each variation
  double refinement = 1;
  std::string folder;              ///< within the study's
  std::string status = "pending";  ///< that of its summary, or "failed"
  std::string message;
  int exit_status = detail::done;
  /// The numbers of its summary, by their dotted keys. Empty unless the run reached its end.
  std::vector<std::pair<std::string, double>> figures;

  /// NaN if the point has no such figure.
  double figure(const std::string& key) const;
};

struct Study {
  std::string name;
  std::filesystem::path folder;
  std::vector<Variation> variations;
  std::vector<double> refinements;  ///< in ascending order; empty if the grid stays as it is
  std::vector<StudyPoint> points;   ///< the last variation is fastest, but for the refinements
};

/// A point that fails does not stop the others, and one that has reached its end is not run again.
/// The tables and the picture are written after each point. Throws InputError if no point can be
/// read, or if the folder holds the results of another case. MPI-collective.
Study run_study(const CaseSource& source, const StudyOptions& options);

}  // namespace millrace::app
