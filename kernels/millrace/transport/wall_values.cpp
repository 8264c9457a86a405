#include <millrace/transport/wall_values.hpp>
#include <unordered_map>

namespace millrace::transport {

std::vector<FacetArray> facet_arrays(const Scalars& scalars, const Grid& grid,
                                     const std::vector<WallPatch>& patches, int boundary_id) {
  std::vector<Cell> cells;
  cells.reserve(patches.size());
  for (const WallPatch& patch : patches) cells.push_back(patch.cell);
  std::vector<FacetArray> arrays;
  for (int scalar = 0; scalar < std::ssize(scalars.setups()); ++scalar) {
    // A cell's patches are taken together, since one that grazes the wall says little by itself.
    std::unordered_map<Index, Vec3> sums;
    for (const WallValue& each : scalars.wall_values(scalar, boundary_id))
      sums[grid.global_box().number_of(each.cell)] +=
          Vec3{each.area, each.area * each.value, each.inflow};
    // An insulated wall has the value of its cell.
    const std::string& name = scalars.setups()[scalar].name;
    FacetArray values{name, 1, read_cells(scalars.values(scalar), cells)};
    FacetArray fluxes{name + "_flux", 1, std::vector<double>(cells.size())};
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const auto [area, value, inflow] = sums[grid.global_box().number_of(cells[i])].entries;
      if (!(area > 0)) continue;
      values.values[i] = value / area;
      fluxes.values[i] = inflow / area;
    }
    arrays.insert(arrays.end(), {values, fluxes});
  }
  return arrays;
}

}  // namespace millrace::transport
