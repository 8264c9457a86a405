// Finds what makes a FlowSetup unusable.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <millrace/core/error.hpp>
#include <millrace/lbm/setup/setup.hpp>

namespace millrace::lbm {
namespace {

void require_refinable(const FlowSetup& setup) {
  if (setup.custom_collision)
    throw InputError("solver.collision",
                     "the levels of a refined grid rebuild each other's populations, which they "
                     "cannot do for a custom collision. Choose a built-in one.");
  if (storage_of(setup) != (fits_moments(setup) ? StorageKind::moments : StorageKind::populations))
    throw InputError("solver.storage",
                     "on a refined grid, the collision decides the storage. Use \"auto\".");
  if (setup.cell_viscosity.index() != 0 || setup.cell_acceleration.index() != 0)
    throw InputError(
        "refine",
        "a field of the setup covers only one level. Add a term to each box of the plan instead.");
}

}  // namespace

void require_consistent(const FlowSetup& setup) {
  const int dimensions = setup.grid.dimensions();
  require_positive("fluid.kinematic_viscosity", setup.viscosity);
  millrace::require_consistent(setup);
  if ((setup.lattice == LatticeKind::d2q9) != (dimensions == 2)) {
    throw InputError("solver.lattice",
                     fmt::format("{} does not fit a {}-D domain. Use {}.", name_of(setup.lattice),
                                 dimensions, dimensions == 2 ? "D2Q9" : "D3Q19 or D3Q27"));
  }
  if (needs_d3q27(setup.collision) && setup.lattice == LatticeKind::d3q19) {
    throw InputError("solver.lattice", "the " + name_of(setup.collision) +
                                           " collision needs D3Q27 in 3-D. Use that.");
  }
  if (!(setup.smagorinsky >= 0 && setup.smagorinsky <= 1)) {
    throw InputError("solver.smagorinsky",
                     "it must lie between 0 and 1. Usual values are 0.1 to 0.17.");
  }
  require_positive("solver.trt_magic", setup.trt_magic);
  if (!(setup.outlet_impedance >= 1))
    throw InputError("solver.outlet_impedance", "it must be 1 or more.");
  if (!(setup.inlet_ramp_time >= 0 && setup.disturbance.period >= 0))
    throw InputError("solver", "the inlets' ramp and the disturbance cannot last a negative time.");
  if (!setup.refinements.empty()) require_refinable(setup);
  if (has_moving_bodies(setup) &&
      (setup.custom_collision || storage_of(setup) != StorageKind::moments))
    throw InputError(
        "solver",
        "moving bodies need the storage \"moments\", and the regularized, recursive or "
        "cumulant collision. Leave both at \"auto\".");
  if (setup.storage == StorageKind::moments && !fits_moments(setup)) {
    throw InputError(
        "solver.storage",
        fmt::format("moments cannot hold the state of the {} collision. Use \"auto\", or "
                    "the regularized, recursive or cumulant collision.",
                    setup.custom_collision.has_value() ? "custom" : name_of(setup.collision)));
  }
  if (std::ranges::any_of(setup.acceleration, &Formula::varies_in_space)) {
    throw InputError("fluid.acceleration", "it may depend on t only. Use cell_acceleration.");
  }
  if (!std::isfinite(norm(evaluate(setup.acceleration)))) {
    throw InputError("fluid.acceleration", "it is not finite at t = 0. Mend the formula.");
  }
}

}  // namespace millrace::lbm
