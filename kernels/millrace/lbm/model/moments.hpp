// A cell's populations, and their moments up to second order. Freestanding.
//
// Everything is in lattice units and measured from rest: a population is f - w and the density is
// rho - 1, so that no digits are spent on the constant parts. The model is the incompressible one
// of He & Luo (J. Stat. Phys. 88, 1997): momentum equals velocity, and density only stands for 3 x
// pressure.
#pragma once

#include <millrace/lbm/lattice.hpp>
#include <millrace/math/pack.hpp>

namespace millrace::lbm {

/// T is a number, or a Pack of the numbers of several cells.
template <class Lattice, class T>
struct Populations : Vec<T, Lattice::size> {
  using Number = T;
  static constexpr int dimensions = Lattice::dimensions;
};

/// The index of the entry (a, b), with a <= b, of a symmetric tensor: the diagonal, then xy, xz,
/// yz.
template <int D>
MILLRACE_FN constexpr int pair_index(int a, int b) {
  return a == b ? a : D + a + b - 1;
}

template <class T, int D>
struct Moments {
  using Number = T;
  static constexpr int dimensions = D;

  T density;
  Vec<T, D> momentum;
  /// The momentum flux as Hermite moments, the sums of (c_a c_b - delta_ab / 3) f.
  Vec<T, D*(D + 1) / 2> second;

  /// An entry of the flux, for a <= b.
  MILLRACE_FN T& flux(int a, int b) { return second[pair_index<D>(a, b)]; }
  MILLRACE_FN const T& flux(int a, int b) const { return second[pair_index<D>(a, b)]; }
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

/// |momentum|^2 minus the first `count` entries of the flux's diagonal.
template <class T, int D>
MILLRACE_FN T missing_trace(const Moments<T, D>& m, int count) {
  T missing = empty_sum<T>();
  MILLRACE_UNROLL
  for (int a = 0; a < count; ++a) missing -= m.flux(a, a);
  MILLRACE_UNROLL
  for (int a = 0; a < D; ++a) missing = multiply_add(m.momentum[a], m.momentum[a], missing);
  return missing;
}

/// Makes the flux's trace |momentum|^2, and leaves its deviatoric part as it is.
template <class T, int D>
MILLRACE_FN void settle_trace(Moments<T, D>& m) {
  const T missing = missing_trace(m, D);
  MILLRACE_UNROLL
  for (int a = 0; a < D; ++a) m.flux(a, a) = multiply_add(T(1.0 / D), missing, m.flux(a, a));
}

/// The entry (a, b) of the flux, minus that of its equilibrium.
template <class T, int D>
MILLRACE_FN T excess_flux(const Moments<T, D>& m, int a, int b) {
  return multiply_add(-m.momentum[a], m.momentum[b], m.flux(a, b));
}

/// The post-collision flux of a cell with the velocity u and no viscous stress.
template <class T, int D>
MILLRACE_FN T inviscid_flux(const Vec<T, D>& u, const Vec<T, D>& force, int a, int b) {
  return u[a] * u[b] + (u[a] * force[b] + u[b] * force[a]) / 2;
}

/// Sums over the populations that share one value of c_z: unweighted, and times c_x, c_y and so on.
template <class T>
struct LayerSums {
  T plain = empty_sum<T>();
  T x = empty_sum<T>();
  T y = empty_sum<T>();
  T xx = empty_sum<T>();
  T yy = empty_sum<T>();
  T xy = empty_sum<T>();
};

/// Sums population(q) over the directions whose c_z is `heading`.
template <class Lattice, class T, class Source>
MILLRACE_FN LayerSums<T> layer_sums(int heading, const Source& population) {
  LayerSums<T> sums;
  MILLRACE_UNROLL
  for (int cx = -1; cx <= 1; ++cx) {
    T level = empty_sum<T>();
    T even = empty_sum<T>();
    T odd = empty_sum<T>();
    bool has_odd = false;
    MILLRACE_UNROLL
    for (int q = 0; q < Lattice::size; ++q) {
      const Cell c = direction(q);
      if (c[0] != cx || c[2] != heading) continue;
      const T value = population(q);
      (c[1] == 0 ? level : even) += value;
      add_signed(odd, c[1], value);
      has_odd |= c[1] != 0;
    }
    add_signed(sums.x, cx, level + even);
    (cx == 0 ? sums.plain : sums.xx) += level + even;
    sums.y += odd;
    sums.yy += even;
    if (has_odd) add_signed(sums.xy, cx, odd);
  }
  sums.plain += sums.xx;
  return sums;
}

/// Accumulates a cell's moments from its populations.
template <class T, int D>
class MomentSums {
 public:
  MILLRACE_FN MomentSums() {
    sums_.density = empty_sum<T>();
    MILLRACE_UNROLL
    for (int a = 0; a < D; ++a) sums_.momentum[a] = empty_sum<T>();
    for_axis_pairs<D>([&](int a, int b) { sums_.flux(a, b) = empty_sum<T>(); });
  }

  MILLRACE_FN void add(int q, const T& population) {
    const Cell c = direction(q);
    sums_.density += population;
    MILLRACE_UNROLL
    for (int a = 0; a < D; ++a) add_signed(sums_.momentum[a], c[a], population);
    for_axis_pairs<D>([&](int a, int b) { add_signed(sums_.flux(a, b), c[a] * c[b], population); });
  }

  MILLRACE_FN void add(int heading, const LayerSums<T>& layer) {
    sums_.density += layer.plain;
    sums_.momentum[0] += layer.x;
    sums_.momentum[1] += layer.y;
    sums_.flux(0, 0) += layer.xx;
    sums_.flux(1, 1) += layer.yy;
    sums_.flux(0, 1) += layer.xy;
    if constexpr (D == 3) {
      add_signed(sums_.momentum[2], heading, layer.plain);
      add_signed(sums_.flux(0, 2), heading, layer.x);
      add_signed(sums_.flux(1, 2), heading, layer.y);
      add_signed(sums_.flux(2, 2), heading * heading, layer.plain);
    }
  }

  /// Adds population(q) for every direction.
  template <class Lattice, class Source>
  MILLRACE_FN void add_all(const Source& population) {
    MILLRACE_UNROLL
    for (int heading = 2 - D; heading <= D - 2; ++heading)
      add(heading, layer_sums<Lattice, T>(heading, population));
  }

  MILLRACE_FN Moments<T, D> total() const {
    Moments<T, D> m = sums_;
    MILLRACE_UNROLL
    for (int a = 0; a < D; ++a) m.flux(a, a) = multiply_add(T(-1.0 / 3), m.density, m.flux(a, a));
    return m;
  }

 private:
  Moments<T, D> sums_;
};

/// The compiler drops the moments that the caller does not use.
template <class Lattice, class T>
MILLRACE_FN Moments<T, Lattice::dimensions> moments_of(const Populations<Lattice, T>& f) {
  MomentSums<T, Lattice::dimensions> sums;
  sums.template add_all<Lattice>([&](int q) { return f[q]; });
  return sums.total();
}

template <class T, int D>
MILLRACE_FN const Moments<T, D>& moments_of(const Moments<T, D>& m) {
  return m;  // NOLINT(bugprone-return-const-ref-from-parameter): callers use it at once
}

/// Rebuilds, one at a time, the populations that have given moments and nothing of higher order.
template <class Lattice, class T>
class SecondOrder {
  static constexpr int D = Lattice::dimensions;
  static constexpr double unit = 1.0 / Lattice::denominator;

 public:
  MILLRACE_FN explicit SecondOrder(const Moments<T, D>& m) : m_(m), trace_(empty_sum<T>()) {
    MILLRACE_UNROLL
    for (int a = 0; a < D; ++a) trace_ += m.flux(a, a);
    isotropic_ = T(unit) * multiply_add(T(-1.5), trace_, m.density);
  }

  /// The population along the moving direction q, or along the opposite direction.
  MILLRACE_FN T moving(int q, bool is_opposite) const {
    const Cell c = direction(q);
    T even = isotropic_;
    const auto add = [&](int a, int b, double factor) {
      if (c[a] * c[b] == 0) return;
      even = multiply_add(c[a] * c[b] > 0 ? T(factor) : T(-factor), m_.flux(a, b), even);
    };
    MILLRACE_UNROLL
    for (int a = 0; a < D; ++a) add(a, a, 4.5 * unit);
    for_axis_pairs<D>([&](int a, int b) {
      if (a != b) add(a, b, 9 * unit);
    });
    const auto weight = ScalarOf<T>(Lattice::numerator(q));
    const ScalarOf<T> slope = weight * ScalarOf<T>(3 * unit);
    return multiply_add(T(is_opposite ? -slope : slope), along(q, m_.momentum), T(weight) * even);
  }

  /// The rest population is the density minus all others. Computed from its own rounded weight, it
  /// would lose mass.
  MILLRACE_FN T rest() const {
    constexpr ScalarOf<T> others = Lattice::denominator - Lattice::numerator(0);
    return multiply_add(T(-Lattice::denominator / 3.0), T(4.5 * unit) * trace_,
                        multiply_add(T(-others), isotropic_, m_.density));
  }

  /// Calls visit(q, population) for each direction. A visitor that stores at once needs few
  /// registers.
  template <class Visitor>
  MILLRACE_FN void for_each(const Visitor& visit) const {
    visit(0, rest());
    MILLRACE_UNROLL
    for (int q = 1; q < Lattice::size; q += 2) {
      visit(q, moving(q, false));
      visit(q + 1, moving(q, true));
    }
  }

 private:
  Moments<T, D> m_;
  T trace_;
  T isotropic_;
};

template <class Lattice, class T>
MILLRACE_FN Populations<Lattice, T> populations_of(const Moments<T, Lattice::dimensions>& m) {
  Populations<Lattice, T> f;
  SecondOrder<Lattice, T>(m).for_each([&](int q, const T& population) { f[q] = population; });
  return f;
}

}  // namespace millrace::lbm
