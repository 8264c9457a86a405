#include <vtkIdList.h>
#include <vtkNew.h>
#include <vtkPoints.h>
#include <vtkPolygon.h>

#include <fstream>
#include <map>
#include <millrace/core/device.hpp>
#include <millrace/core/error.hpp>
#include <millrace/geometry/files/mesh_formats.hpp>
#include <millrace/io/byte_reader.hpp>
#include <millrace/io/files.hpp>
#include <millrace/io/foreign_formats.hpp>
#include <millrace/io/vtk_quiet.hpp>

namespace millrace {
namespace {

std::string read_gzip_file(const std::filesystem::path& file) {
  // The text may be copied twice as it grows, and the mesh takes memory too.
  const std::size_t most_bytes = Device::cpu().free_memory() / 4;
  detail::ByteReader reader(file, 0, true);
  std::string bytes;
  std::string part(1 << 20, '\0');
  while (const std::size_t count = reader.read(part)) {
    if (bytes.size() + count > most_bytes)
      throw InputError(file.string() +
                       " is too big to unpack in the memory that is free. Coarsen the mesh.");
    bytes.append(part, 0, count);
  }
  return bytes;
}

}  // namespace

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

void detail::add_strip(Mesh& mesh, const std::vector<int>& corners) {
  for (std::size_t i = 2; i < corners.size(); ++i)
    mesh.triangles.push_back({corners[i - 2 + i % 2], corners[i - 1 - i % 2], corners[i]});
}

Mesh read_mesh(const std::filesystem::path& file) {
  static const std::map<std::string, Mesh (*)(std::string_view, const std::string&)> parsers{
      {".stl", parse_stl},         {".stla", parse_stl},        {".stlb", parse_stl},
      {".obj", detail::parse_obj}, {".ply", detail::parse_ply}, {".vtp", detail::parse_vtp}};
  const auto parser = parsers.find(extension_of(extension_of(file) == ".gz" ? file.stem() : file));
  // A browser may unpack a file and leave its name, so the name does not decide.
  std::string start(3, ' ');
  std::ifstream(file, std::ios::binary).read(start.data(), 3);
  const bool is_packed = start == "\x1F\x8B\x08";
  const auto read = [&] {
    if (parser == parsers.end())
      throw InputError(file.string() +
                       " is no .stl, .obj, .ply or .vtp file. Export it as one of those.");
    Mesh mesh = parser->second(is_packed ? read_gzip_file(file) : read_file(file), file);
    if (!mesh.triangles.empty()) return mesh;
    throw InputError(
        file.string() +
        (mesh.vertices.empty()
             ? " holds no faces. Check its extension, or export it again."
             : " holds points or curves, and no faces. Make a surface of it, as MeshLab can."));
  };
  return is_packed && parser != parsers.end() ? read() : detail::read_or_name_format(file, read);
}

}  // namespace millrace
