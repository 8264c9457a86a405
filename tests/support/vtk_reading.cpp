#include "support/vtk_reading.hpp"

#include <vtkCellData.h>
#include <vtkDataArray.h>
#include <vtkImageData.h>
#include <vtkPNGReader.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>
#include <vtkXMLDataElement.h>
#include <vtkXMLImageDataReader.h>
#include <vtkXMLPolyDataReader.h>
#include <vtkXMLUtilities.h>

#include <millrace/core/error.hpp>

namespace millrace::test {
namespace {

std::vector<Vec3> tuples_of(vtkDataArray& array) {
  std::vector<Vec3> tuples(array.GetNumberOfTuples());
  for (vtkIdType i = 0; i < array.GetNumberOfTuples(); ++i)
    std::copy_n(array.GetTuple(i), std::min(array.GetNumberOfComponents(), 3), tuples[i].entries);
  return tuples;
}

}  // namespace

ImageFile read_image(const std::filesystem::path& file) {
  const vtkNew<vtkXMLImageDataReader> reader;
  reader->SetFileName(file.c_str());
  reader->Update();
  vtkImageData& image = *reader->GetOutput();
  if (image.GetNumberOfPoints() == 0) throw Error("VTK read no points from " + file.string());
  ImageFile result{.points = std::vector<Vec3>(image.GetNumberOfPoints()),
                   .time = image.GetFieldData()->GetArray("TimeValue")->GetTuple1(0)};
  for (vtkIdType i = 0; i < image.GetNumberOfPoints(); ++i)
    image.GetPoint(i, result.points[i].entries);
  for (int i = 0; i < image.GetPointData()->GetNumberOfArrays(); ++i) {
    vtkDataArray& array = *image.GetPointData()->GetArray(i);
    result.arrays[array.GetName()] = tuples_of(array);
  }
  return result;
}

SurfaceFile read_surface(const std::filesystem::path& file) {
  const vtkNew<vtkXMLPolyDataReader> reader;
  reader->SetFileName(file.c_str());
  reader->Update();
  vtkPolyData& data = *reader->GetOutput();
  SurfaceFile surface;
  for (vtkIdType i = 0; i < data.GetNumberOfPoints(); ++i)
    data.GetPoint(i, surface.points.emplace_back().entries);
  for (vtkIdType i = 0; i < data.GetNumberOfCells(); ++i) {
    vtkPoints& points = *data.GetCell(i)->GetPoints();
    std::array<Vec3, 4> corners{};
    for (vtkIdType k = 0; k < points.GetNumberOfPoints(); ++k)
      points.GetPoint(k, corners.at(k).entries);
    surface.area += points.GetNumberOfPoints() == 2
                        ? norm(corners[1] - corners[0])
                        : norm(cross(corners[2] - corners[0], corners[3] - corners[1])) / 2;
  }
  for (const int kind : {vtkDataObject::CELL, vtkDataObject::POINT}) {
    vtkFieldData& arrays = *data.GetAttributesAsFieldData(kind);
    for (int i = 0; i < arrays.GetNumberOfArrays(); ++i) {
      vtkDataArray& array = *arrays.GetArray(i);
      for (vtkIdType k = 0; k < array.GetNumberOfValues(); ++k)
        surface.arrays[array.GetName()].push_back(array.GetVariantValue(k).ToDouble());
    }
  }
  return surface;
}

std::vector<SeriesEntry> read_series(const std::filesystem::path& pvd) {
  const auto root =
      vtkSmartPointer<vtkXMLDataElement>::Take(vtkXMLUtilities::ReadElementFromFile(pvd.c_str()));
  if (root == nullptr) throw Error("VTK cannot parse " + pvd.string());
  vtkXMLDataElement& collection = *root->FindNestedElementWithName("Collection");
  std::vector<SeriesEntry> entries;
  for (int i = 0; i < collection.GetNumberOfNestedElements(); ++i) {
    vtkXMLDataElement& entry = *collection.GetNestedElement(i);
    entries.push_back({std::stod(entry.GetAttribute("timestep")),
                       pvd.parent_path() / entry.GetAttribute("file")});
  }
  return entries;
}

Picture read_png(const std::filesystem::path& file) {
  const vtkNew<vtkPNGReader> reader;
  if (reader->CanReadFile(file.c_str()) == 0) throw Error("not a PNG: " + file.string());
  reader->SetFileName(file.c_str());
  reader->Update();
  vtkImageData& image = *reader->GetOutput();
  return {image.GetDimensions()[0], image.GetDimensions()[1],
          tuples_of(*image.GetPointData()->GetScalars())};
}

}  // namespace millrace::test
