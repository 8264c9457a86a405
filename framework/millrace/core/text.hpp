// Small operations on text. None depends on the locale.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace millrace::detail {

/// Of the letters A to Z only.
std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text, std::string_view padding = " \t");
/// The whole word as a finite number.
std::optional<double> number_in(std::string_view word);

/// Sixteen digits, which do not change from release to release.
std::string digest_of(std::string_view text);

/// The first character that word processors put in place of a plain one, such as a curly quote: a
/// sentence that names it and one with the remedy. Empty if there is none.
std::string explain_look_alike(std::string_view text);

}  // namespace millrace::detail
