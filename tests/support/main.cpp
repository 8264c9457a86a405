#include <gtest/gtest.h>

#include <cstdlib>
#include <millrace/core/runtime.hpp>

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  // Property tests draw the same cases on every run, unless RC_PARAMS asks for others.
  setenv("RC_PARAMS", "seed=1 max_success=200", 0);
  const millrace::Runtime runtime({.device = "cpu"});
  return RUN_ALL_TESTS();
}
