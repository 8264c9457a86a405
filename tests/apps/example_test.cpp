// Each example runs, prints the right answer, and writes what VTK reads.
#include <bit>

#include "support/exact_waves.hpp"
#include "support/long_runs.hpp"
#include "support/vtk_reading.hpp"

namespace millrace::test {
namespace {

MILLRACE_DEVICE_SUITE(Examples);

/// The number after the last `label` that the example prints.
double printed(const Workspace& here, const std::string& example, const std::string& label) {
  const Result result = here.shell("example_" + example + " --device " + default_device().name());
  EXPECT_EQ(result.status, 0) << result.err;
  return std::stod(result.out.substr(result.out.rfind(label) + label.size()));
}

// A Gaussian's peak falls as its variance grows: here from 50 to 50 + 2 x 0.2 x 1000.
TEST_P(Examples, Heat) {
  const Workspace here;
  EXPECT_NEAR(printed(here, "heat", "peak"), 50.0 / 450, 2e-4);
  EXPECT_EQ(read_image(here / "heat.vti").arrays.at("temperature").size(), 256U * 256);
}

TEST_P(Examples, Waves) {
  const Workspace here;
  EXPECT_NEAR(printed(here, "waves", "front at"), 375, 15) << "to within the pulse's width";
  EXPECT_NEAR(read_image(read_series(here / "waves.pvd").at(5).file).time, 0.25, 1e-7);
}

/// A .npy file of 300 x 400 cells of one rock.
std::string uniform_model() {
  std::string bytes = "{'descr': '<f4', 'fortran_order': False, 'shape': (300, 400, 3), }";
  bytes.resize(117, ' ');
  bytes = std::string("\x93NUMPY\x01\x00\x76\x00", 10) + bytes + "\n";
  const auto rock = std::bit_cast<std::array<char, 12>>(std::array{2200.0F, 3000.0F, 1732.0508F});
  for (int cell = 0; cell < 300 * 400; ++cell) bytes.append(rock.begin(), rock.end());
  return bytes;
}

std::string on_device(const std::string& example) {
  return "example_" + example + " --device " + default_device().name() + " ";
}

TEST_P(Examples, ElasticWavesFollowTheGreensFunction) {
  const Workspace here;
  here.write("model.npy", uniform_model());
  const Result result = here.shell(on_device("elastic"));
  ASSERT_EQ(result.status, 0) << result.err;
  const auto traces = here.columns("out/elastic/receivers_stress.csv");
  const std::vector<double>& times = traces.at("time");
  EXPECT_EQ(times.size(), 701U);
  EXPECT_LT(error_of_explosion(times, traces.at("point0.0"), traces.at("point0.1"), 300), 0.01);
  // Linear interpolation between cells damps the second receiver's trace.
  EXPECT_LT(error_of_explosion(times, traces.at("point1.0"), traces.at("point1.1"),
                               std::hypot(197.5, 247.5)),
            0.02);
  EXPECT_EQ(read_series(here / "out/elastic/fields.pvd").size(), 8U);
}

TEST_P(Examples, EulerFollowsSodsSolution) {
  const Workspace here;
  ASSERT_EQ(here.shell(on_device("euler")).status, 0);
  const ImageFile last = read_image(read_series(here / "out/euler/fields.pvd").back().file);
  EXPECT_EQ(last.time, 0.2);
  double error = 0;
  int cells = 0;
  for (std::size_t i = 0; i < last.points.size(); ++i) {
    const Vec3& p = last.points[i];
    if (std::abs(p[1]) > 0.2 || std::abs(p[0]) > 0.5) continue;  // the walls' waves reach the rest
    const double exact = density_in_shock_tube((0.866025 * p[0] + 0.5 * p[1]) / 0.2);
    error += std::abs(last.arrays.at("state")[i][0] - exact);
    ++cells;
  }
  EXPECT_LT(error / cells, 0.005);
}

TEST_P(Examples, ARunLoopStopsOnASignalResumesBitForBitAndKeepsResults) {
  const Workspace here;
  ASSERT_EQ(here.shell(on_device("euler") + "-o whole").status, 0);
  const Result again = here.shell(on_device("euler") + "-o whole");
  EXPECT_EQ(again.status, 2);
  EXPECT_THAT(again.err, HasSubstr("already holds results"));

  // A GPU may finish before the signal comes.
  const Result stopped = here.shell(on_device("euler") + "-o legs & " +
                                    wait_until("[ -e legs/fields.pvd ]") + "kill $!; wait $!");
  if (!default_device().is_cuda()) {
    EXPECT_EQ(stopped.status, 143) << stopped.err;
  }
  ASSERT_EQ(here.shell(on_device("euler") + "-o legs --resume").status, 0);
  const auto whole = read_series(here / "whole/fields.pvd");
  const auto legs = read_series(here / "legs/fields.pvd");
  ASSERT_EQ(legs.size(), whole.size());
  EXPECT_TRUE(read_image(legs.back().file).arrays == read_image(whole.back().file).arrays);
}

TEST_P(Examples, Smoke) {
  const Workspace here;
  EXPECT_GT(printed(here, "smoke", "height"), 0.5) << "the nozzle ends at 0.18";
  // In a closed box, as much sinks as rises.
  double net = 0;
  double gross = 0;
  const ImageFile last = read_image(read_series(here / "smoke.pvd").back().file);
  for (const Vec3& velocity : last.arrays.at("velocity")) {
    net += velocity[1];
    gross += std::abs(velocity[1]);
  }
  EXPECT_LT(std::abs(net), 0.01 * gross);
}

TEST_P(Examples, Cooperative) {
  const Workspace here;
  EXPECT_EQ(printed(here, "cooperative", "largest"), 1);
  const std::vector<Vec3> edges = read_image(here / "edges.vti").arrays.at("edges");
  std::vector<double> largest(13 * 10);
  for (int i = 0; i < 200 * 150; ++i) {
    double& of_tile = largest[i / 200 / 16 * 13 + i % 200 / 16];
    of_tile = std::max(of_tile, edges[i][0]);
  }
  EXPECT_THAT(largest, testing::Each(1));
}

// In every hundred differences, 90 are encoded in one byte, 9 in three bytes and one in seven. The
// very first difference is 0.
TEST_P(Examples, PackIntegers) {
  EXPECT_EQ(printed(Workspace(), "pack_integers", "bytes:"), 10'000 * (90 + 9 * 3 + 7) - 6);
}

TEST_P(Examples, CustomCollision) {
  const Workspace here;
  EXPECT_NEAR(printed(here, "custom_collision", "viscosity"), 0.05, 2e-4);
  EXPECT_EQ(read_image(here / "shear_wave.vti").points.size(), 64U * 64);
}

}  // namespace
}  // namespace millrace::test
