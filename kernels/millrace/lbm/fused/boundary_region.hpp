// The cells whose state between two fused steps must be kept: those with links, their neighbours,
// and those that the wall model or the refluxing reads.
#pragma once

#include <millrace/algorithm/cell_numbers.hpp>
#include <millrace/lbm/setup/plan.hpp>

namespace millrace::lbm::detail {

/// Whether a flow is worth a GPU's fused steps, as far as its setup tells.
bool may_fuse_steps(const FlowSetup& setup, Device device);
/// The most cells that the boundary region of a flow with fused steps may have, in the memory
/// that is free now.
Index largest_boundary_region(const FlowSetup& setup, Device device);

Mask mark_boundary_region(const FlowPlan& plan, const std::vector<Cell>& sampled);

/// Layers are the cross-sections of the grid's last axis.
struct LayerRange {
  int begin;
  int end;
  MILLRACE_FN bool contains(int layer) const { return layer >= begin && layer < end; }
};

struct BoundaryRegion {
  BoundaryRegion(const Mask& mask, const FlowPlan& plan, Device device);

  CellNumbers numbers;
  Array<Cell> cells;  ///< by number
  /// For each word of a mask's first layer, the longest run of layers in which it has no cell of
  /// the region and no solid cell.
  Array<LayerRange> unmarked;
};

}  // namespace millrace::lbm::detail
