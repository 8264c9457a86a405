// Misuse of sweeps, cooperative kernels and gathers, with the checks of a debug build.
#if !defined(MILLRACE_CHECK_BOUNDS)
#define MILLRACE_CHECK_BOUNDS
#endif

#include <millrace/algorithm/gather.hpp>
#include <millrace/core/launch_shapes.hpp>
#include <millrace/field/fill.hpp>
#include <millrace/sweep/cooperative.hpp>
#include <millrace/sweep/sweep.hpp>

#include "support/testing.hpp"

namespace millrace::test {
namespace {

MILLRACE_DEVICE_SUITE(Misuse);

template <int R>
struct Shift {
  static constexpr int radius = R;
  static constexpr int dimensions = 2;
  int cells = R;
  int component = 0;
  MILLRACE_FN auto operator()(auto u) const { return u[component](cells); }
};

template <class Action>
std::string complaint(const Action& action) {
  return error_of([&] {
    action();
    default_device().synchronize();
  });
}

TEST_P(Misuse, SweepsSayWhatIsWrong) {
  const Grid grid({9, 7});
  Field<float> u(grid, "u");
  Field<float> v(grid, "v");
  Field<float> coarse(Grid({9, 7}, Periodic::none, 2), "coarse");
  Field<float> solid(Grid({9, 7, 3}), "solid");
  const DeviceMask other_mask(Mask(solid.grid().box()), default_device());
  EXPECT_THAT(complaint([&] { sweep(Shift<1>{2}, reads(u), writes(v)); }),
              HasSubstr("beyond its radius"));
  EXPECT_THAT(complaint([&] { sweep(Shift<1>{1, 1}, reads(u), writes(v)); }),
              HasSubstr("component that its field lacks"));
  EXPECT_THAT(complaint([&] { sweep(Shift<2>{}, reads(u), writes(v)); }),
              HasSubstr("{.ghosts = 2}"));
  EXPECT_THAT(complaint([&] { sweep(Shift<1>{}, reads(u), writes(u)); }),
              HasSubstr("writes \"u\" while it reads the neighbours"));
  EXPECT_THAT(complaint([&] { sweep(Shift<1>{}, reads(u), writes(coarse)); }),
              HasSubstr("different grids"));
  EXPECT_THAT(complaint([&] { sweep(Shift<1>{}, reads(solid), writes(v)); }),
              HasSubstr("for 2-D grids"));
  EXPECT_THAT(complaint([&] { sweep(Shift<1>{}, reads(u), writes(v), {Box{{}, {10, 1, 1}}}); }),
              HasSubstr("reaches outside"));
  EXPECT_THAT(
      complaint([&] { sweep(Shift<1>{}, reads(u), writes(v), {std::nullopt, &other_mask}); }),
      HasSubstr("mask is not for"));
  EXPECT_EQ(complaint([&] { sweep(Shift<0>{}, reads(u), writes(u)); }), "(nothing was thrown)");
  fill(u, 1);
  fill(v, 0);
  sweep(Shift<0>{}, reads(u), writes(v), {Box{{1, 1}, {4, 4}}});
  EXPECT_EQ(std::ranges::count(v.download(), 1), 9) << "a 2-D box needs no z";
  u.set_halo(x_max, HaloRule::stored());
  EXPECT_THAT(complaint([&] { iterate<Tiled<2>>(Shift<1>{}, u, 2); }),
              HasSubstr("cannot be fused"));
}

struct ShiftFirst {
  static constexpr int radius = 1;
  static constexpr int dimensions = 2;
  MILLRACE_FN void operator()(auto u, auto next) const { next = u(1); }
};

TEST_P(Misuse, OnlyAGpuCanMixDevicesOrOverfillATile) {
  if (!default_device().is_cuda()) GTEST_SKIP() << "this is about the GPU";
  const Grid grid({9, 7});
  Field<float> many(grid, "many", {.components = 60});
  Field<float> on_host(grid, "on_host", {}, Device::cpu());
  EXPECT_THAT(complaint([&] { sweep(Shift<1>{}, reads(many), writes(on_host)); }),
              HasSubstr("different devices"));
  EXPECT_THAT(complaint([&] { iterate<Tiled<2>>(ShiftFirst{}, many, 2); }),
              HasSubstr("too big for shared memory"));
}

struct Greedy {
  static constexpr int threads = 32;
  struct Shared {
    float values[100'000];
  };
  MILLRACE_FN void operator()(auto, Shared&) const {}
};

/// Copies the value from two cells down each axis, through a tile.
struct ShiftInTile {
  static constexpr int threads = 96;
  using Shared = Tile<double, 2, 8, 4, 3>;
  HaloedRef<double> from;
  FieldRef<double> to;
  MILLRACE_FN void operator()(auto block, Shared& tile) const {
    tile.load(block, from);
    block.phase(Shared::cells_of(block, from),
                [&](const Cell& cell) { to(cell) = tile.around(block, from, cell)(-2, 2, -2); });
  }
};

struct Ramp {
  MILLRACE_FN double operator()(const Vec3& p) const { return p[0] + 100 * p[1] + 1e4 * p[2]; }
};

TEST_P(Misuse, ACooperativeTileHoldsItsHaloAndMustFit) {
  const Grid grid({19, 9, 7}, Periodic::y);
  Field<double> from(grid, "from", {.ghosts = 2});
  Field<double> to(grid, "to");
  fill(from, Ramp{});
  from.set_halo(x_min, HaloRule::gradient(-1));
  from.set_halo(z_min, HaloRule::gradient(-1e4));
  const auto launch = [&](int radius) {
    launch_cooperative("test", default_device(), ShiftInTile::Shared::blocks_for(grid),
                       ShiftInTile{with_halo(from, radius), to.ref()});
  };
  launch(2);
  const std::vector<double> values = to.download();
  for (Index i = 0; i < grid.box().size(); ++i) {
    ASSERT_EQ(values[i], Ramp{}(grid.position(grid.wrap(grid.box().cell_at(i) + Cell{-2, 2, -2}))));
  }
  EXPECT_THAT(complaint([&] { launch(1); }), HasSubstr("larger radius"));
  EXPECT_THAT(complaint([] { launch_cooperative("test", default_device(), {1, 1, 1}, Greedy{}); }),
              HasSubstr("too big for shared memory"));
}

TEST_P(Misuse, GatherPicksValuesAndChecksEachIndex) {
  const Device device = default_device();
  const Array<double> values(device, {10, 20, 30});
  EXPECT_THAT(gather(values, Array<int>(device, {2, 0, 2})).download(),
              testing::ElementsAre(30, 10, 30));
  EXPECT_EQ(gather(values, Array<int>()).size(), 0);
  for (const Index bad : {-1LL, 3LL, 1LL << 40}) {
    EXPECT_THAT(
        complaint([&] { gather(values, Array<Index>(device, std::vector<Index>{0, bad})); }),
        HasSubstr("out of range"));
  }
  Field<double> field(Grid({4, 3}), "field");
  fill(field, Ramp{});
  EXPECT_THAT(gather(field, Array<Cell>(device, std::vector{Cell{3, 1, 0}})).download(),
              testing::ElementsAre(153.5));
  EXPECT_THAT(complaint([&] { gather(field, Array<Cell>(device, std::vector{Cell{4, 1, 0}})); }),
              HasSubstr("out of range"));
}

struct Count {
  int* visits;
  MILLRACE_FN void operator()(Index i) const { ++visits[i]; }
};

TEST_P(Misuse, StridedAndBatchedLaunchesVisitEachItemOnce) {
  for (const Index count : {0, 1, 511, 513, 100'003}) {
    Array<int> visits(default_device(), count + 1);
    for_each_strided("test", default_device(), count, Count{visits.data()}, 300);
    for_each_batched<4>("test", default_device(), count, Count{visits.data()});
    const std::vector<int> result = visits.download();
    EXPECT_EQ(std::ranges::count(result, 2), count);
    EXPECT_EQ(result.back(), 0);
  }
}

}  // namespace
}  // namespace millrace::test
