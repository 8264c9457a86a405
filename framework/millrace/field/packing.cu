#include <millrace/core/launch.hpp>
#include <millrace/field/packing.hpp>

namespace millrace::detail {
namespace {

template <class T>
struct PackCell {
  FieldRef<T> part;
  T* packed;

  MILLRACE_FN void operator()(const Cell& cell) const {
    T* const values = packed + part.box.number_of(cell) * part.components;
    for (int i = 0; i < part.components; ++i) values[i] = part(cell, i);
  }
};

template <class T>
struct UnpackCell {
  FieldRef<T> part;
  const T* packed;

  MILLRACE_FN void operator()(const Cell& cell) const {
    const T* const values = packed + part.box.number_of(cell) * part.components;
    for (int i = 0; i < part.components; ++i) part(cell, i) = values[i];
  }
};

template <class T>
struct CopyComponents {
  FieldRef<const T> from;
  FieldRef<T> to;

  MILLRACE_FN void operator()(const Cell& cell) const {
    for (int i = 0; i < to.components; ++i) to(cell, i) = from(cell, i);
  }
};

template <class T>
struct SwapComponents {
  FieldRef<T> a;
  FieldRef<T> b;

  MILLRACE_FN void operator()(const Cell& cell) const {
    for (int i = 0; i < a.components; ++i) {
      const T held = a(cell, i);
      a(cell, i) = b(cell, i);
      b(cell, i) = held;
    }
  }
};

}  // namespace

template <class T>
void pack(Device device, const FieldRef<T>& part, void* packed) {
  for_each("field.pack", device, part.box, PackCell<T>{part, static_cast<T*>(packed)});
}

template <class T>
void unpack(Device device, const FieldRef<T>& part, const void* packed) {
  for_each("field.unpack", device, part.box, UnpackCell<T>{part, static_cast<const T*>(packed)});
}

template <class T>
void copy_cells(Device device, const Box& box, const FieldRef<const T>& from,
                const FieldRef<T>& to) {
  for_each("field.copy", device, box, CopyComponents<T>{from, to});
}

template <class T>
void swap_cells(Device device, const Box& box, const FieldRef<T>& a, const FieldRef<T>& b) {
  for_each("field.swap", device, box, SwapComponents<T>{a, b});
}

template void pack(Device, const FieldRef<float>&, void*);
template void unpack(Device, const FieldRef<float>&, const void*);
template void copy_cells(Device, const Box&, const FieldRef<const float>&, const FieldRef<float>&);
template void swap_cells(Device, const Box&, const FieldRef<float>&, const FieldRef<float>&);
template void pack(Device, const FieldRef<double>&, void*);
template void unpack(Device, const FieldRef<double>&, const void*);
template void copy_cells(Device, const Box&, const FieldRef<const double>&,
                         const FieldRef<double>&);
template void swap_cells(Device, const Box&, const FieldRef<double>&, const FieldRef<double>&);
template void pack(Device, const FieldRef<int>&, void*);
template void unpack(Device, const FieldRef<int>&, const void*);
template void copy_cells(Device, const Box&, const FieldRef<const int>&, const FieldRef<int>&);
template void swap_cells(Device, const Box&, const FieldRef<int>&, const FieldRef<int>&);

}  // namespace millrace::detail
