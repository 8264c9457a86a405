// One thread's part in two fused steps of the moments on a GPU.
//
// The thread marches along the grid's last axis, whose cross-sections are called layers here. As it
// loads layer n, it finishes the first step for layer n - 1 and the second for layer n - 2. The
// state between the steps stays in registers, except in the boundary region.
#pragma once

#include <millrace/lbm/fused/boundary_region.hpp>
#include <millrace/lbm/fused/staged_cell.cuh>
#include <millrace/lbm/storage/moment_step.hpp>

namespace millrace::lbm::detail {

/// The kernel for plain flows has no register to spare, so those with zones have their own.
enum class FusedPhysics { plain, plain_with_zones, any };

/// The arguments of two fused steps. The stored box is the whole domain, and starts at cell 0.
template <class Lattice, class Stored, class Collision>
struct FusedSteps {
  /// The first step, except that `to` gets the result of the second.
  MomentStep<Lattice, Stored, Collision> step;
  PhysicsRef<RealOf<Stored>> second_physics;
  unsigned wall_faces;         ///< the closed faces, less those on which every fluid cell has links
  CellNumbersRef region;       ///< has no words if the flow has no links
  const LayerRange* unmarked;  ///< see BoundaryRegion
  /// The boundary region between the steps. The cells with links are there already.
  MomentsRef<Stored, Lattice::dimensions> between;
  // These two have an entry for each cell of the region. Without a wall model they are null.
  const RealOf<Stored>* wall_viscosities;  ///< for the first step
  /// The region's cells are stored before their second collision, whose viscosity is not yet known.
  /// This takes the entry of their flux that the storage has no place for.
  RealOf<Stored>* last_fluxes;
};

template <FusedPhysics Physics, class Lattice, class Stored, class Collision>
class FusedColumn {
  static constexpr bool is_plain = Physics != FusedPhysics::any;
  using Real = RealOf<Stored>;
  static constexpr int D = Lattice::dimensions;
  static constexpr int axis = D - 1;
  using Layout = MomentsRef<Stored, D>;

 public:
  /// `foot` is the column's cell in layer 0, and may lie outside the box. Only a column's owner
  /// stores it; other threads compute it again as part of their halo.
  __device__ __forceinline__ FusedColumn(const FusedSteps<Lattice, Stored, Collision>& steps,
                                         const Cell& foot, bool may_own)
      : steps_(steps), step_(steps.step), foot_(foot) {
    owns_ = may_own && step_.box().contains(foot);
    MILLRACE_UNROLL
    for (int across = 0; across < axis; ++across) {
      exists_ &= exists(across, foot[across]);
      foot_[across] = wrap(across, foot[across]);
    }
    if (!exists_) foot_ = {};
    bit_ = 1U << foot_[0] % MaskRef::word_bits;
    offset_ = step_.from.offset_of(foot_);
    word_ = static_cast<int>(step_.skipped.word_of(foot_));
    side_walls_ = faces_beside(step_.box(), foot_) & steps.wall_faces & ~axis_faces(axis);
  }

  /// Updates the layers from `begin` up to `end`. `first` and `second` stream the two steps; see
  /// SharedStreaming. A thread at the rim of the halo makes neither step, and only publishes.
  template <class Streaming>
  __device__ __forceinline__ void march(int begin, int end,
                                        typename StagedCell<Stored, D>::Warp* staging,
                                        Streaming first, bool makes_first, Streaming second,
                                        bool makes_second) const {
    const StagedCell<Stored, D> staged(staging, word_);
    Layer loaded = layer_at(begin - 2);
    const LayerRange unmarked = unmarked_layers();
    start_loading(loaded, unmarked, staged);
    Layer middle{};
    Role middle_role{Role::absent};
    Role role_behind{Role::absent};
#pragma unroll 1
    for (int n = begin - 2; n < end + 2; ++n) {
      auto f = step_.template populations<is_plain>(staged.take());
      first.publish(f);
      const Role loaded_role = role_in(loaded, unmarked, staged);
      const Layer next = layer_at(n + 1);
      if (n <= end) start_loading(next, unmarked, staged);
      first.wait();
      if (makes_first) {
        Moments<Real, D> between;
        first.take(f, side_walls_ | loaded.walls, [&](const MomentSums<Real, D>& sums) {
          between = finish_first(sums, middle.index, middle_role, n > begin && n <= end);
        });
        f = step_.template populations<is_plain>(between);
        second.publish(f);
      }
      second.wait();
      if (makes_second) {
        second.take(f, side_walls_ | middle.walls, [&](const MomentSums<Real, D>& sums) {
          if (n >= begin + 2 && owns_ && role_behind.kind() <= Role::in_region)
            finish_second(sums, n - 2, role_behind);
        });
      }
      role_behind = middle_role;
      middle_role = loaded_role;
      middle = loaded;
      loaded = next;
    }
  }

 private:
  struct Layer {
    int index;  ///< within the box, even if the layer does not exist
    bool exists;
    unsigned walls;
  };
  /// A cell's kind and its number in the boundary region, in one register.
  struct Role {
    /// A `linked` cell has links, or is solid beside such a cell. Other solid cells are `absent`.
    enum Kind : unsigned { ordinary, in_region, linked, absent };
    unsigned bits;

    __device__ __forceinline__ unsigned kind() const { return bits % 4; }
    __device__ __forceinline__ unsigned number() const { return bits / 4; }
  };

  /// Whether there is a cell at this index, which may be up to two past a periodic face.
  __device__ __forceinline__ bool exists(int along, int index) const {
    const int reach = (step_.closed_faces & axis_faces(along)) != 0 ? 0 : 2;
    return index >= -reach && index < step_.box().upper[along] + reach;
  }
  __device__ __forceinline__ int wrap(int along, int index) const {
    const int count = step_.box().upper[along];
    return index < 0 ? index + count : (index >= count ? index - count : index);
  }
  __device__ __forceinline__ Layer layer_at(int n) const {
    const int last = step_.box().upper[axis] - 1;
    if (n > 0 && n < last) return {n, true, 0};
    const unsigned faces = (n == 0 ? face_bit(face_of(axis, false)) : 0) |
                           (n == last ? face_bit(face_of(axis, true)) : 0);
    return exists(axis, n) ? Layer{wrap(axis, n), true, faces & steps_.wall_faces} : Layer{};
  }
  __device__ __forceinline__ Cell cell_in(int layer) const {
    Cell cell = foot_;
    cell[axis] = layer;
    return cell;
  }
  __device__ __forceinline__ Index offset_in(int layer) const {
    return offset_ + Index{layer} * static_cast<int>(step_.from.values.stride(axis));
  }

  /// Layers in which no lane of the warp needs to look at the masks.
  __device__ __forceinline__ LayerRange unmarked_layers() const {
    LayerRange range{0, INT_MAX};
    if (steps_.unmarked == nullptr) return range;
    if (exists_) range = steps_.unmarked[word_];
    return {-warp_minimum(-range.begin), warp_minimum(range.end)};
  }
  static __device__ __forceinline__ int warp_minimum(int value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(~0U, value);
#else
    // The last warp of a block may lack some lanes.
    const int lanes = smaller<int>(32, blockDim.x - threadIdx.x / 32 * 32);
    int least = value;
    for (int lane = 0; lane < lanes; ++lane) least = smaller(least, __shfl_sync(~0U, value, lane));
    return least;
#endif
  }

  __device__ __forceinline__ void start_loading(const Layer& layer, const LayerRange& unmarked,
                                                const StagedCell<Stored, D>& staged) const {
    staged.start(step_.from, offset_in(layer.index), exists_ && layer.exists);
    if (unmarked.contains(layer.index)) return;
    const int words_per_layer = step_.skipped.words_per_row() * (D == 3 ? step_.box().upper[1] : 1);
    const int word = word_ + layer.index * words_per_layer;
    staged.start_marks(steps_.region.words + word, step_.skipped.words + word);
  }

  __device__ __forceinline__ Role role_in(const Layer& layer, const LayerRange& unmarked,
                                          const StagedCell<Stored, D>& staged) const {
    const bool exists = exists_ && layer.exists;
    if (unmarked.contains(layer.index)) return {exists ? Role::ordinary : Role::absent};
    const CellMarks marks = staged.marks();
    if (!exists) return {Role::absent};
    if (((marks.region.bits | marks.skipped) & bit_) == 0) return {Role::ordinary};
    if ((marks.region.bits & bit_) == 0) return {Role::absent};
    const unsigned number = marks.region.before + __popc(marks.region.bits & (bit_ - 1));
    if ((marks.skipped & bit_) == 0) return {4 * number + Role::in_region};
    steps_.between.prefetch(number);
    return {4 * number + Role::linked};
  }

  __device__ __forceinline__ void collide(Moments<Real, D>& m, const PhysicsRef<Real>& physics,
                                          const Cell& cell, const Real* wall_viscosity) const {
    collide_with<is_plain, Physics != FusedPhysics::plain>(step_.collide, m, physics, cell,
                                                           [&] { return wall_viscosity; });
  }

  __device__ __forceinline__ Moments<Real, D> finish_first(const MomentSums<Real, D>& sums,
                                                           int layer, const Role& role,
                                                           bool is_own_layer) const {
    const Cell cell = cell_in(layer);
    Moments<Real, D> m = sums.total();
    const bool is_modelled = role.kind() == Role::in_region && steps_.wall_viscosities != nullptr;
    collide(m, step_.physics, cell,
            is_modelled ? steps_.wall_viscosities + role.number() : nullptr);
    if (role.bits != Role::ordinary) {
      // Beyond a closed face the moments are zero, so that nothing arrives from there.
      if (role.kind() == Role::absent) return {};
      if (role.kind() == Role::linked) return steps_.between.template load<Real>(role.number());
      if (owns_ && is_own_layer) steps_.between.store(role.number(), m, {});
    }
    return Layout::as_stored(m, {});
  }

  __device__ __forceinline__ void finish_second(const MomentSums<Real, D>& sums, int layer,
                                                const Role& role) const {
    const Cell cell = cell_in(layer);
    Moments<Real, D> m = sums.total();
    if (role.bits != Role::ordinary && steps_.last_fluxes != nullptr) {
      steps_.last_fluxes[role.number()] = m.flux(axis, axis);
    } else {
      collide(m, steps_.second_physics, cell, nullptr);
    }
    step_.to.store(offset_in(layer), m, {});
  }

  const FusedSteps<Lattice, Stored, Collision>& steps_;
  const MomentStep<Lattice, Stored, Collision>& step_;
  Cell foot_;
  Index offset_;
  int word_;      ///< the foot's word in the masks
  unsigned bit_;  ///< and its bit in that word
  unsigned side_walls_;
  bool exists_ = true;
  bool owns_;
};

}  // namespace millrace::lbm::detail
