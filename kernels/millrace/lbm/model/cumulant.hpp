// The cumulant collision of Geier, Schoenherr, Pasquali & Krafczyk (Comput. Math. Appl. 70, 2015),
// for D3Q27 and D2Q9. Every relaxation rate but that of the shear is 1. Freestanding.
//
// No cumulant above the second order then survives, so the cell leaves with the moments of a
// Gaussian, and nine values hold it. In the incompressible model that Gaussian has density 1, and
// the pressure is added in proportion to the lattice's weights.
#pragma once

#include <millrace/lbm/model/cell_physics.hpp>
#include <millrace/lbm/model/moments.hpp>

namespace millrace::lbm {

struct Cumulant {
  static constexpr bool needs_d3q27 = true;

  template <class T, int D>
  MILLRACE_FN void operator()(Moments<T, D>& m, const CellPhysics<T, D>& cell) const {
    const Vec<T, D> half_force = T(0.5) * cell.force;
    const auto add_half_of_force = [&](const Vec<T, D>& u) {
      m.momentum += half_force;
      for_axis_pairs<D>([&](int a, int b) {
        m.flux(a, b) += multiply_add(u[a], half_force[b], u[b] * half_force[a]);
      });
    };
    const Vec<T, D> u = m.momentum + half_force;
    add_half_of_force(u);
    relax_unforced(m, cell.omega);
    add_half_of_force(u);
    settle_trace(m);
  }

  template <class T, int D>
  static MILLRACE_FN void relax_unforced(Moments<T, D>& m, const T& omega) {
    const Vec<T, D> u = m.momentum;
    m = cumulants_of(m);
    T mean = empty_sum<T>();
    MILLRACE_UNROLL
    for (int a = 0; a < D; ++a) mean = multiply_add(T(1.0 / D), m.flux(a, a), mean);
    // The lattice lacks the moment u^3 along each axis. The paper's Galilean correction, a term in
    // u^2 du/dx, makes up for it, so that the viscosity does not depend on the speed. Its trace
    // would only change the bulk viscosity, and is left out.
    Vec<T, D> galilean;
    T mean_galilean = empty_sum<T>();
    MILLRACE_UNROLL
    for (int a = 0; a < D; ++a) {
      m.flux(a, a) -= mean;
      galilean[a] = u[a] * u[a] * multiply_add(omega, m.flux(a, a), mean);
      mean_galilean = multiply_add(T(1.0 / D), galilean[a], mean_galilean);
    }
    const T galilean_factor = multiply_add(T(-2.25), omega, T(4.5));
    for_axis_pairs<D>([&](int a, int b) {
      T& flux = m.flux(a, b);
      flux = multiply_add(T(1) - omega, flux, u[a] * u[b]);
      if (a == b) flux = multiply_add(galilean_factor, galilean[a] - mean_galilean, flux);
    });
  }

  /// The populations that leave a cell with these post-collision moments.
  template <class Lattice, class T, int D>
  MILLRACE_FN Populations<Lattice, T> populations(const Moments<T, D>& m) const {
    static_assert(Lattice::size == (D == 3 ? 27 : 9), "it needs every direction of the cube");
    Vec<T, Lattice::size> table = gaussian_moments<Lattice::size>(m);
    table[0] = m.density;
    MILLRACE_UNROLL
    for (int a = 0; a < D; ++a) to_populations_along(a, table);
    Populations<Lattice, T> f;
    MILLRACE_UNROLL
    for (int q = 0; q < Lattice::size; ++q) {
      const Cell c = direction(q);
      f[q] = table[(c[0] + 3) % 3 + (c[1] + 3) % 3 * 3 + (c[2] + 3) % 3 * 9];
    }
    return f;
  }

  /// The population along direction q, or along the opposite direction. It is its weight times the
  /// Gaussian's mean of a product, which has a factor 1 + 3 c v + curvature v^2 for each axis.
  /// Isserlis's theorem gives that mean.
  template <class Lattice, class T, int D>
  MILLRACE_FN T population(const Moments<T, D>& m, int q, bool is_opposite) const {
    const Moments<T, D> cumulants = cumulants_of(m);
    Vec<T, 3> mean{T(1), T(1), T(1)};
    Vec<T, D> slope;
    Vec<T, D> curvature;
    // The product of the means is kept less 1, so that no digits are lost.
    T sum = empty_sum<T>();
    MILLRACE_UNROLL
    for (int a = 0; a < D; ++a) {
      const int c = direction(q)[a];
      const T linear = T(is_opposite ? -3 * c : 3 * c);
      curvature[a] = c != 0 ? T(3) : T(-1.5);
      const T excess = multiply_add(linear, m.momentum[a], curvature[a] * m.flux(a, a));
      mean[a] += excess;
      sum = multiply_add(sum, mean[a], excess);
      slope[a] = multiply_add(T(2) * curvature[a], m.momentum[a], linear);
    }
    for_axis_pairs<D>([&](int a, int b) {
      if (a == b) return;
      const int third = 3 - a - b;
      const T shear = cumulants.flux(a, b);
      const T slopes = slope[a] * slope[b];
      sum = multiply_add(mean[third] * shear,
                         multiply_add(T(2) * curvature[a] * curvature[b], shear, slopes), sum);
      if constexpr (D == 3) {
        const T others = cumulants.flux(smaller(a, third), larger(a, third)) *
                         cumulants.flux(smaller(b, third), larger(b, third));
        sum = multiply_add(T(2) * curvature[third] * others, slopes, sum);
      }
    });
    if constexpr (D == 3) {
      sum += T(8) * curvature[0] * curvature[1] * curvature[2] * cumulants.flux(0, 1) *
             cumulants.flux(0, 2) * cumulants.flux(1, 2);
    }
    return T(Lattice::template weight<ScalarOf<T>>(q)) * (m.density + sum);
  }

 private:
  // A table of moments has an entry for each order 0, 1 and 2 along each axis, x fastest.
  static MILLRACE_FN constexpr int stride(int axis) { return axis == 0 ? 1 : (axis == 1 ? 3 : 9); }
  static MILLRACE_FN constexpr int order(int entry, int axis) { return entry / stride(axis) % 3; }
  static MILLRACE_FN constexpr int first_axis(int entry) {
    return entry % 3 != 0 ? 0 : (entry % 9 != 0 ? 1 : 2);
  }

  /// The flux of the result holds the second-order cumulants minus their equilibrium values.
  template <class T, int D>
  static MILLRACE_FN Moments<T, D> cumulants_of(Moments<T, D> m) {
    for_axis_pairs<D>([&](int a, int b) { m.flux(a, b) = excess_flux(m, a, b); });
    return m;
  }

  /// The Gaussian's Hermite moments, halved for each axis along which their order is 2. Stein's
  /// lemma gives each from those of lower order.
  template <int Size, class T, int D>
  static MILLRACE_FN Vec<T, Size> gaussian_moments(const Moments<T, D>& m) {
    const Moments<T, D> cumulants = cumulants_of(m);
    Vec<T, Size> table;
    table[0] = T(1);
    MILLRACE_UNROLL
    for (int entry = 1; entry < Size; ++entry) {
      const int a = first_axis(entry);
      const int lower = entry - stride(a);
      const T factor = order(entry, a) == 2 ? T(0.5) : T(1);
      if (order(entry, 0) + order(entry, 1) + order(entry, 2) == 2) {
        table[entry] = factor * m.flux(a, first_axis(lower));
        continue;
      }
      table[entry] = factor * m.momentum[a] * table[lower];
      MILLRACE_UNROLL
      for (int b = 0; b < D; ++b) {
        if (order(lower, b) == 0) continue;
        table[entry] =
            multiply_add(factor * cumulants.flux(a, b), table[lower - stride(b)], table[entry]);
      }
    }
    return table;
  }

  /// Turns the entries of order 0, 1 and 2 along an axis into populations with c = 0, 1 and -1.
  template <class T, int Size>
  static MILLRACE_FN void to_populations_along(int axis, Vec<T, Size>& table) {
    MILLRACE_UNROLL
    for (int entry = 0; entry < Size; ++entry) {
      if (order(entry, axis) != 0) continue;
      const T mean = multiply_add(T(1.0 / 6), table[entry], table[entry + 2 * stride(axis)]);
      const T net = table[entry + stride(axis)];
      table[entry] = multiply_add(T(-2), mean, table[entry]);
      table[entry + stride(axis)] = multiply_add(T(0.5), net, mean);
      table[entry + 2 * stride(axis)] = multiply_add(T(-0.5), net, mean);
    }
  }
};

}  // namespace millrace::lbm
