#include <algorithm>
#include <functional>
#include <millrace/domain/moving/extent.hpp>
#include <millrace/domain/signals.hpp>
#include <millrace/geometry/random_points.hpp>
#include <millrace/lbm/setup/flow_estimate.hpp>
#include <millrace/lbm/setup/forcing.hpp>
#include <numeric>

namespace millrace::lbm {
namespace {

using millrace::detail::angular_frequency;
using millrace::detail::raise_to;
using millrace::detail::Signal;
using millrace::detail::straight_time;

class Estimator {
 public:
  Estimator(const FlowSetup& setup, double duration)
      : setup_(setup), grid_(setup.grid), duration_(duration) {
    for (const Body& body : setup.bodies) {
      if (!body.shape) continue;  // Scene reports it
      const ShapePtr shape = body.placed_shape();
      obstacles_.push_back({shape, shape->bounds(), &body});
    }
    for (int axis = 0; axis < grid_.dimensions(); ++axis) {
      box_.lower[axis] = grid_.origin()[axis];
      box_.upper[axis] = grid_.origin()[axis] + grid_.length(axis);
    }
  }

  FlowEstimate estimate() {
    add_initial_state();
    for (const int boundary_id : face_and_opening_ids(setup_)) add_boundary(boundary_id);
    for (const Obstacle& obstacle : obstacles_) add_sliding_surface(obstacle);
    for (const Obstacle& obstacle : obstacles_) {
      if (obstacle.body->moves()) add_moving_body(obstacle);
    }
    for (const Zone& zone : setup_.zones) add_zone(zone);
    add_driving_force();
    if (has_transients_)
      found_.friction_rate =
          6 * grid_.dimensions() * setup_.viscosity / std::pow(passage_width(), 2);
    return found_;
  }

  double confined_width() const {
    std::vector<double> widths;
    for (const Vec3& point : fluid_points_in(box_, 256)) {
      double& width = widths.emplace_back(unbounded);
      for (int axis = 0; axis < grid_.dimensions(); ++axis) {
        const Chord line = chord(point, axis);
        if (line.walls == 2) width = std::min(width, line.length);
      }
    }
    std::ranges::sort(widths);
    return widths.empty() ? 0 : widths[widths.size() / 2];
  }

 private:
  struct Chord {
    double length = 0;
    int walls = 0;  ///< the number of its ends that lie on a body or a wall face
  };

  struct Obstacle {
    ShapePtr shape;
    Bounds bounds;
    const Body* body;

    bool covers(const Vec3& point) const {
      return (bounds.holds(point) && shape->distance(point) < 0) != body->invert;
    }
  };

  static bool is_fluid(const std::vector<Obstacle>& obstacles, const Vec3& point) {
    return std::ranges::none_of(obstacles, [&](const auto& each) { return each.covers(point); });
  }

  /// Random points in the part of `region` that lies in the box.
  std::vector<Vec3> points_in(Bounds region, int count) const {
    for (int axis = 0; axis < grid_.dimensions(); ++axis) {
      region.lower[axis] = std::max(region.lower[axis], box_.lower[axis]);
      region.upper[axis] = std::min(region.upper[axis], box_.upper[axis]);
    }
    return random_points_in(region, grid_.dimensions(), count);
  }

  std::vector<Vec3> fluid_points_in(const Bounds& region, int count) const {
    std::vector<Vec3> points = points_in(region, count);
    std::erase_if(points, [&](const Vec3& point) { return !is_fluid(obstacles_, point); });
    return points;
  }

  /// Uneven times, which cannot all fall on the zeros of a wave. The first is 0.
  std::vector<double> times(bool varies) const {
    std::vector<double> all(varies ? 128 : 1);
    for (int k = 0; k < std::ssize(all); ++k)
      all[k] = duration_ * millrace::detail::golden_ratio_sequence(k);
    return all;
  }

  double frequency_of(const Signal& signal) const {
    // The windows start far below any time step, so that none of them has to be guessed.
    return angular_frequency(signal, 1e-6 * grid_.spacing() * grid_.spacing() / setup_.viscosity);
  }

  double add_pulsation(const Signal& signal) {
    const double frequency = frequency_of(signal);
    raise_to(found_.pulsation, frequency);
    return frequency;
  }

  void add_speeds(const VectorFormula& velocity, const std::vector<Vec3>& points) {
    for (const double time : times(varies_in_time(velocity))) {
      for (const Vec3& point : points)
        raise_to(found_.given_speed, norm(evaluate(velocity, point, time)));
    }
  }

  void add_initial_state() {
    const Formula pressure = setup_.initial_pressure.value_or(0);
    if (is_zero(setup_.initial_velocity) && !pressure.varies_in_space()) return;
    const std::vector<Vec3> points = fluid_points_in(box_, 1024);
    add_speeds(setup_.initial_velocity, points);
    for (const Vec3& point : points)
      raise_to(found_.pressure_range, std::abs(pressure(point) - pressure(points[0])));
  }

  /// The part of a face or an opening that the fluid wets.
  struct Section {
    std::vector<Vec3> points;
    double area;
    Vec3 inward;
  };

  Section section_of(int boundary_id) const {
    constexpr int count = 256;
    const Opening* const opening = opening_of(setup_, boundary_id);
    const Vec3 middle = middle_of_boundary(setup_, boundary_id);
    const int face = face_of_boundary(setup_, boundary_id);
    const int normal = axis_of(face);
    const Vec3 inward = opening != nullptr ? opening->inward() : Opening{"", face}.inward();
    const Bounds region = opening != nullptr ? opening->bounds : box_;
    Section section{{}, 1 / std::abs(inward[normal]), inward};
    // The points are spread over the two other axes, and then moved into the boundary's plane.
    for (Vec3 point : points_in(region, count)) {
      point[normal] = middle[normal];
      point[normal] -= dot(point - middle, inward) / inward[normal];
      if (is_fluid(obstacles_, point + grid_.spacing() / 2 * inward) &&
          (opening == nullptr || opening->holds(point, grid_.dimensions())))
        section.points.push_back(point);
    }
    if (section.points.empty()) section.points = {middle};
    section.area *= static_cast<double>(section.points.size()) / count;
    for (int axis = 0; axis < grid_.dimensions(); ++axis) {
      if (axis != normal)
        section.area *= std::min(region.upper[axis], box_.upper[axis]) -
                        std::max(region.lower[axis], box_.lower[axis]);
    }
    return section;
  }

  /// With Windkessels, they and not the fluid take up most of a boundary's pressure.
  void add_drained_pressure(int boundary_id) {
    const Boundary& boundary = boundary_of(setup_, boundary_id);
    const Vec3 middle = middle_of_boundary(setup_, boundary_id);
    std::vector<double> pressures;
    for (const double time : times(boundary.pressure.varies_in_time()))
      pressures.push_back(boundary.pressure(middle, time));
    const auto [lowest, highest] = std::ranges::minmax(pressures);
    double flow_rate = 0;
    double drop = 0;
    for (const int other : face_and_opening_ids(setup_)) {
      const Boundary& outlet = boundary_of(setup_, other);
      if (!outlet.windkessel || other == boundary_id) continue;
      const auto [proximal, compliance, distal] = *outlet.windkessel;
      const double own = std::abs(highest - outlet.pressure(middle_of_boundary(setup_, other)));
      raise_to(drop, own);
      flow_rate +=
          own / (proximal + distal) + (proximal > 0 ? (highest - lowest) / 2 / proximal : 0);
    }
    // A small resistance leaves it to the fluid's inertia to limit the speed.
    raise_to(found_.driven_speed, std::min(1.8 * flow_rate / section_of(boundary_id).area,
                                           std::sqrt(2 * drop / setup_.density)));
    if (!boundary.pressure.varies_in_time()) return;
    has_transients_ = true;
    add_pulsation([&](double time) { return boundary.pressure(middle, time) - lowest; });
  }

  void add_zone(const Zone& zone) {
    if (!zone.shape) return;  // FlowPlan reports it
    const Bounds bounds = zone.invert ? box_ : zone.shape->wrapping_bounds();
    const auto holds = [&](const Vec3& point) {
      return (zone.shape->distance(point) < 0) != zone.invert;
    };
    std::vector<Vec3> inside = fluid_points_in(bounds, 256);
    std::erase_if(inside, std::not_fn(holds));
    if (inside.empty()) return;
    Vec3 push{};
    for (const double time : times(varies_in_time(zone.acceleration))) {
      for (const Vec3& point : inside) {
        const Vec3 own = evaluate(zone.acceleration, point, time);
        if (norm(own) > norm(push) && std::isfinite(norm(own))) push = own;
      }
    }
    bool is_plug = false;
    for (int axis = 0; axis < grid_.dimensions(); ++axis) {
      const double depth = std::min(bounds.upper[axis], box_.upper[axis]) -
                           std::max(bounds.lower[axis], box_.lower[axis]);
      zone_pressure_ += setup_.density * std::abs(push[axis]) * depth;
      Bounds across = box_;
      across.lower[axis] = across.upper[axis] = inside[0][axis];
      if (is_plug || !may_flow_along(axis) ||
          !std::ranges::all_of(fluid_points_in(across, 256), holds))
        continue;
      is_plug = true;
      found_.plug_resistance.viscous += setup_.viscosity * depth / zone.permeability[axis];
      found_.plug_resistance.inertial += zone.forchheimer * depth;
    }
    raise_to(found_.pressure_range, zone_pressure_);
  }

  bool may_flow_along(int axis) const {
    return (grid_.is_periodic(axis) && !setup_.acceleration.at(axis).is_zero()) ||
           std::ranges::any_of(face_and_opening_ids(setup_), [&](int id) {
             return is_open(setup_, id) && axis_of(face_of_boundary(setup_, id)) == axis;
           });
  }

  void add_boundary(int boundary_id) {
    const Boundary& boundary = boundary_of(setup_, boundary_id);
    const Opening* const opening = opening_of(setup_, boundary_id);
    const Vec3 middle = middle_of_boundary(setup_, boundary_id);
    if (boundary.kind == BoundaryKind::pressure)
      return has_windkessel(setup_) ? add_drained_pressure(boundary_id)
                                    : add_pressure(boundary.pressure, middle);
    const bool has_rate = opening != nullptr && opening->flow_rate;
    if (!boundary.sets_velocity() || (is_zero(boundary.velocity) && !has_rate)) return;

    const Section section = section_of(boundary_id);
    const std::vector<Vec3>& points = section.points;
    Signal inflow = [&](double time) {
      const std::size_t used = std::min<std::size_t>(points.size(), 4);
      double sum = 0;
      for (std::size_t i = 0; i < used; ++i)
        sum += dot(evaluate(boundary.velocity, points[i], time), section.inward);
      return sum;
    };
    if (has_rate) {
      // A parabola's peak is 1.5 times its mean in a slit, and 2 times in a pipe.
      const double peak = opening->has_uniform_profile() ? 1 : 1.8;
      const Formula rate = opening->flow_rate.value_or(0);
      for (const double time : times(rate.varies_in_time()))
        raise_to(found_.given_speed, peak * std::abs(rate({}, time)) / section.area);
      inflow = [rate](double time) { return rate({}, time); };
    }
    add_speeds(boundary.velocity, points);
    if (boundary.kind != BoundaryKind::velocity) return;
    has_transients_ = has_inlet_ = true;
    found_.has_sudden_inflow |= inflow(0) != 0;
    if (!varies_in_time(boundary.velocity) && !(has_rate && opening->flow_rate->varies_in_time()))
      return;
    const double frequency = add_pulsation(inflow);
    const double time = frequency > 0 ? straight_time(inflow, frequency) : 0;
    if (time > 0 && (found_.straight_time == 0 || time < found_.straight_time))
      found_.straight_time = time;
  }

  void add_pressure(const Formula& pressure, const Vec3& middle) {
    // The middles are compared, since a pressure that varies over a face may be hydrostatic.
    double level = unbounded;
    int count = 0;
    for (const int boundary_id : face_and_opening_ids(setup_)) {
      const Boundary& other = boundary_of(setup_, boundary_id);
      count += other.sets_pressure() ? 1 : 0;
      if (other.kind == BoundaryKind::pressure)
        level = std::min(level, other.pressure(middle_of_boundary(setup_, boundary_id)));
    }
    const Signal above_level = [&](double time) { return pressure(middle, time) - level; };
    double most = 0;
    for (const double time : times(pressure.varies_in_time()))
      raise_to(most, std::abs(above_level(time)));
    const auto [lowest, highest] = face_pressure_range(setup_).value_or(std::pair(0.0, 0.0));
    raise_to(found_.pressure_range, std::max(most, highest - lowest));
    if (count > 1) raise_to(boundary_pressure_, most);
    if (!pressure.varies_in_time()) return;
    has_transients_ = true;
    raise_to(found_.pressure_rate, most * add_pulsation(above_level));
  }

  void add_sliding_surface(const Obstacle& obstacle) {
    if (is_zero(obstacle.body->velocity)) return;
    const std::vector<Vec3> ends = points_in(obstacle.bounds.grown(grid_.spacing()), 256);
    add_speeds(obstacle.body->velocity, crossings_between(*obstacle.shape, ends));
  }

  /// The frequency of a swing is that of its rate, which does not depend on where it is centred.
  /// An angle may wrap at its `period`, which is no swing.
  double frequency_of_swing(const Formula& place, double period = unbounded) const {
    if (!place.varies_in_time()) return 0;
    const double rough = frequency_of([&](double time) { return place({}, time); });
    if (rough == 0) return 0;
    return frequency_of([&](double time) {
      return std::remainder(place({}, time + 0.1 / rough) - place({}, time), period);
    });
  }

  /// The share of the fluid's cross-section that a body blocks as it moves along an axis.
  double blockage(const Obstacle& obstacle, int axis) const {
    const Bounds bounds = finite_bounds(*obstacle.body, grid_);
    double share = 1;
    for (int across = 0; across < grid_.dimensions(); ++across) {
      double width = bounds.size()[across];
      for (const double side : {-0.5, 0.5}) {
        Vec3 beside = bounds.center();
        beside[across] += side * (bounds.size()[across] + grid_.spacing());
        if (across != axis && box_.holds(beside)) width += chord(beside, across).length;
      }
      share *= bounds.size()[across] / width;
    }
    return share;
  }

  /// A body that swings drives the fluid as an inlet does, in proportion to its blockage. A small
  /// one must still be small against the sound's wavelength, and without a stream to drown it, its
  /// sound must stay below the domain's lowest resonance.
  void add_moving_body(const Obstacle& obstacle) {
    const Body& body = *obstacle.body;
    raise_to(found_.given_speed, expected_speed(body, setup_, times(true)));
    const double size = std::ranges::max(finite_bounds(body, grid_).size().entries) /
                        std::ranges::max(box_.size().entries);
    const double least_share = std::max(std::min(size, 1.0) / 2, has_inlet_ ? 0 : 0.1);
    const auto [shifting, turning] = natural_frequencies(body, setup_);
    for (int axis = 0; axis < grid_.dimensions(); ++axis) {
      const double frequency =
          body.motion ? frequency_of_swing(body.motion->translation.at(axis)) : shifting[axis];
      if (frequency > 0)
        raise_to(found_.pulsation, frequency * std::max(least_share, blockage(obstacle, axis)));
    }
    raise_to(found_.pulsation,
             least_share * (body.motion ? frequency_of_swing(body.motion->angle, 360) : turning));
  }

  /// The straight line through the fluid at `point`, up to the size of the box.
  Chord chord(const Vec3& point, int axis) const {
    Bounds line{point, point};
    line.lower[axis] = box_.lower[axis];
    line.upper[axis] = box_.upper[axis];
    std::vector<Obstacle> met;
    std::ranges::copy_if(obstacles_, std::back_inserter(met), [&](const Obstacle& each) {
      return each.body->invert || each.bounds.meets(line);
    });
    Chord found;
    for (const double heading : {-1.0, 1.0}) {
      double gone = 0;
      Vec3 next = point;
      while (line.holds(next) && is_fluid(met, next)) {
        gone += grid_.spacing() / 2 + gone / 8;
        next[axis] = point[axis] + heading * gone;
      }
      found.length = std::min(found.length + gone, grid_.length(axis));
      const bool is_wall_face =
          !grid_.is_periodic(axis) &&
          setup_.boundaries[face_of(axis, heading > 0)].kind == BoundaryKind::wall;
      // The last stride may have passed both a body and the face behind it.
      next[axis] = std::clamp(next[axis], line.lower[axis] + grid_.spacing() / 4,
                              line.upper[axis] - grid_.spacing() / 4);
      found.walls += is_wall_face || !is_fluid(met, next) ? 1 : 0;
    }
    return found;
  }

  /// The median, over the fluid, of the shortest chord between walls.
  double passage_width() const {
    const std::optional<PressureDrop> drop = pressure_drop(setup_);
    const auto has_walls = [&](int axis) {
      const auto is_wall = [&](bool upper) {
        return setup_.boundaries[face_of(axis, upper)].kind == BoundaryKind::wall;
      };
      return !grid_.is_periodic(axis) && !(drop && drop->axis == axis) &&
             (is_wall(false) || is_wall(true));
    };
    std::vector<double> widths;
    for (const Vec3& point : fluid_points_in(box_, 256)) {
      double& width = widths.emplace_back(std::ranges::max(box_.size().entries));
      for (int axis = 0; axis < grid_.dimensions(); ++axis) {
        const double length = chord(point, axis).length;
        if (has_walls(axis) || length < grid_.length(axis)) width = std::min(width, length);
      }
    }
    std::ranges::sort(widths);
    return widths.empty() ? 4 * grid_.spacing() : widths[widths.size() / 2];
  }

  void add_driving_force() {
    Vec3 acceleration{};
    for (const double time : times(varies_in_time(setup_.acceleration))) {
      for (int axis = 0; axis < 3; ++axis)
        raise_to(acceleration[axis], std::abs(setup_.acceleration.at(axis)({}, time)));
    }
    const std::optional<PressureDrop> drop = pressure_drop(setup_);
    const double longest = std::ranges::max(grid_.cells().entries) * grid_.spacing();
    const double length = drop ? grid_.length(drop->axis) : longest;
    boundary_pressure_ += zone_pressure_;
    double force = boundary_pressure_ / (setup_.density * length);
    bool is_accelerated = false;
    for (int axis = 0; axis < grid_.dimensions(); ++axis) {
      if (grid_.is_periodic(axis) || (drop && drop->axis == axis)) {
        force += acceleration[axis];
        is_accelerated |= acceleration[axis] > 0;
      } else {
        raise_to(found_.pressure_range, setup_.density * acceleration[axis] * grid_.length(axis));
      }
    }
    if (force == 0) return;

    const double width = passage_width();
    // The flow is held back by viscosity, by turbulent friction, or by its own inertia.
    double speed =
        std::min(force * width * width / (8 * setup_.viscosity), 20 * std::sqrt(force * width / 2));
    if (const auto [viscous, inertial] = found_.plug_resistance; viscous + inertial > 0) {
      const double head = force * length;
      speed = std::min(speed,
                       2 * head / (viscous + std::sqrt(viscous * viscous + 4 * inertial * head)));
    }
    if (!is_accelerated && (!drop || zone_pressure_ > 0))
      speed = std::min(speed, std::sqrt(2 * boundary_pressure_ / setup_.density));
    found_.passage_width = width;
    raise_to(found_.driven_speed, speed);
  }

  const FlowSetup& setup_;
  const Grid& grid_;
  double duration_;
  Bounds box_{{}, {}};
  std::vector<Obstacle> obstacles_;
  double boundary_pressure_ = 0;  ///< the most that a boundary's pressure differs from the lowest
  double zone_pressure_ = 0;      ///< what the zones' accelerations can build up
  bool has_inlet_ = false;
  bool has_transients_ = false;
  FlowEstimate found_;
};

}  // namespace

double confined_width(const FlowSetup& setup) { return Estimator(setup, 0).confined_width(); }

FlowEstimate estimate_flow(const FlowSetup& setup, double duration) {
  return Estimator(setup, duration).estimate();
}

}  // namespace millrace::lbm
