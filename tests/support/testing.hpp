// Fixtures and helpers that most tests use.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <millrace/core/cuda.hpp>
#include <millrace/core/device.hpp>
#include <millrace/core/error.hpp>
#include <string>

namespace millrace::test {

using testing::HasSubstr;

/// A suite that runs once on the CPU and once on the GPU, and skips the latter if there is none.
class OnDevice : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (std::string(GetParam()) == "cuda" && !gpu_problem().empty())
      GTEST_SKIP() << "no GPU: " << gpu_problem();
    set_default_device(Device::parse(GetParam()));
  }
  void TearDown() override { set_default_device(Device::cpu()); }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a class
#define MILLRACE_DEVICE_SUITE(Suite)                                  \
  class Suite : public millrace::test::OnDevice {};                   \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::Values("cpu", "cuda"), \
                           [](const auto& device) { return std::string(device.param); })
// NOLINTEND(bugprone-macro-parentheses)

/// Whether the default device is a GPU that gives a block less shared memory than this.
inline bool lacks_shared_memory(std::size_t kib) {
  return default_device().is_cuda() &&
         detail::cuda::shared_memory_limit(default_device().cuda_index()) < kib << 10;
}

/// The message of the error that `action` throws.
template <class Expected = InputError, class Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const Expected& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

/// A new temporary folder, which the destructor removes.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::string pattern = std::filesystem::temp_directory_path() / "millrace-test-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw ResourceError("cannot make a scratch folder");
    path_ = pattern;
  }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace millrace::test
