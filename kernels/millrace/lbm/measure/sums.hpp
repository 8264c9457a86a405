// The sums that measurements take over a rank's cells, in lattice units.
#pragma once

#include <millrace/field/box.hpp>

namespace millrace::lbm::detail {

/// Sums over the fluid cells. A cell that has diverged counts only in `diverged` and its indices.
struct Totals {
  double density = 0;
  Vec3 velocity{};
  double speed_squared = 0;
  double highest_speed_squared = 0;
  Cell fastest{};
  Index diverged = 0;
  Vec3 diverged_indices{};
  double odd_even_squared = 0;  ///< of the part of the velocity that alternates from cell to cell

  friend MILLRACE_FN Totals& operator+=(Totals& a, const Totals& b) {
    a.density += b.density;
    a.velocity += b.velocity;
    a.speed_squared += b.speed_squared;
    if (b.highest_speed_squared > a.highest_speed_squared) {
      a.highest_speed_squared = b.highest_speed_squared;
      a.fastest = b.fastest;
    }
    a.odd_even_squared += b.odd_even_squared;
    a.diverged += b.diverged;
    a.diverged_indices += b.diverged_indices;
    return a;
  }
  friend MILLRACE_FN Totals operator+(Totals a, const Totals& b) { return a += b; }
};

/// The sums of the squares of the velocity's change, the velocity, the density's change and the
/// density.
using ChangeSums = Vec<double, 4>;

/// The sums over a face of the inward flow, of the density on the face, and of 1 for each fluid
/// cell.
using FaceSums = Vec3;

}  // namespace millrace::lbm::detail
