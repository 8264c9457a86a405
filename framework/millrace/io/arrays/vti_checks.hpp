// Finds the damage in a VTK image file that VTK's reader does not report.
#pragma once

#include <iosfwd>

class vtkXMLImageDataReader;

namespace millrace::detail {

/// Whether each array has a value for every point or cell of the whole image. Where values are
/// missing, VTK makes them up or crashes. `reader` has read the header of `file`.
bool has_all_values(vtkXMLImageDataReader& reader, std::istream& file);

}  // namespace millrace::detail
