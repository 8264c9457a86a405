// Fields as Kokkos views, and Kokkos views as fields. docs/data.md is the manual.
#pragma once

#include <Kokkos_Core.hpp>
#include <millrace/field/field.hpp>

namespace millrace {
namespace detail {

/// Whether Kokkos keeps the memory of this space on a GPU.
template <class Space>
inline constexpr bool is_gpu_space =
    !Kokkos::SpaceAccessibility<Kokkos::DefaultHostExecutionSpace, Space>::accessible
#if defined(KOKKOS_ENABLE_CUDA)
    || std::is_same_v<Space, Kokkos::CudaUVMSpace>
#endif
    ;

template <class T, class Wanted>
struct KokkosViews {
  using Space = typename std::conditional_t<std::is_void_v<Wanted>, Kokkos::DefaultExecutionSpace,
                                            Wanted>::memory_space;
  using View =
      Kokkos::View<T****, Kokkos::LayoutStride, Space, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

  static View of(const FieldRef<T>& cells, Device device, const std::string& name) {
    if (device.is_cuda() != is_gpu_space<Space>) {
      throw InputError("the field \"" + name + "\" is on " + device.name() +
                       ", so it has no view in Kokkos's " + Space::name() + " space. " +
                       (device.is_cuda()
                            ? "Use download() or ref(), or a Kokkos that is built with CUDA."
                            : "Ask for view<Kokkos::HostSpace>()."));
    }
    // Kokkos launches on a stream of its own, which does not wait for Millrace's.
    device.synchronize();
    const Box& box = cells.box;
    return View(cells.first,
                Kokkos::LayoutStride(box.extent(0), 1, box.extent(1), cells.y_stride, box.extent(2),
                                     cells.z_stride, cells.components, cells.component_stride));
  }
};

}  // namespace detail

/// A field whose values are those of `view`, with no copy. The view's contiguous index is x, so a
/// LayoutLeft view is indexed (x, y, z, component), and a LayoutRight view (component, z, y, x). It
/// may leave the component out. Its extents are those of the grid's box, plus `ghosts` layers on
/// both sides of each axis that does not wrap. The field keeps a managed view alive.
template <class View>
auto field_of_view(const View& view, const Grid& grid, std::string name, int ghosts = 0) {
  using T = typename View::value_type;
  constexpr bool is_reversed = std::is_same_v<typename View::array_layout, Kokkos::LayoutRight>;
  const int rank = static_cast<int>(View::rank);
  std::vector<detail::StridedAxis> axes;
  for (int i = 0; i < rank; ++i) {
    const int index = is_reversed ? rank - 1 - i : i;
    axes.push_back(
        {static_cast<Index>(view.extent(index)), static_cast<Index>(view.stride(index))});
  }
  const Device gpu = default_device();
  const Device device = !detail::is_gpu_space<typename View::memory_space> ? Device::cpu()
                        : gpu.is_cuda()                                    ? gpu
                                                                           : Device::cuda();
  Kokkos::fence();
  return detail::FieldAccess::borrow<T>(view.data(), axes, std::make_shared<View>(view), grid,
                                        std::move(name), ghosts, device);
}

}  // namespace millrace
