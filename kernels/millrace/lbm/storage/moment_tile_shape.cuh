// How a GPU's blocks cover the box in a step of the moments.
#pragma once

#include <millrace/core/occupancy.cuh>
#include <millrace/field/box.hpp>

namespace millrace::lbm::detail {

/// `Blocks` is the number of blocks that share a multiprocessor, which caps a thread's registers.
template <int Width, int Height, int Blocks>
struct TileShape {
  static constexpr int width = Width;
  static constexpr int height = Height;
  static constexpr int pitch = Width + 2;
  static constexpr int area = pitch * (Height + 2);
  static constexpr int threads = round_up(area, 32);
  static constexpr int blocks = millrace::detail::blocks_that_fit(threads, Blocks);

  /// A thread's cell, counted from the tile's first. The tile's own cells come first, in whole
  /// warps, then the rows of its halo, then the halo's columns. Spare threads get a place outside.
  static __device__ __forceinline__ Vec<int, 2> place_of(unsigned thread) {
    const int x = thread % Width;
    const int y = thread / Width;
    if (y < Height + 2) return {x, y == Height + 1 ? -1 : y};
    const int side = thread - Width * (Height + 2);
    return {side % 2 == 0 ? -1 : Width, side / 2 - 1};
  }
};

/// The fastest shape on an H100. A taller tile has less halo, but fewer registers for each thread.
/// `IsLean` says that the kernel has uniform physics and second-order populations.
template <class Lattice, int ValueBytes, bool IsLean>
constexpr auto best_tile_shape() {
  if constexpr (Lattice::dimensions == 2) {
    return TileShape<32, 8, ValueBytes == 8 ? 3 : 5>{};
  } else if constexpr (ValueBytes == 8 && Lattice::size == 27) {
    return TileShape<32, 4, 2>{};
  } else if constexpr (ValueBytes == 8) {
    return TileShape<32, 12, 1>{};
  } else {
    return TileShape<32, IsLean && (ValueBytes == 4 || Lattice::size == 19) ? 12 : 10, 2>{};
  }
}

/// A 2-D grid of up to this size does not fill a large card, so its threads can have more
/// registers.
inline constexpr Index small_plane_cells = 80'000;
using SmallPlaneShape = TileShape<32, 8, 3>;

/// How a launch's blocks cover the box. A row of blocks is a row of tiles, and then a few blocks of
/// boundary cells, so that those are spread over the step and their waits overlap with other work.
struct TileGrid {
  static constexpr int deepest = 32;  ///< in planes; one for each lane of a warp
  Cell tiles;
  int depth;
  int boundary_blocks_per_row;
  int boundary_cells_per_block;
  int lanes_per_boundary_cell;  ///< 1 or 32; see LinkShare
};

template <class Shape>
TileGrid tile_grid(const Box& box, Index boundary_cells, int most_per_block, bool may_share_cells) {
  // A deep tile loads fewer planes twice, but a small box needs shallow ones to fill the card.
  constexpr Index enough_tiles = 1024;
  const Box across = millrace::detail::blocks_covering(box, {Shape::width, Shape::height, 1});
  const Index most =
      smaller<Index>(larger<Index>(across.size() / enough_tiles, 2), TileGrid::deepest);
  TileGrid grid{across.upper};
  grid.tiles[2] = static_cast<int>(ceil_div(box.extent(2), most));
  grid.depth = static_cast<int>(ceil_div(box.extent(2), grid.tiles[2]));
  const Index per_row = ceil_div(boundary_cells, Index{grid.tiles[1]} * grid.tiles[2]);
  // On a small grid, a step takes as long as the slowest thread. So if there are few boundary
  // cells, each gets a warp, with a lane for each link.
  const bool shares = may_share_cells && boundary_cells <= 1024;
  grid.lanes_per_boundary_cell = shares ? 32 : 1;
  grid.boundary_blocks_per_row =
      static_cast<int>(ceil_div(per_row, shares ? Shape::threads / 32 : most_per_block));
  grid.boundary_cells_per_block =
      static_cast<int>(ceil_div(per_row, larger(grid.boundary_blocks_per_row, 1)));
  return grid;
}

}  // namespace millrace::lbm::detail
