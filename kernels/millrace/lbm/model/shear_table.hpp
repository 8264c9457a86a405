// Turns a viscosity that depends on the shear rate into a table that a collision looks up.
#pragma once

#include <millrace/lbm/setup/plan.hpp>

namespace millrace::lbm::detail {

/// A cell knows its stress, which is its shear rate times its unknown relaxation time. The table
/// has the solution of that equation for each stress; see ShearTableRef.
std::vector<Vec<double, 2>> shear_table(const FlowPlan& plan);

}  // namespace millrace::lbm::detail
