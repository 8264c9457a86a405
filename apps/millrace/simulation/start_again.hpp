// How a stage asks for another try at its case, or for its end.
#pragma once

#include <millrace/core/error.hpp>
#include <millrace/lbm/setup/choices.hpp>

namespace millrace::app {

/// Only a case with Case::hindsight throws this. run_case then reads the case again with what has
/// been learnt, and starts it from the beginning. The message says what went wrong.
class StartAgain : public Error {
 public:
  static constexpr int most_tries = 8;

  StartAgain(const std::string& cause, const lbm::Hindsight& learnt)
      : Error(cause), learnt_(learnt) {}
  const lbm::Hindsight& learnt() const { return learnt_; }

 private:
  lbm::Hindsight learnt_;
};

/// The run cannot go on, though its fields are sound and may be written.
class StoppedError : public DivergedError {
 public:
  using DivergedError::DivergedError;
};

}  // namespace millrace::app
