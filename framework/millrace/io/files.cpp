#include <fmt/format.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <millrace/core/error.hpp>
#include <millrace/core/text.hpp>
#include <millrace/io/files.hpp>

namespace millrace {
namespace {

namespace fs = std::filesystem;

using detail::fail_to_write;

constexpr const char* temporary_extension = ".partial";

bool write_all(const fs::path& file, std::string_view text, std::ios::openmode mode) {
  std::ofstream stream(file, std::ios::binary | mode);
  stream << text;
  stream.close();
  return stream.good();
}

std::string_view advice_on_path(const fs::path& file) {
  if (file.native().find(detail::replacement_character) != std::string::npos)
    return "The path has a byte that is not UTF-8. Save the file that gives the path as UTF-8";
  return file.native().find('\\') == std::string::npos ? "Check the path"
                                                       : "Write paths with /, not with a backslash";
}

}  // namespace

std::string read_text_file(const fs::path& file) {
  constexpr std::size_t most_bytes = 16 << 20;
  const auto fail = [&](std::string_view cause) {
    throw InputError(fmt::format("cannot read {}: {}.", file.string(), cause));
  };
  std::error_code ignored;
  if (fs::is_directory(file, ignored)) fail("it is a folder. Name a file");
  std::ifstream stream(file, std::ios::binary);
  if (!stream) fail(fmt::format("{}. {}", std::strerror(errno), advice_on_path(file)));

  // Read to the end instead of asking for the size, because the file may be a pipe.
  std::string bytes;
  for (char c = 0; stream.get(c); bytes += c) {
    if (bytes.size() == most_bytes) fail("it is larger than 16 MiB, the limit for a text file");
  }
  return detail::normalized_text(bytes, file);
}

std::size_t size_of_file(const fs::path& file) {
  std::error_code error;
  const std::size_t size = fs::file_size(file, error);
  if (!error && size > 0) return size;
  throw InputError(fmt::format(
      "cannot read {}: {}.", file.string(),
      error ? fmt::format("{}. {}", error.message(), advice_on_path(file)) : "it is empty"));
}

std::string read_file(const fs::path& file) {
  std::string bytes(size_of_file(file), '\0');
  if (std::ifstream(file, std::ios::binary).read(bytes.data(), std::ssize(bytes))) return bytes;
  throw InputError(fmt::format("cannot read {}: {}.", file.string(), std::strerror(errno)));
}

std::string extension_of(const fs::path& file) {
  return detail::lower_case(file.extension().string());
}

fs::path temporary_name(const fs::path& file) { return file.string() + temporary_extension; }

void replace_file(const fs::path& file, const std::function<bool(const fs::path&)>& write) {
  const fs::path temporary = temporary_name(file);
  std::error_code error;
  errno = 0;
  bool written = false;
  try {
    written = write(temporary);
  } catch (...) {
    fs::remove(temporary, error);
    throw;
  }
  if (written) fs::rename(temporary, file, error);
  if (written && !error) return;
  const int error_number = written ? error.value() : errno;
  fs::remove(temporary, error);
  fail_to_write(file, error_number);
}

void write_text_file(const fs::path& file, std::string_view text) {
  replace_file(file, [&](const fs::path& name) { return write_all(name, text, std::ios::trunc); });
}

void append_to_file(const fs::path& file, std::string_view text) {
  std::error_code error;
  const std::uintmax_t old_size = fs::file_size(file, error);
  errno = 0;
  if (write_all(file, text, std::ios::app)) return;
  const int error_number = errno;
  if (!error) fs::resize_file(file, old_size, error);
  fail_to_write(file, error_number);
}

void detail::require_text(std::string_view bytes, const std::string& name) {
  if (bytes.find('\0') == std::string_view::npos) return;
  throw InputError(fmt::format(
      "cannot read {}: it is not UTF-8 text. Save it as UTF-8, or check that it is the right file.",
      name));
}

std::string detail::normalized_text(std::string_view bytes, const std::string& name) {
  require_text(bytes, name);
  std::string text;
  char previous = '\0';
  for (const char c : valid_utf8(without_byte_order_mark(bytes))) {
    if (c != '\n' || previous != '\r') text += c == '\r' ? '\n' : c;
    previous = c;
  }
  return text;
}

void detail::move_into_place(const fs::path& file) {
  std::error_code error;
  fs::rename(temporary_name(file), file, error);
  if (error) fail_to_write(file, error.value());
}

void detail::fail_to_write(const fs::path& file, std::string_view cause) {
  const fs::path meant =
      file.extension() == temporary_extension ? file.parent_path() / file.stem() : file;
  throw ResourceError(
      fmt::format("cannot write {}: {}. Check the free space and the permissions there.",
                  meant.string(), cause));
}

void detail::fail_to_write(const fs::path& file, int error_number) {
  fail_to_write(file, error_number == 0 ? "the write failed" : std::strerror(error_number));
}

}  // namespace millrace
