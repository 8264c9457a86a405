// Recognises files that are sound, but in a format that the reader at hand does not take.
#pragma once

#include <filesystem>
#include <millrace/core/error.hpp>

namespace millrace::detail {

/// Throws an InputError that names the format and how to convert it, if the file's first bytes or
/// its extension show a format that Millrace does not read under that name.
void refuse_foreign_format(const std::filesystem::path& file);

/// Returns read(). If that fails, a foreign format is the better explanation. It is looked for
/// only then, since a binary STL file may begin with anything.
template <class Read>
auto read_or_name_format(const std::filesystem::path& file, const Read& read) {
  try {
    return read();
  } catch (const InputError&) {
    refuse_foreign_format(file);
    throw;
  }
}

}  // namespace millrace::detail
