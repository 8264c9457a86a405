#include <fmt/format.h>

#include <algorithm>
#include <millrace/core/error.hpp>
#include <millrace/domain/domain.hpp>
#include <millrace/domain/moving/extent.hpp>
#include <millrace/domain/moving/moving_plan.hpp>
#include <millrace/domain/refinement.hpp>
#include <millrace/geometry/mass_properties.hpp>
#include <millrace/geometry/true_distance.hpp>
#include <numbers>

namespace millrace::detail {
namespace {

Vec3 as_factors(const std::array<bool, 3>& flags) {
  return {flags[0] ? 1.0 : 0, flags[1] ? 1.0 : 0, flags[2] ? 1.0 : 0};
}

class BodyPlanner {
 public:
  BodyPlanner(const DomainSetup& setup, const Units& units, int number)
      : body_(setup.bodies[number]),
        key_("body." + body_.name),
        grid_(setup.grid),
        whole_(whole_of(setup).grid),
        units_(units),
        shape_(body_.placed_shape()),
        bounds_(finite_bounds(body_, whole_)) {
    plan_.rigid.body = number;
  }

  PlannedBody plan() {
    if (std::ranges::max(bounds_.size().entries) < 2 * grid_.spacing())
      throw InputError(key_, fmt::format("a moving body must be at least two cells long, which is "
                                         "{:.4g}. Use smaller cells, or [[particles]].",
                                         2 * grid_.spacing()));
    const MassProperties mass = mass_properties(*shape_, bounds_, grid_);
    const Vec3 center = body_.free ? mass.centroid : shape_->center();
    pivot_ = body_.motion ? pivot_of(body_, whole_) : center;
    RigidBody& rigid = plan_.rigid;
    rigid.start = 1 / grid_.spacing() * (pivot_ - grid_.position({}));
    rigid.to_center = from_pivot(center);
    rigid.to_torque_center = from_pivot(body_.torque_center.value_or(pivot_));
    rigid.lower = from_pivot(bounds_.lower);
    rigid.upper = from_pivot(bounds_.upper);
    rigid.volume = mass.volume / grid_.cell_volume();
    const Bounds envelope = envelope_of(body_, whole_, pivot_);
    plan_.envelope = {from_pivot(envelope.lower), from_pivot(envelope.upper)};
    rigid.is_endless = !std::isfinite(norm(plan_.envelope.size()));
    if (body_.motion) start_prescribed(*body_.motion);
    if (body_.free) start_free(*body_.free, mass);
    require_start_in_domain();
    bake();
    return std::move(plan_);
  }

 private:
  Vec3 from_pivot(const Vec3& point) const {
    Vec3 offset{};
    for (int axis = 0; axis < grid_.dimensions(); ++axis)
      offset[axis] = (point[axis] - pivot_[axis]) / grid_.spacing();
    return offset;
  }

  void start_prescribed(const PrescribedMotion& motion) {
    const Vec3 axis = plan_.rigid.axis = 1 / norm(motion.axis) * motion.axis;
    RigidBodyState& state = plan_.first_state;
    state.position = plan_.rigid.start + 1 / grid_.spacing() * evaluate(motion.translation);
    state.angle = std::numbers::pi / 180 * motion.angle() * axis;
    state.orientation = Orientation{}.turned(state.angle);
    state.velocity = 1 / units_.velocity() * motion.velocity_at(0, units_.time_step);
    state.angular_velocity = units_.time_step * motion.turning_rate_at(0, units_.time_step) * axis;
    if (!std::isfinite(norm(state.position + state.velocity + state.angular_velocity)))
      throw InputError(key_ + ".motion", "it is not finite at the start. Mend its formulas.");
  }

  void start_free(const FreeMotion& free, const MassProperties& mass) {
    if (!(mass.volume > 1e-6 * mass.stepped_area * grid_.spacing()))
      throw InputError(key_ + ".free", "the shape encloses no volume. Give it a thickness.");
    RigidBody& rigid = plan_.rigid;
    const double ratio = (free.mass ? *free.mass / mass.volume : free.density) / units_.density;
    const double spacing = grid_.spacing();
    const double mass_unit = units_.density * grid_.cell_volume();
    const double step = units_.time_step;
    rigid.is_free = true;
    rigid.mass = ratio * rigid.volume;
    rigid.area = mass.stepped_area / units_.area();
    for (int axis = 0; axis < 3; ++axis)
      rigid.inertia[axis] = ratio / (grid_.cell_volume() * spacing * spacing) * mass.inertia[axis];
    if (!is_ball_about(*shape_, pivot_, grid_))
      rigid.skin = std::clamp(2 * (1 - rigid.volume / rigid.area), 0.0, 0.7);
    rigid.shell_share = 2 * rigid.area / rigid.mass;
    rigid.lightness = std::max(1 - rigid.mass / (0.75 * rigid.area), 0.0);
    rigid.area *= 1 + 0.75 * rigid.lightness;
    rigid.weight = (rigid.mass - rigid.volume) / units_.acceleration() * free.gravity;
    rigid.moves = as_factors(free.moves);
    rigid.turns = as_factors(free.turns);
    if (grid_.dimensions() == 2) rigid.moves[2] = rigid.turns[0] = rigid.turns[1] = 0;
    rigid.spring = step * step / mass_unit * free.spring;
    rigid.damping = step / mass_unit * free.damping;
    rigid.torsion_spring = step * step / (mass_unit * spacing * spacing) * free.torsion_spring;
    rigid.torsion_damping = step / (mass_unit * spacing * spacing) * free.torsion_damping;

    RigidBodyState& state = plan_.first_state;
    state.position = rigid.start;
    state.velocity = 1 / units_.velocity() * each_times(rigid.moves, free.velocity);
    state.angular_velocity = step * each_times(rigid.turns, free.angular_velocity);
    state.momentum = {rigid.mass * state.velocity, times(rigid.inertia, state.angular_velocity)};
  }

  void require_start_in_domain() const {
    for (int axis = 0; axis < grid_.dimensions() && !plan_.rigid.is_endless; ++axis) {
      const double place = plan_.first_state.position[axis] + 0.5;
      const Bounds reach = body_.free ? Bounds{{}, {}} : plan_.envelope;
      if (!grid_.is_periodic(axis) &&
          (place + reach.upper[axis] < 0 || place + reach.lower[axis] > grid_.cells()[axis]))
        throw InputError(key_, "it starts outside the domain. Check its position and its units.");
    }
  }

  void bake() {
    const double factor = (body_.invert ? -1 : 1) / grid_.spacing();
    if (is_ball_about(*shape_, pivot_, grid_)) {
      plan_.rigid.is_ball = true;
      plan_.field.layout.radius = static_cast<float>(factor * bounds_.size()[0] / 2);
      return;
    }
    const int per_brick = grid_.dimensions() == 2 ? 8 : 4;
    const double spacing = grid_.spacing();
    const ShapePtr shape = with_true_distance(shape_, bounds_.grown(spacing), grid_.dimensions(),
                                              2 * spacing / per_brick, 8 * spacing);
    plan_.field = DistanceField(
        [&](const Vec3& offset) { return factor * shape->distance(pivot_ + spacing * offset); },
        {plan_.rigid.lower, plan_.rigid.upper}, grid_.dimensions(), per_brick);
  }

  const Body& body_;
  std::string key_;
  const Grid& grid_;
  const Grid& whole_;
  Units units_;
  ShapePtr shape_;
  Bounds bounds_;
  Vec3 pivot_{};
  PlannedBody plan_{};
};

/// The solids that stay in place, with true distances. It is empty if they all have those already.
std::optional<Scene> scene_for_contacts(const DomainSetup& setup) {
  const Grid& grid = setup.grid;
  std::vector<Solid> solids = solids_of(setup);
  bool differs = false;
  for (std::size_t i = 0; i < setup.bodies.size(); ++i) {
    const ShapePtr given = solids[i].shape;
    if (setup.bodies[i].moves() || is_ball_about(*given, given->center(), grid)) continue;
    Bounds region = finite_bounds(setup.bodies[i], whole_of(setup).grid);
    for (int axis = 0; axis < grid.dimensions(); ++axis) {
      if (grid.is_periodic(axis)) continue;
      const double start = grid.origin()[axis];
      region.lower[axis] = std::clamp(region.lower[axis], start, start + grid.length(axis));
      region.upper[axis] = std::clamp(region.upper[axis], start, start + grid.length(axis));
    }
    solids[i].shape = with_true_distance(given, region.grown(grid.spacing()), grid.dimensions(),
                                         grid.spacing(), 4 * grid.spacing());
    differs |= solids[i].shape != given;
  }
  return differs ? std::optional<Scene>(std::in_place, grid, solids) : std::nullopt;
}

}  // namespace

MovingPlan::MovingPlan(const DomainSetup& setup, const Units& units, const Scene& fixed) {
  const Grid& grid = setup.grid;
  for (int number = 0; number < std::ssize(setup.bodies); ++number) {
    const Body& body = setup.bodies[number];
    if (body.moves() && owns_point(setup, starting_center(body)))
      bodies.push_back(BodyPlanner(setup, units, number).plan());
  }
  const bool has_fixed = has_discs(setup) || !std::ranges::all_of(setup.bodies, &Body::moves);
  if (!has_fixed ||
      std::ranges::none_of(bodies, [](const auto& each) { return each.rigid.is_free; }))
    return;
  const std::optional<Scene> sampled = scene_for_contacts(setup);
  const Scene& scene = sampled ? *sampled : fixed;
  fixed_solids.emplace(
      [&](const Vec3& place) {
        return scene.distance(grid.position({}) + grid.spacing() * place) / grid.spacing();
      },
      Bounds{{}, convert<double, 3>(grid.cells() - Cell{1, 1, 1})}, grid.dimensions(), 2);
}

const PlannedBody* MovingPlan::find(int body) const {
  const auto found = std::ranges::lower_bound(
      bodies, body, {}, [](const PlannedBody& each) { return each.rigid.body; });
  return found != bodies.end() && found->rigid.body == body ? &*found : nullptr;
}

}  // namespace millrace::detail
