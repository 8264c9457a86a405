// Reads a transported scalar at a probe's points.
#pragma once

#include <millrace/lbm/probe.hpp>
#include <millrace/transport/scalars.hpp>

namespace millrace::transport {

/// MPI-collective. Beside a modelled wall, the values follow the scalar's law of the wall, so a
/// point on a heated wall gives that wall's temperature. `flow` may be null.
std::vector<double> read_scalar(const lbm::Probe& probe, const Scalars& scalars, int scalar,
                                const lbm::Flow* flow, double time);

}  // namespace millrace::transport
