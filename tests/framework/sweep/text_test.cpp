// Runs text kernels, both compiled and interpreted.
#include <millrace/core/cuda.hpp>
#include <millrace/math/random.hpp>
#include <millrace/sweep/text_source.hpp>
#include <millrace/sweep/text_sweep.hpp>
#include <millrace/text_kernel/compile.hpp>

#include "support/random_formula.hpp"
#include "support/testing.hpp"

namespace millrace::test {
namespace {

MILLRACE_DEVICE_SUITE(TextKernels);

template <class T>
struct Bench {
  Bench(const Grid& grid, const std::vector<std::string>& names, Device device, int ghosts = 1) {
    owned.reserve(names.size());
    for (const std::string& name : names)
      fields.push_back(&owned.emplace_back(grid, name, FieldShape{1, ghosts}, device));
  }
  /// Only on the CPU can a kernel also be interpreted.
  void run(const std::string& code, Index steps = 1, bool evaluates = false) {
    TextSweep<T> kernel =
        text_kernel(code, fields, {.time_step = 0.5, .run = {.seed = 7, .evaluates = evaluates}});
    EXPECT_EQ(kernel.why_evaluated().empty(), !evaluates) << kernel.why_evaluated();
    kernel.iterate(steps);
  }

  std::vector<Field<T>> owned;
  std::vector<Field<T>*> fields;
};

template <class T>
double largest_gap(const Field<T>& a, const Field<T>& b) {
  const std::vector<T> first = a.download();
  const std::vector<T> second = b.download();
  double largest = 0;
  for (std::size_t i = 0; i < first.size(); ++i) {
    const double gap = std::abs(first[i] - second[i]) / (1 + std::abs(first[i]));
    largest = std::isnan(gap) ? INFINITY : std::max(largest, gap);
  }
  return largest;
}

template <class T>
void expect_random_formulas_agree(double tolerance) {
  RandomFormulas formulas(sizeof(T), {"a", "b", "a[1,0]", "b[-2,1]", "x", "y", "t"});
  std::vector<std::string> names{"a", "b"};
  std::vector<std::string> texts;
  std::string code;
  for (int i = 0; i < 24; ++i)
    code.append(names.emplace_back("f" + std::to_string(i)))
        .append(" = ")
        .append(texts.emplace_back(formulas.next(3)))
        .append("\n");
  const Grid grid({19, 7}, Periodic::x, 0.1);
  Bench<T> compiled(grid, names, default_device(), 2);
  Bench<T> evaluated(grid, names, Device::cpu(), 2);
  for (Bench<T>* const bench : {&compiled, &evaluated}) {
    bench->owned[1].set_halo(y_max, HaloRule::value(0.3));
    bench->run("a = rand(); b = randn()", 1, bench == &evaluated);
    bench->run(code, 2, bench == &evaluated);
  }
  for (std::size_t i = 0; i < names.size(); ++i)
    EXPECT_LT(largest_gap(compiled.owned[i], evaluated.owned[i]), tolerance)
        << (i < 2 ? names[i] : texts[i - 2]);
  EXPECT_EQ(compiled.owned[0].download()[5], static_cast<T>(random_uniform({7, 0x80000000, 0, 5})));
}

TEST_P(TextKernels, AgreeWithTheEvaluatorOnRandomFormulas) {
  expect_random_formulas_agree<double>(1e-13);
  expect_random_formulas_agree<float>(2e-5);
}

TEST_P(TextKernels, FusedStepsAreSingleOnesToTheBitAndTilesAgreeWithTheEvaluator) {
  const std::vector<std::pair<Grid, std::string>> cases{
      // A CPU fuses only on grids that exceed its caches.
      {Grid({170, 87, 71}, Periodic::y),
       "u = u + 0.1 * (u[1,0,0] + u[-1,0,0] + u[0,1,0] + u[0,-1,0] + u[0,0,1] + u[0,0,-1] - 6*u)"},
      {Grid({700, 241}, Periodic::x),
       "both = u * v[1,1]; u = u[0,-1] - both / 7; v = (v[-1,0] + v[0,1]) / 2 + 0.1 * both"},
      {Grid({70, 37, 21}, Periodic::x), "u = (u[3,0,0] + u[0,-3,1] + u[-1,2,-3]) / 3"}};
  const int usual = cpu_threads();
  set_cpu_threads(2);
  for (const auto& [grid, code] : cases) {
    Bench<float> batched(grid, {"u", "v"}, default_device(), 3);
    Bench<float> single(grid, {"u", "v"}, default_device(), 3);
    Bench<float> evaluated(grid, {"u", "v"}, Device::cpu(), 3);
    for (Bench<float>* const bench : {&batched, &single, &evaluated}) {
      bench->owned[0].set_halo(HaloRule::value(0.5));
      bench->run("u = rand(); v = rand()", 1, bench == &evaluated);
    }
    EXPECT_EQ(text_kernel(code, batched.fields).can_fuse(), code.find("u[3") == std::string::npos);
    batched.run(code, 9);
    for (int step = 0; step < 9; ++step) single.run(code);
    evaluated.run(code, 9, true);
    EXPECT_EQ(largest_gap(batched.owned[0], single.owned[0]), 0) << code;
    EXPECT_LT(largest_gap(batched.owned[0], evaluated.owned[0]), 1e-6) << code;
  }
  set_cpu_threads(usual);
}

TEST_P(TextKernels, WritesLandTogetherAndSkippedCellsKeepTheirValues) {
  for (const bool evaluates : {false, true}) {
    Bench<double> bench(Grid({4}), {"float", "cell", "exp2"},
                        evaluates ? Device::cpu() : default_device());
    bench.run("float = x; cell = 10 * x", 1, evaluates);
    bench.run(R"(
        skip(x > 3)   # the last cell
        here = float; Real = cell +
            0 * t
        exp2 = sample(cell, x + dx / 4)
        float = Real; cell = here)",
              1, evaluates);
    EXPECT_THAT(bench.owned[0].download(), testing::ElementsAre(5, 15, 25, 3.5));
    EXPECT_THAT(bench.owned[1].download(), testing::ElementsAre(0.5, 1.5, 2.5, 35));
    EXPECT_THAT(bench.owned[2].download(), testing::ElementsAre(7.5, 17.5, 27.5, 0));
  }
}

TEST_P(TextKernels, KeepTheTimesDigitsInAScheduleThatIsReplayed) {
  Bench<float> bench(Grid({8, 8}), {"u"}, default_device());
  TextSweep<float> kernel = text_kernel("u = u[1,0] + mod(t, 4)", bench.fields);
  Schedule schedule(1);
  kernel.add_to(schedule);
  schedule.resume_at(1LL << 40);
  for (const int steps : {21, 3, 16}) schedule.run(steps);
  EXPECT_THAT(bench.owned[0].download(), testing::Each(10 * (0 + 1 + 2 + 3)));
}

formula::CellProgram program_of(const std::string& code, bool is_double = false) {
  return formula::parse_kernel({code, "case.toml", 10},
                               {Grid({8, 8}), 1, is_double, {{"T"}, {"pressure", false}}});
}

TEST(TextKernel, ErrorsPointAtTheirPlace) {
  EXPECT_EQ(error_of([] { program_of("a = 1\nT = a + Tt\n"); }),
            "case.toml:11:9: unknown name \"Tt\", which no line above sets. Did you mean \"T\"?\n  "
            "  T = a + Tt\n            ^");
  const std::string deep = "T = " + std::string(5000, '(');
  std::string long_sum = "T = T";
  std::string many = "a0 = T\n";
  for (int i = 0; i < 6000; ++i) long_sum += " + T";
  for (int i = 0; i < 21000; ++i)
    many.append("a")
        .append(std::to_string(i + 1))
        .append(" = sin(a")
        .append(std::to_string(i))
        .append(")\n");
  for (const auto& each : std::vector<std::pair<std::string, std::string>>{
           {"T = 1\na = T", "11:5: T is set on line 10"},
           {"Tt = 1", "10:1: Tt is no field, and nothing reads it"},
           {"a = 1\na = 2\nT = a", "11:1: a is already set on line 10"},
           {"a = a\nT = a", "10:5: unknown name"},
           {"T = T[9,0]", "10:7: a kernel reaches 8 cells"},
           {"T = T[1]", "10:8: the grid is 2-D"},
           {"T = T[0.5,0]", "whole number"},
           {"T[1,0] = 1", "only its own cell"},
           {"pressure = 1", "cannot be set"},
           {"dt = 1", "cannot be set"},
           {"T = z", "unknown name"},
           {"T = 1 +", "10:8: expected a number"},
           {"T = 1 2", "10:7: expected an operator"},
           {"T = 1; } int main() {", "10:8: expected a name"},
           {"T = system(1)", "unknown function"},
           {"T = 1 /* a */", "expected a number"},
           {"# nothing", "sets no field"},
           {deep, "nested more than 64"},
           {long_sum, "longer than 10000"},
           {many, "more than 20000 operations"},
           {std::string(1 << 21, ' '), "over 1 MiB"}}) {
    EXPECT_THAT(error_of([&] { program_of(each.first); }),
                testing::AllOf(HasSubstr(each.second), testing::EndsWith("^")));
  }
}

TEST(TextKernel, SourceHasLiteralsOfItsPrecisionAndNoComments) {
  const std::string code = "T = 0.1 * T  # secret \\\n";
  EXPECT_THAT(source_of(program_of(code), SourceTarget::cpu),
              testing::AllOf(HasSubstr("0.1f * "), testing::Not(HasSubstr("secret"))));
  EXPECT_THAT(source_of(program_of(code, true), SourceTarget::cpu), HasSubstr("0.1 * "));
}

// This test needs no GPU, so it covers the CUDA source on any machine with the toolkit.
TEST(TextKernel, CompilesWithNvrtc) {
  RandomFormulas formulas(
      3, {"T", "T[1,-1]", "x", "t", "rand()", "randn()", "sample(pressure, y, x)", "1e60", "0/0"});
  std::string busy = "T = T / (exp(T) - 1)";
  for (int i = 0; i < 60; ++i) busy.append(" + ").append(formulas.next(2));
  for (const auto& [code, is_double] :
       {std::pair<std::string, bool>("T = T[1,0] / 2", false), {busy, false}, {busy, true}}) {
    formula::CellProgram program = program_of(code, is_double);
    program.fast_math = code == busy;
    const std::string failure = error_of<ResourceError>(
        [&] { detail::compile_for_gpu({source_of(program, SourceTarget::cuda), true}, 90); });
    if (failure.find("cannot be found") != std::string::npos) GTEST_SKIP() << failure;
    EXPECT_EQ(failure, "(nothing was thrown)");
  }
}

TEST_P(TextKernels, RunAsPtxOnAGpuThatNvrtcDoesNotKnow) {
  constexpr int unknown_architecture = 79;
  std::string code;
  const std::string failure = error_of<ResourceError>([&] {
    code = detail::compile_for_gpu(
        {"extern \"C\" __global__ void mark(int* to) { *to = 7; }", true}, unknown_architecture);
  });
  if (failure.find("cannot be found") != std::string::npos) GTEST_SKIP() << failure;
  EXPECT_THAT(code, HasSubstr(".target sm_75")) << failure;
  if (!default_device().is_cuda()) return;
  const int gpu = default_device().cuda_index();
  Array<int> marked(default_device(), 1);
  int* place = marked.data();
  std::array<void*, 1> arguments{static_cast<void*>(&place)};
  detail::cuda::launch(gpu, detail::cuda::load_kernels(gpu, code)("mark"), {1, 1, 1, 0},
                       arguments.data());
  EXPECT_EQ(marked.download()[0], 7);
}

TEST_P(TextKernels, FuseOnEveryCard) {
  Bench<float> bench(Grid({128, 128, 128}, Periodic::all), {"u"}, default_device());
  TextSweep<float> kernel =
      text_kernel<float>("u = (u[1,0,0] + u[0,-1,0] + u[0,0,1]) / 3", bench.fields);
  EXPECT_TRUE(kernel.can_fuse() || !default_device().is_cuda());
  std::vector<float> start(bench.owned[0].grid().box().size());
  for (std::size_t i = 0; i < start.size(); ++i) start[i] = static_cast<float>(i * 37 % 101);
  bench.owned[0].upload(start);
  for (int step = 0; step < 6; ++step) kernel.iterate(1);
  const std::vector<float> single = bench.owned[0].download();
  bench.owned[0].upload(start);
  kernel.iterate(6);
  EXPECT_TRUE(bench.owned[0].download() == single);
}

TEST(TextKernel, RefusesFieldsThatDoNotFit) {
  Bench<float> bench(Grid({8, 8}), {"u"}, Device::cpu());
  EXPECT_THAT(error_of([&] { text_kernel("u = u[2,0]", bench.fields); }),
              HasSubstr("{.ghosts = 2}"));
  Field<float> other(Grid({4, 4}), "v");
  EXPECT_THAT(error_of([&] { text_kernel<float>("u = v", {bench.fields[0], &other}); }),
              HasSubstr("not on the kernel's grid"));
}

}  // namespace
}  // namespace millrace::test
