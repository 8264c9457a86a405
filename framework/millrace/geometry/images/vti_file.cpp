// Reads voxels from a VTK image file (.vti).
#include <vtkCellData.h>
#include <vtkDataArray.h>
#include <vtkImageData.h>
#include <vtkInformation.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkStreamingDemandDrivenPipeline.h>
#include <vtkXMLDataElement.h>
#include <vtkXMLDataParser.h>
#include <vtkXMLImageDataReader.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <millrace/geometry/images/voxel_collector.hpp>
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
  double point_bytes = 0;  ///< of the widest value
  bool has_turned_axes = false;

  void add(vtkXMLDataElement& element) {
    whole_points += points_in(element, "WholeExtent");
    piece_points += points_in(element, "Extent");
    double count = 0;
    if (element.GetScalarAttribute("NumberOfTuples", count) != 0) field_tuples += std::abs(count);
    if (element.GetScalarAttribute("NumberOfComponents", count) != 0)
      most_components = std::max(most_components, count);
    if (int type = 0; element.GetName() == std::string_view("DataArray") &&
                      element.GetWordTypeAttribute("type", type) != 0)
      point_bytes = std::max<double>(point_bytes, vtkAbstractArray::GetDataTypeSize(type));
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

void detail::add_vti(VoxelCollector& voxels, std::string_view text) {
  const auto fail = [&] { voxels.fail_damaged("VTI"); };
  const VtkErrors errors;
  const std::optional<VtiClaims> claims = claims_of(text);
  if (!claims || !claims->fit_in(text.size())) voxels.fail_damaged("VTI");
  if (claims->has_turned_axes)
    voxels.fail("its axes are turned or mirrored. Resample it along x, y and z.");
  const vtkNew<vtkXMLImageDataReader> reader;
  reader->ReadFromInputStringOn();
  reader->SetInputString(std::string(text));
  reader->UpdateInformation();
  std::istringstream stream{std::string(text)};
  if (errors.any()) fail();
  const bool is_on_points = reader->GetNumberOfPointArrays() > 0;
  std::array<int, 6> extent{};
  reader->GetOutputInformation(0)->Get(vtkStreamingDemandDrivenPipeline::WHOLE_EXTENT(),
                                       extent.data());
  Vec3 counts{};
  for (int axis = 0; axis < 3; ++axis)
    counts[axis] =
        std::max(1.0 * extent.at(2 * axis + 1) - extent.at(2 * axis) + (is_on_points ? 1 : 0), 1.0);
  // VTK holds all values at once.
  voxels.set_size(counts, claims->whole_points * claims->point_bytes);
  if (!has_all_values(*reader, stream)) fail();
  reader->Update();
  if (errors.any()) fail();

  vtkImageData& image = *reader->GetOutput();
  vtkDataArray* const values =
      is_on_points ? main_array(*image.GetPointData()) : main_array(*image.GetCellData());
  if (values == nullptr || values->GetNumberOfComponents() != 1)
    voxels.fail("its first array must have one number for each point or cell.");
  if (static_cast<double>(values->GetNumberOfTuples()) != counts[0] * counts[1] * counts[2]) fail();
  std::array<Vec3, 3> steps{};
  Vec3 center{};
  for (int axis = 0; axis < 3; ++axis) {
    // An axis of one point may have any spacing.
    const double spacing = image.GetSpacing()[image.GetDimensions()[axis] > 1 ? axis : 0];
    steps.at(axis)[axis] = spacing;
    center[axis] =
        image.GetOrigin()[axis] + (extent.at(2 * axis) + (is_on_points ? 0 : 0.5)) * spacing;
  }
  voxels.set_steps(steps);
  voxels.set_first_center(center);
  std::vector<double> row(static_cast<std::size_t>(counts[0]));
  for (vtkIdType next = 0; next < values->GetNumberOfTuples();) {
    for (double& value : row) value = values->GetComponent(next++, 0);
    voxels.add_row(row);
  }
}

}  // namespace millrace
