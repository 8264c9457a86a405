// The subcommands. Each returns the exit status, or throws one of Millrace's errors.
#pragma once

#include <millrace/cli/options.hpp>
#include <millrace/io/run/progress.hpp>

namespace millrace::app {

class Simulation;

int list_command(const Options& options);
int new_command(const Options& options);
int info_command(const Options& options);
int check_command(const Options& options);
int run_command(const Options& options);
int study_command(const Options& options);
int emit_command(const Options& options);
int validate_command(const Options& options);
int bench_command(const Options& options);

// These two serve `run` and `study`, and do nothing with --quiet.

/// Unlike fmt::print, this does not end the run if standard output has been closed.
void say(const Options& options, const std::string& text);
void show_progress(const Options& options, Simulation& simulation,
                   std::optional<detail::Progress>& progress);

}  // namespace millrace::app
