// Fills the output folder while a simulation runs.
#pragma once

#include <millrace/output/frames.hpp>
#include <millrace/output/history_file.hpp>

namespace millrace::app {

/// The methods that write, save or restore are MPI-collective.
class Recorder {
 public:
  /// The files that a run of this case writes, except for its checkpoints.
  static RunFiles files_of(const Case& spec);

  /// Schedules the history and the frames, and writes nothing yet.
  Recorder(Simulation& simulation, OutputFolder& folder);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  /// Stores how far the output has come, and waits until that output is safely on disk.
  void save(Checkpoint& checkpoint);
  void restore(const CheckpointReader& checkpoint);
  /// Clears the folder, or rewinds it to the restored checkpoint. Writes case.toml and view.py.
  void begin(bool overwrite);

  /// Writes the frames of this step, if the case has any and they are not written yet.
  void add_frames();
  /// The last frame of a run that a StoppedError has ended.
  void write_stopped_state();
  /// Writes the last history row, the last frame and the line probes. A checkpoint from before this
  /// call does not list them. A run that resumes from it keeps that frame only if it is the result
  /// of a run that reached its end.
  void write_last_state();
  /// Waits for the queued frame, and draws preview.png and history.png.
  void finish();
  void write_summary(const std::string& json);

  /// The wall time spent so far on frames and on the history file.
  double file_seconds() const { return file_seconds_; }

 private:
  bool ended_at_checkpoint() const;
  void add_history_row();
  void add_probe_history(std::size_t probe);
  void write_line_probes();
  void write(const std::string& name, const std::string& text);

  Simulation& simulation_;
  OutputFolder& folder_;
  HistoryFile history_;
  std::map<std::size_t, HistoryFile> probe_histories_;  ///< by the probe's index
  Frames frames_;
  std::optional<Index> restored_history_step_;
  double file_seconds_ = 0;
};

}  // namespace millrace::app
