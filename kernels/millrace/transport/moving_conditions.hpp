// A scalar's conditions on moving bodies; scalar_boundary.hpp has those on all other boundaries.
#pragma once

#include <algorithm>
#include <millrace/core/launch.hpp>
#include <millrace/field/decomposition.hpp>
#include <millrace/lbm/wall_model/wall_law.hpp>
#include <millrace/transport/moving_walls.hpp>
#include <millrace/transport/scalar_setup.hpp>

namespace millrace::transport::detail {

/// In lattice units, for a substep.
struct MovingCondition {
  bool has_effect;
  bool fixes_value;
  double outer_resistance;  ///< see ScalarPatch; for a side that faces the wall squarely
  double flux_unit;         ///< otherwise, the gain for a unit of the formula
};

/// What a cell gains from one body's walls, and what it would gain less for each unit of its value.
struct WallExchange {
  double gain = 0;
  double conductance = 0;
  double area = 0;
};

template <class Real>
struct MovingConditionsRef {
  MovingSidesRef<Real> sides;
  const MovingCondition* conditions;  ///< by the body's index in the setup
  const formula::Program* programs;   ///< by boundary id
  double diffusivity;                 ///< for a substep
  double substeps;
  double viscosity;
  FieldRef<const Real> velocity;  ///< empty if the flow does not carry the scalar
  ScalarRefs<Real> fields;
  StepClock clock;
  double fraction;  ///< the time within the step

  /// `body` is an index in the setup, or -1 for all.
  MILLRACE_FN WallExchange exchange(Index i, int body) const {
    WallExchange sum;
    if (!sides.counts(i) || sides.bodies.near_cells[i].own().covers()) return sum;
    const millrace::detail::NearCell entry = sides.bodies.near_cells[i];
    const Grid& grid = sides.bodies.grid;
    for (int side = 0; side < 2 * grid.dimensions(); ++side) {
      const millrace::detail::MovingHit hit = sides.hit_through(entry, side);
      if (hit.body < 0) continue;
      const millrace::detail::Placement& placed = sides.bodies.placements[hit.body];
      const MovingCondition condition = conditions[placed.body];
      if (!condition.has_effect || (body >= 0 && body != placed.body)) continue;
      const Vec3f to_wall = hit.fraction * convert<float, 3>(step_through(side));
      const Vec3f arm = sides.bodies.arm_to(entry.cell, placed);
      const double area =
          fabsf(dot(placed.normal(arm + to_wall), convert<float, 3>(step_through(side))));
      const Vec3 point = grid.position(entry.cell) + grid.spacing() * convert<double, 3>(to_wall);
      const double amount =
          formula::evaluate(programs[id_of_body(placed.body)], {point, clock.time(fraction)});
      sum.area += area;
      if (!condition.fixes_value) {
        sum.gain += area * condition.flux_unit * amount;
        continue;
      }
      double resistance = larger(hit.fraction, 0.01F);
      if (placed.is_modelled && velocity)
        resistance *= share_of_resistance(entry, placed.velocity_at(arm));
      const double conductance =
          diffusivity / (resistance + condition.outer_resistance / larger(area, 1e-9));
      sum.conductance += conductance;
      sum.gain += conductance * (amount - fields.value(entry.cell));
    }
    return sum;
  }

  /// The exchange is implicit, so it is stable however near the wall is.
  MILLRACE_FN void operator()(Index i) const {
    const WallExchange own = exchange(i, -1);
    if (own.gain == 0) return;
    const Cell cell = sides.bodies.near_cells[i].cell;
    const auto change = static_cast<Real>(own.gain / (1 + fields.at(cell)[1] + own.conductance));
    fields.value(cell) = compensated_add(fields.value(cell), change, fields.remainder(cell));
  }

 private:
  /// What the law of the wall leaves of the resistance of plain conduction.
  MILLRACE_FN double share_of_resistance(const millrace::detail::NearCell& entry,
                                         const Vec3f& wall) const {
    Vec3 relative = -convert<double, 3>(wall);
    for (int axis = 0; axis < sides.bodies.grid.dimensions(); ++axis)
      relative[axis] += velocity(entry.cell, axis);
    const double height = larger(entry.own().distance, 0.5F);
    const double y_plus =
        lbm::wall_layer(norm(relative), height, viscosity).friction_velocity * height / viscosity;
    const double prandtl = viscosity / (diffusivity * substeps);
    return y_plus > 0 && diffusivity > 0 ? lbm::scalar_plus(y_plus, prandtl) / (prandtl * y_plus)
                                         : 1;
  }
};

template <class Real>
struct ListWallExchanges {
  MovingConditionsRef<Real> conditions;
  int body;
  WallExchange* exchanges;

  MILLRACE_FN void operator()(Index i) const { exchanges[i] = conditions.exchange(i, body); }
};

/// For each of the setup's bodies; empty if no moving one has a condition.
inline std::vector<MovingCondition> moving_conditions(const ScalarSetup& scalar,
                                                      const DomainSetup& setup) {
  const double conductivity = scalar.diffusivity * scalar.capacity;
  const double flux_unit =
      setup.time_step / substeps(scalar, setup) / setup.grid.spacing() / scalar.capacity;
  std::vector<MovingCondition> all(setup.bodies.size());
  bool has_any = false;
  for (std::size_t body = 0; body < all.size(); ++body) {
    const auto found = scalar.boundary.find(setup.bodies[body].name);
    if (!setup.bodies[body].moves() || found == scalar.boundary.end()) continue;
    const Condition& own = found->second;
    all[body] = {own.has_effect(), own.fixes_value(),
                 own.kind == Condition::Kind::transfer
                     ? conductivity / (own.transfer * setup.grid.spacing())
                     : 0,
                 (own.kind == Condition::Kind::gradient ? conductivity : 1) * flux_unit};
    has_any |= own.has_effect();
  }
  return has_any ? all : std::vector<MovingCondition>();
}

/// MPI-collective. The gain from a body in a substep, and the body's area.
template <class Real>
Vec<double, 2> total_exchange(const MovingConditionsRef<Real>& conditions, int body,
                              Device device) {
  Array<WallExchange> exchanges(device, conditions.sides.bodies.launch_size(device));
  for_each("transport.moving_exchanges", device, exchanges.size(),
           ListWallExchanges<Real>{conditions, body, exchanges.data()}, 10);
  std::vector<WallExchange> all = exchanges.download();
  all.erase(std::remove_if(all.begin(), all.end(),
                           [](const WallExchange& each) { return each.area == 0; }),
            all.end());
  // The cells are listed in any order, and the sum must not depend on that.
  all = ranks_of(conditions.sides.bodies.grid).join(all);
  std::sort(all.begin(), all.end(), [](const WallExchange& a, const WallExchange& b) {
    return std::pair(a.gain, a.area) < std::pair(b.gain, b.area);
  });
  Vec<double, 2> total{};
  for (const WallExchange& each : all) total += {each.gain, each.area};
  return total;
}

}  // namespace millrace::transport::detail
