// What a kernel sees of a field. Freestanding.
#pragma once

#include <millrace/field/box.hpp>

#if defined(MILLRACE_CHECK_BOUNDS) && !defined(__CUDACC_RTC__)
#include <cstdio>
#endif

namespace millrace {

/// A non-owning pointer with strides. It is indexed by global cell, and x is contiguous.
template <class T>
struct FieldRef {
  T* first = nullptr;  ///< component 0 of the cell `box.lower`
  Index y_stride = 0;
  Index z_stride = 0;
  Index component_stride = 0;
  Box box;  ///< every cell that is stored, ghosts included
  int components = 0;

  MILLRACE_FN explicit operator bool() const { return first != nullptr; }

  MILLRACE_FN Index stride(int axis) const {
    if (axis == 0) return 1;
    return axis == 1 ? y_stride : z_stride;
  }

  MILLRACE_FN T& operator()(const Cell& cell, int component = 0) const {
    check_bounds(cell, component);
    return first[(cell[0] - box.lower[0]) + (cell[1] - box.lower[1]) * y_stride +
                 (cell[2] - box.lower[2]) * z_stride + component * component_stride];
  }

  /// The same memory and strides, as values of another type.
  template <class Other>
  MILLRACE_FN FieldRef<Other> as() const {
    return {reinterpret_cast<Other*>(first), y_stride, z_stride, component_stride, box, components};
  }
  MILLRACE_FN FieldRef<const T> read_only() const {
    return {first, y_stride, z_stride, component_stride, box, components};
  }

 private:
  MILLRACE_FN void check_bounds([[maybe_unused]] const Cell& cell,
                                [[maybe_unused]] int component) const {
#if defined(MILLRACE_CHECK_BOUNDS)
    if (box.contains(cell) && component >= 0 && component < components) return;
#define MILLRACE_OUT_OF_BOUNDS                                                                  \
  "cell (%d, %d, %d), component %d is outside [%d, %d) x [%d, %d) x [%d, %d), %d components\n", \
      cell[0], cell[1], cell[2], component, box.lower[0], box.upper[0], box.lower[1],           \
      box.upper[1], box.lower[2], box.upper[2], components
#if defined(__CUDA_ARCH__)
    printf(MILLRACE_OUT_OF_BOUNDS);
    __trap();
#else
    std::fprintf(stderr, MILLRACE_OUT_OF_BOUNDS);
    __builtin_abort();
#endif
#undef MILLRACE_OUT_OF_BOUNDS
#endif
  }
};

}  // namespace millrace
