// A CSV file that grows by a row at a time, such as history.csv. The methods that use the file are
// MPI-collective.
#pragma once

#include <millrace/core/portable.hpp>
#include <millrace/output/output_folder.hpp>
#include <string>
#include <vector>

namespace millrace::app {

class HistoryFile {
 public:
  static constexpr const char* name = "history.csv";

  explicit HistoryFile(OutputFolder& folder, std::string file = name)
      : folder_(folder), file_(std::move(file)) {}

  /// The first value is the step.
  void add_row(const std::vector<std::string>& titles, const std::vector<double>& values);
  /// The step of the last row, or -1 if there is none.
  Index last_step() const { return last_step_; }
  /// Returns once the rows are safe on the disk.
  void sync() const;
  /// Drops the rows after this step, and a last row that a kill left incomplete.
  void rewind_to(Index step);

 private:
  OutputFolder& folder_;
  std::string file_;
  Index last_step_ = -1;
  std::size_t columns_ = 0;  ///< those of the file; 0 until its titles have been read
};

}  // namespace millrace::app
