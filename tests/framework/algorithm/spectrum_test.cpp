#include <millrace/algorithm/spectrum.hpp>
#include <millrace/math/random.hpp>
#include <numeric>

#include "support/testing.hpp"

namespace millrace::test {
namespace {

TEST(Spectra, TheShiftCentresOddAndEvenSizes) {
  ComplexBox odd{0, 1, 2, -2, -1};
  fft_shift(odd, {1, 5, 1});
  EXPECT_EQ(odd, (ComplexBox{-2, -1, 0, 1, 2}));
  inverse_fft_shift(odd, {1, 5, 1});
  EXPECT_EQ(odd, (ComplexBox{0, 1, 2, -2, -1}));
  ComplexBox even{0, 1, -2, -1};
  fft_shift(even, {4, 1, 1});
  EXPECT_EQ(even, (ComplexBox{-2, -1, 0, 1}));
}

TEST(Spectra, AWaveLandsOnItsOwnWavenumber) {
  const Box box{{}, {7, 6, 9}};
  ComplexBox values;
  for (Index i = 0; i < box.size(); ++i)
    values.push_back(std::polar(
        1.0, 2 * M_PI * dot(convert<double, 3>(box.cell_at(i)), Vec3{-3 / 7.0, 1 / 6.0, 4 / 9.0})));
  fft(values, box.upper);
  fft_shift(values, box.upper);
  for (Index i = 0; i < box.size(); ++i)
    EXPECT_NEAR(std::abs(values[i]), box.cell_at(i) == (Cell{3 - 3, 3 + 1, 4 + 4}) ? 7 * 6 * 9 : 0,
                1e-11);
}

template <class Velocity>
EnergySpectrum spectrum_of(const Grid& grid, const Velocity& velocity) {
  return energy_spectrum(grid, [&](const Box& box, int axis) {
    std::vector<double> values(box.size());
    for (Index i = 0; i < box.size(); ++i) values[i] = velocity(box.cell_at(i), axis);
    return values;
  });
}

TEST(Spectra, SumToTheKineticEnergy) {
  for (const Grid& grid : {Grid({15, 8, 11}, Periodic::all, 0.1), Grid({16, 1}, Periodic::all)}) {
    double energy = 0;
    const EnergySpectrum spectrum = spectrum_of(grid, [&](const Cell& cell, int axis) {
      const double value =
          random_uniform({0, static_cast<unsigned>(axis), 0, grid.box().number_of(cell)});
      energy += value * value / 2 / static_cast<double>(grid.box().size());
      return value;
    });
    EXPECT_NEAR(std::accumulate(spectrum.energy.begin(), spectrum.energy.end(), 0.0), energy,
                1e-13);
  }
}

TEST(Spectra, ShellsGoByTheWavenumberInSpace) {
  const Grid grid({21, 7}, Periodic::all, 0.5);
  const EnergySpectrum spectrum = spectrum_of(grid, [](const Cell& cell, int axis) {
    return axis == 0 ? 2 * std::sin(2 * M_PI * 2 * cell[1] / 7) : 3.0;
  });
  EXPECT_DOUBLE_EQ(spectrum.shell_width, 2 * M_PI / 10.5);
  for (std::size_t shell = 0; shell < spectrum.energy.size(); ++shell)
    EXPECT_NEAR(spectrum.energy[shell], shell == 0 ? 4.5 : (shell == 6 ? 1 : 0), 1e-13) << shell;
  EXPECT_THAT(error_of([] {
                spectrum_of(Grid({4, 4}, Periodic::x), [](const Cell&, int) { return 0.0; });
              }),
              HasSubstr("periodic along every axis"));
}

}  // namespace
}  // namespace millrace::test
