// The straight ducts that begin at inlets which bring no eddies.
//
// A large-eddy simulation leaves the mixing of a duct's core to resolved eddies. Behind a smooth
// inlet there are none, so the core would stay laminar, run too fast and take up no heat. There the
// wall model's eddy viscosity reaches across the boundary layer, or across the whole duct once the
// layers have met.
#pragma once

#include <millrace/domain/domain.hpp>
#include <millrace/lbm/setup/setup.hpp>
#include <vector>

namespace millrace::lbm::detail {

struct DuctCell {
  Cell cell;
  float distance;  ///< to the nearest wall, in cells
  /// The cell's eddy viscosity, over the one that the law of the wall has at that distance.
  float share;
};

/// Whether a face or an opening gives the same speed across itself at every point.
bool has_uniform_inflow(const FlowSetup& setup, int boundary_id);

/// This rank's cells of such ducts, in the order of the box.
std::vector<DuctCell> entry_duct_cells(const FlowSetup& setup, const Scene& scene);

}  // namespace millrace::lbm::detail
