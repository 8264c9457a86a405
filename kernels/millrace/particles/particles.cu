#include <deque>
#include <millrace/io/field_state.hpp>
#include <millrace/io/frames/vtp_file.hpp>
#include <millrace/particles/carrier.hpp>
#include <millrace/particles/cloud_state.hpp>
#include <millrace/particles/measures.hpp>
#include <millrace/particles/particles.hpp>

namespace millrace::particles {

/// The part of the state that does not depend on the precision or the number of dimensions.
class Particles::State {
 public:
  State(const Domain& domain, const std::vector<ParticleSetup>& setups, Device on)
      : grid(domain.grid()),
        units(domain.units()),
        device(on),
        names(domain.boundary_names()),
        names_in_use(domain.names_in_use()),
        walls(domain, std::any_of(setups.begin(), setups.end(), can_stick), on) {
    for (const ParticleSetup& setup : setups)
      clouds.emplace_back(setup, static_cast<int>(clouds.size()), domain, walls, on);
    for (const int boundary_id : face_and_opening_ids(domain.setup())) {
      if (boundary_of(domain.setup(), boundary_id).is_open()) exits.push_back(boundary_id);
    }
  }
  virtual ~State() = default;

  /// `time` is 1 for a whole step, or 0 to only give newly released particles their velocity.
  virtual void advance(Index step, double time) = 0;
  virtual RealField concentration(int kind) = 0;
  /// Subtracts the flow's other terms of acceleration from `push`.
  virtual void subtract_other_terms() = 0;

  detail::Cloud& cloud(int kind) {
    if (kind < 0 || kind >= std::ssize(clouds))
      throw InputError("there is no such kind of particle.");
    return clouds[kind];
  }

  Grid grid;
  Units units;
  Device device;
  std::vector<std::string> names;
  std::vector<std::string> names_in_use;
  std::vector<int> exits;
  detail::Walls walls;
  std::deque<detail::Cloud> clouds;
  RealField push;       ///< the particles' term of the flow's acceleration
  RealField deferred;   ///< the half of the last drag force that the flow takes in the next step
  RealField potential;  ///< see side_fluxes.hpp
  bool has_coupling = false;
  const Schedule* schedule = nullptr;
  const lbm::Flow* flow = nullptr;
};

template <class Real, int D>
class Particles::StateIn final : public State {
  using FieldPtr = std::shared_ptr<Field<Real>>;

 public:
  StateIn(const Domain& domain, const std::vector<ParticleSetup>& setups, Device on)
      : State(domain, setups, on),
        setups_(setups),
        carrier_(domain, walls,
                 std::any_of(setups.begin(), setups.end(),
                             [&](const ParticleSetup& kind) {
                               return follows_side_fluxes(kind, domain.setup());
                             }),
                 on),
        concentrations_(setups.size()) {
    potential = carrier_.potential();
    for (const ParticleSetup& setup : setups) {
      const bool is_coupled = setup.pushes_fluid();
      push_scales_.push_back(is_coupled ? -mass_ratio(setup, domain.setup()) * units.acceleration()
                                        : 0);
      has_coupling |= is_coupled;
    }
    if (!has_coupling) return;
    push = push_ = std::make_shared<Field<Real>>(grid, "particles/push", FieldShape{D, 1}, device);
    deferred = deferred_ =
        std::make_shared<Field<Real>>(grid, "particles/owed", FieldShape{D, 0}, device);
  }

  void advance(Index step, double time) override {
    const detail::CarrierRef<Real, D> fluid =
        carrier_.update(*flow, static_cast<double>(step) * units.time_step, time > 0);
    // The fluid takes half of the drag force now and half in the next step. The lattice conserves a
    // spurious momentum that flips sign each step, and applying the whole force at once makes that
    // odd-even mode grow.
    if (time > 0 && has_coupling) {
      set(*push_, deferred_.get());
      set(*deferred_, nullptr);
    }
    for (std::size_t kind = 0; kind < clouds.size(); ++kind) {
      detail::Cloud& own = clouds[kind];
      if (time > 0) own.begin_step(step);
      own.move(fluid, time > 0 ? step : 0, time);
      if (time > 0 && own.drag_impulses() != nullptr) {
        scatter("particles.push", device, own.slots(), Sum<Real>{},
                detail::DepositDrag<Real, D>{own.drag_impulses(), push_scales_[kind] / 2},
                deferred_->ref(), setups_[kind].scatter, &own.scratch());
      }
      own.cross_ranks();
    }
    if (time > 0 && has_coupling) set(*push_, push_.get(), deferred_.get());
  }

  void subtract_other_terms() override {
    for (const RealField& term : flow->plan().cell_acceleration().terms()) {
      if (term == push) continue;
      set(*push_, push_.get(), nullptr, -1);
      set(*push_, push_.get(), std::get<FieldPtr>(term).get(), -1);
    }
  }

  RealField concentration(int kind) override {
    detail::Cloud& own = cloud(kind);
    FieldPtr& field = concentrations_[kind];
    if (!field)
      field = std::make_shared<Field<Real>>(grid, setups_[kind].name + "_concentration",
                                            FieldShape{1, 0}, device);
    set(*field, nullptr);
    const detail::Particle* const present = own.present();
    scatter("particles.concentration", device, own.slots(), Sum<Real>{},
            detail::CountInCell<Real>{present}, field->ref(), setups_[kind].scatter,
            &own.scratch());
    const auto scale = static_cast<Real>(setups_[kind].parcel / grid.cell_volume());
    set(*field, field.get(), nullptr, scale);
    return field;
  }

 private:
  void set(Field<Real>& to, const Field<Real>* first, const Field<Real>* second = nullptr,
           Real scale = 1) {
    detail::SetSum<Real> sum{};
    if (first != nullptr) sum.first = first->ref();
    if (second != nullptr) sum.second = second->ref();
    sum.scale = scale;
    sum.to = to.ref();
    for_each("particles.set", device, grid.box(), sum);
  }

  const std::vector<ParticleSetup>& setups_;
  detail::Carrier<Real, D> carrier_;
  std::vector<double> push_scales_;
  FieldPtr push_;
  FieldPtr deferred_;
  std::vector<FieldPtr> concentrations_;
};

Particles::Particles(const Domain& domain, std::vector<ParticleSetup> setups, Device device)
    : setups_(std::move(setups)) {
  for (const ParticleSetup& setup : setups_) require_consistent(setup, domain.setup());
  const bool is_double = domain.setup().precision == Precision::fp64;
  const bool is_plane = domain.grid().dimensions() == 2;
  if (is_double && is_plane) state_ = std::make_unique<StateIn<double, 2>>(domain, setups_, device);
  if (is_double && !is_plane)
    state_ = std::make_unique<StateIn<double, 3>>(domain, setups_, device);
  if (!is_double && is_plane) state_ = std::make_unique<StateIn<float, 2>>(domain, setups_, device);
  if (!is_double && !is_plane)
    state_ = std::make_unique<StateIn<float, 3>>(domain, setups_, device);
}

Particles::~Particles() = default;

RealField Particles::acceleration() const { return state_->push; }

void Particles::add_to(Schedule& schedule, const lbm::Flow& flow) {
  State& state = *state_;
  if (schedule.time_step() != state.units.time_step || schedule.device() != state.device ||
      flow.grid() != state.grid || flow.device() != state.device || state.schedule != nullptr) {
    throw InputError(
        "particles go into one schedule, with the time step, the device and the flow of their "
        "domain.");
  }
  if (state.has_coupling && !flow.plan().cell_acceleration().has(state.push)) {
    throw InputError(
        "the flow would not feel the particles. Pass Particles::acceleration() to "
        "FlowPlan::set_cell_acceleration before making it.");
  }
  state.schedule = &schedule;
  state.flow = &flow;
  state.advance(schedule.step(), 0);
  schedule.add_stage([&state](const StepClock&) { state.advance(state.schedule->step(), 1); });
}

void Particles::require_not_diverged() const {
  for (std::size_t kind = 0; kind < setups_.size(); ++kind) {
    if (!state_->clouds[kind].was_too_fast()) continue;
    throw DivergedError("the particles \"" + setups_[kind].name + "\" have crossed more than " +
                        std::to_string(detail::longest_move) +
                        " cells in a step. Check the units of their gravity, diameter and density, "
                        "or take a shorter time step.");
  }
}

ParticleStatistics Particles::statistics(int kind) const {
  detail::Cloud& cloud = state_->cloud(kind);
  const Grid& grid = state_->grid;
  const detail::Particle* const present = cloud.in_true_places();
  const auto sums_about = [&](const Vec3& centre) {
    using Total = Sum<detail::ParticleSums>;
    return ranks_of(grid).combine(reduce("particles.sums", state_->device, cloud.slots(), Total{},
                                         detail::SumParticle{present, centre}),
                                  Total{});
  };
  // The variance takes a second pass about the mean, so that it stays precise for a narrow cloud
  // far from the domain's corner.
  const detail::ParticleSums sums = sums_about({});
  const double share = sums.count > 0 ? 1 / static_cast<double>(sums.count) : NAN;
  const Vec3 centre = share * sums.position;
  ParticleStatistics statistics;
  statistics.count = sums.count;
  statistics.stuck = sums.stuck;
  statistics.mean_position = grid.position({}) + grid.spacing() * centre;
  statistics.position_variance =
      share * grid.spacing() * grid.spacing() * sums_about(centre).squares;
  statistics.mean_velocity = share * state_->units.velocity() * sums.velocity;
  const std::vector<Index> endings = cloud.endings();
  for (const int boundary_id : state_->exits) statistics.removed += endings[boundary_id];
  const std::vector<std::string>& names = state_->names;
  for (const std::string& name : state_->names_in_use)
    statistics.endings[name] = endings[std::find(names.begin(), names.end(), name) - names.begin()];
  return statistics;
}

std::vector<ParticleRecord> Particles::records(int kind) const {
  const Grid& grid = state_->grid;
  const auto now = static_cast<double>(state_->schedule != nullptr ? state_->schedule->step() : 0);
  std::vector<ParticleRecord> records;
  for (const detail::Particle& each : collect(state_->cloud(kind), grid, state_->device, true)) {
    records.push_back({each.id, grid.position(each.cell) + grid.spacing() * each.offset,
                       state_->units.velocity() * each.velocity,
                       (now - each.born) * state_->units.time_step,
                       each.state == detail::State::stuck});
  }
  std::sort(records.begin(), records.end(),
            [](const auto& a, const auto& b) { return a.id < b.id; });
  return records;
}

void Particles::write_vtp(int kind, const std::filesystem::path& file) const {
  PointCloud cloud;
  FacetArray velocity{"velocity", 3};
  FacetArray age{"age"};
  FacetArray stuck{"stuck"};
  for (const ParticleRecord& each : records(kind)) {
    cloud.points.push_back(each.position);
    cloud.ids.push_back(each.id);
    velocity.values.insert(velocity.values.end(), each.velocity.entries, each.velocity.entries + 3);
    age.values.push_back(each.age);
    stuck.values.push_back(each.is_stuck ? 1 : 0);
  }
  ranks_of(state_->grid).on_first([&] {
    write_point_vtp(file, cloud, {std::move(velocity), std::move(age), std::move(stuck)});
  });
}

RealField Particles::concentration(int kind) const { return state_->concentration(kind); }

void Particles::save(Checkpoint& checkpoint) const {
  for (std::size_t kind = 0; kind < setups_.size(); ++kind)
    detail::save(state_->clouds[kind], state_->grid, state_->device, checkpoint,
                 setups_[kind].name);
  if (state_->potential.index() != 0)
    with_field(state_->potential, [&](const auto& field) { millrace::save(field, checkpoint); });
  if (!state_->has_coupling) return;
  const auto save_as = [&](const RealField& values, const char* name) {
    with_field(values, [&](const auto& field) { millrace::save(field, checkpoint, name); });
  };
  const RealField total = state_->flow ? state_->flow->cell_acceleration() : state_->push;
  save_as(total, "particles/acceleration");
  if (total != state_->push) save_as(state_->push, "particles/push");
  save_as(state_->deferred, "particles/owed");
}

void Particles::restore(const CheckpointReader& checkpoint) {
  for (std::size_t kind = 0; kind < setups_.size(); ++kind)
    detail::restore(state_->clouds[kind], state_->grid, checkpoint, setups_[kind].name);
  if (state_->potential.index() != 0 && checkpoint.has("fields/particles/potential"))
    with_field(state_->potential, [&](auto& field) { millrace::restore(field, checkpoint); });
  if (!state_->has_coupling) return;
  const auto restore_from = [&](const RealField& values, const char* name) {
    with_field(values, [&](auto& field) { millrace::restore(field, checkpoint, name); });
  };
  restore_from(state_->deferred, "particles/owed");
  if (checkpoint.has("fields/particles/push")) return restore_from(state_->push, "particles/push");
  // A checkpoint without that entry holds only the flow's total acceleration.
  restore_from(state_->push, "particles/acceleration");
  if (state_->flow != nullptr) state_->subtract_other_terms();
}

}  // namespace millrace::particles
