// Cell values as a VTK image file (.vti), with a point at each cell's centre.
#pragma once

#include <filesystem>
#include <functional>
#include <millrace/field/grid.hpp>
#include <string>
#include <vector>

namespace millrace {

enum class StoredAs { uint8, float32, float64 };

struct ImageArray {
  std::string name;
  int components = 1;
  StoredAs stored_as = StoredAs::float32;
};

/// What to write. Values are asked for a slab at a time, so no whole copy of a field is ever made.
struct ImageSource {
  std::vector<ImageArray> arrays;
  /// For each array, its values in a box: components fastest, then x, y and z.
  std::function<std::vector<std::vector<double>>(const Box&)> read;
  Index slab_cells = 1 << 22;
};

void write_vtk_image(const std::filesystem::path& file, const Grid& grid, const ImageSource& source,
                     double time = 0);

/// A time series that ParaView opens as one data set: NAME.pvd, and its frames in the folder NAME.
/// The index is rewritten after each frame, so it is complete whenever the run stops.
class VtkSeries {
 public:
  explicit VtkSeries(std::filesystem::path index_file) : index_file_(std::move(index_file)) {}

  std::filesystem::path frame_file(Index step) const;
  void write(const Grid& grid, const ImageSource& source, Index step, double time);
  bool empty() const { return frames_.empty(); }

 private:
  struct Frame {
    Index step;
    double time;
  };
  std::filesystem::path index_file_;
  std::vector<Frame> frames_;
};

}  // namespace millrace
