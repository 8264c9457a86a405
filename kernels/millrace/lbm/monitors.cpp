#include <fmt/format.h>

#include <millrace/core/error.hpp>
#include <millrace/lbm/monitors.hpp>

namespace millrace::lbm {
namespace {

std::string general_advice(const FlowPlan& plan) {
  if (plan.setup().precision == Precision::fp16)
    return "Use fp32 and a shorter time step. The pressure may have left the range of fp16.";
  if (plan.tau() >= 0.55) return "Take a shorter time step.";
  return fmt::format(
      "Use the cumulant collision with smagorinsky = 0.1, and a shorter time step.\n"
      "  With tau = {:.5f}, the grid is coarse for this viscosity, so more cells help too.",
      plan.tau());
}

}  // namespace

// Random initial values also alternate from cell to cell, so the mode must have grown. It must also
// be far above round-off, which is all that moves in a fluid at rest.
bool DivergenceCheck::has_growing_odd_even_mode(const Flow& flow) {
  const FlowStatistics& now = flow.statistics();
  const double least_speed = 1e-3 * flow.plan().units().velocity();
  if (now.odd_even_energy < 0.01 * now.kinetic_energy) {
    first_odd_even_energy_ = 0;
    return false;
  }
  if (first_odd_even_energy_ == 0 || now.odd_even_energy < first_odd_even_energy_)
    first_odd_even_energy_ = now.odd_even_energy;
  return now.odd_even_energy > std::max({0.1 * now.kinetic_energy, 4 * first_odd_even_energy_,
                                         least_speed * least_speed / 2});
}

void DivergenceCheck::operator()(const Flow& flow, const Schedule& schedule,
                                 const std::string& advice) {
  if (const auto [problem, sentence] = flow.motion_problem(); problem != MotionProblem::none)
    throw DivergedError(
        fmt::format("by step {} (t = {:.6g}), {}", schedule.step(), schedule.time(), sentence));
  const FlowStatistics& now = flow.statistics();
  if (now.diverged_cells == 0 && !has_growing_odd_even_mode(flow)) {
    last_valid_step_ = schedule.step();
    last_valid_ = now;
    peak_speed_ = std::max(peak_speed_, now.max_velocity);
    return;
  }
  const Grid& grid = flow.grid();
  std::string where = now.diverged_cells > 0
                          ? fmt::format("in {} cells around {}.", now.diverged_cells,
                                        grid.describe_point(now.diverged_center))
                          : "with a velocity that flips from cell to cell (an odd-even mode).";
  if (last_valid_.max_velocity > 0) {
    where +=
        fmt::format("\n  At step {} it was fastest at {}, with Mach number {:.2f}.",
                    last_valid_step_, grid.describe_point(last_valid_.fastest_point),
                    last_valid_.max_velocity / flow.plan().units().velocity() * std::sqrt(3.0));
  }
  throw DivergedError(fmt::format("the flow diverged by step {} (t = {:.6g}), {}\n  {}",
                                  schedule.step(), schedule.time(), where,
                                  advice.empty() ? general_advice(flow.plan()) : advice));
}

void DivergenceCheck::save(Checkpoint& checkpoint) const {
  const Vec3& point = last_valid_.fastest_point;
  checkpoint.add("divergence_check/peak_speed", peak_speed_);
  checkpoint.add("divergence_check/step", last_valid_step_);
  checkpoint.add("divergence_check/speed", last_valid_.max_velocity);
  checkpoint.add("divergence_check/fastest_point", std::vector(point.entries, point.entries + 3));
}

void DivergenceCheck::restore(const CheckpointReader& checkpoint) {
  peak_speed_ = checkpoint.value<double>("divergence_check/peak_speed");
  last_valid_step_ = checkpoint.value<Index>("divergence_check/step");
  last_valid_.max_velocity = checkpoint.value<double>("divergence_check/speed");
  last_valid_.fastest_point = checkpoint.value<Vec3>("divergence_check/fastest_point");
}

LoadHistory::LoadHistory(const Flow& flow, Schedule& schedule, double from_time)
    : flow_(flow),
      schedule_(schedule),
      next_step_(larger(step_reaching(from_time, flow.time_step()), schedule.step() + 1)),
      forces_(flow.plan().setup().bodies.size()),
      torque_sums_(forces_.size()) {
  const Trigger trigger{
      .every_steps = Flow::load_steps_kept, .from_time = from_time, .after = true};
  schedule.add_task("load history", trigger, [this] { append_recent_forces(); });
}

void LoadHistory::append_recent_forces() {
  if (schedule_.step() < next_step_) return;
  const auto recent = flow_.recent_loads(static_cast<int>(schedule_.step() - next_step_ + 1));
  for (std::size_t body = 0; body < recent.size(); ++body) {
    for (const Load& load : recent[body]) {
      forces_[body].push_back(load.force);
      if (!torque_sums_.empty()) torque_sums_[body] += load.torque;
    }
  }
  next_step_ = schedule_.step() + 1;
}

std::optional<Vec3> LoadHistory::mean_torque(int body) const {
  if (torque_sums_.empty() || forces(body).empty()) return std::nullopt;
  return torque_sums_[body] / static_cast<double>(forces(body).size());
}

void LoadHistory::save(Checkpoint& checkpoint) {
  append_recent_forces();
  for (std::size_t body = 0; body < forces_.size(); ++body)
    checkpoint.add(fmt::format("load_history/{}", body), forces_[body]);
  if (!torque_sums_.empty()) checkpoint.add("load_history/torque_sums", torque_sums_);
}

void LoadHistory::restore(const CheckpointReader& checkpoint) {
  next_step_ = larger(next_step_, schedule_.step() + 1);
  for (std::size_t body = 0; body < forces_.size(); ++body) {
    const std::string name = fmt::format("load_history/{}", body);
    forces_[body] = checkpoint.has(name) ? checkpoint.values<Vec3>(name) : std::vector<Vec3>{};
  }
  torque_sums_.assign(forces_.empty() || forces_[0].empty() ? forces_.size() : 0, Vec3{});
  if (checkpoint.has("load_history/torque_sums"))
    torque_sums_ = checkpoint.values<Vec3>("load_history/torque_sums", std::ssize(forces_));
}

}  // namespace millrace::lbm
