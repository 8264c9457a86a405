// Where a Stencil's values come from. A source maps (offset, component) to a value. Freestanding.
#pragma once

#include <millrace/field/field_ref.hpp>
#include <type_traits>

namespace millrace::detail {

/// Reads memory with constant strides: a field, or a block of one.
template <class T>
struct StridedSource {
  const T* centre;
  Index y_stride;
  Index z_stride;
  Index component_stride;

  static MILLRACE_FN StridedSource at(const FieldRef<const T>& field, const Cell& cell) {
    return {&field(cell), field.y_stride, field.z_stride, field.component_stride};
  }
  MILLRACE_FN const T* address(const Cell& offset, int component) const {
    return centre +
           (offset[0] + offset[1] * y_stride + offset[2] * z_stride + component * component_stride);
  }
  MILLRACE_FN T operator()(const Cell& offset, int component) const {
    return *address(offset, component);
  }
};

/// Loads a value that nothing writes during the kernel. Read-only loads let a GPU thread share
/// values between its cells, and load the next cell before it stores this one.
template <class T>
MILLRACE_FN T load_unchanging(const T* address) {
#if defined(__CUDA_ARCH__)
  return __ldg(address);
#else
  return *address;
#endif
}

/// Reads a field that nothing writes during the kernel.
template <class T>
struct UnchangingSource : StridedSource<T> {
#if defined(__CUDA_ARCH__)
  MILLRACE_FN T operator()(const Cell& offset, int component) const {
    return load_unchanging(this->centre + offset[0] + offset[1] * this->y_stride +
                           offset[2] * this->z_stride + component * this->component_stride);
  }
#endif
};

/// ghost = sign * image + offset + slope * distance, where the distance from the mirror image to
/// the ghost is in cells.
template <class T>
struct MirrorRule {
  T sign, offset, slope;
};

/// A field's halo rules, in the form that kernels apply.
template <class T>
struct Halo {
  Cell cells;    ///< the size of the whole domain
  Cell periods;  ///< the number of cells along each axis that wraps by index, and otherwise 0
  /// The bit set of faces with a rule. The other faces are periodic, or are read from ghost cells.
  unsigned mirrored_faces;
  MirrorRule<T> rules[face_count];
};

// Bit sets of axes.
inline constexpr unsigned x_axis = 1;
inline constexpr unsigned y_and_z_axes = 6;
inline constexpr unsigned all_axes = 7;

/// The cell that stands for a neighbour along one axis, and the halo rule that applies to its
/// value.
template <class T>
struct Image {
  int offset;
  bool has_rule = false;
  T sign = 1;
  T shift = 0;

  /// It has no branches, so along a row the work for y and z is done once, and the loop vectorises.
  template <int Radius, int Axis>
  static MILLRACE_FN Image of(const Halo<T>& halo, int index, int offset) {
    if (offset == 0) return {0};
    const bool upwards = offset > 0;
    const int face = face_of(Axis, upwards);
    const int count = halo.cells[Axis];
    const int wanted = index + offset;
    const bool mirrors =
        (upwards ? wanted >= count : wanted < 0) & ((halo.mirrored_faces & face_bit(face)) != 0);
    const int to_mirror = (upwards ? 2 * count : 0) - 1 - 2 * wanted;
    int found = wanted + only_if(mirrors, to_mirror);
    // An index wraps more than once only on an axis that is shorter than the radius.
    const int period = halo.periods[Axis];
    MILLRACE_UNROLL
    for (int turn = 0; turn < Radius; ++turn) {
      if (turn < larger(offset, -offset))
        found += upwards ? only_if(found >= count, -period) : only_if(found < 0, period);
    }
    const MirrorRule<T>& rule = halo.rules[face];
    const T applies = static_cast<T>(static_cast<int>(mirrors));
    return {
        found - index, true, 1 + applies * (rule.sign - 1),
        applies * (rule.offset + rule.slope * static_cast<T>(upwards ? -to_mirror : to_mirror))};
  }

  MILLRACE_FN T ghost(T value) const { return has_rule ? sign * value + shift : value; }
  /// An integer field is only mirrored in a kernel if its rule is the even one.
  MILLRACE_FN int ghost(int value) const { return value; }

 private:
  /// GCC makes a branch of ?:, and then cannot move the work out of the loop along a row.
  static MILLRACE_FN int only_if(bool condition, int value) {
    return value & -static_cast<int>(condition);
  }
};

/// Lets another source be read past the domain's faces, along the axes whose bits are in `Axes`.
template <class T, int Radius, unsigned Axes, class Source>
struct PastFaces {
  Source source;
  const Halo<T>* halo;
  Cell cell;

  MILLRACE_FN auto operator()(const Cell& offset, int component) const {
    const Image<T> x = image<0>(offset);
    const Image<T> y = image<1>(offset);
    const Image<T> z = image<2>(offset);
    return z.ghost(y.ghost(x.ghost(source({x.offset, y.offset, z.offset}, component))));
  }

 private:
  template <int Axis>
  MILLRACE_FN Image<T> image(const Cell& offset) const {
    if constexpr ((Axes >> Axis & 1U) == 0) return {offset[Axis]};
    return Image<T>::template of<Radius, Axis>(*halo, cell[Axis], offset[Axis]);
  }
};

/// The distances in memory from a cell to its neighbours along each axis.
template <int Radius>
struct NeighbourOffsets {
  Index along[3][2 * Radius + 1];

  /// Periodic axes wrap if their bits are in `Axes`. Past other faces lie the stored ghost cells.
  template <unsigned Axes, class T>
  MILLRACE_FN void find(const FieldRef<const T>& field, const Cell& periods, const Cell& cell) {
    MILLRACE_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const bool may_wrap = (Axes >> axis & 1U) != 0;
      // The step from the last cell of a periodic axis to the first. Otherwise it is a plain step.
      const int around = 1 - periods[axis];
      int above = 0;
      int below = 0;
      along[axis][Radius] = 0;
      MILLRACE_UNROLL
      for (int distance = 1; distance <= Radius; ++distance) {
        above += may_wrap && cell[axis] + above == -around ? around : 1;
        below -= may_wrap && cell[axis] + below == 0 ? around : 1;
        along[axis][Radius + distance] = above * field.stride(axis);
        along[axis][Radius - distance] = below * field.stride(axis);
      }
    }
  }
};

/// Reads a field that nothing writes during the kernel, through a table of offsets.
template <class T, int Radius>
struct TabulatedSource {
  const T* centre;
  Index component_stride;
  const NeighbourOffsets<Radius>* offsets;

  MILLRACE_FN T operator()(const Cell& offset, int component) const {
    const auto& along = offsets->along;
    return load_unchanging(centre + (along[0][Radius + offset[0]] + along[1][Radius + offset[1]] +
                                     along[2][Radius + offset[2]] + component * component_stride));
  }
};

}  // namespace millrace::detail
