#include <fmt/format.h>

#include <millrace/case/distribution.hpp>
#include <millrace/core/ranks.hpp>
#include <millrace/io/run/stop_requests.hpp>
#include <millrace/output/checkpoints.hpp>
#include <millrace/output/resume.hpp>
#include <millrace/output/run.hpp>
#include <millrace/output/summary.hpp>
#include <millrace/simulation/start_again.hpp>

namespace millrace::app {
namespace {

using Status = RunResult::Status;

Status status_of(const Simulation& simulation) {
  if (simulation.is_steady()) return Status::steady;
  return simulation.has_reached_end() ? Status::finished : Status::interrupted;
}

const char* status_name(Status status) {
  if (status == Status::interrupted) return "interrupted";
  return status == Status::steady ? "steady" : "finished";
}

void warn_of(const Names& warnings, const RunOptions& options) {
  if (!Ranks::in_use().is_first()) return;
  for (const std::string& warning : warnings) options.warn(warning);
}

struct Failure {
  std::exception_ptr error;
  bool has_sound_fields = false;
};

/// Calls `action`, and returns the DivergedError that it throws, if any.
template <class Action>
Failure failure_in(const Action& action) {
  try {
    action();
    return {};
  } catch (const StoppedError&) {
    return {std::current_exception(), true};
  } catch (const DivergedError&) {
    return {std::current_exception()};
  }
}

/// Runs the remaining steps, and writes how the run ended. `start` is a wall_time().
RunResult run_to_end(Simulation& simulation, Recorder& recorder, OutputFolder& folder,
                     const RunOptions& options, double start, const Names& warnings) {
  const Case& spec = simulation.spec();
  const std::optional<double> limit = spec.run.max_wall_seconds;
  const detail::StopRequests stop(simulation.schedule(), options.catch_signals,
                                  limit ? std::optional(start + *limit) : std::nullopt);
  recorder.begin(options.overwrite || options.resume);
  Checkpoints checkpoints(simulation, recorder, folder, options.checkpoint_seconds, options.warn);
  if (options.before_steps) options.before_steps(simulation);
  warn_of(simulation.opening_warnings(), options);

  const double loop_start = wall_time();
  Failure failure;
  try {
    failure = failure_in([&] { simulation.run(); });
  } catch (const StartAgain&) {
    if (options.after_steps) options.after_steps(simulation);
    recorder.finish();
    throw;
  }
  const double loop_seconds =
      wall_time() - loop_start - recorder.file_seconds() - checkpoints.seconds();
  if (options.after_steps) options.after_steps(simulation);

  const Status status = status_of(simulation);
  if (!failure.error) {
    // The checkpoint of a complete run lists its last frame, so that a longer run keeps it. After a
    // signal the checkpoint comes first, since a batch system soon kills the job.
    if (status != Status::interrupted && !simulation.awaits_final_pass()) recorder.add_frames();
    if (status == Status::interrupted || spec.checkpoint || options.resume) {
      checkpoints.write();
    } else if (Ranks::in_use().from_first(wall_time() - start > options.long_run_seconds)) {
      checkpoints.write_if_there_is_room();
    }
    warn_of(simulation.closing_warnings(), options);
    failure = failure_in([&] {
      simulation.run_final_pass();
      recorder.write_last_state();
    });
  }
  if (failure.has_sound_fields) recorder.write_stopped_state();
  recorder.finish();
  const char* const failed = failure.has_sound_fields ? "stopped" : "diverged";
  const Figures summary = summarize(simulation, {failure.error ? failed : status_name(status),
                                                 wall_time() - start, loop_seconds, warnings});
  recorder.write_summary(to_json(summary));
  if (failure.error) std::rethrow_exception(failure.error);
  return {.status = status,
          .folder = folder.path(),
          .signal = status == Status::interrupted ? stop.signal() : 0,
          .summary = summary,
          .main_figures = main_figures(simulation, summary),
          .series = spec.output.fields.empty() ? "" : series_name(spec)};
}

RunResult run_in(OutputFolder& folder, Case spec, const RunOptions& options, double start,
                 const Names& warnings) {
  std::optional<CheckpointReader> checkpoint;
  if (options.resume) {
    const bool finished = is_finished(spec, folder.path());
    if (!finished) checkpoint = open_checkpoint(spec, folder.path());
    if (finished ||
        (checkpoint && (checkpoint->value<Index>("step") > spec.run.steps ||
                        checkpoint->value<double>("time") > spec.run.end_time.value_or(unbounded))))
      return {Status::already_finished, folder.path()};
  }
  if (!checkpoint) folder.require_usable(options.overwrite || options.resume);
  Simulation simulation(std::move(spec));
  Recorder recorder(simulation, folder);
  if (checkpoint) {
    simulation.restore(*checkpoint);
    recorder.restore(*checkpoint);
    checkpoint.reset();
  } else if (options.resume) {
    // This is a warning, since a mistyped folder would look the same.
    warn_of({fmt::format("{} has no checkpoint yet, so the run starts afresh.",
                         folder.path().string())},
            options);
  }
  // Up to here, nothing has been written or removed.
  return run_to_end(simulation, recorder, folder, options, start, warnings);
}

/// A run that starts again would have lost the result that it starts from.
void require_other_start(const Case& spec, const std::filesystem::path& folder) {
  const Value* const initial = spec.document.find("initial");
  const Value* const from = initial != nullptr ? initial->find("from") : nullptr;
  std::error_code ignored;
  if (from == nullptr || !std::filesystem::equivalent(from->text, folder, ignored)) return;
  throw InputError(
      fmt::format("{}: initial.from: this is the run's own output folder. Name another with -o.",
                  from->origin.label));
}

void prepare_next_try(const StartAgain& request, const Case& spec, OutputFolder& folder,
                      RunOptions& options) {
  std::string note = fmt::format("Starting again with a time step of {:.4g}, since {}.",
                                 spec.domain.time_step, request.what());
  // What an earlier invocation left is the user's, so it is not thrown away.
  if (options.resume) {
    note += fmt::format(" The results so far are in {}.", folder.set_aside().string());
    options.long_run_seconds = 0;  // so that the next leg finds a checkpoint
  }
  if (options.note && Ranks::in_use().is_first()) options.note(note);
  options.resume = false;
  options.overwrite = true;
}

}  // namespace

RunResult run_case(const CaseSource& source, const RunOptions& options) {
  const double start = wall_time();
  const Ranks ranks = Ranks::all();
  if (options.overwrite && options.resume)
    throw InputError("a run cannot both overwrite and resume. Choose one of the two.");
  const std::filesystem::path path =
      options.folder.empty() ? std::filesystem::path("out") / source.name : options.folder;
  Names warnings;
  RunOptions own = options;
  own.warn = [&](const std::string& warning) {
    if (std::ranges::count(warnings, warning) == 0) options.warn(warnings.emplace_back(warning));
  };
  const auto read = [&](const EarlierRun* earlier, const std::optional<lbm::Hindsight>& hindsight) {
    Case spec = read_case(source, options.overrides, earlier, hindsight);
    Names shared_options = options.overrides;
    shared_options.push_back(path.string());
    distribute(spec, options.blocks, shared_options);
    return spec;
  };
  try {
    const bool resumes = ranks.from_first(options.resume);
    const std::optional<EarlierRun> earlier = resumes ? earlier_run(path) : std::nullopt;
    Case spec =
        read(earlier ? &*earlier : nullptr, resumes ? earlier_hindsight(path) : lbm::Hindsight{});
    require_other_start(spec, path);
    RunFiles files = Recorder::files_of(spec);
    files.names.insert(files.names.end(), {checkpoint_name, previous_checkpoint_name});
    OutputFolder folder(path, std::move(files), own.warn);
    for (int tries = 1;; ++tries) {
      try {
        return run_in(folder, std::move(spec), own, start, warnings);
      } catch (const StartAgain& request) {
        spec = read(nullptr, request.learnt());
        if (tries + 1 == StartAgain::most_tries) spec.hindsight.reset();
        prepare_next_try(request, spec, folder, own);
      }
    }
  } catch (const DamagedCheckpoint& error) {
    refuse_damaged(error, path);
  }
}

}  // namespace millrace::app
