#include <fmt/format.h>

#include <csignal>

#include "commands.hpp"
#include "run/progress.hpp"
#include "run/recorder.hpp"
#include "run/summary.hpp"

namespace millrace::app {
namespace {

volatile std::sig_atomic_t received_signal = 0;

/// The first Ctrl-C or SIGTERM ends the run in good order, and a second ends the process at once.
void stop_on_signals(Schedule& schedule) {
  struct sigaction action{};
  action.sa_handler = [](int number) { received_signal = number; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
  // Past a file-size limit, or once `head` has seen enough, a write should fail and not kill.
  for (const int number : {SIGXFSZ, SIGPIPE}) std::signal(number, SIG_IGN);
  schedule.add_task("signals", {.every_wall_seconds = 0.25}, [&schedule] {
    if (received_signal != 0) schedule.stop();
  });
}

void announce(const Simulation& simulation, const Options& options) {
  const Case& spec = simulation.spec();
  if (!options.quiet) {
    fmt::print("{}: {} cells, {} {} {} {}, tau {:.4f}, Mach {:.2g}, {} steps\non {}\n", spec.name,
               spec.flow.grid.describe_cells(), name_of(spec.flow.lattice),
               name_of(spec.flow.collision), name_of(spec.flow.precision),
               name_of(storage_of(spec.flow)), simulation.flow().plan().tau(),
               simulation.assessment().mach, spec.run.steps, describe_device(options));
  }
  for (const std::string& warning : simulation.assessment().warnings) warn(warning);
  std::fflush(stdout);
}

std::string status_of(const Simulation& simulation) {
  const std::optional<lbm::SteadyStop>& steady = simulation.steady_stop();
  if (steady && steady->reached()) return "steady";
  return simulation.schedule().step() < simulation.spec().run.steps ? "interrupted" : "finished";
}

}  // namespace

int run_command(const Options& options) {
  const double start = wall_time();
  const Case spec = read_case(find_case(options.case_name), options.overrides);
  const std::filesystem::path path = options.output.empty() ? "out/" + spec.name : options.output;
  const OutputFolder folder(path, options.overwrite, Recorder::file_names(spec));
  Simulation simulation(spec, default_device());

  // Nothing has been written, or removed, until here.
  Recorder recorder(simulation, folder);
  announce(simulation, options);
  stop_on_signals(simulation.schedule());
  std::optional<Progress> progress;
  if (!options.quiet) progress.emplace(simulation);

  const double loop_start = wall_time();
  std::exception_ptr divergence;
  try {
    simulation.run();
  } catch (const DivergedError&) {
    divergence = std::current_exception();
  }
  const double loop_seconds = wall_time() - loop_start - recorder.file_seconds();
  progress.reset();

  const std::string status = divergence ? "diverged" : status_of(simulation);
  if (!divergence) {
    for (const std::string& warning : simulation.closing_warnings()) warn(warning);
    recorder.write_line_probes();
  }
  recorder.write_preview();
  const Summary summary = summarize(simulation, {status, wall_time() - start, loop_seconds});
  recorder.write_summary(summary.json);
  if (divergence) std::rethrow_exception(divergence);

  if (!options.quiet) {
    const std::string paraview =
        spec.output.fields.empty() ? "" : ", or open fields.pvd in ParaView";
    std::fputs(fmt::format("{}Results are in {}: look at preview.png{}.\n", summary.main_figures,
                           path.string(), paraview)
                   .c_str(),
               stdout);
  }
  return status == "interrupted" ? after_signal + received_signal : done;
}

}  // namespace millrace::app
