// AdvectAndDiffuse in 3-D on a GPU. As a sweep, it would work out the flux through each side twice,
// and most of its time would go into finding its neighbours.
//
// A block takes a tile of cells in x and y, and marches along z with five planes of its fields in
// shared memory. Each thread finds the fluxes through its cell's three lower sides, and gets those
// through the upper sides from its neighbours and from the next plane.
#pragma once

#include <millrace/core/async_copy.cuh>
#include <millrace/core/launch.hpp>
#include <millrace/core/occupancy.cuh>
#include <millrace/field/field_ref.hpp>
#include <millrace/transport/scalar_step.hpp>

namespace millrace::transport::detail {

/// All the fields have one layout, with two layers of ghost cells.
template <class Real>
struct ScalarSubstep {
  AdvectAndDiffuse<Real, 3> kernel;
  Box box;
  Vec<bool, 3> wraps;
  FieldRef<const Real> value;
  const Real* closed;
  const Real* surplus;
  FieldRef<const Real> velocity;
  Real* new_value;
  Real* new_surplus;
  Real* remainder;
};

template <class Real>
class ScalarTile {
 public:
  static constexpr int width = 32;
  static constexpr int height = sizeof(Real) == 4 ? 12 : 8;
  static constexpr int pitch = width + 4;
  static constexpr int threads = pitch * (height + 4);

 private:
  enum Input { value, closed, surplus, remainder, velocity, input_count = velocity + 3 };
  static constexpr int ring_planes = 5;
  static constexpr int plane_size = input_count * threads;
  /// A side's flux as its lower cell sees it, for the x and the y side.
  struct alignas(2 * sizeof(Real)) Passed {
    Real scalar;
    Real fluid;
  };

 public:
  static constexpr int shared_bytes =
      ring_planes * plane_size * sizeof(Real) + 2 * 2 * threads * sizeof(Passed);

  __device__ __forceinline__ explicit ScalarTile(const ScalarSubstep<Real>& step) : step_(step) {
    const int x = static_cast<int>(threadIdx.x % pitch) - 2;
    const int y = static_cast<int>(threadIdx.x / pitch) - 2;
    const Cell cell = step.box.lower + Cell{static_cast<int>(blockIdx.x) * width + x,
                                            static_cast<int>(blockIdx.y) * height + y, 0};
    has_sides_ = x >= 0 && x <= width && y >= 0 && y <= height;
    lanes_with_sides_ = __ballot_sync(~0U, has_sides_);
    is_near_ = x >= -1 && x <= width && y >= -1 && y <= height;
    owns_ = has_sides_ && x < width && y < height && step.box.contains(cell);
    column_ = static_cast<unsigned>(
        &step.value({stored(0, cell[0]), stored(1, cell[1]), step.value.box.lower[2]}) -
        step.value.first);
  }

  __device__ __forceinline__ void march(int begin, int end) const {
    Real* const ring = reinterpret_cast<Real*>(millrace::detail::dynamic_shared_memory());
    Passed* passed = reinterpret_cast<Passed*>(ring + ring_planes * plane_size) + threadIdx.x;
    int to_other_buffer = 2 * threads;
    Real* const first = ring + threadIdx.x;
    MILLRACE_UNROLL
    for (int i = 0; i < ring_planes - 1; ++i)
      start_copy(stored(2, begin - 2 + i), first + i * plane_size);
    Passed entering{};
    // Once round the ring is unrolled, so that the planes' places are constants.
#pragma unroll 1
    for (int z = begin;;) {
      MILLRACE_UNROLL
      for (int turn = 0; turn < ring_planes; ++turn, ++z) {
        if (z > end) return;
        const auto plane = [&](int ahead) {
          return first + (turn + ahead + 2) % ring_planes * plane_size;
        };
        millrace::detail::finish_copies_to_shared();
        __syncthreads();
        if (z < end) start_copy(stored(2, z + 2), plane(2));
        if (!has_sides_) continue;
        const Sides sides = lower_sides({{plane(-2), plane(-1), plane(0), plane(1)}, value});
        if (owns_ && z > begin) {
          const Passed x = passed[1];
          const Passed y = passed[threads + pitch];
          finish(z - 1, plane(-1), entering.scalar - x.scalar - y.scalar - sides[2].from_low,
                 entering.fluid - x.fluid - y.fluid - sides[2].fluid);
        }
        passed += to_other_buffer;
        to_other_buffer = -to_other_buffer;
        passed[0] = {sides[0].from_low, sides[0].fluid};
        passed[threads] = {sides[1].from_low, sides[1].fluid};
        entering = {sides[0].from_high + sides[1].from_high + sides[2].from_high,
                    sides[0].fluid + sides[1].fluid + sides[2].fluid};
      }
    }
  }

 private:
  using Sides = Vec<SideFluxes<Real>, 3>;

  /// Reads one of the inputs around the thread's cell, as a sweep's stencil does.
  struct Stencil {
    const Real* planes[4];
    int input;

    MILLRACE_FN Real operator()(const Cell& offset) const {
      return planes[offset[2] + 2][input * threads + offset[1] * pitch + offset[0]];
    }
    MILLRACE_FN Stencil operator[](int later) const {
      return {{planes[0], planes[1], planes[2], planes[3]}, input + later};
    }
  };
  struct AllOpen {
    MILLRACE_FN int operator()(const Cell& /*offset*/) const { return 0; }
  };

  /// The index at which a cell's values are stored. Past the ghost cells, any values will do.
  __device__ __forceinline__ int stored(int axis, int index) const {
    const int lower = step_.box.lower[axis];
    const int upper = step_.box.upper[axis];
    index = smaller(index, upper + 1);
    if (!step_.wraps[axis]) return index;
    return index + (index < lower ? upper - lower : (index >= upper ? lower - upper : 0));
  }
  /// The thread's cell of plane z, in the field that starts at `first`.
  template <class T>
  __device__ __forceinline__ T* in_plane(T* first, int z) const {
    return first + (z - step_.value.box.lower[2]) * step_.value.z_stride + column_;
  }

  __device__ __forceinline__ void start_copy(int z, Real* place) const {
    using millrace::detail::start_copy_to_shared;
    start_copy_to_shared(place + value * threads, in_plane(step_.value.first, z));
    if (!is_near_) return;
    if (owns_)
      start_copy_to_shared(place + remainder * threads, in_plane<const Real>(step_.remainder, z));
    start_copy_to_shared(place + closed * threads, in_plane(step_.closed, z));
    start_copy_to_shared(place + surplus * threads, in_plane(step_.surplus, z));
    MILLRACE_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      start_copy_to_shared(
          place + (velocity + axis) * threads,
          in_plane(step_.velocity.first + axis * step_.velocity.component_stride, z));
    }
  }

  __device__ __forceinline__ void finish(int z, const Real* own, Real gain, Real inflow) const {
    Real error = own[remainder * threads];
    const Real old_surplus = own[surplus * threads];
    *in_plane(step_.new_value, z) =
        step_.kernel.mixed(own[value * threads], old_surplus, gain, inflow, error);
    *in_plane(step_.new_surplus, z) = old_surplus + inflow;
    *in_plane(step_.remainder, z) = error;
  }

  __device__ __forceinline__ Sides lower_sides(const Stencil& inputs) const {
    const auto with = [&](const auto& closed_sides) {
      Sides sides;
      MILLRACE_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        sides[axis] = step_.kernel.fluxes(inputs, closed_sides, inputs[surplus], inputs[velocity],
                                          {axis, false});
      }
      return sides;
    };
    // Away from walls, a warp saves a quarter of the operations.
    const Stencil walls = inputs[closed];
    const Real any = walls({}) + walls({-1, 0, 0}) + walls({0, -1, 0}) + walls({0, 0, -1});
    return __any_sync(lanes_with_sides_, any != 0) ? with(walls) : with(AllOpen{});
  }

  const ScalarSubstep<Real>& step_;
  unsigned column_;  ///< the offset within a plane
  bool has_sides_;
  unsigned lanes_with_sides_;
  bool is_near_;  ///< whether more than the cell's value is needed
  bool owns_;
};

template <class Real>
__global__ void __launch_bounds__(ScalarTile<Real>::threads,
                                  millrace::detail::blocks_that_fit(ScalarTile<Real>::threads,
                                                                    sizeof(Real) == 4 ? 2 : 1))
    scalar_tile_kernel(const __grid_constant__ ScalarSubstep<Real> step, const int depth) {
  const int begin = step.box.lower[2] + blockIdx.z * depth;
  ScalarTile<Real>(step).march(begin, smaller(begin + depth, step.box.upper[2]));
}

/// Whether the GPU can run the tiles, and the box fills enough of them to beat a sweep.
template <class Real>
bool suits_scalar_tiles(Device device, const Box& box) {
  using Tile = ScalarTile<Real>;
  return device.is_cuda() && box.extent(0) >= Tile::width / 2 &&
         box.extent(1) >= Tile::height / 2 && box.extent(2) >= 4 &&
         larger(box.extent(0), box.extent(1)) <= 60000 && box.extent(2) <= 60000 &&
         millrace::detail::shared_memory_problem(device, Tile::shared_bytes).empty();
}

template <class Real>
void launch_scalar_tiles(Device device, const ScalarSubstep<Real>& step) {
  using Tile = ScalarTile<Real>;
  using millrace::detail::blocks_covering;
  // A deep tile loads fewer planes twice, but a small box needs shallow ones to fill the card.
  const Index planes = blocks_covering(step.box, {Tile::width, Tile::height, 1}).size();
  const auto depth = static_cast<int>(smaller<Index>(larger<Index>(planes / 1024, 4), 48));
  const Cell tiles = blocks_covering(step.box, {Tile::width, Tile::height, depth}).upper;
  const char* const name = "transport.scalar_tiles";
  millrace::detail::cuda::begin_launch(device.cuda_index(), name);
  cudaFuncSetAttribute(scalar_tile_kernel<Real>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                       Tile::shared_bytes);
  scalar_tile_kernel<Real><<<dim3(tiles[0], tiles[1], tiles[2]), Tile::threads, Tile::shared_bytes,
                             cudaStreamPerThread>>>(step, depth);
  millrace::detail::cuda::end_launch(name);
}

}  // namespace millrace::transport::detail
