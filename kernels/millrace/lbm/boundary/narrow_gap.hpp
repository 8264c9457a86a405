// The wall rule for gaps of one cell at very low viscosity. Freestanding.
#pragma once

#include <millrace/lbm/boundary/link.hpp>

namespace millrace::lbm {

/// Across a gap of one cell, even at an open face, bounce-back only reverses the momentum in each
/// step. With almost no viscosity that oscillation grows, so this rule returns the mean of the two
/// opposite populations.
struct NarrowGap {
  static bool applies_at(const WallSite& site) {
    return !site.has_fluid_behind && site.is_along_axis && site.tau < 0.505 - 1e-12;
  }
  static double coefficient_at(const WallSite& /*site*/) { return 0; }

  template <class Reader, class Real>
  static MILLRACE_FN Real correction(const LinkedCell<Reader>& at, const WallLink<Real>& link) {
    return correction_of(link, at.own.population(opposite(link.direction)));
  }
  /// `away` leaves the cell against the link.
  template <class Real>
  static MILLRACE_FN Real correction_of(const WallLink<Real>& link, Real away) {
    return (away - link.outgoing + link.wall_term) / 2;
  }
};

}  // namespace millrace::lbm
