#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <millrace/core/ranks.hpp>
#include <millrace/io/run/progress.hpp>

namespace millrace::detail {
namespace {

constexpr const char* clear_line = "\r\033[K";

std::string format_duration(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", seconds);
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60)
                        : fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

Progress::Progress(Schedule& schedule, Index cells, std::function<double()> share_done,
                   bool may_end_early)
    : schedule_(schedule),
      cells_(cells),
      share_done_(std::move(share_done)),
      may_end_early_(may_end_early),
      on_terminal_(isatty(STDOUT_FILENO) == 1 && Ranks::in_use().count() == 1),
      start_(wall_time()),
      last_time_(start_),
      first_share_(share_done_()),
      last_step_(schedule.step()) {
  schedule.add_task("progress", {.every_wall_seconds = 0.25}, [this] { report(); });
}

Progress::~Progress() {
  if (on_terminal_) std::fputs(clear_line, stdout);
  std::fflush(stdout);
}

void Progress::report() {
  const double now = wall_time();
  if (schedule_.step() == last_step_ || !Ranks::in_use().is_first()) return;
  if (!on_terminal_ && now - last_time_ < std::clamp((now - start_) / 4, 1.0, 60.0)) return;

  const double done = share_done_();
  const auto updates =
      static_cast<double>(cells_) * static_cast<double>(schedule_.step() - last_step_);
  const std::string line =
      fmt::format("{}{:3.0f}%  step {}  t = {:<8.5g}  {:.0f} MLUPS  {}{} left{}",
                  on_terminal_ ? clear_line : "", 100 * done, schedule_.step(), schedule_.time(),
                  updates / (schedule_.stage_seconds() - last_stage_seconds_) / 1e6,
                  may_end_early_ ? "at most " : "",
                  format_duration((now - start_) * (1 - done) / (done - first_share_)),
                  on_terminal_ ? "" : "\n");
  std::fputs(line.c_str(), stdout);  // unlike fmt::print, this does not end the run if it fails
  std::fflush(stdout);
  last_time_ = now;
  last_step_ = schedule_.step();
  last_stage_seconds_ = schedule_.stage_seconds();
}

}  // namespace millrace::detail
