// Divides the interface of a finer box into patches, and finds the populations that cross each one.
//
// A patch is a cell of the parent on the rim of those that the finer box covers. A population
// counts half for the patch at the cell that it leaves, and half for the one at the cell that it
// reaches. In a uniform flow, the two levels then agree on every patch.
#pragma once

#include <millrace/domain/path_tracer.hpp>
#include <millrace/lbm/setup/plan.hpp>

namespace millrace::lbm::detail {

/// A population that streams from one side of an interface to the other.
struct Crossing {
  Cell from;
  int direction;
  bool enters;            ///< it goes towards the finer box
  bool arrives;           ///< false if a face of the domain is in its way, and does not mirror it
  Vec<Index, 2> patches;  ///< at its two ends
};

/// Both plans must outlive this object.
class InterfacePatches {
 public:
  static constexpr int deepest = 12;

  InterfacePatches(const FlowPlan& parent, const FlowPlan& finer);

  Index count() const { return firsts_.back(); }
  /// A patch's cell in the parent's grid.
  Cell cell_of(Index patch) const;
  /// The finer cells in a patch.
  Box children_of(Index patch) const;
  /// The patches within `reach` cells of a patch, with itself, nearest first.
  std::vector<Index> around(Index patch, int reach) const;
  /// The ids of the faces, and of the nearest solid, that are within two cells of a patch.
  std::vector<int> boundaries_near(Index patch) const;
  /// The neighbour of a finer cell that lies furthest from the interface, up to `deepest`.
  Cell further_in(const Cell& cell) const;

  /// What leaves this rank's cells of the parent or of the finer box, ordered by cell.
  std::vector<Crossing> crossings(const FlowPlan& box) const;

 private:
  /// -1 for a cell of the parent that is no patch.
  Index number_of(const Cell& cell) const;
  Index patch_at(const FlowPlan& box, Cell cell) const;
  void add_crossings(const FlowPlan& box, const PathTracer& tracer, const Cell& cell,
                     std::vector<Crossing>& all) const;
  Box inner_side(const FlowPlan& box) const;

  const FlowPlan& parent_;
  const FlowPlan& finer_;
  Box covered_;
  std::vector<Box> rim_;
  std::vector<Index> firsts_{0};  ///< the first patch of each part of the rim, and then the count
};

}  // namespace millrace::lbm::detail
