#include <algorithm>
#include <charconv>
#include <cmath>
#include <fstream>
#include <millrace/core/ranks.hpp>
#include <millrace/io/csv.hpp>
#include <millrace/io/files.hpp>
#include <millrace/io/open_file.hpp>
#include <millrace/output/history_file.hpp>

namespace millrace::app {
namespace {

namespace fs = std::filesystem;

bool has_rows(const fs::path& file) {
  std::error_code error;
  return fs::file_size(file, error) > 0 && !error;
}

}  // namespace

void HistoryFile::add_row(const std::vector<std::string>& titles,
                          const std::vector<double>& values) {
  Ranks::in_use().on_first([&] {
    const fs::path file = folder_.claim(file_);
    if (!has_rows(file)) {
      append_to_file(file, csv_row(titles) + csv_row(values));
      return;
    }
    // A resumed run may gain or lose run.steady, and so the last column. The file keeps its own.
    if (std::string header; columns_ == 0 && std::getline(std::ifstream(file), header))
      columns_ = 1 + std::ranges::count(header, ',');
    std::vector<double> fitted = values;
    fitted.resize(columns_, NAN);
    append_to_file(file, csv_row(fitted));
  });
  last_step_ = static_cast<Index>(values.front());
}

void HistoryFile::sync() const {
  Ranks::in_use().on_first([&] {
    if (has_rows(folder_.path() / file_)) detail::OpenFile(folder_.path() / file_).sync();
  });
}

void HistoryFile::rewind_to(Index step) {
  last_step_ = step;
  Ranks::in_use().on_first([&] {
    if (!has_rows(folder_.path() / file_)) return;
    const fs::path file = folder_.claim(file_);
    std::ifstream lines(file, std::ios::binary);
    Index kept = 0;
    for (std::string line; std::getline(lines, line) && !lines.eof();
         kept += std::ssize(line) + 1) {
      double own_step = 0;  // stays 0 for the row of titles
      std::from_chars(line.data(), line.data() + line.size(), own_step);
      if (own_step > static_cast<double>(step)) break;
    }
    detail::OpenFile(file).resize(kept);
  });
}

}  // namespace millrace::app
