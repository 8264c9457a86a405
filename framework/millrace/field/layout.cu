// The Kokkos views that lay out a field. Every stride that a kernel uses comes from them.
//
// Rows and components are padded separately, so two LayoutLeft views describe an allocation: one
// divides it into components, and the other divides a component into rows. The stored cells are a
// subview of those rows, and slices, halo faces and messages are subviews of the stored cells.
#include <Kokkos_Core.hpp>
#include <algorithm>
#include <millrace/core/error.hpp>
#include <millrace/field/field_view.hpp>
#include <millrace/math/half.hpp>
#include <millrace/math/pack.hpp>

namespace millrace {
namespace {

/// A view that only computes addresses, on whichever device.
template <class Data, class Layout>
using AddressView =
    Kokkos::View<Data, Layout, Kokkos::AnonymousSpace, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

/// One component with padded rows, indexed (x, y, z).
template <class T>
AddressView<T***, Kokkos::LayoutLeft> padded_rows(T* first, const FieldLayout& layout) {
  return AddressView<T***, Kokkos::LayoutLeft>(first, layout.padded_row, layout.stored.extent(1),
                                               layout.stored.extent(2));
}

/// All padded components, indexed (position within a component, component).
template <class T>
AddressView<T**, Kokkos::LayoutLeft> padded_components(T* first, const FieldLayout& layout) {
  return AddressView<T**, Kokkos::LayoutLeft>(first, layout.padded_component, layout.components);
}

/// Indexed (x, y, z, component), with (0, 0, 0) at the box's first cell.
template <class T>
AddressView<T****, Kokkos::LayoutStride> view_of(const FieldRef<T>& cells) {
  const Box& box = cells.box;
  return AddressView<T****, Kokkos::LayoutStride>(
      cells.first,
      Kokkos::LayoutStride(box.extent(0), 1, box.extent(1), cells.y_stride, box.extent(2),
                           cells.z_stride, cells.components, cells.component_stride));
}

}  // namespace

FieldLayout::FieldLayout(const Grid& grid, const FieldShape& shape, std::size_t value_bytes)
    : components(shape.components) {
  constexpr int most = 128;
  if (shape.components < 1 || shape.components > most || shape.ghosts < 0 || shape.ghosts > most) {
    throw InputError("a field has 1 to 128 components and 0 to 128 ghost layers.");
  }
  Cell ghosts{};
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    ghosts[axis] = grid.wraps(axis) ? 0 : shape.ghosts;
  }
  stored = grid.box().grown(ghosts);

  // Long rows start on a GPU cache line. That would waste much of a short row, so those are only
  // aligned to a GPU memory sector and a CPU vector.
  const auto values_in = [&](Index bytes) {
    return ceil_div(bytes, static_cast<Index>(value_bytes));
  };
  const Index line = values_in(128);
  const Index alignment = stored.extent(0) >= 8 * line ? line : values_in(larger(pack_bytes, 32));
  lead = round_up(ghosts[0], alignment) - ghosts[0];
  padded_row = round_up(stored.extent(0), alignment);

  // A view needs no memory to tell how many values it spans, and the count is the same for any
  // type.
  float* const unallocated = nullptr;
  const auto all_rows = static_cast<Index>(padded_rows(unallocated, *this).span());
  // Components that start on 512 bytes stream 1% faster on an H100. An odd multiple keeps them from
  // competing for one set of a CPU's cache.
  const Index block = values_in(512);
  padded_component = (ceil_div(all_rows, block) | 1) * block;
  size = lead + static_cast<Index>(padded_components(unallocated, *this).span());
}

namespace detail {

template <class T>
BoxView<T> BoxView<T>::of(T* allocation, const FieldLayout& layout) {
  const auto components = padded_components(allocation + layout.lead, layout);
  const auto rows = padded_rows(components.data(), layout);
  return {{rows.data(), static_cast<Index>(rows.stride(1)), static_cast<Index>(rows.stride(2)),
           static_cast<Index>(components.stride(1)), layout.stored, layout.components}};
}

template <class T>
BoxView<T> BoxView<T>::part(const Box& box, int first, int count) const {
  if (box.size() == 0) return {};
  const auto range = [&](int axis) {
    return std::pair(box.lower[axis] - cells.box.lower[axis],
                     box.upper[axis] - cells.box.lower[axis]);
  };
  const auto view = Kokkos::subview(view_of(cells), range(0), range(1), range(2),
                                    std::pair(first, first + count));
  const auto stride = [&](int axis) { return static_cast<Index>(view.stride(axis)); };
  return {{view.data(), stride(1), stride(2), stride(3), box, count}};
}

template <class T>
std::vector<T> BoxView<T>::download(Device device) const {
  const Box& box = cells.box;
  std::vector<T> values(box.size());
  auto next = values.begin();
  // A plane moves in one transfer, padding included: a transfer for each row is slow on a GPU.
  for (int z = 0; z < box.extent(2); ++z) {
    const auto plane = Kokkos::subview(view_of(cells), Kokkos::ALL(), Kokkos::ALL(), z, 0);
    const std::vector<T> staged = detail::download(
        device, plane.data(), (box.extent(1) - 1) * cells.y_stride + box.extent(0));
    for (int y = 0; y < box.extent(1); ++y)
      next = std::copy_n(staged.begin() + y * cells.y_stride, box.extent(0), next);
  }
  return values;
}

template struct BoxView<float>;
template struct BoxView<double>;
template struct BoxView<int>;
template struct BoxView<Half>;

}  // namespace detail
}  // namespace millrace
