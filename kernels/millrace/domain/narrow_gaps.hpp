// Keeps the interfaces between levels out of gaps that the coarser level does not resolve.
#pragma once

#include <millrace/domain/domain_setup.hpp>

namespace millrace {

/// The setup's refinements, enlarged until no interface crosses a gap of under ten coarser cells. A
/// level whose cells are smaller than `harmless_spacing` may have such interfaces. It is empty if
/// nothing has to grow. MPI-collective.
std::vector<Refinement> refinements_past_gaps(const DomainSetup& setup, double harmless_spacing);

}  // namespace millrace
