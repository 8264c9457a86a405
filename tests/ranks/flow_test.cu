// Compares flows that are distributed over MPI ranks with the same flows on one rank.
#include <millrace/field/fill.hpp>
#include <millrace/lbm/output.hpp>
#include <millrace/lbm/probe.hpp>
#include <random>

#include "ranks/on_ranks.hpp"
#include "support/busy_flow.hpp"
#include "support/vtk_reading.hpp"

namespace millrace::test {
namespace {

using namespace lbm;

MILLRACE_RANKS_SUITE(DistributedFlow);

FlowSetup on_grid(FlowSetup setup, const Grid& grid) {
  setup.grid = grid;
  return setup;
}

void expect_same_on_every_cut(const FlowSetup& setup, int steps) {
  const std::vector<double> whole = measurements_of(RunningFlow(setup, steps).flow);
  for (const Grid& grid : every_cut_of(setup.grid)) {
    EXPECT_LT(
        largest_difference(measurements_of(RunningFlow(on_grid(setup, grid), steps).flow), whole),
        round_off_of(setup.precision))
        << label_of(setup) << " " << grid.describe_cells() << cuts_of(grid);
  }
}

// The grid's sizes are primes, so the ranks' blocks are unequal. The ball spans several blocks.
TEST_P(DistributedFlow, MatchesOneRankInEveryStorageAndPrecision) {
  for (const FlowSetup& setup : every_storage({23, 13, 11})) expect_same_on_every_cut(setup, 21);
}

// The blocks are large enough, along each axis and on either device, to have interior cells that
// are updated while the ghost layer is exchanged.
TEST_P(DistributedFlow, MatchesWhereTheInteriorOverlapsTheExchange) {
  for (const StorageKind storage :
       {StorageKind::moments, StorageKind::populations, StorageKind::sparse}) {
    for (const Precision precision : {Precision::fp32, Precision::fp16}) {
      for (const LatticeKind lattice : {LatticeKind::d2q9, LatticeKind::d3q19}) {
        FlowSetup setup = lattice_setup(lattice, {271, lattice == LatticeKind::d2q9 ? 107 : 53, 21},
                                        Periodic::all);
        setup.storage = storage;
        setup.precision = precision;
        setup.initial_velocity = {"0.03 * sin(x + y)", "0.02 * cos(z - 2 * y)"};
        setup.bodies.push_back({.name = "rod", .shape = make_cylinder({100, 26, 0}, 9.3)});
        expect_same_on_every_cut(setup, 4);
      }
    }
  }
}

TEST_P(DistributedFlow, MatchesWithAnyFacesAndBodies) {
  std::mt19937 random(5);  // every rank draws the same numbers
  const auto draw = [&](int low, int high) {
    return low + static_cast<int>(random() % (high - low + 1));
  };
  for (int trial = 0; trial < 60; ++trial) {
    const LatticeKind lattice = all_lattices[draw(0, 2)];
    FlowSetup setup = lattice_setup(lattice, {draw(8, 19), draw(8, 15), draw(8, 12)},
                                    static_cast<Periodic>(draw(0, 7)));
    setup.collision = all_collisions[draw(0, 3)];
    if (trial % 3 == 0) setup.storage = StorageKind::sparse;
    setup.initial_velocity = {"0.02 * sin(x + y) + 0.01 * rand()", "0.02 * cos(z - 2 * y)"};
    for (Boundary& face : setup.boundaries)
      face = {static_cast<BoundaryKind>(draw(0, 4)),
              {draw(0, 1) * 0.01, draw(0, 1) * -0.02},
              0.001 * draw(0, 3)};
    const double depth = lattice == LatticeKind::d2q9 ? 0 : 1;
    // The ball may cross a face, periodic or not. The plate is thinner than a cell.
    setup.bodies.push_back(
        {.name = "ball",
         .shape =
             make_sphere({draw(0, 70) * 0.11, draw(0, 70) * 0.11, depth * draw(0, 70) * 0.11}, 2.2),
         .invert = false,
         .velocity = {0.01}});
    const double height = draw(3, 6) + 0.05;
    setup.bodies.push_back(
        {.name = "plate",
         .shape = make_box({-1, height, -depth}, {5.2, height + 0.2, 6.3 * depth})});
    expect_same_on_every_cut(setup, draw(4, 9));
  }
}

TEST_P(DistributedFlow, RestartsOnAnyDecompositionAndExactlyOnItsOwn) {
  const SharedFolder folder;
  for (const FlowSetup& setup : every_storage({23, 13, 11})) {
    const std::vector<Grid> cuts = every_cut_of(setup.grid);
    RunningFlow first(on_grid(setup, cuts.back()), 7);
    Checkpoint checkpoint;
    first.flow.save(checkpoint);
    checkpoint.write(folder / "a.h5");
    first.schedule.run(2);
    const std::vector<double> unbroken = measurements_of(first.flow);
    for (const Grid& grid : {cuts.back(), cuts.front(), setup.grid}) {
      RunningFlow second(on_grid(setup, grid), 0);
      second.flow.restore(CheckpointReader(folder / "a.h5"));
      second.schedule.resume_at(7);
      second.schedule.run(2);
      EXPECT_LE(largest_difference(measurements_of(second.flow), unbroken),
                grid == cuts.back() ? 0 : round_off_of(setup.precision))
          << label_of(setup) << cuts_of(grid);
    }
  }
}

struct Push {
  MILLRACE_FN double operator()(Vec3 p) const { return 1e-4 * sin(p[0] + p[1] + p[2]); }
};

/// The values of all arrays in a frame, followed by those of a line probe.
std::vector<double> output_of(FlowSetup setup, const std::filesystem::path& file, int stride) {
  const auto push = std::make_shared<Field<double>>(setup.grid, "push", FieldShape{3, 1});
  fill(*push, Push{}, 1);
  setup.cell_acceleration = push;
  const RunningFlow running(setup, 5);
  ImageSource source = output_fields(running.flow, output_field_names());
  source.slab_cells = 300;
  source.stride = stride;
  if (stride > 1) source.box = Box{{1, 2, 3}, {23, 9, 8}};
  write_vtk_image(file, setup.grid, source);
  std::vector<double> all;
  for (const auto& [name, values] : read_image(file).arrays) {
    for (const Vec3& value : values) all.insert(all.end(), value.entries, value.entries + 3);
  }
  const Probe line("line", points_on_line({0, 0, 0}, {23, 13, 11}, 40),
                   running.flow.plan().scene());
  for (const FlowSample& sample : line.read(running.flow))
    all.insert(all.end(), {sample.pressure, sample.velocity[0]});
  Ranks::all().barrier();
  return all;
}

TEST_P(DistributedFlow, FramesAndProbesMatchOneRank) {
  const ScratchFolder own;
  const SharedFolder shared;
  for (const StorageKind storage :
       {StorageKind::moments, StorageKind::populations, StorageKind::sparse}) {
    for (const int stride : {1, 3}) {
      FlowSetup setup = busy_setup(LatticeKind::d3q19, {23, 13, 11});
      setup.grid = Grid({23, 13, 11}, Periodic::z);
      setup.storage = storage;
      const std::vector<double> whole = output_of(setup, own / "whole.vti", stride);
      for (const Grid& grid : every_cut_of(setup.grid)) {
        EXPECT_LT(
            largest_difference(output_of(on_grid(setup, grid), shared / "cut.vti", stride), whole),
            1e-15)
            << label_of(setup) << cuts_of(grid);
      }
    }
  }
}

}  // namespace
}  // namespace millrace::test
