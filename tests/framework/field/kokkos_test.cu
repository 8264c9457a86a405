// Fields in a user's own Kokkos kernels, and Kokkos views as fields.
#include <millrace/field/kokkos_view.hpp>
#include <millrace/millrace.hpp>

#include "support/testing.hpp"

namespace millrace::test {
namespace {

MILLRACE_DEVICE_SUITE(KokkosViews);

struct Twice {
  static constexpr int dimensions = 2;
  MILLRACE_FN float operator()(auto u) const { return 2 * u(); }
};

/// Takes turns between Millrace's kernels and Kokkos's, on a field and then on a view.
template <class Space>
void expect_kernels_to_share_memory() {
  const Grid grid({301, 200});
  const Kokkos::MDRangePolicy<Space, Kokkos::Rank<2>> cells({0, 0}, {301, 200});
  Field<float> u(grid, "u");
  fill(u, 1);
  iterate(Twice{}, u, 3);
  const auto of_field = u.view<Space>(grid.box());
  Kokkos::parallel_for(
      cells,
      KOKKOS_LAMBDA(int x, int y) { of_field(x, y, 0, 0) += static_cast<float>(x + 301 * y); });
  Kokkos::fence();
  iterate(Twice{}, u, 1);
  const std::vector<float> values = u.download(grid.box());
  for (int i = 0; i < 301 * 200; ++i) ASSERT_EQ(values[i], 2 * (8 + i)) << i;

  const Kokkos::View<float**, Kokkos::LayoutLeft, typename Space::memory_space> own("v", 301, 200);
  Kokkos::parallel_for(
      cells, KOKKOS_LAMBDA(int x, int y) { own(x, y) = static_cast<float>(x - y); });
  Field<float> v = field_of_view(own, grid, "v");
  EXPECT_EQ(v.device(), default_device());
  iterate(Twice{}, v, 3);
  v.device().synchronize();
  int wrong = 0;
  Kokkos::parallel_reduce(
      cells,
      KOKKOS_LAMBDA(int x, int y, int& count) {
        count += own(x, y) != static_cast<float>(8 * (x - y));
      },
      wrong);
  EXPECT_EQ(wrong, 0);
}

TEST_P(KokkosViews, ServeTheUsersOwnKernels) {
  if (!default_device().is_cuda())
    return expect_kernels_to_share_memory<Kokkos::DefaultHostExecutionSpace>();
#if defined(KOKKOS_ENABLE_CUDA)
  expect_kernels_to_share_memory<Kokkos::Cuda>();
#else
  GTEST_SKIP() << "this Kokkos has no CUDA";
#endif
}

TEST_P(KokkosViews, AViewIsNeverOfTheWrongMemory) {
  Field<float> u(Grid({4, 3}), "u");
  if (u.device().is_cuda()) {
    EXPECT_THAT(error_of([&] { return u.view<Kokkos::HostSpace>(); }), HasSubstr("no view"));
  } else {
    u.view<Kokkos::HostSpace>()(2, 1, 0, 0) = 5;
    EXPECT_EQ(u.download()[1], 5);
  }
}

TEST(KokkosHostViews, BecomeFieldsWithNoCopy) {
  set_default_device(Device::cpu());
  const Grid grid({5, 4}, Periodic::all);
  const Field<float> starts_kokkos(grid, "first");
  const Kokkos::View<float**, Kokkos::LayoutRight, Kokkos::HostSpace> rows("rows", 4, 5);
  rows(2, 3) = 1.5F;
  Field<float> u = field_of_view(rows, grid, "u");
  EXPECT_EQ(&std::as_const(u).ref()({3, 2, 0}), &rows(2, 3));
  iterate(Twice{}, u, 3);
  EXPECT_EQ(rows(2, 3), 12) << "an odd number of steps must end in the view too";
  Field<float> other(grid, "other");
  fill(other, 4);
  std::swap(u, other);
  EXPECT_EQ(rows(0, 0), 4);
  EXPECT_THAT(error_of([&] { return field_of_view(rows, Grid({4, 5}, Periodic::all), "u"); }),
              HasSubstr("extents"));
}

}  // namespace
}  // namespace millrace::test
