// The exceptions that Millrace throws. Each message gives the cause and what to do about it.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The caller asked for something wrong.
class InputError : public Error {
 public:
  explicit InputError(const std::string& message) : Error(message) {}
  /// `key` names the setting at fault as a case file spells it, such as "body.cylinder".
  InputError(std::string key, const std::string& message)
      : Error(key + ": " + message), key_(std::move(key)) {}

  const std::string& key() const { return key_; }

 private:
  std::string key_;
};

/// Memory or disk ran out, or the device is missing or failed.
class ResourceError : public Error {
 public:
  using Error::Error;
};

/// A simulation left the range in which its numbers mean anything.
class DivergedError : public Error {
 public:
  using Error::Error;
};

/// The remedy for an unknown `word`: the nearest of `known` if one is near, or else all of them.
std::string suggest(std::string_view word, const std::vector<std::string>& known);

}  // namespace millrace
