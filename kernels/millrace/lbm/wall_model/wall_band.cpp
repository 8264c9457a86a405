#include <algorithm>
#include <cmath>
#include <map>
#include <millrace/field/decomposition.hpp>
#include <millrace/lbm/wall_model/entry_duct.hpp>
#include <millrace/lbm/wall_model/wall_band.hpp>
#include <millrace/lbm/wall_model/wall_geometry.hpp>

namespace millrace::lbm::detail {
namespace {

/// A foot lies within two cells of its own cell.
Cell reach_of_feet(const Grid& grid, int thickness) {
  const int reach = thickness + 2;
  return along_axes(grid, reach);
}

std::vector<WallFoot> with_feet_of_other_ranks(const Grid& grid, std::vector<WallFoot> feet,
                                               int thickness) {
  if (!grid.is_distributed()) return feet;
  const Box interior = millrace::detail::away_from_cuts(grid, reach_of_feet(grid, thickness));
  std::vector<WallFoot> near_cuts = feet;
  std::erase_if(near_cuts, [&](const WallFoot& foot) { return interior.contains(foot.cell); });
  for (const WallFoot& foot : ranks_of(grid).join(near_cuts)) {
    if (!grid.box().contains(foot.cell)) feet.push_back(foot);
  }
  return feet;
}

/// The feet and their periodic images, sorted into the rows around a rank's box.
class FeetInRows {
 public:
  FeetInRows(const Grid& grid, const std::vector<WallFoot>& feet, int thickness)
      : grid_(grid),
        thickness_(thickness),
        feet_(feet),
        around_(grid.box().grown(reach_of_feet(grid, thickness))),
        rows_(around_.rows()) {
    Cell periodic{};
    for (int axis = 0; axis < 3; ++axis) periodic[axis] = grid.is_periodic(axis) ? 1 : 0;
    const Box periods = Box{{0, 0, 0}, {1, 1, 1}}.grown(periodic);
    for (Index i = 0; i < periods.size(); ++i) {
      Cell shift = periods.cell_at(i);
      for (int axis = 0; axis < 3; ++axis) shift[axis] *= grid.cells()[axis];
      for (int foot = 0; foot < std::ssize(feet); ++foot) {
        const Cell cell = feet[foot].cell + shift;
        if (around_.contains(cell)) rows_[around_.row_of(cell)].push_back({cell[0], foot});
      }
    }
  }

  struct Nearest {
    double squared_distance;
    int foot = -1;
  };

  /// The nearest foot of each cell of the row that begins at `start`; empty if no foot is near.
  std::vector<Nearest> nearest_in_row(const Cell& start) const {
    std::vector<Nearest> row;
    const Box rows_near = Box{start, start + Cell{1, 1, 1}}.grown(reach_of_feet(grid_, thickness_));
    for (Index i = 0; i < rows_near.rows(); ++i) {
      const Cell other = rows_near.row_start(i);
      for (const Image& image : rows_[around_.row_of(other)]) {
        row.resize(grid_.box().extent(0), {static_cast<double>(thickness_) * thickness_});
        offer(image.foot, Cell{image.x, other[1], other[2]} - start, row);
      }
    }
    return row;
  }

 private:
  struct Image {
    int x;
    int foot;
  };

  /// `place` is that of the foot's cell, counted from the row's first cell.
  void offer(int foot, const Cell& place, std::vector<Nearest>& row) const {
    const Vec3& offset = feet_[foot].offset;
    const double aside = std::pow(place[1] + offset[1], 2) + std::pow(place[2] + offset[2], 2);
    if (aside >= thickness_ * thickness_) return;
    const int reach =
        static_cast<int>(std::sqrt(thickness_ * thickness_ - aside) + std::abs(offset[0]));
    const int end = std::min(place[0] + reach + 1, static_cast<int>(row.size()));
    for (int x = std::max(place[0] - reach, 0); x < end; ++x) {
      const double squared = aside + std::pow(place[0] - x + offset[0], 2);
      Nearest& best = row[x];
      if (squared > best.squared_distance) continue;
      // A tie is broken in a way that does not depend on how the grid is cut between ranks.
      if (squared < best.squared_distance ||
          (best.foot >= 0 && number_of(foot) < number_of(best.foot)))
        best = {squared, foot};
    }
  }
  Index number_of(int foot) const { return grid_.global_box().number_of(feet_[foot].cell); }

  const Grid& grid_;
  int thickness_;
  const std::vector<WallFoot>& feet_;
  Box around_;
  std::vector<std::vector<Image>> rows_;
};

BandCell place_in_band(int foot, double distance) {
  constexpr double fade_length = 2;
  const double height = std::max(distance, sampling_height);
  return {foot, static_cast<float>(height),
          static_cast<float>(std::exp(-std::pow((height - sampling_height) / fade_length, 2)))};
}

/// Past a solid or a face, a ray repeats its last fluid cell.
WallRay ray_from(const FlowPlan& plan, const WallFoot& foot, const PlaneLayers& layers) {
  const Grid& grid = plan.grid();
  WallRay ray{layers.reach_at(foot.boundary_id, foot.point) / ray_samples, {}};
  Cell last = foot.cell;
  bool is_blocked = false;
  for (int k = 0; k < ray_samples; ++k) {
    const double height = (k + 0.5) * ray.spacing;
    Cell cell = foot.cell;
    for (int axis = 0; axis < 2; ++axis)
      cell[axis] += static_cast<int>(std::lround(foot.offset[axis] + height * foot.normal[axis]));
    cell = grid.wrap(cell);
    if (!is_blocked && grid.global_box().contains(cell) && !plan.scene().is_solid(cell)) {
      last = cell;
    } else {
      is_blocked = height > 1;
    }
    ray.cells.at(k) = last;
  }
  return ray;
}

}  // namespace

int WallBand::sample_of(const Grid& grid, const Cell& cell,
                        const millrace::detail::SampledCells& samples) const {
  if (!grid.box().contains(cell)) return samples.index_of_foreign(cell);
  const auto number_of = [&](const Cell& each) { return grid.global_box().number_of(each); };
  return static_cast<int>(std::ranges::lower_bound(cells, number_of(cell), {}, number_of) -
                          cells.begin());
}

WallBand::WallBand(const FlowPlan& plan, std::vector<WallFoot> own_feet) {
  const PlaneLayers layers(plan.setup());
  const int thickness =
      std::max(band_thickness, static_cast<int>(std::ceil(layers.longest_reach())));
  feet = with_feet_of_other_ranks(plan.grid(), std::move(own_feet), thickness);
  const Box& box = plan.grid().box();
  const FeetInRows sorted(plan.grid(), feet, thickness);
  std::vector<std::map<int, BandCell>> rows(box.rows());
#pragma omp parallel for schedule(dynamic, 16)
  for (Index row = 0; row < box.rows(); ++row) {
    Cell cell = box.row_start(row);
    for (const FeetInRows::Nearest& nearest : sorted.nearest_in_row(cell)) {
      if (nearest.foot >= 0 && !plan.scene().solid_cells()(cell)) {
        const WallFoot& foot = feet[nearest.foot];
        const double distance = std::sqrt(nearest.squared_distance);
        if (distance <=
            std::max<double>(band_thickness, layers.reach_at(foot.boundary_id, foot.point)))
          rows[row][cell[0]] = place_in_band(nearest.foot, distance);
      }
      ++cell[0];
    }
  }
  for (std::size_t foot = 0; foot < feet.size() && layers.longest_reach() > 0; ++foot) {
    const WallRay& ray = rays.emplace_back(ray_from(plan, feet[foot], layers));
    for (const Cell& cell : ray.cells) {
      if (box.contains(cell))
        rows[box.row_of(cell)].try_emplace(cell[0], BandCell{-1, band_thickness, 0});
    }
  }
  const std::vector<DuctCell> cores = entry_duct_cells(plan.setup(), plan.scene());
  auto core = cores.begin();
  for (Index row = 0; row < box.rows(); ++row) {
    std::map<int, BandCell> members = std::move(rows[row]);
    for (; core != cores.end() && box.row_of(core->cell) == row; ++core) {
      const BandCell fresh{-1, std::max<float>(core->distance, sampling_height), 0};
      float& share = members.try_emplace(core->cell[0], fresh).first->second.share;
      share = std::max(share, core->share);
    }
    const Cell start = box.row_start(row);
    for (const auto& [x, place] : members) {
      cells.push_back({x, start[1], start[2]});
      places.push_back(place);
    }
  }
}

}  // namespace millrace::lbm::detail
