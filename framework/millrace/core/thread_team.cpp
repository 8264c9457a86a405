#include <algorithm>
#include <chrono>
#include <millrace/core/thread_team.hpp>

namespace millrace {

double wall_time() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

namespace detail {

ThreadTeam& ThreadTeam::own() {
  thread_local ThreadTeam team;
  return team;
}

int ThreadTeam::size(int most, double now) {
  if (halvings_ > 0 && !is_trying_ && now >= next_try_) {
    --halvings_;
    is_trying_ = (most >> halvings_) > 1;
    loop_seconds_ = work_seconds_ = 0;
  }
  return std::max(most >> halvings_, 1);
}

void ThreadTeam::note_loop(double start, double end, double longest_share) {
  loop_seconds_ += end - start;
  work_seconds_ += longest_share;
  if (loop_seconds_ < window) return;
  // Half as many threads would work twice as long, but not wait.
  const bool has_too_many = loop_seconds_ > 2 * work_seconds_;
  if (is_trying_) pause_ = has_too_many ? std::min(2 * pause_, longest_pause) : window;
  if (has_too_many) {
    ++halvings_;
    next_try_ = end + pause_;
  }
  is_trying_ = false;
  loop_seconds_ = work_seconds_ = 0;
}

}  // namespace detail
}  // namespace millrace
