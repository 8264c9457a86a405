// Moment storage that makes two steps in one pass over a GPU's memory.
//
// The first step of a pair updates the cells that have links, into a compact copy of the boundary
// region. Then one kernel takes all other cells through both steps, and completes that copy on its
// way. The second step only updates the cells that have links, from the copy. So boundary values,
// loads and the wall model are worked out in each step, just as they are without fusing.
#pragma once

#include <millrace/domain/path_tracer.hpp>
#include <millrace/field/decomposition.hpp>
#include <millrace/lbm/fused/boundary_region.hpp>
#include <millrace/lbm/fused/fused_strips.cuh>
#include <millrace/lbm/fused/fused_tiles.cuh>
#include <millrace/lbm/fused/region_kernels.cuh>
#include <millrace/lbm/storage/moment_storage.hpp>

namespace millrace::lbm::detail {

template <class Lattice, class Stored, class Collision>
class FusedStorage final : public MomentStorage<Lattice, Stored, Collision> {
  using Base = MomentStorage<Lattice, Stored, Collision>;
  using Real = RealOf<Stored>;
  using Step = MomentStep<Lattice, Stored, Collision>;
  using Reader = RegionReader<Lattice, Stored, Collision>;
  static constexpr int D = Lattice::dimensions;

 public:
  using Base::Base;

  void prepare_fused_steps(const FlowPlan& plan, const std::vector<Cell>& sampled) override {
    const Index largest = largest_boundary_region(plan.setup(), this->device());
    if (!plan.links().links.empty() || !sampled.empty()) {
      if (std::ssize(plan.links().cells) - 1 > largest) return;
      const Mask mask = mark_boundary_region(plan, sampled);
      if (mask.count() > largest) return;
      region_.emplace(mask, plan, this->device());
      const Index stride = round_up(region_->cells.size(), 32);
      between_values_ = Array<Stored>(this->device(), stride * stored_moment_count(D));
      between_ = MomentsRef<Stored, D>({between_values_.data(), 0, 0, stride});
      const Index modelled = plan.links().contacts.empty() ? 0 : region_->cells.size();
      wall_viscosities_ = Array<Real>(this->device(), modelled);
      last_fluxes_ = Array<Real>(this->device(), modelled);
    }
    wall_faces_ = PathTracer(plan).whole_faces().resting_walls();
    for (const Opening& opening : plan.setup().openings) wall_faces_ |= opening.face_bits();
    wall_faces_ &= this->closed_faces();
    fuses_ = true;
  }
  bool fuses_steps() const override { return fuses_; }

  void begin_step(const StepInputs<Real>& inputs) override {
    // Both steps of a pair write the same copy.
    is_between_steps_ ? Storage<Real>::begin_step(inputs) : Base::begin_step(inputs);
  }

  void update(const StepInputs<Real>& inputs, const Box& cells, bool is_first_part) override {
    const Step step = this->step_of(inputs, cells);
    if (std::exchange(is_between_steps_, false)) return finish_pair(step);
    if (!fuses_ || !inputs.next_physics) return Base::update(inputs, cells, is_first_part);
    begin_pair(step, *inputs.next_physics);
    is_between_steps_ = true;
  }

  void read_momenta(const Array<Cell>& cells, Vec<Real, 3>* momenta) const override {
    if (!is_between_steps_) return Base::read_momenta(cells, momenta);
    for_each("lbm.read_momenta", this->device(), cells.size(),
             ReadMomenta<Reader>{reader_of(between_), cells.data(), momenta});
  }
  void add_outflows(const OutflowsRef& outflows) const override {
    if (!is_between_steps_ || !region_) return Base::add_outflows(outflows);
    for_each("lbm.add_outflows", this->device(), outflows.count,
             AddOutflows<Reader>{reader_of(between_), outflows});
  }

 private:
  Reader reader_of(const MomentsRef<Stored, D>& values) const {
    return {values, this->collision(), region_->numbers.ref()};
  }

  void begin_pair(const Step& step, const PhysicsRef<Real>& second_physics) {
    FusedSteps<Lattice, Stored, Collision> steps{
        step,     second_physics,           wall_faces_,        {}, nullptr,
        between_, wall_viscosities_.data(), last_fluxes_.data()};
    if (region_) {
      steps.region = region_->numbers.ref();
      steps.unmarked = region_->unmarked.data();
      // The copy that the pair writes is free until then. What stays in its solid cells is never
      // used.
      for_each("lbm.gather_region", this->device(), region_->cells.size(),
               GatherRegion<Stored, D>{step.from, region_->cells.data(), step.to,
                                       step.physics.viscosity_model.near_walls,
                                       wall_viscosities_.data()});
      Step to_region = step;
      to_region.to = between_;
      update_linked_cells(this->device(), to_region, reader_of(step.to), steps.region);
    }
    if (!step.is_plain()) {
      launch<FusedPhysics::any>(steps, step.box());
    } else if (step.physics.zones.kinds != nullptr) {
      const Box zoned = D == 3 ? part_with_zones(this->grid(), step.physics.zones.box) : step.box();
      launch<FusedPhysics::plain_with_zones>(steps, zoned);
      for (const Box& part : millrace::detail::peel(step.box(), zoned))
        launch<FusedPhysics::plain>(steps, part);
    } else {
      launch<FusedPhysics::plain>(steps, step.box());
    }
  }

  /// In 2-D, `part` is the whole box.
  template <FusedPhysics Physics>
  void launch(const FusedSteps<Lattice, Stored, Collision>& steps, const Box& part) const {
    if constexpr (D == 2) {
      launch_fused_strips<Physics>(this->device(), steps);
    } else {
      launch_fused_tiles<Physics>(this->device(), steps, part);
    }
  }

  void finish_pair(const Step& step) const {
    if (!region_) return;
    update_linked_cells(this->device(), step, reader_of(between_), {});
    for_each("lbm.collide_region", this->device(), last_fluxes_.size(),
             CollideRegion<Lattice, Stored, Collision>{step, step.is_plain(), region_->cells.data(),
                                                       last_fluxes_.data()});
  }

  bool fuses_ = false;
  bool is_between_steps_ = false;
  unsigned wall_faces_ = 0;               ///< see FusedSteps
  std::optional<BoundaryRegion> region_;  ///< absent if no cell has links or is sampled
  Array<Stored> between_values_;
  MomentsRef<Stored, D> between_{};
  // These two are empty without the wall model; see FusedSteps.
  Array<Real> wall_viscosities_;
  Array<Real> last_fluxes_;
};

}  // namespace millrace::lbm::detail
