// The formats that list vertices and polygons. VTK's readers for OBJ and PLY are not used: they
// round to single precision, drop the faces of an OBJ file that lack normals if others have them,
// and crash on a PLY file that is damaged or only lacks its last line end.
#pragma once

#include <millrace/geometry/mesh.hpp>

namespace millrace::detail {

/// The parsers throw InputError. `name` is for messages.
Mesh parse_obj(std::string_view text, const std::string& name);
Mesh parse_ply(std::string_view bytes, const std::string& name);
Mesh parse_vtp(std::string_view text, const std::string& name);

inline constexpr std::size_t most_corners = 2000;
/// Adds triangles that cover a polygon of the mesh's vertices.
void add_polygon(Mesh& mesh, const std::vector<int>& corners);
/// Adds a triangle for each three corners in a row.
void add_strip(Mesh& mesh, const std::vector<int>& corners);

}  // namespace millrace::detail
