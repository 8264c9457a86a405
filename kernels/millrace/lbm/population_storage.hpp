// A flow kept as one copy of its populations.
#pragma once

#include <millrace/field/field.hpp>
#include <millrace/lbm/custom_collision.hpp>
#include <millrace/lbm/storage_base.hpp>

namespace millrace::lbm::detail {

template <class Lattice, class Real>
struct SetPopulations {
  SlotsRef<Real> slots;
  PhysicsRef<Real> physics;
  Box box;
  const InitialCell* cells;

  MILLRACE_FN void operator()(const Cell& cell) const {
    const Populations<Lattice, Real> f = populations_of<Lattice>(initial_moments(
        cells[box.number_of(cell)], physics.template at<Lattice::dimensions>(cell)));
    const CellSlots<Real> own = slots.at(cell);
    MILLRACE_UNROLL
    for (int q = 0; q < Lattice::size; ++q) own[q] = f[q];
  }
};

/// Puts what the link rules gave where the coming step will look for it.
template <class Real>
struct DeliverIncoming {
  SlotsRef<Real> coming_step;
  LinksRef<Real> boundary;

  MILLRACE_FN void operator()(Index number) const {
    const CellSlots<Real> slots = coming_step.at(boundary.cells[number].cell);
    const int end = boundary.cells[number + 1].first_link;
    for (int i = boundary.cells[number].first_link; i < end; ++i) {
      slots[boundary.links[i].direction] = boundary.incoming[i];
    }
    if (boundary.rest_gains[number] != 0) slots[0] += boundary.rest_gains[number];
  }
};

template <class Lattice, class Real>
class PopulationStorage final : public StorageBase<PopulationReader<Lattice, Real>> {
  using Reader = PopulationReader<Lattice, Real>;
  using Launcher = CollisionLauncher<Lattice, Real>;

 public:
  PopulationStorage(const FlowPlan& plan, Device device)
      : StorageBase<Reader>(plan, device),
        populations_(plan.setup().grid, "populations", {.components = Lattice::size, .ghosts = 0},
                     device),
        collision_(collision_of(plan.setup())) {
    unsigned closed_faces = 0;
    for (const int face : bounded_faces(plan.setup().grid)) closed_faces |= face_bit(face);
    std::vector<SlotOffsets> tables;
    for (const bool odd_step : {false, true}) {
      for (unsigned beside = 0; beside < face_sets; ++beside) {
        tables.push_back(slot_offsets(populations_.ref(), closed_faces, odd_step, beside));
      }
    }
    slot_tables_ = Array<SlotOffsets>(device, tables);
    last_step_ = {populations_.ref(), slot_tables_.data()};
  }

  void initialize(const Box& box, const InitialCell* cells) override {
    for_each("lbm.set_populations", this->device(), box,
             SetPopulations<Lattice, Real>{last_step_, this->physics(), box, cells});
  }

  void advance(const StepClock& clock) override {
    this->apply_link_rules(clock);
    odd_step_ = !odd_step_;
    last_step_.table = slot_tables_.data() + (odd_step_ ? face_sets : 0);
    for_each("lbm.deliver_incoming", this->device(), this->boundary_cell_count(),
             DeliverIncoming<Real>{last_step_, this->boundary()}, this->boundary_cell_cost / 2);
    collision_.launch(this->device(), {last_step_, odd_step_, this->physics(), this->solid()});
  }

 private:
  static Launcher collision_of(const FlowSetup& setup) {
    std::any chosen = setup.custom_collision;
    if (!chosen.has_value()) {
      chosen = setup.collision == CollisionKind::regularized
                   ? make_collision<Lattice, Real>(Regularized{})
                   : make_collision<Lattice, Real>(
                         Trt{.equal_rates = setup.collision == CollisionKind::bgk});
    }
    if (const auto* const launcher = std::any_cast<Launcher>(&chosen)) return *launcher;
    throw InputError("custom_collision", "it was not made for this flow. Use make_collision<" +
                                             name_of(setup.lattice) + ", " +
                                             (sizeof(Real) == 4 ? "float" : "double") + ">.");
  }

  Reader reader() const override { return {last_step_}; }

  Field<Real> populations_;
  Array<SlotOffsets> slot_tables_;  ///< for even steps, then for odd ones
  SlotsRef<Real> last_step_{};
  bool odd_step_ = false;
  Launcher collision_;
};

template <class Lattice>
std::unique_ptr<Storage> make_population_storage(const FlowPlan& plan, Device device) {
  if (plan.setup().precision == Precision::fp64)
    return std::make_unique<PopulationStorage<Lattice, double>>(plan, device);
  return std::make_unique<PopulationStorage<Lattice, float>>(plan, device);
}

}  // namespace millrace::lbm::detail
