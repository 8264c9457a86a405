// The third Hermite order of a cell's populations, worked out from its lower moments by the
// recursion of Malaspinas (arXiv:1505.06900, 2015). Freestanding.
#pragma once

#include <millrace/lbm/model/moments.hpp>

namespace millrace::lbm {

template <class Lattice, class T>
class ThirdOrder {
  static constexpr int D = Lattice::dimensions;

 public:
  MILLRACE_FN explicit ThirdOrder(const Moments<T, D>& m) {
    // The moment abc is u_a S_bc + u_b S_ac + u_c S_ab - 2 u_a u_b u_c, where S is the flux.
    const Vec<T, D>& u = m.momentum;
    const auto moment_aab = [&](int a, int b) {
      return multiply_add(T(2) * u[a], excess_flux(m, smaller(a, b), larger(a, b)),
                          u[b] * m.flux(a, a));
    };
    MILLRACE_UNROLL
    for (int b = 0; b < D; ++b) {
      MILLRACE_UNROLL
      for (int turn = 1; turn < D; ++turn) {
        const int a = (b + turn) % D;
        // On D3Q19 the two polynomials that share b are not orthogonal, so each takes a part of the
        // other's moment.
        factors_[b][turn - 1] = Lattice::size == 19 ? multiply_add(T(18), moment_aab(a, b),
                                                                   T(9) * moment_aab(3 - a - b, b))
                                                    : T(13.5) * moment_aab(a, b);
      }
    }
    if constexpr (Lattice::size == 27) {
      corner_factor_ = T(27) * (u[0] * (m.flux(1, 2) - T(2) * u[1] * u[2]) + u[1] * m.flux(0, 2) +
                                u[2] * m.flux(0, 1));
    }
  }

  /// The third-order part of population q. That of the opposite population is its negative.
  MILLRACE_FN T operator()(int q) const {
    const Cell c = direction(q);
    T sum = empty_sum<T>();
    MILLRACE_UNROLL
    for (int b = 0; b < D; ++b) {
      T polynomials = empty_sum<T>();
      MILLRACE_UNROLL
      for (int turn = 1; turn < D; ++turn) {
        polynomials = multiply_add(c[(b + turn) % D] != 0 ? T(2.0 / 3) : T(-1.0 / 3),
                                   factors_[b][turn - 1], polynomials);
      }
      add_signed(sum, c[b], polynomials);
    }
    if constexpr (Lattice::size == 27) add_signed(sum, c[0] * c[1] * c[2], corner_factor_);
    return T(Lattice::template weight<ScalarOf<T>>(q)) * sum;
  }

 private:
  T factors_[D][D - 1];  ///< multiply (c_a^2 - 1/3) c_b; indexed by b and then by a
  T corner_factor_{};    ///< multiplies c_x c_y c_z
};

}  // namespace millrace::lbm
