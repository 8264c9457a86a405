// Chooses how many CPU threads share a parallel loop. When other work takes their cores, threads
// spend most of their time waiting for each other, and fewer of them are many times faster.
#pragma once

namespace millrace {

/// Seconds on a steady clock, from an arbitrary start.
double wall_time();

namespace detail {

/// Halves the team while its loops wait for longer than they work, and tries a larger one now and
/// then. All times are in seconds.
class ThreadTeam {
 public:
  /// The team of the calling thread's loops.
  static ThreadTeam& own();

  /// The number of threads for a loop that starts at `now`.
  int size(int most, double now);
  /// Notes a loop of several threads, of which the slowest worked for `longest_share`.
  void note_loop(double start, double end, double longest_share);

 private:
  static constexpr double window = 0.02;  ///< several time slices of the system's scheduler
  static constexpr double longest_pause = 64 * window;

  int halvings_ = 0;
  double loop_seconds_ = 0;
  double work_seconds_ = 0;
  double pause_ = window;  ///< doubles with each try that fails
  double next_try_ = 0;
  bool is_trying_ = false;
};

}  // namespace detail
}  // namespace millrace
