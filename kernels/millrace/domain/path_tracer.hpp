// Follows the straight path from a fluid cell to a neighbour, to find the boundary in its way.
// Wall patches and the LBM's links both come from it, so they agree on where each wall is.
#pragma once

#include <millrace/domain/domain.hpp>

namespace millrace {

/// Reverses the components of `step` that are normal to `faces`, a set of face bits.
Cell mirrored(Cell step, unsigned faces);

/// The domain's faces sorted by their condition. Each member is a set of face bits.
struct FaceSets {
  unsigned setting_velocity = 0;
  unsigned moving = 0;  ///< the faces that set a non-zero velocity
  unsigned walls = 0;
  unsigned slip = 0;
  unsigned pressure = 0;
  unsigned non_reflecting = 0;
  std::optional<int> opening;  ///< the opening whose condition replaces that of its face

  void set(int face, const Boundary& boundary, bool has_flow_rate = false);
  unsigned resting_walls() const { return walls & ~moving; }
};

/// The domain must outlive the tracer. Several threads may use one tracer at once.
class PathTracer {
 public:
  explicit PathTracer(const Domain& domain);

  /// The bounded faces that a cell touches, as a set of face bits.
  unsigned faces_beside(const Cell& cell) const;
  /// The faces' conditions, with openings left out.
  const FaceSets& whole_faces() const { return whole_faces_; }
  /// The conditions that a path from `cell` meets where it crosses the faces `crossed`.
  FaceSets conditions_at(const Cell& cell, unsigned crossed) const;
  /// The body or the disc that stops the path from the centre of `cell` along `step`, if any.
  /// `crossed` holds the bounded faces that the path leaves through.
  std::optional<Hit> body_in_the_way(const Cell& cell, const Cell& step, unsigned crossed) const;
  /// The disc that a hit is on, or null for a body.
  const Opening* disc_at(const Hit& hit) const {
    return opening_of(domain_.setup(), id_of_body(hit.solid));
  }
  /// Whether a path along `step` meets the back of a disc.
  bool is_from_behind(const Hit& hit, const Cell& step) const {
    const Opening* const disc = disc_at(hit);
    return disc != nullptr && dot(convert<double, 3>(step), disc->inward()) >= 0;
  }
  /// The stride along x that visits every cell of a row that is near a body or touches one of
  /// `faces`. It is 1, or else it jumps from the row's first cell to its last.
  int stride_in_row(const Cell& start, unsigned faces) const;
  /// A fraction of a step, as a length in space.
  Vec3 offset(const Cell& step, double fraction) const;

 private:
  const Domain& domain_;
  FaceSets whole_faces_;
  unsigned bounded_ = 0;
};

}  // namespace millrace
