// Makes the links of each inlet carry the flow rate that the inlet is meant to have.
#pragma once

#include <millrace/domain/domain.hpp>
#include <millrace/lbm/boundary/boundary_source.hpp>
#include <millrace/lbm/setup/setup.hpp>

namespace millrace::lbm {

/// An inlet's links stand for a staircase of cells, less the diagonal links that a body stops. This
/// scales their values to the given flow rate, or to the integral of the given velocity over the
/// area that the fluid really wets. MPI-collective.
void meet_inlet_flow_rates(const FlowSetup& setup, const Domain& domain,
                           std::vector<BoundarySource>& sources);

}  // namespace millrace::lbm
