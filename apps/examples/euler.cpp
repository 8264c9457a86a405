// Sod's shock tube at 30 degrees to the grid: the 2-D Euler equations by finite volumes, with a
// limited slope, Rusanov's flux, third-order Runge-Kutta steps, and a time step from the CFL
// number.
#include <millrace/millrace.hpp>

using namespace millrace;

using State = Vec<float, 4>;  // density, momentum along x and y, and total energy
constexpr float heat_ratio = 1.4F;

MILLRACE_FN float pressure_of(const State& q) {
  return (heat_ratio - 1) * (q[3] - (q[1] * q[1] + q[2] * q[2]) / (2 * q[0]));
}

MILLRACE_FN float fastest_wave(const State& q, int axis) {
  return std::fabs(q[1 + axis] / q[0]) + std::sqrt(heat_ratio * pressure_of(q) / q[0]);
}

MILLRACE_FN State flux(const State& q, int axis) {
  const float speed = q[1 + axis] / q[0];
  State carried = speed * q;
  carried[1 + axis] += pressure_of(q);
  carried[3] += pressure_of(q) * speed;
  return carried;
}

/// The state on the side of `own` that faces `ahead`, with van Leer's limiter.
MILLRACE_FN State on_side(const State& behind, State own, const State& ahead) {
  for (int i = 0; i < 4; ++i) {
    const float product = (own[i] - behind[i]) * (ahead[i] - own[i]);
    own[i] += product > 0 ? product / (ahead[i] - behind[i]) : 0;
  }
  return own;
}

struct Rate {
  static constexpr int radius = 2, dimensions = 2;

  static MILLRACE_FN State flux_ahead(auto q, int axis) {
    const State left = on_side(q.shifted(axis, -1), q, q.shifted(axis, 1));
    const State right = on_side(q.shifted(axis, 2), q.shifted(axis, 1), q);
    const float speed = larger(fastest_wave(left, axis), fastest_wave(right, axis));
    return 0.5F * (flux(left, axis) + flux(right, axis) - speed * (right - left));
  }
  MILLRACE_FN State operator()(auto q) const {
    return q.inverse_spacing() * (flux_ahead(q.at(-1, 0), 0) - flux_ahead(q, 0) +
                                  flux_ahead(q.at(0, -1), 1) - flux_ahead(q, 1));
  }
};

struct WaveSpeeds {
  static constexpr int dimensions = 2;
  MILLRACE_FN float operator()(auto q) const { return fastest_wave(q, 0) + fastest_wave(q, 1); }
};

struct Diaphragm {
  MILLRACE_FN State operator()(Vec3 p) const {
    return 0.866025 * p[0] + 0.5 * p[1] < 0 ? State{1, 0, 0, 2.5F} : State{0.125F, 0, 0, 0.25F};
  }
};

int main(int argc, char** argv) {
  const Runtime runtime(argc, argv);
  const Grid grid = Grid({300, 300}, Periodic::none, 0.005, {-0.75, -0.75}).distributed();
  Field<float> state(grid, "state", {.components = 4, .ghosts = 2});
  fill(state, Diaphragm{});
  // At a wall, the momentum across it changes its sign.
  const HaloRule even = HaloRule::even();
  for (const Face face : {y_min, y_max}) state.set_halo(face, {even, even, HaloRule::odd(), even});

  Schedule schedule([&] {
    return 0.8 * grid.spacing() / sweep_reduce(Max<float>{}, WaveSpeeds{}, reads(state));
  });
  fd::RungeKutta<float> stepper(state, fd::Scheme::rk3);
  schedule.add_stage([&](const StepClock&) { stepper.step(Rate{}, schedule.time_step()); });
  RunLoop loop(argc, argv, schedule, "euler");
  return loop.track(state).run({.end_time = 0.2, .frames_every = 0.05});
}
