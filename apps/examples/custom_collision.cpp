// A flow with a user-defined collision operator. A task measures the decay rate of a shear wave
// during the run, and recovers the viscosity from it. Writes shear_wave.vti.
#include <cstdio>
#include <millrace/millrace.hpp>

using namespace millrace;

// Relaxes the stress as usual, and multiplies the higher moments by `kept`. With kept = 0 this is
// the regularised collision. T is one number on a GPU but a SIMD vector on the CPU, so the code
// must not branch on a value of type T. `f` holds each population minus its lattice weight, in
// lattice units.
struct PartlyRegularized {
  float kept;

  template <class Lattice, class T, int D>
  MILLRACE_FN void operator()(lbm::Populations<Lattice, T>& f,
                              const lbm::CellPhysics<T, D>& cell) const {
    lbm::Moments<T, D> moments = lbm::moments_of(f);
    const auto higher = f - lbm::populations_of<Lattice>(moments);
    lbm::Regularized{}(moments, cell);
    f = lbm::populations_of<Lattice>(moments);
    f += T(kept) * higher;
  }
};

int main(int argc, char** argv) {
  const Runtime runtime(argc, argv);
  lbm::FlowSetup setup(Grid({64, 64}, Periodic::all, 2 * M_PI / 64));
  setup.viscosity = 0.05;
  setup.time_step = lbm::time_step_for_tau(setup, 0.6);
  setup.initial_velocity = {"0.5 * sin(y)", 0};
  setup.custom_collision = lbm::make_collision<lbm::D2Q9, float>(PartlyRegularized{-0.5F});

  lbm::Flow flow(setup);
  Schedule schedule(flow.time_step());
  flow.add_to(schedule);
  const double first_energy = flow.statistics().kinetic_energy;
  schedule.add_task("measure", {.every_time = 2, .every_wall_seconds = 0, .from_time = 2}, [&] {
    // The kinetic energy decays as exp(-2 viscosity t).
    const double decay = std::log(first_energy / flow.statistics().kinetic_energy);
    std::printf("t = %.0f: viscosity %.5f\n", schedule.time(), decay / (2 * schedule.time()));
  });
  schedule.run(step_reaching(10, flow.time_step()));
  write_vtk_image("shear_wave.vti", flow.grid(), lbm::output_fields(flow), schedule.time());
}
