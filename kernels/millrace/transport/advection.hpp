// Semi-Lagrangian advection: each cell takes the value from where its fluid was a step ago.
// It is stable for any time step, but does not conserve the field's sum.
#pragma once

#include <millrace/sample/sampler.hpp>
#include <millrace/sweep/sweep.hpp>
#include <vector>

namespace millrace::transport {
namespace detail {

template <class T, Interpolation Kind>
struct TraceBack {
  SamplerRef<T, Interpolation::linear> velocity[3];
  SamplerRef<T, Kind> carried[3];
  T time_step;

  MILLRACE_FN void operator()(auto out) const {
    constexpr int D = decltype(out)::dimensions;
    // Trace back by the midpoint rule: the first pass finds the middle of the path, and the second
    // its start.
    Vec<T, D> path{};
    for (int pass = 0; pass < 2; ++pass) {
      const Vec<T, D> middle = T(0.5) * path;
      for (int axis = 0; axis < D; ++axis)
        path[axis] = -time_step * out.inverse_spacing() * velocity[axis].near(out.cell(), middle);
    }
    for (int component = 0; component < out.components(); ++component)
      out[component] = carried[component].near(out.cell(), path);
  }
};

}  // namespace detail

inline namespace MILLRACE_LAUNCH_ABI {

/// Carries a field of up to three components along a velocity, which may be the same field. Paths
/// that leave the domain wrap along periodic axes, and otherwise read the nearest cell. Linear
/// interpolation smears the field but makes no new extremes; cubic keeps it sharp but may
/// overshoot.
template <class T, Interpolation Kind = Interpolation::linear>
class Advection {
 public:
  /// Both fields must outlive this object. `reach` is the most cells that a step carries the field
  /// along any axis; see SamplerOptions.
  Advection(Field<T>& field, const Field<T>& velocity, std::optional<double> reach = {})
      : field_(field) {
    millrace::detail::check_inputs({&field, &velocity});
    if (velocity.components() != field.grid().dimensions() || field.components() > 3) {
      throw InputError(
          "advection needs a velocity with a component for each axis, and a field with at most "
          "three.");
    }
    SamplerOptions options;
    options.reach = reach;
    for (; options.component < velocity.components(); ++options.component)
      velocity_.emplace_back(velocity, options);
    for (options.component = 0; options.component < field.components(); ++options.component)
      carried_.emplace_back(field, options);
  }

  void step(double time_step) {
    detail::TraceBack<T, Kind> kernel{};
    kernel.time_step = static_cast<T>(time_step);
    std::ranges::transform(velocity_, kernel.velocity, [](auto& sampler) { return sampler.ref(); });
    std::ranges::transform(carried_, kernel.carried, [](auto& sampler) { return sampler.ref(); });
    sweep(kernel, writes(field_));
  }

 private:
  Field<T>& field_;
  std::vector<Sampler<T, Interpolation::linear>> velocity_;
  std::vector<Sampler<T, Kind>> carried_;
};

}  // namespace MILLRACE_LAUNCH_ABI
}  // namespace millrace::transport
