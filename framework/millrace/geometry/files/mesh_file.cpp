#include <vtkIdList.h>
#include <vtkNew.h>
#include <vtkPoints.h>
#include <vtkPolygon.h>

#include <millrace/core/error.hpp>
#include <millrace/geometry/files/mesh_formats.hpp>
#include <millrace/io/files.hpp>
#include <millrace/io/vtk_quiet.hpp>

namespace millrace {

void detail::add_polygon(Mesh& mesh, const std::vector<int>& corners) {
  const auto offset = [&](std::size_t i) {
    return mesh.vertices[corners[i]] - mesh.vertices[corners[0]];
  };
  // A triangle fan covers the polygon exactly if all its triangles face the same way.
  bool fan_fits = true;
  for (std::size_t i = 3; i < corners.size(); ++i)
    fan_fits &= dot(cross(offset(1), offset(2)), cross(offset(i - 1), offset(i))) > 0;
  if (!fan_fits) {
    const QuietVtk quiet;
    const vtkNew<vtkPolygon> polygon;
    const vtkNew<vtkIdList> places;
    for (std::size_t i = 0; i < corners.size(); ++i) {
      polygon->GetPointIds()->InsertNextId(static_cast<vtkIdType>(i));
      polygon->GetPoints()->InsertNextPoint(offset(i).entries);
    }
    // This is the one form of Triangulate that all of VTK 9 has.
    const vtkNew<vtkPoints> unused;
    if (polygon->Triangulate(0, places, unused) != 0 && places->GetNumberOfIds() > 0) {
      const auto corner = [&](vtkIdType i) { return corners[places->GetId(i)]; };
      for (vtkIdType i = 0; i + 2 < places->GetNumberOfIds(); i += 3)
        mesh.triangles.push_back({corner(i), corner(i + 1), corner(i + 2)});
      return;
    }
  }
  for (std::size_t i = 2; i < corners.size(); ++i)
    mesh.triangles.push_back({corners[0], corners[i - 1], corners[i]});
}

Mesh read_mesh(const std::filesystem::path& file) {
  const std::string extension = extension_of(file);
  if (extension == ".stl") return parse_stl(read_file(file), file);
  if (extension != ".obj" && extension != ".ply")
    throw InputError(file.string() + " is no .stl, .obj or .ply file. Export it as one of those.");
  Mesh mesh = (extension == ".obj" ? detail::parse_obj : detail::parse_ply)(read_file(file), file);
  if (mesh.triangles.empty())
    throw InputError(file.string() + " holds no faces. Check its extension, or export it again.");
  return mesh;
}

}  // namespace millrace
