// Kernels whose threads work together through shared memory, in phases with a barrier after each.
// On the CPU one thread runs a whole block, a phase at a time.
//
//   struct Reverse {
//     static constexpr int threads = 128;
//     struct Shared { float values[128]; };
//     float* data;
//     MILLRACE_FN void operator()(auto block, Shared& shared) const {
//       float* const own = data + 128 * block.index()[0];
//       block.phase([&](int thread) { shared.values[thread] = own[thread]; });
//       block.phase([&](int thread) { own[thread] = shared.values[127 - thread]; });
//     }
//   };
#pragma once

#include <memory>
#include <millrace/core/launch.hpp>
#include <millrace/field/ghost_exchange.hpp>
#include <millrace/sweep/arguments.hpp>

namespace millrace {

/// Code outside a phase runs in every thread of a GPU block, but once on the CPU. So it must have
/// no effects, and all threads must reach the same phases. A thread's locals end with its phase.
template <int Threads>
class Block {
 public:
  MILLRACE_FN explicit Block(const Cell& index) : index_(index) {}
  MILLRACE_FN const Cell& index() const { return index_; }

  /// Calls work(thread) for each thread, and then waits for them all.
  template <class Work>
  MILLRACE_FN void phase(const Work& work) const {
#if defined(__CUDA_ARCH__)
    work(static_cast<int>(threadIdx.x));
    __syncthreads();
#else
    for (int thread = 0; thread < Threads; ++thread) work(thread);
#endif
  }

  /// A phase that shares out the cells of a box, and calls work(cell) for each.
  template <class Work>
  MILLRACE_FN void phase(const Box& cells, const Work& work) const {
    phase([&](int thread) {
      for (unsigned i = thread; i < cells.size(); i += Threads) work(detail::block_at(cells, i));
    });
  }

 private:
  Cell index_;
};

/// A field with its halo rules, for a Tile to load from.
template <class T>
struct HaloedRef {
  FieldRef<const T> values;
  detail::Halo<T> halo;
  detail::Frame<T> frame;
  Box box;
  int radius;
  int dimensions;
};

/// `radius` is the widest of the tiles that will load from it. On a distributed grid this fetches
/// ghost cells from other ranks, so every rank must call it, and again after the field changes.
template <class T>
HaloedRef<T> with_halo(const Field<T>& field, int radius) {
  const std::array<detail::AnyField, 1> inputs{&field};
  detail::check_sweep(inputs, {}, {radius});
  detail::GhostUpdate(inputs, radius, detail::halo_time(inputs, {})).finish();
  return {field.ref(),
          detail::halo_of<T>(&field, radius),
          detail::frame_of<T>(field.grid(), field.device()),
          field.grid().box(),
          radius,
          field.grid().dimensions()};
}

/// A member for a kernel's Shared: a block of X x Y x Z cells of one component, with `Radius`
/// ghost layers. It is 2-D if Z is 1, and 1-D if Y is too.
template <class T, int Radius, int X, int Y = 1, int Z = 1>
class Tile {
  static constexpr int D = Z > 1 ? 3 : (Y > 1 ? 2 : 1);
  static constexpr int y_stride = X + 2 * Radius;
  static constexpr int z_stride = y_stride * (D > 1 ? Y + 2 * Radius : 1);

 public:
  /// How many blocks cover a grid.
  static Cell blocks_for(const Grid& grid) {
    return detail::blocks_covering(grid.box(), {X, Y, Z}).upper;
  }
  /// The cells of the field that a block's tile is for.
  template <int Threads>
  static MILLRACE_FN Box cells_of(const Block<Threads>& block, const HaloedRef<T>& field) {
    return detail::block_of(field.box, {X, Y, Z}, block.index());
  }

  /// A phase that fills the tile, with halo rules and periodic faces applied to its ghost cells.
  template <int Threads>
  MILLRACE_FN void load(const Block<Threads>& block, const HaloedRef<T>& field, int component = 0) {
    const Box own = cells_of(block, field);
    block.phase(own.grown(ghost_layers()), [&](const Cell& cell) {
      if (field.radius < Radius || field.dimensions != D)
        return field.frame.fault.raise(detail::Fault::unfit_tile);
      if (component < 0 || component >= field.values.components)
        return field.frame.fault.raise(detail::Fault::no_such_component);
      Cell nearest = cell;
      for (int axis = 0; axis < 3; ++axis)
        nearest[axis] = smaller(larger(cell[axis], own.lower[axis]), own.upper[axis] - 1);
      using Memory = detail::StridedSource<T>;
      const detail::PastFaces<T, Radius, detail::all_axes, Memory> source{
          Memory::at(field.values, nearest), &field.halo, nearest};
      values_[offset_of(cell - own.lower)] = source(cell - nearest, component);
    });
  }

  /// The tile around one of its own cells, as a sweep's kernel would see it.
  template <int Threads>
  MILLRACE_FN auto around(const Block<Threads>& block, const HaloedRef<T>& field,
                          const Cell& cell) const {
    using Memory = detail::StridedSource<T>;
    return Stencil<T, D, Radius, Memory>(
        {field.frame, cell, 1},
        {&values_[offset_of(cell - cells_of(block, field).lower)], y_stride, z_stride, 0});
  }

 private:
  static MILLRACE_FN constexpr Cell ghost_layers() {
    return {Radius, D > 1 ? Radius : 0, D > 2 ? Radius : 0};
  }
  static MILLRACE_FN int offset_of(const Cell& local) {
    return dot(local + ghost_layers(), Cell{1, y_stride, z_stride});
  }

  T values_[z_stride * (D > 2 ? Z + 2 * Radius : 1)];
};

namespace detail {

#if defined(__CUDACC__)
template <class Kernel>
__global__ void __launch_bounds__(Kernel::threads)
    cooperative_kernel(const __grid_constant__ Kernel kernel, const Box blocks) {
  kernel(Block<Kernel::threads>(block_at(blocks, blockIdx.x)),
         *reinterpret_cast<typename Kernel::Shared*>(dynamic_shared_memory()));
}
#endif

}  // namespace detail

inline namespace MILLRACE_LAUNCH_ABI {

/// Runs kernel(block, shared) for each of `blocks` along x, y and z. Shared starts undefined.
template <class Kernel>
void launch_cooperative(const char* name, Device device, const Cell& blocks, const Kernel& kernel) {
  using Shared = typename Kernel::Shared;
  static_assert(std::is_trivially_copyable_v<Kernel>,
                "a kernel holds numbers and refs, not fields or containers");
  static_assert(std::is_trivially_default_constructible_v<Shared>,
                "shared memory cannot have initial values");
  static_assert(Kernel::threads >= 1 && Kernel::threads <= 1024,
                "a block has from 1 to 1024 threads");
  if (const std::string problem = detail::shared_memory_problem(device, sizeof(Shared));
      !problem.empty()) {
    throw InputError(problem + ". Make the kernel's Shared smaller.");
  }
  // A count that is left out of the list stands for one.
  const Box all{{},
                Cell{blocks[0], blocks[1] == 0 ? 1 : blocks[1], blocks[2] == 0 ? 1 : blocks[2]}};
  if (all.size() == 0) return;
  if (!device.is_cuda()) {
    detail::run_on_cpu(all.size(), Kernel::threads, [&](Index number) {
      thread_local const auto shared = std::make_unique<Shared>();
      kernel(Block<Kernel::threads>(all.cell_at(number)), *shared);
    });
    return detail::throw_if_faulted();
  }
#if defined(__CUDACC__)
  detail::cuda::begin_launch(device.cuda_index(), name);
  cudaFuncSetAttribute(detail::cooperative_kernel<Kernel>,
                       cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Shared));
  detail::cooperative_kernel<<<all.size(), Kernel::threads, sizeof(Shared), cudaStreamPerThread>>>(
      kernel, all);
  detail::cuda::end_launch(name);
#else
  detail::refuse_gpu_launch(name);
#endif
}

}  // namespace MILLRACE_LAUNCH_ABI
}  // namespace millrace
