// Reads voxels from a VTK image file (.vti).
#include <vtkCellData.h>
#include <vtkDataArray.h>
#include <vtkImageData.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkXMLDataElement.h>
#include <vtkXMLDataParser.h>
#include <vtkXMLImageDataReader.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <millrace/core/error.hpp>
#include <millrace/geometry/voxels.hpp>
#include <millrace/io/arrays/vti_checks.hpp>
#include <millrace/io/vtk_quiet.hpp>
#include <sstream>

namespace millrace {
namespace {

/// The array that is marked as the scalars, or else the first array.
vtkDataArray* main_array(vtkDataSetAttributes& data) {
  return data.GetScalars() != nullptr ? data.GetScalars() : data.GetArray(0);
}

/// What the XML elements of a file claim. VTK allocates for these sizes before it reads any values,
/// and makes up the values that the pieces lack, so the claims are checked first.
struct VtiClaims {
  double whole_points = 0;
  double piece_points = 0;
  double field_tuples = 0;
  double most_components = 1;
  bool has_turned_axes = false;

  void add(vtkXMLDataElement& element) {
    whole_points += points_in(element, "WholeExtent");
    piece_points += points_in(element, "Extent");
    double count = 0;
    if (element.GetScalarAttribute("NumberOfTuples", count) != 0) field_tuples += std::abs(count);
    if (element.GetScalarAttribute("NumberOfComponents", count) != 0)
      most_components = std::max(most_components, count);
    if (element.GetAttribute("Direction") != nullptr) {
      std::array<double, 9> direction{};
      element.GetVectorAttribute("Direction", 9, direction.data());
      has_turned_axes |= direction != std::array<double, 9>{1, 0, 0, 0, 1, 0, 0, 0, 1};
    }
    for (int i = 0; i < element.GetNumberOfNestedElements(); ++i) add(*element.GetNestedElement(i));
  }

  bool fit_in(std::size_t file_bytes) const {
    // Deflate compresses by a factor of 1,032 at most. The margin covers arrays of few components.
    const double most_values = 2000.0 * static_cast<double>(file_bytes);
    const double values =
        (whole_points + field_tuples) * (most_components > 16 ? most_components : 1);
    return whole_points >= 1 && piece_points >= whole_points && values <= most_values;
  }

  static double points_in(vtkXMLDataElement& element, const char* extent) {
    std::array<double, 6> ends{};
    if (element.GetVectorAttribute(extent, 6, ends.data()) != 6) return 0;
    return (ends[1] - ends[0] + 1) * (ends[3] - ends[2] + 1) * (ends[5] - ends[4] + 1);
  }
};

/// Empty if the text is not XML, or is cut short.
std::optional<VtiClaims> claims_of(std::string_view text) {
  // The parser stops at appended data, so it would not notice that the end is missing.
  const std::string_view end = text.substr(text.size() - std::min<std::size_t>(text.size(), 256));
  if (end.find("</VTKFile>") == std::string_view::npos) return std::nullopt;
  std::istringstream stream{std::string(text)};
  const vtkNew<vtkXMLDataParser> parser;
  parser->SetStream(&stream);
  parser->SetIgnoreCharacterData(1);
  if (parser->Parse() == 0) return std::nullopt;
  VtiClaims claims;
  claims.add(*parser->GetRootElement());
  return claims;
}

}  // namespace

Voxels parse_vti(std::string_view text, const std::string& name, const SolidRange& range) {
  const auto fail = [&] {
    throw InputError(name + " is cut short, is damaged or is no VTI file. Export it again.");
  };
  const detail::VtkErrors errors;
  const std::optional<VtiClaims> claims = claims_of(text);
  if (!claims || !claims->fit_in(text.size())) fail();
  if (claims->has_turned_axes)
    throw InputError(name + ": its axes are turned or mirrored. Resample it along x, y and z.");
  const vtkNew<vtkXMLImageDataReader> reader;
  reader->ReadFromInputStringOn();
  reader->SetInputString(std::string(text));
  reader->UpdateInformation();
  std::istringstream stream{std::string(text)};
  if (errors.any() || !detail::has_all_values(*reader, stream)) fail();
  reader->Update();
  if (errors.any()) fail();

  vtkImageData& image = *reader->GetOutput();
  const bool is_on_points = main_array(*image.GetPointData()) != nullptr;
  vtkDataArray* const values =
      is_on_points ? main_array(*image.GetPointData()) : main_array(*image.GetCellData());
  if (values == nullptr || values->GetNumberOfComponents() != 1)
    throw InputError(name + ": its first array must have one number for each point or cell.");
  Voxels voxels{.size = image.GetSpacing()[0]};
  for (int axis = 0; axis < 3; ++axis) {
    const double spacing = image.GetSpacing()[axis];
    voxels.counts[axis] = std::max(image.GetDimensions()[axis] - (is_on_points ? 0 : 1), 1);
    voxels.origin[axis] = image.GetOrigin()[axis] +
                          (image.GetExtent()[2 * axis] - (is_on_points ? 0.5 : 0)) * spacing;
    if (image.GetDimensions()[axis] > 1 && !(std::abs(spacing / *voxels.size - 1) < 1e-6))
      throw InputError(name + ": its voxels are not cubes. Resample it.");
  }
  if (values->GetNumberOfTuples() != voxels.box().size()) fail();
  for (vtkIdType i = 0; i < values->GetNumberOfTuples(); ++i)
    voxels.solid.push_back(range.holds(values->GetComponent(i, 0)));
  return voxels;
}

}  // namespace millrace
