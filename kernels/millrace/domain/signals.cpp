#include <millrace/domain/signals.hpp>
#include <numeric>
#include <vector>

namespace millrace::detail {

double angular_frequency(const Signal& signal, double shortest) {
  constexpr int windows = 40;
  constexpr int samples = 256;
  double size = 0;
  double steepest = 0;
  for (int window = 0; window < windows; ++window) {
    const double step = std::ldexp(shortest, window) / samples;
    std::vector<double> changes;
    for (int i = 0; i < samples; ++i) {
      const double change = signal((i + 1) * step) - signal(i * step);
      changes.push_back(std::isfinite(change) ? change : 0);
      raise_to(size, std::abs(signal(i * step)));
    }
    const auto [fall, rise] = std::ranges::minmax(changes);
    if (fall >= 0 || rise <= 0) continue;
    // The few largest changes are left out, since a jump has no frequency.
    for (double& change : changes) change *= change;
    std::ranges::sort(changes);
    const double mean_square = std::accumulate(changes.begin(), changes.end() - 4, 0.0) / samples;
    steepest = std::max(steepest, std::sqrt(2 * mean_square) / step);
  }
  return size > 0 ? steepest / size : 0;
}

double straight_time(const Signal& signal, double frequency) {
  const auto bend_over = [&](double time) {
    double size = 0;
    double bend = 0;
    for (int i = 0; i * time / 4 * frequency < 50; ++i) {
      const double start = i * time / 4;
      raise_to(size, std::abs(signal(start)));
      raise_to(bend, std::abs(signal(start) - 2 * signal(start + time) + signal(start + 2 * time)));
    }
    return bend / size;
  };
  const double longest = std::sqrt(0.03) / frequency;
  if (bend_over(longest / 8) > 0.6 * bend_over(longest)) return 0;
  double time = longest;
  while (time > longest / 8 && bend_over(time) > 0.03) time *= 0.9;
  return time;
}

}  // namespace millrace::detail
