// What moving bodies add to the history and the summary.
#include <millrace/physics/flow/flow_stage.hpp>
#include <numbers>

namespace millrace::app {
namespace {

/// What the body gives to the fluid, so it is positive for a stirrer.
double power_of(const BodyMotion& motion, const lbm::Load& load) {
  return 0 - dot(load.force, motion.velocity_at(motion.torque_center)) -
         dot(load.torque, motion.angular_velocity);
}

}  // namespace

void FlowStage::add_motion_history(Row& row, const std::vector<lbm::Load>& loads) const {
  for (const BodyMotion& motion : flow_.motions()) {
    const std::string prefix = spec_.domain.bodies[motion.body].name + ".";
    row.add(prefix + "position_", motion.position);
    row.add(prefix + "velocity_", motion.velocity);
    row.add_about_axes(prefix + "angle_", motion.angle);
    row.add_about_axes(prefix + "angular_velocity_", motion.angular_velocity);
    row.add(prefix + "power", power_of(motion, loads[motion.body]));
  }
}

void FlowStage::add_motion_samples(Figures& sample, const std::vector<double>& powers) const {
  if (!has_moving_bodies(spec_.domain)) return;
  const int dimensions = flow_.grid().dimensions();
  const std::vector<lbm::Load> loads = flow_.loads();
  auto given_power = powers.begin();
  for (const BodyMotion& motion : flow_.motions()) {
    const Body& body = spec_.domain.bodies[motion.body];
    Figures& own = sample["bodies"][body.name];
    own.set("position", motion.position, dimensions);
    own.set("velocity", motion.velocity, dimensions);
    own.set_about_axes("angle", motion.angle, dimensions);
    own.set_about_axes("angular_velocity", motion.angular_velocity, dimensions);
    const double power = powers.empty() ? power_of(motion, loads[motion.body]) : *given_power++;
    own.set("power", power);
    if (dimensions == 2 || !spec_.scales.reference || !body.motion ||
        body.motion->angle.is_zero() || !is_zero(body.motion->translation))
      continue;
    const double turns = norm(motion.angular_velocity) / (2 * std::numbers::pi);
    const double unit =
        spec_.domain.density * std::pow(turns, 3) * std::pow(spec_.scales.reference->length, 5);
    own.set("power_number", unit > 0 ? power / unit : 0);
  }
}

}  // namespace millrace::app
