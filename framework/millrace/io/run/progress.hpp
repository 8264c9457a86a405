// Tells the user how far a run has come.
#pragma once

#include <millrace/core/schedule.hpp>
#include <string>

namespace millrace::detail {

/// On a terminal it keeps rewriting one line. Elsewhere, and under mpirun, it prints plain lines at
/// growing intervals.
class Progress {
 public:
  /// share_done() goes from 0 to 1 over the whole run, earlier legs included.
  Progress(Schedule& schedule, Index cells, std::function<double()> share_done,
           bool may_end_early = false);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

 private:
  void report();

  const Schedule& schedule_;
  Index cells_;
  std::function<double()> share_done_;
  bool may_end_early_;
  bool on_terminal_;
  double start_;
  double last_time_;
  double first_share_;
  Index last_step_;
  double last_stage_seconds_ = 0;
};

}  // namespace millrace::detail
