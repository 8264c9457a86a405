// What a flow tells of its moving bodies.
#include <algorithm>
#include <millrace/domain/moving/moving_bodies.hpp>
#include <millrace/lbm/flow.hpp>
#include <millrace/lbm/storage/level.hpp>

namespace millrace::lbm {

std::vector<BodyMotion> Flow::own_motions() const {
  const millrace::detail::MovingBodies* const bodies = level_->moving_bodies();
  return bodies != nullptr ? bodies->motions() : std::vector<BodyMotion>();
}

std::vector<BodyMotion> Flow::motions() const {
  std::vector<BodyMotion> all;
  for (int number = 0; number < box_count(); ++number)
    std::ranges::copy(box(number).own_motions(), std::back_inserter(all));
  std::ranges::sort(all, {}, &BodyMotion::body);
  return all;
}

std::pair<MotionProblem, std::string> Flow::motion_problem() const {
  std::pair<MotionProblem, std::string> worst{};
  for (int number = 0; number < box_count(); ++number) {
    if (const auto* const bodies = box(number).level_->moving_bodies())
      worst = std::max(worst, bodies->problem());
  }
  return worst;
}

millrace::detail::MovingBodiesRef Flow::moving_bodies() const {
  const millrace::detail::MovingBodies* const bodies = level_->moving_bodies();
  return bodies != nullptr ? bodies->ref() : millrace::detail::MovingBodiesRef{};
}

}  // namespace millrace::lbm
