// Two fused steps in 2-D on a GPU. A warp takes a strip of columns, with a halo of two on each
// side, and marches along y. Populations move between its lanes by shuffles, so it needs no
// barrier.
#pragma once

#include <millrace/core/launch.hpp>
#include <millrace/lbm/fused/fused_column.cuh>
#include <millrace/lbm/storage/shared_streaming.cuh>

namespace millrace::lbm::detail {

/// Does for a row of a warp what SharedStreaming does for a plane of a block.
template <class Real>
class WarpStreaming {
  using Own = Populations<D2Q9, Real>;

 public:
  __device__ __forceinline__ void publish(const Own& /*f*/) const {}
  static __device__ __forceinline__ void wait() {}

  template <class Finish>
  __device__ __forceinline__ void take(const Own& above, unsigned walls, const Finish& finish) {
    MomentSums<Real, 2> sums;
    sums.add(0, layer_sums<D2Q9, Real>(0, [&](int q) {
               const Cell c = direction(q);
               const Real value = c[1] == 0 ? row_[q] : (c[1] > 0 ? below_[q] : above[q]);
               if (c[0] == 0) return value;
               return c[0] > 0 ? __shfl_up_sync(~0U, value, 1) : __shfl_down_sync(~0U, value, 1);
             }));
    add_bounced<D2Q9>(walls_, [&](int q) { return row_[q]; }, sums);
    finish(sums);
    below_ = row_;
    row_ = above;
    walls_ = walls;
  }

 private:
  Own below_{};
  Own row_{};
  unsigned walls_ = 0;
};

inline constexpr int strip_width = 28;
inline constexpr int strips_per_block = 4;

template <FusedPhysics Physics, class Stored, class Collision>
__global__ void __launch_bounds__(32 * strips_per_block, sizeof(Stored) == 8 ? 4 : 8)
    fused_strip_kernel(const __grid_constant__ FusedSteps<D2Q9, Stored, Collision> steps,
                       const int length) {
  const int first = (blockIdx.x * strips_per_block + threadIdx.x / 32) * strip_width;
  if (first >= steps.step.box().upper[0]) return;
  const int x = static_cast<int>(threadIdx.x % 32) - 2;
  const int begin = blockIdx.y * length;
  __shared__ typename StagedCell<Stored, 2>::Warp staged[strips_per_block];
  const WarpStreaming<RealOf<Stored>> streaming{};
  FusedColumn<Physics, D2Q9, Stored, Collision>(steps, {first + x, 0, 0}, x >= 0 && x < strip_width)
      .march(begin, smaller(begin + length, steps.step.box().upper[1]), staged, streaming, true,
             streaming, true);
}

template <FusedPhysics Physics, class Stored, class Collision>
void launch_fused_strips(Device device, const FusedSteps<D2Q9, Stored, Collision>& steps) {
  const Box& box = steps.step.box();
  const Index across = ceil_div(box.extent(0), strip_width * strips_per_block);
  // A long strip loads fewer rows twice, but a small box needs short ones to fill the card.
  const Index wanted = smaller<Index>(larger<Index>(across * box.extent(1) / 4096, 8), 64);
  const auto length = static_cast<int>(larger(wanted, ceil_div(box.extent(1), 65535)));
  const char* const name = "lbm.fused_strips";
  millrace::detail::cuda::begin_launch(device.cuda_index(), name);
  fused_strip_kernel<Physics><<<dim3(across, ceil_div(box.extent(1), length)),
                                32 * strips_per_block, 0, cudaStreamPerThread>>>(steps, length);
  millrace::detail::cuda::end_launch(name);
}

}  // namespace millrace::lbm::detail
