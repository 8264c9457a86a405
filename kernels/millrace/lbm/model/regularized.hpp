// The regularised and the recursive collision. Freestanding.
#pragma once

#include <millrace/lbm/model/cell_physics.hpp>
#include <millrace/lbm/model/third_order.hpp>

namespace millrace::lbm {

/// Relaxes the shear stress and discards all higher moments (Latt & Chopard, Math. Comput. Simul.
/// 72, 2006). That damps the modes that make BGK unstable at low viscosity. The stress's trace goes
/// straight to equilibrium, which acts as a bulk viscosity. An incompressible flow does not feel
/// it, but without it the corners of a cavity's lid are unstable, even at tau = 0.54.
struct Regularized {
  /// Rebuilds the third order as well, which keeps a flow stable to a higher Reynolds number.
  bool recursive = false;

  template <class T, int D>
  MILLRACE_FN void operator()(Moments<T, D>& m, const CellPhysics<T, D>& cell) const {
    const Vec<T, D> u = m.momentum + T(0.5) * cell.force;
    const T keep = T(1) - cell.omega;
    const Vec<T, D> target = cell.omega * u + (T(1) + keep) * cell.force;
    for_axis_pairs<D>([&](int a, int b) {
      const T gain =
          a == b ? u[a] * target[a] : T(0.5) * multiply_add(u[a], target[b], u[b] * target[a]);
      m.flux(a, b) = multiply_add(keep, m.flux(a, b), gain);
    });
    m.momentum += cell.force;
    settle_trace(m);
  }

  template <class Lattice, class T, int D>
  MILLRACE_FN void operator()(Populations<Lattice, T>& f, const CellPhysics<T, D>& cell) const {
    Moments<T, D> m = moments_of(f);
    (*this)(m, cell);
    f = populations<Lattice>(m);
  }

  /// The collision with no force, which takes two thirds of the operations.
  template <class T, int D>
  static MILLRACE_FN void relax_unforced(Moments<T, D>& m, const T& omega) {
    const Vec<T, D> target = omega * m.momentum;
    for_axis_pairs<D>([&](int a, int b) {
      m.flux(a, b) = multiply_add(T(1) - omega, m.flux(a, b), target[a] * m.momentum[b]);
    });
    settle_trace(m);
  }

  bool is_second_order() const { return !recursive; }

  /// The populations that leave a cell with these post-collision moments.
  template <class Lattice, class T, int D>
  MILLRACE_FN Populations<Lattice, T> populations(const Moments<T, D>& m) const {
    Populations<Lattice, T> f = populations_of<Lattice>(m);
    if (!recursive) return f;
    const ThirdOrder<Lattice, T> third_order(m);
    MILLRACE_UNROLL
    for (int q = 1; q < Lattice::size; q += 2) {
      f[q] += third_order(q);
      f[q + 1] -= third_order(q);
    }
    return f;
  }

  /// The population along the moving direction q, or along the opposite direction.
  template <class Lattice, class T, int D>
  MILLRACE_FN T population(const Moments<T, D>& m, int q, bool is_opposite) const {
    const T second_order = SecondOrder<Lattice, T>(m).moving(q, is_opposite);
    if (!recursive) return second_order;
    const T third_order = ThirdOrder<Lattice, T>(m)(q);
    return second_order + (is_opposite ? -third_order : third_order);
  }
};

}  // namespace millrace::lbm
