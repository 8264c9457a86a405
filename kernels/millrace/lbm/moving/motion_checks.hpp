// What can be told of the bodies' motion from a flow's plan.
#pragma once

#include <millrace/lbm/setup/plan.hpp>

namespace millrace::lbm::detail {

/// MPI-collective. A warning for each body whose `velocity` pushes fluid in on one side and out on
/// the other, as if the body moved.
std::vector<std::string> warnings_of_pushing_walls(const FlowPlan& plan, double duration);

/// How much the prescribed bodies' speeds change between two times, relative to their size.
double change_in_motions(const DomainSetup& setup, double from_time, double to_time);

}  // namespace millrace::lbm::detail
