#include <fmt/format.h>

#include <algorithm>
#include <millrace/core/error.hpp>
#include <millrace/field/decomposition.hpp>
#include <millrace/lbm/boundary/load_recorder.hpp>
#include <millrace/lbm/flow.hpp>
#include <millrace/lbm/footprint.hpp>
#include <millrace/lbm/storage/level.hpp>

namespace millrace::lbm {
namespace {

static_assert(Flow::load_steps_kept == detail::LoadRecorder::steps_kept);

/// Memory is checked first, since planning a grid that is far too big would take long.
FlowPlan plan_if_it_fits(const FlowSetup& setup, Device device) {
  require_consistent(setup);
  require_memory(setup, device);
  return FlowPlan(setup, device);
}

Vec3 position_at(const Grid& grid, const Vec3& indices) {
  return grid.position({}) + grid.spacing() * indices;
}

}  // namespace

Flow::Flow(const FlowSetup& setup, Device device) : Flow(plan_if_it_fits(setup, device), device) {}

Flow::Flow(FlowPlan plan, Device device) : plan_(std::move(plan)), device_(device) {
  level_ = detail::Level::make(plan_, device, nullptr);
  for (int number = 1; number < plan_.box_count(); ++number) {
    const FlowPlan& own = plan_.box(number);
    if (own.cell_acceleration().terms().size() != plan_.cell_acceleration().terms().size() ||
        own.added_viscosity().terms().size() != plan_.added_viscosity().terms().size())
      throw InputError("on a refined grid, each box needs its own term of a force or a viscosity.");
    finer_.push_back(std::unique_ptr<Flow>(new Flow(own, box(own.setup().nesting.parent))));
  }
  std::vector<detail::LoadRecorder*> recorders{&level_->loads()};
  for (const auto& finer : finer_) recorders.push_back(&finer->level_->loads());
  if (!finer_.empty()) detail::LoadRecorder::close_cut_bodies(plan_, recorders);
  const detail::Totals totals = this->totals().first;
  fluid_volume_ = plan_.fluid_volume_in_cells();
  initial_density_sum_ = totals.density;
  level_->keep_mass_at(initial_density_sum_);
  if (totals.diverged == 0) return;
  const Vec3 centre =
      position_at(grid(), 1 / static_cast<double>(totals.diverged) * totals.diverged_indices);
  throw InputError(
      "initial",
      fmt::format(
          "in {} cells around {} the values are not finite{}, or the speed is above the lattice's "
          "speed of sound ({:.4g}). Mend the formulas, or take a shorter time step.",
          totals.diverged, grid().describe_point(centre),
          plan_.setup().precision == Precision::fp16 ? " in the range of fp16" : "",
          plan_.units().velocity() / std::sqrt(3.0)));
}

Flow::Flow(FlowPlan plan, const Flow& parent)
    : plan_(std::move(plan)),
      device_(parent.device_),
      level_(detail::Level::make(plan_, device_, parent.level_.get())) {}

Flow::~Flow() = default;

std::pair<detail::Totals, Vec3> Flow::totals() const {
  detail::Totals all;
  Vec3 fastest = grid().position({});
  for (int number = 0; number < box_count(); ++number) {
    const Grid& own_grid = box(number).grid();
    detail::Totals own = ranks_of(own_grid).combine(box(number).level_->totals(), std::plus{});
    if (own.highest_speed_squared > all.highest_speed_squared)
      fastest = own_grid.position(own.fastest);
    const double volume = own_grid.cell_volume() / grid().cell_volume();
    own.density *= volume;
    own.velocity *= volume;
    own.speed_squared *= volume;
    own.odd_even_squared *= volume;
    own.diverged_indices =
        1 / grid().spacing() *
        (own_grid.spacing() * own.diverged_indices +
         static_cast<double>(own.diverged) * (own_grid.position({}) - grid().position({})));
    all += own;
  }
  return {all, fastest};
}

void Flow::add_to(Schedule& schedule) {
  if (schedule.time_step() != time_step() || schedule.device() != device_) {
    throw InputError("a flow's schedule must be made with the flow's time step and device.");
  }
  for (int number = 0; number < box_count(); ++number) {
    Schedule& own = plan_.schedule_of_box(number, schedule);
    detail::Level* const level = box(number).level_.get();
    if (!own.has_stages()) level->prepare_fused_steps();
    own.add_stage(
        [this, level](const StepClock& clock) {
          forget_measurements();
          level->advance(clock, Schedule::running()->steps_to_follow());
          if (finer_.empty()) level->finish_step(clock);
        },
        [this, level] {
          forget_measurements();
          return level->phase();
        });
    if (number == 0) continue;
    plan_.schedule_of_box(plan_.box(number).setup().nesting.parent, schedule)
        .add_join([level](const StepClock& clock) { level->join_parent(clock); });
  }
  if (!finer_.empty())
    schedule.add_join([this](const StepClock& clock) { level_->finish_step(clock); });
}

void Flow::forget_measurements() {
  statistics_.reset();
  restored_face_sums_.clear();
}

bool Flow::fuses_steps() const { return box(box_count() - 1).level_->fuses_steps(); }

RealField Flow::cell_acceleration() const { return level_->cell_acceleration(); }

RealField Flow::cell_viscosity() const { return level_->cell_viscosity(); }

double Flow::base_pressure() const { return plan_.units().pressure_of(level_->density_level()); }

void Flow::read_cell_states(const CellList& cells, void* states) const {
  level_->read_cell_states(cells, states);
}

void Flow::keep_velocity(std::shared_ptr<KeptVelocity> kept) const {
  level_->keep_velocity(std::move(kept));
}

void Flow::update_ghost_layer() const { level_->update_ghost_layer(); }

void Flow::update_wall_model(const StepClock& clock) const { level_->update_wall_model(clock); }

AnyWallModelRef Flow::wall_model() const { return level_->wall_model(); }

void Flow::write_lattice_state(const Box& box, const RealRef& state) const {
  const bool fits = std::visit(
      [&](const auto& ref) {
        return (sizeof(*ref.first) == 8) == (plan_.setup().precision == Precision::fp64) &&
               ref.components >= grid().dimensions() && intersection(ref.box, box) == box;
      },
      state);
  if (!fits || intersection(box, grid().box()) != box)
    throw InputError("a flow writes its own cells, to a field of its precision that holds them.");
  level_->write_lattice_state(box, state);
}

std::vector<FlowSample> Flow::sample(const Box& box) const {
  std::vector<FlowSample> samples(box.size());
  FlowSample* next = samples.data();
  // The slabs are small, so that reading takes little of the device's memory.
  for (const Box& slab : split_into_slabs(box, 1 << 18)) {
    if (grid().is_distributed()) {
      std::vector<Cell> cells(slab.size());
      for (Index i = 0; i < slab.size(); ++i) cells[i] = slab.cell_at(i);
      next = std::ranges::copy(sample(cells), next).out;
      continue;
    }
    level_->sample({slab.size(), nullptr, {slab}}, next);
    next += slab.size();
  }
  return samples;
}

std::vector<FlowSample> Flow::sample(const std::vector<Cell>& cells) const {
  if (!grid().is_distributed()) return sample_own(cells);
  std::vector<Cell> wrapped_cells(cells.size());
  std::ranges::transform(cells, wrapped_cells.begin(),
                         [&](const Cell& cell) { return grid().wrap(cell); });
  std::vector<FlowSample> samples = sample_own(wrapped_cells);
  // Each rank reports the cells outside its box as solid, and the reduction prefers a fluid sample.
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (!grid().box().contains(wrapped_cells[i]))
      samples[i] = {{}, plan_.units().pressure_level, true};
  }
  return ranks_of(grid()).combine_each(
      std::move(samples), [](const FlowSample& a, const FlowSample& b) { return a.solid ? b : a; });
}

std::vector<FlowSample> Flow::sample_own(const std::vector<Cell>& cells) const {
  std::vector<FlowSample> samples(cells.size());
  level_->sample({std::ssize(cells), cells.data()}, samples.data());
  return samples;
}

const FlowStatistics& Flow::statistics() const {
  if (statistics_) return *statistics_;
  const auto [totals, fastest] = this->totals();
  const auto cells = static_cast<double>(grid().global_box().size());
  const double initial_mass = fluid_volume_ + initial_density_sum_;
  const double speed = plan_.units().velocity();
  const double diverged = std::max(static_cast<double>(totals.diverged), 1.0);
  return statistics_.emplace(FlowStatistics{
      .kinetic_energy = totals.speed_squared / (2 * cells) * speed * speed,
      .mean_velocity = speed / cells * totals.velocity,
      .mass_drift = (totals.density - initial_density_sum_) / initial_mass,
      .max_velocity = std::sqrt(totals.highest_speed_squared) * speed,
      .fastest_point = fastest,
      .odd_even_energy = totals.odd_even_squared / (2 * cells) * speed * speed,
      .diverged_cells = totals.diverged,
      .diverged_center = position_at(grid(), 1 / diverged * totals.diverged_indices)});
}

FaceFlow Flow::face_flow(int face) const {
  if (std::ranges::count(bounded_faces(grid()), face) == 0 ||
      !plan_.setup().boundaries[face].is_open()) {
    throw InputError("only a face of type velocity, pressure or outflow has a flow rate.");
  }
  return flow_through(face);
}

FaceFlow Flow::opening_flow(int opening) const {
  if (opening < 0 || opening >= std::ssize(plan_.setup().openings))
    throw InputError("the flow has no such opening.");
  return flow_through(face_count + opening);
}

FaceFlow Flow::flow_through(int port) const {
  const detail::FaceSums sums = face_sums(port);
  return {sums[0] * plan_.units().flow_rate(),
          plan_.units().pressure_of(sums[2] > 0 ? sums[1] / sums[2] : 0)};
}

Vec3 Flow::face_sums(int port) const {
  if (!restored_face_sums_.empty()) return restored_face_sums_[port];
  const int opening = std::max(port - face_count, -1);
  const int face = opening < 0 ? port : plan_.setup().openings[opening].face;
  Vec3 sums{};
  for (int number = 0; number < box_count(); ++number)
    sums += box(number).plan_.units().area() / plan_.units().area() *
            box(number).level_->face_sums(face, opening);
  return ranks_of(grid()).combine(sums, std::plus{});
}

std::vector<Load> Flow::loads() const {
  std::vector<Load> last;
  for (const std::vector<Load>& history : recent_loads(1)) last.push_back(history.back());
  return last;
}

std::vector<std::vector<Load>> Flow::recent_loads(int steps) const {
  std::vector<std::vector<Load>> loads = level_->loads().recent(steps);
  for (const auto& finer : finer_) {
    const std::vector<std::vector<Load>> own = finer->level_->loads().recent(steps);
    for (std::size_t body = 0; body < loads.size(); ++body)
      std::ranges::transform(loads[body], own[body], loads[body].begin(), std::plus{});
  }
  return loads;
}

double Flow::measure_change() {
  detail::ChangeSums sums{};
  for (int number = 0; number < box_count(); ++number)
    sums += box(number).grid().cell_volume() / grid().cell_volume() * box(number).level_->change();
  const auto [velocity_change, velocity, density_change, density] =
      ranks_of(grid()).combine(sums, std::plus{}).entries;
  const auto relative = [](double change, double size) {
    return change == 0 ? 0 : std::sqrt(change / size);
  };
  // A nearly uniform pressure is too small to be a scale for its own change. The scale is then the
  // density of a sound wave with the flow's velocity, whose square is 3 u^2.
  return std::max(relative(velocity_change, velocity),
                  relative(density_change, std::max(density, 3 * velocity)));
}

}  // namespace millrace::lbm
