// Finds the cells from which the links through a disc take their populations.
#pragma once

#include <millrace/lbm/boundary/link_finder.hpp>

namespace millrace::lbm {

/// Fills set.disc_stencils, and makes each such link's coefficient the number of its stencil,
/// from 1.
void add_disc_stencils(const Domain& domain, LinkSet& set);

}  // namespace millrace::lbm
