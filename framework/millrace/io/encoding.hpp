// Text as editors save it.
#pragma once

#include <string>
#include <string_view>

namespace millrace::detail {

/// Whether it begins with UTF-16's byte-order mark.
bool is_utf16(std::string_view bytes);

/// UTF-8 with no byte-order mark and with "\n" line ends, from UTF-8, from UTF-16 with its mark, or
/// else from Windows-1252, which includes Latin-1. Throws InputError; `name` is for that.
std::string decode_text(std::string_view bytes, const std::string& name);

}  // namespace millrace::detail
