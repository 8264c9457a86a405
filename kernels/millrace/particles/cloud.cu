#include <millrace/algorithm/compact.hpp>
#include <millrace/field/decomposition.hpp>
#include <millrace/particles/cloud.hpp>
#include <millrace/particles/migration.hpp>

namespace millrace::particles::detail {
namespace {

using millrace::detail::CountIf;
using millrace::detail::Reorder;

/// The random streams of particles start here, far from those of formulas, which count up from 0.
constexpr unsigned first_particle_stream = 0xF2000000;
/// Particles that are neighbours in memory drift apart in space and then miss the cache, so they
/// are sorted by cell at this interval.
constexpr Index steps_between_sorts = 128;

struct IsPresent {
  const Particle* particles;
  MILLRACE_FN bool operator()(Index i) const { return particles[i].state != State::gone; }
};

struct IsKept {
  Candidates candidates;
  MILLRACE_FN bool operator()(Index i) const { return candidates(i).state != State::gone; }
};

struct Release {
  Candidates candidates;
  Particle* slots;
  MILLRACE_FN void operator()(Index i) const { slots[i] = candidates(i); }
};

struct Squeeze {
  WallsRef walls;
  const Particle* particles;
  Particle* squeezed;
  MILLRACE_FN void operator()(Index i) const {
    squeezed[i] = particles[i];
    squeezed[i].offset *= walls.squeeze(particles[i].cell, particles[i].offset);
  }
};

struct KeyByCell {
  const Particle* particles;
  Box box;
  unsigned long long* keys;
  unsigned* order;
  MILLRACE_FN void operator()(Index i) const {
    keys[i] = box.number_of(particles[i].cell);
    order[i] = static_cast<unsigned>(i);
  }
};

struct Depart {
  Tracker tracker;
  Migrant* migrants;
  MILLRACE_FN void operator()(Index i) const {
    const int slot = tracker.leaving[1 + i];
    migrants[i] = {tracker.particles[slot], tracker.tracks[slot]};
    tracker.particles[slot].state = State::gone;
  }
};

struct Arrive {
  Tracker tracker;
  const Migrant* migrants;
  Index first_slot;
  MILLRACE_FN void operator()(Index i) const {
    Particle particle = migrants[i].particle;
    tracker(first_slot + i, particle, migrants[i].track);
  }
};

struct IsTaken {
  const Particle* particles;
  Box cells;
  bool inside;
  MILLRACE_FN bool operator()(Index i) const {
    return particles[i].state == State::moving && cells.contains(particles[i].cell) == inside;
  }
};

struct TakeOut {
  Particle* particles;
  const Index* slots;
  Particle* taken;
  MILLRACE_FN void operator()(Index i) const {
    taken[i] = particles[slots[i]];
    particles[slots[i]].state = State::gone;
  }
};

/// Two levels do not see a wall in quite the same place.
struct ClearWalls {
  WallsRef walls;
  Particle* particles;
  MILLRACE_FN void operator()(Index i) const {
    Particle& own = particles[i];
    if (!walls.allows(own.cell, own.offset)) own.offset *= walls.squeeze(own.cell, own.offset);
  }
};

/// The corners are scaled from the cells of level 0, so that all boxes place a thin source alike.
Bounds source_in_cells(const ParticleSetup& kind, const DomainSetup& setup) {
  const Grid& coarsest = whole_of(setup).grid;
  const auto in_cells = [&](const Vec3& point) {
    return std::ldexp(1.0, setup.nesting.level) *
               (1 / coarsest.spacing() * (point - coarsest.origin())) -
           convert<double, 3>(setup.nesting.offset);
  };
  const Bounds source = source_of(kind, coarsest);
  return {in_cells(source.lower), in_cells(source.upper)};
}

MotionModel motion_model_of(const ParticleSetup& setup, const Domain& domain) {
  const DomainSetup& fluid = domain.setup();
  const Units& units = domain.units();
  MotionModel model{};
  model.jump = std::sqrt(2 * setup.diffusivity / units.viscosity());
  // In two steps, a particle must stay within the overlap between levels.
  model.longest = is_nested(fluid) ? overlap_cells / 2.0 : longest_move;
  if (!setup.inertia) return model;
  const Inertia& inertia = *setup.inertia;
  model.dynamics.drag_rate = units.time_step / response_time(inertia, fluid);
  if (inertia.drag == DragLaw::schiller_naumann)
    model.dynamics.reynolds = inertia.diameter * units.velocity() / fluid.viscosity;
  model.has_first_velocity = inertia.velocity.has_value();
  for (int axis = 0; axis < units.dimensions; ++axis) {
    model.dynamics.gravity[axis] =
        (1 - fluid.density / inertia.density) * inertia.gravity[axis] / units.acceleration();
    model.first_velocity[axis] = inertia.velocity.value_or(Vec3{})[axis] / units.velocity();
  }
  return model;
}

}  // namespace

Cloud::Cloud(const ParticleSetup& setup, int number, const Domain& domain, const Walls& walls,
             Device device)
    : setup_(setup),
      walls_(walls),
      grid_(domain.grid()),
      box_(domain.setup().nesting.number),
      source_(source_in_cells(setup, domain.setup())),
      foreign_(is_nested(domain.setup()) ? domain.solid_and_foreign_cells() : Mask(grid_.box()),
               device),
      device_(device),
      time_step_(domain.setup().time_step),
      seed_(domain.setup().seed),
      first_stream_(first_particle_stream + number * streams),
      model_(motion_model_of(setup, domain)),
      follows_side_fluxes_(follows_side_fluxes(setup, domain.setup())),
      leaving_(device, 1),
      endings_(device, std::ssize(domain.boundary_names())),
      was_too_fast_(device, 1) {}

Index Cloud::release_at_start(Index count) {
  const Index before = slots_;
  release(count, 0, false);
  drop_gone(before);
  return ranks_of(grid_).combine(slots_ - before, Sum<Index>{});
}

void Cloud::finish_start(double fluid_share) {
  fluid_share_ = fluid_share;
  // From now on each box releases in its own steps, and so needs ids of its own.
  next_id_ += Index{box_} << 44;
}

std::vector<Particle> Cloud::take(const Box& cells, bool inside) {
  const Array<Index> slots = indices_where("particles.find_taken", device_, slots_,
                                           IsTaken{particles_.data(), cells, inside});
  Array<Particle> taken(device_, slots.size());
  for_each("particles.take", device_, slots.size(),
           TakeOut{particles_.data(), slots.data(), taken.data()});
  std::vector<Particle> all = ranks_of(grid_).join(taken.download());
  std::sort(all.begin(), all.end(),
            [](const Particle& a, const Particle& b) { return a.id < b.id; });
  return all;
}

void Cloud::add(std::vector<Particle> particles) {
  std::erase_if(particles, [&](const Particle& each) { return !grid_.box().contains(each.cell); });
  const auto count = std::ssize(particles);
  if (count == 0) return;
  reserve(slots_ + count);
  millrace::detail::copy_bytes(device_, particles_.data() + slots_, particles.data(),
                               count * sizeof(Particle));
  for_each("particles.clear_walls", device_, count,
           ClearWalls{tracker().walls, particles_.data() + slots_});
  slots_ += count;
}

Candidates Cloud::candidates(Stream stream, Index step, bool is_within_step) const {
  // A source that spans cells fills them evenly, as the flow will keep them. A point, a line or a
  // plane must be met exactly.
  bool is_thin = false;
  for (int axis = 0; axis < grid_.dimensions(); ++axis) is_thin |= source_.size()[axis] < 2;
  WallsRef walls = walls_.ref();
  walls.is_staircase = follows_side_fluxes_ && !is_thin;
  return {walls,
          source_,
          {seed_, first_stream_ + stream, step, next_id_},
          is_within_step,
          follows_side_fluxes_ && is_thin,
          foreign_.ref(),
          moving_};
}

double Cloud::measure_fluid_share() const {
  constexpr Index trials = 1 << 20;
  const Index kept = reduce("particles.fluid_share", device_, trials, Sum<Index>{},
                            CountIf<IsKept>{{candidates(trial_stream, 0, false)}});
  return static_cast<double>(ranks_of(grid_).combine(kept, Sum<Index>{})) / trials;
}

void Cloud::begin_step(Index step) {
  if (step % steps_between_sorts == 0) sort_by_cell();
  if (setup_.rate.is_zero()) return;
  const double time = (static_cast<double>(step) + 0.5) * time_step_;
  const double mean = setup_.rate({}, time) * time_step_;
  if (!(mean >= 0 && mean <= most_particles)) {
    throw InputError("particles." + setup_.name + ".rate",
                     "at t = " + std::to_string(time) +
                         " it is negative, not finite or far too large. Mend the formula.");
  }
  // Candidates that land in a solid are dropped. The number that remain is still
  // Poisson-distributed.
  release(random_poisson({seed_, first_stream_ + count_stream, step, box_}, mean / fluid_share_),
          step, true);
}

void Cloud::release(Index count, Index step, bool is_within_step) {
  reserve(slots_ + count);
  for_each("particles.release", device_, count,
           Release{candidates(place_stream, step, is_within_step), particles_.data() + slots_}, 20);
  slots_ += count;
  next_id_ += count;
}

void Cloud::reserve(Index slots) {
  if (slots <= particles_.size()) return;
  if (slots > most_particles) {
    const Index added = slots - slots_;
    drop_gone();
    slots = slots_ + added;
  }
  if (slots > most_particles) {
    throw ResourceError("there are over " + std::to_string(most_particles) + " particles \"" +
                        setup_.name + "\". Lower their rate, or give them an outlet.");
  }
  if (slots <= particles_.size()) return;
  const bool is_all = !grid_.is_distributed() && slots <= setup_.count;
  const Index capacity = is_all ? setup_.count : smaller(slots + slots / 2 + 1024, most_particles);
  spare_ = {};
  Array<Particle> larger_array(device_, capacity);
  for_each("particles.grow", device_, slots_,
           Reorder<Particle>{particles_.data(), nullptr, larger_array.data()});
  device_.synchronize();
  particles_ = std::move(larger_array);
  spare_ = Array<Particle>(device_, capacity);
  if (setup_.pushes_fluid()) drag_impulses_ = Array<DragImpulse>(device_, capacity);
  if (!grid_.is_distributed()) return;
  tracks_ = Array<Track>(device_, capacity);
  leaving_ = Array<int>(device_, 1 + capacity);
}

void Cloud::drop_gone(Index first) {
  const Index count = slots_ - first;
  Particle* const from = particles_.data() + first;
  const CountIf<IsPresent> counted{{from}};
  const Index kept = reduce("particles.count", device_, count, Sum<Index>{}, counted);
  if (kept == count) return;
  using Source = millrace::detail::ValueAt<Particle>;
  scan("particles.drop_gone", device_, count, Sum<Index>{}, counted,
       millrace::detail::StoreKept<Particle, Source>{{from}, spare_.data()}, &scratch_);
  if (first == 0) std::swap(particles_, spare_);
  if (first > 0)
    for_each("particles.copy", device_, kept, Reorder<Particle>{spare_.data(), nullptr, from});
  slots_ = first + kept;
}

void Cloud::sort_by_cell() {
  drop_gone();
  if (slots_ < 2) return;
  using millrace::detail::padded_bytes;
  auto job = millrace::detail::sort_job<unsigned long long, unsigned>(
      device_, slots_, nullptr, nullptr, millrace::detail::bits_for(grid_.box().size() - 1));
  const Index order_at = padded_bytes<unsigned long long>(slots_);
  const Index sort_at = order_at + padded_bytes<unsigned>(slots_);
  char* const memory = scratch_.reserve(device_, sort_at + sort_scratch_bytes(job));
  const KeyByCell list{particles_.data(), grid_.box(),
                       reinterpret_cast<unsigned long long*>(memory),
                       reinterpret_cast<unsigned*>(memory + order_at)};
  for_each("particles.keys", device_, slots_, list);
  job.keys = list.keys;
  job.values = list.order;
  radix_sort(job, memory + sort_at);
  for_each("particles.reorder", device_, slots_,
           Reorder<Particle>{particles_.data(), list.order, spare_.data()}, 8);
  std::swap(particles_, spare_);
}

const Particle* Cloud::present() {
  drop_gone();
  return particles_.data();
}

const Particle* Cloud::in_true_places() {
  const Particle* const particles = present();
  if (!follows_side_fluxes_) return particles;
  for_each("particles.squeeze", device_, slots_, Squeeze{walls_.ref(), particles, spare_.data()},
           8);
  return spare_.data();
}

Tracker Cloud::tracker() {
  WallsRef walls = walls_.ref();
  walls.is_staircase = follows_side_fluxes_;
  return {walls,
          {can_stick(setup_), model_.dynamics.gravity},
          particles_.data(),
          endings_.data(),
          was_too_fast_.data(),
          tracks_.data(),
          leaving_.data()};
}

bool Cloud::was_too_fast() const { return ranks_of(grid_).any(was_too_fast_.download()[0] != 0); }

std::vector<Migrant> Cloud::take_leaving() {
  const Index count = millrace::detail::download(device_, leaving_.data(), 1)[0];
  if (count == 0) return {};
  auto* const staged =
      reinterpret_cast<Migrant*>(scratch_.reserve(device_, count * sizeof(Migrant)));
  for_each("particles.depart", device_, count, Depart{tracker(), staged});
  for_each("particles.clear", device_, 1, millrace::detail::SetValue<int>{leaving_.data(), 0});
  return millrace::detail::download(device_, staged, count);
}

void Cloud::cross_ranks() {
  // A track that passes the corner of a rank's block, or bounces back into the rank that it left,
  // takes more than one round.
  while (grid_.is_distributed()) {
    const std::vector<Migrant> leaving = take_leaving();
    if (!ranks_of(grid_).any(!leaving.empty())) return;
    const std::vector<Migrant> arriving = migrate(grid_, leaving);
    const auto count = std::ssize(arriving);
    if (count == 0) continue;
    reserve(slots_ + count);
    char* const staged = scratch_.reserve(device_, count * sizeof(Migrant));
    millrace::detail::copy_bytes(device_, staged, arriving.data(), count * sizeof(Migrant));
    for_each("particles.arrive", device_, count,
             Arrive{tracker(), reinterpret_cast<const Migrant*>(staged), slots_}, 10);
    slots_ += count;
  }
}

std::vector<Index> Cloud::endings() const {
  return ranks_of(grid_).combine_each(endings_.download(), Sum<Index>{});
}

void Cloud::restore(const std::vector<Particle>& particles, Index next_id,
                    std::vector<Index> endings) {
  slots_ = 0;
  reserve(std::ssize(particles));
  slots_ = std::ssize(particles);
  millrace::detail::copy_bytes(device_, particles_.data(), particles.data(),
                               slots_ * sizeof(Particle));
  next_id_ = next_id;
  // The counts are totals over all ranks, so only the first rank keeps them.
  if (!ranks_of(grid_).is_first()) endings.assign(endings.size(), 0);
  endings_ = Array<Index>(device_, endings);
}

}  // namespace millrace::particles::detail
