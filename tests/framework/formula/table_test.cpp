// Tables as spreadsheets, pandas, R, NumPy and COMSOL save them.
#include <millrace/formula/formula.hpp>
#include <millrace/io/files.hpp>

#include "support/testing.hpp"

namespace millrace::test {
namespace {

class SavedTables : public testing::Test {
 protected:
  Formula table_of(const std::string& text, const std::string& arguments = "t") {
    write_text_file(folder / "flow.csv", text);
    return {"table('flow.csv', " + arguments + ")", {.folder = folder.path()}};
  }
  std::string error_for(const std::string& text, const std::string& arguments = "t") {
    return error_of([&] { return table_of(text, arguments); });
  }
  ScratchFolder folder;
};

TEST_F(SavedTables, EachGivesTheRowsOfTheCleanOne) {
  const std::string clean = table_of("0,0.5\n1.5,1250.5\n4,-2\n").fingerprint();
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): long files take two lines
  for (const char* const text : {
           "Pump test 3\nRun 2 of 12\n\ntime,flow\ns,-\n0,0.5\n1.5,1250.5\n4,-2\n\nMean,416\n12 "
           "samples\n",
           "Pump test,,\nDate,2024-01-05,\n,,\ntime,flow,note\n0,0.5,start\n1.5,1250.5,\"a, "
           "b\"\n4,-2,\n",
           ",,\n,time,flow\n,0,0.5\n,1.5,1250.5\n,4,-2\n",
           "sep=;\nZeit;Fluss\n0;0,5\n1,5;1250,5\n4;-2\n",
           "0;0,500\n1,500;1.250,500\n4,000;-2,000\n",
           "t;q\n0;0,5\n1,5;1\u202F250,5\n4;\u22122\n",
           "t\tq\n0\t0,5\n1,5\t1250,5\n4\t-2\n",
           "0 0,5\n1,5 1250,5\n4 -2\n",
           "\"t\",\"q\"\n\"0\",\"0,5\"\n\"1,5\",\"1250,5\"\n\"4\",\"-2\"\n",
           "t,q\n0,0.5\n1.5,\"1,250.5\"\n4,-2\n",
           ",time,flow\n0,0.0,0.5\n1,1.5,1250.5\n2,4.0,-2.0\n",
           ",time,flow\n7,0.0,0.5\n9,1.5,1250.5\n12,4.0,-2.0\n",
           ",0,1\n0,0.0,0.5\n1,1.5,1250.5\n2,4.0,-2.0\n",
           ",flow,pressure\n0.0,0.5,7\n1.5,1250.5,7\n4.0,-2.0,7\n",
           ",Unnamed: 0,time,flow\n0,0,0,0.5\n1,1,1.5,1250.5\n2,2,4,-2\n",
           "   time    flow\n0   0.0     0.5\n1   1.5  1250.5\n2   4.0    -2.0\n",
           "\"\",\"a\",\"b\"\n\"1\",0,0.5\n\"2\",1.5,1250.5\n\"3\",4,-2\n",
           "\"\";\"a\";\"b\"\n\"x\";0;0,5\n\"y\";1,5;1250,5\n\"z\";4;-2\n",
           "\"a\" \"b\"\n\"1\" 0 0.5\n\"2\" 1.5 1250.5\n\"3\" 4 -2\n",
           "No.,a,b\n1,0,0.5\n2,1.5,1250.5\n3,4,-2\n",
           "#,a,b\n1,0,0.5\n2,1.5,1250.5\n3,4,-2\n",
           "% Model,pump.mph\n% Nodes,3\n% Time (s),Flow (m^3/s)\n0,0.5\n1.5,1250.5\n4,-2\n",
           "% Nodes:   3\n% Flow rate (m^3/s)    Time (s)\n0.5    0\n1250.5    1.5\n-2    4\n",
           "# t q\n0.0e+00 5.0e-01 # start\n1.5e+00 1.2505e+03\n4.0D+00 -2.0D+00\n",
           "Q_m3s,time_s\n0.5,0\n1250.5,1.5\n-2,4\n",
           "stamp,time,flow\n2024-01-05 10:00,0,0.5\n2024-01-05 10:01,1.5,1250.5\n2024-01-05 "
           "10:02,4,-2\n",
           "t,q\n0,0.5\nt,q\n1.5,1250.5\n4,-2\n",
           "0\t\t0.5\n1.5\t1250.5\n4\t\t-2\n",
           "| t | q |\n|---|---|\n| 0 | 0.5 |\n| 1.5 | 1250.5 |\n| 4 | -2 |\n",
           " a b\n0 0 0.5\n1 1.5 1250.5\n2 4 -2\n",
           "a,b,note\n1,0,0.5,u\n2,1.5,1250.5,v\n3,4,-2,w\n",
           ",index,a,b\n0,5,0,0.5\n1,6,1.5,1250.5\n2,9,4,-2\n",
           "0,1\n0.0,0.5\n1.5,1250.5\n4.0,-2.0\n",
           "\"report\"\n(\"Time Step\" \"flow\" \"flow-time\")\n0 0.5 0\n1 1250.5 1.5\n2 -2 4\n",
           "3\n(\n(0 0.5)\n(1.5 1250.5)\n(4 -2)\n);\n",
           "0 0.5 start of test\n1.5 1250.5\n\n4 -2 end\n",
           "# flow time\n0.5 0\n1250.5 1.5\n-2 4\n",
           "case,a,b\nu,0,0.5\nu,1.5,1250.5\nu,4,-2\n",
           "(\n( 0 0.5 )\n( 1.5 1250.5 )\n( 4 -2 )\n);\n",
           "4,-2\n1.5,1250.5\n0,0.5\n",
           "3 4\n0 0.5\n1.5 1250.5\n4 -2\n",
       }) {
    EXPECT_EQ(error_for(text), "(nothing was thrown)") << text;
    if (error_for(text).starts_with('(')) {
      EXPECT_EQ(table_of(text).fingerprint(), clean) << text;
    }
  }
  // NOLINTEND(bugprone-suspicious-missing-comma)
}

TEST_F(SavedTables, WhatIsUnclearIsNamedWithItsLine) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"t,q,p\n0,0.5,\n5,,1.25\n9,1.5,\n", "line 3: this row has no number in column 2"},
           {"t\tq\tp\n0\t0.5\t\n5\t\t1.25\n", "line 3: this row has no number in column 2"},
           {"0\t0.5\t\n5\t\t1.25\n", "line 2: this row has no number in column 2"},
           {"t,q,p\n0,,0.5\n5,,1.25\n", "line 2: this row has no number in column 2"},
           {"t,q\n,0.5\n1,2\n2,3\n", "line 2: this row has no number in column 1"},
           {"0 1 2\n2 3\n3 4 5\n", "line 2: this row has fewer cells than the 3"},
           {"0,1\n1,2,3\n2,4\n", "line 2: this row has more cells"},
           {"t,q\n0,0,5\n1,1,5\n", "line 2: the rows have more than two whole numbers"},
           {"t\tq\n0\t1,250\n1\t2,500\n", "line 2: \"1,250\" may be 1.25 or 1250"},
           {"t;q\n0;0,5\n1;2.500\n", "line 3: \"2.500\" may be 2.5 or 2500"},
           {"0,1\n2,1\n1,1\n", "line 3: column 1 does not rise"},
           {"0,1\n0,2\n0,3\n", "line 3: this is the third row for 0"},
           {"0,1\n1,2\nsecond run\n2,3\n", "line 3: this line is no row of numbers"},
           {"0,1\n1,2\n2,abc\n", "line 3: \"abc\" in column 2 is not a finite number"},
           {"0 1\n1 2\n2\n", "line 3: this row has fewer cells"},
           {"0,1\n1,nan\n", "line 2: \"nan\""},
           {"t,q\n#DIV/0!,1\n1,2\n", "line 2: \"#DIV/0!\""},
           {"0s,0.5m\n1,2\n", "line 1: \"0s\""},
           {",a,b\n0,1,2.5\n5,2,3.5\n", "line 2: the first column has no title"},
           {"flow time\n1 0\n2 1\n", "line 1: if these words are the columns' titles"},
           {"t,q\n0.0\u00A00.5\n1,2\n", "non-breaking"},
           {"\u201C0.0\u201D,\u201C0.5\u201D\n1,2\n", "curly quote"},
           {"0,0.0,5\n1,0.5,6\n2,1.0,7\n", "line 1: the first column counts the rows"},
           {"Pump test\n0 1.5 5\n1 0.5 6\n", "line 1: if these words are the titles"},
           {"0,0.5,1,1.5\n7,8,9,8\n", "laid out in rows"},
           {"t;q\n0;950\n1;1.250\n", "line 3: \"1.250\" may be"},
           {"t,q\nl,20.5\n2,3\n", "line 2: \"l\""},
           {"t,q\n0,10%\n1,20%\n", "line 2: \"10%\""},
           {"time,rate\n", "no rows"},
           {std::string("PK\x03\x04\0\0", 6), "ZIP archive"}}) {
    EXPECT_THAT(error_for(text), HasSubstr(message)) << text;
  }
}

TEST_F(SavedTables, ALineOfFactsIsNotTakenForTheTitles) {
  EXPECT_EQ(table_of("Time\t10:11\nx\tq\tp\n0\t10\t5\n1\t20\t6\n")({}, 0.5), 15);
}

TEST_F(SavedTables, TwoRowsForOneTimeAreAJump) {
  const Formula step = table_of("time,flow\n0,0\n10,0\n10,1\n40,1\n");
  EXPECT_EQ(step({}, 9.999), 0);
  EXPECT_EQ(step({}, 10), 1);
  EXPECT_EQ(table_of("0,5\n0,1\n1,1\n")({}, 0), 1);
}

TEST_F(SavedTables, OnlyALookUpByTimeTakesTheColumnOfTheTime) {
  const std::string arrivals = "x,time\n0,10\n1,20\n";
  EXPECT_EQ(table_of(arrivals, "x")({0.5, 0, 0}, 0), 15);
  EXPECT_EQ(table_of(arrivals, "mod(t, 100)")({}, 15), 0.5);
  EXPECT_EQ(table_of("T,q\n0,10\n1,20\n")({}, 0.5), 15);
}

TEST_F(SavedTables, AColumnIsFoundByTitleInEachLayout) {
  for (const char* const text : {"t;p;Flow (l/s)\n0;;1\n2;;3\n", "# t p flow\n0 9 1\n2 9 3\n",
                                 "t (s) p (Pa) flow (l/s)\n0 9 1\n2 9 3\n",
                                 "% t (s)   Inlet pressure (Pa)   flow (l/s)\n0 9 1\n2 9 3\n"})
    EXPECT_EQ(table_of(text, "t, 'flow'")({}, 1), 2) << text;
}

}  // namespace
}  // namespace millrace::test
