// Samples and time scales of a quantity that varies in time, such as a boundary's formula.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

namespace millrace::detail {

using Signal = std::function<double(double time)>;

/// Term k of the golden-ratio sequence in [0, 1). Evenly spaced sample times could all fall on the
/// zeros of a periodic signal.
inline double golden_ratio_sequence(int k) { return std::fmod(k * std::numbers::phi, 1.0); }

/// Skips a value that is not finite.
inline void raise_to(double& highest, double value) {
  if (std::isfinite(value)) highest = std::max(highest, value);
}

/// The angular frequency of a signal, or 0 if it never turns round. A sine gives its own. The
/// frequency is sought in windows of time that double from `shortest` on.
double angular_frequency(const Signal& signal, double shortest);

/// The longest time over which the second difference of a signal stays below 3% of its size, but no
/// less than an eighth of that for a sine of this angular frequency. A jump, which no time is short
/// enough for, gives 0.
double straight_time(const Signal& signal, double frequency);

}  // namespace millrace::detail
