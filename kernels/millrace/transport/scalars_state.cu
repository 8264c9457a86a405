#include <map>
#include <millrace/field/ghost_exchange.hpp>
#include <millrace/field/mask.hpp>
#include <millrace/transport/field_viscosity.hpp>
#include <millrace/transport/inflow_scales.hpp>
#include <millrace/transport/scalar_interface.hpp>
#include <millrace/transport/scalars_state.hpp>

namespace millrace::transport {
namespace {

template <class Real>
struct MarkSolids {
  MaskRef solid;
  FieldRef<Real> closed;
  MILLRACE_FN void operator()(const Cell& cell) const {
    closed(cell) = solid(cell) ? 2 * detail::solid_bit - 1 : 0;
  }
};

struct ClosedSides {
  Cell cell;
  unsigned sides;
};

template <class Real>
struct MarkSides {
  const ClosedSides* cells;
  FieldRef<Real> closed;
  MILLRACE_FN void operator()(Index i) const { closed(cells[i].cell) = cells[i].sides; }
};

template <class Real>
struct AddBuoyancy {
  Real per_unit;
  Real reference;
  bool is_first;
  int axis;

  MILLRACE_FN void operator()(auto value, auto acceleration) const {
    acceleration[axis] = (is_first ? 0 : acceleration[axis]()) + per_unit * (value() - reference);
  }
};

/// The field of closed sides that scalar_step.hpp describes.
template <class Real>
Field<Real> closed_sides(const Domain& domain, const std::vector<WallPatch>& walls, int ghosts,
                         Device device) {
  const Grid& grid = domain.grid();
  std::vector<ClosedSides> cells;
  for (const WallPatch& wall : walls) {
    if (cells.empty() || cells.back().cell != wall.cell) cells.push_back({wall.cell, 0});
    cells.back().sides |= face_bit(wall.side);
  }
  Field<Real> closed(grid, "closed sides", {1, ghosts}, device);
  const DeviceMask solid(domain.scene().solid_cells(), device);
  const Array<ClosedSides> listed(device, cells);
  for_each("transport.solids", device, grid.box(), MarkSolids<Real>{solid.ref(), closed.ref()});
  for_each("transport.sides", device, listed.size(), MarkSides<Real>{listed.data(), closed.ref()});
  millrace::detail::exchange_ghosts(closed, 1);
  device.synchronize();
  return closed;
}

}  // namespace

template <class Real>
class Scalars::StateIn final : public State {
 public:
  StateIn(const Domain& domain, const std::vector<ScalarSetup>& setups,
          const std::vector<WallPatch>& walls, Device device)
      : setups_(setups),
        closed_(closed_sides<Real>(domain, walls, ghosts_of(setups), device)),
        inflow_scales_(domain, device) {
    const Grid& grid = closed_.grid();
    for (const ScalarSetup& setup : setups) {
      const detail::BodyMaterials materials(setup, domain);
      detail::ScalarPatches patches(setup, domain, walls, materials);
      std::optional<detail::SolidCells> solids;
      if (!setup.inside.empty()) solids.emplace(setup, domain, materials, patches.patches);
      // Random streams 0 to 3 belong to the flow's initial values.
      scalars_.push_back(std::make_unique<detail::ScalarField<Real>>(setup, domain, patches, solids,
                                                                     closed_, 4 + scalars_.size()));
      if (setup.advect) make_velocity();
      if (setup.buoyancy && !buoyancy_)
        buoyancy_ = std::make_shared<Field<Real>>(grid, "buoyancy",
                                                  FieldShape{grid.dimensions(), 1}, device);
    }
    update_buoyancy();
  }

  void set_parent(StateIn& parent, const Domain& of_parent, const Domain& own) {
    parent_ = &parent;
    interface_cells_ =
        std::make_unique<detail::InterfaceCells<Real>>(of_parent, own, closed_.device());
    for (std::size_t i = 0; i < scalars_.size(); ++i)
      interfaces_.emplace_back(*interface_cells_, *parent.scalars_[i], *scalars_[i]);
  }
  void join_parent() override {
    for (detail::ScalarInterface<Real>& each : interfaces_) each.join();
    // A resumed run works the buoyancy out from the values, so it must always agree with them.
    update_buoyancy();
    parent_->update_buoyancy();
  }

  RealField set_viscosity(const ViscosityLaw& law, const Domain& domain) override {
    std::vector<Field<Real>*> fields;
    fields.reserve(scalars_.size());
    for (const auto& scalar : scalars_) fields.push_back(scalar->values().get());
    detail::FieldViscosity<Real>& viscosity = viscosity_.emplace(law, domain, fields, closed_);
    if (viscosity.needs_velocity()) make_velocity();
    return viscosity.added();
  }
  bool sets_viscosity() const override { return viscosity_.has_value(); }
  bool has_positive_viscosity() const override { return !viscosity_ || viscosity_->is_positive(); }

  void couple(const lbm::Flow& flow, Schedule& schedule) override {
    flow_ = &flow;
    schedule_ = &schedule;
    if (flow.moving_bodies()) follow_moving_bodies(flow.moving_bodies());
    const auto carried = std::ranges::find_if(setups_, &ScalarSetup::advect) - setups_.begin();
    if (inflow_scales_.scales() != nullptr && carried < std::ssize(setups_)) {
      for (const auto& scalar : scalars_) scalar->set_inflow_scales(inflow_scales_.scales());
      schedule.add_task(
          "inflow scales", {.every_steps = detail::InflowScales<Real>::interval}, [this, carried] {
            read_velocity();
            inflow_scales_.measure(
                *flow_, [&](int id) { return scalars_[carried]->inflow(id, *velocity_); });
          });
    }
    // The velocity depends on the force, and only the buoyancy is known not to change unseen.
    const SummedField& forces = flow.plan().cell_acceleration();
    if (velocity_ && forces.terms().size() == (forces.has(buoyancy()) ? 1 : 0)) {
      kept_velocity_->field = velocity_;
      flow.keep_velocity(kept_velocity_);
    }
    if (!is_turbulent(flow.plan().setup())) return;
    for (std::size_t i = 0; i < setups_.size(); ++i) {
      if (!setups_[i].advect || setups_[i].turbulent_prandtl == 0) continue;
      if (!eddy_viscosity_)
        eddy_viscosity_.emplace(closed_.grid(), "eddy viscosity", FieldShape{1, closed_.ghosts()},
                                closed_.device());
      scalars_[i]->couple(flow.plan(),
                          {std::as_const(*eddy_viscosity_).ref(), wall_model_of(flow).states},
                          setups_[i].turbulent_prandtl);
    }
  }

  void advance(const StepClock& clock, const lbm::Flow* flow) override {
    for (const auto& scalar : scalars_) scalar->forget_measurements();
    if (moving_sides_) move_sides(*moving_sides_);
    if (velocity_) {
      read_velocity();
      millrace::detail::exchange_ghosts(*velocity_, 1);
    }
    if (velocity_ && eddy_viscosity_) {
      flow->update_wall_model(clock);
      for_each("transport.eddy_viscosity", closed_.device(), closed_.grid().box(),
               detail::FindEddyViscosity<Real>{{closed_.grid(), std::as_const(closed_).ref()},
                                               std::as_const(*velocity_).ref(),
                                               static_cast<Real>(flow->plan().setup().smagorinsky),
                                               wall_model_of(*flow).viscosity,
                                               eddy_viscosity_->ref()});
      millrace::detail::exchange_ghosts(*eddy_viscosity_, 1);
    }
    for (const auto& scalar : scalars_) scalar->advance(clock, velocity_.get());
    if (viscosity_) viscosity_->update(clock, velocity_.get());
    update_buoyancy();
  }

  int phase() override {
    // A recorded step holds addresses, and a user's task may have swapped a field's two buffers.
    std::vector<const Real*> buffers;
    for (const auto& scalar : scalars_) {
      scalar->list_buffers(buffers);
      scalar->forget_measurements();
    }
    const int number = phases_.try_emplace(buffers, static_cast<int>(phases_.size())).first->second;
    return 2 * number + (kept_velocity_->is_current ? 1 : 0);
  }

  RealField buoyancy() const override { return buoyancy_ ? RealField(buoyancy_) : RealField(); }
  RealField values(int scalar) const override { return scalars_.at(scalar)->values(); }
  detail::ScalarSums sums(int scalar) const override { return scalars_.at(scalar)->sums(); }
  detail::ScalarSums solid_sums(int scalar, int body) const override {
    return scalars_.at(scalar)->solid_sums(body);
  }
  double source(int scalar, int body) const override { return scalars_.at(scalar)->source(body); }
  Conducted conducted(int scalar, int boundary_id) const override {
    if (!moving_sides_) return scalars_.at(scalar)->conducted(boundary_id, {});
    if (velocity_) read_velocity();
    const Array<Index> no_steps(closed_.device(), 1);
    return scalars_.at(scalar)->conducted(boundary_id, {no_steps.data(), 0, 0, schedule_->time()});
  }
  Vec<double, 6> advection_sums(int scalar, int boundary_id) const override {
    if (flow_ == nullptr || !setups_.at(scalar).advect)
      throw InputError("field." + setups_.at(scalar).name, "no flow carries it.");
    read_velocity();
    return scalars_.at(scalar)->advection_sums(boundary_id, *velocity_);
  }
  std::vector<WallValue> wall_values(int scalar, int boundary_id) const override {
    return scalars_.at(scalar)->wall_values(boundary_id);
  }

  Vec<double, 2> compare(int scalar, double mean) override {
    return scalars_.at(scalar)->compare(mean);
  }
  double relative_change(int scalar, const Vec<double, 2>& squares) override {
    return scalars_.at(scalar)->relative_change(squares);
  }
  void save(Checkpoint& checkpoint) const override {
    for (const auto& scalar : scalars_) scalar->save(checkpoint);
    inflow_scales_.save(checkpoint);
    if (moving_sides_) millrace::save(closed_, checkpoint, "closed_sides/all");
  }

  void restore(const CheckpointReader& checkpoint, const StepClock& clock) override {
    for (const auto& scalar : scalars_) scalar->restore(checkpoint, clock);
    inflow_scales_.restore(checkpoint);
    if (moving_sides_) millrace::restore(closed_, checkpoint, "closed_sides/all");
    millrace::detail::exchange_ghosts(closed_, 1);
    update_buoyancy();
  }

  void update_buoyancy() final {
    kept_velocity_->is_current = false;
    // The components along which no scalar is buoyant stay zero.
    for (int axis = 0; axis < closed_.grid().dimensions(); ++axis) {
      bool is_first = true;
      for (std::size_t i = 0; i < setups_.size(); ++i) {
        const std::optional<Buoyancy>& own = setups_[i].buoyancy;
        if (!own || own->acceleration[axis] == 0) continue;
        sweep<Direct>(AddBuoyancy<Real>{static_cast<Real>(own->acceleration[axis]),
                                        static_cast<Real>(own->reference),
                                        std::exchange(is_first, false), axis},
                      reads(*scalars_[i]->values()), writes(*buoyancy_));
      }
    }
  }

 private:
  void follow_moving_bodies(const detail::MovingBodiesRef& bodies) {
    const Box& box = closed_.grid().box();
    fixed_sides_ = Array<unsigned char>(closed_.device(), box.size());
    for_each("transport.fixed_sides", closed_.device(), box,
             detail::NoteFixedSides<Real>{std::as_const(closed_).ref(), box, fixed_sides_.data()});
    const detail::MovingSidesRef<Real>& sides = moving_sides_.emplace(
        detail::MovingSidesRef<Real>{bodies, closed_.ref(), fixed_sides_.data()});
    close_sides(sides);
    for (const auto& scalar : scalars_) scalar->follow(sides, velocity_.get());
  }
  void move_sides(const detail::MovingSidesRef<Real>& sides) {
    for_each("transport.partners", closed_.device(), sides.bodies.launch_size(closed_.device()),
             detail::ChoosePartners<Real>{sides});
    millrace::detail::exchange_ghosts(closed_, 1);
    for (const auto& scalar : scalars_) scalar->share_with_partners(sides);
    close_sides(sides);
  }
  void close_sides(const detail::MovingSidesRef<Real>& sides) {
    for_each("transport.moving_sides", closed_.device(), sides.bodies.launch_size(closed_.device()),
             detail::CloseMovingSides<Real>{sides}, 10);
    millrace::detail::exchange_ghosts(closed_, 1);
  }

  void make_velocity() {
    const Grid& grid = closed_.grid();
    if (!velocity_)
      velocity_ = std::make_shared<Field<Real>>(
          grid, "velocity", FieldShape{grid.dimensions(), closed_.ghosts()}, closed_.device());
  }
  void read_velocity() const {
    if (!kept_velocity_->is_current)
      flow_->write_lattice_state(closed_.grid().box(), velocity_->ref());
  }

  static lbm::WallModelRef<Real> wall_model_of(const lbm::Flow& flow) {
    return std::get<lbm::WallModelRef<Real>>(flow.wall_model());
  }

  const std::vector<ScalarSetup>& setups_;
  Field<Real> closed_;
  detail::InflowScales<Real> inflow_scales_;
  std::vector<std::unique_ptr<detail::ScalarField<Real>>> scalars_;
  std::shared_ptr<Field<Real>> velocity_;
  std::shared_ptr<lbm::KeptVelocity> kept_velocity_ = std::make_shared<lbm::KeptVelocity>();
  std::optional<Field<Real>> eddy_viscosity_;  ///< only in a turbulent flow
  std::shared_ptr<Field<Real>> buoyancy_;
  std::optional<detail::FieldViscosity<Real>> viscosity_;
  Array<unsigned char> fixed_sides_;
  std::optional<detail::MovingSidesRef<Real>> moving_sides_;
  const lbm::Flow* flow_ = nullptr;
  const Schedule* schedule_ = nullptr;
  StateIn* parent_ = nullptr;
  std::unique_ptr<detail::InterfaceCells<Real>> interface_cells_;
  std::vector<detail::ScalarInterface<Real>> interfaces_;
  std::map<std::vector<const Real*>, int> phases_;
};

std::unique_ptr<Scalars::State> Scalars::State::make(const Domain& domain, int number,
                                                     const std::vector<ScalarSetup>& setups,
                                                     Device device, State* parent) {
  const Domain& own = domain.box(number);
  const auto make_in = [&]<class Real>(Real /*type*/) -> std::unique_ptr<State> {
    auto state = std::make_unique<StateIn<Real>>(own, setups, own.wall_patches(), device);
    if (parent != nullptr)
      state->set_parent(static_cast<StateIn<Real>&>(*parent),
                        domain.box(own.setup().nesting.parent), own);
    return state;
  };
  return own.setup().precision == Precision::fp64 ? make_in(0.0) : make_in(0.0F);
}

}  // namespace millrace::transport
