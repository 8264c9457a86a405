// The team's choices, on a simulated clock.
#include <millrace/core/thread_team.hpp>

#include "support/testing.hpp"

namespace millrace::test {
namespace {

/// Runs loops of a millisecond's work for ten seconds, on a machine where a team of more than
/// `free_cores` loses 4 ms in each. Returns the work done in a second, counted in cores.
double cores_used(detail::ThreadTeam& team, double& now, int most, int free_cores) {
  constexpr double work = 1e-3;
  constexpr double duration = 10;
  double done = 0;
  for (const double end = now + duration; now < end;) {
    const int threads = team.size(most, now);
    const double start = now;
    now += work / threads + (threads > free_cores ? 4e-3 : 1e-6);
    if (threads > 1) team.note_loop(start, now, work / threads);
    done += work;
  }
  return done / duration;
}

TEST(ThreadTeam, ShrinksToTheFreeCoresAndGrowsBack) {
  for (const auto& [most, free_cores] : {std::pair(2, 1), std::pair(16, 4), std::pair(12, 1)}) {
    detail::ThreadTeam team;
    double now = 0;
    EXPECT_GT(cores_used(team, now, most, most), 0.98 * most);
    EXPECT_GT(cores_used(team, now, most, free_cores), 0.9 * free_cores);
    EXPECT_GT(cores_used(team, now, most, most), 0.85 * most);
    EXPECT_EQ(team.size(most, now), most);
  }
}

}  // namespace
}  // namespace millrace::test
