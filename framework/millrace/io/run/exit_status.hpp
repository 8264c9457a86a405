// The exit statuses of the command and of a RunLoop.
#pragma once

namespace millrace::detail {

enum ExitStatus : int {
  done = 0,
  validation_failed = 1,
  bad_input = 2,
  diverged = 3,
  out_of_resources = 4,
  out_of_time = 75,
  after_signal = 128,  ///< plus the signal's number
};

}  // namespace millrace::detail
