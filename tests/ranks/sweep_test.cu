// Compares fields that are distributed over MPI ranks with the same fields on one rank.
#include <millrace/field/whole_field.hpp>
#include <millrace/millrace.hpp>

#include "ranks/on_ranks.hpp"

namespace millrace::test {
namespace {

MILLRACE_RANKS_SUITE(DistributedFields);

struct Bumps {
  MILLRACE_FN double operator()(Vec3 p) const {
    return sin(1.3 * p[0] + p[1] * p[1] - 0.7 * p[2] * p[0]);
  }
};

/// An asymmetric stencil that reads edge and corner neighbours, each with a different weight.
struct Lopsided {
  static constexpr int radius = 2;
  static constexpr int dimensions = 3;
  MILLRACE_FN double operator()(auto u) const {
    return 0.4 * u(2, -1, 1) + 0.3 * u(-1, 2, -2) + 0.2 * u(-2, -2, 2) + 0.1 * u(0, 1, 0);
  }
};

struct Diffuse {
  static constexpr int radius = 1;
  static constexpr int dimensions = 3;
  MILLRACE_FN auto operator()(auto u) const { return u() + 0.1 * fd::laplacian(u); }
};

struct Slope {
  static constexpr int threads = 64;
  using Patch = Tile<double, 1, 4, 4, 4>;
  struct Shared {
    Patch patch;
  };
  HaloedRef<double> from;
  FieldRef<double> to;

  MILLRACE_FN void operator()(auto block, Shared& shared) const {
    shared.patch.load(block, from);
    block.phase(Patch::cells_of(block, from), [&](const Cell& cell) {
      const auto u = shared.patch.around(block, from, cell);
      to(cell) = u(1, 1, -1) - u(-1, -1, 1);
    });
  }
};

/// Checks that `work` gives the same field and return value on every decomposition as on one rank.
template <class Work>
void expect_same_fields_on_every_cut(const Work& work, double tolerance = 1e-14, int length = 23) {
  for (const Periodic periodic : {Periodic::none, Periodic::all, Periodic::y}) {
    const auto make = [](const Grid& grid) {
      Field<double> u(grid, "u", {1, 2});
      if (!grid.is_periodic(0)) {
        u.set_halo(x_min, HaloRule::value(0.3));
        u.set_halo(z_max, HaloRule::gradient(-0.2));
      }
      fill(u, Bumps{});
      return u;
    };
    Field<double> whole = make(Grid({length, 13, 11}, periodic));
    const double expected = work(whole);
    for (const Grid& grid : every_cut_of(whole.grid())) {
      Field<double> cut = make(grid);
      EXPECT_NEAR(work(cut), expected, tolerance * std::abs(expected)) << cuts_of(grid);
      EXPECT_THAT(cut.download(),
                  testing::Pointwise(testing::DoubleNear(tolerance), whole.download(grid.box())))
          << cuts_of(grid);
    }
  }
}

// Only a long block has cells that are swept during the exchange across x.
TEST_P(DistributedFields, LongRowsOverlapTheExchange) {
  const auto two_steps = [](Field<double>& u) {
    iterate<Direct>(Lopsided{}, u, 2);
    return 0.0;
  };
  expect_same_fields_on_every_cut(two_steps, 1e-14, 301);
}

TEST_P(DistributedFields, IterateWithEveryStrategy) {
  expect_same_fields_on_every_cut([](Field<double>& u) {
    iterate<Direct>(Lopsided{}, u, 2);
    iterate<Tiled<1>>(Lopsided{}, u, 1);
    iterate<Tiled<2>>(Diffuse{}, u, 3);
    iterate(Diffuse{}, u, 3, {Box{{3, 0, 2}, {17, 9, 11}}});
    return maximum(u) - minimum(u);
  });
}

TEST_P(DistributedFields, StatisticsAreOfTheWholeField) {
  expect_same_fields_on_every_cut([](Field<double>& u) {
    double total = sum(u) + static_cast<double>(u.grid().global_box().number_of(arg_max(u).cell));
    for (int axis = 0; axis < 3; ++axis) {
      const std::vector<double> means = mean_along(u, axis).download();
      for (std::size_t i = 0; i < means.size(); ++i) total += means[i] * static_cast<double>(i % 5);
    }
    return total;
  });
}

TEST_P(DistributedFields, CooperativeKernelsAndFilledHalosSeeTheNeighbours) {
  expect_same_fields_on_every_cut([](Field<double>& u) {
    Field<double> slope(u.grid(), "slope", {1, 2});
    launch_cooperative("slope", u.device(), Slope::Patch::blocks_for(u.grid()),
                       Slope{with_halo(u, 1), slope.ref()});
    u = std::move(slope);
    fill_halo(u);
    const Cell beyond = u.grid().wrap_in_box(u.grid().box().upper);
    Field<double> whole(u.grid().whole(), "whole", {1, 2});
    millrace::detail::sum_over_ranks(u, u.grid().box(), whole);
    if (u.grid().is_distributed()) {
      fill_halo(whole);
      const auto at = [](const Field<double>& field, const Cell& cell) {
        return field.download({cell, cell + Cell{1, 1, 1}});
      };
      EXPECT_EQ(at(u, beyond), at(whole, u.grid().wrap(beyond)));
    }
    return maximum(u);
  });
}

TEST_P(DistributedFields, PoissonAndAdvectionMatchOneRank) {
  expect_same_fields_on_every_cut(
      [](Field<double>& u) {
        Field<double> velocity(u.grid(), "velocity", {3, 1});
        for (int axis = 0; axis < 3; ++axis) fill(velocity, Bumps{}, axis);
        // The step is long enough to carry values across a rank's whole block.
        transport::Advection<double>(u, velocity).step(6);
        Field<double> potential(u.grid(), "potential", {1, 2});
        EXPECT_TRUE(fd::PoissonSolver<double>(u.grid()).solve(potential, u, 1e-12).converged);
        u = std::move(potential);
        return maximum(u);
      },
      1e-9);
}

TEST_P(DistributedFields, VaryingHaloRulesAndPointsMatchOneRank) {
  expect_same_fields_on_every_cut([](Field<double>& u) {
    if (!u.grid().is_periodic(0)) {
      u.set_halo(x_max, HaloRule::robin(1, 2, "y * z + t"));
      u.set_halo(z_min, HaloRule::extrapolate());
    }
    const PointSet points(u.grid(), {{11.7, 6.6, 5.4}, {0.2, 12.9, 3}});
    points.inject(u, 3);
    iterate<Direct>(Lopsided{}, u, 2, {.time = 1, .time_step = 0.5});
    return points.read(u)[0] + points.read(u)[1];
  });
}

TEST_P(DistributedFields, MultigridTakesAsManyIterationsAsOnOneRank) {
  expect_same_fields_on_every_cut(
      [](Field<double>& u) {
        Field<double> f(u.grid(), "f");
        f.copy_from(u);
        const fd::PoissonResult result = fd::PoissonSolver<double>(u.grid()).solve(u, f, 1e-9);
        EXPECT_TRUE(result.converged);
        return static_cast<double>(result.iterations);
      },
      1e-8, 301);
}

TEST_P(DistributedFields, ASamplerWithAReachNeedsOnlyItsNeighbours) {
  const auto carry = [](Field<double>& u, double step, std::optional<double> reach) {
    Field<double> velocity(u.grid(), "velocity", {3, 1});
    fill(velocity, Bumps{});
    transport::Advection<double>(u, velocity, reach).step(step);
    u.device().synchronize();
  };
  expect_same_fields_on_every_cut(
      [&](Field<double>& u) {
        carry(u, 1.9, u.grid().is_distributed() ? std::optional(2.0) : std::nullopt);
        return maximum(u);
      },
      1e-12);
  Field<double> u(Grid({90, 13, 11}, Periodic::all).distributed({Ranks::all().count(), 1, 1}), "u");
  EXPECT_THAT(error_of([&] { carry(u, 9, 1); }), HasSubstr("reach"));
}

TEST_P(DistributedFields, EachRankLoadsItsOwnBox) {
  const SharedFolder folder;
  expect_same_fields_on_every_cut([&](Field<double>& u) {
    // Every rank has its own copy of the field that is not cut.
    const int owner = u.grid().is_distributed() ? 0 : Ranks::all().rank();
    const std::filesystem::path file = folder / (std::to_string(owner) + ".vti");
    write_vtk(file, u);
    Ranks::all().barrier();
    const std::vector<double> written = u.download();
    fill(u, 0);
    load(u, file);
    EXPECT_EQ(u.download(), written);
    Ranks::all().barrier();
    return 0.0;
  });
}

TEST_P(DistributedFields, AHaloThatIsTooThinIsRefusedOnEveryRank) {
  Field<double> u(Grid({23, 13, 11}, Periodic::all).distributed(), "u");
  EXPECT_THAT(error_of([&] { iterate<Direct>(Lopsided{}, u, 1); }), HasSubstr("{.ghosts = 2}"));
}

TEST_P(DistributedFields, TasksByTheWallClockRunAtTheSameStepsOnAllRanks) {
  Schedule schedule(1);
  const Ranks ranks = Ranks::all();
  schedule.add_stage([&](const StepClock&) { usleep(100 + 300 * ranks.rank()); });
  Index digest = 0;
  schedule.add_task("note", {.every_wall_seconds = 0.002},
                    [&] { digest += schedule.step() * schedule.step(); });
  schedule.run(200);
  EXPECT_GT(digest, 0);
  EXPECT_EQ(digest, ranks.from_first(digest));
}

}  // namespace
}  // namespace millrace::test
