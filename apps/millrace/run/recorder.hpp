// Fills the output folder as a simulation runs.
#pragma once

#include <millrace/io/vtk_image.hpp>

#include "run/output_folder.hpp"
#include "run/simulation.hpp"

namespace millrace::app {

class Recorder {
 public:
  /// The files that a run of this case writes, besides its frames.
  static std::vector<std::string> file_names(const Case& spec);

  /// Opens the folder, writes case.toml, and schedules the history and the frames.
  Recorder(Simulation& simulation, OutputFolder folder);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  void write_line_probes();
  void write_preview();
  void write_summary(const std::string& json);

  /// Wall time so far in writing frames and history.
  double file_seconds() const { return file_seconds_; }

 private:
  void add_history_row();
  void add_frame();

  Simulation& simulation_;
  OutputFolder folder_;
  VtkSeries series_;
  bool history_started_ = false;
  double file_seconds_ = 0;
};

}  // namespace millrace::app
