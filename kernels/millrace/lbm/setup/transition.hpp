// Judges from Reynolds numbers which walls have turbulent boundary layers.
#pragma once

#include <millrace/lbm/setup/setup.hpp>

namespace millrace::lbm {

/// The ids of the faces and bodies whose boundary layers are turbulent in a flow of this speed.
std::vector<int> turbulent_walls(const FlowSetup& setup, double speed);

/// The length of a body along a stream that flows around it. A duct's wall has none.
std::optional<double> length_in_stream(const FlowSetup& setup, int body);

}  // namespace millrace::lbm
