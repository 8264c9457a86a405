// Models from .ode text, and their steps.
#include <millrace/reaction/reaction.hpp>
#include <millrace/sweep/text_sweep.hpp>

#include "support/testing.hpp"

namespace millrace::test {
namespace {

using namespace reaction;

MILLRACE_DEVICE_SUITE(Reactions);

Model model_of(const std::string& text) { return Model({text, "m.ode"}); }

TEST(OdeFiles, HaveComponentsLabelsAndAnyOrder) {
  const Model model = model_of(R"ode(
      parameters("a part", 'of # it', k = ScalarParam(40., unit="1/ms", description="a (rate)") half = 1/2,)
      expressions("late")  dx_dt = -k *
         gate  # line ends mean nothing
      states(x = 3 float = -2**2)
      component("a", "b") gate = half * x dfloat_dt = 2**3**2 + Mod(-1, 3) + time + Abs(-pi)
      logic = And(Gt(x, 1), Le(x, 3), Not(Eq(x, 2))) + 2 * Or(Lt(x, 0), 0, Ge(x, 4)) + Conditional(Gt(x, 5), 1, 10)
      soft = ContinuousConditional(Lt(x, 2), 5, 1, 0.5))ode");
  const std::map<std::string, double> values = model.evaluate(0.25);
  EXPECT_EQ(values.at("dx_dt"), -60);
  EXPECT_EQ(values.at("float"), -4);
  EXPECT_DOUBLE_EQ(values.at("dfloat_dt"), 512 + 2 + 0.25 + M_PI);
  EXPECT_EQ(values.at("logic"), 11);
  EXPECT_DOUBLE_EQ(values.at("soft"), 1 + 4 / (1 + std::exp(2.0)));
  EXPECT_THAT(model.names_of(Symbol::Kind::state), testing::ElementsAre("x", "float"));
}

TEST(OdeFiles, HaveTheWholeGrammarOfGotranx) {
  const Model model = model_of(R"ode(
      comment("a remark", "and another")
      parameters("a part",, pi = 3.14159, k = 2,,)
      states(u = 1000)
      time = t
      du_dt = Conditional(And(Ge(time, 0.25), Lt(time, 0.75), ), exp(0,,), 0, )
      digits = log(u, 10)
      largest = Max(Min(k, 3),0,1) + 10 * Min(k) + 100 * Min(k, 7, -1,)
      half_turn = pi  half_turn = pi)ode");
  const std::map<std::string, double> values = model.evaluate(0.5);
  EXPECT_EQ(values.at("du_dt"), 1);
  EXPECT_EQ(model.evaluate(1).at("du_dt"), 0);
  EXPECT_DOUBLE_EQ(values.at("digits"), 3);
  EXPECT_EQ(values.at("largest"), 2 + 20 - 100);
  EXPECT_EQ(values.at("half_turn"), M_PI);
}

TEST(OdeFiles, ErrorsPointAtTheirPlace) {
  for (const auto& each : std::vector<std::pair<std::string, std::string>>{
           {"states(u=1)\ndu_dt = a\na = b\nb = 2*a",
            "m.ode:3:1: a is defined in terms of itself: a -> b -> a"},
           {"states(u=1)\ndu_dt = 1\n  du_dt = 2", "m.ode:3:3: du_dt is already defined on line 2"},
           {"states(u=1, v=2)\ndu_dt = 1", "m.ode:1:13: the state v has no derivative"},
           {"states(u=a)", "m.ode:1:10: this must be a finite number"},
           {"states(u=1)\ndu_dt = 1 +* 2", "m.ode:2:12"},
           {"states(\"open, u=1)", "never closed"},
           {"states(t=1)", "built in"},
           {"states(u=1)\ntime = 2 * t", "built in"},
           {"states(u=1)\ndu_dt = Max(u,,1)", "m.ode:2:16"},
           {"", "no states"},
           {"states(u=1)\ndu_dt = rand()", "cannot be random"},
           {"states(u=1)\ndu_dt = Exp(u)", "m.ode:2:9: unknown function"},
           {"states(u=1)\ndu_dt = -kk * u", "m.ode:2:10: unknown name \"kk\""}}) {
    EXPECT_THAT(
        error_of([&] { step_program({model_of(each.first)}, {Grid({4}), 1, true, {{"u"}}}); }),
        testing::AllOf(HasSubstr(each.second), testing::EndsWith("^")));
  }
}

/// The value of each field after the steps. States start at the model's values, other fields at 3.
template <class T = double>
std::map<std::string, double> after(const ReactionSetup& setup, double time_step, Index steps,
                                    const std::vector<std::string>& others = {},
                                    bool evaluates = false) {
  std::vector<std::string> names = setup.model.names_of(Symbol::Kind::state);
  names.insert(names.end(), others.begin(), others.end());
  std::vector<Field<T>> owned;
  std::vector<Field<T>*> fields;
  owned.reserve(names.size());
  for (const std::string& name : names) {
    Field<T>& field = *fields.emplace_back(&owned.emplace_back(
        Grid({1}), name, FieldShape{}, evaluates ? Device::cpu() : default_device()));
    const int symbol = setup.model.find(name);
    const auto first = static_cast<T>(
        std::ranges::count(others, name) > 0 ? 3 : setup.model.symbols()[symbol].formula.value);
    detail::copy_bytes(field.device(), &field.ref()({}), &first, sizeof(T));
  }
  const NamedFields<T> named(fields, time_step);
  TextSweep<T>(step_program(setup, named.scope), named.bindings, {.evaluates = evaluates})
      .iterate(steps);
  std::map<std::string, double> values;
  for (const Field<T>& field : owned) values[field.name()] = field.download()[0];
  return values;
}

TEST_P(Reactions, RushLarsenIsExactForALinearRateThroughAnIntermediate) {
  ReactionSetup setup{
      model_of("parameters(k = 1, c = 2) states(y = 5, w = 5) gap = y - c dy_dt = -k * gap dw_dt = "
               "-k * (w - c)")};
  for (const double k : {100.0, 0.7, 0.0}) {
    setup.parameters["k"] = k;
    EXPECT_NEAR(after(setup, 1, 1).at("y"), 2 + 3 * std::exp(-k), 1e-14);
  }
  // In single precision, exp(a dt) - 1 would be off by a tenth here.
  setup.parameters = {{"k", 5e-7}, {"c", 1e6}};
  for (const bool fast : {false, true}) {
    setup.fast_math = fast;
    EXPECT_NEAR(after<float>(setup, 1, 1).at("y"), 5 + (1e6 - 5) * -std::expm1(-5e-7), 1e-6);
  }
  setup.parameters = {{"k", 100}};
  setup.rush_larsen_states = {"y"};
  EXPECT_THAT(after(setup, 1, 1),
              testing::ElementsAre(testing::Pair("w", 5 - 300),
                                   testing::Pair("y", testing::DoubleNear(2, 1e-14))));
}

// u is a logistic curve. The reference for s, whose rate depends on time, is from quadrature.
TEST_P(Reactions, BothSchemesAreOfFirstOrderAndSubstepsAreSteps) {
  ReactionSetup setup{model_of("states(u = 0.1, s = 0) du_dt = u * (1 - u) ds_dt = u * cos(t)")};
  const auto error = [&](int steps) {
    std::map<std::string, double> end = after(setup, 2.0 / steps, steps, {}, true);
    return std::abs(end.at("u") - 1 / (1 + 9 * std::exp(-2.0))) +
           std::abs(end.at("s") - 0.1330999359);
  };
  for (const Scheme scheme : {Scheme::euler, Scheme::rush_larsen}) {
    setup.scheme = scheme;
    setup.substeps = 1;
    EXPECT_NEAR(std::log2(error(200) / error(400)), 1, 0.03);
    const double in_steps = after(setup, 0.1, 20, {}, true).at("s");
    setup.substeps = 5;
    EXPECT_NEAR(after(setup, 0.5, 4).at("s"), in_steps, 1e-14);
  }
}

TEST_P(Reactions, ReadFieldsAndWriteIntermediatesOfTheNewState) {
  const ReactionSetup setup{.model = model_of("parameters(p = 0) states(V = -50) dV_dt = heat * p "
                                              "alpha = -(V + 47) / (exp(-0.1 * (V + 47)) - 1)"),
                            .parameters = {{"p", "2 * x"}},
                            .outputs = {"alpha"}};
  for (const bool evaluates : {false, true}) {
    EXPECT_THAT(after<float>(setup, 1, 1, {"heat", "alpha"}, evaluates),
                testing::ElementsAre(testing::Pair("V", -47), testing::Pair("alpha", 10),
                                     testing::Pair("heat", 3)));
  }
}

}  // namespace
}  // namespace millrace::test
