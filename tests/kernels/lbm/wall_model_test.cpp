// The law of the wall, and the friction, the mass and the heat of flows that use it.
#include <millrace/geometry/voxels.hpp>
#include <millrace/lbm/surface.hpp>
#include <millrace/lbm/wall_loads.hpp>
#include <millrace/lbm/wall_model/wall_law.hpp>
#include <millrace/transport/scalars.hpp>

#include "support/busy_flow.hpp"

namespace millrace::test {
namespace {

using namespace lbm;

MILLRACE_DEVICE_SUITE(ModelledWalls);

double reichardt(double y) {
  return std::log(1 + 0.41 * y) / 0.41 + 7.8 * (1 - std::exp(-y / 11) - y / 11 * std::exp(-y / 3));
}

TEST(WallLaws, InvertReichardtsProfileAndAreLaminarNearTheWall) {
  for (int power = 0; power < 50; ++power) {
    const double y_plus = 6 * std::pow(1.3, power);
    const auto layer =
        wall_layer<float>(static_cast<float>(reichardt(y_plus)), static_cast<float>(y_plus), 1);
    EXPECT_NEAR(layer.friction_velocity, 1, 1e-4) << y_plus;
    const double slope = (reichardt(1.001 * y_plus) - reichardt(0.999 * y_plus)) / (0.002 * y_plus);
    EXPECT_NEAR((1 + layer.eddy_viscosity) * slope, 1, 0.01) << y_plus;
  }
  for (const double y_plus : {0.0, 0.1, 1.9, 2.1, 2.5}) {
    EXPECT_NEAR(wall_layer(y_plus / 2, 2.0, 1.0).friction_velocity, std::sqrt(y_plus) / 2, 1e-12);
    EXPECT_EQ(wall_layer(y_plus, y_plus + 1e-9, 1.0).eddy_viscosity, 0);
  }
}

TEST(WallLaws, AScalarIsConductedNearTheWallAndLogarithmicFarFromIt) {
  EXPECT_NEAR(scalar_plus(1.0, 0.71), 0.71, 0.001);
  EXPECT_NEAR(scalar_plus(1e4, 0.71), 2.12 * std::log(1e4) + 3.83, 0.02);
  EXPECT_TRUE(std::isfinite(scalar_plus(1e6F, 1e9F)));
}

FlowSetup modelled(FlowSetup setup) {
  setup.viscosity = 1e-5;
  setup.collision = CollisionKind::cumulant;
  setup.smagorinsky = 0.1;
  setup.wall_model = true;
  return setup;
}

/// A stream of 0.08 over a floor whose top is at y = `top`.
FlowSetup stream_over_floor(LatticeKind lattice, double top) {
  FlowSetup setup = modelled(lattice_setup(lattice, {4, 32, 1}, Periodic::x | Periodic::z));
  setup.boundaries[y_max] = {BoundaryKind::slip};
  setup.bodies.push_back({"floor", make_box({-9, -1, -9}, {9, top, 9})});
  setup.initial_velocity = {0.08};
  return setup;
}

// Under a sliding lid the stress is the same at every height, as the law assumes.
TEST_P(ModelledWalls, TheLinksCarryTheStressOfTheLawWhereverTheWallLies) {
  for (const double top : {2.0, 2.3, 2.8}) {
    FlowSetup setup = modelled(lattice_setup(Grid({4, 10}, Periodic::x)));
    setup.boundaries[y_max].velocity = {0.16};
    setup.bodies.push_back({"floor", make_box({-9, -1, -9}, {9, top, 9})});
    setup.initial_velocity = {0.08};
    const RunningFlow run(setup, 30000);
    const double stress = run.flow.loads()[0].force[0] / 4;
    const double y_plus = std::sqrt(stress) / 2 / setup.viscosity;
    const Surface surface(run.flow.plan(), "floor");
    const auto arrays = surface.values(run.flow.sample(surface.cells()), 0);
    EXPECT_NEAR(arrays.at(1).values.at(0), stress, 0.04 * stress) << top;
    EXPECT_NEAR(arrays.at(2).values.at(0), y_plus, 0.02 * y_plus) << top;
    const WallLoad load = wall_loads(run.flow, run.schedule.time()).at(0);
    EXPECT_NEAR(load.y_plus, y_plus, 0.02 * y_plus) << top;
    EXPECT_NEAR(load.friction_force[0], 4 * stress, 0.04 * 4 * stress) << top;
  }
}

TEST_P(ModelledWalls, AFaceAndASlidingWallHaveTheFrictionOfARestingBody) {
  const FlowSetup resting = stream_over_floor(LatticeKind::d2q9, 2);
  const double slowed = 0.08 - RunningFlow(resting, 4000).at({1, 4, 0}).velocity[0];
  ASSERT_GT(slowed, 0.005);

  FlowSetup face = modelled(lattice_setup(Grid({4, 30}, Periodic::x)));
  face.boundaries[y_max] = {BoundaryKind::slip};
  face.initial_velocity = {0.08};
  EXPECT_NEAR(0.08 - RunningFlow(face, 4000).at({1, 2, 0}).velocity[0], slowed, 0.01 * slowed);

  for (const char* const speed : {"-0.08", "-0.08 * min(t, 1)"}) {
    FlowSetup sliding = resting;
    sliding.initial_velocity = {};
    sliding.bodies[0].velocity = {Formula(speed)};
    EXPECT_NEAR(-RunningFlow(sliding, 4000).at({1, 4, 0}).velocity[0], slowed, 0.02 * slowed)
        << speed;
  }
}

TEST_P(ModelledWalls, AResolvedFlowDoesNotSlip) {
  FlowSetup setup = lattice_setup(Grid({4, 16}, Periodic::x), 0.05);
  setup.acceleration = {1e-5};
  const RunningFlow plain(setup, 8000);
  setup.wall_model = true;
  const double peak = 1e-5 * 64 / (2 * 0.05);
  EXPECT_LT(RunningFlow(setup, 8000).velocity_error(plain.velocities()), 0.01 * peak);
}

TEST_P(ModelledWalls, ASwirlInAClosedDrumKeepsItsMass) {
  for (const LatticeKind lattice : {LatticeKind::d2q9, LatticeKind::d3q27}) {
    FlowSetup setup = modelled(lattice_setup(lattice, {26, 26, 5}));
    setup.bodies.push_back(
        {.name = "drum", .shape = make_cylinder({13.2, 12.9, 0}, 12.1), .invert = true});
    setup.bodies.push_back({.name = "baffle", .shape = make_box({20, 12.6, -9}, {30, 12.8, 9})});
    setup.initial_velocity = {"0.005 * (13 - y)", "0.005 * (x - 13)"};
    const RunningFlow run(setup, 1000);
    EXPECT_GT(run.flow.statistics().max_velocity, 0.01);
    EXPECT_LT(run.flow.statistics().max_velocity, 0.1);
    EXPECT_NEAR(run.flow.statistics().mass_drift, 0, 1e-14);
  }
}

TEST_P(ModelledWalls, AClosedCavityBesideTheFlowKeepsItsPressure) {
  FlowSetup setup = modelled(lattice_setup(Grid({40, 40}, Periodic::x)));
  setup.bodies.push_back({"floor", make_box({-9, 8, -9}, {49, 10, 9})});
  setup.bodies.push_back({"bump", make_cylinder({20.3, 13.4, 0}, 4.2)});
  setup.initial_velocity = {"if(y > 10, 0.06, 0)"};
  EXPECT_NEAR(RunningFlow(setup, 1000).at({5, 4, 0}).pressure, 0, 1e-7);
}

TEST_P(ModelledWalls, ASlotOfAFewCellsHasTheFrictionOfADuct) {
  for (const int cells : {1, 2, 3, 4}) {
    FlowSetup setup = modelled(lattice_setup(Grid({4, cells}, Periodic::x)));
    setup.viscosity = 0.08 * cells / 1e5;
    // Dean's friction coefficient (J. Fluids Eng. 100, 1978) for a bulk speed of 0.08.
    setup.acceleration = {0.073 * std::pow(1e5, -0.25) * 0.08 * 0.08 / cells};
    setup.initial_velocity = {0, "1e-7 * sin(x + y)"};
    const RunningFlow run(setup, 12000 * cells);
    EXPECT_NEAR(run.flow.statistics().mean_velocity[0], 0.08, 0.15 * 0.08) << cells;
  }
}

// The lattice drives one cell's fluid, against the friction of a slot that is 1.9 cells wide.
TEST_P(ModelledWalls, ASlotWithOneCellCentreInItIsNotBlocked) {
  FlowSetup setup = modelled(lattice_setup(Grid({4, 5}, Periodic::x)));
  setup.viscosity = 0.08 * 1.9 / 1e5;
  setup.bodies.push_back(
      {.name = "slot", .shape = make_box({-9, 1.56, -9}, {99, 3.46, 9}), .invert = true});
  setup.acceleration = {0.073 * std::pow(1e5, -0.25) * 0.08 * 0.08};
  EXPECT_NEAR(RunningFlow(setup, 12000).at({1, 2, 0}).velocity[0], 0.08, 0.2 * 0.08);
}

TEST_P(ModelledWalls, AConcaveWallTakesLittleMoreThanTheStressOfTheLaw) {
  FlowSetup setup = modelled(lattice_setup(Grid({84, 84})));
  setup.viscosity = 3e-6;
  setup.bodies.push_back({.name = "drum", .shape = make_cylinder({42, 42, 0}, 40), .invert = true});
  setup.initial_velocity = {"0.002 * (42 - y)", "0.002 * (x - 42)"};
  setup.initial_pressure = "2e-6 * ((x - 42)^2 + (y - 42)^2)";
  const RunningFlow run(setup, 4000);
  const double torque = run.flow.loads()[0].torque[2];
  const double speed = 2 * setup.viscosity * wall_loads(run.flow, 4000).at(0).y_plus;
  EXPECT_NEAR(torque / (2 * M_PI * 40 * 40 * speed * speed), 1.25, 0.25);
}

// Wrong normals at the periodic faces would pump fluid, and so amplify the duct's sound.
TEST_P(ModelledWalls, ASlantedDuctOfVoxelsIsQuietAcrossPeriodicFaces) {
  FlowSetup setup = modelled(lattice_setup(Grid({24, 24}, Periodic::x | Periodic::y)));
  Voxels voxels{.counts = setup.grid.cells(), .size = 1};
  for (int i = 0; i < 24 * 24; ++i) voxels.solid.push_back((i / 24 - i % 24 + 24) % 24 < 8);
  setup.bodies.push_back({"walls", make_voxel_shape(std::move(voxels), setup.grid)});
  setup.initial_velocity = {0.05, 0.05};
  const RunningFlow run(setup, 8000);
  EXPECT_NEAR(run.at({2, 17, 0}).pressure, run.at({8, 23, 0}).pressure, 1e-5);
  EXPECT_GT(run.at({2, 17, 0}).velocity[0], 0.01);
}

TEST_P(ModelledWalls, ACreviceAtAnInletOrAnOutletStaysQuiet) {
  for (const bool has_model : {false, true}) {
    FlowSetup setup = modelled(lattice_setup(Grid({40, 16})));
    setup.wall_model = has_model;
    setup.bodies.push_back({"step", make_box({1, -9, -9}, {39, 3, 9})});
    setup.boundaries[x_min] = {BoundaryKind::velocity, {0.04}};
    setup.boundaries[x_max] = {BoundaryKind::pressure};
    setup.absorbs_sound = true;
    setup.inlet_ramp_time = 300;
    EXPECT_LT(RunningFlow(setup, 4000).flow.statistics().max_velocity, 0.15) << has_model;
  }
}

// The pressure falls along a line, which must meet the outlet's pressure.
TEST_P(ModelledWalls, AnOutletAddsNoLossAndPassesTheInflow) {
  for (const bool is_body : {false, true}) {
    FlowSetup setup = modelled(lattice_setup(Grid({100, is_body ? 14 : 12})));
    if (is_body) {
      setup.bodies.push_back(
          {.name = "duct", .shape = make_box({-9, 0.8, -9}, {199, 12.8, 9}), .invert = true});
    }
    setup.boundaries[x_min] = {BoundaryKind::velocity, {0.08}};
    setup.boundaries[x_max] = {BoundaryKind::pressure};
    setup.absorbs_sound = true;
    setup.initial_velocity = {0.08};
    const RunningFlow run(setup, 12000);
    const double halfway = run.at({50, 6, 0}).pressure;
    EXPECT_NEAR(run.at({75, 6, 0}).pressure / halfway, 0.5, 0.05) << is_body;
    const double inflow = run.flow.face_flow(x_min).flow_rate;
    EXPECT_NEAR(-run.flow.face_flow(x_max).flow_rate, inflow, 1e-4 * inflow) << is_body;
  }
}

TEST_P(ModelledWalls, AllStoragesAgreeToRoundOff) {
  for (const LatticeKind lattice : {LatticeKind::d2q9, LatticeKind::d3q27}) {
    for (const Precision precision : {Precision::fp16, Precision::fp32, Precision::fp64}) {
      FlowSetup setup = turbulent_setup(lattice, {37, 15, 11});
      setup.precision = precision;
      setup.storage = StorageKind::moments;
      const std::vector<double> on_moments = measurements_of(RunningFlow(setup, 21).flow);
      for (const StorageKind storage : {StorageKind::populations, StorageKind::sparse}) {
        setup.storage = storage;
        EXPECT_LT(largest_difference(measurements_of(RunningFlow(setup, 21).flow), on_moments),
                  round_off_of(precision))
            << label_of(setup);
      }
    }
  }
}

// The floor slows the stream and cools it alike, so at a Prandtl number near 1 the two laws of the
// wall must give nearly the same transfer (Reynolds's analogy).
TEST_P(ModelledWalls, HeatFollowsMomentumAndIsConserved) {
  for (const double top : {2.0, 2.3}) {
    const FlowSetup setup = stream_over_floor(LatticeKind::d2q9, top);
    Flow flow(setup);
    const transport::Condition cold{transport::Condition::Kind::value, 0};
    transport::Scalars scalars(
        flow.plan(),
        {{.name = "T", .initial = 1, .diffusivity = setup.viscosity, .boundary = {{"floor", cold}}},
         {.name = "dye", .initial = "if(y < 4, 1, 0)"}});
    Schedule schedule(1);
    scalars.add_to(schedule, &flow);
    flow.add_to(schedule);
    const double dye = scalars.statistics(1).mean;
    schedule.run(6000);
    const double friction = flow.loads()[0].force[0] / 4 / 0.08;
    EXPECT_NEAR(-scalars.flux(0, "floor"), friction, 0.15 * friction);
    EXPECT_NEAR(scalars.statistics(1).mean, dye, 1e-14);
    EXPECT_GE(scalars.statistics(1).min, -1e-14);
    EXPECT_LT(scalars.statistics(1).max, 0.6) << "the eddies spread the dye";
  }
}

}  // namespace
}  // namespace millrace::test
