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
Cell reach_of_feet(const Grid& grid) {
  constexpr int reach = band_thickness + 2;
  return {reach, reach, grid.dimensions() == 3 ? reach : 0};
}

std::vector<WallFoot> with_feet_of_other_ranks(const Grid& grid, std::vector<WallFoot> feet) {
  if (!grid.is_distributed()) return feet;
  const Box interior = millrace::detail::away_from_cuts(grid, reach_of_feet(grid));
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
  FeetInRows(const Grid& grid, const std::vector<WallFoot>& feet)
      : grid_(grid),
        feet_(feet),
        around_(grid.box().grown(reach_of_feet(grid))),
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
    double squared_distance = band_thickness * band_thickness;
    int foot = -1;
  };

  /// The nearest foot of each cell of the row that begins at `start`; empty if no foot is near.
  std::vector<Nearest> nearest_in_row(const Cell& start) const {
    std::vector<Nearest> row;
    const Box rows_near = Box{start, start + Cell{1, 1, 1}}.grown(reach_of_feet(grid_));
    for (Index i = 0; i < rows_near.rows(); ++i) {
      const Cell other = rows_near.row_start(i);
      for (const Image& image : rows_[around_.row_of(other)]) {
        row.resize(grid_.box().extent(0));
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
    if (aside >= band_thickness * band_thickness) return;
    const int reach =
        static_cast<int>(std::sqrt(band_thickness * band_thickness - aside) + std::abs(offset[0]));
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

}  // namespace

WallBand::WallBand(const FlowPlan& plan, std::vector<WallFoot> own_feet)
    : feet(with_feet_of_other_ranks(plan.grid(), std::move(own_feet))) {
  const Box& box = plan.grid().box();
  const FeetInRows sorted(plan.grid(), feet);
  std::vector<std::map<int, BandCell>> rows(box.rows());
#pragma omp parallel for schedule(dynamic, 16)
  for (Index row = 0; row < box.rows(); ++row) {
    Cell cell = box.row_start(row);
    for (const FeetInRows::Nearest& nearest : sorted.nearest_in_row(cell)) {
      if (nearest.foot >= 0 && !plan.scene().solid_cells()(cell))
        rows[row][cell[0]] = place_in_band(nearest.foot, std::sqrt(nearest.squared_distance));
      ++cell[0];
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
