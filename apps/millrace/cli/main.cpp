// Parses the command line, and turns errors into exit statuses.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <millrace/cli/commands.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/ranks.hpp>
#include <millrace/core/runtime.hpp>
#include <millrace/core/text.hpp>

namespace millrace::app {
namespace {

using Command = int (*)(const Options&);

void add_device_options(CLI::App& command, Options& options) {
  command.add_option("--device", options.device, "auto (the default), cpu, cuda or cuda:N")
      ->transform([](const std::string& name) { return millrace::detail::lower_case(name); });
  command.add_option("--threads", options.threads, "CPU threads; by default one a core");
}

void add_override_option(CLI::App& command, Options& options) {
  command
      .add_option("--set", options.overrides,
                  "Override a key, as in --set solver.precision=fp64; repeatable")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

void add_case_options(CLI::App& command, Options& options) {
  command.add_option("CASE", options.case_name, "A case file, or the name of a bundled case")
      ->required();
  add_override_option(command, options);
  add_device_options(command, options);
  command
      .add_option("--blocks", options.blocks,
                  "Under mpirun, the blocks along each axis; by default the quickest")
      ->type_name("X,Y[,Z]")
      ->delimiter(',')
      ->allow_extra_args(false);
}

void add_subcommands(CLI::App& app, Options& options, Command& chosen) {
  const auto add = [&](const char* name, const char* description, Command command) -> CLI::App& {
    return *app.add_subcommand(name, description)->callback([&chosen, command] {
      chosen = command;
    });
  };
  add("list", "List the bundled cases", list_command);

  CLI::App& copy = add("new", "Copy a bundled case to edit", new_command);
  copy.add_option("NAME", options.case_name, "The bundled case")->required();
  copy.add_option("FILE", options.output, "Where to put it; by default NAME.toml");

  CLI::App& check =
      add("check", "Report a case's numbers and risks without running it", check_command);
  add_case_options(check, options);
  check
      .add_option("--write-geometry", options.geometry_file,
                  "For ParaView: the solid cells (.vti), or the bodies' surfaces (.vtp)")
      ->type_name("FILE");

  CLI::App& run = add("run", "Run a case", run_command);
  add_case_options(run, options);
  run.add_option("-o,--output", options.output, "The output folder; by default out/CASE");
  run.add_flag("--quiet", options.quiet, "Print only warnings and errors");
  CLI::Option* const overwrite =
      run.add_flag("--overwrite", options.overwrite, "Replace the results of an earlier run");
  run.add_flag("--resume", options.resume, "Go on from the folder's checkpoint, if it has one")
      ->excludes(overwrite);

  CLI::App& study =
      add("study", "Run a case with several values, or on several grids", study_command);
  add_case_options(study, options);
  study
      .add_option("--vary", options.variations,
                  "Values of a key, as in --vary fluid.reynolds=100,400; repeatable")
      ->type_name("KEY=VALUE,...")
      ->allow_extra_args(false);
  study
      .add_option("--refine", options.refinements,
                  "How many times finer each grid is, as in --refine 1,1.5,2")
      ->type_name("FACTOR,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  study.add_option("-o,--output", options.output, "The output folder; by default out/CASE_study");
  study.add_flag("--quiet", options.quiet, "Print only warnings and errors");
  study.add_flag("--overwrite", options.overwrite, "Run the points again that are done already");

  CLI::App& validate =
      add("validate", "Compare results with exact and published figures", validate_command);
  validate.add_option("NAME", options.names, "The validations to run; by default all");
  validate.add_flag("--full", options.full,
                    "Add the slow ones, and repeat some with other collisions");
  add_device_options(validate, options);

  CLI::App& bench = add("bench", "Measure speed beside the device's bandwidth", bench_command);
  bench.add_option("NAME", options.names, "The benchmarks to run; by default all");
  bench.add_flag("--json", options.json, "Print JSON");
  bench.add_option("--edge", options.edge,
                   "Cells along an edge; by default 512 on a GPU and 192 on a CPU");
  add_override_option(bench, options);
  add_device_options(bench, options);

  CLI::App& emit =
      add("emit", "Print the source that a case's kernels and reactions become", emit_command);
  emit.add_option("CASE", options.case_name, "A case file, or the name of a bundled case")
      ->required();
  emit.add_option("NAME", options.names, "The kernels and reactions; by default all");
  emit.add_option("--target", options.target, "cpu (the default) or cuda")
      ->check(CLI::IsMember({"cpu", "cuda"}));
  add_override_option(emit, options);

  add("info", "Show the version, build options and devices", info_command);
}

int report(const std::string& message, int status) {
  if (Ranks::in_use().count() > 1) end_all_ranks("millrace: " + message, status);
  std::fflush(stdout);
  std::fprintf(stderr, "millrace: %s\n", message.c_str());
  return status;
}

/// The message for a command line that CLI11 refused.
std::string explain(const CLI::App& app, const CLI::ParseError& error) {
  const std::vector<CLI::App*> given = app.get_subcommands();
  const CLI::App& scope = given.empty() ? app : *given.front();
  const std::vector<std::string> extra = scope.remaining();
  const std::string help =
      fmt::format("See millrace {}--help.", given.empty() ? "" : scope.get_name() + " ");
  if (extra.empty()) return fmt::format("{}. {}", error.what(), help);
  std::vector<std::string> known;
  for (const CLI::App* command : scope.get_subcommands({})) known.push_back(command->get_name());
  for (const CLI::Option* option : scope.get_options()) {
    if (!given.empty() && !option->get_positional()) known.push_back(option->get_name());
  }
  return fmt::format("unexpected \"{}\". {} {}", extra.front(), suggest(extra.front(), known),
                     help);
}

int run_command_line(int argc, char** argv) {
  CLI::App app("Lattice-Boltzmann flows on GPUs and CPUs. To start: millrace run cavity",
               "millrace");
  app.set_version_flag("--version", "millrace " + version());
  app.require_subcommand(1);
  Options options;
  Command chosen = nullptr;
  add_subcommands(app, options, chosen);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0)
      Ranks::all();  // starts MPI, so that only one rank reports the error
    if (argc == 1) std::fputs(app.help().c_str(), stdout);
    return error.get_exit_code() == 0 ? app.exit(error) : report(explain(app, error), bad_input);
  }
  // Starting a GPU takes about a second, so subcommands that need none use the CPU.
  const bool needs_device =
      chosen != list_command && chosen != new_command && chosen != emit_command;
  std::optional<Runtime> runtime;
  try {
    runtime.emplace(RuntimeOptions{needs_device ? options.device : "cpu", options.threads});
  } catch (const Error&) {
    // MPI starts here so that only one rank reports the error. It cannot start sooner, since each
    // rank must choose its GPU first.
    if (chosen == run_command || chosen == check_command || chosen == study_command) Ranks::all();
    throw;
  }
  return chosen(options);
}

}  // namespace
}  // namespace millrace::app

int main(int argc, char** argv) {
  using namespace millrace::app;
  try {
    return run_command_line(argc, argv);
  } catch (const millrace::InputError& error) {
    return report(error.what(), bad_input);
  } catch (const millrace::DivergedError& error) {
    return report(error.what(), diverged);
  } catch (const std::bad_alloc&) {
    return report("out of host memory. Use fewer cells.", out_of_resources);
  } catch (const std::exception& error) {
    return report(error.what(), out_of_resources);
  }
}
