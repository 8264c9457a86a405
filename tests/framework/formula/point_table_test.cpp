// Tables of values at scattered points.
#include <millrace/formula/formula.hpp>
#include <millrace/io/files.hpp>

#include "support/testing.hpp"

namespace millrace::test {
namespace {

class PointTables : public testing::Test {
 protected:
  Formula points_of(const std::string& text, const std::string& arguments = "y, z") {
    write_text_file(folder / "inlet.csv", text);
    return {"table('inlet.csv', " + arguments + ")", {.folder = folder.path()}};
  }
  std::string refusal_of(const std::string& text, const std::string& arguments = "y, z") {
    return error_of([&] { return points_of(text, arguments); });
  }
  ScratchFolder folder;
};

// Each file holds u = 1 + y + 2 z.
TEST_F(PointTables, ALinearFunctionIsExactHoweverTheFileIsSaved) {
  for (const char* const text : {
           "0 0 1\n2 0 3\n0 1 3\n2 1 5\n0.7 0.3 2.3\n",
           "u,Points_1,Points_2\n1,0,0\n3,2,0\n3,0,1\n5,2,1\n",
           "y-velocity,Position Z,y_m\n1,0,0\n3,0,2\n3,1,0\n5,1,2\n",
           "u,Z,Y\n1,0,0\n3,0,2\n3,1,0\n5,1,2\n",
           "PIV run 4\n\ny [m];z [m];u [m/s]\n0;0;1\n2;0;3\n;;\n0;1;3\n2;1;5\n0,7;0,3;2,3\n",
           "\"u\",\"Points:0\",\"Points:1\",\"Points:2\"\n1,9,0,0\n3,9,2,0\n3,9,0,1\n5,9,2,1\n",
           ",y,z,u\r\n0,0,0,1\r\n1,2,0,3\r\n2,0,1,3\r\n3,2,1,5\r\n",
       })
    EXPECT_NEAR(points_of(text)({9, 1.23, 0.41}), 1 + 1.23 + 2 * 0.41, 1e-6) << text;
}

TEST_F(PointTables, PointsMayLieInASlantedPlaneOrOnALine) {
  const Formula slanted = points_of("x,y,z,u\n0,0,0,0\n1,1,0,2\n0,0,1,1\n1,1,1,3\n", "x, y, z");
  EXPECT_NEAR(slanted({0.3, 0.3, 0.5}), 1.1, 1e-6);
  EXPECT_NEAR(points_of("y,z,u\n0,0,0\n1,1,4\n2,2,6\n")({0, 1.5, 1.5}), 5, 1e-6);
}

TEST_F(PointTables, BeyondThePointsTheNearestValueHolds) {
  EXPECT_NEAR(points_of("0 0 1\n2 0 3\n0 1 3\n2 1 5\n")({0, 7, 9}), 5, 1e-6);
}

TEST_F(PointTables, DoubtfulFilesAreRefusedWithTheCause) {
  EXPECT_THAT(refusal_of("y,z,u,v\n0,0,1,2\n1,0,1,2\n0,1,1,2\n"), HasSubstr("several columns"));
  EXPECT_THAT(refusal_of("x,y,u\n0,0,1\n1,0,1\n0,1,1\n"), HasSubstr("other coordinates"));
  EXPECT_THAT(refusal_of("u,span,height\n0,0,1\n1,0,1\n0,1,1\n"), HasSubstr("Call them"));
  EXPECT_THAT(refusal_of("y,z,u\n1,1,1\n1,1,1\n"), HasSubstr("two different points"));
  EXPECT_THAT(refusal_of("x,y,z,u\n0,0,0,1\n1,0,0,1\n0,1,0,1\n0,0,1,1\n", "x, y, z"),
              HasSubstr("one plane"));
}

}  // namespace
}  // namespace millrace::test
