// Runs a program's own schedule as the command runs a case: with progress, frames, checkpoints,
// a clean stop on signals, and --resume. docs/solvers.md is the manual.
#pragma once

#include <millrace/core/schedule.hpp>
#include <millrace/io/field_output.hpp>
#include <millrace/io/field_state.hpp>
#include <millrace/io/frames/vtk_series.hpp>
#include <millrace/io/receivers.hpp>

namespace millrace {

struct RunPlan {
  std::optional<Index> steps;  ///< give this or `end_time`
  std::optional<double> end_time;
  double frames_every = 0;  ///< in simulated time; with 0, only the last state is written
  double checkpoint_seconds =
      3600;  ///< of wall time. A run also writes one when it ends or is stopped
};

/// Under MPI, every rank must make the same calls.
class RunLoop {
 public:
  /// Takes --resume, --overwrite, --quiet and -o FOLDER out of the arguments. The folder is by
  /// default out/NAME. The schedule must outlive this object.
  RunLoop(int& argc, char** argv, Schedule& schedule, const std::string& name);

  /// Adds the state of the run. A field goes into the checkpoints and the frames. Receivers are
  /// recorded at every step, and written to NAME.csv. Anything else needs save(Checkpoint&) and
  /// restore(const CheckpointReader&). All must outlive this object.
  template <class... Parts>
  RunLoop& track(Parts&... parts) {
    (track_one(parts), ...);
    return *this;
  }
  /// Adds arrays to the frames that are no part of the state, such as image_of(model).
  RunLoop& show(const Grid& grid, const ImageSource& arrays);

  /// Returns the exit status that the command would have, after it has printed any error. Call it
  /// once, and do not run the schedule again afterwards.
  [[nodiscard]] int run(const RunPlan& plan);
  const std::filesystem::path& folder() const { return folder_; }

 private:
  struct Part {
    std::function<void(Checkpoint&)> save;
    std::function<void(const CheckpointReader&)> restore;
  };
  class Leg;

  template <class T>
  void track_one(Field<T>& field) {
    parts_.push_back(
        {[&field](Checkpoint& checkpoint) { save(field, checkpoint); },
         [&field](const CheckpointReader& checkpoint) { restore(field, checkpoint); }});
    checks_.emplace_back([&field] { require_finite(field); });
    show(field.grid(), image_of(field));
  }
  template <class State>
  void track_one(State& state) {
    parts_.push_back({[&state](Checkpoint& checkpoint) { state.save(checkpoint); },
                      [&state](const CheckpointReader& checkpoint) { state.restore(checkpoint); }});
    if constexpr (std::is_same_v<State, Receivers>) receivers_.push_back(&state);
  }
  template <class T>
  static void require_finite(const Field<T>& field);

  Schedule& schedule_;
  std::filesystem::path folder_;
  bool resumes_ = false;
  bool overwrites_ = false;
  bool is_quiet_ = false;
  bool has_run_ = false;
  std::vector<Part> parts_;
  std::vector<std::function<void()>> checks_;
  std::vector<Receivers*> receivers_;
  std::optional<Grid> grid_;
  std::vector<ImageSource> images_;
};

}  // namespace millrace
