#include <gtest/gtest.h>

#include <cstdlib>
#include <millrace/core/runtime.hpp>
#include <millrace/sweep/launchers.hpp>

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  // Property tests draw the same cases on every run, unless RC_PARAMS asks for others.
  setenv("RC_PARAMS", "seed=1 max_success=200", 0);
  // The tests' grids are small, and Automatic is to run its tiles on them too.
  millrace::detail::cells_worth_gpu_tiles = 0;
  const millrace::Runtime runtime({.device = "cpu"});
  return RUN_ALL_TESTS();
}
