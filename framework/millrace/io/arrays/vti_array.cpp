// An array on the points or the cells of a VTK image file.
#include <vtkCellData.h>
#include <vtkDataArray.h>
#include <vtkDataArraySelection.h>
#include <vtkImageData.h>
#include <vtkInformation.h>
#include <vtkMatrix3x3.h>
#include <vtkPointData.h>
#include <vtkStreamingDemandDrivenPipeline.h>
#include <vtkXMLImageDataReader.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <millrace/core/error.hpp>
#include <millrace/io/arrays/array_file.hpp>
#include <millrace/io/arrays/vti_checks.hpp>
#include <millrace/io/files.hpp>
#include <millrace/io/vtk_quiet.hpp>

namespace millrace::detail {
namespace {

/// VTK's parser stops at appended data, so it would not notice that the end is missing.
bool has_closing_tag(const std::filesystem::path& file) {
  const auto size = static_cast<Index>(size_of_file(file));
  std::string end(std::min<Index>(size, 256), ' ');
  std::ifstream(file, std::ios::binary)
      .seekg(size - std::ssize(end))
      .read(end.data(), std::ssize(end));
  return end.find("</VTKFile>") != std::string::npos;
}

class VtiArray final : public ArrayFile {
 public:
  VtiArray(const std::filesystem::path& file, const std::string& wanted) {
    const VtkErrors errors;
    reader_->SetFileName(file.c_str());
    reader_->UpdateInformation();
    if (errors.any()) throw InputError("it is cut short, or is no VTI file. Export it again.");
    reader_->GetOutputInformation(0)->Get(vtkStreamingDemandDrivenPipeline::WHOLE_EXTENT(),
                                          whole_.data());
    std::vector<std::string> names;
    for (vtkDataArraySelection* const arrays :
         {reader_->GetPointDataArraySelection(), reader_->GetCellDataArraySelection()}) {
      for (int i = 0; i < arrays->GetNumberOfArrays(); ++i)
        names.emplace_back(arrays->GetArrayName(i));
      arrays->DisableAllArrays();
    }
    name_ = choose_array(wanted, names);
    is_on_points_ = reader_->GetPointDataArraySelection()->ArrayExists(name_.c_str()) != 0;
    (is_on_points_ ? reader_->GetPointDataArraySelection() : reader_->GetCellDataArraySelection())
        ->EnableArray(name_.c_str());
    for (const std::size_t axis : {2, 1, 0})
      shape.push_back(std::max<Index>(
          Index{whole_.at(2 * axis + 1)} - whole_.at(2 * axis) + (is_on_points_ ? 1 : 0), 1));
    pads_vectors = true;
    std::ifstream stream(file, std::ios::binary);
    if (!has_closing_tag(file) || !has_all_values(*reader_, stream)) {
      problem = "it is cut short. Export or copy it again.";
      return;
    }
    // One value is enough to learn the number of components.
    load({{0, 0, 0}, {1, 1, 1}});
    shape.push_back(values_->GetNumberOfComponents());
    if (!reader_->GetOutput()->GetDirectionMatrix()->IsIdentity())
      problem = "its axes are turned or mirrored. Resample it along x, y and z.";
  }

  void select(const ArrayBlock& block) override { load(block); }

  std::vector<double> read(const ArrayBlock& block) const override {
    ArrayBlock local = block;
    for (int axis = 0; axis < 3; ++axis) local.start[axis] -= held_.start[axis];
    const Index count = shape[3];
    std::vector<double> values;
    values.reserve(block.size());
    local.for_offsets(
        {held_.counts[1] * held_.counts[2] * count, held_.counts[2] * count, count, 1},
        [&](Index offset) {
          values.push_back(values_->GetComponent(offset / count, static_cast<int>(offset % count)));
        });
    return values;
  }

 private:
  void load(const ArrayBlock& block) {
    std::array<int, 6> extent{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      extent.at(2 * axis) = whole_.at(2 * axis) + static_cast<int>(block.start[2 - axis]);
      const int last =
          extent.at(2 * axis) + static_cast<int>(block.counts[2 - axis]) - (is_on_points_ ? 1 : 0);
      extent.at(2 * axis + 1) = std::min(last, whole_.at(2 * axis + 1));
    }
    const VtkErrors errors;
    reader_->Modified();
    reader_->vtkAlgorithm::UpdateExtent(extent.data());
    vtkImageData& image = *reader_->GetOutput();
    values_ = is_on_points_ ? image.GetPointData()->GetArray(name_.c_str())
                            : image.GetCellData()->GetArray(name_.c_str());
    if (errors.any() || values_ == nullptr ||
        values_->GetNumberOfTuples() != block.counts[0] * block.counts[1] * block.counts[2])
      throw InputError("its values are damaged, or are no numbers. Export it again.");
    held_ = block;
  }

  vtkNew<vtkXMLImageDataReader> reader_;
  std::array<int, 6> whole_{};
  std::string name_;
  bool is_on_points_ = true;
  ArrayBlock held_;
  vtkDataArray* values_ = nullptr;  ///< the reader owns them
};

}  // namespace

std::unique_ptr<ArrayFile> open_vti_array(const std::filesystem::path& file,
                                          const std::string& name) {
  return std::make_unique<VtiArray>(file, name);
}

}  // namespace millrace::detail
