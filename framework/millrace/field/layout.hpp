// Where a field's values lie in its allocation: x fastest, component slowest.
#pragma once

#include <cstddef>
#include <millrace/field/grid.hpp>

namespace millrace {

struct FieldShape {
  int components = 1;
  /// Ghost layers on each side of the axes that need them: those that do not wrap by index.
  int ghosts = 1;
};

/// All figures count values, not bytes.
struct FieldLayout {
  FieldLayout(const Grid& grid, const FieldShape& shape, std::size_t value_bytes);

  Box stored;  ///< the grid's box with its ghosts
  Index lead;  ///< unused values at the start, which align the first interior cell of each row
  Index y_stride;
  Index z_stride;
  Index component_stride;
  Index size;
};

}  // namespace millrace
