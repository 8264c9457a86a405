// --resume, and the signals and limits that interrupt a run.
#include <fmt/format.h>

#include "support/long_runs.hpp"
#include "support/vtk_reading.hpp"

namespace millrace::test {
namespace {

using nlohmann::json;

MILLRACE_DEVICE_SUITE(Resume);

const std::string kept = " --set checkpoint.every_steps=1000000 ";
const std::string endless =
    " --set run.steps=1e12 --set output.every_steps=1e12 --set output.history_every_steps=1000 ";

json summary_of(const Workspace& here, const std::string& folder) {
  return json::parse(here.read(folder + "/summary.json"));
}

TEST_P(Resume, LegsLeaveTheFilesOfAnUnbrokenRun) {
  const WakeWorkspace here;
  for (const char* const storage : {"moments", "populations"}) {
    for (const char* const precision : {"fp16", "fp32", "fp64"}) {
      const std::string solver =
          fmt::format("--set solver.storage={} --set solver.precision={} ", storage, precision);
      ASSERT_EQ(here.shell("rm -rf whole legs; " + here.command(solver + "-o whole")).status, 0);
      // The run stops before the averaging window, at an odd step inside it, and at a step that has
      // a frame and a history row.
      for (const int steps : {57, 233, 300})
        ASSERT_EQ(
            here.wake(fmt::format("{}{}-o legs --resume --set run.steps={}", solver, kept, steps))
                .status,
            0);
      EXPECT_THAT(here.wake(solver + "-o legs --resume").out, HasSubstr("resuming from step 300"));
      EXPECT_EQ(here.differences("whole", "legs", {57, 233}), "") << solver;
      EXPECT_EQ(summary_of(here, "legs")["resumed_from_step"], 300);
    }
  }
}

TEST_P(Resume, EachSignalWritesACheckpointThatGoesOnExactly) {
  for (const auto& [name, number] :
       {std::pair("INT", 2), std::pair("TERM", 15), std::pair("USR1", 10)}) {
    const WakeWorkspace here;
    const Result stopped = here.shell(here.command(endless + "-o legs") + " & " +
                                      wait_until("test -s legs/history.csv") +
                                      fmt::format("kill -{} $!; wait $!", name));
    EXPECT_EQ(stopped.status, 128 + number);
    EXPECT_THAT(stopped.out, HasSubstr("--resume"));
    const Index step = summary_of(here, "legs")["steps"];
    const std::string further = fmt::format("{} --set run.steps={} ", endless, step + 77);
    ASSERT_EQ(here.wake(further + "-o legs --resume").status, 0);
    ASSERT_EQ(here.wake(further + "-o whole").status, 0);
    EXPECT_EQ(summary_of(here, "legs")["resumed_from_step"], step);
    EXPECT_EQ(here.differences("whole", "legs"), "") << name;
  }
}

TEST_P(Resume, OneScriptServesEverySubmission) {
  const WakeWorkspace here;
  const std::string script = "--resume -o legs --set run.steps=3000 --set run.max_wall_seconds=";
  const Result first = here.wake(script + "0.001 " + endless);
  EXPECT_EQ(first.status, 75);
  EXPECT_THAT(first.err, HasSubstr("starts afresh"));
  EXPECT_EQ(summary_of(here, "legs")["status"], "interrupted");

  const std::string last = fmt::format("{}1000 --set run.steps={}", script,
                                       summary_of(here, "legs")["steps"].get<Index>() + 9);
  EXPECT_THAT(here.wake(last).out, HasSubstr("finished at"));
  const std::string listing = here.shell("ls -lR --full-time legs").out;
  const Result again = here.wake(last);
  EXPECT_EQ(again.status, 0);
  EXPECT_THAT(again.out, HasSubstr("nothing to do"));
  EXPECT_EQ(here.shell("ls -lR --full-time legs").out, listing);
}

TEST(Resumes, AFinishedRunWithNoCheckpointIsLeftAlone) {
  const WakeWorkspace here;
  ASSERT_EQ(here.wake("-o run").status, 0);
  EXPECT_FALSE(here.has("run/checkpoint.h5"));
  EXPECT_THAT(here.wake("-o run --resume").out, HasSubstr("nothing to do"));
  EXPECT_THAT(here.wake("-o run --resume --set fluid.density=2").err, HasSubstr("fluid.density"));
  EXPECT_THAT(here.wake("-o run --resume --set run.steps=700").err, HasSubstr("--overwrite"));
  EXPECT_EQ(here.wake("-o run --resume --overwrite").status, 2);
  // Without its summary, the run looks as if it had been killed.
  ASSERT_EQ(here.shell("rm run/summary.json").status, 0);
  EXPECT_EQ(here.run("cavity -o run --resume --set run.steps=1").status, 2);
  EXPECT_EQ(read_series(here / "run/fields.pvd").size(), 5U);
  EXPECT_THAT(here.wake("-o run --resume").err, HasSubstr("starts afresh"));
  EXPECT_THAT(here.wake("-o run --resume --set run.steps=700").out, HasSubstr("from step 600"));
}

TEST(Resumes, FramesThatWereMovedAwayMayComeBack) {
  const WakeWorkspace here;
  ASSERT_EQ(here.wake("-o run --resume --set run.steps=300").status, 0);
  ASSERT_EQ(here.shell("mv run/fields/fields_000000150.vti .").status, 0);
  ASSERT_EQ(here.wake("-o run --resume --set run.steps=450").status, 0);
  EXPECT_EQ(read_series(here / "run/fields.pvd").size(), 3U);
  ASSERT_EQ(here.shell("mv fields_000000150.vti run/fields").status, 0);
  ASSERT_EQ(here.wake("-o run --resume").status, 0);
  EXPECT_EQ(read_series(here / "run/fields.pvd").size(), 5U);

  const std::string in_one_file = "-o one --resume --set output.format=vtkhdf --set run.steps=";
  ASSERT_EQ(here.wake(in_one_file + "300").status, 0);
  ASSERT_EQ(here.shell("mv one/fields.vtkhdf away").status, 0);
  ASSERT_EQ(here.wake(in_one_file + "310 --set 'output.fields=[]'").status, 0);
  ASSERT_EQ(here.shell("cp away one/fields.vtkhdf").status, 0);
  ASSERT_EQ(here.wake(in_one_file + "320").status, 0);
  EXPECT_EQ(here.shell("cmp away one/fields_1.vtkhdf").status, 0);
}

TEST(Resumes, AFailedWriteLeavesOneGoodCheckpointAndNoSecondNameForIt) {
  const WakeWorkspace here;
  const std::string leg = "-o run --resume --set 'output.fields=[]' --set checkpoint.every=1 ";
  ASSERT_EQ(here.wake(leg + "--set run.steps=250").status, 0);
  ASSERT_EQ(here.shell("cp run/checkpoint.h5 good").status, 0);
  EXPECT_EQ(here.shell("ulimit -f 40; " + here.command(leg)).status, 4);
  EXPECT_EQ(here.shell("cmp good run/checkpoint.h5").status, 0);
  EXPECT_FALSE(here.has("run/checkpoint.previous.h5"));
}

TEST(Resumes, WhatIsNewerThanTheCheckpointIsTrimmed) {
  const WakeWorkspace here;
  ASSERT_EQ(here.wake("-o whole --set run.steps=320").status, 0);
  ASSERT_EQ(here.wake("-o legs --set run.steps=590 --set checkpoint.every=3.1").status, 0);
  // Imitates a kill, which leaves the checkpoint of step 310, later output, half a row and half a
  // frame.
  ASSERT_EQ(here.shell("cd legs; mv checkpoint.previous.h5 checkpoint.h5; rm summary.json; printf "
                       "60 >>history.csv; "
                       "touch fields/fields_000000600.vti.partial checkpoint.h5.partial")
                .status,
            0);
  ASSERT_EQ(here.wake("-o legs --resume --set run.steps=320").status, 0);
  EXPECT_EQ(summary_of(here, "legs")["resumed_from_step"], 310);
  EXPECT_EQ(here.differences("whole", "legs"), "");
}

TEST(Resumes, ACopiedCheckpointIsEnoughAndTheUsersFilesAreSafe) {
  const WakeWorkspace here;
  ASSERT_EQ(here.wake("-o whole").status, 0);
  ASSERT_EQ(here.wake(kept + "-o legs --set run.steps=233").status, 0);
  ASSERT_EQ(here.shell("mkdir copy bare; cp -r legs/* copy; cp legs/checkpoint.h5 bare").status, 0);
  ASSERT_EQ(here.wake("-o copy --resume").status, 0);
  EXPECT_EQ(here.differences("whole", "copy", {233}), "");

  here.write("bare/case.toml", "# mine");
  EXPECT_THAT(here.wake("-o bare --resume").err, HasSubstr("case.toml is in the way"));
  ASSERT_EQ(here.shell("mv bare/case.toml bare/fields.vtkhdf").status, 0);
  ASSERT_EQ(here.wake("-o bare --resume").status, 0);
  EXPECT_EQ(here.figures("bare"), here.figures("whole"));
  EXPECT_EQ(here.columns("bare/history.csv")["step"].front(), 240);
  EXPECT_EQ(read_series(here / "bare/fields.pvd").front().time, 3);
  EXPECT_EQ(here.wake("-o bare --resume --set run.steps=700 --set output.format=vtkhdf").status, 2);
  EXPECT_EQ(here.read("bare/fields.vtkhdf"), "# mine");
}

TEST(Resumes, AChangedGridOrPhysicsIsRefusedByKey) {
  const WakeWorkspace here;
  here.write("gust.csv", "0,0\n9,0.1\n");
  const std::string gusty =
      "-o run --set 'fluid.acceleration=[0, \"table(\\\"gust.csv\\\", t)\"]' ";
  ASSERT_EQ(here.wake(gusty + kept + "--set run.steps=200").status, 0);
  const std::string listing = here.shell("ls -lR --full-time run").out;
  const std::vector<std::pair<std::string, std::string>> changes{
      {"'domain.cells=[48,23]'", "domain.cells was [47, 23] and is now [48, 23]"},
      {"'domain.periodic=[]'", "domain.periodic is gone"},
      {"fluid.kinematic_viscosity=0.021", "fluid.kinematic_viscosity"},
      {"constants.radius=0.3", "constants.radius was 0.35 and is now 0.3; body.rod.radius"},
      {"solver.precision=fp64", "solver.precision"},
      {"solver.storage=populations", "solver.storage"},
      {"solver.collision=recursive", "solver.collision"},
      {"'boundary.x_min.velocity=[\"0.5 + 0.1 * cos(t)\", 0]'", "boundary.x_min.velocity"},
      {"'body=[]'", "body is gone"},
      {"run.seed=1", "run.seed"},
      {"run.average_from=1.5", "run.average_from: the averaging began at t = 1,"}};
  for (const auto& [change, message] : changes) {
    const Result result = here.wake(fmt::format("{}--resume --set {}", gusty, change));
    EXPECT_EQ(result.status, 2) << change;
    EXPECT_THAT(result.err, HasSubstr(message));
  }
  here.write("gust.csv", "0,0\n9,0.2\n");
  EXPECT_THAT(here.wake(gusty + "--resume").err, HasSubstr("fluid.acceleration"));
  EXPECT_EQ(here.shell("ls -lR --full-time run").out, listing);

  // These changes are allowed: they affect only the spelling, [run] or [output].
  here.write("gust.csv", "time,value\n0,0\n9,0.10\n");
  EXPECT_EQ(
      here.wake(
              gusty +
              "--resume --set solver.storage=Moments --set fluid.density=2/2 --set constants.end=3 "
              "--set 'output.fields=[\"solid\"]' --set run.steady=1e-8")
          .status,
      0);
  EXPECT_EQ(summary_of(here, "run")["steps"], 300);
}

TEST(Resumes, AWindowThatHasNotBegunMayMove) {
  const WakeWorkspace here;
  ASSERT_EQ(here.wake("-o whole --set run.average_from=2").status, 0);
  ASSERT_EQ(here.wake(kept + "-o legs --set run.steps=90").status, 0);
  EXPECT_THAT(here.wake("-o legs --resume --set run.average_from=0.5").err,
              HasSubstr("at t = 0.9 already"));
  ASSERT_EQ(here.wake("-o legs --resume --set run.average_from=2").status, 0);
  EXPECT_EQ(here.differences("whole", "legs", {90}), "");
}

TEST_P(Resume, ASteadyStopAndTheDefaultRowIntervalCarryOver) {
  const WakeWorkspace here;
  const std::string cavity =
      "cavity --set 'domain.cells=[16,16]' --set fluid.reynolds=50 --set output.every=1000 ";
  ASSERT_EQ(here.run(cavity + "-o whole --set run.end_time=100").status, 0);
  const Index steady_step = summary_of(here, "whole")["steps"];
  ASSERT_EQ(
      here.run(fmt::format("{}{}-o legs --set run.steps={}", cavity, kept, steady_step - 5)).status,
      0);
  ASSERT_EQ(here.run(cavity + "-o legs --resume --set run.steps=1e7").status, 0);
  EXPECT_EQ(summary_of(here, "legs")["status"], "steady");
  EXPECT_EQ(here.differences("whole", "legs", {steady_step - 5}), "");

  EXPECT_THAT(here.run(cavity + "-o legs --resume").out, HasSubstr("nothing to do"));
  ASSERT_EQ(here.run(cavity + "-o legs --resume --set run.steady=2e-6").status, 0);
  EXPECT_GT(summary_of(here, "legs")["steps"], steady_step);
}

// The files are from the release that introduced the format. Never make them anew.
TEST_P(Resume, CheckpointsOfVersion1StillOpen) {
  const std::filesystem::path fixtures =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../fixtures/checkpoint_1";
  for (const char* const name : {"plane", "solid"}) {
    const WakeWorkspace here;
    std::filesystem::copy(fixtures / name, here / "old");
    std::filesystem::remove(here / "old/case.toml");
    const json then = json::parse(here.read("old/figures.json")).flatten();
    const std::string run =
        fmt::format("'{}' --set run.steps=", (fixtures / name / "case.toml").string());
    const auto expect_near = [&](const json& expected, double tolerance) {
      const json found = here.figures("old").flatten();
      for (const auto& [key, value] : expected.items()) {
        // That format has no sums for the mean torque, or for the means at probes and openings.
        const bool is_new_mean =
            key.find(key.starts_with("/bodies") ? "torque_mean" : "_mean") != std::string::npos;
        if (!value.is_number() || is_new_mean) continue;
        // A coefficient is a force divided by the small reference force, which magnifies its
        // round-off.
        const double unit = key.starts_with("/bodies/rod/c") ? 0.05 * 0.05 * 0.4 / 2 : 1;
        EXPECT_NEAR(found.at(key), value, tolerance / unit) << name << key;
      }
    };
    ASSERT_EQ(here.run(run + "25 -o old --resume").status, 0);
    EXPECT_EQ(summary_of(here, "old")["resumed_from_step"], 25);
    expect_near(then, 1e-6);
    ASSERT_EQ(here.run(run + "40 -o old --resume").status, 0);
    ASSERT_EQ(here.run("old/case.toml -o new").status, 0);
    expect_near(here.figures("new").flatten(), std::string(name) == "solid" ? 1e-2 : 1e-6);
  }
}

}  // namespace
}  // namespace millrace::test
