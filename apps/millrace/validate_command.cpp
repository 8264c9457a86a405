#include <fmt/format.h>

#include "commands.hpp"
#include "select_by_name.hpp"
#include "validate/validation.hpp"

namespace millrace::app {
namespace {

std::vector<Validation> choose(const std::vector<std::string>& names) {
  std::vector<Validation> all;
  for (const auto& group : {exact_solutions(), invariances(), published_figures()}) {
    all.insert(all.end(), group.begin(), group.end());
  }
  return select_by_name(all, names, "validation");
}

struct Tally {
  int passed = 0;
  int failed = 0;
  int skipped = 0;
};

void run_and_print(const Validation& validation, const std::string& collision, Tally& tally) {
  const std::string title =
      collision.empty() ? validation.name : fmt::format("{} ({})", validation.name, collision);
  Comparisons comparisons;
  try {
    comparisons = validation.run(collision.empty() ? Overrides{}
                                                   : Overrides{"solver.collision=" + collision});
  } catch (const DivergedError& error) {
    fmt::print("{:<24}FAILED: {}\n", title, error.what());
    ++tally.failed;
    return;
  }
  if (comparisons.empty()) {
    fmt::print("{:<24}skipped: it needs a GPU\n", title);
    ++tally.skipped;
  }
  for (const Comparison& each : comparisons) {
    const auto show = [&](double error) {
      return each.is_relative ? fmt::format("{:.2f}%", 100 * error) : fmt::format("{:.2g}", error);
    };
    fmt::print("{:<24}{:<34}{:>12.6g}{:>11.6g}{:>9}{:>8}  {}\n", title, each.quantity, each.value,
               each.reference, show(each.error()), show(each.tolerance),
               each.passes() ? "ok" : "FAILED");
    ++(each.passes() ? tally.passed : tally.failed);
  }
  std::fflush(stdout);
}

}  // namespace

int validate_command(const Options& options) {
  const std::vector<Validation> validations = choose(options.names);
  fmt::print("on {}\n{:<24}{:<34}{:>12}{:>11}{:>9}{:>8}\n", describe_device(options), "validation",
             "quantity", "value", "reference", "error", "limit");
  Tally tally;
  for (const Validation& validation : validations) {
    run_and_print(validation, "", tally);
    if (!options.full || !validation.repeats) continue;
    for (const char* const collision : {"bgk", "trt"}) run_and_print(validation, collision, tally);
  }
  fmt::print("{} passed, {} failed, {} skipped\n", tally.passed, tally.failed, tally.skipped);
  return tally.failed == 0 ? done : validation_failed;
}

}  // namespace millrace::app
