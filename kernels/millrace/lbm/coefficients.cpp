#include <algorithm>
#include <cmath>
#include <millrace/algorithm/time_series.hpp>
#include <millrace/core/error.hpp>
#include <millrace/lbm/coefficients.hpp>
#include <numeric>

namespace millrace::lbm {
namespace {

/// The largest mean of `count` values in a row.
double largest_running_mean(const std::vector<double>& values, Index count) {
  if (count <= 1) return std::ranges::max(values);
  count = std::min<Index>(count, std::ssize(values));
  double sum = std::accumulate(values.begin(), values.begin() + count, 0.0);
  double largest = sum;
  for (Index i = count; i < std::ssize(values); ++i) {
    sum += values[i] - values[i - count];
    largest = std::max(largest, sum);
  }
  return largest / static_cast<double>(count);
}

}  // namespace

Vec3 mean_force(const std::vector<Vec3>& forces) {
  if (forces.empty()) throw InputError("there is no step to average over.");
  return 1 / static_cast<double>(forces.size()) *
         std::accumulate(forces.begin(), forces.end(), Vec3{});
}

CoefficientStatistics coefficient_statistics(const std::vector<Vec3>& forces, double time_step,
                                             const Reference& reference, bool has_rounding_noise) {
  const Vec3 mean = mean_force(forces);
  CoefficientStatistics result{.cd_mean = reference.drag_coefficient(mean),
                               .cd_max = reference.drag_coefficient(forces[0]),
                               .cl_mean = reference.lift_coefficient(mean)};
  // Comparisons skip a NaN, so the peaks of a diverged run would look sound.
  if (!std::isfinite(norm(mean))) return {NAN, NAN, NAN, NAN, {}, NAN, NAN};
  std::vector<double> drag;
  std::vector<double> lift;
  double lift_variance = 0;
  for (const Vec3& force : forces) {
    drag.push_back(reference.drag_coefficient(force));
    lift.push_back(reference.lift_coefficient(force));
    lift_variance += (lift.back() - result.cl_mean) * (lift.back() - result.cl_mean);
  }
  // Rounding makes sound, whose peaks would add to those of the flow. A mean over a tenth of the
  // passage time takes out about half of it, and lowers the peak of a shed lift by under 0.2%.
  const Index smoothed = has_rounding_noise
                             ? std::llround(0.1 * reference.length / reference.velocity / time_step)
                             : 1;
  result.cd_max = largest_running_mean(drag, smoothed);
  result.cd_mean_error = standard_error_of_mean(drag);
  result.cl_rms = std::sqrt(lift_variance / static_cast<double>(lift.size()));
  const auto [lowest, highest] = std::ranges::minmax(lift);
  result.cl_max = largest_running_mean(lift, smoothed);
  // Round-off and sound waves make even a steady lift fluctuate, and that must not count as vortex
  // shedding.
  if (highest - lowest < 1e-3 * norm(mean) / reference.force()) return result;
  if (const std::optional<double> frequency = dominant_frequency(lift)) {
    result.strouhal = *frequency / time_step * reference.length / reference.velocity;
  }
  return result;
}

}  // namespace millrace::lbm
