// The stored cells of a field, and its parts. layout.cu works out every stride with Kokkos views.
// This header needs no Kokkos, because one that is built with CUDA can only be included under nvcc.
#pragma once

#include <millrace/core/memory.hpp>
#include <millrace/field/field_ref.hpp>
#include <millrace/field/layout.hpp>
#include <vector>

namespace millrace::detail {

/// T is float, double, int or Half.
template <class T>
struct BoxView {
  FieldRef<T> cells;

  /// The stored cells in an allocation of `layout.size` values.
  static BoxView of(T* allocation, const FieldLayout& layout);

  /// The subview of `count` components from `first` on, in `box`. All must be in this view.
  BoxView part(const Box& box, int first, int count) const;
  BoxView part(const Box& box) const { return part(box, 0, cells.components); }
  /// The same values, as the cells of another box of the same size.
  BoxView renumbered(const Box& box) const {
    BoxView result = *this;
    result.cells.box = box;
    return result;
  }
  const FieldRef<T>& ref() const { return cells; }

  /// A host copy of the first component, with x fastest.
  std::vector<T> download(Device device) const;
};

}  // namespace millrace::detail
