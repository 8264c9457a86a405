#include <fmt/format.h>
#include <vtk_utf8.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <millrace/core/text.hpp>

namespace millrace::detail {

std::string valid_utf8(std::string_view bytes) {
  std::string text;
  utf8::replace_invalid(bytes.begin(), bytes.end(), std::back_inserter(text));
  return text;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

std::string_view trimmed(std::string_view text, std::string_view padding) {
  text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
  return text.substr(0, text.find_last_not_of(padding) + 1);
}

std::optional<double> number_in(std::string_view word) {
  if (word.starts_with('+')) word.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  const bool is_whole = error == std::errc() && end == word.data() + word.size();
  return is_whole && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::string digest_of(std::string_view text) {
  std::uint64_t digest = 0xcbf29ce484222325U;
  for (const char byte : text)
    digest = (digest ^ static_cast<unsigned char>(byte)) * 0x100000001b3U;
  return fmt::format("{:016x}", digest);
}

std::string explain_look_alike(std::string_view text) {
  constexpr const char* quote = "There is a curly quote. Use straight quotes, \" or '.";
  constexpr const char* dash = "There is a typographic dash or minus sign. Use the plain -.";
  constexpr const char* times = "There is a typographic multiplication sign. Use *.";
  constexpr const char* space = "There is a non-breaking or invisible space. Use a plain one.";
  constexpr const char* power = "There is a raised digit. Write a power as x^2.";
  constexpr const char* stray = "There is a byte that is not UTF-8. Save the file as UTF-8.";
  constexpr std::array<std::pair<std::string_view, const char*>, 18> look_alikes{
      {{"\u201C", quote},
       {"\u201D", quote},
       {"\u201E", quote},
       {"\u2018", quote},
       {"\u2019", quote},
       {"\u2212", dash},
       {"\u2013", dash},
       {"\u2014", dash},
       {"\u00D7", times},
       {"\u00B7", times},
       {"\u00A0", space},
       {"\u202F", space},
       {"\u2009", space},
       {"\u200B", space},
       {"\uFEFF", space},
       {"\u00B2", power},
       {"\u00B3", power},
       {replacement_character, stray}}};
  const auto place = [&](const auto& each) { return text.find(each.first); };
  const auto first = std::ranges::min(look_alikes, {}, place);
  return place(first) == std::string_view::npos ? "" : first.second;
}

}  // namespace millrace::detail
