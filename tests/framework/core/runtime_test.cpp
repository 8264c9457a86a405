// The parts of core that run on the host alone.
#include <fstream>
#include <millrace/core/host.hpp>
#include <millrace/core/runtime.hpp>
#include <millrace/core/schedule.hpp>

#include "support/testing.hpp"

namespace millrace::test {
namespace {

using testing::ElementsAre;

std::vector<Index> steps_that_trigger(const Trigger& trigger, Index steps, double time_step = 0.1) {
  Schedule schedule(time_step);
  std::vector<Index> seen;
  schedule.add_task("test", trigger, [&] { seen.push_back(schedule.step()); });
  schedule.run(steps);
  return seen;
}

TEST(Schedule, RunsATaskOnceAtEachStepThatItsTriggerNames) {
  EXPECT_THAT(steps_that_trigger({.every_steps = 4}, 10), ElementsAre(0, 4, 8));
  EXPECT_THAT(steps_that_trigger({.every_steps = 5, .after = true}, 10), ElementsAre(0, 5, 10));
  EXPECT_THAT(steps_that_trigger({.every_steps = 4, .from_time = 0.5, .after = true}, 10),
              ElementsAre(8, 10));
  EXPECT_THAT(steps_that_trigger({.before = true, .after = true}, 3), ElementsAre(0, 3));
  EXPECT_THAT(steps_that_trigger({.before = true, .after = true}, 0), ElementsAre(0));
}

TEST(Schedule, TimesFallOnTheFirstStepThatReachesThem) {
  EXPECT_THAT(steps_that_trigger({.every_time = 0.3}, 10),
              ElementsAre(0, 3, 6, 9));  // 0.3 / 0.1 is not 3
  EXPECT_THAT(steps_that_trigger({.every_time = 0.25}, 10), ElementsAre(0, 3, 5, 8, 10));
  EXPECT_THAT(steps_that_trigger({.every_time = 0.4, .from_time = 0.15}, 10),
              ElementsAre(2, 6, 10));
  EXPECT_THAT(steps_that_trigger({.every_time = 1e-300}, 3), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(steps_that_trigger({.every_time = 1e300}, 3), ElementsAre(0));
}

TEST(Schedule, StopEndsTheRunButNotTheTasksForAfterIt) {
  Schedule schedule(1);
  std::string log;
  schedule.add_stage([&](const StepClock&) { log += 'a'; });
  schedule.add_stage([&](const StepClock&) { log += 'b'; });
  schedule.add_task("last", {.after = true}, [&] { log += '!'; });
  schedule.add_task("stop", {.every_steps = 2, .from_time = 1}, [&] { schedule.stop(); });
  schedule.run(100);
  EXPECT_EQ(log, "abab!");
}

TEST(Schedule, WallClockTasksCanEndARunThatHasNoOtherEnd) {
  Schedule schedule(1);
  schedule.add_task("stop", {.every_wall_seconds = 0.01}, [&] { schedule.stop(); });
  schedule.run(1LL << 50);
  EXPECT_LT(schedule.step(), 1LL << 50);
}

TEST(Runtime, TakesItsOwnArgumentsAndLeavesTheRest) {
  const int usual = cpu_threads();
  std::vector<std::string> words{"program", "first", "--device", "cpu", "--threads=3", "second"};
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  int argc = 6;
  const Runtime runtime(argc, argv.data());
  EXPECT_EQ(cpu_threads(), 3);
  EXPECT_THAT(std::vector<std::string>(argv.begin(), argv.begin() + argc),
              ElementsAre("program", "first", "second"));
  set_cpu_threads(usual);
}

TEST(Runtime, LeavesArgumentsThatOnlyResembleItsOwn) {
  std::vector<std::string> words{"program",          "--t",    "2", "--dev=x", "--devices", "-abc",
                                 "--threads-each=2", "--help", ""};
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  const std::vector<char*> before = argv;
  int argc = static_cast<int>(words.size());
  const Runtime runtime(argc, argv.data());
  EXPECT_EQ(argc, std::ssize(words));
  EXPECT_EQ(argv, before);
}

TEST(Runtime, RefusesAnOptionWithoutAUsableValue) {
  const auto error_with = [](std::string word) {
    std::string program = "program";
    char* argv[]{program.data(), word.data(), nullptr};
    int argc = 2;
    return error_of([&] { const Runtime runtime(argc, argv); });
  };
  EXPECT_THAT(error_with("--device"), HasSubstr("a value must follow"));
  EXPECT_THAT(error_with("--threads=two"), HasSubstr("is not a count"));
  EXPECT_THAT(error_with("--threads="), HasSubstr("is not a count"));
}

TEST(Device, RefusesWhatIsNotThere) {
  EXPECT_THAT(error_of([] { return Device::parse("gpu"); }), HasSubstr("cuda:N"));
  EXPECT_THAT(error_of([] { return Device::parse("cuda:x"); }), HasSubstr("unknown device"));
  EXPECT_THAT(error_of<ResourceError>([] { return Device::parse("cuda:99"); }),
              HasSubstr("cannot use cuda:99"));
}

TEST(HostMemory, StaysWithinTheTightestControlGroupOfEitherVersion) {
  const ScratchFolder folder;
  const auto write = [&](const std::string& name, const std::string& text) {
    std::filesystem::create_directories((folder / name).parent_path());
    std::ofstream(folder / name) << text;
  };
  const auto left = [&] { return detail::within_control_groups(9000, (folder / "").string()); };
  EXPECT_EQ(left(), 9000U);

  write("sys/fs/cgroup/memory/job/step/memory.limit_in_bytes", "9223372036854771712\n");
  write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "5000\n");
  write("sys/fs/cgroup/memory/job/memory.stat", "rss 1\ntotal_rss_huge 7\ntotal_rss 1200\n");
  write("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/job/step\n0::/\n");
  EXPECT_EQ(left(), 3800U);

  write("sys/fs/cgroup/job/step/memory.max", "max\n");
  write("sys/fs/cgroup/job/memory.max", "3000\n");
  write("sys/fs/cgroup/job/memory.stat", "anon_thp 7\nanon 500\n");
  write("proc/self/cgroup", "0::/job/step\n");
  EXPECT_EQ(left(), 2500U);
}

TEST(Suggest, NamesTheNearestOrElseAll) {
  const std::vector<std::string> known{"kinematic_viscosity", "dynamic_viscosity", "density"};
  EXPECT_EQ(suggest("densty", known), "Did you mean \"density\"?");
  EXPECT_EQ(suggest("viscosity", known),
            "Did you mean \"kinematic_viscosity\" or \"dynamic_viscosity\"?");
  EXPECT_EQ(suggest("colour", known),
            "Use one of: kinematic_viscosity, dynamic_viscosity, density.");
}

}  // namespace
}  // namespace millrace::test
