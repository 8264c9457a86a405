// An acoustic pulse meets a layer with a higher speed of sound. The wave equation is solved with
// eighth-order finite differences. Writes the time series waves.pvd.
#include <cstdio>
#include <millrace/millrace.hpp>

using namespace millrace;

// A leapfrog step. The new pressure overwrites the oldest time level in place, which is safe
// because that level is read only at the cell itself.
struct Leapfrog {
  static constexpr int radius = 4;
  static constexpr int dimensions = 2;
  float time_step;

  MILLRACE_FN void operator()(auto pressure, auto speed, auto oldest) const {
    const float reach = speed() * time_step;
    oldest = 2 * pressure() - oldest() + reach * reach * fd::laplacian<8>(pressure);
  }
};

struct Pulse {
  MILLRACE_FN double operator()(Vec3 p) const { return exp(-dot(p, p) / (15.0 * 15.0)); }
};

struct SoundSpeed {
  MILLRACE_FN double operator()(Vec3 p) const { return p[1] < -150 ? 2500 : 1500; }  // m/s
};

int main(int argc, char** argv) {
  const Runtime runtime(argc, argv);
  const Grid grid({300, 300}, Periodic::none, 4.0, {-600, -600, 0});
  const FieldShape wide_halo{.ghosts = Leapfrog::radius};
  Field<float> pressure(grid, "pressure", wide_halo);
  Field<float> previous(grid, "previous", wide_halo);
  Field<float> speed(grid, "speed", wide_halo);
  fill(pressure, Pulse{});
  fill(previous, Pulse{});
  fill(speed, SoundSpeed{});

  constexpr float time_step = 5e-4F;
  Schedule schedule(time_step);
  schedule.add_stage([&](const StepClock&) {
    sweep(Leapfrog{time_step}, reads(pressure, speed), writes(previous));
    std::swap(pressure, previous);
  });
  VtkSeries series("waves.pvd");
  schedule.add_task("frames", {.every_steps = 100}, [&] {
    series.write(grid, image_of(pressure, speed), schedule.step(), schedule.time());
  });
  schedule.run(500);

  // Above the layer, the front should be about 1500 m/s x 0.25 s = 375 m away.
  const Located<float> front = arg_max(pressure);
  std::printf("front at %.1f m\n", norm(grid.position(front.cell)));
}
