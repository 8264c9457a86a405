// Proves where a solid that is given by a formula ends, so that far cells need not evaluate it.
#pragma once

#include <millrace/geometry/shape.hpp>

namespace millrace::detail {

/// A box outside which the formula is above zero. It is infinite on each side where that cannot be
/// shown. The search stops at the resolution `spacing`.
Bounds proven_bounds(const Formula& level, const Grid& grid, double spacing);

}  // namespace millrace::detail
