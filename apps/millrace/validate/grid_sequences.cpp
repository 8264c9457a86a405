// A study of grid convergence, and a start from a coarser grid, on the cavity.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cerrno>
#include <cstdlib>
#include <millrace/io/files.hpp>
#include <millrace/output/study_report.hpp>
#include <millrace/validate/validation.hpp>

namespace millrace::app {
namespace {

/// These validations write results, which go when they end.
class TemporaryFolder {
 public:
  TemporaryFolder() : path_((std::filesystem::temp_directory_path() / "millrace-XXXXXX").string()) {
    if (mkdtemp(path_.data()) == nullptr) detail::fail_to_write(path_, errno);
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// The references are the velocity at the centre at Re 1000 (Botella & Peyret, Computers & Fluids
/// 27, 1998), and the energy (Bruneau & Saad, Computers & Fluids 35, 2006).
Comparisons grid_study(const Overrides&) {
  const TemporaryFolder folder;
  StudyOptions options{{}, {1, 1.5, 2}};
  options.run.folder = folder.path();
  options.run.overrides = {"domain.cells=[64,64]", "output={fields=[]}",
                           "probe=[{name='centre', point=[0.5, 0.5]}]"};
  const std::vector<FigureConvergence> found =
      convergence_of(run_study(bundled_case("cavity"), options));
  Comparisons all;
  for (const auto& [name, exact] :
       {std::pair<std::string, double>("probes.centre.velocity_x", -0.0620561),
        {"probes.centre.velocity_y", 0.0257995},
        {"flow.kinetic_energy", 0.044503}}) {
    const auto own = std::ranges::find(found, name, &FigureConvergence::figure);
    if (own == found.end()) throw DivergedError("the study has no result for " + name + ".");
    const std::string label = name.substr(name.rfind('.') + 1);
    // The other two change too little on these grids to show their order.
    if (label == "velocity_x")
      all.push_back(absolute("order of " + label, own->convergence.order.value_or(NAN), 2, 0.4));
    all.push_back(absolute(label + ": error over estimate",
                           std::abs(own->finest - exact) / own->convergence.error, 0, 1));
  }
  return all;
}

Comparisons warm_start(const Overrides&) {
  const TemporaryFolder folder;
  RunOptions coarse;
  coarse.folder = folder.path();
  coarse.overrides = {"domain.cells=[64,64]", "output={}"};
  run_case(bundled_case("cavity"), coarse);
  const auto cold = simulate(bundled_case("cavity"), {});
  const auto warm = simulate(bundled_case("cavity"), {"initial.from=" + folder.path()});
  const auto energy = [](const Simulation& run) {
    return flow_of(run).statistics().kinetic_energy;
  };
  return {absolute("share of the steps from rest",
                   static_cast<double>(warm->schedule().step()) /
                       static_cast<double>(cold->schedule().step()),
                   0, 0.5),
          relative("kinetic energy", energy(*warm), energy(*cold), 0.004)};
}

}  // namespace

std::vector<Validation> grid_sequences() {
  return {{"grid_study", grid_study}, {"warm_start", warm_start}};
}

}  // namespace millrace::app
