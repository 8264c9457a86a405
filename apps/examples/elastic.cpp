// Elastic waves from an explosion, on Virieux's staggered grid (Geophysics 51, 1986).
//   example_elastic model.npy      with density, P and S speed as an array of 300 x 400 x 3
#include <millrace/millrace.hpp>

using namespace millrace;
using fd::average_ahead, fd::derivative_ahead, fd::derivative_behind;

enum { xx, yy, xy };
enum { density, p_speed, s_speed };
constexpr float dt = 5e-4F;

struct Accelerate {
  static constexpr int radius = 2, dimensions = 2;
  MILLRACE_FN void operator()(auto stress, auto rock, auto velocity) const {
    for (int a = 0; a < 2; ++a) {
      const float force =
          derivative_ahead<4>(stress[a], a) + derivative_behind<4>(stress[xy], 1 - a);
      velocity[a] += dt * force / average_ahead(rock[density], a);
    }
  }
};

struct Strain {
  static constexpr int radius = 2, dimensions = 2;
  MILLRACE_FN void operator()(auto v, auto rock, auto stress) const {
    const auto mu = [](auto at) { return at[density]() * at[s_speed]() * at[s_speed](); };
    const float stiffness = rock[density]() * rock[p_speed]() * rock[p_speed]();
    const float along_x = derivative_behind<4>(v[0], 0);
    const float along_y = derivative_behind<4>(v[1], 1);
    const float at_corner =
        (mu(rock) + mu(rock.at(1, 0)) + mu(rock.at(0, 1)) + mu(rock.at(1, 1))) / 4;
    stress[xx] += dt * (stiffness * (along_x + along_y) - 2 * mu(rock) * along_y);
    stress[yy] += dt * (stiffness * (along_x + along_y) - 2 * mu(rock) * along_x);
    stress[xy] += dt * at_corner * (derivative_ahead<4>(v[0], 1) + derivative_ahead<4>(v[1], 0));
  }
};

int main(int argc, char** argv) {
  const Runtime runtime(argc, argv);
  Schedule schedule(dt);
  RunLoop loop(argc, argv, schedule, "elastic");
  const Grid grid = Grid({400, 300}, Periodic::none, 5.0).distributed();
  Field<float> velocity(grid, "velocity", {2, 2});
  Field<float> stress(grid, "stress", {3, 2});
  Field<float> rock(grid, "rock", {3, 2});
  load(rock, argc > 1 ? argv[1] : "model.npy");
  const PointSet source(grid, {{802.5, 752.5}});
  const Formula ricker("1e9 * (1 - 2*(pi*(12*t - 1.2))^2) * exp(-(pi*(12*t - 1.2))^2)");
  Receivers receivers(stress, {{1102.5, 752.5}, {1000, 1000}});

  schedule.add_stage([&](const StepClock&) {
    sweep(Accelerate{}, reads(stress, rock), writes(velocity));
    sweep(Strain{}, reads(velocity, rock), writes(stress));
    for (const int i : {xx, yy})
      source.inject(stress, dt * ricker({}, schedule.time() + dt / 2), i);
  });
  return loop.track(velocity, stress, receivers).run({.end_time = 0.35, .frames_every = 0.05});
}
