// A cell's populations, and their moments up to second order. Freestanding.
//
// Everything is in lattice units and measured from rest: a population is f - w and the density is
// rho - 1, so that the digits go to the signal. The model is the incompressible one of He & Luo
// (J. Stat. Phys. 88, 1997): momentum equals velocity, and density only stands for 3 x pressure.
#pragma once

#include <millrace/lbm/lattice.hpp>

namespace millrace::lbm {

/// T is a number, or a Pack of the numbers of several cells.
template <class Lattice, class T>
struct Populations : Vec<T, Lattice::size> {};

template <class T, int D>
struct Moments {
  T density;
  Vec<T, D> momentum;
  /// The Hermite moments, sums of (c_a c_b - delta_ab / 3) f: the diagonal, then xy, xz, yz.
  Vec<T, D*(D + 1) / 2> second;

  /// For a <= b.
  MILLRACE_FN T& flux(int a, int b) { return second[a == b ? a : D + a + b - 1]; }
  MILLRACE_FN const T& flux(int a, int b) const { return second[a == b ? a : D + a + b - 1]; }
};

/// Calls visit(a, b) for each pair of axes with a <= b.
template <int D, class Visitor>
MILLRACE_FN void for_axis_pairs(const Visitor& visit) {
  MILLRACE_UNROLL
  for (int a = 0; a < D; ++a) {
    MILLRACE_UNROLL
    for (int b = 0; b < D; ++b) {
      if (a <= b) visit(a, b);
    }
  }
}

/// The compiler drops the moments that the caller does not use.
template <class Lattice, class T>
MILLRACE_FN Moments<T, Lattice::dimensions> moments_of(const Populations<Lattice, T>& f) {
  constexpr int D = Lattice::dimensions;
  Moments<T, D> m;
  m.density = f[0];
  MILLRACE_UNROLL
  for (int a = 0; a < D; ++a) m.momentum[a] = empty_sum<T>();
  for_axis_pairs<D>([&](int a, int b) { m.flux(a, b) = empty_sum<T>(); });
  MILLRACE_UNROLL
  for (int q = 1; q < Lattice::size; q += 2) {
    const Cell c = direction(q);
    const T even = f[q] + f[q + 1];
    const T odd = f[q] - f[q + 1];
    m.density += even;
    MILLRACE_UNROLL
    for (int a = 0; a < D; ++a) add_signed(m.momentum[a], c[a], odd);
    for_axis_pairs<D>([&](int a, int b) { add_signed(m.flux(a, b), c[a] * c[b], even); });
  }
  MILLRACE_UNROLL
  for (int a = 0; a < D; ++a) m.flux(a, a) -= T(1.0 / 3) * m.density;
  return m;
}

/// The populations that have these moments and nothing of higher order.
template <class Lattice, class T>
MILLRACE_FN Populations<Lattice, T> populations_of(const Moments<T, Lattice::dimensions>& m) {
  constexpr int D = Lattice::dimensions;
  T trace = empty_sum<T>();
  MILLRACE_UNROLL
  for (int a = 0; a < D; ++a) trace += m.flux(a, a);
  const T isotropic = m.density - T(1.5) * trace;

  Populations<Lattice, T> f;
  T moving = empty_sum<T>();
  MILLRACE_UNROLL
  for (int q = 1; q < Lattice::size; q += 2) {
    const Cell c = direction(q);
    const double w = Lattice::weight(q);
    T projected = empty_sum<T>();
    for_axis_pairs<D>([&](int a, int b) {
      add_signed(projected, c[a] * c[b], a == b ? m.flux(a, b) : T(2) * m.flux(a, b));
    });
    const T even = T(w) * isotropic + T(4.5 * w) * projected;
    const T odd = T(3 * w) * along(q, m.momentum);
    f[q] = even + odd;
    f[q + 1] = even - odd;
    moving += even;
  }
  // Rounded weights do not sum to one. Taking the remainder keeps that from draining the mass.
  f[0] = m.density - T(2) * moving;
  return f;
}

}  // namespace millrace::lbm
