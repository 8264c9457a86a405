// The stages of the Runge-Kutta schemes of text kernels.
#pragma once

#include <millrace/formula/cell_program.hpp>

namespace millrace::formula {

/// The weights are those of Parameter.
struct StageWeights {
  double at;  ///< the stage's time, as a fraction of the step
  double of_sum;
  double of_rate;
  double into_sum;
};

const std::vector<StageWeights>& stages_of(TimeScheme scheme);

}  // namespace millrace::formula
