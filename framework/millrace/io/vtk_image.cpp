#include <fmt/format.h>
#include <vtkDoubleArray.h>
#include <vtkErrorCode.h>
#include <vtkFloatArray.h>
#include <vtkImageAlgorithm.h>
#include <vtkImageData.h>
#include <vtkInformation.h>
#include <vtkInformationVector.h>
#include <vtkPointData.h>
#include <vtkStreamingDemandDrivenPipeline.h>
#include <vtkUnsignedCharArray.h>
#include <vtkXMLDataElement.h>
#include <vtkXMLImageDataWriter.h>

#include <algorithm>
#include <array>
#include <exception>
#include <millrace/io/files.hpp>
#include <millrace/io/vtk_image.hpp>
#include <millrace/io/vtk_quiet.hpp>
#include <sstream>

namespace millrace {
namespace {

using Pipeline = vtkStreamingDemandDrivenPipeline;

std::array<int, 6> extent_of(const Box& box) {
  return {box.lower[0],     box.upper[0] - 1, box.lower[1],
          box.upper[1] - 1, box.lower[2],     box.upper[2] - 1};
}

template <class VtkArray>
vtkSmartPointer<vtkDataArray> converted(const ImageArray& array,
                                        const std::vector<double>& values) {
  auto result = vtkSmartPointer<VtkArray>::New();
  result->SetName(array.name.c_str());
  result->SetNumberOfComponents(array.components);
  result->SetNumberOfValues(std::ssize(values));
  std::ranges::transform(values, result->GetPointer(0), [](double value) {
    return static_cast<typename VtkArray::ValueType>(value);
  });
  return result;
}

vtkSmartPointer<vtkDataArray> to_vtk(const ImageArray& array, const std::vector<double>& values) {
  if (array.stored_as == StoredAs::uint8) return converted<vtkUnsignedCharArray>(array, values);
  return array.stored_as == StoredAs::float32 ? converted<vtkFloatArray>(array, values)
                                              : converted<vtkDoubleArray>(array, values);
}

/// Hands the writer one slab each time it asks for a piece.
class SlabAlgorithm final : public vtkImageAlgorithm {
 public:
  SlabAlgorithm(const Grid& grid, const ImageSource& source, double time)
      : grid_(grid),
        source_(source),
        time_(time),
        slabs_(split_into_slabs(grid.box(), source.slab_cells)) {
    InitializeObjectBase();
    SetNumberOfInputPorts(0);
    // VTK's pieces share their boundary points, or the cells between them would be missing.
    for (Box& slab : slabs_) {
      slab = intersection({slab.lower, slab.upper + Cell{1, 1, 1}}, grid.box());
    }
  }

  int slab_count() const { return static_cast<int>(slabs_.size()); }
  /// Exceptions must not unwind through VTK, so they wait here.
  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 protected:
  int RequestInformation(vtkInformation*, vtkInformationVector**,
                         vtkInformationVector* outputs) override {
    vtkInformation* const output = outputs->GetInformationObject(0);
    output->Set(Pipeline::WHOLE_EXTENT(), extent_of(grid_.box()).data(), 6);
    output->Set(vtkDataObject::ORIGIN(), grid_.position({}).entries, 3);
    output->Set(vtkDataObject::SPACING(), grid_.spacing(), grid_.spacing(), grid_.spacing());
    output->Set(CAN_HANDLE_PIECE_REQUEST(), 1);
    return 1;
  }

  int RequestData(vtkInformation*, vtkInformationVector**, vtkInformationVector* outputs) override {
    try {
      const int piece = outputs->GetInformationObject(0)->Get(Pipeline::UPDATE_PIECE_NUMBER());
      fill(*vtkImageData::GetData(outputs), slabs_.at(piece));
      return 1;
    } catch (...) {
      failure_ = std::current_exception();
      return 0;
    }
  }

 private:
  void fill(vtkImageData& image, const Box& slab) const {
    image.SetExtent(extent_of(slab).data());
    image.SetOrigin(grid_.position({}).entries);
    image.SetSpacing(grid_.spacing(), grid_.spacing(), grid_.spacing());
    image.GetFieldData()->AddArray(to_vtk({"TimeValue", 1, StoredAs::float64}, {time_}));
    const std::vector<std::vector<double>> values = source_.read(slab);
    vtkPointData& points = *image.GetPointData();
    for (std::size_t i = 0; i < values.size(); ++i) {
      const ImageArray& array = source_.arrays[i];
      points.AddArray(to_vtk(array, values[i]));
      // ParaView's filters start from the active arrays.
      if (array.components == 3 && points.GetVectors() == nullptr) {
        points.SetActiveVectors(array.name.c_str());
      }
      if (array.components == 1 && points.GetScalars() == nullptr) {
        points.SetActiveScalars(array.name.c_str());
      }
    }
  }

  const Grid& grid_;
  const ImageSource& source_;
  double time_;
  std::vector<Box> slabs_;
  std::exception_ptr failure_;
};

}  // namespace

void write_vtk_image(const std::filesystem::path& file, const Grid& grid, const ImageSource& source,
                     double time) {
  replace_file(file, [&](const std::filesystem::path& temporary) {
    const detail::QuietVtk quiet;
    const auto slabs = vtkSmartPointer<SlabAlgorithm>::Take(new SlabAlgorithm(grid, source, time));
    const vtkNew<vtkXMLImageDataWriter> writer;
    writer->SetInputConnection(slabs->GetOutputPort());
    writer->SetFileName(temporary.c_str());
    writer->SetNumberOfPieces(slabs->slab_count());
    writer->SetHeaderTypeToUInt64();
    // Flow fields barely compress, and trying takes far longer than the disk does.
    writer->SetCompressorTypeToNone();
    // Appended data would be a quarter smaller, but ParaView 5.11 cannot read it when it is
    // linked with a recent Expat.
    writer->SetDataModeToBinary();
    const bool written = writer->Write() != 0 && writer->GetErrorCode() == vtkErrorCode::NoError;
    slabs->rethrow_failure();
    return written;
  });
}

std::filesystem::path VtkSeries::frame_file(Index step) const {
  const std::string name = index_file_.stem().string();
  return index_file_.parent_path() / name / fmt::format("{}_{:09}.vti", name, step);
}

void VtkSeries::write(const Grid& grid, const ImageSource& source, Index step, double time) {
  std::error_code reported_by_the_write;
  std::filesystem::create_directories(frame_file(step).parent_path(), reported_by_the_write);
  write_vtk_image(frame_file(step), grid, source, time);
  frames_.push_back({step, time});

  // The writer for .pvd files is part of ParaView, not of VTK.
  const vtkNew<vtkXMLDataElement> root;
  root->SetName("VTKFile");
  root->SetAttribute("type", "Collection");
  root->SetAttribute("version", "1.0");
  const vtkNew<vtkXMLDataElement> collection;
  collection->SetName("Collection");
  root->AddNestedElement(collection);
  for (const Frame& frame : frames_) {
    const vtkNew<vtkXMLDataElement> entry;
    entry->SetName("DataSet");
    entry->SetAttribute("timestep", fmt::format("{}", frame.time).c_str());
    entry->SetAttribute("file", (index_file_.stem() / frame_file(frame.step).filename()).c_str());
    collection->AddNestedElement(entry);
  }
  std::ostringstream text;
  text << "<?xml version=\"1.0\"?>\n";
  root->PrintXML(text, vtkIndent());
  write_text_file(index_file_, text.str());
}

}  // namespace millrace
