#include <vtkCellArray.h>
#include <vtkNew.h>
#include <vtkPoints.h>
#include <vtkPolyData.h>
#include <vtkXMLPolyDataWriter.h>

#include <millrace/io/files.hpp>
#include <regex>

#include "support/meshes.hpp"
#include "support/testing.hpp"

namespace millrace::test {
namespace {

const Mesh sample_box = box_mesh({1, 2, 3}, {3, 5, 7});

std::string as_obj() {
  std::string text = "# a box\nmtllib none.mtl\no box\nvn 0 0 1\n";
  for (const Vec3& vertex : sample_box.vertices)
    text += fmt::format("v {}\n", fmt::join(vertex.entries, " "));
  for (const auto& face : box_faces)
    text += fmt::format("f {}//1 {}//1 {}//1 {}//1\n", face[0] + 1, face[1] + 1, face[2] + 1,
                        face[3] + 1);
  return text;
}

std::string as_ply(bool is_binary) {
  std::string bytes = fmt::format(
      "ply\nformat {} 1.0\ncomment a box\nelement vertex 8\nproperty float x\nproperty float y\n"
      "property float z\nelement face 6\nproperty list uchar int vertex_indices\nend_header\n",
      is_binary ? "binary_little_endian" : "ascii");
  for (const Vec3& vertex : sample_box.vertices) {
    if (is_binary) append_bytes(bytes, convert<float, 3>(vertex));
    if (!is_binary) bytes += fmt::format("{}\n", fmt::join(vertex.entries, " "));
  }
  for (const auto& face : box_faces) {
    if (is_binary) append_bytes(bytes += '\4', face);
    if (!is_binary) bytes += fmt::format("4 {}\n", fmt::join(face, " "));
  }
  return bytes;
}

std::string replaced(const std::string& text, const char* pattern, const char* replacement) {
  return std::regex_replace(text, std::regex(pattern), replacement);
}

Mesh read(const std::string& name, const std::string& bytes) {
  const ScratchFolder folder;
  write_text_file(folder / name, bytes);
  return read_mesh(folder / name);
}

TEST(MeshFiles, EachFormatAndQuirkGivesTheSameSolid) {
  const std::string text = as_text_stl(sample_box);
  const std::vector<std::pair<std::string, std::string>> files{
      {"a.stl", text},
      {"A.STL", "\xEF\xBB\xBF " + replaced(replaced(text, "\n", "\r\n"), "vertex", "\tVerTex")},
      {"a.stl", replaced(text, "endsolid", "solid")},
      {"a.stl", replaced(text, "normal 0", "normal -1.#IND")},
      {"a.stl", as_binary_stl(sample_box)},
      {"a.stl", as_binary_stl(sample_box) + "\n"},
      {"a.stlb", as_binary_stl(sample_box).replace(80, 1, 1, '\0')},
      {"a.stl", replaced(text, "(solid.*\n)(\\s*facet)", "$1color 0.5 0.5 0.5\n$2")},
      {"a.stl", text + '\0'},
      {"a.stl", text.substr(0, text.find("endsolid"))},
      {"a.obj", as_obj()},
      {"a.obj", replaced(as_obj(), "(v [13]) ", "# C:\\parts\\\n$1\\\r\n")},
      {"a.ply", replaced(as_ply(false), "\n(4 .*)", "\n$1 9 1 1")},
      {"a.ply", replaced(replaced(as_ply(false),
                                  "(element vertex[^]*)(element face[^]*)(end_header)", "$2$1$3"),
                         "(end_header\n)((?:[13] .*\n)+)([^]*)", "$1$3$2")},
      {"a.obj", replaced(as_obj(), "\n", "\r\n")},
      {"a.obj", "\xEF\xBB\xBF" +
                    as_obj().substr(as_obj().find("v 1"), as_obj().size()).insert(8, "vn 0 0 1\n")},
      {"a.obj", replaced(as_obj(), "([1-4])//1", "$1")},
      {"a.obj", replaced(as_obj(), "f 1//1 ", "f -8 \\\n")},
      {"a.ply", replaced(replaced(as_ply(false), "header\n", "header\n\n"), "\n$", "")},
      {"a.ply", as_ply(false)},
      {"a.ply", replaced(as_ply(false), "\n4 ", " 4\n")},
      {"a.stl.gz", text},
      {"a.obj", "g side \\\n v\n" + as_obj()},
      {"a.ply", replaced(as_ply(false), "\n", "\r\n")},
      {"a.ply", as_ply(true)}};
  for (const auto& [name, bytes] : files) {
    Mesh mesh = read(name, bytes);
    EXPECT_THAT(mend(mesh), testing::IsEmpty()) << bytes;
    EXPECT_DOUBLE_EQ(mesh.volume(), 24) << bytes;
  }
}

TEST(MeshFiles, TheSamplesAreUnitCubes) {
  const auto samples =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / "../fixtures/files/meshes";
  for (const char* const name : {"cube.ply", "cube.stl.gz", "cube.stlb", "cube.vtp"}) {
    Mesh mesh = read_mesh(samples / name);
    EXPECT_THAT(mend(mesh), testing::IsEmpty()) << name;
    EXPECT_DOUBLE_EQ(mesh.volume(), 1) << name;
    const std::string bytes = read_file(samples / name);
    EXPECT_THAT(error_of([&] { read(name, bytes.substr(0, bytes.size() - 40)); }),
                HasSubstr("cut short"))
        << name;
  }
}

TEST(MeshFiles, VtpFilesOfEachEncodingHoldPolygonsOrStrips) {
  const vtkNew<vtkPoints> points;
  for (const Vec3& vertex : sample_box.vertices) points->InsertNextPoint(vertex.entries);
  const vtkNew<vtkCellArray> polygons;
  const vtkNew<vtkCellArray> strips;
  for (const auto& face : box_faces) {
    if (polygons->GetNumberOfCells() < 3) {
      polygons->InsertNextCell({face[0], face[1], face[2], face[3]});
    } else {
      strips->InsertNextCell({face[0], face[1], face[3], face[2]});
    }
  }
  const vtkNew<vtkPolyData> surface;
  surface->SetPoints(points);
  surface->SetPolys(polygons);
  surface->SetStrips(strips);
  const ScratchFolder folder;
  for (const int mode : {vtkXMLWriter::Ascii, vtkXMLWriter::Binary, vtkXMLWriter::Appended}) {
    for (const int compressor : {vtkXMLWriter::NONE, vtkXMLWriter::ZLIB}) {
      const vtkNew<vtkXMLPolyDataWriter> writer;
      writer->SetInputData(surface);
      writer->SetDataMode(mode);
      writer->SetCompressorType(compressor);
      writer->SetFileName((folder / "a.vtp").c_str());
      writer->Write();
      EXPECT_DOUBLE_EQ(read_mesh(folder / "a.vtp").volume(), 24) << mode << " " << compressor;
    }
  }
}

TEST(MeshFiles, AConcavePolygonKeepsItsNotchAndCoordinatesTheirDigits) {
  const Mesh mesh = read("a.obj",
                         "v 2 1 5400000.2\nv 1 1 5400000.2\nv 1 2 5400000.2\nv 0 2 5400000.2\nv 0 "
                         "0 5400000.2\nv 2 0 5400000.2\nf 1 2 3 4 5 6\n");
  double area = 0;
  for (const Mesh::Triangle& each : mesh.triangles) {
    const auto corner = [&](int i) { return mesh.vertices[each[i]]; };
    area += norm(cross(corner(1) - corner(0), corner(2) - corner(0))) / 2;
  }
  EXPECT_EQ(area, 3);
  EXPECT_EQ(mesh.bounds().lower[2], 5400000.2);
}

TEST(MeshFiles, OneThatIsCutShortAnywhereIsRefusedOrSeenToBeOpen) {
  for (const auto& [name, bytes] :
       {std::pair("a.stl", as_text_stl(sample_box)), std::pair("a.stl", as_binary_stl(sample_box)),
        std::pair("a.ply", as_ply(false)), std::pair("a.ply", as_ply(true)),
        std::pair("a.obj", as_obj())}) {
    for (std::size_t size = 0; size + 7 < std::min(bytes.size(), bytes.find("endsolid"));
         size += 3) {
      try {
        Mesh mesh = read(name, bytes.substr(0, size));
        EXPECT_STREQ(name, "a.obj") << "only that format has no count and no end mark: " << size;
        EXPECT_FALSE(mend(mesh).empty()) << size;
      } catch (const InputError& error) {
        EXPECT_THAT(error.what(), HasSubstr(name));
      }
    }
  }
}

TEST(MeshFiles, LiesAndWrongLabelsAreRefused) {
  const auto error = [](const std::string& name, const std::string& bytes) {
    return error_of([&] { read(name, bytes); });
  };
  EXPECT_THAT(error("a.stl", as_binary_stl(sample_box).replace(80, 4, "\xff\xff\xff\x7f")),
              HasSubstr("claims 2147483647 triangles, and it holds 12"));
  EXPECT_THAT(error("a.ply", replaced(as_ply(false), "vertex 8", "vertex 2000000000")),
              HasSubstr("claims"));
  EXPECT_THAT(error("a.ply", replaced(as_ply(false), "4 0 4", "4 0 44")), HasSubstr("vertex"));
  EXPECT_THAT(error("a.ply", replaced(as_ply(false), "float x", "float u")), HasSubstr("lacks"));
  EXPECT_THAT(error("a.stl", as_binary_stl(sample_box).replace(80, 1, "\x06")),
              HasSubstr("claims 6"));
  EXPECT_THAT(error("a.stl", as_text_stl(sample_box) + "solid second\n"), HasSubstr("cut short"));
  EXPECT_THAT(error("a.ply", replaced(as_ply(false), "face 6", "face 5")),
              HasSubstr("more than its header"));
  EXPECT_THAT(error("a.ply", replaced(as_ply(false), "\n1 2 3", "\n1 2")),
              HasSubstr("line 11: this row has fewer"));
  EXPECT_THAT(error("a.obj", as_obj() + "f 1 2 99\n"), HasSubstr("line 19"));
  EXPECT_THAT(error("a.stl", replaced(as_text_stl(sample_box), "vertex 3", "vertex 3,5")),
              HasSubstr("comma"));
  const std::vector<std::pair<std::string, std::string>> files{{"a.stl", as_text_stl(sample_box)},
                                                               {"a.stl", as_binary_stl(sample_box)},
                                                               {"a.obj", as_obj()},
                                                               {"a.ply", as_ply(false)},
                                                               {"a.ply", as_ply(true)}};
  for (const auto& [name, bytes] : files) {
    for (const char* const label : {"a.stl", "a.obj", "a.ply", "a.step"}) {
      if (label == name) continue;
      EXPECT_THAT(error(label, bytes), HasSubstr(label)) << name;
    }
  }
}

}  // namespace
}  // namespace millrace::test
