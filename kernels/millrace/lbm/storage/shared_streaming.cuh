// Streams the populations of a tile that marches along z on a GPU. They move along x and y through
// shared memory, and along z by being added to the sums of the plane below, this one, or the one
// above.
#pragma once

#include <millrace/lbm/model/moments.hpp>

namespace millrace::lbm::detail {

/// Adds the populations own(q) that bounce back from `walls`. It goes face by face, so that a warp
/// at one wall skips the code for the others.
template <class Lattice, class Sums, class Own>
__device__ __forceinline__ void add_bounced(unsigned walls, const Own& own, Sums& sums) {
  if (walls == 0) return;
  MILLRACE_UNROLL
  for (int face = 0; face < 2 * Lattice::dimensions; ++face) {
    if ((walls & face_bit(face)) == 0) continue;
    MILLRACE_UNROLL
    for (int q = 1; q < Lattice::size; ++q) {
      if ((faces_ahead(q) & face_bit(face)) == 0) continue;
      const bool is_done = (walls & faces_ahead(q) & (face_bit(face) - 1)) != 0;
      if (!is_done) sums.add(opposite(q), own(q));
    }
  }
}

/// The populations that do not move in x or y stay in their thread's registers.
template <class Lattice>
inline constexpr int shared_populations = Lattice::size - (Lattice::dimensions == 3 ? 3 : 1);

/// One thread's part in the streaming. In shared memory, a cell's populations lie `DirectionStride`
/// apart, and the rows of the tile `RowStride`.
template <class Lattice, class Real, int DirectionStride, int RowStride>
class SharedStreaming {
  using Own = Populations<Lattice, Real>;
  using Sums = MomentSums<Real, Lattice::dimensions>;

 public:
  __device__ __forceinline__ explicit SharedStreaming(Real* slot) : slot_(slot) {}
  __device__ __forceinline__ void move_slot(int distance) { slot_ += distance; }

  __device__ __forceinline__ void publish(const Own& f) const {
    MILLRACE_UNROLL
    for (int q = 0; q < Lattice::size; ++q) {
      if (is_shared(q)) slot_[place_of(q)] = f[q];
    }
  }
  /// Every thread of the block must call this, between publishing and taking.
  static __device__ __forceinline__ void wait() { __syncthreads(); }

  /// Takes what arrives from the plane that was just published, whose cell touches `walls`. That
  /// completes the sums of the plane below, which are passed to finish().
  template <class Finish>
  __device__ __forceinline__ void take(const Own& f, unsigned walls, const Finish& finish) {
    below_.add(-1, arriving(-1, f));
    finish(below_);
    below_ = {};
    below_.add(1, rising_);
    add_level(f, walls, below_);
    rising_ = arriving(1, f);
  }

  /// Adds what stays in the plane that was just published. In 2-D, that is everything.
  __device__ __forceinline__ void add_level(const Own& f, unsigned walls, Sums& sums) const {
    sums.add(0, arriving(0, f));
    add_bounced<Lattice>(
        walls, [&](int q) { return is_shared(q) ? slot_[place_of(q)] : f[q]; }, sums);
  }

 private:
  static __device__ __forceinline__ bool is_shared(int q) {
    return direction(q)[0] != 0 || direction(q)[1] != 0;
  }
  /// The directions 0, 9 and 10 have no place.
  static __device__ __forceinline__ int place_of(int q) {
    return (q - (q < 9 ? 1 : 3)) * DirectionStride;
  }

  /// Sums the populations with c_z = `heading` that stream into the thread's column.
  __device__ __forceinline__ LayerSums<Real> arriving(int heading, const Own& f) const {
    return layer_sums<Lattice, Real>(heading, [&](int q) {
      const Cell c = direction(q);
      return is_shared(q) ? slot_[place_of(q) - c[1] * RowStride - c[0]] : f[q];
    });
  }

  Real* slot_;
  Sums below_;
  LayerSums<Real> rising_;
};

}  // namespace millrace::lbm::detail
