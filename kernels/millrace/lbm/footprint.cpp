#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <millrace/core/error.hpp>
#include <millrace/core/ranks.hpp>
#include <millrace/domain/moving/extent.hpp>
#include <millrace/field/decomposition.hpp>
#include <millrace/field/layout.hpp>
#include <millrace/lbm/boundary/link.hpp>
#include <millrace/lbm/boundary/load_recorder.hpp>
#include <millrace/lbm/boundary/resting_walls.hpp>
#include <millrace/lbm/footprint.hpp>
#include <millrace/lbm/measure/observers.hpp>
#include <millrace/lbm/moving/moving_links.hpp>
#include <millrace/lbm/storage/ghost_layer_exchange.hpp>
#include <millrace/lbm/wall_model/entry_duct.hpp>
#include <millrace/lbm/wall_model/wall_model.hpp>

namespace millrace::lbm {
namespace {

/// The domain with fewer cells by the same factor along every axis, but no less than one.
Grid shrunk(const Grid& grid, double factor) {
  std::vector<int> cells;
  Periodic periodic = Periodic::none;
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    cells.push_back(std::max(1, static_cast<int>(grid.cells()[axis] * factor)));
    if (grid.is_periodic(axis)) periodic = periodic | static_cast<Periodic>(1U << axis);
  }
  return Grid(cells, periodic, grid.spacing() / std::max(factor, 1e-12), grid.origin());
}

/// The number of ranks whose memory comes from the same device as this one's.
int ranks_sharing(const Grid& grid, Device device) {
  if (!grid.is_distributed()) return 1;
  const int devices = device.is_cuda() ? gpu_count() : 1;
  return static_cast<int>(ceil_div(millrace::detail::place_on_node().count, devices));
}

double band_cell_bytes(double value) { return sizeof(Cell) + sizeof(detail::BandCell) + 4 * value; }

/// The wall model's memory for each cell at a wall, with the band of cells above it.
double wall_model_bytes(double value) {
  const double own = value == 4 ? sizeof(detail::ModelledCell<float>) + sizeof(WallState<float>)
                                : sizeof(detail::ModelledCell<double>) + sizeof(WallState<double>);
  return own + 6 * value + detail::band_thickness * band_cell_bytes(value);
}

std::string smaller_precision(Precision precision) {
  if (precision == Precision::fp16) return "";
  return fmt::format(", or twice as many with solver.precision = \"{}\"",
                     precision == Precision::fp64 ? "fp32" : "fp16");
}

/// Each cell has its nearest body, and each body a list of about the cells in its bounds.
double moving_body_bytes(const FlowSetup& setup) {
  const Grid& grid = setup.grid;
  double listed = 0;
  for (const Body& body : setup.bodies) {
    if (!body.moves() || !body.shape) continue;
    const Vec3 size = (body.invert ? Bounds{} : finite_bounds(body, whole_of(setup).grid)).size();
    double cells = 1;
    for (int axis = 0; axis < grid.dimensions(); ++axis)
      cells *= std::min<double>(size[axis] / grid.spacing() + 6, grid.box().extent(axis));
    listed += cells;
  }
  const auto batch = static_cast<double>(detail::moving_batch_size(std::llround(listed)));
  return 5.125 * static_cast<double>(grid.box().size()) + sizeof(detail::NearCell) * listed +
         sizeof(detail::MovingLink) * batch * (population_count(setup.lattice) + 1);
}

double box_memory(const FlowSetup& setup, bool measures_change) {
  const Grid& grid = setup.grid;
  const auto cells = static_cast<double>(grid.box().size());
  const double value = computed_bytes(setup);
  const int directions = population_count(setup.lattice);
  const std::size_t stored = value_bytes(setup.precision);
  const FieldLayout layout(grid.with_ghost_layer(), {.components = 1, .ghosts = 0}, stored);
  const StorageKind storage = storage_of(setup);
  const double share = storage == StorageKind::sparse ? estimate_fluid_share(setup) : 1;
  const double cell_bytes = values_per_cell(setup, storage) * static_cast<double>(stored);
  double bytes =
      static_cast<double>(layout.size) * (storage == StorageKind::moments ? 2 : 1) * cell_bytes;
  // A GPU also lists where the fluid cells are.
  if (storage == StorageKind::sparse) bytes = cells * (share * (cell_bytes + 8) + 0.25);
  if (!setup.bodies.empty()) bytes += cells / 8;
  if (storage == StorageKind::moments) bytes += cells / 8;
  bytes += 4 * value *
           static_cast<double>(detail::observer_buffer_cells(std::llround(share * cells),
                                                             grid.box().size(), default_device()));
  if (has_moving_bodies(setup)) bytes += moving_body_bytes(setup);
  // A zone may be as large as the domain.
  if (!setup.zones.empty()) bytes += cells * (grid.dimensions() * value + sizeof(int));
  if (measures_change) bytes += share * cells * 4 * value;

  int links_per_cell = 0;
  for (int q = 0; q < directions; ++q) links_per_cell += direction(q)[0] > 0 ? 1 : 0;
  const double face_cell_bytes =
      sizeof(BoundaryCell) + value + links_per_cell * (sizeof(Link) + 4 * value);
  for (const int face : bounded_faces(grid)) {
    const Boundary& boundary = setup.boundaries[face];
    const bool is_modelled = has_wall_model(setup, face);
    if (boundary.kind == BoundaryKind::wall && is_zero(boundary.velocity) && !is_modelled) continue;
    bytes += cells / grid.box().extent(axis_of(face)) *
             (face_cell_bytes + (is_modelled ? wall_model_bytes(value) : 0));
  }
  // For each cell of an interface: the stencils, the sources and the targets of both transfers.
  const double interface_bytes = grid.dimensions() == 2 ? 220 + 70 * value : 235 + 56 * value;
  for (int face = 0; face < face_count; ++face) {
    if ((setup.nesting.interfaces & face_bit(face)) != 0)
      bytes += cells / grid.cells()[axis_of(face)] * interface_bytes;
  }
  return bytes;
}

}  // namespace

double estimate_memory(const FlowSetup& setup, bool measures_change) {
  double bytes = 0;
  for (const DomainSetup& box : setups_of_boxes(setup))
    bytes += box_memory(on_domain(setup, box), measures_change);
  return bytes;
}

double link_memory(const FlowPlan& plan) {
  std::optional<detail::RestingWalls> walls;
  if (plan.setup().storage == StorageKind::sparse) walls.emplace(plan);
  const LinkSet& set = walls ? walls->other_links : plan.links();
  const double value = computed_bytes(plan.setup());
  const auto on_bodies = static_cast<double>(std::ranges::count_if(
      set.sources, [](const BoundarySource& source) { return source.body >= 0; }));
  const double cells_per_link =
      static_cast<double>(set.cells.size()) / static_cast<double>(set.links.size() + 1);
  const auto modelled =
      static_cast<double>(std::ranges::count_if(plan.links().contacts, [](const WallContact& each) {
        return each.boundary_id >= face_count;
      }));
  const auto in_ducts =
      static_cast<double>(detail::entry_duct_cells(plan.setup(), plan.scene()).size());
  return (walls ? walls->bytes(value) : 0) + in_ducts * band_cell_bytes(value) +
         modelled * wall_model_bytes(value) +
         on_bodies * (sizeof(Link) + sizeof(detail::BodyLink) + 4 * value +
                      cells_per_link * (sizeof(BoundaryCell) + value));
}

double bytes_per_update(const FlowSetup& setup) {
  return 2.0 * values_per_cell(setup, storage_of(setup)) *
         static_cast<double>(value_bytes(setup.precision));
}

Index halo_bytes(const FlowSetup& setup) {
  FlowSetup settled = setup;
  settled.storage = storage_of(setup);
  Index values = 0;
  for (const auto& neighbour : millrace::detail::neighbours_of(setup.grid, 1))
    values +=
        neighbour.sent.size() * std::popcount(detail::stored_values(settled, neighbour.heading));
  return values * static_cast<Index>(value_bytes(setup.precision));
}

void require_memory(const FlowSetup& setup, Device device, bool measures_change) {
  require_memory_for(setup, device, [&](const DomainSetup& domain) {
    FlowSetup resized = setup;
    resized.grid = domain.grid;
    return estimate_memory(resized, measures_change);
  });
}

void require_memory_for(const DomainSetup& setup, Device device,
                        const std::function<double(const DomainSetup&)>& estimate) {
  const Ranks ranks = ranks_of(setup.grid);
  const double free =
      ranks.combine(static_cast<double>(device.free_memory()) / ranks_sharing(setup.grid, device),
                    smaller<double>);
  // Some memory is held back for slabs of output, links on bodies and the driver.
  const double usable = free - std::min(0.1 * free, 512.0 * (1 << 20));
  const double needed = ranks.combine(estimate(setup), larger<double>);
  if (needed <= usable) return;
  if (!setup.refinements.empty()) {
    const DomainSetup finest = setups_of_boxes(setup).back();
    throw ResourceError(
        fmt::format("the levels need {0}{1}, but {2} has {3} free{1}. A box of level {4} has {5} "
                    "cells. Use smaller "
                    "boxes, fewer levels or a larger spacing.",
                    format_bytes(needed), ranks.count() > 1 ? " a rank" : "", device.name(),
                    format_bytes(free), finest.nesting.level, finest.grid.describe_cells()));
  }

  DomainSetup fitting = setup;
  double low = 0;
  double high = 1;
  for (int i = 0; i < 40; ++i) {
    const double middle = (low + high) / 2;
    fitting.grid = shrunk(setup.grid, middle);
    // There is a margin, because the free memory changes between now and the next try.
    (estimate(fitting) <= 0.97 * usable * ranks.count() ? low : high) = middle;
  }
  throw ResourceError(
      fmt::format("{0} cells need {1}{2}, but {3} has {4} free{2}. About {5} cells would fit{6}.",
                  setup.grid.describe_cells(), format_bytes(needed),
                  ranks.count() > 1 ? " a rank" : "", device.name(), format_bytes(free),
                  shrunk(setup.grid, low).describe_cells(), smaller_precision(setup.precision)));
}

}  // namespace millrace::lbm
