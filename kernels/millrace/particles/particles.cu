#include <deque>
#include <millrace/domain/moving/moving_bodies.hpp>
#include <millrace/io/field_state.hpp>
#include <millrace/io/frames/vtp_file.hpp>
#include <millrace/particles/carrier.hpp>
#include <millrace/particles/cloud_state.hpp>
#include <millrace/particles/handover.hpp>
#include <millrace/particles/measures.hpp>
#include <millrace/particles/particles.hpp>
#include <sstream>

namespace millrace::particles {

/// The part of a box's state that does not depend on the precision or the number of dimensions.
class Particles::State {
 public:
  State(Domain of_box, const std::vector<ParticleSetup>& setups, Device on)
      : domain(std::move(of_box)),
        grid(domain.grid()),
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
    for (int body = 0; body < std::ssize(domain.setup().bodies); ++body) {
      if (domain.setup().bodies[body].moves()) exits.push_back(id_of_body(body));
    }
  }
  virtual ~State() = default;

  /// `time` is 1 for a whole step, or 0 to only give newly released particles their velocity.
  virtual void advance(Index step, double time) = 0;
  virtual RealField concentration(int kind) = 0;
  /// Subtracts the flow's other terms of acceleration from `push`.
  virtual void subtract_other_terms() = 0;

  void save(const std::vector<ParticleSetup>& setups, Checkpoint& checkpoint);
  void restore(const std::vector<ParticleSetup>& setups, const CheckpointReader& checkpoint);

  void keep_out_of(const detail::MovingBodiesRef& bodies) {
    for (detail::Cloud& own : clouds) own.keep_out_of(bodies);
  }
  detail::Cloud& cloud(int kind) {
    if (kind < 0 || kind >= std::ssize(clouds))
      throw InputError("there is no such kind of particle.");
    return clouds[kind];
  }

  Domain domain;
  Grid grid;
  Units units;
  Device device;
  std::vector<std::string> names;
  std::vector<std::string> names_in_use;
  std::vector<int> exits;  ///< the boundaries at which particles are removed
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
  StateIn(const Domain& of_box, const std::vector<ParticleSetup>& setups, Device on)
      : State(of_box, setups, on),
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
    past_interfaces_ = Array<Vec<Cell, 2>>(device, detail::cells_past_interfaces(domain.setup()));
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
    if (time == 0 || !has_coupling) return;
    set(*push_, push_.get(), deferred_.get());
    if (!is_nested(domain.setup())) return;
    millrace::detail::exchange_ghosts(*push_, 1);
    for_each("particles.extend_push", device, past_interfaces_.size(),
             detail::ExtendPush<Real>{past_interfaces_.data(), push_->ref()});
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
  Array<Vec<Cell, 2>> past_interfaces_;
  std::vector<FieldPtr> concentrations_;
};

Particles::Particles(const Domain& domain, std::vector<ParticleSetup> setups, Device device)
    : setups_(std::move(setups)) {
  for (const ParticleSetup& setup : setups_) require_consistent(setup, domain.setup());
  const bool is_double = domain.setup().precision == Precision::fp64;
  const bool is_plane = domain.grid().dimensions() == 2;
  for (int number = 0; number < domain.box_count(); ++number) {
    const Domain& box = domain.box(number);
    if (is_double && is_plane)
      boxes_.push_back(std::make_unique<StateIn<double, 2>>(box, setups_, device));
    if (is_double && !is_plane)
      boxes_.push_back(std::make_unique<StateIn<double, 3>>(box, setups_, device));
    if (!is_double && is_plane)
      boxes_.push_back(std::make_unique<StateIn<float, 2>>(box, setups_, device));
    if (!is_double && !is_plane)
      boxes_.push_back(std::make_unique<StateIn<float, 3>>(box, setups_, device));
  }
  // The flow, which will move the bodies, does not exist yet.
  std::deque<millrace::detail::MovingBodies> at_start;
  for (const auto& box : boxes_) {
    if (box->domain.moving_plan() != nullptr)
      box->keep_out_of(at_start.emplace_back(box->domain, std::vector<bool>(), device).ref());
  }
  for (int kind = 0; kind < std::ssize(setups_); ++kind) release_at_start(kind);
  for (const auto& box : boxes_) box->keep_out_of({});
}

Particles::~Particles() = default;

void Particles::release_at_start(int kind) {
  const DomainSetup& setup = boxes_[0]->domain.setup();
  double fluid_share = 1;
  if (!setup.bodies.empty() || has_discs(setup)) {
    fluid_share = 0;
    for (const auto& box : boxes_) fluid_share += box->cloud(kind).measure_fluid_share();
  }
  require_fluid_share(setups_[kind], fluid_share);
  // Each round draws as many candidates as particles are still missing, so the last cannot
  // overshoot.
  for (Index missing = setups_[kind].count; missing > 0;) {
    const Index candidates = smaller<Index>(missing, 1 << 22);
    for (const auto& box : boxes_) missing -= box->cloud(kind).release_at_start(candidates);
  }
  for (const auto& box : boxes_) box->cloud(kind).finish_start(fluid_share);
}

RealField Particles::acceleration(int box) const { return boxes_.at(box)->push; }

void Particles::add_to(Schedule& schedule, const lbm::Flow& flow) {
  const State& first = *boxes_[0];
  if (schedule.time_step() != first.units.time_step || schedule.device() != first.device ||
      flow.grid() != first.grid || flow.device() != first.device || first.schedule != nullptr ||
      flow.box_count() != std::ssize(boxes_)) {
    throw InputError(
        "particles go into one schedule, with the time step, the device and the flow of their "
        "domain.");
  }
  for (int number = 0; number < flow.box_count(); ++number) {
    State& state = *boxes_[number];
    state.flow = &flow.box(number);
    state.keep_out_of(state.flow->moving_bodies());
    if (state.has_coupling && !state.flow->plan().cell_acceleration().has(state.push)) {
      throw InputError(
          "the flow would not feel the particles. Pass Particles::acceleration() to "
          "FlowPlan::set_cell_acceleration before making it.");
    }
    Schedule& own = first.domain.schedule_of_box(number, schedule);
    state.schedule = &own;
    state.advance(own.step(), 0);
    own.add_stage([&state](const StepClock&) { state.advance(state.schedule->step(), 1); });
    if (number == 0) continue;
    const int parent = state.domain.setup().nesting.parent;
    first.domain.schedule_of_box(parent, schedule)
        .add_join([&state, &coarser = *boxes_[parent]](const StepClock&) {
          for (std::size_t kind = 0; kind < state.clouds.size(); ++kind)
            detail::hand_over(coarser.clouds[kind], coarser.domain, state.clouds[kind],
                              state.domain);
        });
  }
}

void Particles::require_not_diverged() const {
  for (const auto& box : boxes_) {
    for (std::size_t kind = 0; kind < setups_.size(); ++kind) {
      if (!box->clouds[kind].was_too_fast()) continue;
      std::ostringstream text;
      text << "the particles \"" << setups_[kind].name << "\" have crossed more than "
           << box->clouds[kind].longest_move()
           << " cells in a step. Check the units of their gravity, diameter and density, or take a "
              "shorter time step.";
      throw DivergedError(text.str());
    }
  }
}

ParticleStatistics Particles::statistics(int kind) const {
  const State& first = *boxes_[0];
  const Grid& grid = first.grid;
  // Positions are in the cells of level 0.
  const auto sums_about = [&](const Vec3& centre) {
    using Total = Sum<detail::ParticleSums>;
    detail::ParticleSums all;
    for (const auto& box : boxes_) {
      detail::Cloud& cloud = box->cloud(kind);
      const detail::Particle* const present = cloud.in_true_places();
      const Vec3 shift = 1 / grid.spacing() * (box->grid.position({}) - grid.position({}));
      all = all + reduce("particles.sums", first.device, cloud.slots(), Total{},
                         detail::SumParticle{present, box->grid.spacing() / grid.spacing(),
                                             centre - shift});
    }
    return ranks_of(grid).combine(all, Total{});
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
  statistics.mean_velocity = share * first.units.velocity() * sums.velocity;
  const std::vector<std::string>& names = first.names;
  for (const auto& box : boxes_) {
    const std::vector<Index> endings = box->cloud(kind).endings();
    for (const int boundary_id : first.exits) statistics.removed += endings[boundary_id];
    for (const std::string& name : first.names_in_use)
      statistics.endings[name] +=
          endings[std::find(names.begin(), names.end(), name) - names.begin()];
  }
  return statistics;
}

std::vector<ParticleRecord> Particles::records(int kind) const {
  std::vector<ParticleRecord> records;
  for (const auto& box : boxes_) {
    const Grid& grid = box->grid;
    const auto now = static_cast<double>(box->schedule != nullptr ? box->schedule->step() : 0);
    for (const detail::Particle& each : collect(box->cloud(kind), grid, box->device, true)) {
      records.push_back({each.id, grid.position(each.cell) + grid.spacing() * each.offset,
                         box->units.velocity() * each.velocity,
                         (now - each.born) * box->units.time_step,
                         each.state == detail::State::stuck});
    }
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
  ranks_of(boxes_[0]->grid).on_first([&] {
    write_point_vtp(file, cloud, {std::move(velocity), std::move(age), std::move(stuck)});
  });
}

RealField Particles::concentration(int kind, int box) const {
  return boxes_.at(box)->concentration(kind);
}

void Particles::State::save(const std::vector<ParticleSetup>& setups, Checkpoint& checkpoint) {
  for (std::size_t kind = 0; kind < setups.size(); ++kind)
    detail::save(clouds[kind], grid, device, checkpoint, setups[kind].name);
  if (potential.index() != 0)
    with_field(potential, [&](const auto& field) { millrace::save(field, checkpoint); });
  if (!has_coupling) return;
  const auto save_as = [&](const RealField& values, const char* name) {
    with_field(values, [&](const auto& field) { millrace::save(field, checkpoint, name); });
  };
  const RealField total = flow ? flow->cell_acceleration() : push;
  save_as(total, "particles/acceleration");
  if (total != push) save_as(push, "particles/push");
  save_as(deferred, "particles/owed");
}

void Particles::State::restore(const std::vector<ParticleSetup>& setups,
                               const CheckpointReader& checkpoint) {
  for (std::size_t kind = 0; kind < setups.size(); ++kind)
    detail::restore(clouds[kind], grid, checkpoint, setups[kind].name);
  if (potential.index() != 0 && checkpoint.has("fields/particles/potential"))
    with_field(potential, [&](auto& field) { millrace::restore(field, checkpoint); });
  if (!has_coupling) return;
  const auto restore_from = [&](const RealField& values, const char* name) {
    with_field(values, [&](auto& field) { millrace::restore(field, checkpoint, name); });
  };
  restore_from(deferred, "particles/owed");
  if (checkpoint.has("fields/particles/push")) return restore_from(push, "particles/push");
  // A checkpoint without that entry holds only the flow's total acceleration.
  restore_from(push, "particles/acceleration");
  if (flow != nullptr) subtract_other_terms();
}

void Particles::save(Checkpoint& checkpoint) const {
  for (int box = 0; box < std::ssize(boxes_); ++box)
    checkpoint.with_prefix(checkpoint_prefix(box), [&] { boxes_[box]->save(setups_, checkpoint); });
}

void Particles::restore(const CheckpointReader& checkpoint) {
  for (int box = 0; box < std::ssize(boxes_); ++box)
    boxes_[box]->restore(setups_, checkpoint.with_prefix(checkpoint_prefix(box)));
}

}  // namespace millrace::particles
