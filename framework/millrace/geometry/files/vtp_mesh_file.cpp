// Reads the surface in a VTK PolyData file (.vtp). VTK's parser decodes the arrays. Its reader is
// used only for the header, since it trusts the counts and offsets of a damaged file.
#include <vtkDataArray.h>
#include <vtkSmartPointer.h>
#include <vtkXMLDataElement.h>
#include <vtkXMLDataParser.h>
#include <vtkXMLPolyDataReader.h>

#include <algorithm>
#include <cmath>
#include <millrace/core/error.hpp>
#include <millrace/geometry/files/mesh_formats.hpp>
#include <millrace/io/arrays/vti_checks.hpp>
#include <millrace/io/vtk_quiet.hpp>
#include <sstream>

namespace millrace::detail {
namespace {

class VtpParser {
 public:
  VtpParser(std::string_view text, std::string name)
      : name_(std::move(name)), stream_(std::string(text)) {
    // VTK's parser stops at appended data, so it would not notice that the end is missing.
    require(text.substr(text.size() - std::min<std::size_t>(text.size(), 256)).find("</VTKFile>") !=
            std::string_view::npos);
    for (const std::string_view kind : {"UnstructuredGrid", "ImageData", "StructuredGrid"}) {
      if (text.substr(0, 1000).find("type=\"" + std::string(kind)) != std::string_view::npos)
        throw InputError(name_ + " holds a VTK " + std::string(kind) +
                         ". In ParaView, apply Extract Surface, and save that as .vtp.");
    }
    // Deflate compresses by a factor of 1,032 at most.
    most_values_ = 1032.0 * static_cast<double>(text.size());
    reader_->ReadFromInputStringOn();
    reader_->SetInputString(std::string(text));
    reader_->UpdateInformation();
    require(reader_->GetXMLParser() != nullptr);
  }
  ~VtpParser() { reader_->GetXMLParser()->SetStream(nullptr); }
  VtpParser(const VtpParser&) = delete;
  VtpParser& operator=(const VtpParser&) = delete;

  Mesh parse() {
    vtkXMLDataParser& parser = *reader_->GetXMLParser();
    parser.SetStream(&stream_);
    for (vtkXMLDataElement* const piece :
         children_named(parser.GetRootElement()->FindNestedElementWithName("PolyData"), "Piece")) {
      const auto first = static_cast<int>(mesh_.vertices.size());
      const std::vector<double> points =
          values_of(*piece, "Points", "", 3 * count_of(*piece, "NumberOfPoints"));
      for (std::size_t i = 0; i + 2 < points.size(); i += 3) {
        mesh_.vertices.push_back({points[i], points[i + 1], points[i + 2]});
        if (!std::isfinite(norm(mesh_.vertices.back()))) fail();
      }
      add_cells(*piece, "Polys", first, add_polygon);
      add_cells(*piece, "Strips", first, add_strip);
    }
    return std::move(mesh_);
  }

 private:
  [[noreturn]] void fail() const {
    throw InputError(name_ + " is cut short, is damaged or is no VTP file. Export it again.");
  }
  void require(bool is_sound) const {
    if (!is_sound || errors_.any()) fail();
  }

  static double count_of(vtkXMLDataElement& piece, const std::string& attribute) {
    double count = 0;
    piece.GetScalarAttribute(attribute.c_str(), count);
    return count;
  }

  /// An empty `name` stands for the group's first array.
  std::vector<double> values_of(vtkXMLDataElement& piece, const std::string& group,
                                std::string_view name, double count) {
    if (count == 0) return {};
    const auto arrays = children_named(piece.FindNestedElementWithName(group.c_str()), "DataArray");
    const auto array = std::ranges::find_if(arrays, [&](vtkXMLDataElement* each) {
      return name.empty() ||
             (each->GetAttribute("Name") != nullptr && each->GetAttribute("Name") == name);
    });
    int type = 0;
    require(count > 0 && count <= most_values_ && array != arrays.end() &&
            (*array)->GetWordTypeAttribute("type", type) != 0 && type != VTK_BIT &&
            type != VTK_STRING && has_value_at(*reader_->GetXMLParser(), **array, count - 1));
    const auto typed = vtk::TakeSmartPointer(vtkDataArray::CreateDataArray(type));
    const auto size = static_cast<vtkIdType>(count);
    typed->SetNumberOfTuples(size);
    require(read_xml_values(*reader_->GetXMLParser(), **array, 0, size, typed->GetVoidPointer(0)));
    std::vector<double> values(size);
    for (vtkIdType i = 0; i < size; ++i) values[i] = typed->GetComponent(i, 0);
    return values;
  }

  void add_cells(vtkXMLDataElement& piece, const std::string& group, int first_vertex,
                 void (*add)(Mesh&, const std::vector<int>&)) {
    const std::vector<double> ends =
        values_of(piece, group, "offsets", count_of(piece, "NumberOf" + group));
    if (ends.empty()) return;
    const std::vector<double> indices = values_of(piece, group, "connectivity", ends.back());
    std::size_t next = 0;
    for (const double end : ends) {
      if (!(end >= static_cast<double>(next) && end <= static_cast<double>(indices.size()))) fail();
      std::vector<int> corners;
      for (; static_cast<double>(next) < end; ++next) {
        if (!(indices[next] >= 0 &&
              first_vertex + indices[next] < static_cast<double>(mesh_.vertices.size())))
          fail();
        corners.push_back(first_vertex + static_cast<int>(indices[next]));
      }
      if (group == "Polys" && corners.size() > most_corners)
        throw InputError(name_ +
                         " has a face with too many corners. In ParaView, apply Triangulate.");
      add(mesh_, corners);
    }
  }

  std::string name_;
  std::istringstream stream_;
  double most_values_ = 0;
  VtkErrors errors_;
  vtkNew<vtkXMLPolyDataReader> reader_;
  Mesh mesh_;
};

}  // namespace

Mesh parse_vtp(std::string_view text, const std::string& name) {
  return VtpParser(text, name).parse();
}

}  // namespace millrace::detail
