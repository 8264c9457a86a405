// The handle through which a kernel interpolates a field between its cells.
#pragma once

#include <cmath>
#include <millrace/core/fault.hpp>
#include <millrace/field/field_ref.hpp>
#include <millrace/sample/addressing.hpp>

namespace millrace {

/// Get a SamplerRef from Sampler::ref(). A position that is not finite gives NaN, and reads
/// nothing.
template <class T, Interpolation Kind>
struct SamplerRef {
  /// Interpolates at a point in space. Samples sit at the cells' centres.
  MILLRACE_FN T operator()(const Vec3& position) const {
    return at_index(inverse_spacing * (position - first_centre));
  }

  /// Interpolates at fractional indices, where sample k is at k.
  MILLRACE_FN T at_index(const Vec3& index) const { return read_any_dimensions({}, index); }

  /// Interpolates at `offset` cells from a cell. This is the fastest form if the offset has an
  /// entry for each axis of the grid. On a long axis it keeps the digits that a float position
  /// would lose.
  template <int N>
  MILLRACE_FN T near(const Cell& cell, const Vec<T, N>& offset) const {
    return dimensions == N ? read<N>(cell, convert<T, 3>(offset))
                           : read_any_dimensions(cell, convert<double, 3>(offset));
  }

  // The Sampler sets the members below. Kernels should not use them.
  FieldRef<const T> samples;   ///< read if there is no texture
  unsigned long long texture;  ///< 0 if there is none
  bool filters_in_hardware;
  int dimensions;
  Cell cells;
  Address address[3];
  T border;
  Vec3 first_centre;
  double inverse_spacing;
  const unsigned* field_version;
  unsigned copied_version;
  detail::FaultRef fault;
  /// Whether the texture is a stack of 2-D layers, from which one fetch gathers four samples.
  bool is_layered = false;
  bool has_window = false;  ///< whether the samples are only those around a rank's cells
  detail::SampleWindow window{};

  static constexpr bool can_gather = sizeof(T) == 4 && Kind != Interpolation::nearest;

 private:
  static constexpr int taps =
      Kind == Interpolation::nearest ? 1 : (Kind == Interpolation::linear ? 2 : 4);

  enum class Route { memory, texture, layers };

  /// The samples (taps) and weights along one axis. A tap in the border gives its weight to
  /// `border_weight`; for a spline, all but a part that decays with distance.
  struct Taps {
    int index[taps];
    T weight[taps];
    T border_weight;
  };

  // Not inlined: the 1-D, 2-D and 3-D code at each call would make kernels very slow to compile.
  MILLRACE_OUTLINED_FN T read_any_dimensions(Cell cell, Vec3 offset) const {
    if (dimensions == 1) return read<1>(cell, offset);
    return dimensions == 2 ? read<2>(cell, offset) : read<3>(cell, offset);
  }

  template <int D, class Real>
  MILLRACE_FN T read(const Cell& cell, const Vec<Real, 3>& offset) const {
    Cell below{};
    Vec<T, 3> fraction{};
    MILLRACE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      if (offset[axis] - offset[axis] != 0) return NAN;
      constexpr Real farthest = 1 << 29;  // keeps the index from overflowing
      const Real bounded = smaller(larger(offset[axis], -farthest), farthest);
      const Real whole = std::floor(bounded);
      below[axis] = cell[axis] + static_cast<int>(whole);
      fraction[axis] = static_cast<T>(bounded - whole);
    }
    if (has_window && !window.find(below)) {
      fault.raise(detail::Fault::beyond_reach);
      return NAN;
    }
    // The version is compared last, so that the loads of the samples need not wait for it.
    const unsigned version = *field_version;
    const T value = interpolate<D>(below, fraction);
    if (version == copied_version) return value;
    fault.raise(detail::Fault::stale_sampler);
    return NAN;
  }

  template <int D>
  MILLRACE_FN T interpolate(const Cell& below, const Vec<T, 3>& fraction) const {
#if defined(__CUDA_ARCH__)
    if constexpr (Kind == Interpolation::linear && sizeof(T) == 4) {
      if (filters_in_hardware) return filtered(below, fraction);
    }
#endif
    Taps all[D];
    bool is_inner = true;
    MILLRACE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      all[axis] = inner_taps(below[axis], fraction[axis]);
      is_inner &= all[axis].index[0] >= 0 && all[axis].index[taps - 1] < cells[axis];
    }
#if defined(__CUDA_ARCH__)
    if constexpr (can_gather && D > 1) {
      if (is_inner && is_layered) return gather<D>(all);
      is_inner &= texture == 0;
    }
#endif
    return is_inner ? blend<D, false>(all) : interpolate_at_edge<D>(below, fraction);
  }

  /// Not inlined, so that this rare path does not add registers and time to the interior path.
  template <int D>
  MILLRACE_OUTLINED_FN T interpolate_at_edge(Cell below, Vec<T, 3> fraction) const {
    Taps all[D];
    MILLRACE_UNROLL
    for (int axis = 0; axis < D; ++axis) all[axis] = taps_along(axis, below[axis], fraction[axis]);
    return blend<D, true>(all);
  }

  MILLRACE_FN Taps inner_taps(int below, T t) const {
    Taps result;
    result.border_weight = 0;
    int first = below;
    if constexpr (Kind == Interpolation::nearest) {
      first += t >= T(0.5) ? 1 : 0;
      result.weight[0] = 1;
    } else if constexpr (Kind == Interpolation::linear) {
      if (filters_in_hardware)
        t = std::floor(t * 256 + T(0.5)) / 256;  // as a texture unit rounds it
      result.weight[0] = 1 - t;
      result.weight[1] = t;
    } else {
      const T s = 1 - t;
      first -= 1;
      result.weight[0] = s * s * s * T(1.0 / 6);
      result.weight[1] = T(2.0 / 3) - t * t * (1 - t / 2);
      result.weight[2] = T(2.0 / 3) - s * s * (1 - s / 2);
      result.weight[3] = t * t * t * T(1.0 / 6);
    }
    MILLRACE_UNROLL
    for (int tap = 0; tap < taps; ++tap) result.index[tap] = first + tap;
    return result;
  }

  MILLRACE_FN Taps taps_along(int axis, int below, T t) const {
    const int count = cells[axis];
    if (Kind == Interpolation::cubic && address[axis] == Address::clamp &&
        (below < 0 || below >= count - 1)) {
      below = below < 0 ? 0 : count - 1;
      t = 0;
    }
    Taps result = inner_taps(below, t);
    const int first = result.index[0];
    if (first >= 0 && first + taps <= count) return result;

    MILLRACE_UNROLL
    for (int tap = 0; tap < taps; ++tap) {
      result.index[tap] = detail::addressed(first + tap, count, address[axis]);
      const int beyond = larger(first + tap - result.index[tap], result.index[tap] - first - tap);
      if (address[axis] != Address::border || beyond == 0) continue;
      T kept = Kind == Interpolation::cubic && beyond <= detail::spline_reach<T>
                   ? result.weight[tap]
                   : 0;
      for (int cell = 0; cell < beyond && kept != 0; ++cell) kept *= T(detail::spline_pole);
      result.border_weight += result.weight[tap] - kept;
      result.weight[tap] = kept;
    }
    return result;
  }

  /// Sums over the taps of `Axis` and all faster axes.
  template <int D, bool AtEdge, Route From, int Axis>
  MILLRACE_FN T sum_taps(const Taps* all, Cell& cell) const {
    // The border value may be NaN, so it must not be multiplied by a weight of zero.
    T sum = AtEdge && all[Axis].border_weight != 0 ? all[Axis].border_weight * border : T(-0.0);
    MILLRACE_UNROLL
    for (int tap = 0; tap < taps; ++tap) {
      cell[Axis] = all[Axis].index[tap];
      if constexpr (Axis == 0) {
        sum += all[Axis].weight[tap] * fetch<D, From>(cell);
      } else {
        sum += all[Axis].weight[tap] * sum_taps<D, AtEdge, From, Axis - 1>(all, cell);
      }
    }
    return sum;
  }

  template <int D, bool AtEdge>
  MILLRACE_FN T blend(const Taps* all) const {
    Cell cell{};
#if defined(__CUDA_ARCH__)
    // The route is chosen once here, since a branch at each tap keeps the fetches from overlapping.
    if constexpr (AtEdge && can_gather && D > 1) {
      if (is_layered) return sum_taps<D, AtEdge, Route::layers, D - 1>(all, cell);
    }
    if constexpr (AtEdge || !can_gather || D == 1) {
      if (texture != 0) return sum_taps<D, AtEdge, Route::texture, D - 1>(all, cell);
    }
#endif
    return sum_taps<D, AtEdge, Route::memory, D - 1>(all, cell);
  }

  template <int D, Route From>
  MILLRACE_FN T fetch(const Cell& cell) const {
#if defined(__CUDA_ARCH__)
    if constexpr (From != Route::memory) {
      using Texel = std::conditional_t<sizeof(T) == 4, float, int2>;
      const Vec<float, 3> at = convert<float, 3>(cell) + Vec<float, 3>{0.5F, 0.5F, 0.5F};
      const Texel texel = From == Route::layers
                              ? tex2DLayered<Texel>(texture, at[0], at[1], cell[2])
                          : D == 3 ? tex3D<Texel>(texture, at[0], at[1], at[2])
                                   : tex2D<Texel>(texture, at[0], at[1]);
      if constexpr (sizeof(T) == 4) {
        return texel;
      } else {
        return __hiloint2double(texel.y, texel.x);
      }
    } else
#endif
    {
      return samples(cell);
    }
  }

#if defined(__CUDA_ARCH__)
  /// Texture gather: each fetch returns 2 x 2 raw samples. That takes a quarter of the fetches, and
  /// keeps the weights exact.
  template <int D>
  __device__ __forceinline__ float gather(const Taps* all) const {
    float sum = -0.0F;
    MILLRACE_UNROLL
    for (int k = 0; k < (D == 3 ? taps : 1); ++k) {
      float plane = -0.0F;
      MILLRACE_UNROLL
      for (int four = 0; four < taps * taps / 4; ++four) {
        const int i = four % 2 * 2;
        const int j = four / 2 * 2;
        // (x, y) is the corner that the four samples share. The gather is in PTX, because CUDA C++
        // has no function for it on a layered texture.
        const float x = static_cast<float>(all[0].index[0]) + (i + 1);
        const float y = static_cast<float>(all[1].index[0]) + (j + 1);
        float low[2];
        float high[2];
        asm("tld4.r.a2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6, %7, %7}];"
            : "=f"(high[0]), "=f"(high[1]), "=f"(low[1]), "=f"(low[0])
            : "l"(texture), "r"(D == 3 ? all[D - 1].index[k] : 0), "f"(x), "f"(y));
        const auto row = [&](const float* pair) {
          return all[0].weight[i] * pair[0] + all[0].weight[i + 1] * pair[1];
        };
        plane += all[1].weight[j] * row(low) + all[1].weight[j + 1] * row(high);
      }
      sum += D == 3 ? all[D - 1].weight[k] * plane : plane;
    }
    return sum;
  }

  /// Interpolates in the texture unit, where wrap and mirror need coordinates from 0 to 1.
  __device__ __forceinline__ float filtered(const Cell& below, const Vec<T, 3>& fraction) const {
    const auto at = [&](int axis) {
      return __fdividef(below[axis] + (fraction[axis] + 0.5F), cells[axis]);
    };
    return dimensions == 3 ? tex3D<float>(texture, at(0), at(1), at(2))
                           : tex2D<float>(texture, at(0), at(1));
  }
#endif
};

}  // namespace millrace
