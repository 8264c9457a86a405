// A particle, and how the fluid moves it in one step. Lengths are in cells, and times in steps.
#pragma once

#include <cmath>
#include <millrace/domain/sphere_drag.hpp>
#include <millrace/field/box.hpp>

namespace millrace::particles::detail {

/// The most cells that a particle may cross in a step.
inline constexpr int longest_move = 100;

/// A `fresh` particle was just released and has no velocity yet; a `gone` one marks a free slot.
/// Checkpoints hold only `moving` and `stuck` particles.
enum class State : int { moving, stuck, fresh, gone };

struct alignas(16) Particle {
  Cell cell;
  State state;
  Vec3 offset;  ///< the position relative to the cell's centre, which is equally precise everywhere
  Vec3 velocity;
  Vec3 fluid;  ///< the fluid's velocity at the particle at the start of the last step
  Index id;
  double born;  ///< the time of release
};

struct Motion {
  Vec3 displacement;
  Vec3 velocity;
};

/// The equation of motion of one kind of particle.
struct Dynamics {
  double drag_rate = 0;  ///< one over the response time; 0 for a tracer
  /// The particle's Reynolds number per unit of slip velocity; 0 for Stokes drag.
  double reynolds = 0;
  Vec3 gravity{};

  /// Integrates the motion over `time`, during which the fluid's velocity along the path changes
  /// linearly from `fluid` to fluid + change.
  MILLRACE_FN Motion operator()(const Vec3& velocity, const Vec3& fluid, const Vec3& change,
                                double time) const {
    if (drag_rate == 0) return {time * (fluid + 0.5 * change), fluid + change};
    const Vec3 slip = fluid - velocity;
    const Motion first = relax(velocity, slip, change, time, drag_factor(slip));
    if (reynolds == 0) return first;
    return relax(velocity, slip, change, time,
                 drag_factor(0.5 * (slip + fluid + change - first.velocity)));
  }

 private:
  MILLRACE_FN double drag_factor(const Vec3& slip) const {
    return reynolds == 0 ? 1 : sphere_drag_factor(reynolds * norm(slip));
  }

  /// The exact solution for a constant drag rate, so it is stable however small the particle is.
  MILLRACE_FN Motion relax(const Vec3& velocity, const Vec3& slip, const Vec3& change, double time,
                           double factor) const {
    const double h = drag_rate * factor * time;
    // phi[k] is the sum of (-h)^n / (n + k + 1)! over n.
    double phi[3];
    if (h < 0.02) {
      phi[2] = (1 - h / 4 * (1 - h / 5 * (1 - h / 6 * (1 - h / 7 * (1 - h / 8))))) / 6;
      phi[1] = 0.5 - h * phi[2];
      phi[0] = 1 - h * phi[1];
    } else {
      phi[0] = -std::expm1(-h) / h;
      phi[1] = (1 - phi[0]) / h;
      phi[2] = (0.5 - phi[1]) / h;
    }
    const Vec3 pull = h * slip + time * gravity;
    return {time * (velocity + phi[1] * pull + h * phi[2] * change),
            velocity + phi[0] * pull + h * phi[1] * change};
  }
};

}  // namespace millrace::particles::detail
