#include <map>
#include <millrace/core/side_by_side.hpp>
#include <millrace/field/field.hpp>
#include <millrace/lbm/boundary/boundaries.hpp>
#include <millrace/lbm/boundary/resting_walls.hpp>
#include <millrace/lbm/fused/boundary_region.hpp>
#include <millrace/lbm/measure/disc_meter.hpp>
#include <millrace/lbm/measure/observers.hpp>
#include <millrace/lbm/model/physics.hpp>
#include <millrace/lbm/moving/moving_walls.hpp>
#include <millrace/lbm/storage/ghost_layer_exchange.hpp>
#include <millrace/lbm/storage/level.hpp>
#include <millrace/lbm/storage/level_transfer.hpp>
#include <millrace/lbm/storage/mass_keeper.hpp>
#include <millrace/lbm/storage/refluxing.hpp>
#include <millrace/lbm/wall_model/wall_model.hpp>
#include <utility>

namespace millrace::lbm::detail {
namespace {

template <class Stored>
StoragePtr<Stored> make_storage(const FlowPlan& plan, Device device, const RestingWalls* walls,
                                LoadRecorder& loads) {
  const auto make = [&]<class Lattice>(Lattice /*type*/) {
    if (walls != nullptr) return make_sparse_storage<Lattice, Stored>(plan, device, *walls, loads);
    return plan.setup().storage == StorageKind::moments
               ? make_moment_storage<Lattice, Stored>(plan, device)
               : make_dense_storage<Lattice, Stored>(plan, device);
  };
  const LatticeKind lattice = plan.setup().lattice;
  if (lattice == LatticeKind::d2q9) return make(D2Q9{});
  return lattice == LatticeKind::d3q19 ? make(D3Q19{}) : make(D3Q27{});
}

template <class Stored>
class LevelIn final : public Level {
  using Real = RealOf<Stored>;

 public:
  /// `walls` is null unless the storage is sparse.
  LevelIn(const FlowPlan& plan, Device device, const RestingWalls* walls, Level* parent)
      : plan_(plan),
        parent_(static_cast<LevelIn*>(parent)),
        physics_(plan, device),
        boundaries_(plan, walls != nullptr ? walls->other_links : plan.links(), device,
                    parent != nullptr ? &parent_->coarsest().boundaries_.ports() : nullptr),
        storage_(make_storage<Stored>(plan, device, walls, boundaries_.loads())),
        observers_(plan, *storage_),
        parts_(plan.grid(), device) {
    if (plan.grid().is_distributed()) {
      step_exchange_.emplace(plan.setup(), device, false);
      if (plan.setup().storage != StorageKind::moments)
        full_exchange_.emplace(plan.setup(), device, true);
    }
    if (has_wall_model(plan.setup())) {
      wall_model_.emplace(plan, walls != nullptr ? walls->other_links : plan.links(), device);
      physics_.set_wall_viscosity(wall_model_->ref().viscosity);
      boundaries_.set_slips(wall_model_->slips(), wall_model_->slip_offset());
    }
    for (int opening = 0; opening < std::ssize(plan.setup().openings); ++opening) {
      if (plan.setup().openings[opening].is_disc())
        disc_meters_.try_emplace(
            opening, plan, walls != nullptr ? walls->other_links : plan.links(), opening, device);
    }
    physics_.set_density_level(boundaries_.ports().windkessels().level_on_device());
    set_initial_state(*storage_, plan, physics_.ref());
    if (plan.moving_plan() != nullptr)
      observers_.leave_out(
          moving_.emplace(plan, boundaries_.loads(), device).bodies().ref().nearest);
    update_ghost_layer();
    if (parent == nullptr && needs_mass_keeper(plan.setup())) mass_keeper_.emplace(plan, device);
    coarsest().boxes_.push_back(this);
    if (auto& keeper = coarsest().mass_keeper_) keeper->add_box(*storage_, observers_.uncounted());
    if (parent == nullptr) return;
    parent_->finer_refluxings_.push_back(&refluxing_.emplace(parent_->plan_, plan, device));
    using Stencils = millrace::detail::InterfaceStencils;
    const bool varies = plan.setup().shear_viscosity || !plan.added_viscosity().terms().empty();
    to_shell_.emplace(Stencils::to_shell(plan, parent_->plan_, true), *storage_, *parent_->storage_,
                      varies);
    // The overlap's innermost layer is still right after two steps, unless it lacks the push of
    // particles that its parent holds.
    const int layers = plan.cell_acceleration().terms().empty() ? 2 : overlap_cells;
    to_overlap_.emplace(Stencils::to_overlap(parent_->plan_, plan, layers), *parent_->storage_,
                        *storage_, varies);
  }

  void join_parent(const StepClock& clock) override {
    if (!to_shell_ || !to_overlap_ || !refluxing_) return;
    refluxing_->settle([&](const Array<MassTaker>& takers, const Index* missing) {
      storage_->add_missing_mass(takers, missing, clock);
    });
    to_shell_->launch(physics_.ref(), parent_->physics_.ref());
    to_overlap_->launch(parent_->physics_.ref(), physics_.ref());
    parent_->exchange_all_values();
    exchange_all_values();
  }
  void finish_step(const StepClock& clock) override {
    boundaries_.update_ports();
    if (!mass_keeper_) return;
    mass_keeper_->launch(clock);
    for (LevelIn* const level : boxes_) level->update_ghost_layer();
  }
  void keep_mass_at(double density_sum) override {
    if (mass_keeper_) mass_keeper_->set_density_sum(density_sum);
  }

  void advance(const StepClock& clock, int steps_to_follow) override {
    if (refluxing_) storage_->add_outflows(refluxing_->of_finer());
    for (Refluxing* const each : finer_refluxings_) storage_->add_outflows(each->of_parent());
    physics_.update(clock);
    boundaries_.begin_step(clock, steps_to_follow);
    if (moving_) {
      millrace::detail::side_by_side(
          storage_->device(), [&] { moving_->bodies().begin_step(clock); },
          [&] { update_wall_model(clock); });
    } else {
      update_wall_model(clock);
    }
    StepInputs<Real> inputs{physics_.ref(), boundaries_.ref(), clock};
    if (kept_velocity_) {
      inputs.velocity = std::get<std::shared_ptr<Field<Real>>>(kept_velocity_->field)->ref();
      kept_velocity_->is_current = true;
    } else if (steps_to_follow > 0) {
      inputs.next_physics = physics_.next_ref();
    }
    // Only the last step before anything reads the flow stores the zones' forces.
    inputs.physics.zones.records = steps_to_follow == 0;
    if (inputs.next_physics) inputs.next_physics->zones.records = steps_to_follow == 1;
    storage_->begin_step(inputs);
    bool is_first = true;
    for (const Box& box : parts_.shell)
      storage_->update(inputs, box, std::exchange(is_first, false));
    // A moving body may change any cell after the bulk update, so the ghost layer waits for it.
    if (step_exchange_ && !moving_) step_exchange_->start(*storage_);
    if (parts_.interior.size() > 0) storage_->update(inputs, parts_.interior, is_first);
    if (moving_) moving_->update(*storage_, inputs);
    if (step_exchange_ && moving_) step_exchange_->start(*storage_);
    boundaries_.finish_step(storage_->is_odd_step());
    if (step_exchange_) step_exchange_->finish(*storage_);
  }

  std::optional<int> phase() const override {
    // MPI messages are sent by the host, so a step that has them cannot be replayed.
    if (boundaries_.ref().wall_speed_factor != 1 || !physics_.is_in_place() || step_exchange_)
      return std::nullopt;
    return storage_->phase() + (fuses_steps() ? 4 : 0) + 8 * kept_fields_;
  }

  void keep_velocity(std::shared_ptr<KeptVelocity> kept) override {
    if (!storage_->writes_velocity() || is_nested(plan_.setup())) return;
    if (kept_velocity_) kept_velocity_->is_current = false;
    kept_velocity_ = std::move(kept);
    ++kept_fields_;
  }

  void prepare_fused_steps() override {
    // Finer boxes and moving bodies need the state after each step.
    if (fuses_steps() || moving_ || !plan_.setup().nesting.covered.empty() ||
        !may_fuse_steps(plan_.setup(), storage_->device()))
      return;
    std::vector<Cell> sampled = wall_model_ ? wall_model_->sampled_cells() : std::vector<Cell>{};
    if (refluxing_) std::ranges::copy(refluxing_->finer_cells(), std::back_inserter(sampled));
    storage_->prepare_fused_steps(plan_, sampled);
  }
  bool fuses_steps() const override { return storage_->fuses_steps(); }

  void update_ghost_layer() override {
    exchange_all_values();
    if (step_exchange_) physics_.update_ghost_layer();
  }

  void write_lattice_state(const Box& box, const RealRef& state) const override {
    storage_->read(physics_.ref(), box, std::get<FieldRef<Real>>(state));
  }
  void read_cell_states(const CellList& cells, void* states) const override {
    storage_->read(physics_.ref(), cells, static_cast<CellState<Real>*>(states));
    if (moving_) moving_->mark_covered(cells, static_cast<CellState<Real>*>(states));
  }
  RealField cell_acceleration() const override { return physics_.cell_acceleration(); }
  RealField cell_viscosity() const override { return physics_.cell_viscosity(); }
  double density_level() override { return boundaries_.ports().windkessels().level(); }

  void update_wall_model(const StepClock& clock) override {
    if (wall_model_) wall_model_->update(*storage_, clock, boundaries_.ref().wall_speed_factor);
  }
  AnyWallModelRef wall_model() const override {
    return wall_model_ ? wall_model_->ref() : WallModelRef<Real>{};
  }

  const millrace::detail::MovingBodies* moving_bodies() const override {
    return moving_ ? &moving_->bodies() : nullptr;
  }

  void sample(const CellList& cells, FlowSample* samples) const override {
    const Device device = storage_->device();
    auto* const states = static_cast<CellState<Real>*>(
        millrace::detail::scratch(device, cells.count * (sizeof(CellState<Real>) + sizeof(Cell))));
    CellList staged = cells;
    if (cells.listed != nullptr) {
      auto* const listed = reinterpret_cast<Cell*>(states + cells.count);
      millrace::detail::copy_bytes(device, listed, cells.listed, cells.count * sizeof(Cell));
      staged.listed = listed;
    }
    read_cell_states(staged, states);
    const Units units = plan_.units();
    for (const CellState<Real>& state : millrace::detail::download(device, states, cells.count)) {
      *samples++ = {units.velocity() * convert<double, 3>(state.velocity),
                    units.pressure_of(state.density), state.solid, state.covered};
    }
  }

  Totals totals() override {
    PhysicsRef<Real> physics = physics_.ref();
    physics.density_level = nullptr;  // the totals are of the lattice's own mass
    return observers_.totals(physics);
  }
  FaceSums face_sums(int face, int opening) override {
    const auto disc = disc_meters_.find(opening);
    FaceSums sums = disc != disc_meters_.end()
                        ? disc->second.sums(*storage_, physics_.ref(), boundaries_.ref())
                        : observers_.face_sums(physics_.ref(), boundaries_.ref(),
                                               boundaries_.link_openings(), face, opening);
    sums[1] += sums[2] * boundaries_.ports().windkessels().added_at(
                             opening < 0 ? face : face_count + opening);
    return sums;
  }
  ChangeSums change() override { return observers_.change(physics_.ref()); }
  LoadRecorder& loads() override { return boundaries_.loads(); }

  void save(Checkpoint& checkpoint, const std::string& name) override {
    const Vec3 force = physics_.force();
    checkpoint.add(name + "/last_step_was_odd", Index{storage_->is_odd_step() ? 1 : 0});
    checkpoint.add(name + "/wall_share", double{boundaries_.ref().wall_speed_factor});
    checkpoint.add(name + "/force", std::vector(force.entries, force.entries + 3));
    checkpoint.add(name + "/loads", boundaries_.loads().save());
    // Checkpoint format 1 calls the running means "slow_states".
    if (const auto means = boundaries_.running_means().save(); !means.empty())
      checkpoint.add(name + "/slow_states", means);
    if (const auto ports = boundaries_.ports().save(); !ports.empty())
      checkpoint.add(name + "/ports", ports);
    if (const auto outlets = boundaries_.ports().windkessels().save(); !outlets.empty())
      checkpoint.add(name + "/windkessels", outlets);
    if (physics_.zones() != nullptr) physics_.zones()->save(checkpoint);
    if (moving_) moving_->bodies().save(checkpoint, name + "/moving_bodies");
    checkpoint.add(name + "/values", stored_array(plan_.setup().storage),
                   [this](const Box& box, void* values) {
                     storage_->pack(box, stored_values(plan_.setup()), values);
                   });
    if (!observers_.has_snapshot()) return;
    checkpoint.add(name + "/last_compared", snapshot_array(), [this](const Box& box, void* values) {
      observers_.move_snapshot(box, values, true);
    });
  }

  void restore(const CheckpointReader& checkpoint, const std::string& name,
               StorageKind saved_by) override {
    const FlowSetup& setup = plan_.setup();
    const std::vector<double> force = checkpoint.values<double>(name + "/force", 3);
    if (kept_velocity_) kept_velocity_->is_current = false;
    storage_->set_odd_step(checkpoint.value<Index>(name + "/last_step_was_odd") != 0);
    boundaries_.set_wall_speed_factor(checkpoint.value<double>(name + "/wall_share"));
    physics_.set_force({force[0], force[1], force[2]});
    physics_.sum_terms();
    if (physics_.zones() != nullptr) physics_.zones()->restore(checkpoint);
    if (moving_) moving_->restore(checkpoint, name + "/moving_bodies");
    if (boundaries_.ports().windkessels().level_on_device() != nullptr)
      boundaries_.ports().windkessels().restore(
          checkpoint.values<Vec<double, 4>>(name + "/windkessels"));
    checkpoint.read(name + "/values", stored_array(saved_by),
                    [&](const Box& box, const void* values) {
                      if (packs_alike(saved_by, setup.storage))
                        return storage_->unpack(box, stored_values(setup), values);
                      unpack_from_other_storage(*storage_, setup, saved_by, box, values);
                    });
    update_ghost_layer();
    boundaries_.running_means().restore(
        checkpoint.has(name + "/slow_states")
            ? checkpoint.values<RunningMeans::Saved>(name + "/slow_states")
            : std::vector<RunningMeans::Saved>{});
    if (checkpoint.has(name + "/ports"))
      boundaries_.ports().restore(checkpoint.values<double>(name + "/ports"));
    boundaries_.loads().restore(checkpoint.values<LoadRecorder::Saved>(
        name + "/loads", std::ssize(setup.bodies) * LoadRecorder::ring_size));
    if (!checkpoint.has(name + "/last_compared")) return;
    checkpoint.read(name + "/last_compared", snapshot_array(),
                    [&](const Box& box, const void* values) {
                      observers_.move_snapshot(box, const_cast<void*>(values), false);
                    });
  }

 private:
  void exchange_all_values() {
    if (!step_exchange_) return;
    GhostLayerExchange& exchange = full_exchange_ ? *full_exchange_ : *step_exchange_;
    exchange.start(*storage_);
    exchange.finish(*storage_);
  }
  LevelIn& coarsest() {
    LevelIn* level = this;
    while (level->parent_ != nullptr) level = level->parent_;
    return *level;
  }
  CellArray stored_array(StorageKind storage) const {
    const ValueType type = sizeof(Stored) == 2 ? ValueType::float16 : value_type_of<Real>();
    return {plan_.grid(), storage_->device(), type, values_per_cell(plan_.setup(), storage)};
  }
  CellArray snapshot_array() const {
    return {plan_.grid(), storage_->device(), value_type_of<Real>(), 4};
  }

  const FlowPlan& plan_;
  LevelIn* parent_;
  Physics<Real> physics_;
  Boundaries<Real> boundaries_;
  StoragePtr<Stored> storage_;
  Observers<Real> observers_;
  std::map<int, DiscMeter<Real>> disc_meters_;  ///< by opening
  StepParts parts_;
  std::shared_ptr<KeptVelocity> kept_velocity_;
  int kept_fields_ = 0;  ///< recorded steps hold the address of the field of their time
  std::optional<WallModel<Real>> wall_model_;
  std::optional<MovingWalls<Real>> moving_;
  std::optional<GhostLayerExchange> step_exchange_;
  std::optional<GhostLayerExchange> full_exchange_;  ///< if a step sends only some of the values
  std::vector<LevelIn*> boxes_;                      ///< of all levels; only level 0 lists them
  std::optional<MassKeeper<Real>> mass_keeper_;
  std::vector<Refluxing*> finer_refluxings_;
  std::optional<Refluxing> refluxing_;  ///< at the interface to the parent
  std::optional<LevelTransfer<Real>> to_shell_;
  std::optional<LevelTransfer<Real>> to_overlap_;
};

}  // namespace

std::unique_ptr<Level> Level::make(const FlowPlan& plan, Device device, Level* parent) {
  const auto walls = plan.setup().storage == StorageKind::sparse
                         ? std::make_unique<const RestingWalls>(plan)
                         : nullptr;
  switch (plan.setup().precision) {
    case Precision::fp16:
      return std::make_unique<LevelIn<Half>>(plan, device, walls.get(), parent);
    case Precision::fp64:
      return std::make_unique<LevelIn<double>>(plan, device, walls.get(), parent);
    default:
      return std::make_unique<LevelIn<float>>(plan, device, walls.get(), parent);
  }
}

}  // namespace millrace::lbm::detail
