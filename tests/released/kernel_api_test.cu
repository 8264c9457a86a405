// The calls that launch kernels, in the forms that the docs of release 0.1.0 list in their tables.
// snippets_test.cu and examples_test.cu have the rest. Frozen: see README.md.
#include <millrace/millrace.hpp>

#include "released/released.hpp"

namespace millrace::test::released {
namespace {

MILLRACE_RELEASED_SUITE(ReleasedKernels);

struct Ramp {
  MILLRACE_FN double operator()(Vec3 p) const { return p[0] + 10 * p[1]; }
};

/// x + 10 y on 4 x 3 cells, whose centres lie at whole numbers.
Field<float> ramp_field() {
  Field<float> u(Grid({4, 3}, Periodic::none, 1, {-0.5, -0.5, 0}), "u", {.ghosts = 2});
  fill(u, Ramp{});
  return u;
}

/// The components of one cell.
std::vector<float> values_at(const Field<float>& field, const Cell& cell) {
  std::vector<float> values(field.components());
  for (int i = 0; i < field.components(); ++i)
    values[i] = field.download(Box{cell, cell + Cell{1, 1, 1}}, i).at(0);
  return values;
}

struct Increment {
  int* counts;
  MILLRACE_FN void operator()(Index i) const { counts[i] += 1; }
};
struct Negate {
  FieldRef<float> field;
  MILLRACE_FN void operator()(Cell cell) const { field(cell) = -field(cell); }
};
struct ReadCell {
  FieldRef<const float> field;
  MILLRACE_FN float operator()(Cell cell) const { return field(cell); }
};
struct OneMore {
  MILLRACE_FN Index operator()(Index i) const { return i + 1; }
};

TEST_P(ReleasedKernels, LaunchesAndReductions) {
  const Device device = default_device();
  Array<int> counts(device, 3);
  for_each("plain", device, counts.size(), Increment{counts.data()});
  for_each_strided("strided", device, 3, Increment{counts.data()}, 2);
  for_each_batched<4>("batched", device, 2, Increment{counts.data()});
  EXPECT_THAT(gather(counts, Array<int>(device, std::vector{2, 0})).download(), ElementsAre(2, 3));
  EXPECT_EQ(reduce("factorial", device, 5, Product<Index>{}, OneMore{}), 120);

  Field<float> u = ramp_field();
  EXPECT_EQ(sum(u), 138);
  EXPECT_THAT(mean_along(u, 0).download(), ElementsAre(1.5, 11.5, 21.5));
  EXPECT_TRUE(arg_max(u).cell == (Cell{3, 2, 0}));
  const Array<Cell> cells(device, std::vector<Cell>(1, Cell{1, 2, 0}));
  EXPECT_THAT(gather(u, cells).download(), ElementsAre(21));
  for_each("cells", device, u.grid().box(), Negate{u.ref()});
  EXPECT_EQ(minimum(u), -23);
  const ReadCell read{std::as_const(u).ref()};
  EXPECT_EQ(reduce("least", device, u.grid().box(), Min<float>{}, read), -23);
  if (device.is_cuda() != detail::is_gpu_space<Kokkos::DefaultExecutionSpace::memory_space>) return;
  EXPECT_EQ(u.view().extent(0), 8U) << "four cells, and two ghost cells on each side";
}

struct ReadsAround {
  static constexpr int radius = 1;
  static constexpr int dimensions = 2;
  MILLRACE_FN void operator()(auto u, auto out) const {
    out[0] = u(1, 0, 0);
    out[1] = u.along(1, -1) + u[0](0, 1);
    out[2] = static_cast<float>(u.cell()[0] + out.position()[1]) + u.spacing() * out.components();
  }
};
struct CellValue {
  static constexpr int dimensions = 2;
  MILLRACE_FN Located<float> operator()(auto u) const { return {u(), u.cell()}; }
};
struct AddOne {
  static constexpr int dimensions = 2;
  MILLRACE_FN void operator()(auto out) const { out = out() + 1; }
};

TEST_P(ReleasedKernels, SweepsAndHaloRules) {
  Field<float> u = ramp_field();
  u.set_halo(x_max, HaloRule::gradient(2));
  u.set_halo(y_min, HaloRule::stored());
  Field<float> out(u.grid(), "out", {.components = 3}, default_device());
  sweep<Direct>(ReadsAround{}, reads(u), writes(out));
  EXPECT_THAT(values_at(out, {3, 1, 0}), ElementsAre(13 + 2, 3 + 23, 3 + 1 + 3));
  EXPECT_EQ(sweep_reduce(ArgMax<float>{}, CellValue{}, reads(u)).value, 23);
  fill_halo(u);
  EXPECT_THAT(values_at(u, {4, 1, 0}), ElementsAre(15));

  Mask marked(u.grid().box());
  marked.mark({1, 1, 0});
  const DeviceMask mask(marked, default_device());
  sweep<Automatic>(AddOne{}, writes(u), {.mask = &mask});
  sweep(AddOne{}, writes(u), {.box = Box{{0, 0}, {2, 3}}});
  EXPECT_EQ(sum(u), 138 + 1 + 6);
}

struct AddSource {
  static constexpr int radius = 1;
  static constexpr int dimensions = 2;
  MILLRACE_FN void operator()(auto u, auto source, auto next, auto) const {
    next = u(1, 0) + source();
  }
};

TEST_P(ReleasedKernels, IterateWithASourceField) {
  Field<float> u(Grid({8, 8}, Periodic::all), "u");
  Field<float> source(u.grid(), "source");
  fill(source, 2);
  iterate<Tiled<3>>(AddSource{}, writes(u, source), 3);
  EXPECT_EQ(sum(u), 64 * 6);
  EXPECT_EQ(sum(source), 64 * 2);
}

struct Differences {
  static constexpr int radius = 2;
  static constexpr int dimensions = 2;
  MILLRACE_FN auto operator()(auto v) const {
    return Vec<float, 6>{fd::derivative(v[1], 0),
                         fd::second_derivative(v[1], 1),
                         fd::laplacian<4>(v[0]),
                         fd::divergence(v),
                         fd::curl(v),
                         fd::q_criterion(v)};
  }
};
/// Limits a ready-made kernel to 2-D, where it compiles in a third of the time.
template <class Kernel>
struct Planar : Kernel {
  static constexpr int dimensions = 2;
};

TEST_P(ReleasedKernels, FiniteDifferences) {
  using testing::FloatNear;
  Field<float> v(Grid({5, 5}), "v", {.components = 2, .ghosts = 2});
  fill(v, Ramp{}, 0);
  fill(v, Ramp{}, 1);
  Field<float> out(v.grid(), "out", {.components = 6});
  const Cell middle{2, 2, 0};
  sweep(Differences{}, reads(v), writes(out));
  EXPECT_THAT(values_at(out, middle), ElementsAre(1, 0, FloatNear(0, 1e-4F), 11, -9, -60.5));

  Field<float> scalar(v.grid(), "scalar", {.ghosts = 2});
  sweep(Planar<fd::Curl<>>{}, reads(v), writes(scalar));
  EXPECT_THAT(values_at(scalar, middle), ElementsAre(-9));
  fill(scalar, Ramp{});
  sweep(Planar<fd::Gradient<4>>{}, reads(scalar), writes(v));
  EXPECT_THAT(values_at(v, middle), ElementsAre(FloatNear(1, 1e-4F), FloatNear(10, 1e-4F)));
  static_assert(fd::Laplacian<8>::radius == 4);
}

struct SampleThreeWays {
  SamplerRef<float, Interpolation::linear> linear;
  SamplerRef<float, Interpolation::nearest> nearest;
  float* results;
  MILLRACE_FN void operator()(Index) const {
    results[0] = linear(Vec3{0.5, 1, 0});
    results[1] = linear.at_index({1.5, 0, 0});
    results[2] = linear.near(Cell{2, 1, 0}, Vec<float, 2>{0.25F, 0});
    results[3] = nearest.at_index({-3, 0, 0});
    results[4] = nearest.at_index({1, 4, 0});
  }
};

TEST_P(ReleasedKernels, Samplers) {
  const Field<float> u = ramp_field();
  Sampler<float> linear(u, {.hardware_filter = true, .texture = true, .texture_for_cubic = false});
  SamplerOptions options;
  options.address = std::array{Address::border, Address::mirror, Address::clamp};
  options.border = -7;
  Sampler<float, Interpolation::nearest> nearest(u, options);
  Array<float> results(default_device(), 5);
  for_each("sample", default_device(), 1,
           SampleThreeWays{linear.ref(), nearest.ref(), results.data()});
  EXPECT_THAT(results.download(), ElementsAre(10.5, 1.5, 12.25, -7, 11));
  static_assert(Address::wrap != Address::clamp);
  static_assert(std::is_class_v<transport::Advection<float, Interpolation::cubic>>);
}

struct IsOdd {
  MILLRACE_FN bool operator()(Index value) const { return value % 2 == 1; }
};
struct KeepInclusive {
  Index* sums;
  MILLRACE_FN void operator()(Index i, Index inclusive, Index) const { sums[i] = inclusive; }
};
struct AddNumberOf {
  CellNumbersRef numbers;
  Index* total;
  MILLRACE_FN void operator()(Index) const {
    atomic_combine(Sum<Index>{}, total, numbers(Cell{3, 0, 0}));
  }
};
struct OddDeposits {
  MILLRACE_FN Deposit<Index, float> operator()(Index i) const {
    Deposit<Index, float> deposit{0, {1}};
    deposit.applies = i % 2 == 1;
    return deposit;
  }
};

TEST_P(ReleasedKernels, ScansSortsAndScatters) {
  const Device device = default_device();
  ScratchSpace space;
  Array<Index> sums(device, 4);
  scan_segments("pairs", device, 4, Sum<Index>{}, OneMore{}, IsOdd{}, KeepInclusive{sums.data()},
                &space);
  EXPECT_THAT(sums.download(), ElementsAre(1, 2, 5, 4));
  EXPECT_THAT(compact(sums, IsOdd{}).download(), ElementsAre(1, 5));
  EXPECT_THAT(compact("odd", device, 4, IsOdd{}, OneMore{}).download(), ElementsAre(2, 4));
  EXPECT_THAT(indices_where("odd", device, 4, IsOdd{}).download(), ElementsAre(1, 3));

  Array<int> keys(device, std::vector{3, 0, 3, 1});
  const auto matrix = dense_to_csr(keys, 2, 2);
  EXPECT_THAT(matrix.row_starts.download(), ElementsAre(0, 1, 3));
  EXPECT_THAT(matrix.columns.download(), ElementsAre(0, 0, 1));
  EXPECT_THAT(matrix.values.download(), ElementsAre(3, 3, 1));
  const auto groups = group_by_key(keys, 5);
  EXPECT_THAT(groups.order.download(), ElementsAre(1, 3, 0, 2));
  EXPECT_THAT(groups.starts.download(), ElementsAre(0, 1, 2, 2, 4, 4));
  sort_by_key(keys, sums);
  EXPECT_THAT(sums.download(), ElementsAre(2, 4, 1, 5));
  EXPECT_THAT(unique(keys).download(), ElementsAre(0, 1, 3));

  Array<float> target(device, 1);
  scatter("odd", 6, Sum<float>{}, OddDeposits{}, target, ScatterMode::ordered, &space);
  EXPECT_THAT(target.download(), ElementsAre(3));

  Mask mask(Grid({4}).box());
  mask.mark({1, 0, 0});
  const CellNumbers numbers(mask, CellNumbers::Of::unmarked, device);
  Array<Index> total(device, 1);
  for_each("add", device, 5, AddNumberOf{numbers.ref(), total.data()});
  EXPECT_THAT(total.download(), ElementsAre(5 * 2));
}

struct RecordClock {
  StepClock clock;
  double* record;
  MILLRACE_FN void operator()(Index) const {
    record[0] += static_cast<double>(clock.step());
    record[1] = clock.time();
  }
};

TEST_P(ReleasedKernels, AStageThatIsReplayed) {
  Array<double> record(default_device(), 2);
  Schedule schedule(0.5, default_device());
  const Schedule::Phase phase = [] { return std::optional(0); };
  schedule.add_stage(
      [&](const StepClock& clock) {
        for_each("record", default_device(), 1, RecordClock{clock, record.data()});
      },
      phase);
  schedule.run(10);
  EXPECT_THAT(record.download(), ElementsAre(45, 4.5));
}

TEST_P(ReleasedKernels, ViscosityAndAccelerationInEachCell) {
  lbm::FlowSetup setup(Grid({32, 32}, Periodic::all));
  setup.viscosity = 0.1;
  setup.time_step = 1;
  setup.initial_velocity = {"0.01 * sin(2*pi * y/32)", 0};
  const auto viscosity = std::make_shared<Field<float>>(setup.grid, "viscosity");
  const auto push = std::make_shared<Field<float>>(setup.grid, "push", FieldShape{2});
  setup.cell_viscosity = viscosity;
  setup.cell_acceleration = push;
  fill(*viscosity, 0.2);
  fill(*push, 1e-5, 0);
  lbm::Flow flow(setup);
  Schedule schedule(1);
  flow.add_to(schedule);
  schedule.run(100);
  EXPECT_NEAR(flow.statistics().mean_velocity[0], 100 * 1e-5, 1e-7);
  // The shear wave's energy decays as exp(-2 viscosity k^2 t), and lies in the first shell.
  const double energy = 0.01 * 0.01 / 4 * std::exp(-2 * 0.2 * std::pow(2 * M_PI / 32, 2) * 100);
  EXPECT_NEAR(lbm::energy_spectrum(flow).energy.at(1), energy, 0.02 * energy);
}

}  // namespace
}  // namespace millrace::test::released
