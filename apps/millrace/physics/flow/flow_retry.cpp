// What a case's flow does when it outgrows its time step or diverges: it starts again with better
// choices, or else says what to change.
#include <fmt/format.h>

#include <millrace/physics/flow/flow_stage.hpp>
#include <millrace/simulation/simulation.hpp>
#include <millrace/simulation/start_again.hpp>
#include <numbers>

namespace millrace::app {
namespace {

double cell_reynolds(const lbm::FlowPlan& plan, double speed) {
  return speed * plan.grid().spacing() / plan.setup().viscosity;
}

bool is_absurd(const Case& spec, double speed) {
  return spec.scales.velocity && speed > lbm::absurd_speed_ratio * *spec.scales.velocity;
}

}  // namespace

void FlowStage::require_not_diverged() {
  try {
    divergence_check_(flow_, simulation_->schedule(), divergence_advice());
  } catch (const DivergedError& error) {
    // No other time step keeps a body in its place.
    const MotionProblem problem = flow_.motion_problem().first;
    if (problem > MotionProblem::too_fast && flow_.statistics().diverged_cells == 0)
      throw StoppedError(error.what());
    start_again_if_possible();
    std::string message = error.what();
    for (const auto& stage : simulation_->stages()) {
      if (const std::string advice = stage->advice_if_flow_diverges(); !advice.empty())
        message += "\n  " + advice;
    }
    throw DivergedError(message);
  }
  start_again_if_outgrown();
}

void FlowStage::start_again_if_outgrown() const {
  if (!spec_.hindsight || !spec_.find<FlowSpec>()->open_choices.time_step) return;
  const lbm::FlowStatistics& now = flow_.statistics();
  const Units& units = flow_.plan().units();
  const double time = simulation_->schedule().time();
  lbm::Hindsight learnt = *spec_.hindsight;
  if (now.max_velocity * std::numbers::sqrt3 > lbm::highest_mach * units.velocity()) {
    // The speed is probably still rising.
    learnt.peak_speed = 1.15 * now.max_velocity;
    throw StartAgain(
        fmt::format("the speed has reached {:.3g} by t = {:.4g}, which is too fast for "
                    "the time step",
                    now.max_velocity, time),
        learnt);
  }
  // A long duct needs a high pressure, and the lattice's fluid takes long to build that up. A
  // steady state does not feel that.
  const bool has_outlet = std::ranges::any_of(face_and_opening_ids(spec_.domain), [&](int id) {
    return boundary_of(spec_.domain, id).sets_pressure();
  });
  if (std::abs(now.mass_drift) > 0.1 && has_outlet && !spec_.run.steady) {
    learnt.pressure_range = 3 * std::abs(now.mass_drift) * units.pressure();
    throw StartAgain(fmt::format("the pressure has compressed the fluid by {:.0f}% by t = {:.4g}",
                                 100 * std::abs(now.mass_drift), time),
                     learnt);
  }
}

void FlowStage::start_again_if_possible() const {
  if (!spec_.hindsight || expected_.has_undefined_formula ||
      is_absurd(spec_, expected_.peak_speed) ||
      flow_.motion_problem().first == MotionProblem::not_finite)
    return;
  const OpenChoices& open = spec_.find<FlowSpec>()->open_choices;
  const lbm::FlowPlan& plan = flow_.plan();
  const Schedule& schedule = simulation_->schedule();
  lbm::Hindsight learnt = *spec_.hindsight;
  // A flow that blows up at once is far faster than was thought. That says nothing of the
  // collision.
  const bool is_at_once = schedule.step() <= lbm::DivergenceCheck::usual_interval;
  if (open.time_step) learnt.peak_speed = (is_at_once ? 0.4 : 0.2) * plan.units().velocity();
  if (!open.time_step || !is_at_once) ++learnt.divergences;
  const bool may_be_sturdier =
      cell_reynolds(plan, expected_.peak_speed) > 2 &&
      ((open.collision && plan.setup().collision != lbm::CollisionKind::cumulant) ||
       (open.smagorinsky && plan.setup().smagorinsky == 0));
  constexpr int most_divergences = 3;
  if (learnt.divergences > most_divergences || !(open.time_step || may_be_sturdier)) return;
  const bool is_body = flow_.motion_problem().first == MotionProblem::too_fast;
  throw StartAgain(
      fmt::format("{} by t = {:.4g}", is_body ? "a body moved too fast" : "the flow diverged",
                  schedule.time()),
      learnt);
}

std::string FlowStage::divergence_advice() const {
  if (expected_.has_undefined_formula)
    return "Make the boundaries' formulas in t finite for the whole run.";
  if (is_absurd(spec_, expected_.peak_speed))
    return fmt::format(
        "The case gives a speed of {:.3g}. Check its formulas, and reference.velocity.",
        expected_.peak_speed);
  const OpenChoices& open = spec_.find<FlowSpec>()->open_choices;
  const lbm::FlowPlan& plan = flow_.plan();
  const Value* const run = spec_.document.find("run");
  std::string options;
  if (run != nullptr && run->find("steps") != nullptr) {
    // With run.steps Millrace never changes the step, so the advice has to name one.
    const double speed = std::max(
        {expected_.peak_speed, divergence_check_.peak_speed(), 0.3 * plan.units().velocity()});
    options += fmt::format(" --set solver.time_step={:.2g}", 0.05 * plan.grid().spacing() / speed);
  } else if (!open.time_step) {
    options += " --set solver.time_step=auto";
  }
  if (!open.collision) options += " --set solver.collision=auto";
  if (!open.smagorinsky) options += " --set solver.smagorinsky=auto";
  if (plan.setup().precision == Precision::fp16) options += " --set solver.precision=fp32";
  std::string advice = options.empty() ? "Use more cells." : "Run it again with" + options;
  if (!options.empty() && plan.tau() < 0.55)
    advice += "\n  The grid is coarse for this viscosity, so more cells help too.";
  if (plan.varies_in_time()) advice += "\n  Also check that the formulas in t stay finite.";
  return advice;
}

}  // namespace millrace::app
