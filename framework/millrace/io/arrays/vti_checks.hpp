// Finds the damage in a VTK XML file that VTK's reader does not report.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <string_view>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): VTK chose them
class vtkXMLDataElement;
class vtkXMLDataParser;
class vtkXMLImageDataReader;
// NOLINTEND(readability-identifier-naming)

namespace millrace::detail {

std::vector<vtkXMLDataElement*> children_named(vtkXMLDataElement* parent, std::string_view name);

/// Reads values of an array in its own type, and returns whether all were there.
bool read_xml_values(vtkXMLDataParser& parser, vtkXMLDataElement& array, std::size_t first,
                     std::size_t count, void* values);
/// Whether an array of numbers reaches as far as `index`.
bool has_value_at(vtkXMLDataParser& parser, vtkXMLDataElement& array, double index);

/// Whether each array has a value for every point or cell of the whole image. Where values are
/// missing, VTK makes them up or crashes. `reader` has read the header of `file`.
bool has_all_values(vtkXMLImageDataReader& reader, std::istream& file);

}  // namespace millrace::detail
