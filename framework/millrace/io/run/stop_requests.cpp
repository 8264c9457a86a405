#include <atomic>
#include <csignal>
#include <millrace/core/ranks.hpp>
#include <millrace/io/run/stop_requests.hpp>

namespace millrace::detail {
namespace {

std::atomic<int> first_signal = 0;
std::atomic<double> first_signal_time = 0;
std::atomic<bool> second_signal_kills = false;

/// A second Ctrl-C or SIGTERM ends the process at once. But `timeout` sends one signal twice in
/// quick succession, and a rank gets it from both the batch system and mpirun, so those repeats do
/// not count.
void note_signal(int number) {
  if (first_signal == 0) {
    first_signal_time = wall_time();
    first_signal = number;
  } else if (second_signal_kills && (number == SIGINT || number == SIGTERM) &&
             number == first_signal && wall_time() - first_signal_time > 0.1) {
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
}

void install_handlers() {
  second_signal_kills = Ranks::in_use().count() == 1;
  struct sigaction action{};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM, SIGUSR1, SIGXCPU}) sigaction(number, &action, nullptr);
  // Under nohup, SIGHUP is ignored, and must stay so.
  struct sigaction hang_up{};
  sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  // A write past a file-size limit, or to a closed pipe, should fail and not kill the process.
  for (const int number : {SIGXFSZ, SIGPIPE}) std::signal(number, SIG_IGN);
}

}  // namespace

StopRequests::StopRequests(Schedule& schedule, bool catch_signals, std::optional<double> deadline) {
  if (catch_signals) install_handlers();
  const auto check = [this, &schedule, catch_signals, deadline] {
    // The largest request wins, so that a signal on any rank counts for more than the deadline.
    constexpr int no_request = -1;
    constexpr int deadline_passed = 0;
    int request = deadline && wall_time() >= *deadline ? deadline_passed : no_request;
    if (catch_signals && first_signal != 0) request = first_signal;
    request = Ranks::in_use().combine(request, larger<int>);
    if (request == no_request) return;
    signal_ = request;
    schedule.stop();
  };
  schedule.add_task("stop requests", {.every_wall_seconds = 0.1}, check);
}

}  // namespace millrace::detail
