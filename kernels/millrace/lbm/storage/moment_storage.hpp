// A flow kept as two copies of its moments. Each step reads one copy and writes the other.
#pragma once

#include <millrace/field/field.hpp>
#include <millrace/lbm/storage/moment_rows.hpp>
#include <millrace/lbm/storage/storage_with_reader.hpp>

#if defined(__CUDACC__)
#include <millrace/lbm/storage/moment_tiles.cuh>
#endif

namespace millrace::lbm::detail {

template <class Stored, int D>
struct SetMoments {
  MomentsRef<Stored, D> to;
  Box box;
  CellMoments<RealOf<Stored>> from;

  MILLRACE_FN void operator()(const Cell& cell) const {
    to.store(to.offset_of(cell), from.template at<D>(box.number_of(cell)), {});
  }
};

inline namespace MILLRACE_LAUNCH_ABI {

/// `Collision` is a MomentCollision.
template <class Lattice, class Stored, class Collision>
class MomentStorage : public StorageWithReader<MomentReader<Lattice, Stored, Collision>> {
  using Reader = MomentReader<Lattice, Stored, Collision>;
  using Real = RealOf<Stored>;
  static constexpr int D = Lattice::dimensions;
  using Layout = MomentsRef<Stored, D>;

 public:
  MomentStorage(const FlowPlan& plan, Device device, const Collision& collide)
      : StorageWithReader<Reader>(plan, device),
        first_copy_(make_copy(plan, device)),
        second_copy_(make_copy(plan, device)),
        skipped_(with_linked_cells(plan.scene().solid_cells(), plan.links()), device),
        collide_(collide),
        copies_{Layout(first_copy_.ref()), Layout(second_copy_.ref())} {}

  void set_moments(const Box& box, const CellMoments<Real>& moments) override {
    for_each("lbm.set_moments", this->device(), box,
             SetMoments<Stored, D>{reader().last_step, box, moments});
  }

  AnyMomentCopies moment_copies() const override {
    return std::pair(copies_[1 - written_].values, copies_[written_].values);
  }

  void begin_step(const StepInputs<Real>& inputs) override {
    Storage<Real>::begin_step(inputs);
    written_ = 1 - written_;
  }
  bool writes_velocity() const override { return this->device().is_cuda(); }
  int phase() const override { return Storage<Real>::phase() + 2 * written_; }

  void update(const StepInputs<Real>& inputs, const Box& cells, bool is_first_part) override {
    MomentStep<Lattice, Stored, Collision> step = step_of(inputs, cells);
    if (!this->device().is_cuda()) return step_moments_on_cpu(step);
    // A GPU takes all boundary cells in the step's first launch, wherever they lie.
    if (!is_first_part) step.links.cell_capacity = 0;
#if defined(__CUDACC__)
    step_moments_on_gpu(this->device(), step);
#else
    millrace::detail::refuse_gpu_launch("lbm.moment_tiles");
#endif
  }

 protected:
  const Collision& collision() const { return collide_; }
  MomentStep<Lattice, Stored, Collision> step_of(const StepInputs<Real>& inputs,
                                                 const Box& cells) const {
    return {copies_[1 - written_],
            copies_[written_],
            collide_,
            inputs.physics,
            this->closed_faces(),
            skipped_.ref(),
            inputs.links,
            inputs.clock,
            cells,
            this->grid().global_box(),
            inputs.velocity};
  }

 private:
  static Field<Stored> make_copy(const FlowPlan& plan, Device device) {
    return {plan.grid().with_ghost_layer(), "moments", {stored_moment_count(D), 0}, device};
  }

  Reader reader() const override { return {copies_[written_], collide_}; }

  Field<Stored> first_copy_;
  Field<Stored> second_copy_;
  DeviceMask skipped_;
  Collision collide_;
  Layout copies_[2];
  int written_ = 0;  ///< the copy that the step in progress writes, or else the last one
};

}  // namespace MILLRACE_LAUNCH_ABI
}  // namespace millrace::lbm::detail
