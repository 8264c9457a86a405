// A case and helpers for the command's tests of restarts, faults and MPI runs.
#pragma once

#include <millrace/core/portable.hpp>
#include <nlohmann/json.hpp>
#include <string>

#include "support/command.hpp"

namespace millrace::test {

/// A small case with every kind of state that a checkpoint must keep. Its time step is 0.01.
extern const std::string wake_case;

/// A workspace that holds a case as wake.toml.
class WakeWorkspace : public Workspace {
 public:
  WakeWorkspace() : WakeWorkspace(wake_case) {}
  explicit WakeWorkspace(const std::string& text) { write("wake.toml", text); }

  /// The command line that runs wake.toml on the default device, under mpirun if `ranks` > 0.
  static std::string command(const std::string& arguments, int ranks = 0);
  Result wake(const std::string& arguments, int ranks = 0) const {
    return shell(command(arguments, ranks));
  }
  void must_run(const std::string& arguments, int ranks = 0) const;
  /// Runs the case into a folder, and returns its figures.
  nlohmann::json solve(const std::string& options = "", const std::string& folder = "out",
                       int ranks = 0) const;
  /// With this `--set`, the run must name the cause as bad input, and write nothing.
  void expect_refused(const std::string& setting, const std::string& cause) const;
  void expect_same_figures(const std::string& first, const std::string& second,
                           double tolerance) const;

  /// A folder's summary.json, without the entries that depend on the machine or on restarts.
  nlohmann::json figures(const std::string& folder) const;
  /// Describes how the results in two folders differ. It is empty if they are bitwise identical.
  /// `ends` are the steps at which legs of the second run finished, and so left a frame of their
  /// own.
  std::string differences(const std::string& first, const std::string& second,
                          const std::vector<Index>& ends = {}) const;
};

/// A command's standard error, without the warnings and mpirun's notices.
std::string errors_of(const Result& result);

/// A shell command that waits, for a minute at most, until a condition holds.
std::string wait_until(const std::string& condition);

/// The prefix `mpirun -n RANKS `, with the options that let a test run on any machine.
std::string mpirun(int ranks);
bool has_mpi();

}  // namespace millrace::test
