#include <millrace/core/launch.hpp>
#include <millrace/field/fill.hpp>
#include <millrace/math/random.hpp>
#include <millrace/sample/sampler.hpp>

#include "support/testing.hpp"

namespace millrace::test {
namespace {

using enum Interpolation;
using testing::DoubleNear;
using testing::Pointwise;

MILLRACE_DEVICE_SUITE(Samplers);

template <class T, Interpolation Kind>
struct ReadEach {
  SamplerRef<T, Kind> sampler;
  const Vec3* indices;
  double* values;
  MILLRACE_FN void operator()(Index i) const { values[i] = sampler.at_index(indices[i]); }
};

template <class T, Interpolation Kind>
std::vector<double> read_through(const SamplerRef<T, Kind>& sampler, Device device,
                                 const std::vector<Vec3>& indices) {
  const Array<Vec3> copied(device, indices);
  Array<double> values(device, copied.size());
  for_each("test", device, values.size(), ReadEach<T, Kind>{sampler, copied.data(), values.data()});
  return values.download();
}

template <Interpolation Kind, class T>
std::vector<double> read(const Field<T>& field, const std::vector<Vec3>& indices,
                         const SamplerOptions& options = {}) {
  return read_through(Sampler<T, Kind>(field, options).ref(), field.device(), indices);
}

SamplerOptions addressing(Address x, Address y, Address z, double border = 0) {
  return {0, std::array{x, y, z}, border};
}

struct Tens {
  int axis = 0;
  MILLRACE_FN double operator()(const Vec3& p) const { return 10 * (p[axis] + 0.5); }
};

TEST_P(Samplers, EachAddressModeOnEachAxis) {
  const std::vector<std::vector<double>> expected{
      {10, 10, 40, 40}, {30, 40, 10, 20}, {20, 10, 40, 30}, {0, 0, 0, 0}};
  for (const std::vector<int>& cells : std::vector<std::vector<int>>{{4}, {3, 4}, {2, 3, 4}}) {
    const int axis = static_cast<int>(cells.size()) - 1;
    Field<float> field(Grid(cells), "tens");
    fill(field, Tens{axis});
    std::vector<Vec3> indices(4);
    for (int i = 0; i < 4; ++i) indices[i][axis] = std::array{-2, -1, 4, 5}[i];
    for (int mode = 0; mode < 4; ++mode) {
      SamplerOptions options = addressing(Address::clamp, Address::clamp, Address::clamp);
      options.address.value()[axis] = static_cast<Address>(mode);
      EXPECT_EQ(read<nearest>(field, indices, options), expected[mode]);
      EXPECT_EQ(read<linear>(field, indices, options), expected[mode]);
      EXPECT_THAT(read<cubic>(field, indices, options),
                  Pointwise(DoubleNear(2e-5), expected[mode]));
      options.hardware_filter = true;
      EXPECT_THAT(read<linear>(field, indices, options),
                  Pointwise(DoubleNear(1e-5), expected[mode]));
    }
  }
}

struct Wave {
  MILLRACE_FN double operator()(const Vec3& p) const {
    return std::sin(p[0]) * std::cos(p[1] + 2 * p[2]);
  }
};

std::vector<Vec3> scattered_indices(int dimensions, double from, double to) {
  std::vector<Vec3> indices(3000);
  for (Index i = 0; i < 3000; ++i) {
    for (int axis = 0; axis < dimensions; ++axis)
      indices[i][axis] = std::lerp(from, to, random_uniform({1, 0, axis, i}));
  }
  return indices;
}

template <Interpolation Kind>
double order_of(int dimensions) {
  const auto error = [&](int cells) {
    Field<double> field(Grid(std::vector(dimensions, cells), Periodic::all, 2 * M_PI / cells),
                        "wave");
    fill(field, Wave{});
    const std::vector<Vec3> indices = scattered_indices(dimensions, -cells, 2 * cells);
    const std::vector<double> values = read<Kind>(field, indices);
    double squares = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      squares += std::pow(
          values[i] - Wave{}(field.grid().position({}) + field.grid().spacing() * indices[i]), 2);
    }
    return std::sqrt(squares);
  };
  return std::log2(error(24) / error(48));
}

TEST_P(Samplers, ConvergeAtOrdersOneTwoAndFour) {
  for (const int dimensions : {1, 2, 3}) {
    EXPECT_NEAR(order_of<nearest>(dimensions), 1, 0.1);
    EXPECT_NEAR(order_of<linear>(dimensions), 2, 0.1);
    EXPECT_NEAR(order_of<cubic>(dimensions), 4, 0.15);
  }
}

TEST_P(Samplers, TheSplinePassesThroughEverySample) {
  Field<double> field(Grid({5, 2, 7}), "wave");
  fill(field, Wave{});
  std::vector<Vec3> indices(70);
  for (Index i = 0; i < 70; ++i) indices[i] = convert<double, 3>(field.grid().box().cell_at(i));
  for (const SamplerOptions& options :
       {addressing(Address::clamp, Address::wrap, Address::border, 3),
        addressing(Address::border, Address::border, Address::mirror, -2)}) {
    EXPECT_THAT(read<cubic>(field, indices, options),
                Pointwise(DoubleNear(1e-13), field.download()));
  }
}

TEST_P(Samplers, GiveTheCpusValues) {
  const Grid grid({6, 5, 7});
  Field<float> field(grid, "wave", {.components = 2});
  Field<float> on_cpu(grid, "wave", {.components = 2}, Device::cpu());
  fill(field, Wave{}, 1);
  fill(on_cpu, Wave{}, 1);
  const std::vector<Vec3> indices = scattered_indices(3, -3, 10);
  SamplerOptions options = addressing(Address::mirror, Address::border, Address::wrap, 0.5);
  options.component = 1;
  const std::vector<double> exact = read<linear>(on_cpu, indices, options);
  for (const bool texture : {false, true}) {
    options.texture = options.texture_for_cubic = texture;
    EXPECT_EQ(read<nearest>(field, indices, options), read<nearest>(on_cpu, indices, options));
    EXPECT_THAT(read<linear>(field, indices, options), Pointwise(DoubleNear(5e-7), exact));
    EXPECT_THAT(read<cubic>(field, indices, options),
                Pointwise(DoubleNear(3e-6), read<cubic>(on_cpu, indices, options)));
  }
  // Each of three weights is off by at most 1/256, between samples at most 2 apart.
  options.hardware_filter = true;
  EXPECT_THAT(read<linear>(field, indices, options), Pointwise(DoubleNear(6.0 / 256), exact));
  EXPECT_THAT(read<linear>(field, indices, options),
              testing::Not(Pointwise(DoubleNear(1e-4), exact)));
}

// Away from the faces, a GPU gathers its samples from a texture in fours.
TEST_P(Samplers, GiveTheCpusValuesInTheMiddle) {
  for (const Grid& grid : {Grid({13, 11}), Grid({13, 11, 12})}) {
    Field<float> field(grid, "wave");
    Field<float> on_cpu(grid, "wave", {}, Device::cpu());
    fill(field, Wave{});
    fill(on_cpu, Wave{});
    const std::vector<Vec3> indices = scattered_indices(grid.dimensions(), 1, 9);
    SamplerOptions options;
    options.texture_for_cubic = true;
    EXPECT_THAT(read<linear>(field, indices, options),
                Pointwise(DoubleNear(5e-7), read<linear>(on_cpu, indices, options)));
    EXPECT_THAT(read<cubic>(field, indices, options),
                Pointwise(DoubleNear(3e-6), read<cubic>(on_cpu, indices, options)));
  }
}

TEST_P(Samplers, KeepEveryBitOfADoubleAndReadNothingAtNaN) {
  Field<double> field(Grid({3, 3, 3}), "fine");
  fill(field, 1 + 0x1p-52);
  EXPECT_EQ(read<nearest>(field, {{1, 1, 1}})[0], 1 + 0x1p-52);
  EXPECT_EQ(read<linear>(field, {{1.5, 1, 1e300}})[0], 1 + 0x1p-52);
  for (const double value : read<cubic>(field, {{NAN, 1, 1}, {1, INFINITY, 1}, {1, 1, -INFINITY}}))
    EXPECT_TRUE(std::isnan(value));
}

TEST_P(Samplers, AreNeverStaleSilently) {
  const Device device = default_device();
  Field<float> field(Grid({4}), "changing");
  Sampler<float> sampler(field);
  fill(field, 1);
  const auto old = sampler.ref();
  EXPECT_EQ(read_through(old, device, {{1.5}})[0], 1);
  fill(field, 2);
  EXPECT_THAT(error_of([&] { read_through(old, device, {{1.5}}); }),
              HasSubstr("field had changed"));
  EXPECT_EQ(read_through(sampler.ref(), device, {{1.5}})[0], 2);

  Field<float> other(field.grid(), "other");
  fill(other, 7);
  const auto before_swap = sampler.ref();
  std::swap(field, other);
  EXPECT_THAT(error_of([&] { read_through(before_swap, device, {{1.5}}); }),
              HasSubstr("field had changed"));
  EXPECT_EQ(read_through(sampler.ref(), device, {{1.5}})[0], 7);
  std::swap(field, other);

  const FieldRef<float> raw = field.ref();
  sampler.ref();
  for_each("test", device, 1, detail::SetValue<float>{&raw({1, 0, 0}), 4});
  EXPECT_EQ(read_through(sampler.ref(), device, {{1.5}})[0], 3)
      << "a write that the field could not see";
}

TEST_P(Samplers, RefuseWhatATextureCannotDo) {
  Field<double> field(Grid({2, 2, 16385}), "long");
  EXPECT_THAT(error_of([&] { read<linear>(field, {}); }), HasSubstr("too big for a texture"));
  SamplerOptions options;
  options.texture = false;
  EXPECT_EQ(read<linear>(field, {{0, 0, 16384}}, options)[0], 0);
  options.hardware_filter = true;
  EXPECT_THAT(error_of([&] { read<linear>(field, {}, options); }),
              HasSubstr("hardware filtering needs"));
}

}  // namespace
}  // namespace millrace::test
