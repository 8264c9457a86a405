// A flow's links on the host.
#pragma once

#include <millrace/domain/refinement.hpp>
#include <millrace/field/mask.hpp>
#include <millrace/lbm/boundary/boundary_source.hpp>
#include <span>
#include <vector>

namespace millrace::lbm {

/// A cell's shortest link to a wall that has the wall model.
struct WallContact {
  Cell cell;
  int boundary_id;
  int direction;
  double fraction;  ///< the distance from the cell to the wall, in link lengths
  Vec3 point;       ///< as in WallPatch
  unsigned links;   ///< a bit for each direction in which the cell meets this wall
};

/// A rank's links on the host, grouped by cell. A resting wall on a face of the domain has none
/// unless it has the wall model, because every storage bounces populations back there by itself.
struct LinkSet {
  std::vector<BoundaryCell> cells;  ///< with one extra entry, which marks the end of the links
  std::vector<Link> links;
  std::vector<double> coefficients;  ///< one for each link; see wall_rules.hpp
  /// One for each link on a body, and for each link on a face whose value may not be zero.
  std::vector<BoundarySource> sources;
  std::vector<LinkOpening> openings;  ///< one for each link, if the domain has any opening
  std::vector<WallContact> contacts;  ///< in the order of the cells
  std::vector<DiscStencil> disc_stencils;
};

/// Appends a cell of `from` with its links to `to`, which must not have its last entry yet.
void append_cell(const LinkSet& from, Index number, LinkSet& to);
/// The sources of a cell's links.
std::span<const BoundarySource> sources_of(const LinkSet& set, Index number);
/// Marks the cells that have links.
Mask with_linked_cells(Mask mask, const LinkSet& set);
/// For each link, whether its cell is owned by this box of a refined domain.
std::vector<bool> owned_links(const DomainSetup& setup, const LinkSet& set);

}  // namespace millrace::lbm
