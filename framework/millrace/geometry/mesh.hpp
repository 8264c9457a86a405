// Triangle meshes: reading, placing and repairing them.
#pragma once

#include <filesystem>
#include <millrace/geometry/shape.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

struct Mesh {
  /// Indices of vertices. After mend(), they run anticlockwise as seen from outside.
  using Triangle = Vec<int, 3>;

  std::vector<Vec3> vertices;
  std::vector<Triangle> triangles;

  /// The bounding box of the vertices that triangles use.
  Bounds bounds() const;
  /// The signed volume that the triangles enclose. Where shells overlap, it counts twice.
  double volume() const;

  void scale(double factor);
  /// Rotates about the fixed x, y and z axes in turn, by right-handed angles in degrees.
  void rotate(const Vec3& degrees);
  void translate(const Vec3& offset);
  /// Scales the mesh to the largest size that fits in `target` along the first `dimensions` axes.
  /// It then rests on the lower face of the last of those axes, and is centred along the others.
  void fit(const Bounds& target, int dimensions = 3);
};

/// Reads an STL, OBJ, PLY or VTP file, chosen by its extension, which .gz may follow. Throws
/// InputError.
Mesh read_mesh(const std::filesystem::path& file);
/// Parses a binary or ASCII STL file from memory. `name` is for messages.
Mesh parse_stl(std::string_view bytes, const std::string& name);

/// A gap in a surface.
struct Hole {
  Vec3 center;
  double width;            ///< the diagonal of its bounds
  int middle_vertex = -1;  ///< the corner that all triangles of its lid share
};

/// Repairs a mesh into a watertight surface. It welds vertices that differ by round-off, orients
/// the triangles outwards and caps each hole. Returns the holes, widest first, without the cracks
/// that have no area.
std::vector<Hole> mend(Mesh& mesh);

/// Makes a solid from a mesh, which it repairs first; the shape's warnings list any holes. Shells
/// that overlap form one solid. A 2-D grid sees the cross-section at z = 0 or, if that misses the
/// mesh, the one at half its height. For `levels`, see make_formula_shape.
ShapePtr make_mesh_shape(Mesh mesh, const Grid& grid, std::optional<Vec3> center = {},
                         int levels = 0);

/// An open or a flat end of a mesh that holds fluid.
struct VesselEnd {
  Vec3 center;
  Vec3 normal;        ///< points into the mesh
  double radius;      ///< of the circle that holds the end
  double unevenness;  ///< how far the end reaches along the normal
  double area;
};

/// The ends, largest first, without those far smaller than a cell. `solid` is the mesh's shape.
std::vector<VesselEnd> vessel_ends(Mesh mesh, const Shape& solid, double spacing);

}  // namespace millrace
