#include <fmt/format.h>

#include <algorithm>
#include <millrace/domain/signals.hpp>
#include <millrace/field/decomposition.hpp>
#include <millrace/lbm/moving/motion_checks.hpp>
#include <span>

namespace millrace::lbm::detail {

std::vector<std::string> warnings_of_pushing_walls(const FlowPlan& plan, double duration) {
  const std::vector<Body>& bodies = plan.setup().bodies;
  if (std::ranges::all_of(bodies, is_zero, &Body::velocity)) return {};
  constexpr int times = 16;
  // For each body and time: the flow out of it, the flow into it, and that of the whole speed.
  std::vector<Vec3> sums(bodies.size() * times);
  for (int number = 0; number < plan.box_count(); ++number) {
    const FlowPlan& box = plan.box(number);
    for (const WallPatch& patch : box.wall_patches()) {
      const int body = patch.boundary_id - id_of_body(0);
      if (body < 0 || body >= std::ssize(bodies) || is_zero(bodies[body].velocity) ||
          !owns(box.setup(), patch.cell))
        continue;
      const Vec3 normal = box.normal_at(patch);
      for (int k = 0; k < (varies_in_time(bodies[body].velocity) ? times : 1); ++k) {
        const Vec3 velocity = evaluate(bodies[body].velocity, patch.point,
                                       duration * millrace::detail::golden_ratio_sequence(k));
        const double outward = dot(velocity, normal);
        sums[body * times + k] +=
            box.units().area() *
            Vec3{std::max(outward, 0.0), std::max(-outward, 0.0), norm(velocity)};
      }
    }
  }
  sums = ranks_of(plan.grid()).combine_each(std::move(sums), std::plus{});
  std::vector<std::string> warnings;
  for (std::size_t body = 0; body < bodies.size(); ++body) {
    const auto pushes_through = [](const Vec3& sum) {
      const auto [blown, sucked, all] = sum.entries;
      return std::min(blown, sucked) > std::max({0.7 * blown, 0.7 * sucked, 0.02 * all});
    };
    if (std::ranges::any_of(std::span(sums).subspan(body * times, times), pushes_through))
      warnings.push_back(fmt::format(
          "body.{}.velocity pushes fluid through a body that stays in place: in on one side, and "
          "out on the other. If the body is to move, give it `motion` in place of `velocity`.",
          bodies[body].name));
  }
  return warnings;
}

double change_in_motions(const DomainSetup& setup, double from_time, double to_time) {
  double largest = 0;
  for (const Body& body : setup.bodies) {
    if (!body.motion) continue;
    // A body that travels never leaves the flow as it is.
    const Vec3 start = evaluate(body.motion->translation, {}, from_time);
    const double rate = body.motion->turning_rate_at(from_time, setup.time_step);
    for (int k = 1; k <= 48; ++k) {
      const double time = std::lerp(from_time, to_time, millrace::detail::golden_ratio_sequence(k));
      if (evaluate(body.motion->translation, {}, time) != start) return 1;
      const double own = body.motion->turning_rate_at(time, setup.time_step);
      if (own != rate)
        largest = std::max(largest, std::abs(own - rate) / std::max(std::abs(own), std::abs(rate)));
    }
  }
  return largest;
}

}  // namespace millrace::lbm::detail
