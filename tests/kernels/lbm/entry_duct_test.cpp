// Turbulent ducts that begin at an inlet, and probes on their walls.
#include <millrace/lbm/wall_model/entry_duct.hpp>
#include <millrace/transport/scalar_probe.hpp>

#include "support/flows.hpp"

namespace millrace::test {
namespace {

using namespace lbm;

MILLRACE_DEVICE_SUITE(EntryDucts);

constexpr double bulk_speed = 0.08;

/// A duct along x with a uniform inflow, at a Reynolds number of 1e5 on `width`.
FlowSetup entry_duct(FlowSetup setup, double width) {
  setup.viscosity = bulk_speed * width / 1e5;
  setup.collision = CollisionKind::cumulant;
  setup.smagorinsky = 0.1;
  setup.wall_model = true;
  setup.boundaries[x_min] = {BoundaryKind::velocity, {bulk_speed}};
  setup.boundaries[x_max] = {BoundaryKind::pressure};
  setup.absorbs_sound = true;
  setup.initial_velocity = {bulk_speed};
  return setup;
}

/// One past the last x at which the core gets an eddy viscosity.
int end_of_core(const FlowSetup& setup) {
  int end = 0;
  for (const auto& each : lbm::detail::entry_duct_cells(setup, FlowPlan(setup).scene()))
    end = std::max(end, each.cell[0] + 1);
  return end;
}

TEST(EntryDuctCores, EndBeforeWhateverMakesEddies) {
  const FlowSetup straight = entry_duct(lattice_setup(Grid({400, 20})), 20);
  EXPECT_EQ(end_of_core(straight), 400);

  FlowSetup blocked = straight;
  blocked.bodies.push_back({"rod", make_cylinder({305, 10, 0}, 5)});
  EXPECT_NEAR(end_of_core(blocked), 280, 3);

  FlowSetup stepped = straight;
  stepped.bodies.push_back({"step", make_box({-9, -9, -9}, {200, 8, 9})});
  EXPECT_NEAR(end_of_core(stepped), 188, 3);

  FlowSetup stirred = straight;
  stirred.boundaries[x_min].turbulence = Turbulence{0.05, 4, bulk_speed};
  EXPECT_EQ(end_of_core(stirred), 0);

  FlowSetup jet = straight;
  jet.boundaries[x_min] = {};
  jet.openings.push_back(
      {"jet", x_min, {{0, 7, 0}, {0, 13, 0}}, false, straight.boundaries[x_min]});
  EXPECT_EQ(end_of_core(jet), 0);
}

TEST_P(EntryDucts, APressureDifferenceDrivesTheFlowOfADevelopedChannel) {
  FlowSetup setup = entry_duct(lattice_setup(Grid({64, 16})), 16);
  // Dean's friction coefficient (J. Fluids Eng. 100, 1978).
  const double gradient = 0.073 * std::pow(1e5, -0.25) * bulk_speed * bulk_speed / 16;
  setup.boundaries[x_min] = {.kind = BoundaryKind::pressure, .pressure = 64 * gradient};
  const RunningFlow run(setup, 80000);
  EXPECT_NEAR(run.flow.face_flow(x_min).flow_rate / 16, bulk_speed, 0.07 * bulk_speed);
  EXPECT_LT(run.flow.statistics().max_velocity, 1.2 * bulk_speed);
}

TEST_P(EntryDucts, TheWallTakesTheForceThatTheStreamLoses) {
  FlowSetup setup = entry_duct(lattice_setup(LatticeKind::d3q27, {36, 14, 14}), 12);
  setup.bodies.push_back({.name = "pipe", .shape = make_cylinder({0, 7, 7}, 6, 0), .invert = true});
  const RunningFlow run(setup, 2000);
  const double at_inlet = run.at({0, 7, 7}).pressure;
  EXPECT_NEAR(run.flow.face_flow(x_min).pressure, at_inlet, 0.1 * at_inlet);
  EXPECT_NEAR(run.flow.loads()[0].force[0], 36 * M_PI * at_inlet, 0.1 * 36 * M_PI * at_inlet);
  const double inflow = 36 * M_PI * bulk_speed;
  EXPECT_NEAR(run.flow.face_flow(x_min).flow_rate, inflow, 0.005 * inflow);
}

TEST_P(EntryDucts, AProbeOnAHeatedWallGivesItsTemperature) {
  using Kind = transport::Condition::Kind;
  constexpr double flux = 1e-4;
  const FlowSetup setup = entry_duct(lattice_setup(Grid({480, 12})), 12);
  const double diffusivity = setup.viscosity / 0.71;
  Flow flow(setup);
  const auto heated = [&](const char* name, const transport::Condition& wall) {
    return transport::ScalarSetup{
        .name = name,
        .diffusivity = diffusivity,
        .boundary = {{"x_min", {Kind::value, 0}}, {"y_min", wall}, {"y_max", wall}}};
  };
  transport::Scalars scalars(flow.plan(),
                             {heated("a", {Kind::flux, flux}), heated("b", {Kind::value, 3})});
  Schedule schedule(1);
  scalars.add_to(schedule, &flow);
  flow.add_to(schedule);
  schedule.run(9000);

  const Probe probe("wall", {{450, 0}, {450, 6}}, flow.plan().scene());
  EXPECT_EQ(probe.read(flow)[0].velocity[0], 0);
  EXPECT_NEAR(transport::read_scalar(probe, scalars, 1, &flow, 0)[0], 3, 1e-6);
  const std::vector<double> values = transport::read_scalar(probe, scalars, 0, &flow, 0);
  const double bulk = 2 * flux * 450 / (bulk_speed * 12);
  // Gnielinski's correlation gives a Nusselt number of 310 on twice the width.
  EXPECT_NEAR(flux * 24 / (diffusivity * (values[0] - bulk)), 310, 0.15 * 310);
  EXPECT_GT(values[1], 0.4 * bulk) << "the heat reaches the core";
}

}  // namespace
}  // namespace millrace::test
