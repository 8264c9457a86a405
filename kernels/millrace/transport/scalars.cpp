#include <cmath>
#include <millrace/transport/scalars_state.hpp>

namespace millrace::transport {
namespace {

/// A body conducts in the one box that holds it.
std::vector<ScalarSetup> setups_in_box(std::vector<ScalarSetup> setups, const Domain& domain,
                                       int number) {
  for (ScalarSetup& setup : setups) {
    require_consistent(setup, domain.box(number));
    for (int body = 0; body < std::ssize(domain.setup().bodies) && domain.box_count() > 1; ++body) {
      const Body& own = domain.setup().bodies[body];
      if (!setup.inside.contains(own.name)) continue;
      if (!own.stays_on_one_level)
        throw InputError("body." + own.name,
                         "on a refined grid, a body that conducts needs stays_on_one_level.");
      if (&domain.box_holding(body) != &domain.box(number)) setup.inside.erase(own.name);
    }
  }
  return setups;
}

}  // namespace

Scalars::Scalars(const Domain& domain, int number, std::vector<ScalarSetup> setups, Device device,
                 Scalars* parent)
    : setups_(std::move(setups)),
      own_setups_(setups_in_box(setups_, domain, number)),
      boundary_names_(domain.boundary_names()),
      grid_(domain.box(number).grid()),
      device_(device),
      time_step_(domain.box(number).setup().time_step),
      parent_(domain.box(number).setup().nesting.parent),
      state_(State::make(domain, number, own_setups_, device,
                         parent != nullptr ? parent->state_.get() : nullptr)) {}

Scalars::Scalars(const Domain& domain, std::vector<ScalarSetup> setups, Device device)
    : Scalars(domain, 0, std::move(setups), device, nullptr) {
  for (int number = 1; number < domain.box_count(); ++number) {
    Scalars& parent = box(domain.box(number).setup().nesting.parent);
    finer_.push_back(
        std::unique_ptr<Scalars>(new Scalars(domain, number, setups_, device, &parent)));
  }
  for (int i = 0; i < std::ssize(setups_); ++i) {
    if (std::isfinite(statistics(i).mean)) continue;
    throw InputError("field." + setups_[i].name + ".initial",
                     setups_[i].initial_file
                         ? "the file has values that are not finite in the fluid. Replace them."
                         : "it is not finite in all of the fluid. Make the formula defined there.");
  }
}

Scalars::~Scalars() = default;

void Scalars::add_to(Schedule& schedule, const lbm::Flow* flow) {
  std::vector<Schedule*> schedules{&schedule};
  add_own_stage(schedule, flow);
  for (int number = 1; number < box_count(); ++number) {
    Scalars& own = box(number);
    schedules.push_back(&schedules[own.parent_]->finer(number));
    own.add_own_stage(*schedules.back(),
                      flow != nullptr && number < flow->box_count() ? &flow->box(number) : nullptr);
    schedules[own.parent_]->add_join([&own](const StepClock&) { own.state_->join_parent(); });
  }
}

void Scalars::add_own_stage(Schedule& schedule, const lbm::Flow* flow) {
  if ((schedule.adapts() ? flow != nullptr : schedule.time_step() != time_step_) ||
      schedule.device() != device_)
    throw InputError("the scalars' schedule must be made with their time step and device.");
  const bool has_flow = flow != nullptr && flow->grid() == grid_ && flow->device() == device_;
  for (const ScalarSetup& setup : setups_) {
    if (setup.advect && !has_flow)
      throw InputError("field." + setup.name + ".advect",
                       "it needs a flow on its grid and device.");
  }
  if (state_->sets_viscosity() && !has_flow)
    throw InputError("a viscosity needs a flow on the scalars' grid and device.");
  if (has_flow) state_->couple(*flow, schedule);
  // Inert scalars need no stage, and without one the schedule can fuse a text kernel's steps.
  const bool has_moving_walls = has_flow && flow->plan().moving_plan() != nullptr;
  if (!is_buoyant() && !state_->sets_viscosity() && !has_moving_walls &&
      std::ranges::all_of(setups_, is_inert))
    return;
  schedule.add_stage([this, flow](const StepClock& clock) { state_->advance(clock, flow); },
                     [this]() -> std::optional<int> {
                       // A halo exchange needs the host, so it cannot be part of a CUDA graph.
                       if (grid_.is_distributed()) return std::nullopt;
                       return state_->phase();
                     });
}

RealField Scalars::buoyancy() const { return state_->buoyancy(); }
unsigned Scalars::buoyant_axes() const {
  unsigned axes = 0;
  for (const ScalarSetup& setup : setups_) {
    for (int axis = 0; axis < grid_.dimensions() && setup.buoyancy; ++axis)
      axes |= setup.buoyancy->acceleration[axis] != 0 ? 1U << axis : 0;
  }
  return axes;
}

void Scalars::update_buoyancy() { state_->update_buoyancy(); }
RealField Scalars::values(int scalar) const { return state_->values(scalar); }

ScalarStatistics Scalars::statistics(int scalar) const {
  detail::ScalarSums sums;
  detail::ScalarSums solids;
  for (int number = 0; number < box_count(); ++number) {
    detail::ScalarSums own = box(number).state_->sums(scalar);
    own.fill *= box(number).grid_.cell_volume() / grid_.cell_volume();
    own.content *= box(number).grid_.cell_volume() / grid_.cell_volume();
    sums = sums + own;
    solids = solids + box(number).state_->solid_sums(scalar, -1);
  }
  // A body that is no longer finite makes the mean so too.
  return {smaller(sums.min, solids.min), larger(sums.max, solids.max),
          sums.content / sums.fill + (solids.content - solids.content)};
}

ScalarStatistics Scalars::statistics(int scalar, const std::string& body) const {
  for (int number = 0; number < box_count(); ++number) {
    const detail::ScalarSums sums =
        box(number).state_->solid_sums(scalar, id_of(body) - id_of_body(0));
    if (sums.fill != 0) return {sums.min, sums.max, sums.content / sums.fill};
  }
  return {NAN, NAN, NAN};
}

double Scalars::source(int scalar, const std::string& body) const {
  double sum = 0;
  for (int number = 0; number < box_count(); ++number)
    sum += box(number).state_->source(scalar, id_of(body) - id_of_body(0));
  return sum;
}

Conducted Scalars::conducted(int scalar, const std::string& boundary) const {
  Conducted all = state_->conducted(scalar, id_of(boundary));
  for (const auto& finer : finer_) {
    const Conducted own = finer->state_->conducted(scalar, id_of(boundary));
    all.total += own.total;
    all.area += own.area;
    if (all.area > 0) all.flux = all.total / all.area;
  }
  return all;
}

Advected Scalars::advected(int scalar, const std::string& boundary) const {
  Vec<double, 6> sums{};
  for (int number = 0; number < box_count(); ++number) {
    const Grid& own = box(number).grid_;
    sums += own.cell_volume() / own.spacing() *
            box(number).state_->advection_sums(scalar, id_of(boundary));
  }
  const auto [inflow, brought, passing, carried, area, values] = sums.entries;
  // With the signs, the mean closes a heat balance. But it means nothing if much flows back.
  const double mean = passing > 0 ? carried / passing : (area > 0 ? values / area : 0);
  return {std::abs(inflow) > passing / 2 ? brought / inflow : mean,
          brought * grid_.spacing() / time_step_ * setups_.at(scalar).capacity};
}

std::vector<WallValue> Scalars::wall_values(int scalar, int boundary_id) const {
  return state_->wall_values(scalar, boundary_id);
}

RealField Scalars::set_viscosity(const ViscosityLaw& law, const Domain& domain) {
  return state_->set_viscosity(law, domain);
}

bool Scalars::has_positive_viscosity() const {
  return state_->has_positive_viscosity() && std::ranges::all_of(finer_, [](const auto& own) {
           return own->state_->has_positive_viscosity();
         });
}

int Scalars::id_of(const std::string& boundary) const {
  const auto found = std::find(boundary_names_.begin(), boundary_names_.end(), boundary);
  if (found == boundary_names_.end())
    throw InputError("there is no boundary \"" + boundary + "\". " +
                     suggest(boundary, boundary_names_));
  return static_cast<int>(found - boundary_names_.begin());
}

std::vector<double> Scalars::measure_changes() {
  std::vector<double> changes;
  for (int scalar = 0; scalar < std::ssize(setups_); ++scalar) {
    const double mean = statistics(scalar).mean;
    Vec<double, 2> squares{};
    for (int number = 0; number < box_count(); ++number)
      squares += box(number).grid_.cell_volume() / grid_.cell_volume() *
                 box(number).state_->compare(scalar, mean);
    changes.push_back(state_->relative_change(scalar, squares));
  }
  return changes;
}

void Scalars::save(Checkpoint& checkpoint) const {
  for (int number = 0; number < box_count(); ++number)
    checkpoint.with_prefix(checkpoint_prefix(number),
                           [&] { box(number).state_->save(checkpoint); });
}

void Scalars::restore(const CheckpointReader& checkpoint, Index step, std::optional<double> time) {
  const Array<Index> device_step(device_, std::vector<Index>(1, step));
  for (int number = 0; number < box_count(); ++number) {
    StepClock clock = clock_at(device_step, step, time_step_, time);
    clock.time_step = box(number).time_step_;
    clock.level = std::ilogb(time_step_ / clock.time_step);
    box(number).state_->restore(checkpoint.with_prefix(checkpoint_prefix(number)), clock);
  }
  device_.synchronize();
}

}  // namespace millrace::transport
