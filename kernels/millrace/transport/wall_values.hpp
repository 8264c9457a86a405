// A scalar's values and fluxes on the facets of a wall.
#pragma once

#include <millrace/io/frames/vtp_file.hpp>
#include <millrace/transport/scalars.hpp>

namespace millrace::transport {

/// The arrays NAME and NAME_flux of each scalar, for the patches of one boundary as patches_of
/// gives them. The flux is into the fluid. MPI-collective.
std::vector<FacetArray> facet_arrays(const Scalars& scalars, const Grid& grid,
                                     const std::vector<WallPatch>& patches, int boundary_id);

}  // namespace millrace::transport
