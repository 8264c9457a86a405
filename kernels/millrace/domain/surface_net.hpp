// Turns a domain's wall patches into a surface mesh, which shows the walls as the grid resolves
// them. The mesh is a surface net (Gibson, MICCAI 1998).
#pragma once

#include <millrace/domain/domain.hpp>
#include <millrace/io/frames/vtp_file.hpp>
#include <vector>

namespace millrace {

/// Gathers the patches of the given boundaries from all ranks. Their order does not depend on the
/// domain decomposition. MPI-collective: every rank must call it.
std::vector<WallPatch> patches_of(const Domain& domain, const std::vector<int>& boundary_ids);

/// Makes one facet for each patch: a quadrilateral in 3-D, a segment in 2-D. Neighbouring facets
/// share their corners, which are moved from the corners of the cells onto the wall.
Facets facets_of(const Domain& domain, const std::vector<WallPatch>& patches);

/// A moving body has no patches. This small domain holds it alone, at rest where its shape is
/// given.
DomainSetup setup_around(const Domain& domain, int moving_body);

}  // namespace millrace
