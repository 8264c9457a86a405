// The sample tables and airfoils in fixtures/files. Those of meshes and images are tested with
// their kind.
#include <millrace/formula/formula.hpp>
#include <millrace/geometry/airfoil.hpp>

#include "support/testing.hpp"

namespace millrace::test {
namespace {

std::filesystem::path sample_folder(const char* kind) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../fixtures/files" / kind;
}

TEST(SampleFiles, TablesGiveTheirValues) {
  const auto table = [](const std::string& name) {
    return Formula("table('" + name + "', t)", {.folder = sample_folder("tables")});
  };
  for (const std::string name : {"extra", "pandas", "semi_comma", "title_words_num", "unitdash"})
    EXPECT_EQ(table(name + ".csv").fingerprint(), table("ref.csv").fingerprint()) << name;
  EXPECT_DOUBLE_EQ(table("swapped_t_s.csv")({}, 15), 0.15);
  EXPECT_EQ(table("step.csv")({}, 10.001), 1);
  EXPECT_EQ(table("beat.flow")({}, 0.5), -0.4);
  EXPECT_THAT(error_of([&] { table("shifted.csv"); }),
              HasSubstr("line 3: this row has no number in column 2"));
}

TEST(SampleFiles, AirfoilsGiveTheirArea) {
  for (const char* const name : {"plain.dat", "noted.dat", "kite.csv"}) {
    const Airfoil points = read_airfoil(sample_folder("airfoils") / name);
    double area = 0;
    for (std::size_t i = 1; i < points.size(); ++i)
      area += (points[i - 1][0] - points[i][0]) * (points[i - 1][1] + points[i][1]) / 2;
    EXPECT_NEAR(area, 0.05, 1e-12) << name;
  }
  for (const char* const name : {"table.dat", "first_row.dat"})
    EXPECT_THAT(error_of([&] { read_airfoil(sample_folder("airfoils") / name); }),
                HasSubstr("line 2: \"......\""));
}

}  // namespace
}  // namespace millrace::test
