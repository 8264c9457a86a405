#include <algorithm>
#include <cmath>
#include <millrace/lbm/wall_model/entry_duct.hpp>
#include <numbers>

namespace millrace::lbm::detail {
namespace {

/// A few times that span the decades of a run.
std::vector<double> probing_times(const FlowSetup& setup) {
  std::vector<double> times(8);
  for (int k = 0; k < 8; ++k) times[k] = setup.time_step * std::pow(2 * std::numbers::pi, k + 1);
  return times;
}

/// The cells of the domain along a face, or along the bounds of an opening.
Box cells_at_boundary(const FlowSetup& setup, int id) {
  const Grid& grid = setup.grid;
  const int face = face_of_boundary(setup, id);
  Box box =
      id >= face_count ? cells_within(opening_of(setup, id)->bounds, grid) : grid.global_box();
  box.lower[axis_of(face)] = is_upper(face) ? grid.cells()[axis_of(face)] - 1 : 0;
  box.upper[axis_of(face)] = box.lower[axis_of(face)] + 1;
  return box;
}

/// Where a cell lies in its duct's section. Lengths are in cells.
struct SectionPlace {
  double distance;
  double depth;  ///< from 0 at the wall to 1 in the middle of the duct
};

/// A face or an opening, and the duct behind it. All of it follows from the shapes, so every rank
/// finds the same.
class EntryDuct {
 public:
  EntryDuct(const FlowSetup& setup, const Scene& scene, int id)
      : setup_(setup),
        grid_(setup.grid),
        scene_(scene),
        id_(id),
        face_(face_of_boundary(setup, id)),
        axis_(axis_of(face_)),
        inlet_(cells_at_boundary(setup, id)) {
    constexpr int most_across = 32;
    const auto pitch = [&](int axis) { return ceil_div(inlet_.extent(axis), most_across); };
    for (Index i = 0; i < inlet_.size(); ++i) {
      const Cell cell = inlet_.cell_at(i);
      const Cell place = cell - inlet_.lower;
      if (place[0] % pitch(0) == 0 && place[1] % pitch(1) == 0 && place[2] % pitch(2) == 0 &&
          id_at(cell, face_) == id_ && !scene.is_solid(cell))
        samples_.push_back(cell);
    }
  }

  const Boundary& boundary() const { return boundary_of(setup_, id_); }

  /// Whether the boundary's given velocity or flow rate points into the domain.
  bool blows_in(double time) const {
    if (boundary().kind != BoundaryKind::velocity) return false;
    if (const Opening* const own = opening(); own != nullptr && own->flow_rate)
      return (*own->flow_rate)({}, time) > 0;
    return (is_upper(face_) ? -1 : 1) * mean_of(boundary().velocity.at(axis_), time) > 0;
  }
  double pressure(double time) const { return mean_of(boundary().pressure, time); }

  void add_cells(std::vector<DuctCell>& cells) const {
    const int length = straight_length();
    Box own = inlet_;
    for (int axis = 0; axis < 3; ++axis) {
      if (axis == axis_) continue;
      own.lower[axis] = std::max(own.lower[axis], grid_.box().lower[axis]);
      own.upper[axis] = std::min(own.upper[axis], grid_.box().upper[axis]);
      if (length <= 0 || own.extent(axis) <= 0) return;
    }
    std::vector<std::optional<SectionPlace>> places(own.size());
#pragma omp parallel for schedule(dynamic, 64)
    for (Index i = 0; i < own.size(); ++i) places[i] = place_of(own.cell_at(i));
    const bool is_developed = !has_uniform_inflow(setup_, id_);
    for (Index i = 0; i < own.size(); ++i) {
      if (!places[i]) continue;
      const SectionPlace place = places[i].value_or(SectionPlace{});
      for (int run = 0; run < length; ++run) {
        const Cell cell = downstream(own.cell_at(i), run);
        // A turbulent layer grows by about a fiftieth of its run (Schlichting's 0.37 Re^-1/5).
        const double depth =
            std::max(place.depth, is_developed ? 0 : place.distance * 50 / (run + 1));
        if (depth < 1.5 && grid_.box().contains(cell))
          cells.push_back({cell, static_cast<float>(place.distance), outer_share(depth)});
      }
    }
  }

 private:
  /// Reichardt's eddy viscosity of a pipe (Z. Angew. Math. Mech. 31, 1951), over that of the
  /// logarithmic layer. Beyond a growing layer's edge the viscosity falls to zero.
  static float outer_share(double depth) {
    const double radius = 1 - depth;
    return static_cast<float>(depth <= 1 ? (1 + radius) * (1 + 2 * radius * radius) / 6
                                         : (1.5 - depth) / 3);
  }

  const Opening* opening() const {
    return id_ < face_count ? nullptr : &setup_.openings[id_ - id_of_opening(setup_, 0)];
  }
  double mean_of(const Formula& formula, double time) const {
    double mean = 0;
    for (const Cell& cell : samples_)
      mean += formula(grid_.position(cell), time) / static_cast<double>(samples_.size());
    return mean;
  }
  Cell downstream(Cell cell, int run) const {
    cell[axis_] += is_upper(face_) ? -run : run;
    return cell;
  }
  int id_at(const Cell& cell, int face) const {
    const std::optional<int> covering = opening_at(setup_, cell, face_bit(face));
    return covering ? id_of_opening(setup_, *covering) : face;
  }

  struct Sight {
    double length;
    int id;  ///< of the boundary; -1 for a periodic face
  };
  Sight look(const Cell& cell, int face) const {
    const int axis = axis_of(face);
    const double to_face =
        is_upper(face) ? grid_.cells()[axis] - cell[axis] - 0.5 : cell[axis] + 0.5;
    Vec3 end = grid_.position(cell);
    // A pipe that ends flush with the face does not count as a hit.
    end[axis] += (is_upper(face) ? 1 : -1) * (to_face - 1e-3) * grid_.spacing();
    if (const std::optional<Hit> hit = scene_.first_hit(grid_.position(cell), end))
      return {hit->fraction * to_face, id_of_body(hit->solid)};
    return {to_face, grid_.is_periodic(axis) ? -1 : id_at(cell, face)};
  }
  bool is_duct_wall(int id) const {
    return id >= 0 && id < id_of_opening(setup_, 0) && has_wall_model(setup_, id) &&
           is_zero(wall_velocity(setup_, id));
  }
  bool is_mirror(int id) const {
    return id >= 0 && id < face_count && setup_.boundaries[id].kind == BoundaryKind::slip;
  }

  /// Empty unless the inlet's cell lies between modelled walls, and the inlet reaches to them.
  /// The distances along the two axes are combined in the way that is exact for a plane wall.
  std::optional<SectionPlace> place_of(const Cell& cell) const {
    if (id_at(cell, face_) != id_ || scene_.is_solid(cell)) return std::nullopt;
    double weights = 0;
    double depths = 0;
    for (int axis = 0; axis < grid_.dimensions(); ++axis) {
      if (axis == axis_) continue;
      std::array sights{look(cell, face_of(axis, false)), look(cell, face_of(axis, true))};
      Cell low = cell;
      Cell high = cell;
      low[axis] -= std::max(static_cast<int>(sights[0].length) - 1, 0);
      high[axis] += std::max(static_cast<int>(sights[1].length) - 1, 0);
      if (id_at(low, face_) != id_ || id_at(high, face_) != id_) return std::nullopt;
      const double chord = sights[0].length + sights[1].length;
      if (is_mirror(sights[0].id) ||
          (!is_mirror(sights[1].id) && sights[1].length < sights[0].length))
        std::swap(sights[0], sights[1]);
      if (!is_duct_wall(sights[0].id) || !(is_duct_wall(sights[1].id) || is_mirror(sights[1].id)))
        continue;
      const double weight = 1 / std::max(sights[0].length * sights[0].length, 1e-6);
      weights += weight;
      depths += weight * sights[0].length / (is_mirror(sights[1].id) ? chord : chord / 2);
    }
    if (weights == 0) return std::nullopt;
    return SectionPlace{1 / std::sqrt(weights), depths / weights};
  }

  /// The cells to one width before the first obstacle or change of section, which makes eddies of
  /// its own. With neither, the duct runs through the domain.
  int straight_length() const {
    std::vector<Cell> inside;
    double width = 0;
    int length = grid_.cells()[axis_];
    for (const Cell& cell : samples_) {
      const std::optional<SectionPlace> place = place_of(cell);
      // A line along a faceted wall may graze it.
      if (!place || place->distance < 1) continue;
      inside.push_back(cell);
      width = std::max(width, 2 * place->distance);
      const Sight ahead = look(cell, face_of(axis_, !is_upper(face_)));
      const bool is_open = (ahead.id < face_count || ahead.id >= id_of_opening(setup_, 0)) &&
                           boundary_of(setup_, ahead.id).is_open();
      if (!is_open) length = std::min(length, static_cast<int>(ahead.length));
    }
    if (inside.empty()) return 0;
    const std::size_t stride = inside.size() / 64 + 1;
    for (std::size_t i = 0; i < inside.size(); i += stride) {
      for (int face = 0; face < 2 * grid_.dimensions(); ++face) {
        if (axis_of(face) == axis_) continue;
        const Sight first = look(inside[i], face);
        for (int run = 2; run < length; run += 2) {
          const Sight sight = look(downstream(inside[i], run), face);
          if (std::abs(sight.length - first.length) > 1 + width / 10 ||
              is_duct_wall(sight.id) != is_duct_wall(first.id))
            length = run;
        }
      }
    }
    return length == grid_.cells()[axis_] ? length : length - static_cast<int>(width);
  }

  const FlowSetup& setup_;
  const Grid& grid_;
  const Scene& scene_;
  int id_;
  int face_;
  int axis_;
  Box inlet_;
  std::vector<Cell> samples_;  ///< fluid cells spread over the inlet
};

/// Fluid enters at a pressure boundary if another has a lower pressure, or if nothing else can
/// feed the flow.
bool may_feed(const EntryDuct& duct, const std::vector<EntryDuct>& all, double time) {
  if (!duct.boundary().sets_pressure()) return !duct.boundary().turbulence && duct.blows_in(time);
  bool is_fed_elsewhere = false;
  for (const EntryDuct& other : all) {
    is_fed_elsewhere |= other.blows_in(time);
    if (!other.boundary().sets_pressure()) continue;
    const double excess = duct.pressure(time) - other.pressure(time);
    const double round_off = 1e-12 * std::abs(duct.pressure(time));
    if (excess > round_off) return true;
    is_fed_elsewhere |= excess < -round_off;
  }
  return !is_fed_elsewhere;
}

std::vector<DuctCell> cells_in_ducts(const FlowSetup& setup, const Scene& scene) {
  std::vector<EntryDuct> ducts;
  for (const int id : face_and_opening_ids(setup)) {
    if (has_wall_model(setup) && boundary_of(setup, id).is_open() && !is_disc(setup, id))
      ducts.emplace_back(setup, scene, id);
  }
  std::vector<DuctCell> cells;
  for (const EntryDuct& duct : ducts) {
    const auto feeds = [&](double time) { return may_feed(duct, ducts, time); };
    if (std::ranges::any_of(probing_times(setup), feeds)) duct.add_cells(cells);
  }
  const auto number = [&](const DuctCell& each) { return setup.grid.box().number_of(each.cell); };
  std::ranges::stable_sort(cells, {}, number);
  const auto repeats = std::ranges::unique(cells, {}, number);
  cells.erase(repeats.begin(), repeats.end());
  return cells;
}

}  // namespace

bool has_uniform_inflow(const FlowSetup& setup, int boundary_id) {
  const Boundary& boundary = boundary_of(setup, boundary_id);
  if (boundary.kind != BoundaryKind::velocity) return false;
  if (boundary_id >= face_count) {
    const Opening& opening = setup.openings[boundary_id - id_of_opening(setup, 0)];
    if (opening.flow_rate) return opening.has_uniform_profile();
  }
  const Formula& across = boundary.velocity.at(axis_of(face_of_boundary(setup, boundary_id)));
  return !across.is_zero() && !across.varies_in_space();
}

std::vector<DuctCell> entry_duct_cells(const FlowSetup& setup, const Scene& scene) {
  std::vector<DuctCell> cells;
  if (!is_nested(setup)) {
    cells = cells_in_ducts(setup, scene);
  } else if (has_wall_model(setup)) {
    // A duct reaches beyond the box, so it is traced on a grid of this level across the domain.
    FlowSetup whole = whole_flow(setup);
    const Grid coarsest = whole.grid;
    const Cell counts = (1 << setup.nesting.level) * coarsest.cells();
    const Cell& offset = setup.nesting.offset;
    whole.grid = Grid({counts.entries, counts.entries + coarsest.dimensions()}, coarsest.periodic(),
                      setup.grid.spacing(), coarsest.origin())
                     .part({setup.grid.box().lower + offset, setup.grid.box().upper + offset});
    cells = cells_in_ducts(whole, Scene(whole.grid.part({{}, {1, 1, 1}}), solids_of(whole)));
    for (DuctCell& each : cells) each.cell -= offset;
  }
  std::erase_if(cells, [&](const DuctCell& each) { return scene.solid_cells()(each.cell); });
  return cells;
}

}  // namespace millrace::lbm::detail
