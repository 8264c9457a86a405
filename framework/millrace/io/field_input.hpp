// Reads fields from .npy, HDF5 and VTI files.
#pragma once

#include <filesystem>
#include <millrace/field/field.hpp>

namespace millrace {

/// An array in a file. Its indices are [z, y, x], without the axes that the grid lacks, and then
/// the component if there are several. `array` is the name of a VTI array or the path of an HDF5
/// dataset, and may be left out if the file has only one.
struct FieldFile {
  std::filesystem::path file;
  std::string array;
};

/// Sets the field's cells. Each rank reads only its own box. Throws InputError if the file is not
/// of the field's shape, does not hold plain numbers, or is cut short.
template <class T>
void load(Field<T>& field, const std::filesystem::path& file, const std::string& array = "");
/// The same for one component.
template <class T>
void load(Field<T>& field, int component, const std::filesystem::path& file,
          const std::string& array = "");

/// Throws what load would for a field of real numbers, as far as the file's header and size tell.
void check_field_file(const FieldFile& source, const Grid& grid, int components = 1);

}  // namespace millrace
