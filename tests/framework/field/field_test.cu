#include <cstdint>
#include <millrace/field/fill.hpp>
#include <millrace/field/halo.hpp>
#include <millrace/field/kokkos_view.hpp>

#include "support/testing.hpp"

namespace millrace::test {
namespace {

MILLRACE_DEVICE_SUITE(Fields);

struct Plane {
  Vec3 slope;
  double offset = 0;
  MILLRACE_FN double operator()(const Vec3& point) const { return offset + dot(slope, point); }
};

template <class T>
void expect_plane(const Field<T>& field, const Box& box, const Plane& plane, int component = 0) {
  const std::vector<T> values = field.download(box, component);
  for (Index i = 0; i < box.size(); ++i)
    ASSERT_NEAR(values[i], plane(field.grid().position(box.cell_at(i))), 1e-12) << i;
}

TEST_P(Fields, ComponentsHoldTheirOwnValuesAtGlobalPositions) {
  const Grid whole({13, 7, 5}, Periodic::y, 0.5, {-1, 2, 10});
  const Grid part = whole.part({{4, 0, 1}, {11, 7, 4}});
  Field<double> field(part, "test", {.components = 2});
  fill(field, Plane{{1, 10, 100}}, 0);
  fill(field, Plane{{-2, 0, 1}, 7}, 1);
  expect_plane(field, part.box(), {{1, 10, 100}}, 0);
  expect_plane(field, {{5, 3, 2}, {7, 4, 4}}, {{-2, 0, 1}, 7}, 1);
  EXPECT_EQ(part.position({4, 0, 1}), (Vec3{1.25, 2.25, 10.75}));
}

TEST_P(Fields, OnlyAxesThatDoNotWrapHaveGhosts) {
  const Grid grid({8, 6}, Periodic::x);
  EXPECT_EQ(Field<float>(grid, "test", {.ghosts = 2}).stored_box(), (Box{{0, -2, 0}, {8, 8, 1}}));
  EXPECT_EQ(Field<float>(grid.part({{0, 0, 0}, {4, 6, 1}}), "test").stored_box(),
            (Box{{-1, -1, 0}, {5, 7, 1}}));
}

TEST_P(Fields, TheFirstInteriorCellOfEachRowIsAligned) {
  Field<float> field(Grid({301, 3, 2}), "test", {.components = 3, .ghosts = 2});
  for (const Cell cell : {Cell{0, 0, 0}, Cell{0, 1, 0}, Cell{0, -2, 1}}) {
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(&field.ref()(cell, 2)) % 128, 0U);
  }
}

TEST(FieldLayout, ViewsAndRefsAddressTheSameValues) {
  Field<float> field(Grid({9, 4, 3}), "test", {.components = 2}, Device::cpu());
  const auto slice = field.view<Kokkos::HostSpace>({{2, 1, 2}, {9, 4, 3}}, 1);
  EXPECT_EQ(slice.extent(0), 7U);
  EXPECT_EQ(slice.data() + 3 * slice.stride(0) + 2 * slice.stride(1), &field.ref()({5, 3, 2}, 1));
  EXPECT_THAT(error_of([&] { return field.view<Kokkos::HostSpace>({{0, 0, 0}, {11, 1, 1}}); }),
              HasSubstr("does not hold"));
}

TEST_P(Fields, GradientHalosContinueAPlaneIntoEdgesAndCorners) {
  const Plane plane{{2, -3, 5}, 1};
  Field<double> field(Grid({5, 4, 3}, Periodic::none, 0.25), "test", {.ghosts = 2});
  fill(field, plane);
  for (int face = 0; face < face_count; ++face) {
    field.set_halo(static_cast<Face>(face),
                   HaloRule::gradient(plane.slope[axis_of(face)] * (is_upper(face) ? 1 : -1)));
  }
  fill_halo(field);
  expect_plane(field, field.stored_box(), plane);
}

TEST_P(Fields, ValueHalosPutTheValueOnTheFace) {
  const Plane line{{4, 0, 0}, 1};
  Field<double> field(Grid({6}, Periodic::none, 0.5), "test", {.ghosts = 3});
  fill(field, line);
  field.set_halo(x_min, HaloRule::value(1));
  field.set_halo(x_max, HaloRule::value(13));
  fill_halo(field);
  expect_plane(field, field.stored_box(), line);
}

TEST(FieldLayout, OffsetsPass32Bits) {
  const FieldLayout layout(Grid({512, 512, 512}, Periodic::all), {.components = 19}, sizeof(float));
  EXPECT_GT(layout.size, 19LL << 27);
  EXPECT_LT(layout.size, (19LL << 27) + 4096);
}

TEST(FieldLayout, RowsAndComponentsArePaddedSeparately) {
  // 301 + 4 ghosts round up to 320 floats. The 7 x 6 rows fill 105 blocks of 512 bytes, an odd
  // number; 8 x 6 rows fill 120, which is padded to 121.
  for (const auto& [rows, blocks] : {std::pair(3, 105), std::pair(4, 121)}) {
    Field<float> field(Grid({301, rows, 2}), "test", {.components = 3, .ghosts = 2}, Device::cpu());
    const auto view = field.view<Kokkos::HostSpace>();
    EXPECT_EQ(view.extent(0), 305U);
    EXPECT_EQ(view.stride(0), 1U);
    EXPECT_EQ(view.stride(1), 320U);
    EXPECT_EQ(view.stride(2), 320U * (rows + 4));
    EXPECT_EQ(view.stride(3), 128U * blocks);
  }
}

TEST(Grid, RefusesNonsense) {
  EXPECT_THAT(error_of([] { return Grid({4, 0}); }), HasSubstr("cannot have 0 cells"));
  EXPECT_THAT(error_of([] { return Grid({4, 4}, Periodic::none, -1); }), HasSubstr("spacing"));
  EXPECT_THAT(error_of([] { return Grid({4, 4}).part({{2, 0, 0}, {5, 4, 1}}); }),
              HasSubstr("inside"));
}

#if defined(MILLRACE_CHECK_BOUNDS)
TEST(FieldDeathTest, DebugBuildsPrintTheIndexAndTheRange) {
  Field<float> field(Grid({4, 3}), "test");
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(field.ref()({7, 0, 0}), "cell .7, 0, 0., component 0 is outside .-1, 5.");
}
#endif

}  // namespace
}  // namespace millrace::test
