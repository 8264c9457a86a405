#include <vtkXMLDataElement.h>
#include <vtkXMLDataParser.h>
#include <vtkXMLImageDataReader.h>
#include <vtksys/Base64.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <limits>
#include <millrace/io/arrays/vti_checks.hpp>
#include <string_view>
#include <vector>

namespace millrace::detail {
namespace {

double places_in(vtkXMLDataElement& element, const char* extent, bool counts_points) {
  std::array<double, 6> ends{};
  if (element.GetVectorAttribute(extent, 6, ends.data()) != 6) return 0;
  double count = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double cells = ends.at(2 * axis + 1) - ends.at(2 * axis);
    count *= cells < 0 ? 0 : counts_points ? cells + 1 : std::max(cells, 1.0);
  }
  return count;
}

double base64_bytes(vtkXMLDataElement& array, std::istream& file) {
  file.clear();
  file.seekg(array.GetXMLByteIndex()).ignore(std::numeric_limits<std::streamsize>::max(), '>');
  double digits = 0;
  for (std::istreambuf_iterator<char> c(file), end; c != end && *c != '<'; ++c)
    digits += *c > ' ' && *c != '=' ? 1 : 0;
  return 0.75 * digits;
}

bool has_last_value(vtkXMLDataParser& parser, vtkXMLDataElement& array, double places) {
  int type = 0;
  if (array.GetWordTypeAttribute("type", type) == 0) return false;
  if (places == 0 || type == VTK_BIT || type == VTK_STRING) return true;
  double components = 1;
  array.GetScalarAttribute("NumberOfComponents", components);
  return has_value_at(parser, array, places * components - 1);
}

bool is_inline_base64(vtkXMLDataElement& array) {
  const char* const format = array.GetAttribute("format");
  return format != nullptr && std::string_view(format) == "binary" &&
         array.GetAttribute("offset") == nullptr;
}

/// VTK allocates and clears a list for as many compressed blocks as an array's first number claims.
bool has_room_for_blocks(vtkXMLDataParser& parser, vtkXMLDataElement& array) {
  const auto is = [](vtkXMLDataElement* element, const char* name, std::string_view value) {
    return element != nullptr && element->GetAttribute(name) != nullptr &&
           element->GetAttribute(name) == value;
  };
  vtkXMLDataElement* const root = parser.GetRootElement();
  vtkTypeInt64 offset = 0;
  const bool is_appended = array.GetScalarAttribute("offset", offset) != 0;
  if (parser.GetCompressor() == nullptr || (!is_appended && !is_inline_base64(array))) return true;
  std::istream& file = *parser.GetStream();
  file.clear();
  const auto file_bytes = static_cast<double>(file.seekg(0, std::ios::end).tellg());
  if (offset < 0 || static_cast<double>(offset) > file_bytes) return false;
  if (is_appended) {
    file.seekg(parser.GetAppendedDataPosition() + offset);
  } else {
    file.seekg(array.GetXMLByteIndex()).ignore(std::numeric_limits<std::streamsize>::max(), '>') >>
        std::ws;
  }
  std::array<unsigned char, 12> bytes{};
  file.read(reinterpret_cast<char*>(bytes.data()), bytes.size());
  file.clear();
  if (!is_appended || !is(root->FindNestedElementWithName("AppendedData"), "encoding", "raw"))
    vtksysBase64_Decode(std::array(bytes).data(), 0, bytes.data(), bytes.size());
  const int size = is(root, "header_type", "UInt64") ? 8 : 4;
  double blocks = 0;
  for (int i = 0; i < size; ++i)
    blocks = 256 * blocks + bytes.at(is(root, "byte_order", "BigEndian") ? i : size - 1 - i);
  return blocks <= file_bytes;
}

}  // namespace

std::vector<vtkXMLDataElement*> children_named(vtkXMLDataElement* parent, std::string_view name) {
  std::vector<vtkXMLDataElement*> children;
  for (int i = 0; parent != nullptr && i < parent->GetNumberOfNestedElements(); ++i) {
    if (parent->GetNestedElement(i)->GetName() == name)
      children.push_back(parent->GetNestedElement(i));
  }
  return children;
}

bool read_xml_values(vtkXMLDataParser& parser, vtkXMLDataElement& array, std::size_t first,
                     std::size_t count, void* values) {
  int type = 0;
  array.GetWordTypeAttribute("type", type);
  if (vtkTypeInt64 offset = 0; array.GetScalarAttribute("offset", offset) != 0)
    return parser.ReadAppendedData(offset, values, first, count, type) == count;
  return parser.ReadInlineData(&array, is_inline_base64(array) ? 0 : 1, values, first, count,
                               type) == count;
}

bool has_value_at(vtkXMLDataParser& parser, vtkXMLDataElement& array, double index) {
  int type = 0;
  if (!(index >= 0 && index < 0x1p53) || array.GetWordTypeAttribute("type", type) == 0)
    return false;
  // VTK seeks within base64 by counting characters, and would read on past the element's end.
  constexpr double least_header_bytes = 4;
  const double bytes =
      least_header_bytes + (index + 1) * static_cast<double>(parser.GetWordTypeSize(type));
  if (is_inline_base64(array) && parser.GetCompressor() == nullptr &&
      base64_bytes(array, *parser.GetStream()) < bytes)
    return false;
  if (!has_room_for_blocks(parser, array)) return false;
  vtkTypeUInt64 value = 0;
  return read_xml_values(parser, array, static_cast<std::size_t>(index), 1, &value);
}

bool has_all_values(vtkXMLImageDataReader& reader, std::istream& file) {
  vtkXMLDataParser& parser = *reader.GetXMLParser();
  vtkXMLDataElement* const image = parser.GetRootElement()->FindNestedElementWithName("ImageData");
  if (image == nullptr) return false;
  parser.SetStream(&file);
  bool is_whole = true;
  for (const bool on_points : {true, false}) {
    double covered = 0;
    for (vtkXMLDataElement* const piece : children_named(image, "Piece")) {
      const double places = places_in(*piece, "Extent", on_points);
      const auto arrays = children_named(
          piece->FindNestedElementWithName(on_points ? "PointData" : "CellData"), "DataArray");
      for (vtkXMLDataElement* const array : arrays)
        is_whole = is_whole && has_last_value(parser, *array, places);
      covered += arrays.empty() ? 0 : places;
    }
    is_whole &= covered == 0 || covered >= places_in(*image, "WholeExtent", on_points);
  }
  parser.SetStream(nullptr);
  return is_whole;
}

}  // namespace millrace::detail
