// Whole files in and out, with errors that name them.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace millrace {

/// Up to 16 MiB of UTF-8, UTF-16 or Latin-1, as UTF-8 without a byte-order mark and with "\n" line
/// ends. Throws InputError.
std::string read_text_file(const std::filesystem::path& file);

/// All the bytes of a file that is not empty, and their number. These throw InputError.
std::string read_file(const std::filesystem::path& file);
std::size_t size_of_file(const std::filesystem::path& file);
/// With its dot, and in lower case.
std::string extension_of(const std::filesystem::path& file);

/// Has `write` make the file under a temporary name, and renames it if that returns true. A reader
/// never sees half a file, and a failure leaves the old one. Throws ResourceError.
void replace_file(const std::filesystem::path& file,
                  const std::function<bool(const std::filesystem::path& temporary)>& write);

void write_text_file(const std::filesystem::path& file, std::string_view text);
/// Adds all of `text` or, after a ResourceError, none of it.
void append_to_file(const std::filesystem::path& file, std::string_view text);

/// The name under which replace_file writes `file`.
std::filesystem::path temporary_name(const std::filesystem::path& file);

namespace detail {

/// Gives the file that has the temporary name its own.
void move_into_place(const std::filesystem::path& file);

/// These throw ResourceError.
[[noreturn]] void fail_to_write(const std::filesystem::path& file, std::string_view cause);
[[noreturn]] void fail_to_write(const std::filesystem::path& file, int error_number);

}  // namespace detail
}  // namespace millrace
