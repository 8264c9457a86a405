#include <fmt/format.h>

#include <millrace/cli/commands.hpp>
#include <millrace/cli/select_by_name.hpp>
#include <millrace/validate/validation.hpp>

namespace millrace::app {
namespace {

std::vector<Validation> choose(const std::vector<std::string>& names) {
  std::vector<Validation> all;
  for (const auto& group :
       {exact_solutions(), invariances(), published_figures(), storage_comparisons(),
        flows_around_bodies(), flows_through_openings(), heat_and_turbulence(), vessels(),
        conjugate_heat(), grid_sequences(), particles_and_inflow(), reactions(), turbulent_ducts(),
        turbulent_bodies(), refined_grids(), moving_bodies()}) {
    all.insert(all.end(), group.begin(), group.end());
  }
  return select_by_name(all, names, "validation");
}

struct Tally {
  int passed = 0;
  int failed = 0;
  int skipped = 0;
};

/// `variant` is empty, or one override such as "solver.collision=bgk".
void run_and_print(const Validation& validation, const std::string& variant, Tally& tally) {
  const std::string title = variant.empty() ? validation.name
                                            : fmt::format("{} ({})", validation.name,
                                                          variant.substr(variant.find('=') + 1));
  Comparisons comparisons;
  try {
    comparisons = validation.run(variant.empty() ? Overrides{} : Overrides{variant});
  } catch (const DivergedError& error) {
    fmt::print("{:<33}FAILED: {}\n", title, error.what());
    ++tally.failed;
    return;
  }
  if (comparisons.empty()) {
    fmt::print("{:<33}skipped: it needs a GPU\n", title);
    ++tally.skipped;
  }
  for (const Comparison& each : comparisons) {
    const auto show = [&](double error) {
      return each.is_relative ? fmt::format("{:.3g}%", 100 * error) : fmt::format("{:.2g}", error);
    };
    fmt::print("{:<33}{:<34}{:>12.6g}{:>13.6g}{:>11}{:>9}  {}\n", title, each.quantity, each.value,
               each.reference, show(each.error()), show(each.tolerance),
               each.passes() ? "ok" : "FAILED");
    ++(each.passes() ? tally.passed : tally.failed);
  }
  std::fflush(stdout);
}

}  // namespace

int validate_command(const Options& options) {
  const std::vector<Validation> validations = choose(options.names);
  fmt::print("on {}\n{:<33}{:<34}{:>12}{:>13}{:>11}{:>9}\n", describe_device(options), "validation",
             "quantity", "value", "reference", "error", "limit");
  Tally tally;
  for (const Validation& validation : validations) {
    if (validation.is_slow && !options.full && options.names.empty()) continue;
    run_and_print(validation, "", tally);
    if (!options.full || !validation.has_variants) continue;
    for (const char* const variant : {"solver.collision=bgk", "solver.collision=trt",
                                      "solver.collision=recursive", "solver.storage=populations"})
      run_and_print(validation, variant, tally);
  }
  fmt::print("{} passed, {} failed, {} skipped\n", tally.passed, tally.failed, tally.skipped);
  return tally.failed == 0 ? done : validation_failed;
}

}  // namespace millrace::app
