#include <fmt/format.h>

#include <millrace/geometry/airfoil.hpp>
#include <millrace/geometry/scene.hpp>
#include <millrace/io/files.hpp>

#include "support/testing.hpp"

namespace millrace::test {
namespace {

Airfoil read(const std::string& text) {
  const ScratchFolder folder;
  write_text_file(folder / "a.dat", text);
  return read_airfoil(folder / "a.dat");
}

/// The highest point of the mean line.
Vec<double, 2> crest_of(const Airfoil& airfoil) {
  Vec<double, 2> crest{};
  for (std::size_t i = 0; i < airfoil.size() / 2; ++i) {
    const Vec<double, 2> middle = 0.5 * (airfoil[i] + airfoil[airfoil.size() - 1 - i]);
    if (middle[1] > crest[1]) crest = middle;
  }
  return crest;
}

TEST(Airfoils, NacaDigitsMeanWhatTheySay) {
  EXPECT_NEAR(crest_of(naca_airfoil("4312"))[0], 0.3, 0.005);
  EXPECT_NEAR(crest_of(naca_airfoil("4312"))[1], 0.04, 1e-5);
  EXPECT_NEAR(crest_of(naca_airfoil("23012"))[0], 0.15, 0.005);
  EXPECT_NEAR(crest_of(naca_airfoil("23012"))[1], 0.0184, 1e-4);
  for (const char* const wrong : {"012", "0000", "2012", "23112", "abcd"})
    EXPECT_THAT(error_of([&] { naca_airfoil(wrong); }), HasSubstr("no NACA section"));
}

// The integral of the thickness formula is 0.6851 x thickness x chord^2.
TEST(Airfoils, AWingHasItsAreaAndTurnsNoseUpAboutTheQuarterChord) {
  const Grid plane({600, 300}, Periodic::none, 0.005, {-0.5, -0.75});
  const Grid space({600, 4, 300}, Periodic::y, 0.005, {-0.5, 0, -0.75});
  for (const Grid& grid : {plane, space}) {
    const ShapePtr wing = make_wing(naca_airfoil("0012"), {.chord = 2, .angle = 30}, grid);
    const Scene scene(grid, {{"wing", wing}});
    const double area =
        static_cast<double>(scene.cell_count(0)) * 0.005 * 0.005 / (grid == space ? 4 : 1);
    EXPECT_NEAR(area, 0.6851 * 0.12 * 4, 1e-3);
    Vec3 nose{0.5 - 0.5 * std::sqrt(0.75), 0, 0};
    nose[grid.dimensions() - 1] = 0.25;
    EXPECT_NEAR(wing->distance(nose), 0, 1e-9);
    EXPECT_EQ(wing->center()[0], 0.5);
    EXPECT_THAT(wing->warnings(), testing::IsEmpty());
  }
  EXPECT_THAT(make_wing(naca_airfoil("6409"), {.span = 0.01}, space)->warnings(),
              testing::IsEmpty());
}

TEST(Airfoils, BothLayoutsGiveOneOutline) {
  const Airfoil expected{{1, 0}, {0.5, 0.1}, {0, 0}, {0.5, -0.05}, {1, 0}};
  EXPECT_EQ(read("NACA 0012 x\n1 0\n.5 .1\n0 0\n0.5 -0.05\n1 0\n"), expected);
  EXPECT_EQ(read("title\r\n 3. 3.\r\n\r\n0,0\r\n.5,.1\r\n1,0\r\n\r\n0,0\r\n0.5,-0.05\r\n1,0"),
            expected);
  EXPECT_NEAR(read("100 0\n50 10\n0 0\n50 -5\n100 0\n").at(1)[1], 0.1, 1e-15);
  EXPECT_THAT(error_of([] { read("t\n3 3\n0 0\n.5 .1\n1 0\n0 0\n"); }),
              HasSubstr("claims 3 and 3"));
  EXPECT_THAT(error_of([] { read("t\n1 0\n.5 .1\n0 0\n.5 -.05\n"); }), HasSubstr("trailing edge"));
  EXPECT_THAT(error_of([] { read("t\n1 0\n0.5 0.l\n0 0\n"); }), HasSubstr("line 3"));
}

TEST(Airfoils, EachWayOfSavingGivesOneOutline) {
  const Airfoil expected{{1, 0}, {0.5, 0.125}, {0, 0}, {0.5, -0.0625}, {1, 0}};
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): long files take two lines
  for (const char* const text :
       {"kite\n1 0\n.5 .125\n0 0\n.5 -.0625\n1 0\n\nDrawn by hand.\n3 May 1999\n",
        "Name,Kite\nChord(mm),16\n,\nX(mm),Y(mm)\n16,0\n8,2\n0,0\n8,-1\n16,0\n,\nCamber "
        "line,\nX(mm),Y(mm)\n0,0\n8,0.5\n16,0\n",
        "x;y\n1;0\n0,5;0,125\n0;0\n0,5;-0,0625\n1;0\n",
        ",y,x\n0,0,1\n1,.125,.5\n2,0,0\n3,-.0625,.5\n4,0,1\n",
        "1 7 0\n.5 7 .125\n0 7 0\n.5 7 -.0625\n1 7 0\n",
        "kite\n-2.0 3.0 -2.5 3.5\n1 0\n.5 .125\n0 0\n.5 -.0625\n1 0\n",
        "0 0\n.5 .125\n1 0\n\n0 0\n.5 -.0625\n1 0\n",
        "1 0\n.5 .125\n0 0\n.5 -.0625\n1 0\n\n0 0\n.5 .03\n1 0\n",
        "63 215 modified\n1 0\n\n.5 .125\n\n0 0\n\n.5 -.0625\n\n1 0\n\n1 0.5\n",
        "1 0\n.5 -.0625\n0 0\n1 0\n.5 .125\n0 0\n",
        "Upper\n0 0\n.5 .125\n1 0\nLower\n0 0\n.5 -.0625\n1 0\n",
        "0 0\n.5 -.0625\n1 0\n.5 .125\n0 0\n"})
    EXPECT_EQ(read(text), expected) << text;
  // NOLINTEND(bugprone-suspicious-missing-comma)
  const std::string outline = "1 0\n.5 .1\n0 0\n.5 -.05\n1 0\n";
  EXPECT_THAT(error_of([&] { read(outline + "flap\n" + outline); }),
              HasSubstr("line 6: a second section"));
  for (const char* const between : {"", "\n", "999.0 999.0\n"})
    EXPECT_THAT(error_of([&] { read(outline + between + "1.3 0\n1.2 .1\n1.1 0\n1.2 0\n1.3 0\n"); }),
                HasSubstr("a second section"));
  EXPECT_THAT(error_of([] { read("1 0\n.5 .1\nO 0\n.5 -.05\n1 0\n"); }), HasSubstr("line 3"));
}

TEST(Airfoils, AFaultyFirstPointIsNotTakenForTheName) {
  const std::string rest = "\n.9 .02\n.5 .1\n0 0\n.5 -.05\n1 0\n";
  for (const char* const name : {"0012", "63-215", "2412 airfoil", "20-32C\u00A0AIRFOIL"})
    EXPECT_EQ(read(name + ("\n1 0" + rest)).size(), 6) << name;
  for (const char* const point : {"1.0\u00A00.0", "1.0 \u20130.001", "1.0 ......", "1.0 (0.0)"})
    EXPECT_THAT(error_of([&] { read("name\n" + (point + rest)); }), HasSubstr("line 2")) << point;
}

}  // namespace
}  // namespace millrace::test
