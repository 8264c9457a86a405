// Every strategy against a plain serial loop, on random data, sizes, faces and regions.
#include <rapidcheck.h>

#include <millrace/algorithm/statistics.hpp>
#include <millrace/field/fill.hpp>
#include <millrace/field/halo.hpp>
#include <millrace/math/random.hpp>
#include <millrace/sweep/sweep.hpp>

#include "support/draw.hpp"
#include "support/testing.hpp"

namespace millrace::test {
namespace {

MILLRACE_DEVICE_SUITE(Strategies);

struct Noise {
  unsigned seed;
  MILLRACE_FN double operator()(const Vec3& p) const {
    return random_uniform({seed, 0, 0, static_cast<Index>(dot(p, Vec3{4, 4e4, 4e8}))});
  }
};

/// A field on the host, which finds values past its faces by the definitions of the rules.
struct PlainField {
  Grid grid;
  std::vector<std::vector<double>> values;  ///< by component
  std::array<bool, face_count> fixes_value;
  std::array<double, face_count> amounts;

  double at(const Cell& index, int component) const {
    const Cell cell = grid.wrap(index);
    for (int axis = 2; axis >= 0; --axis) {
      if (cell[axis] >= 0 && cell[axis] < grid.cells()[axis]) continue;
      const int face = face_of(axis, cell[axis] > 0);
      Cell image = cell;
      image[axis] = cell[axis] < 0 ? -1 - cell[axis] : 2 * grid.cells()[axis] - 1 - cell[axis];
      return fixes_value[face]
                 ? 2 * amounts[face] - at(image, component)
                 : at(image, component) +
                       amounts[face] * std::abs(image[axis] - cell[axis]) * grid.spacing();
    }
    return values[component][grid.box().number_of(cell)];
  }
};

/// Serves as both Stencil and Output when a kernel runs on a PlainField.
struct PlainAccess {
  const PlainField* read;
  PlainField* written;
  Cell here;
  int component = 0;

  // Kernels call these, so nvcc compiles them for the device as well, where they never run.
#if defined(__CUDA_ARCH__)
  MILLRACE_FN double operator()(int = 0, int = 0, int = 0) const { return 0; }
  MILLRACE_FN void operator=(double) const {}
  MILLRACE_FN Vec3 position() const { return {}; }
#else
  MILLRACE_FN double operator()(int dx = 0, int dy = 0, int dz = 0) const {
    return read->at(here + Cell{dx, dy, dz}, component);
  }
  MILLRACE_FN void operator=(double value) const {
    written->values[component][read->grid.box().number_of(here)] = value;
  }
  MILLRACE_FN Vec3 position() const { return read->grid.position(here); }
#endif
  MILLRACE_FN PlainAccess operator[](int other) const { return {read, written, here, other}; }
  MILLRACE_FN Cell cell() const { return here; }
};

template <class T>
struct Pair {
  Field<T> field;
  PlainField plain;

  Pair(const Grid& grid, int components, int ghosts)
      : field(grid, "test", {components, ghosts}), plain{grid} {
    for (int component = 0; component < components; ++component) {
      fill(field, Noise{static_cast<unsigned>(draw(0, 9999))}, component);
      const std::vector<T> values = field.download(grid.box(), component);
      plain.values.emplace_back(values.begin(), values.end());
    }
    for (int face = 0; face < face_count; ++face) {
      plain.fixes_value[face] = draw(0, 1) == 1;
      plain.amounts[face] = draw(-4, 4) / 8.0;
      if (axis_of(face) >= grid.dimensions() || grid.is_periodic(axis_of(face))) continue;
      field.set_halo(
          static_cast<Face>(face),
          (plain.fixes_value[face] ? HaloRule::value : HaloRule::gradient)(plain.amounts[face]));
    }
  }

  bool agrees() const {
    for (int component = 0; component < field.components(); ++component) {
      const auto close = [](double a, double b) {
        return std::abs(a - b) < (sizeof(T) == 4 ? 2e-5 : 1e-13);
      };
      if (!std::ranges::equal(field.download(field.grid().box(), component),
                              plain.values[component], close))
        return false;
    }
    return true;
  }
};

/// Draws a grid whose axes may be shorter than the radius, prime, or several tiles long.
Grid draw_grid(int dimensions, int radius) {
  const auto periodic = static_cast<unsigned>(draw(0, 7));
  const int long_axis = draw(0, dimensions - 1);
  std::vector<int> cells(dimensions);
  for (int axis = 0; axis < dimensions; ++axis) {
    const int most = axis != long_axis ? (dimensions == 3 ? 9 : 40)
                                       : (dimensions == 3 ? 140 : 2300 / dimensions / dimensions);
    cells[axis] = draw((periodic >> axis & 1U) != 0 ? 1 : radius, most);
  }
  return Grid(cells, static_cast<Periodic>(periodic), 0.5, {1, 2, 3});
}

struct Region {
  Box box;
  Mask mask;
  std::optional<DeviceMask> copy;
  Where where;

  explicit Region(const Grid& grid) : box(grid.box()), mask(box) {
    if (draw(0, 3) == 0) {
      for (int axis = 0; axis < 3; ++axis) {
        box.lower[axis] = draw(0, grid.cells()[axis] - 1);
        box.upper[axis] = draw(box.lower[axis] + 1, grid.cells()[axis]);
      }
      where.box = box;
    }
    const bool is_masked = draw(0, 3) == 0;
    for (Index i = 0; i < grid.box().size(); ++i) {
      if (!is_masked || i % 7 % 3 == 1) mask.mark(grid.box().cell_at(i));
    }
    if (is_masked) where.mask = &copy.emplace(mask, default_device());
  }

  template <class Visitor>
  void for_each_cell(const Visitor& visit) const {
    for (Index i = 0; i < box.size(); ++i) {
      if (mask(box.cell_at(i))) visit(box.cell_at(i));
    }
  }
};

/// Reads faces, edges and corners with uneven weights, and depends on the position.
template <class T, int D, int R>
struct Lopsided {
  static constexpr int radius = R;
  static constexpr int dimensions = D;
  MILLRACE_FN auto operator()(auto u) const {
    constexpr int y = D > 1 ? 1 : 0;
    constexpr int z = D > 2 ? 1 : 0;
    const auto star =
        u(R) + 2 * u(-1) + 3 * u(0, y) - u(0, -R * y) + u(0, 0, R * z) - 2 * u(0, 0, -z);
    const auto corners = u(-R, R * y, -R * z) - 2 * u(1, -y, z) + u(0, y, -z);
    return (star + corners + u()) / 16 + T(dot(u.cell(), Cell{1, 3, 5}) % 7) / 32;
  }
};

/// Advances a scalar and a two-component field, and leaves each unassigned at some cells.
template <class T, int D>
struct Coupled {
  static constexpr int radius = 1;
  static constexpr int dimensions = D;
  MILLRACE_FN void operator()(auto a, auto v, auto next_a, auto next_v) const {
    if (a.cell()[0] % 3 != 1) next_a = (next_a() + v[1](-1, 1, D > 2 ? 1 : 0) - v(0, -1)) / 2;
    if (a.position()[1] < 9) next_v[1] = (next_v[1]() + a(1, -1) + v[1](0, 0, D > 2 ? -1 : 0)) / 4;
    next_v = a() - v(1) / 2;
  }
};

template <class T, int D>
struct CoupledSum : Coupled<T, D> {
  MILLRACE_FN double operator()(auto a, auto v, auto next_a, auto next_v) const {
    Coupled<T, D>::operator()(a, v, next_a, next_v);
    return a(-1) - v[1]();
  }
};

template <class Strategy, class T, int D, int R>
void check_iterate() {
  EXPECT_TRUE(rc::check([] {
    const Grid grid = draw_grid(D, R);
    Pair<T> u(grid, 1, R);
    const Region region(grid);
    const int steps = draw(0, 7);
    iterate<Strategy>(Lopsided<T, D, R>{}, u.field, steps, region.where);
    for (int step = 0; step < steps; ++step) {
      const PlainField old = u.plain;
      region.for_each_cell([&](const Cell& cell) {
        PlainAccess{&old, &u.plain, cell} = Lopsided<T, D, R>{}(PlainAccess{&old, nullptr, cell});
      });
    }
    RC_ASSERT(u.agrees());
  }));
}

TEST_P(Strategies, DirectMatchesASerialLoop) {
  check_iterate<Direct, float, 1, 2>();
  check_iterate<Direct, double, 3, 4>();
}

TEST_P(Strategies, OneTiledStepMatchesASerialLoop) {
  if (lacks_shared_memory(186)) GTEST_SKIP() << "the tile is too big for this GPU";
  check_iterate<Tiled<1>, double, 3, 4>();
}

TEST_P(Strategies, FusedStepsMatchASerialLoop) {
  check_iterate<Tiled<3>, float, 1, 2>();
  check_iterate<Tiled<2>, double, 2, 3>();
  check_iterate<Automatic, float, 3, 1>();
}

// Rows this long give a CPU several bands, and three threads an uneven split.
TEST_P(Strategies, SkewedStepsOnALargeGridMatchSingleOnes) {
  const int usual = cpu_threads();
  set_cpu_threads(3);
  for (const Periodic periodic : {Periodic::none, Periodic::all}) {
    Field<float> fused(Grid({1100, 41, 53}, periodic), "fused");
    Field<float> single(fused.grid(), "single");
    fill(fused, Noise{5});
    single.copy_from(fused);
    iterate(Lopsided<float, 3, 1>{}, fused, 15);
    for (int step = 0; step < 15; ++step) iterate(Lopsided<float, 3, 1>{}, single, 1);
    EXPECT_TRUE(std::ranges::equal(fused.download(), single.download(),
                                   [](float a, float b) { return std::abs(a - b) < 1e-6F; }));
  }
  set_cpu_threads(usual);
}

TEST_P(Strategies, FusedStepsOfSeveralFieldsMatchASerialLoop) {
  if (lacks_shared_memory(106)) GTEST_SKIP() << "the tile is too big for this GPU";
  EXPECT_TRUE(rc::check([] {
    const Grid grid = draw_grid(3, 1);
    Pair<float> a(grid, 1, 1);
    Pair<float> v(grid, 2, 2);
    const Region region(grid);
    iterate<Tiled<2>>(Coupled<float, 3>{}, writes(a.field, v.field), 5, region.where);
    for (int step = 0; step < 5; ++step) {
      const PlainField old_a = a.plain;
      const PlainField old_v = v.plain;
      region.for_each_cell([&](const Cell& cell) {
        const PlainAccess on_a{&old_a, &a.plain, cell};
        const PlainAccess on_v{&old_v, &v.plain, cell};
        Coupled<float, 3>{}(on_a, on_v, on_a, on_v);
      });
    }
    RC_ASSERT(a.agrees() && v.agrees());
  }));
}

template <class Strategy, int D>
void check_sweep_and_sum() {
  EXPECT_TRUE(rc::check([] {
    const Grid grid = draw_grid(D, 1);
    Pair<double> a(grid, 1, 1);
    Pair<double> v(grid, 2, 1);
    Pair<double> out_a(grid, 1, 0);
    Pair<double> out_v(grid, 2, 3);
    const Region region(grid);
    const auto run = [&] {
      return sweep_reduce<Strategy>(Sum<double>{}, CoupledSum<double, D>{}, reads(a.field, v.field),
                                    writes(out_a.field, out_v.field), region.where);
    };
    const double total = run();
    double expected = 0;
    region.for_each_cell([&](const Cell& cell) {
      expected += CoupledSum<double, D>{}(PlainAccess{&a.plain, nullptr, cell},
                                          PlainAccess{&v.plain, nullptr, cell},
                                          PlainAccess{&out_a.plain, &out_a.plain, cell},
                                          PlainAccess{&out_v.plain, &out_v.plain, cell});
    });
    RC_ASSERT(out_a.agrees() && out_v.agrees());
    RC_ASSERT(std::abs(total - expected) < 1e-10);
    const int usual = cpu_threads();
    set_cpu_threads(3);
    const double again = run();
    set_cpu_threads(usual);
    RC_ASSERT(again == total);
  }));
}

TEST_P(Strategies, SweepsWithAReductionMatchASerialLoop) {
  check_sweep_and_sum<Direct, 2>();
  if (lacks_shared_memory(207)) GTEST_SKIP() << "the tile is too big for this GPU";
  check_sweep_and_sum<Tiled<>, 3>();
}

TEST_P(Strategies, StoredGhostsAreReadAsTheyAreAndOutlastIterate) {
  const Grid grid({40, 37, 5});
  const auto after_a_step = [&](bool stored) {
    Field<float> u(grid, "u");
    fill(u, Noise{1});
    u.set_halo(HaloRule::value(2));
    fill_halo(u);
    if (stored) u.set_halo(HaloRule::stored());
    const std::vector<float> ghosts = u.download({{-1, 0, 0}, {0, 37, 5}});
    iterate(Lopsided<float, 3, 1>{}, u, 1);
    EXPECT_TRUE(!stored || u.download({{-1, 0, 0}, {0, 37, 5}}) == ghosts);
    return u.download();
  };
  EXPECT_THAT(after_a_step(true),
              testing::Pointwise(testing::FloatNear(1e-6F), after_a_step(false)));
}

TEST_P(Strategies, FieldStatisticsMatchASerialLoop) {
  Field<float> u(Grid({37, 11, 29}), "u", {.components = 2});
  fill(u, Noise{3}, 1);
  const Box box = u.grid().box();
  const std::vector<float> values = u.download(box, 1);
  EXPECT_NEAR(sum(u, 1), std::accumulate(values.begin(), values.end(), 0.0), 1e-9);
  EXPECT_EQ(minimum(u, 1), std::ranges::min(values));
  EXPECT_EQ(maximum(u, 1), std::ranges::max(values));
  EXPECT_EQ(arg_max(u, 1).cell, box.cell_at(std::ranges::max_element(values) - values.begin()));
  EXPECT_EQ(arg_max(u, 0).cell, Cell{}) << "of equals, the first";
  double line = 0;
  for (int y = 0; y < 11; ++y) line += values[box.number_of({5, y, 7})];
  EXPECT_NEAR(mean_along(u, 1).download({{5, 0, 7}, {6, 1, 8}}, 1)[0], line / 11, 1e-7);
}

}  // namespace
}  // namespace millrace::test
