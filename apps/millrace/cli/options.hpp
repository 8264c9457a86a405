// The command's options and exit statuses.
#pragma once

#include <millrace/io/run/exit_status.hpp>
#include <optional>
#include <string>
#include <vector>

namespace millrace::app {

using enum detail::ExitStatus;

/// What the command line can say. Each subcommand accepts only the part that it uses.
struct Options {
  std::string case_name;
  std::vector<std::string> names;
  std::vector<std::string> overrides;
  std::vector<std::string> variations;
  std::vector<double> refinements;
  std::string output;
  std::string geometry_file;
  std::string device = "auto";
  std::string target = "cpu";
  std::optional<int> threads;
  std::optional<int> edge;
  std::vector<int> blocks;
  bool quiet = false;
  bool overwrite = false;
  bool resume = false;
  bool full = false;
  bool json = false;
};

/// Describes the default device, with the reason if "auto" fell back to the CPU.
std::string describe_device(const Options& options);

}  // namespace millrace::app
