// What ImageJ, OME and tifffile write into the description of a TIFF file.
#pragma once

#include <millrace/math/vec.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace millrace::detail {

struct TiffDescription {
  TiffDescription(std::string_view text, int samples_per_pixel);

  double pages = 0;  ///< 0 if it does not say
  /// What the pages run through besides z, such as "2 channels"; empty if nothing.
  std::string other_axis;
  /// The edges of a voxel in the description's unit; 0 where it does not say. ImageJ leaves the
  /// first two to the file's resolution.
  Vec3 edges{};
  double y_unit = 1;  ///< in the description's unit
  std::optional<double> unit_in_metres;
};

}  // namespace millrace::detail
