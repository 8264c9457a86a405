// millrace study.
#include <fmt/format.h>

#include <millrace/cli/commands.hpp>
#include <millrace/core/ranks.hpp>
#include <millrace/io/run/progress.hpp>
#include <millrace/output/study_report.hpp>
#include <millrace/simulation/simulation.hpp>

namespace millrace::app {

int study_command(const Options& options) {
  Ranks::all();  // MPI starts first, so that only one rank reports a missing case
  std::optional<detail::Progress> progress;
  StudyOptions own{options.variations, options.refinements};
  own.run.overrides = options.overrides;
  own.run.folder = options.output;
  own.run.overwrite = options.overwrite;
  own.run.blocks = options.blocks;
  own.run.catch_signals = true;
  own.run.note = [&](const std::string& text) { say(options, text + "\n"); };
  own.run.before_steps = [&](Simulation& simulation) {
    show_progress(options, simulation, progress);
  };
  own.run.after_steps = [&](Simulation&) { progress.reset(); };
  const Study study = run_study(find_case(options.case_name), own);

  int status = done;
  Index complete = 0;
  for (const StudyPoint& point : study.points) {
    complete += point.figures.empty() ? 0 : 1;
    if (status == done || point.status == "interrupted") status = point.exit_status;
  }
  say(options,
      fmt::format(
          "{}\n{} of {} points are done. Results are in {}: look at study.csv and study.png.\n{}",
          describe_convergence(study), complete, study.points.size(), study.folder.string(),
          status >= out_of_time ? "To go on, give the same command again.\n" : ""));
  return status;
}

}  // namespace millrace::app
