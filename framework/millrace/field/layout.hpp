// The padded extents of a field's allocation: x is fastest, and the component slowest.
// layout.cu turns them into Kokkos views.
#pragma once

#include <cstddef>
#include <millrace/field/grid.hpp>

namespace millrace {

struct FieldShape {
  int components = 1;
  /// Ghost layers on each side. An axis that wraps by index (Grid::wraps) stores none.
  int ghosts = 1;
};

/// Lengths count values, not bytes.
struct FieldLayout {
  FieldLayout(const Grid& grid, const FieldShape& shape, std::size_t value_bytes);

  Box stored;  ///< the grid's box with its ghost cells
  int components;
  Index lead = 0;  ///< unused values at the start, which align the first interior cell of each row
  Index padded_row = 0;        ///< the length of a row along x, with its padding
  Index padded_component = 0;  ///< the length of all rows of one component, with their padding
  Index size = 0;              ///< the length of the whole allocation
};

}  // namespace millrace
