// The shape of a GPU tile, and the halo rules applied within it. Freestanding.
#pragma once

#include <millrace/sweep/tile.hpp>

namespace millrace::detail {

/// GpuTileSizes as constants, which is the only way that device code can have them.
template <class Job, int Steps>
struct GpuTileShape {
  static constexpr GpuTileSizes sizes{Job::shape(), Steps};
  static constexpr int D = Job::dimensions;
  static constexpr int radius_y = sizes.radius_y;
  static constexpr int radius_z = sizes.radius_z;
  static constexpr int width = sizes.width;
  static constexpr int height = sizes.height;
  static constexpr int window = sizes.window;
  static constexpr int planes = sizes.planes;
  static constexpr int rows = sizes.rows;
  static constexpr int threads = sizes.threads;
  static constexpr int lag = sizes.lag;
  static constexpr int blocks_per_sm = sizes.blocks_per_sm;
  static constexpr int lead = sizes.lead;
  static constexpr int plane_stride = sizes.plane_stride;
  static constexpr int component_stride = planes * plane_stride;
};

/// Writes ghost cells into the ring buffers each time the tile advances by a plane, so that the
/// kernel itself never meets a face. Every thread of the block must call each method.
template <class Job, int Steps>
class GpuTileHalo {
  using T = typename Job::T;
  using Shape = GpuTileShape<Job, Steps>;
  static constexpr int R = Job::radius;

 public:
  /// `corner` is the tile's first cell, and `rings` its place in the first plane of the first ring.
  __device__ __forceinline__ GpuTileHalo(const TilePlan<Job>& plan, const Cell& corner, T* rings)
      : plan_(plan), corner_(corner), rings_(rings) {}

  /// Whether the cells from `first` to `last` along one of the tile's axes include a ghost.
  __device__ __forceinline__ bool has_ghosts(int axis, int first, int last) const {
    const TileAxis& along = plan_.axes[axis];
    return TileAxes<Shape::D>::radii(R)[axis] > 0 && along.period == 0 &&
           (first < 0 || last >= along.cells);
  }
  __device__ __forceinline__ bool has_ghosts_in_planes() const {
    return has_ghosts(0, corner_[0], corner_[0] + Shape::width - 1) ||
           has_ghosts(1, corner_[1], corner_[1] + Shape::height - 1);
  }

  /// Fills the ghost cells in the newest plane of each ring. Each thread takes one or two cells.
  __device__ __forceinline__ void fill_in_planes(int written) const {
    constexpr int beside_rows = 2 * R * Shape::height;
    for (int item = thread(); item < beside_rows + 2 * Shape::radius_y * Shape::width;
         item += Shape::threads) {
      const int later = item - beside_rows;
      const int x =
          later < 0 ? ghost_index(0, item / Shape::height) : corner_[0] + later % Shape::width;
      const int y =
          later < 0 ? corner_[1] + item % Shape::height : ghost_index(1, later / Shape::width);
      if (!holds(x, y)) continue;
      for (int input = 0; input < Job::reads; ++input) {
        const Mirror along = mirror(input, 0, x);
        const Mirror across = mirror(input, 1, y);
        const bool is_mine = later < 0 ? along.image != x : along.image == x && across.image != y;
        if (!is_mine || !holds(along.image, across.image)) continue;
        for (int stage = 0; stage < Steps; ++stage) {
          for (int component = 0; component < plan_.components(input); ++component) {
            T* const plane = plane_of(stage, input, component, written);
            plane[offset(x, y)] = across(along(plane[offset(along.image, across.image)]));
          }
        }
      }
    }
  }

  /// Fills whole ghost planes. A plane below the domain is filled as soon as its mirror image is in
  /// the ring, and a plane above the domain when the march reaches it.
  __device__ __forceinline__ void fill_planes(int front, int written) const {
    const int cells = plan_.axes[2].cells;
    for (int stage = 0; stage < Steps; ++stage) {
      const int z = front - stage * Shape::lag;
      const int ghost = z >= cells ? z : -1 - z;
      if (z < 0 || (z >= R && z < cells) || z >= cells + R) continue;
      for (int input = 0; input < Job::reads; ++input) {
        const Mirror rule = mirror(input, 2, ghost);
        for (int component = 0; component < plan_.components(input) && rule.image != ghost;
             ++component) {
          const auto plane = [&](int index) {
            return plane_of(stage, input, component, wrapped(written + index - z, Shape::planes));
          };
          for (int i = thread(); i < Shape::width * Shape::height; i += Shape::threads)
            plane(ghost)[i] = rule(plane(rule.image)[i]);
        }
      }
    }
  }

 private:
  struct Mirror {
    int image;  ///< the mirrored index, or the index itself where no rule applies
    T sign = 1;
    T shift = 0;
    __device__ __forceinline__ T operator()(T value) const { return sign * value + shift; }
  };

  __device__ __forceinline__ Mirror mirror(int input, int axis, int index) const {
    const int cells = plan_.axes[axis].cells;
    const int face = face_of(TileAxes<Shape::D>::to_grid({0, 1, 2})[axis], index >= 0);
    const Halo<T>& halo = plan_.job.halos[input];
    const bool is_ghost = index < 0 ? index >= -R : index >= cells && index < cells + R;
    if (!is_ghost || (halo.mirrored_faces & face_bit(face)) == 0) return {index};
    const int image = (index < 0 ? 0 : 2 * cells) - 1 - index;
    const MirrorRule<T> rule = halo.rules[face];
    return {image, rule.sign, rule.offset + rule.slope * static_cast<T>(abs(image - index))};
  }

  /// Numbers 0 to R - 1 are the ghost indices below the domain, and R to 2 R - 1 those above it.
  __device__ __forceinline__ int ghost_index(int axis, int number) const {
    return number < R ? -1 - number : plan_.axes[axis].cells + number - R;
  }
  __device__ __forceinline__ bool holds(int x, int y) const {
    return x >= corner_[0] && x < corner_[0] + Shape::width && y >= corner_[1] &&
           y < corner_[1] + Shape::height;
  }
  __device__ __forceinline__ int offset(int x, int y) const {
    return (y - corner_[1]) * Shape::width + x - corner_[0];
  }
  __device__ __forceinline__ T* plane_of(int stage, int input, int component, int plane) const {
    return rings_ +
           (stage * plan_.all_components() + plan_.components_before(input) + component) *
               Shape::component_stride +
           plane * Shape::plane_stride;
  }
  static __device__ __forceinline__ int thread() {
    return threadIdx.y * Shape::width + threadIdx.x;
  }

  const TilePlan<Job>& plan_;
  Cell corner_;
  T* rings_;
};

}  // namespace millrace::detail
