#include <algorithm>
#include <climits>
#include <millrace/core/cuda.hpp>
#include <millrace/lbm/boundary/link.hpp>
#include <millrace/lbm/fused/boundary_region.hpp>

namespace millrace::lbm::detail {
namespace {

std::vector<LayerRange> longest_unmarked_runs(const Mask& region, const FlowPlan& plan) {
  const std::vector<unsigned>& solid = plan.scene().solid_cells().words();
  const int layers = plan.grid().cells()[plan.grid().dimensions() - 1];
  std::vector<LayerRange> longest(region.words().size() / layers);
  std::vector<int> begins(longest.size());
  std::size_t word = 0;
  for (int layer = 0; layer < layers; ++layer) {
    for (std::size_t i = 0; i < longest.size(); ++i, ++word) {
      if ((region.words()[word] | solid[word]) != 0) begins[i] = layer + 1;
      if (layer + 1 - begins[i] > longest[i].end - longest[i].begin)
        longest[i] = {begins[i], layer + 1};
    }
  }
  return longest;
}

/// Whether the fused kernels can run on a grid at all.
bool fits_fused_kernels(const Grid& grid) {
  // The halo of a tile wraps around a periodic axis only once.
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    if (grid.cells()[axis] < 2) return false;
  }
  // The kernels count the values of a layer and the words of a mask in 32 bits, and a launch has at
  // most 65,535 blocks along y and z.
  const Index row_length = round_up(grid.cells()[0], 128);
  if (row_length / MaskRef::word_bits * grid.box().rows() > INT_MAX) return false;
  return grid.dimensions() == 2 || (row_length * grid.cells()[1] <= INT_MAX / 2 &&
                                    larger(grid.cells()[1], grid.cells()[2]) <= 65535);
}

/// With less shared memory than this, a tile would be mostly halo. In FP64 the limit also leaves
/// out the cards whose double precision is so slow that the halo's arithmetic outweighs the saving.
std::size_t least_shared_bytes(const FlowSetup& setup) {
  if (setup.precision == Precision::fp64) return 160 << 10;
  return (setup.lattice == LatticeKind::d3q27 ? 96 : 64) << 10;
}

}  // namespace

bool may_fuse_steps(const FlowSetup& setup, Device device) {
  const Grid& grid = setup.grid;
  if (!device.is_cuda() || grid.is_distributed() || setup.precision == Precision::fp16 ||
      setup.custom_collision || !fits_fused_kernels(grid) ||
      storage_of(setup, device) != StorageKind::moments)
    return false;
  if (millrace::detail::cuda::shared_memory_limit(device.cuda_index()) < least_shared_bytes(setup))
    return false;
  // A smaller grid stays in the cache, and in a thin one the tiles are mostly halo.
  constexpr Index fewest_cells = 800'000;
  const bool is_thick = grid.cells()[0] >= 24 && grid.cells()[1] >= 16 &&
                        (grid.dimensions() == 2 || grid.cells()[2] >= 16);
  return setup.fuses_steps.value_or(grid.box().size() >= fewest_cells && is_thick);
}

Index largest_boundary_region(const FlowSetup& setup, Device device) {
  const Index cells = setup.grid.box().size();
  const auto value = static_cast<Index>(value_bytes(setup.precision));
  // A run must not fail for the sake of speed. It may yet need memory for slabs of output, and four
  // values a cell to measure its change.
  const Index spare =
      static_cast<Index>(device.free_memory()) - (512 << 20) - 4 * value * cells - cells / 4;
  const Index fitting = spare / (11 * value + Index{sizeof(Cell)});
  // A larger region would add over a tenth to the memory, and cost the time that fusing saves.
  const Index worthwhile = cells / 10;
  return std::min({fitting, setup.fuses_steps ? cells : worthwhile, Index{1} << 30});
}

Mask mark_boundary_region(const FlowPlan& plan, const std::vector<Cell>& sampled) {
  const Box& box = plan.grid().box();
  const Box around = Box{{}, {1, 1, 1}}.grown(along_axes(plan.grid(), 1));
  Mask mask(box);
  const std::vector<BoundaryCell>& linked = plan.links().cells;
  for (std::size_t i = 0; i + 1 < linked.size(); ++i) {
    for (Index n = 0; n < around.size(); ++n) {
      const Cell neighbour = plan.grid().wrap_in_box(linked[i].cell + around.cell_at(n));
      if (box.contains(neighbour)) mask.mark(neighbour);
    }
  }
  for (const Cell& cell : sampled) mask.mark(cell);
  return mask;
}

BoundaryRegion::BoundaryRegion(const Mask& mask, const FlowPlan& plan, Device device)
    : numbers(mask, CellNumbers::Of::marked, device),
      unmarked(device, longest_unmarked_runs(mask, plan)) {
  std::vector<Cell> listed;
  listed.reserve(numbers.count());
  for (Index row = 0; row < mask.box().rows(); ++row) {
    Cell first = mask.box().row_start(row);
    for (unsigned word : mask.row(first)) {
      for (; word != 0; word &= word - 1)
        listed.push_back(first + Cell{std::countr_zero(word), 0, 0});
      first[0] += MaskRef::word_bits;
    }
  }
  cells = Array<Cell>(device, listed);
}

}  // namespace millrace::lbm::detail
