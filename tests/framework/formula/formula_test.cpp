#include <millrace/formula/formula.hpp>
#include <millrace/io/files.hpp>

#include "support/testing.hpp"

namespace millrace::test {
namespace {

double value_of(const std::string& text) { return Formula(text)({2, 3, 5}, 7); }

std::string complaint_about(const std::string& text, const formula::Scope& scope = {}) {
  return error_of([&] { return Formula(text, scope); });
}

TEST(Formula, FollowsTheUsualPrecedence) {
  EXPECT_EQ(value_of("x + y * z - t / 2"), 13.5);
  EXPECT_EQ(value_of("t - y - x"), 2);
  EXPECT_EQ(value_of("12 / x / y"), 2);
  EXPECT_EQ(value_of("-x^2"), -4);
  EXPECT_EQ(value_of("x^y^x"), 512);
  EXPECT_EQ(value_of("x ** -1 * 4"), 2);
  EXPECT_EQ(value_of("(x + y) * -(z)"), -25);
  EXPECT_EQ(value_of("x + 1 >= y"), 1);
  EXPECT_EQ(value_of(" .5e1 + 1/2 "), 5.5);
}

TEST(Formula, FunctionsAgreeWithTheirDefinitions) {
  const std::vector<std::pair<std::string, double>> expected{
      {"if(x < y, z, t) + if(x == y, 100, 10) + (x != y) + (x > y) + (x <= 2)", 17},
      {"min(t, x, y) + 10 * max(x, t, z)", 72},
      {"max(3,1,2) + max(0,5) + min(t, 4, 6) + max(x,1.5,4) + max(x,1,2.5) + min(pow(2,3),t,z)",
       23.5},
      {"mod(-x, z) + 10 * mod(t, y)", 13},
      {"floor(-z/x) + 10 * ceil(z/x) + 100 * round(t/y)", 227},
      {"sign(-x) + abs(-y) + sign(x - 2)", 2},
      {"sqrt(x + t) + cbrt(y + z) + hypot(y, 2*x) + pow(x, y)", 18},
      {"log(exp(x)) + ln(1) + log10(z*x) + log2(y + z)", 6},
      {"sin(pi/x) + cos(pi/y) + tan(pi/x/x)", 2.5},
      {"(asin(1/x) + acos(1/x) + atan(y - x) + atan2(x, -x)) / pi", 1.5},
      {"cosh(x)^2 - sinh(x)^2 + tanh(x) * cosh(x) / sinh(x) + erf(x) + erfc(x)", 3}};
  for (const auto& [text, value] : expected) EXPECT_NEAR(value_of(text), value, 1e-13) << text;
}

TEST(Formula, KnowsWhatItDependsOn) {
  EXPECT_TRUE(Formula("2 * t").varies_in_time());
  EXPECT_FALSE(Formula("2 * t").varies_in_space());
  EXPECT_TRUE(Formula("rand()").varies_in_space());
  EXPECT_TRUE(Formula("sin(0) * 3").is_zero());
  EXPECT_FALSE(Formula("0 * x").is_zero());
}

TEST(Formula, ErrorsGiveTheColumnAndTheRemedy) {
  const formula::Scope scope{.dimensions = 2,
                             .time = false,
                             .random = false,
                             .constants = {"width"},
                             .value_of = [](const std::string&) { return 4.0; }};
  const std::vector<std::pair<std::string, std::string>> expected{
      {"2 * widht", "column 5: unknown name \"widht\". Did you mean \"width\"?"},
      {"sine(x)", "Did you mean \"sin\"?"},
      {"x + z", "cannot depend on z"},
      {"t", "cannot depend on t"},
      {"rand()", "cannot be random"},
      {"sin", "Write sin(...)"},
      {"atan2(1)", "takes 2 arguments, not 1"},
      {"(1 + 2", "column 7: expected \")\""},
      {"1 + 2)", "closes nothing"},
      {"2 x", "column 3: expected an operator"},
      {"0,5", "decimals with a point"},
      {"min(x, 0,5)", "column 9: this may be a decimal comma"},
      {"min(x,0,5)", "decimal comma"},
      {"max(0,02, 0,01)", "column 6: this may be a decimal comma"},
      {"max(2*x, -1,5e-3*y)", "decimal comma"},
      {"1 < x < 2", "do not chain"},
      {"1e999", "not a finite number"},
      {"", "expected a number"}};
  for (const auto& [text, message] : expected)
    EXPECT_THAT(complaint_about(text, scope), HasSubstr(message));
  EXPECT_EQ(Formula("width / 2", scope)(), 2);
}

TEST(Formula, SizeAndNestingAreLimited) {
  EXPECT_THAT(complaint_about(std::string(5000, '(')), HasSubstr("nested more than"));
  EXPECT_THAT(complaint_about(std::string(20'000, '1')), HasSubstr("longer than"));
  std::string deep = "x";
  for (int i = 0; i < 50; ++i) deep.insert(0, "x+(").append(")");
  EXPECT_THAT(complaint_about(deep), HasSubstr("too deeply"));
  std::string longest = "x";
  for (int i = 0; i < 4999; ++i) longest += "+x";
  EXPECT_EQ(value_of(longest), 10'000);
}

TEST(Formula, RandomNumbersHaveTheRightMomentsAndIndependentDraws) {
  const auto mean_of = [](const std::string& text) {
    const Formula formula(text);
    constexpr Index count = 100'000;
    double sum = 0;
    for (Index id = 0; id < count; ++id) {
      sum += formula::evaluate({formula.code().data(), static_cast<int>(formula.code().size())},
                               {.random = {.seed = 5, .id = id}});
    }
    return sum / count;
  };
  // Each limit is about four standard errors.
  EXPECT_NEAR(mean_of("rand()"), 0.5, 0.004);
  EXPECT_NEAR(mean_of("rand()^2"), 1.0 / 3, 0.004);
  EXPECT_NEAR(mean_of("randn()^2"), 1, 0.02);
  EXPECT_NEAR(mean_of("randn() * randn()"), 0, 0.013);
}

class TableFile : public testing::Test {
 protected:
  Formula table_of(const std::string& text) {
    write_text_file(folder / "flow.csv", text);
    return {"10 * table('flow.csv', t) + 1", {.folder = folder.path()}};
  }
  ScratchFolder folder;
};

TEST_F(TableFile, InterpolatesAndHoldsItsEnds) {
  const Formula formula = table_of("time,rate\n1,2\n2,4\n4,0\n8,1\n");
  for (const auto& [time, value] :
       {std::pair{-5.0, 21.0}, {1.5, 31}, {2, 41}, {3.5, 11}, {6, 6}, {99, 11}}) {
    EXPECT_DOUBLE_EQ(formula({}, time), value);
  }
  EXPECT_EQ(Formula(formula.text())({}, 1.5), 31) << "its text should hold the full path";
}

// Checkpoints store these fingerprints, so they must not change.
TEST_F(TableFile, FingerprintsKeepTheirForm) {
  EXPECT_EQ(table_of("0,1\n2,3\n").fingerprint(),
            "add(multiply(10, table(d999f9c4481791b4, t)), 1)");
  EXPECT_EQ(Formula("if(x <= 1/3, -erfc(y), z^randn())").fingerprint(),
            "select(less_equal(x, 0.333333333333), negate(erfc(y)), power(z, randn))");
}

TEST_F(TableFile, ReadsTheWaysThatPeopleSaveOne) {
  for (const char* const text :
       {"\uFEFF0,1\r\n2,3", "A title\n\nt;q\n0;1\n;\n2;3\n", "# note\n0\t1\n2\t3\n",
        "  0   1\n  2  +3\n", "\"t\",\"q\"\r\"0\",\"1\"\r\"2\",\"3\"\r", "0, 1,\n2, 3,\n",
        "x,T\n0,1\n2,3", "3D inflow\n0,1\n2,3", "t\u00A0(s),1/s\n0,1\n2,3"}) {
    EXPECT_EQ(table_of(text)({}, 1), 21) << text;
  }
}

TEST_F(TableFile, AMissingOneIsNamed) {
  EXPECT_THAT(complaint_about("table('absent.csv', t)"), HasSubstr("cannot read absent.csv"));
  EXPECT_THAT(complaint_about("table('data\\flow.csv', t)"), HasSubstr("backslash"));
}

}  // namespace
}  // namespace millrace::test
