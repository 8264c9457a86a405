// Solids from images, such as the scan of a rock. Column, row and page are x, y and z.
#pragma once

#include <filesystem>
#include <functional>
#include <millrace/geometry/shape.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

struct Voxels {
  Cell counts{};
  std::vector<bool> solid;     ///< x fastest
  std::optional<double> size;  ///< a voxel's edge length along x, if the file gives it
  Vec3 origin{};               ///< the lower corner
  Vec3 aspect{1, 1, 1};        ///< the edges of a voxel, divided by that along x
  /// The edge along x in metres, by a TIFF file's calibration. A case need not be in metres, so
  /// this does not set `size`.
  std::optional<double> calibrated_size;

  Box box() const { return {{}, counts}; }
  /// The lengths of the whole image. `size` must be set.
  Vec3 extent() const {
    return size.value_or(0) *
           Vec3{aspect[0] * counts[0], aspect[1] * counts[1], aspect[2] * counts[2]};
  }
};

/// A voxel is solid if its value lies in this range, ends included.
struct SolidRange {
  double lowest = 1;
  double highest = unbounded;
  bool holds(double value) const { return value >= lowest && value <= highest; }
  /// With the default range, an image must be segmented.
  bool is_default() const { return lowest == 1 && highest == unbounded; }
};

enum class VoxelType { uint8, int8, uint16, int16, uint32, int32, float32, float64, uint64, int64 };
const std::vector<std::string>& names_of(VoxelType);

/// Called with an image's counts before its values are read. It may throw to refuse the image.
using SizeCheck = std::function<void(const Cell& counts)>;

// The three readers below throw InputError.

/// Reads an image in the format that its extension names, or a stack of files given by a name with
/// a *. A stack is read in the order of the numbers in the names.
Voxels read_voxels(const std::filesystem::path& file, const SolidRange& range,
                   const SizeCheck& check_size = {});
/// Parses a VTI file from memory. `name` is for messages.
Voxels parse_vti(std::string_view text, const std::string& name, const SolidRange& range);
/// Reads a file of little-endian values with no header.
Voxels read_raw_voxels(const std::filesystem::path& file, const Cell& counts, VoxelType type,
                       const SolidRange& range, const SizeCheck& check_size = {});

/// Walls lie on the voxels' faces. No fluid passes between solid voxels that share only an edge or
/// a corner. `voxels.size` must be set. A 2-D grid takes an image of one page. For
/// `levels`, see make_formula_shape.
ShapePtr make_voxel_shape(Voxels voxels, const Grid& grid, int levels = 0);

namespace detail {

int bytes_of(VoxelType type);
double value_at(const void* place, VoxelType type);

}  // namespace detail
}  // namespace millrace
