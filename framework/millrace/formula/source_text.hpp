// A text of several lines, and errors that point into it.
#pragma once

#include <string>

namespace millrace::formula {

struct SourceText {
  static constexpr std::size_t most_bytes = 1 << 20;

  std::string content;
  std::string file = "code";
  /// Where in the file it starts.
  int first_line = 1;
  int first_column = 1;

  int line_of(std::size_t place) const;
  /// Throws InputError with file, line and column, and the line itself with a caret under it.
  [[noreturn]] void fail(std::size_t place, const std::string& message) const;
  void require_not_too_long() const;
  /// The first place from `place` on that is not space or a comment. It may stop at a line's end.
  std::size_t past_space(std::size_t place, bool past_lines) const;
};

}  // namespace millrace::formula
