// The wall rule for curved walls that slide, and for walls with the wall model. Freestanding.
#pragma once

#include <cmath>
#include <millrace/lbm/boundary/link.hpp>

namespace millrace::lbm {

/// The linear interpolation of Yu, Mei & Shyy (AIAA paper 2003-0953). The central rule does not
/// damp the lattice's odd-even mode, and a sliding wall makes that mode grow. This rule damps it.
struct YuLinear {
  static bool applies_at(const WallSite& site) {
    // Halfway along a link, plain bounce-back is exact, and stable if the wall's speed is given.
    return site.has_fluid_behind &&
           (site.is_modelled || (site.is_sliding && std::abs(site.fraction - 0.5) > 1e-6));
  }

  static double coefficient_at(const WallSite& site) { return site.fraction / (1 + site.fraction); }

  template <class Reader, class Real>
  static MILLRACE_FN Real correction(const LinkedCell<Reader>& at, const WallLink<Real>& link) {
    const int q = link.direction;
    const Real behind = at.population_at(direction(opposite(q)), q);
    return correction_of(link, at.own.population(opposite(q)), behind);
  }
  /// `away` leaves the cell against the link, and `behind` arrives along it.
  template <class Real>
  static MILLRACE_FN Real correction_of(const WallLink<Real>& link, Real away, Real behind) {
    return behind - link.outgoing +
           link.coefficient * (link.outgoing + away + link.wall_term - 2 * behind);
  }
};

}  // namespace millrace::lbm
