// Copies part of a field to another, or to or from a contiguous buffer. In the
// buffer the component is fastest, then x, y and z.
#pragma once

#include <millrace/core/device.hpp>
#include <millrace/field/field_ref.hpp>

namespace millrace::detail {

/// Copies every cell of `part`, which is usually a subview (BoxView::part). T is float, double or
/// int, and `packed` is on `device`.
template <class T>
void pack(Device device, const FieldRef<T>& part, void* packed);
template <class T>
void unpack(Device device, const FieldRef<T>& part, const void* packed);

/// These two take every component of the cells in `box`, which both fields must hold.
template <class T>
void copy_cells(Device device, const Box& box, const FieldRef<const T>& from,
                const FieldRef<T>& to);
template <class T>
void swap_cells(Device device, const Box& box, const FieldRef<T>& a, const FieldRef<T>& b);

}  // namespace millrace::detail
