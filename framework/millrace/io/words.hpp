// Reads text a word at a time, with errors that name the file and the line.
#pragma once

#include <algorithm>
#include <cmath>
#include <millrace/core/error.hpp>
#include <millrace/core/text.hpp>

namespace millrace::detail {

/// Whether the word was probably meant as a number. If such a word does not parse, a reader must
/// report it, and not skip its line as a title.
inline bool starts_like_number(std::string_view word) {
  const bool has_curly_quote_or_dash = word.starts_with("\xE2") && word.size() > 3;
  if (has_curly_quote_or_dash) word.remove_prefix(3);
  // Look past signs, non-breaking spaces and replaced stray bytes.
  const std::size_t first = word.find_first_not_of("+-.\u00A0\uFFFD");
  return first != std::string_view::npos && word[first] >= '0' && word[first] <= '9';
}

/// Splits text at white space. The text may have stray bytes, so a large mesh needs no clean copy.
class Words {
 public:
  /// The text must outlive this object. `name` is the file's, for messages.
  Words(std::string_view text, std::string name)
      : text_(without_byte_order_mark(text)), name_(std::move(name)) {}

  void skip_space() {
    while (place_ < text_.size() && is_space(text_[place_])) ++place_;
  }
  /// Takes the next word, which is empty at the end of the text.
  std::string_view next() {
    skip_space();
    const std::size_t start = place_;
    while (place_ < text_.size() && !is_space(text_[place_])) ++place_;
    return text_.substr(start, place_ - start);
  }
  std::string next_in_lower_case() { return lower_case(next().substr(0, 64)); }
  double number() { return as_number(next()); }
  /// Fails unless the word, which was just taken, is a finite number.
  double as_number(std::string_view word) const {
    if (const std::optional<double> value = number_in(word)) return *value;
    if (word.empty()) fail("the file is cut short. Export it again.");
    const std::string cause = '"' + std::string(word.substr(0, 20)) + "\" is not a finite number.";
    if (word.find(',') != std::string_view::npos)
      fail(cause + " Use a decimal point, not a comma.");
    fail_at(word, cause);
  }
  /// Takes the rest of the line, and stops before the line end.
  std::string_view rest_of_line() {
    const std::size_t start = place_;
    while (place_ < text_.size() && text_[place_] != '\n' && text_[place_] != '\r') ++place_;
    return text_.substr(start, place_ - start);
  }
  std::string_view rest() const { return text_.substr(place_); }

  [[noreturn]] void fail(const std::string& message) const {
    const auto line = 1 + std::ranges::count(text_.substr(0, place_), '\n');
    throw InputError(name_ + ", line " + std::to_string(line) + ": " +
                     valid_utf8(trimmed(message)));
  }
  /// Fails, and explains any stray byte or typographic character in `word`.
  [[noreturn]] void fail_at(std::string_view word, const std::string& message) const {
    fail(message + " " + explain_look_alike(valid_utf8(word)));
  }

 private:
  static bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

  std::string_view text_;
  std::string name_;
  std::size_t place_ = 0;
};

}  // namespace millrace::detail
