#include <fmt/format.h>
#include <iconv.h>

#include <cstdint>
#include <millrace/core/error.hpp>
#include <millrace/io/encoding.hpp>
#include <optional>

namespace millrace::detail {
namespace {

/// Empty if the bytes are not in that encoding.
std::optional<std::string> to_utf8(std::string_view bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    throw ResourceError(fmt::format("this system cannot read {}. Save files as UTF-8.", encoding));
  std::string text(3 * bytes.size(), '\0');
  char* from = const_cast<char*>(bytes.data());  // iconv only reads it
  char* to = text.data();
  std::size_t left = bytes.size();
  std::size_t room = text.size();
  iconv(converter, &from, &left, &to, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  return left == 0 ? std::optional(std::move(text)) : std::nullopt;
}

}  // namespace

bool is_utf16(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
}

std::string decode_text(std::string_view bytes, const std::string& name) {
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  std::optional<std::string> decoded = to_utf8(bytes, is_utf16(bytes) ? "UTF-16" : "UTF-8");
  if (!decoded && !is_utf16(bytes)) decoded = to_utf8(bytes, "WINDOWS-1252");
  // Another code page, which matters only if it is used outside comments.
  if (!decoded && !is_utf16(bytes)) decoded = to_utf8(bytes, "ISO-8859-1");
  if (!decoded || decoded->find('\0') != std::string::npos) {
    throw InputError(fmt::format(
        "cannot read {}: it is not UTF-8 text, nor Latin-1, nor UTF-16 with a byte-order mark. "
        "Save it as UTF-8.",
        name));
  }
  std::string text;
  text.reserve(decoded->size());
  char previous = '\0';
  for (const char c : *decoded) {
    if (c != '\n' || previous != '\r') text += c == '\r' ? '\n' : c;
    previous = c;
  }
  return text;
}

}  // namespace millrace::detail
