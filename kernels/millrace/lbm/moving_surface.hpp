// The surface of a moving body, with the flow's pressure and shear stress on it.
#pragma once

#include <millrace/io/frames/vtp_file.hpp>
#include <millrace/lbm/flow.hpp>

namespace millrace::lbm {

/// The mesh is made once, as the grid resolves the body where it is given, and then moves with it.
class MovingSurfaces {
 public:
  /// `bodies` are indices in the setup. The flow is that of level 0, and must outlive this object.
  MovingSurfaces(const Flow& flow, const std::vector<int>& bodies);

  /// MPI-collective. The facets where they are now, with the arrays `pressure`,
  /// `wall_shear_stress`, `surface_velocity` and `body`. The first two come from one cell beside
  /// each facet.
  std::pair<Facets, std::vector<FacetArray>> read() const;

 private:
  struct Part {
    Facets facets;
    std::vector<WallPatch> patches;
    std::vector<Vec3> normals;
  };

  void add_box(const Flow& box, Facets& facets, std::vector<FacetArray>& arrays) const;

  const Flow& flow_;
  std::map<int, Part> parts_;
};

}  // namespace millrace::lbm
