// Reads text a word at a time, with errors that name the file and the line.
#pragma once

#include <algorithm>
#include <cmath>
#include <millrace/core/error.hpp>
#include <millrace/core/text.hpp>

namespace millrace::detail {

/// Whether it was probably meant as one, and so is to be reported rather than skipped as a title.
inline bool starts_like_number(std::string_view word) {
  const bool has_curly_quote_or_dash = word.starts_with("\xE2") && word.size() > 3;
  if (has_curly_quote_or_dash) word.remove_prefix(3);
  const std::size_t first = word.find_first_not_of("+-.\xC2\xA0");  // and a non-breaking space
  return first != std::string_view::npos && word[first] >= '0' && word[first] <= '9';
}

class Words {
 public:
  /// The text must outlive it.
  Words(std::string_view text, std::string name)
      : text_(text), name_(std::move(name)), place_(text.starts_with("\xEF\xBB\xBF") ? 3 : 0) {}

  void skip_space() {
    while (place_ < text_.size() && is_space(text_[place_])) ++place_;
  }
  /// Empty at the end of the text.
  std::string_view next() {
    skip_space();
    const std::size_t start = place_;
    while (place_ < text_.size() && !is_space(text_[place_])) ++place_;
    return text_.substr(start, place_ - start);
  }
  std::string next_in_lower_case() { return lower_case(next().substr(0, 64)); }
  double number() {
    const std::string_view word = next();
    if (const std::optional<double> value = number_in(word)) return *value;
    if (word.empty()) fail("the file is cut short. Export it again.");
    fail('"' + std::string(word.substr(0, 20)) + "\" is not a finite number" +
         (word.find(',') == std::string_view::npos ? ". " + explain_look_alike(word)
                                                   : ". Use a decimal point, not a comma."));
  }
  /// Up to the line's end, which it does not pass.
  std::string_view rest_of_line() {
    const std::size_t start = place_;
    while (place_ < text_.size() && text_[place_] != '\n' && text_[place_] != '\r') ++place_;
    return text_.substr(start, place_ - start);
  }
  std::string_view rest() const { return text_.substr(place_); }

  [[noreturn]] void fail(const std::string& message) const {
    const auto line = 1 + std::ranges::count(text_.substr(0, place_), '\n');
    throw InputError(name_ + ", line " + std::to_string(line) + ": " +
                     std::string(trimmed(message)));
  }

 private:
  static bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

  std::string_view text_;
  std::string name_;
  std::size_t place_;
};

}  // namespace millrace::detail
