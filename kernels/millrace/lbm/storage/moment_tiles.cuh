// A step of the moments on a GPU.
//
// A block takes a tile of cells in x and y, and marches along z. Each thread rebuilds the
// populations of one cell of a plane, or of the tile's halo, and they stream as
// shared_streaming.cuh describes. So only moments pass through global memory. Extra blocks of the
// same launch take the cells that have links.
#pragma once

#include <millrace/core/launch.hpp>
#include <millrace/lbm/storage/moment_boundary.cuh>
#include <millrace/lbm/storage/moment_tile_shape.cuh>
#include <millrace/lbm/storage/shared_streaming.cuh>

namespace millrace::lbm::detail {

template <class Lattice, class Stored, class Collision, bool Plain, class Shape>
class MomentTile {
  using Real = RealOf<Stored>;
  static constexpr int D = Lattice::dimensions;
  using Layout = MomentsRef<Stored, D>;
  static constexpr int buffer_size = shared_populations<Lattice> * Shape::threads;
  using Streaming = SharedStreaming<Lattice, Real, Shape::threads, Shape::pitch>;

 public:
  static constexpr int buffer_bytes = buffer_size * sizeof(Real);
  /// A second buffer saves a barrier. Every card has 64 KiB, and for more the launch decides.
  static constexpr int most_buffers = D == 3 && sizeof(Real) == 4 ? 2 : 1;
  static constexpr int fewest_buffers = most_buffers * buffer_bytes <= 64 << 10 ? most_buffers : 1;
  /// The most boundary cells that a block with this shared memory can take.
  static constexpr int boundary_cells =
      smaller(Shape::threads, fewest_buffers* buffer_size / (Lattice::size - 1) / 32 * 32);

  __device__ __forceinline__ MomentTile(const MomentStep<Lattice, Stored, Collision>& step,
                                        int tile_x, int tile_y)
      : step_(step) {
    const Box& box = step.box();
    const Vec<int, 2> place = Shape::place_of(threadIdx.x);
    cell_ = {step.cells.lower[0] + tile_x * Shape::width + place[0],
             step.cells.lower[1] + tile_y * Shape::height + place[1], box.lower[2]};
    owns_ = threadIdx.x < Shape::width * Shape::height && cell_[0] < step.cells.upper[0] &&
            cell_[1] < step.cells.upper[1];
    loads_ = threadIdx.x < Shape::area && wrap(0, cell_[0]) && wrap(1, cell_[1]);
    if (!loads_) cell_ = box.lower;
    column_ = step.from.offset_of(cell_);
    side_walls_ = faces_beside(box, cell_) & step.closed_faces & ~axis_faces(2);
    slot_ =
        reinterpret_cast<Real*>(millrace::detail::dynamic_shared_memory()) +
        (threadIdx.x < Shape::area ? (place[1] + 1) * Shape::pitch + place[0] + 1 : threadIdx.x);
    step_number_ = step.clock.step();
    first_number_ = step.domain.number_of({cell_[0], cell_[1], 0});
  }

  __device__ __forceinline__ void update_plane() const {
    const bool stores = owns_ && !step_.skipped(cell_);
    const Streaming streaming(slot_);
    const auto f = step_.template populations<Plain>(Layout::unpack(fetch(cell_[2])));
    streaming.publish(f);
    streaming.wait();
    if (!stores) return;
    MomentSums<Real, D> sums;
    streaming.add_level(f, side_walls_, sums);
    finish(sums, cell_[2], column_);
  }

  /// Updates the planes from `begin` up to `end`, of which there are at most TileGrid::deepest.
  __device__ __forceinline__ void march(int begin, int end, int launched_buffers) const {
    const int buffers = fewest_buffers == most_buffers ? most_buffers : launched_buffers;
    typename Layout::Fetched ahead = fetch(begin - 1);
    // Plane z - 1 is finished in the iteration for plane z, so the first two iterations finish
    // none.
    unsigned long long finishes = planes_to_store(begin, end) << 2;
    // A tile that lies wholly in a solid has nothing to do.
    const bool has_work = (finishes << (62 - (end - begin))) != 0;
    if (step_.skipped.words != nullptr && __syncthreads_or(has_work) == 0) return;
    Streaming streaming(slot_);
    int to_other_buffer = (buffers - 1) * buffer_size;
    const Index z_stride = step_.from.values.z_stride;
    Index next = offset_at(begin);
#pragma unroll 1
    for (int z = begin - 1; z <= end; ++z, next += z_stride, finishes >>= 1) {
      const Moments<Real, D> current = Layout::unpack(ahead);
      // In FP32 and FP64 the fetched registers are in use until the populations are published. An
      // earlier fetch would make the compiler copy them, and so wait for the load.
      if constexpr (sizeof(Stored) == 2) fetch_next(ahead, z + 1, next, end);
      if (buffers == 1) streaming.wait();
      const auto f = step_.template populations<Plain>(current);
      streaming.publish(f);
      if constexpr (sizeof(Stored) != 2) fetch_next(ahead, z + 1, next, end);
      if (!Plain && owns_ && z >= begin && z < end) prefetch_acceleration(z);
      streaming.wait();
      if (owns_) {
        streaming.take(f, side_walls_ | end_walls(z), [&](const MomentSums<Real, D>& sums) {
          if ((finishes & 1) != 0) finish(sums, z - 1, next - 2 * z_stride);
        });
      }
      streaming.move_slot(to_other_buffer);
      to_other_buffer = -to_other_buffer;
    }
  }

 private:
  /// Wraps an index that is one past a periodic face. Returns false if there is no cell there.
  __device__ __forceinline__ bool wrap(int axis, int& index) const {
    const Box& box = step_.box();
    if (index >= box.lower[axis] && index < box.upper[axis]) return true;
    if ((step_.closed_faces & axis_faces(axis)) != 0 || index > box.upper[axis]) return false;
    index = index < box.lower[axis] ? box.upper[axis] - 1 : box.lower[axis];
    return true;
  }

  /// A bit for each plane, set where the thread has a cell that is not skipped. A warp's cells
  /// share a word of the mask, so each lane fetches the word of another plane.
  __device__ __forceinline__ unsigned long long planes_to_store(int begin, int end) const {
    unsigned long long planes = owns_ ? ~0ULL : 0;
    if (step_.skipped.words == nullptr || !__any_sync(~0U, owns_)) return planes;
    const int lane = threadIdx.x % 32;
    const Cell first{__shfl_sync(~0U, cell_[0], 0), __shfl_sync(~0U, cell_[1], 0), begin};
    const unsigned word =
        begin + lane < end ? step_.skipped.bits_from(first + Cell{0, 0, lane}) : 0;
    for (unsigned marked = __ballot_sync(~0U, word != 0); marked != 0; marked &= marked - 1) {
      const int plane = __ffs(marked) - 1;
      planes &= ~((__shfl_sync(~0U, word, plane) >> lane & 1ULL) << plane);
    }
    return planes;
  }

  __device__ __forceinline__ unsigned end_walls(int z) const {
    return faces_beside(step_.box(), {0, 0, z}) & step_.closed_faces & axis_faces(2);
  }

  __device__ __forceinline__ Index offset_at(int z) const {
    return column_ + (z - step_.box().lower[2]) * step_.from.values.z_stride;
  }

  /// Beyond a closed face the moments are zero, so that nothing arrives from there.
  __device__ __forceinline__ typename Layout::Fetched fetch(int z) const {
    if (loads_ && (D == 2 || wrap(2, z))) return step_.from.fetch(offset_at(z));
    return {};
  }

  /// Fetches plane z. It lies at `offset`, except that the plane `end` may lie beyond the box.
  __device__ __forceinline__ void fetch_next(typename Layout::Fetched& cell, int z, Index offset,
                                             int end) const {
    if (z < end) {
      if (loads_) cell = step_.from.fetch(offset);
      // In FP16, the loads of one plane are too small to saturate the memory bandwidth. In FP32, a
      // prefetch only crowds the cache.
      if (sizeof(Stored) == 2 && owns_ && z + 1 < end)
        step_.from.prefetch(offset + step_.from.values.z_stride);
    } else if (z == end) {
      cell = fetch(end);
    }
  }

  /// The collision would otherwise wait for the memory.
  __device__ __forceinline__ void prefetch_acceleration(int z) const {
    MILLRACE_UNROLL
    for (int a = 0; a < D; ++a) {
      if ((step_.physics.accelerated_axes >> a & 1U) != 0)
        millrace::detail::prefetch_to_l2(&step_.physics.acceleration({cell_[0], cell_[1], z}, a));
    }
  }

  __device__ __forceinline__ void finish(const MomentSums<Real, D>& sums, int z,
                                         Index offset) const {
    const Index number = first_number_ + z * (Index{step_.domain.upper[0]} * step_.domain.upper[1]);
    step_.template collide_and_store<Plain>(sums.total(), {cell_[0], cell_[1], z}, offset,
                                            {number, step_number_});
  }

  const MomentStep<Lattice, Stored, Collision>& step_;
  Cell cell_;
  Index column_;
  Index first_number_;  ///< the number of the column's cell at z = 0
  Index step_number_;
  unsigned side_walls_;
  bool owns_;
  bool loads_;
  Real* slot_;
};

template <class Lattice, class Stored, class Collision, bool Plain, class Shape>
__global__ void __launch_bounds__(Shape::threads, Shape::blocks)
    moment_kernel(const __grid_constant__ MomentStep<Lattice, Stored, Collision> step,
                  const TileGrid grid, const int buffers) {
  using Tile = MomentTile<Lattice, Stored, Collision, Plain, Shape>;
  using Real = RealOf<Stored>;
  const int row = blockIdx.z * gridDim.y + blockIdx.y;
  if (row >= grid.tiles[1] * grid.tiles[2]) return;
  if (const int extra = blockIdx.x - grid.tiles[0]; extra >= 0) {
    const unsigned place = threadIdx.x / grid.lanes_per_boundary_cell;
    const Index number =
        (Index{row} * grid.boundary_blocks_per_row + extra) * grid.boundary_cells_per_block + place;
    if (place < grid.boundary_cells_per_block && number < *step.links.cell_count) {
      Real* const shared = reinterpret_cast<Real*>(millrace::detail::dynamic_shared_memory());
      update_boundary_cell<Plain, Tile::boundary_cells>(step, number, shared + place,
                                                        grid.lanes_per_boundary_cell);
    }
    return;
  }
  if constexpr (Lattice::dimensions == 2) {
    Tile(step, blockIdx.x, row).update_plane();
  } else {
    const int begin = step.cells.lower[2] + row / grid.tiles[1] * grid.depth;
    Tile(step, blockIdx.x, row % grid.tiles[1])
        .march(begin, smaller(begin + grid.depth, step.cells.upper[2]), buffers);
  }
}

template <bool Plain, class Shape, class Lattice, class Stored, class Collision>
void launch_moment_tiles(Device device, const MomentStep<Lattice, Stored, Collision>& step) {
  using Tile = MomentTile<Lattice, Stored, Collision, Plain, Shape>;
  const bool has_room = Tile::most_buffers * Tile::buffer_bytes <=
                        millrace::detail::cuda::shared_memory_limit(device.cuda_index());
  const int buffers = has_room ? Tile::most_buffers : Tile::fewest_buffers;
  const int shared_bytes = buffers * Tile::buffer_bytes;
  const auto kernel = moment_kernel<Lattice, Stored, Collision, Plain, Shape>;
  if (const std::string problem = millrace::detail::shared_memory_problem(device, shared_bytes);
      !problem.empty())
    throw ResourceError(problem + ". Set solver.storage = \"populations\".");
  const char* const name = "lbm.moment_tiles";
  millrace::detail::cuda::begin_launch(device.cuda_index(), name);
  if (shared_bytes > 48 * 1024)
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes);
  const TileGrid grid = tile_grid<Shape>(step.cells, step.links.cell_capacity, Tile::boundary_cells,
                                         step.links.running_means == nullptr);
  const Index rows = Index{grid.tiles[1]} * grid.tiles[2];
  const Index sheets = ceil_div(rows, 65535);  // the most blocks along y
  const dim3 blocks(grid.tiles[0] + grid.boundary_blocks_per_row, ceil_div(rows, sheets), sheets);
  kernel<<<blocks, Shape::threads, shared_bytes, cudaStreamPerThread>>>(step, grid, buffers);
  millrace::detail::cuda::end_launch(name);
}

template <class Lattice, class Stored, class Collision>
void step_moments_on_gpu(Device device, const MomentStep<Lattice, Stored, Collision>& step) {
  using PlainShape =
      decltype(best_tile_shape<Lattice, sizeof(Stored), MayBeSecondOrder<Collision>>());
  using OtherShape = decltype(best_tile_shape<Lattice, sizeof(Stored), false>());
  if (!step.is_plain()) return launch_moment_tiles<false, OtherShape>(device, step);
  if constexpr (Lattice::dimensions == 2 && sizeof(Stored) == 4) {
    if (step.cells.size() <= small_plane_cells)
      return launch_moment_tiles<true, SmallPlaneShape>(device, step);
  }
  launch_moment_tiles<true, PlainShape>(device, step);
}

}  // namespace millrace::lbm::detail
