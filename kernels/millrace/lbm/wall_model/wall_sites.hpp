// The wall model's tables, as the host works them out.
#pragma once

#include <millrace/domain/cell_samples.hpp>
#include <millrace/lbm/setup/plan.hpp>
#include <millrace/lbm/wall_model/wall_band.hpp>
#include <millrace/lbm/wall_model/wall_geometry.hpp>

namespace millrace::lbm::detail {

/// A cell that has links to a modelled wall. Lengths are in cells. The alignment lets a GPU copy
/// it with few loads.
template <class Real>
struct alignas(16) ModelledCell {
  Cell cell;
  int number;           ///< in the link table
  Vec<int, 8> samples;  ///< indices of SampledCells
  Vec<Real, 8> weights;
  Real height;
  /// The speed falls from the sample to the wall by the law's slope times slope_height, plus the
  /// wall's stress times gap_resistance.
  Real slope_height;
  Real gap_resistance;
  Real least_viscosity;
  WallBend<Real> bend;
  Real area;
  Vec<Real, 3> normal;
  Vec<Real, 3> tangent;
  unsigned sectors_behind_edges;
  Real fall_factor;    ///< multiplies that fall; near 1, except just behind an inlet
  Vec<Real, 3> leak;   ///< its dot product with the slip is the mass that the cell's links lose
  Real slipping_area;  ///< the mass that they gain if all their values fall by 1
};

/// The walls' geometry at each of the plan's contacts.
class WallSites {
 public:
  explicit WallSites(const FlowPlan& plan);

  std::vector<WallFoot> feet() const;
  /// The cells of the stencils that belong to other ranks.
  std::vector<Cell> foreign_cells() const;
  /// `links` is the link table, and `band` holds the own cells of `samples`.
  template <class Real>
  std::vector<ModelledCell<Real>> cells(const LinkSet& links, const WallBand& band,
                                        const millrace::detail::SampledCells& samples) const;

 private:
  struct Site {
    WallPlane plane;
    WallStencil stencil;
    WallBend<double> bend;
    bool is_in_slot = false;
    unsigned sectors_behind_edges;
  };

  const FlowPlan& plan_;
  std::vector<Site> sites_;
};

}  // namespace millrace::lbm::detail
