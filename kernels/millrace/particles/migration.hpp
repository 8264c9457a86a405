// Hands particles to the ranks beyond a block's faces.
#pragma once

#include <millrace/particles/step.hpp>

namespace millrace::particles::detail {

/// Together. Returns those that come in, by rising id, so that no order of threads shows in it.
std::vector<Traveller> trade(const Grid& grid, const std::vector<Traveller>& leaving);

}  // namespace millrace::particles::detail
