// Measures a level's flow, and changes nothing in it.
#pragma once

#include <millrace/domain/moving/moving_bodies_ref.hpp>
#include <millrace/lbm/measure/sums.hpp>
#include <millrace/lbm/storage/storage.hpp>

namespace millrace::lbm::detail {

/// The number of cells in the buffer of Observers, which holds four values for each.
Index observer_buffer_cells(Index stored_cells, Index box_cells, Device device);

/// The storage reads its cells into a small buffer, and the measurements work on that buffer. So
/// their kernels are compiled once for each precision, and not for each storage and lattice. All
/// results are of this rank's cells. The storage must outlive this object.
template <class Real>
class Observers {
 public:
  /// Sums are over the cells that the plan's box owns.
  Observers(const FlowPlan& plan, const Storage<Real>& storage);

  /// From now on, sums leave out the cells that moving bodies cover.
  void leave_out(const millrace::detail::NearestBodiesRef& nearest) { nearest_ = nearest; }

  Totals totals(const PhysicsRef<Real>& physics);
  /// `opening` is the index of an opening in the face, or -1 for the rest of the face.
  FaceSums face_sums(const PhysicsRef<Real>& physics, const LinkTableRef<Real>& links,
                     const LinkOpening* link_openings, int face, int opening);

  /// Compares the flow with a snapshot, and takes a new one. The first snapshot is the fluid at
  /// rest.
  ChangeSums change(const PhysicsRef<Real>& physics);
  bool has_snapshot() const { return snapshot_.size() > 0; }
  /// Moves the snapshot of a box to or from device memory: the density and three velocity
  /// components per cell.
  void move_snapshot(const Box& box, void* values, bool packs);

  /// The cells that no sum counts.
  MaskRef uncounted() const { return uncounted_ ? uncounted_->ref() : storage_.solid(); }

 private:
  /// Sums kernel(cell, density, velocity) over the fluid, in a fixed order and with one wait.
  template <class Value, class Kernel>
  Value sum_over_fluid(const char* name, const PhysicsRef<Real>& physics, const Kernel& kernel);
  Vec<Real, 4>* snapshot();

  const Storage<Real>& storage_;
  millrace::detail::NearestBodiesRef nearest_;
  Box without_overlap_;
  std::optional<DeviceMask>
      uncounted_;  ///< in a refined domain, the solids and the cells of other boxes
  unsigned open_faces_ = 0;
  Vec<double, 4> weights_{};  ///< the lattice's, by the squared length of a link
  std::vector<Box> slabs_;    ///< they cover the box, and the first is the largest
  Array<Real> buffer_;
  Array<Vec<Real, 4>> snapshot_;  ///< for each cell that the storage stores
};

/// Cuts a box into slabs of at most `most_cells`, in the order of the cells. Where a layer is too
/// big for one slab, it is cut along a second axis.
inline std::vector<Box> small_slabs(const Box& box, Index most_cells) {
  std::vector<Box> slabs;
  for (const Box& layers : split_into_slabs(box, most_cells)) {
    for (const Box& slab : split_into_slabs(layers, most_cells)) slabs.push_back(slab);
  }
  return slabs;
}

}  // namespace millrace::lbm::detail
