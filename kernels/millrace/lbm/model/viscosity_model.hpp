// The viscosity that a cell gets from its own stress: that of a non-Newtonian fluid, and the eddy
// viscosity. Freestanding.
#pragma once

#include <cstring>
#include <millrace/lbm/model/moments.hpp>

namespace millrace::lbm {

/// The eddy viscosity that the wall model gives to the cells near walls. Only the rows that have
/// such cells take memory.
template <class Real>
struct WallViscosityRef {
  Real* const* rows = nullptr;  ///< for each row of the box, its values or null
  Box box;

  /// Null if the cell's row has no values.
  MILLRACE_FN Real* find(const Cell& cell) const {
    Real* const row = rows != nullptr ? rows[box.row_of(cell)] : nullptr;
    return row != nullptr ? row + (cell[0] - box.lower[0]) : nullptr;
  }
};

/// What a shear-dependent viscosity adds to tau, as a piecewise linear function of the size of the
/// stress. The leading bits of a float are about its logarithm, and so give the entry.
template <class Real>
struct ShearTableRef {
  static constexpr int per_octave = 16;
  static constexpr int lowest_exponent = -36;
  static constexpr int entries = -lowest_exponent * per_octave;
  struct alignas(2 * sizeof(Real)) Line {
    Real at_zero;
    Real slope;
  };

  const Line* lines = nullptr;

  template <class T>
  MILLRACE_FN T added_tau(const T& stress) const {
    Real lanes[Lanes<T>::count];
    Lanes<T>::store(stress, lanes);
    for (Real& lane : lanes) {
      const auto rounded = static_cast<float>(lane);
      int bits = 0;
      memcpy(&bits, &rounded, sizeof(bits));
      const int entry = (bits >> 19) - (127 + lowest_exponent) * per_octave;
      const Line line = lines[smaller(larger(entry, 0), entries - 1)];
      lane = multiply_add(line.slope, lane, line.at_zero);
    }
    return Lanes<T>::load(lanes);
  }
};

/// The eddy viscosity is the larger of the wall model's eddy viscosity and Smagorinsky's, which is
/// (constant x spacing)^2 |strain rate|. The strain rate follows from the cell's own stress (Hou,
/// Sterling, Chen & Doolen, Fields Inst. Commun. 6, 1996). The default model is inactive, and
/// leaves the viscosity as it is.
template <class Real>
struct ViscosityModel {
  Real smagorinsky_factor = 0;
  WallViscosityRef<Real> near_walls{};
  ShearTableRef<Real> of_shear{};
  bool is_active = false;  ///< whether any of the above is set, which a kernel learns in one test

  static constexpr ViscosityModel smagorinsky(double constant) {
    return {static_cast<Real>(18 * 1.4142135623730951 * constant * constant)};
  }

  MILLRACE_FN bool has_eddies() const {
    return smagorinsky_factor > 0 || near_walls.rows != nullptr;
  }

  /// The relaxation rate with this model. `m` holds the moments before the collision, and
  /// `omega` is the rate for the fluid's own viscosity. `wall_viscosity` is the cell's in
  /// near_walls. For `load`, see PhysicsRef::at.
  template <class T, int D, class Load>
  MILLRACE_FN T relaxation_rate(const Moments<T, D>& m, T omega, const Real* wall_viscosity,
                                const Load& load) const {
    Vec<T, D> diagonal{};
    T squares = empty_sum<T>();
    for_axis_pairs<D>([&](int a, int b) {
      const T stress = excess_flux(m, a, b);
      if (a == b) diagonal[a] = stress;
      if (a != b) squares = multiply_add(stress, stress, squares);
    });
    squares *= T(2 * D);
    // Differences of the diagonal leave out the trace, and their squares cannot round below zero.
    for_axis_pairs<D>([&](int a, int b) {
      const T difference = diagonal[a] - diagonal[b];
      if (a != b) squares = multiply_add(difference, difference, squares);
    });
    const T size = quick_sqrt(T(1.0 / D) * squares);
    if (of_shear.lines != nullptr) {
      omega = quick_divide(omega, multiply_add(of_shear.added_tau(size), omega, T(1)));
      if (!has_eddies()) return omega;
    }
    T root = quick_sqrt(multiply_add(T(smagorinsky_factor) * omega * omega, size, T(1)));
    if (wall_viscosity != nullptr)
      root = larger_lanes(root, T(1) + T(6) * omega * load(wall_viscosity));
    return quick_divide(T(2) * omega, T(1) + root);
  }
};

}  // namespace millrace::lbm
