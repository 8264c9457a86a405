// The command under mpirun, and the suites in tests/ranks.
#include <fmt/format.h>

#include "support/long_runs.hpp"
#include "support/vtk_reading.hpp"

namespace millrace::test {
namespace {

using testing::ContainsRegex;

class Mpi : public OnDevice {
 protected:
  void SetUp() override {
    if (!has_mpi()) GTEST_SKIP() << "this build has no MPI";
    OnDevice::SetUp();
  }
};
INSTANTIATE_TEST_SUITE_P(On, Mpi, testing::Values("cpu", "cuda"),
                         [](const auto& device) { return std::string(device.param); });

const std::string precise = "--set solver.precision=fp64 ";

/// Compares two runs' summaries, histories, line probes and frames.
void expect_same_to_round_off(const WakeWorkspace& here, const std::string& first,
                              const std::string& second) {
  constexpr double round_off = 1e-12;
  here.expect_same_figures(first, second, round_off);
  for (const char* const table : {"/history.csv", "/probe_line.csv"}) {
    auto columns = here.columns(second + table);
    for (const auto& [title, values] : here.columns(first + table))
      EXPECT_THAT(columns[title], testing::Pointwise(testing::DoubleNear(round_off), values))
          << second << " " << title;
  }
  // A first leg ends at step 233, and leaves a frame there.
  EXPECT_EQ(here.shell(fmt::format("diff -I _000000233 {}/fields.pvd {}/fields.pvd", first, second))
                .status,
            0);
  const ImageFile whole = read_image(read_series(here / first / "fields.pvd").back().file);
  const ImageFile cut = read_image(read_series(here / second / "fields.pvd").back().file);
  ASSERT_EQ(cut.points, whole.points);
  for (const auto& [name, values] : whole.arrays) {
    for (std::size_t i = 0; i < values.size(); ++i)
      ASSERT_LT(norm(cut.arrays.at(name)[i] - values[i]), round_off) << second << " " << name;
  }
}

TEST_P(Mpi, TheSuitesForRanksPass) {
  const Workspace here;
  for (const int ranks : {2, 3, 4}) {
    const Result result = here.shell(
        fmt::format("{}millrace_tests --gtest_brief=1 --gtest_color=no --gtest_filter='Ranks/*/{}'",
                    mpirun(ranks), GetParam()));
    EXPECT_EQ(result.status, 0) << result.out << result.err;
    EXPECT_THAT(result.out, ContainsRegex("PASSED  . [1-9][0-9] tests"));
  }
}

TEST_P(Mpi, ThePlaceOnANodeDoesNotDependOnTheLauncher) {
  const Result result = Workspace().shell(
      mpirun(3) + "env -u OMPI_COMM_WORLD_LOCAL_RANK -u OMPI_COMM_WORLD_LOCAL_SIZE " +
      "millrace_tests --gtest_color=no --gtest_filter='Ranks/Nodes*/cpu'");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
  EXPECT_THAT(result.out, ContainsRegex("PASSED  . 1 test"));
}

TEST_P(Mpi, OneToFourRanksAgree) {
  const WakeWorkspace here;
  ASSERT_EQ(here.wake(precise + "-o whole").status, 0);
  for (const auto& [ranks, blocks] :
       {std::pair(1, ""), std::pair(2, ""), std::pair(3, ""), std::pair(4, "--blocks 2,2")}) {
    const std::string folder = fmt::format("on{}", ranks);
    const Result result = here.wake(fmt::format("{}{} -o {}", precise, blocks, folder), ranks);
    ASSERT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(result.out.find("finished"), result.out.rfind("finished")) << "only one rank speaks";
    EXPECT_EQ(nlohmann::json::parse(here.read(folder + "/summary.json"))["ranks"], ranks);
    expect_same_to_round_off(here, "whole", folder);
  }
}

TEST_P(Mpi, ACheckpointResumesOnOtherRanksAndExactlyOnItsOwn) {
  const WakeWorkspace here;
  ASSERT_EQ(here.wake(precise + "-o whole", 3).status, 0);
  ASSERT_EQ(here.wake(precise + "-o three --set run.steps=233 --set checkpoint.every=9", 3).status,
            0);
  ASSERT_EQ(here.shell("cp -a three two; cp -a three one").status, 0);
  EXPECT_THAT(here.wake(precise + "-o three --resume", 3).out, HasSubstr("from step 233"));
  EXPECT_THAT(here.wake(precise + "-o two --resume", 2).out, HasSubstr("from step 233"));
  EXPECT_THAT(here.shell("millrace run wake.toml --device cpu -o one --resume " + precise).out,
              HasSubstr("from step 233"));
  EXPECT_EQ(here.differences("whole", "three", {233}), "");
  expect_same_to_round_off(here, "whole", "two");
  expect_same_to_round_off(here, "whole", "one");
}

TEST_P(Mpi, ASignalToOneRankOrTheWallClockStopsThemAll) {
  const WakeWorkspace here;
  const std::string endless =
      "-o run --resume --set run.steps=1e12 --set output.every_steps=1e12 --set "
      "output.history_every_steps=1000 ";
  here.write("rank.sh", "echo $$ >pid$OMPI_COMM_WORLD_RANK; exec " + here.command(endless));
  const Result result =
      here.shell(mpirun(2) + "sh rank.sh & " + wait_until("test -s run/history.csv") +
                 "kill -USR1 $(cat pid1); wait $!");
  EXPECT_EQ(result.status, 128 + 10);
  EXPECT_EQ(here.figures("run")["status"], "interrupted");
  const Result timed = here.wake(endless + "--set run.max_wall_seconds=0.001", 2);
  EXPECT_EQ(timed.status, 75);
  EXPECT_THAT(timed.out, HasSubstr("resuming from step"));
}

TEST_P(Mpi, AnErrorOnAnyRankEndsAllWithOneMessage) {
  const WakeWorkspace here;
  const std::vector<std::tuple<std::string, int, std::string>> errors{
      {"--set fluid.reynold=3", 2, "unknown key"},
      {"--resum", 2, "--resume"},
      {"--blocks 2,2", 2, "--blocks: 4 block"},
      {"-o /proc/none", 4, "cannot make the folder"},
      // The next two errors arise on some ranks only: on the last rank, and on the last two.
      {"--blocks 3,1 --set 'boundary.x_max.pressure=\"log(t - 1)\"'", 2, "boundary.x_max.pressure"},
      {"--blocks 1,3 --set 'boundary.x_max.pressure=\"sqrt(1 - y)\"'", 2,
       "boundary.x_max.pressure"},
      {"--set 'boundary.x_min.velocity=[\"if(t > 1, 1e9, 0.5)\", 0]'", 3, "diverged"}};
  for (const auto& [arguments, status, message] : errors) {
    const Result result = here.wake(arguments, 3);
    EXPECT_EQ(result.status, status) << arguments;
    EXPECT_THAT(errors_of(result),
                ContainsRegex("^millrace: [^\n]*" + message + "[^\n]*\n(  [^\n]*\n)*$"));
  }
  EXPECT_EQ(here.figures("out/wake")["status"], "diverged");
}

TEST_P(Mpi, RanksWithOtherCasesAreRefusedUnlessTheyAreToRunApart) {
  const WakeWorkspace here;
  here.write("rank.sh", here.command("-o run$OMPI_COMM_WORLD_RANK --set run.steps=3"));
  EXPECT_THAT(here.shell(mpirun(2) + "sh rank.sh").err, HasSubstr("MILLRACE_MPI=0"));
  EXPECT_EQ(here.shell("MILLRACE_MPI=0 " + mpirun(2) + "sh rank.sh").status, 0);
  EXPECT_EQ(here.differences("run0", "run1"), "");
}

TEST_P(Mpi, ProcessesThatCannotReachEachOtherSaySo) {
  const WakeWorkspace here;
  const std::string run = here.command("--overwrite --set run.steps=3");
  const std::string srun = "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=4 ";
  for (const auto& [launcher, cause] :
       {std::pair<std::string, std::string>(srun, "srun --mpi=pmix"),
        {"PALS_RANKID=0 PALS_LOCAL_SIZE=4 ", "belongs to another MPI"},
        {"PMI_RANK=1 PMI_SIZE=4 ", "belongs to another MPI"}}) {
    const Result result = here.shell(launcher + run);
    EXPECT_EQ(result.status, 2) << launcher;
    EXPECT_THAT(result.err,
                testing::AllOf(HasSubstr("one of 4 or more processes"), HasSubstr(cause)));
    EXPECT_EQ(here.shell(fmt::format("MILLRACE_MPI=0 {}{}", launcher, run)).status, 0) << launcher;
  }
  EXPECT_EQ(here.shell("SLURM_PTY_PORT=1 " + srun + run).status, 0) << "an interactive shell";
  EXPECT_EQ(here.shell("SLURM_PROCID=0 SLURM_NTASKS=4 " + run).status, 0) << "a batch script";
}

TEST_P(Mpi, AKilledRankOrOneThatCannotWriteLeavesTheLastCheckpoint) {
  const WakeWorkspace here;
  const std::string legs = "-o legs --resume --blocks 1,2 --set checkpoint.every_steps=7 ";
  ASSERT_EQ(here.wake(legs + "--set run.steps=233", 2).status, 0);
  here.write("rank.sh", "echo $$ >pid$OMPI_COMM_WORLD_RANK; exec " +
                            here.command(legs + "--set run.steps=1e9"));
  for (const char* const rank : {"0", "1"}) {
    EXPECT_NE(here.shell(": >log; " + mpirun(2) + "sh rank.sh >log & " +
                         wait_until("grep -q resuming log") + "sleep 0.05; kill -9 $(cat pid" +
                         rank + "); wait $!")
                  .status,
              0);
  }
  // Only the second rank gets the limit, and only after it has started.
  const Result limited = here.shell(": >log; " + mpirun(2) + "sh rank.sh >log & " +
                                    wait_until("grep -q resuming log") +
                                    "prlimit --fsize=8000 --pid $(cat pid1); wait $!");
  EXPECT_EQ(limited.status, 4);
  EXPECT_THAT(limited.err, HasSubstr("millrace: cannot write legs/"));

  const std::string end = fmt::format("--blocks 1,2 --set run.steps={} ",
                                      here.columns("legs/history.csv")["step"].back() + 50);
  EXPECT_THAT(here.wake(end + "-o legs --resume", 2).out, HasSubstr("resuming from step"));
  ASSERT_EQ(here.wake(end + "-o whole", 2).status, 0);
  EXPECT_EQ(here.differences("whole", "legs", {233}), "");
}

// A Gaussian's peak falls as its variance grows: here from 50 to 50 + 2 x 0.2 x 900.
TEST_P(Mpi, TheExampleGoesOnInLegsOnAnyRanks) {
  const Workspace here;
  const std::string example = "example_long_run --device " + default_device().name();
  ASSERT_EQ(here.shell(mpirun(3) + example + " && " + example).status, 0);
  const Result last = here.shell(mpirun(2) + example);
  ASSERT_THAT(last.out, ContainsRegex("^step 900, peak [0-9.]*\n$")) << last.err;
  EXPECT_NEAR(std::stod(last.out.substr(last.out.rfind(' '))), 50.0 / 410, 2e-4);
}

}  // namespace
}  // namespace millrace::test
