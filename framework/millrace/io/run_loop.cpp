#include <fmt/format.h>

#include <millrace/algorithm/statistics.hpp>
#include <millrace/core/ranks.hpp>
#include <millrace/io/run/exit_status.hpp>
#include <millrace/io/run/folder_lock.hpp>
#include <millrace/io/run/progress.hpp>
#include <millrace/io/run/stop_requests.hpp>
#include <millrace/io/run_loop.hpp>

namespace millrace {

/// One invocation of a run, from its start or its checkpoint to its end or a signal.
class RunLoop::Leg {
 public:
  Leg(RunLoop& loop, const RunPlan& plan)
      : loop_(loop), schedule_(loop.schedule_), plan_(plan), series_(file("fields.pvd")) {
    if (plan.end_time.has_value() == plan.steps.has_value())
      throw InputError("a run needs either end_time or steps.");
    if (loop.resumes_ && loop.overwrites_)
      throw InputError("a run cannot both overwrite and resume. Choose one of the two.");
    if (loop.resumes_ && loop.parts_.empty())
      throw InputError("the run tracks no state, so it cannot be resumed.");
  }

  int run() {
    const bool resumes = prepare_folder();
    if (resumes) restore();
    if (resumes && has_ended()) {
      say(fmt::format("The run in {} has reached its end, so there is nothing to do.\n",
                      loop_.folder_.string()));
      return detail::done;
    }
    if (resumes) series_.rewind();
    const detail::StopRequests stop(schedule_, true, std::nullopt);
    add_tasks();
    try {
      std::optional<detail::Progress> progress;
      if (!loop_.is_quiet_)
        progress.emplace(schedule_, loop_.grid_ ? loop_.grid_->global_box().size() : 0,
                         [this] { return share_done(); });
      plan_.steps ? schedule_.run(*plan_.steps - schedule_.step())
                  : schedule_.run_until(plan_.end_time.value_or(0));
      if (has_ended()) write_frame();
      write_checkpoint();
    } catch (const DivergedError&) {
      write_traces();
      throw;
    }
    say(fmt::format("{} at t = {:.6g}, after {} steps. Results are in {}.\n{}",
                    has_ended() ? "finished" : "interrupted", schedule_.time(), schedule_.step(),
                    loop_.folder_.string(),
                    has_ended() ? "" : "To go on from the checkpoint, add --resume.\n"));
    return has_ended() ? detail::done : detail::after_signal + stop.signal();
  }

 private:
  std::filesystem::path file(const std::string& name) const { return loop_.folder_ / name; }
  bool has_ended() const {
    return plan_.steps ? schedule_.step() >= *plan_.steps
                       : schedule_.has_reached(plan_.end_time.value_or(0));
  }
  double share_done() const {
    return plan_.steps ? static_cast<double>(schedule_.step()) / static_cast<double>(*plan_.steps)
                       : schedule_.time() / plan_.end_time.value_or(1);
  }
  void say(const std::string& text) const {
    if (!loop_.is_quiet_ && Ranks::in_use().is_first()) std::fputs(text.c_str(), stdout);
  }

  /// The files of an earlier run. Whatever else is in the folder is the user's.
  std::vector<std::filesystem::path> earlier_files() const {
    std::vector<std::filesystem::path> files{file(checkpoint_name), file(previous_name),
                                             file("fields.pvd")};
    for (const Receivers* const each : loop_.receivers_)
      files.push_back(file(each->name() + ".csv"));
    std::error_code none;
    for (const auto& entry : std::filesystem::directory_iterator(file("fields"), none)) {
      if (entry.path().extension() == ".vti" &&
          entry.path().filename().string().starts_with("fields_"))
        files.push_back(entry.path());
    }
    std::erase_if(files,
                  [](const std::filesystem::path& each) { return !std::filesystem::exists(each); });
    return files;
  }

  /// Returns whether there is a checkpoint to resume from.
  bool prepare_folder() {
    bool resumes = false;
    Ranks::in_use().on_first([&] {
      std::error_code ignored;  // the lock reports a folder that cannot be made
      std::filesystem::create_directories(loop_.folder_, ignored);
      lock_.emplace(loop_.folder_);
      resumes = loop_.resumes_ && std::filesystem::exists(file(checkpoint_name));
      if (resumes) return;
      if (loop_.resumes_ && std::filesystem::exists(file(previous_name))) {
        throw InputError(fmt::format("{} is gone. To go on from the one before, rename {} to it.",
                                     file(checkpoint_name).string(), previous_name));
      }
      const std::vector<std::filesystem::path> earlier = earlier_files();
      if (!earlier.empty() && !loop_.overwrites_) {
        throw InputError(fmt::format(
            "{} already holds results{} --overwrite to replace them, or name another folder with "
            "-o.",
            loop_.folder_.string(),
            loop_.resumes_ ? ", but no checkpoint. Use" : ". Add --resume to go on from them or"));
      }
      for (const std::filesystem::path& each : earlier) std::filesystem::remove(each, ignored);
    });
    return Ranks::in_use().from_first(resumes);
  }

  void restore() {
    const CheckpointReader checkpoint(file(checkpoint_name));
    const auto step = checkpoint.value<Index>("step");
    const auto time = checkpoint.value<double>("time");
    if (!schedule_.adapts() &&
        std::abs(static_cast<double>(step) * schedule_.time_step() - time) > 1e-9 * time)
      throw InputError(fmt::format(
          "the run in {} had another time step. Undo that, or start again with --overwrite.",
          loop_.folder_.string()));
    schedule_.resume_at(step, time);
    for (const Part& part : loop_.parts_) part.restore(checkpoint);
    series_.restore(checkpoint);
    say(fmt::format("resuming from step {} (t = {:.6g})\n", step, time));
  }

  void add_tasks() {
    for (Receivers* const each : loop_.receivers_)
      schedule_.add_task("receivers", {.every_steps = 1},
                         [this, each] { each->record(schedule_.time()); });
    if (plan_.frames_every > 0)
      schedule_.add_task("frames", {.every_time = plan_.frames_every}, [this] { write_frame(); });
    schedule_.add_task("divergence check", {.every_wall_seconds = 2},
                       [this] { require_not_diverged(); });
    // The first checkpoint lets a run that is killed early be resumed like any other.
    const bool is_fresh = schedule_.step() == 0;
    schedule_.add_task("checkpoints",
                       {.before = is_fresh, .every_wall_seconds = plan_.checkpoint_seconds},
                       [this] { write_checkpoint(); });
  }

  void require_not_diverged() const {
    try {
      for (const auto& check : loop_.checks_) check();
    } catch (const DivergedError& error) {
      throw DivergedError(
          fmt::format("{} by step {} (t = {:.6g}). An explicit step may need a shorter time step.",
                      error.what(), schedule_.step(), schedule_.time()));
    }
  }

  ImageSource all_arrays() const {
    ImageSource all{{}, [this](const Box& box) {
                      std::vector<std::vector<double>> values;
                      for (const ImageSource& each : loop_.images_)
                        std::ranges::move(each.read(box), std::back_inserter(values));
                      return values;
                    }};
    for (const ImageSource& each : loop_.images_)
      std::ranges::copy(each.arrays, std::back_inserter(all.arrays));
    return all;
  }

  void write_frame() {
    if (!loop_.grid_ || series_.last_step() == schedule_.step()) return;
    require_not_diverged();
    series_.write(*loop_.grid_, all_arrays(), schedule_.step(), schedule_.time());
  }

  void write_traces() const {
    for (const Receivers* const each : loop_.receivers_)
      each->write_csv(file(each->name() + ".csv"));
  }

  void write_checkpoint() {
    require_not_diverged();
    Checkpoint checkpoint;
    checkpoint.add("step", schedule_.step());
    checkpoint.add("time", schedule_.time());
    for (const Part& part : loop_.parts_) part.save(checkpoint);
    series_.save(checkpoint);
    write_traces();
    checkpoint.write(file(checkpoint_name), file(previous_name));
  }

  static constexpr const char* checkpoint_name = "checkpoint.h5";
  static constexpr const char* previous_name = "checkpoint.previous.h5";

  RunLoop& loop_;
  Schedule& schedule_;
  RunPlan plan_;
  std::optional<detail::FolderLock> lock_;
  VtkSeries series_;
};

RunLoop::RunLoop(int& argc, char** argv, Schedule& schedule, const std::string& name)
    : schedule_(schedule), folder_(std::filesystem::path("out") / name) {
  int kept = smaller(argc, 1);
  for (int i = 1; i < argc; ++i) {
    const std::string_view word = argv[i];
    if (word == "--resume") {
      resumes_ = true;
    } else if (word == "--overwrite") {
      overwrites_ = true;
    } else if (word == "--quiet") {
      is_quiet_ = true;
    } else if (word == "-o") {
      if (++i == argc) throw InputError("-o", "a folder must follow.");
      folder_ = argv[i];
    } else {
      argv[kept++] = argv[i];
    }
  }
  if (kept < argc) argv[kept] = nullptr;
  argc = kept;
}

RunLoop& RunLoop::show(const Grid& grid, const ImageSource& arrays) {
  if (grid_ && *grid_ != grid) throw InputError("the fields of one run must be on the same grid.");
  grid_ = grid;
  images_.push_back(arrays);
  return *this;
}

int RunLoop::run(const RunPlan& plan) {
  const auto report = [](const Error& error, int status) {
    if (Ranks::in_use().count() > 1) end_all_ranks(error.what(), status);
    std::fputs(fmt::format("{}\n", error.what()).c_str(), stderr);
    return status;
  };
  if (std::exchange(has_run_, true))
    throw InputError("a RunLoop runs once. To go on, start the program again with --resume.");
  try {
    return Leg(*this, plan).run();
  } catch (const InputError& error) {
    return report(error, detail::bad_input);
  } catch (const DivergedError& error) {
    return report(error, detail::diverged);
  } catch (const ResourceError& error) {
    return report(error, detail::out_of_resources);
  }
}

template <class T>
void RunLoop::require_finite(const Field<T>& field) {
  for (int component = 0; component < field.components(); ++component) {
    if (!std::isfinite(sum(field, component)))
      throw DivergedError(fmt::format("the field {} is not finite", field.name()));
  }
}

template void RunLoop::require_finite(const Field<float>&);
template void RunLoop::require_finite(const Field<double>&);
template void RunLoop::require_finite(const Field<int>&);

}  // namespace millrace
