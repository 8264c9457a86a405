// The collision of one cell, for every storage and device. Freestanding.
//
// Any collision may offer operator()(Populations&, const CellPhysics&), and then runs on
// populations. A collision that leaves nothing but the nine values of a moment storage (density,
// momentum, and a flux whose trace is |momentum|^2) offers these, and then runs on every storage:
//
//   operator()(Moments&, const CellPhysics&)   the collision; it must end with settle_trace
//   populations<Lattice>(const Moments&)       the populations that leave a cell with these moments
//
// Three more members are optional, and only make it faster:
//
//   relax_unforced(Moments&, omega)            the collision with no force
//   population<Lattice>(m, q, is_opposite)     a single one of those populations
//   is_second_order()                          whether they are just populations_of(m)
//
// A collision that does not work on D3Q19 says so with `static constexpr bool needs_d3q27 = true`.
#pragma once

#include <millrace/lbm/model/physics_ref.hpp>

namespace millrace::lbm {

template <class Collision>
concept MomentCollision =
    requires(const Collision& collide, Moments<float, 2>& m, const CellPhysics<float, 2>& cell) {
      collide.template populations<D2Q9>(m);
      collide(m, cell);
    };

template <class Collision>
concept NeedsD3Q27 = Collision::needs_d3q27;

template <class Collision>
concept MayBeSecondOrder = requires(const Collision& collide) { collide.is_second_order(); };

/// For a MomentCollision, the population that leaves along the moving direction q, or along the
/// opposite direction.
template <class Lattice, class Collision, class T, int D>
MILLRACE_FN T outgoing_population(const Collision& collide, const Moments<T, D>& m, int q,
                                  bool is_opposite = false) {
  if constexpr (requires { collide.template population<Lattice>(m, q, is_opposite); }) {
    return collide.template population<Lattice>(m, q, is_opposite);
  } else {
    return collide.template populations<Lattice>(m)[is_opposite ? opposite(q) : q];
  }
}

namespace detail {

template <class Collision, class T, int D>
MILLRACE_FN void relax(const Collision& collide, Moments<T, D>& m, const CellPhysics<T, D>& cell) {
  collide(m, cell);
}

template <class Collision, class Lattice, class T, int D>
MILLRACE_FN void relax(const Collision& collide, Populations<Lattice, T>& f,
                       const CellPhysics<T, D>& cell) {
  if constexpr (MomentCollision<Collision>) {
    Moments<T, D> m = moments_of(f);
    collide(m, cell);
    f = collide.template populations<Lattice>(m);
  } else {
    collide(f, cell);
  }
}

}  // namespace detail

/// Like collide_cell, and returns the physics that it applied. wall_viscosity() gives the address
/// of the cell's eddy viscosity, or null. It is called only if there is a viscosity model.
template <bool Uniform, bool MayBeInZone = true, class Collision, class State, class Real,
          class Find, class Load = typename PhysicsRef<Real>::LoadOne>
MILLRACE_FN auto collide_with(const Collision& collide, State& state,
                              const PhysicsRef<Real>& physics, const Cell& cell,
                              const Find& wall_viscosity, const Load& load = {}) {
  using T = typename State::Number;
  auto own = physics.template of_cell<Uniform, T, State::dimensions>(cell, load);
  if (physics.viscosity_model.is_active)
    own.omega = physics.viscosity_model.relaxation_rate(moments_of(state), own.omega,
                                                        wall_viscosity(), load);
  const bool is_zoned = MayBeInZone && physics.zones.template may_hold<T>(cell);
  if constexpr (Uniform && requires { collide.relax_unforced(state, own.omega); }) {
    if (!physics.has_constant_force && !is_zoned) {
      collide.relax_unforced(state, own.omega);
      return own;
    }
  }
  if (is_zoned)
    physics.template add_zone_force<Uniform>(cell, moments_of(state).momentum, own, load);
  detail::relax(collide, state, own);
  return own;
}

/// Collides a cell, or a Pack of cells from `cell` on. `state` is its Populations or its Moments.
/// For `Uniform` and `load`, see PhysicsRef::of_cell.
template <bool Uniform = false, class Collision, class State, class Real,
          class Load = typename PhysicsRef<Real>::LoadOne>
MILLRACE_FN void collide_cell(const Collision& collide, State& state,
                              const PhysicsRef<Real>& physics, const Cell& cell,
                              const Load& load = {}) {
  collide_with<Uniform>(
      collide, state, physics, cell,
      [&]() MILLRACE_INLINED_LAMBDA { return physics.viscosity_model.near_walls.find(cell); },
      load);
}

}  // namespace millrace::lbm
