// The cells of the bodies through which a scalar is conducted, worked out on the host.
//
// Between two materials, the parts of the way that lie in each add up as resistances. A cell at a
// surface gets the volume and the cross-sections of the true shape, so that a fin of 2.5 cells
// conducts and stores as much as it should. All values are in lattice units for a whole step, with
// the fluid's capacity as 1.
#pragma once

#include <millrace/transport/scalar_boundary.hpp>

namespace millrace::transport::detail {

template <class Real>
struct SolidCell {
  Cell cell;
  Vec<Real, face_count> conductances;  ///< to the solid cell beyond each side, or 0
  Real inverse_capacity;
  // These ranges end where those of the next cell begin.
  int first_exchange;
  int first_patch;
};

struct SolidVolume {
  int body;
  float volume;  ///< in cells
};

struct SolidCells {
  /// Gives each of the fluid's patches on these bodies its slot. Throws InputError. MPI-collective.
  SolidCells(const ScalarSetup& scalar, const Domain& domain, const BodyMaterials& materials,
             std::vector<ScalarPatch>& fluid_patches);

  std::vector<SolidCell<double>> cells;  ///< with one extra entry, which ends the ranges
  std::vector<SolidVolume> volumes;
  /// The slots in which the fluid leaves what it took from each cell. Those from `shared.begin` on
  /// are of the exchanges between all ranks, and this rank's fluid fills those of `sent`.
  std::vector<int> exchanges;
  Range shared{};
  Range sent{};
  // The sides that lie on a face or on another body, and have a condition there.
  std::vector<ScalarPatch> patches;
  std::vector<double> patch_conductances;
  std::vector<double> first_amounts;
  std::vector<double> areas;  ///< by boundary id, over all ranks
  /// The share of its last change that a cell repeats; 0 unless only the steady state counts.
  double momentum = 0;
};

}  // namespace millrace::transport::detail
