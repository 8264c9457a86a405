// Kernels that declare millrace_handles_faces, and the sharing of rows among CPU threads.
#include <millrace/field/fill.hpp>
#include <millrace/field/halo.hpp>
#include <millrace/sweep/sweep.hpp>

#include "support/testing.hpp"

namespace millrace::test {
namespace {

MILLRACE_DEVICE_SUITE(OwnFaces);

struct DistinctIntegers {
  MILLRACE_FN double operator()(const Vec3& p) const { return 2 * dot(p, Vec3{1, 100, 10000}); }
};

/// It adds to its output, so a cell that is visited twice shows as well as one that is missed.
struct AddFarNeighbours {
  static constexpr int radius = 2;
  static constexpr int dimensions = 3;
  static constexpr bool millrace_handles_faces = true;
  MILLRACE_FN void operator()(auto u, auto sum) const {
    sum = sum() + u(2, -1, 1) + 3 * u(-1, 2, -2) + 7 * u[1](-2, -2, 2);
  }
};

void expect_wrapped_or_stored_neighbours(const Grid& grid) {
  Field<double> u(grid, "u", {2, 2});
  Field<double> sum(grid, "sum", {1, 2});
  fill(u, DistinctIntegers{}, 1);
  fill(u, DistinctIntegers{}, 0);
  // The stored ghost cells differ from what the rule in force would give.
  if (grid.periodic() != Periodic::all) {
    u.set_halo(HaloRule::value(5));
    fill_halo(u);
    u.set_halo(HaloRule::gradient(0));
  }
  sweep(AddFarNeighbours{}, reads(u), writes(sum));

  const std::vector<double> stored = u.download(u.stored_box());
  std::vector<double> expected;
  for (Index i = 0; i < grid.box().size(); ++i) {
    const auto at = [&](const Cell& offset) {
      return stored[u.stored_box().number_of(grid.wrap(grid.box().cell_at(i) + offset))];
    };
    expected.push_back(at({2, -1, 1}) + 3 * at({-1, 2, -2}) + 7 * at({-2, -2, 2}));
  }
  EXPECT_EQ(sum.download(), expected) << grid.describe_cells();
}

TEST_P(OwnFaces, PeriodicAxesWrapAndOtherFacesReadStoredGhosts) {
  for (const Periodic periodic : {Periodic::none, Periodic::all, Periodic::x, Periodic::z})
    expect_wrapped_or_stored_neighbours(Grid({75, 9, 7}, periodic));
  // Axes that are shorter than the radius wrap more than once.
  expect_wrapped_or_stored_neighbours(Grid({1, 3, 2}, Periodic::all));
  expect_wrapped_or_stored_neighbours(Grid({3, 1, 1}, Periodic::all));
}

TEST_P(OwnFaces, EachCellIsVisitedOnceWithAnyNumberOfThreads) {
  const int usual = cpu_threads();
  for (const int threads : {1, 2, 3, 11, 64}) {
    set_cpu_threads(threads);
    expect_wrapped_or_stored_neighbours(Grid({75, 9, 7}, Periodic::y));
  }
  set_cpu_threads(usual);
}

TEST_P(OwnFaces, FieldsWithDifferentLayoutsAreRefused) {
  const Grid grid({8, 8, 8});
  const Field<double> u(grid, "u", {2, 2});
  Field<double> sum(grid, "sum", {1, 3});
  EXPECT_THAT(error_of([&] { sweep(AddFarNeighbours{}, reads(u), writes(sum)); }),
              HasSubstr("the same number of ghost layers"));
}

}  // namespace
}  // namespace millrace::test
