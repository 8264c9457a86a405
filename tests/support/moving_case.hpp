// A case with moving bodies, which runs through the command.
#pragma once

#include <fmt/format.h>

#include "support/default_runs.hpp"
#include "support/long_runs.hpp"

namespace millrace::test {

class MovingCase : public WakeWorkspace {
 public:
  explicit MovingCase(const std::string& text) { write("wake.toml", text); }

  nlohmann::json solve(const std::string& options = "", const std::string& folder = "out",
                       int ranks = 0) const {
    const Result result = wake(fmt::format("-o {} {}", folder, options), ranks);
    EXPECT_EQ(result.status, 0) << options << result.err;
    return figures(folder);
  }
};

}  // namespace millrace::test
