#include <algorithm>
#include <millrace/field/decomposition.hpp>
#include <millrace/transport/solid_cells.hpp>
#include <numbers>
#include <numeric>
#include <set>

namespace millrace::transport::detail {
namespace {

/// Where a body ends beyond one side of its cell.
struct SolidSide {
  double fraction = 0.5;  ///< from the cell's centre, in cells
  double area = 1;        ///< the component of the surface's normal along the side's axis
  Vec3 point{};
};

/// The shapes of the cells at the surfaces of conducting bodies, in a rank's box and ghost layer.
class CutCells {
 public:
  CutCells(const Domain& domain, const BodyMaterials& materials)
      : grid_(domain.grid()), scene_(domain.scene()), materials_(materials) {
    const Box& box = scene_.solid_cells().box();
    for (Index i = 0; i < box.size(); ++i) {
      const Cell cell = box.cell_at(i);
      for (int side = 0; side < 2 * grid_.dimensions() && materials.at(cell) != nullptr; ++side) {
        if (ends_at(cell, side)) keys_.push_back(i * face_count + side);
      }
    }
    sides_.resize(keys_.size());
#pragma omp parallel for schedule(dynamic, 256)
    for (Index i = 0; i < std::ssize(keys_); ++i)
      sides_[i] =
          find_side(box.cell_at(keys_[i] / face_count), static_cast<int>(keys_[i] % face_count));
  }

  /// The cell beyond a side, unless a face of the domain or the end of the ghost layer is there.
  std::optional<Cell> beyond(const Cell& cell, int side) const {
    const Cell next = grid_.wrap_in_box(cell + step_through(side));
    const bool exists =
        scene_.solid_cells().box().contains(next) && grid_.global_box().contains(grid_.wrap(next));
    return exists ? std::optional(next) : std::nullopt;
  }

  SolidSide side_of(const Cell& cell, int side) const {
    if (!ends_at(cell, side)) return {0.5, 1, centre_of(cell) + 0.5 * span(side)};
    const Index key = scene_.solid_cells().box().number_of(cell) * face_count + side;
    return sides_[std::ranges::lower_bound(keys_, key) - keys_.begin()];
  }

  /// The product of the cell's widths along all axes but `skipped`.
  double extent(const Cell& cell, int skipped = -1) const {
    double product = 1;
    for (int axis = 0; axis < grid_.dimensions(); ++axis) {
      double width = 1;
      for (const bool upper : {false, true}) {
        if (axis == skipped) break;
        const SolidSide own = side_of(cell, face_of(axis, upper));
        width += (own.fraction - 0.5) * own.area * own.area;
      }
      product *= std::max(width, 0.01);
    }
    return product;
  }

  bool is_curved(const Cell& cell) const {
    for (int side = 0; side < 2 * grid_.dimensions(); ++side) {
      if (side_of(cell, side).area < 0.99) return true;
    }
    return false;
  }

 private:
  bool ends_at(const Cell& cell, int side) const {
    const std::optional<Cell> next = beyond(cell, side);
    return next && materials_.body_at(*next) != materials_.body_at(cell);
  }
  Vec3 centre_of(const Cell& cell) const { return grid_.position(grid_.wrap(cell)); }
  Vec3 span(int side) const { return grid_.spacing() * convert<double, 3>(step_through(side)); }

  /// Between two bodies, the surface is that of the one which is listed first.
  SolidSide find_side(const Cell& cell, int side) const {
    const Cell next = beyond(cell, side).value_or(cell);
    const int other = materials_.body_at(next);
    const bool is_other = other >= 0 && other < materials_.body_at(cell);
    const Vec3 start = centre_of(is_other ? next : cell);
    const Vec3 way = span(is_other ? side ^ 1 : side);
    const double exit =
        scene_.exit_from(is_other ? other : materials_.body_at(cell), start, start + way)
            .value_or(0.5);
    const Hit hit = scene_.nearest(start + exit * way);
    const Vec3 normal = scene_.normal(hit.solid, hit.point, 1 / grid_.spacing() * way);
    return {is_other ? 1 - exit : exit, std::abs(normal[axis_of(side)]), hit.point};
  }

  const Grid& grid_;
  const Scene& scene_;
  const BodyMaterials& materials_;
  std::vector<Index> keys_;  ///< the cell's number and the side, in ascending order
  std::vector<SolidSide> sides_;
};

/// A fluid cell's patch on a solid cell.
struct FluidExchange {
  Index cell;  ///< the solid one's number in the global box
  int side;
  int slot;
  double conductance;
  double highest_conductance;  ///< that a wall model could give it
};

std::vector<FluidExchange> assign_slots(const ScalarSetup& scalar, const Domain& domain,
                                        std::vector<ScalarPatch>& patches, SolidCells& solids) {
  const Grid& grid = domain.grid();
  const double diffusivity = scalar.diffusivity / domain.units().viscosity();
  // The fluid takes this flux implicitly, so in a substep it takes no more than it can hold.
  const double limit = substeps(scalar, domain.setup());
  std::vector<FluidExchange> own;
  std::vector<FluidExchange> sent;
  for (ScalarPatch& patch : patches) {
    if (patch.role != PatchRole::solid_cell) continue;
    const Cell solid = grid.wrap(patch.partner);
    std::vector<FluidExchange>& list = grid.box().contains(solid) ? own : sent;
    patch.slot = static_cast<int>(list.size());
    list.push_back({grid.global_box().number_of(solid), patch.side, patch.slot,
                    diffusivity * patch.weight,
                    diffusivity > 0 ? std::min(diffusivity / patch.outer_resistance, limit) : 0});
  }
  const Ranks ranks = ranks_of(grid);
  const std::vector<Index> counts = ranks.join(std::vector<Index>{std::ssize(sent)});
  const Index first =
      std::accumulate(counts.begin(), counts.begin() + ranks.rank(), std::ssize(own));
  solids.sent = {first, first + std::ssize(sent)};
  for (ScalarPatch& patch : patches) {
    if (patch.role == PatchRole::solid_cell && !grid.box().contains(grid.wrap(patch.partner)))
      patch.slot += static_cast<int>(first);
  }
  solids.shared = {std::ssize(own), std::ssize(own)};
  for (FluidExchange each : ranks.join(sent)) {
    each.slot = static_cast<int>(solids.shared.end++);
    if (grid.box().contains(grid.global_box().cell_at(each.cell))) own.push_back(each);
  }
  std::ranges::sort(own, {},
                    [](const FluidExchange& each) { return std::pair(each.cell, each.side); });
  return own;
}

/// Sums over a body's cells.
struct BodySums {
  double cells = 0;
  double stiffness = 0;  ///< all conductances
  double to_others = 0;  ///< those to other conducting bodies
  double to_outside = 0;
  double volume = 0;
  double curved_cells = 0;

  BodySums operator+(const BodySums& other) const {
    return {cells + other.cells,         stiffness + other.stiffness,
            to_others + other.to_others, to_outside + other.to_outside,
            volume + other.volume,       curved_cells + other.curved_cells};
  }
};

/// A steady state is sought by the heavy-ball method (Polyak, USSR Comput. Math. Math. Phys. 4,
/// 1964), which needs the square root of the steps that plain relaxation would. Its momentum damps
/// the slowest mode critically: a body that warms as a whole, or heat that spreads along it.
double momentum_for(const std::vector<BodySums>& bodies, const Grid& grid) {
  const double across = std::numbers::pi / 2 / std::ranges::max(grid.cells().entries);
  double slowest = across * across / (2 * grid.dimensions());
  BodySums all = std::accumulate(bodies.begin(), bodies.end(), BodySums{});
  if (all.to_outside > 0) slowest = std::min(slowest, all.to_outside / all.stiffness);
  for (const BodySums& body : bodies) {
    if (body.to_outside + body.to_others > 0)
      slowest = std::min(slowest, (body.to_outside + body.to_others) / body.stiffness);
  }
  // It is rounded, so that the order of the ranks' sums does not matter.
  return 1 - std::exp2(std::round(4 * std::log2(std::min(2.7 * std::sqrt(slowest), 0.5))) / 4);
}

void require_cells_for_sources(const ScalarSetup& scalar, const DomainSetup& setup,
                               const std::vector<BodySums>& sums) {
  for (std::size_t body = 0; body < sums.size(); ++body) {
    const std::string& name = setup.bodies[body].name;
    if (!scalar.inside.contains(name) || sums[body].cells > 0 ||
        scalar.inside.at(name).source.is_zero())
      continue;
    throw InputError(
        "field." + scalar.name + ".inside." + name,
        "the body has no cell of its own for its source. Use smaller cells, or list it "
        "before the bodies that overlap it.");
  }
}

/// The share of a cell that a body covers, and no body that is listed before it.
double covered_share(const Scene& scene, int body, const Cell& cell) {
  const Grid& grid = scene.grid();
  const Box parts{{}, {6, 6, grid.dimensions() == 3 ? 6 : 1}};
  const double pitch = grid.spacing() / 6;
  double sum = 0;
  for (Index i = 0; i < parts.size(); ++i) {
    Vec3 point = grid.position(cell);
    for (int axis = 0; axis < grid.dimensions(); ++axis)
      point[axis] += (parts.cell_at(i)[axis] - 2.5) * pitch;
    const int first = scene.first_covering(point);
    if (first < 0 || first >= body)
      sum += std::clamp(0.5 - scene.distance_to(body, point) / pitch, 0.0, 1.0);
  }
  return sum / static_cast<double>(parts.size());
}

/// The cells of a small curved body miss its volume by several per cent, and so its source and its
/// capacity. This scales them to the volume of its shape.
void meet_true_volumes(const Domain& domain, const BodyMaterials& materials,
                       const std::vector<BodySums>& sums, std::vector<SolidVolume>& volumes) {
  constexpr double small_body_cells = 4000;
  const Grid& grid = domain.grid();
  const Box& stored = domain.scene().solid_cells().box();
  const Box around = Box{{}, {1, 1, 1}}.grown(along_axes(grid, 1));
  std::set<std::pair<int, Index>> in_reach;  // a body, and the number of one of this rank's cells
  for (Index i = 0; i < stored.size(); ++i) {
    const Cell cell = stored.cell_at(i);
    const int body = materials.at(cell) != nullptr ? materials.body_at(cell) : -1;
    if (body < 0 || sums[body].cells > small_body_cells || sums[body].curved_cells == 0) continue;
    for (Index k = 0; k < around.size(); ++k) {
      const Cell next = grid.wrap_in_box(cell + around.cell_at(k));
      if (grid.box().contains(next)) in_reach.emplace(body, grid.box().number_of(next));
    }
  }
  // The sums are integers, so that they are the same on any number of ranks.
  constexpr double parts_per_cell = 1 << 24;
  std::vector<Index> parts(sums.size());
  for (const auto& [body, number] : in_reach)
    parts[body] += std::llround(parts_per_cell *
                                covered_share(domain.scene(), body, grid.box().cell_at(number)));
  parts = ranks_of(grid).combine_each(parts, std::plus{});
  for (auto& [body, volume] : volumes) {
    const double whole = static_cast<double>(parts[body]) / parts_per_cell;
    if (whole > 0) volume *= static_cast<float>(whole / sums[body].volume);
  }
}

void set_capacities(const ScalarSetup& scalar, const DomainSetup& setup,
                    const BodyMaterials& materials, const std::vector<double>& stiffnesses,
                    SolidCells& solids) {
  const double substep = 1.0 / solid_substeps(scalar, setup) / substeps(scalar, setup);
  for (std::size_t i = 0; i < solids.cells.size(); ++i) {
    const double capacity =
        solids.volumes[i].volume * materials.at(solids.cells[i].cell)->capacity / scalar.capacity;
    // A sliver of a cell gets the least capacity with which a substep stays bounded.
    solids.cells[i].inverse_capacity = scalar.seeks_steady_state
                                           ? 0.9 * (1 + solids.momentum) / stiffnesses[i]
                                           : 1 / std::max(capacity, substep * stiffnesses[i]);
  }
}

}  // namespace

SolidCells::SolidCells(const ScalarSetup& scalar, const Domain& domain,
                       const BodyMaterials& materials, std::vector<ScalarPatch>& fluid_patches) {
  const Grid& grid = domain.grid();
  const DomainSetup& setup = domain.setup();
  const CutCells cut(domain, materials);
  const std::vector<Condition> conditions = conditions_by_id(scalar, domain);
  const std::vector<FluidExchange> with_fluid = assign_slots(scalar, domain, fluid_patches, *this);
  const double per_conductivity = 1 / (scalar.capacity * domain.units().viscosity());
  std::vector<BodySums> sums(setup.bodies.size());
  std::vector<double> stiffnesses;
  areas.resize(conditions.size());

  // Returns the side's conductance.
  const auto add_side = [&](const Cell& cell, int side, BodySums& sum) {
    const double conductivity = materials.at(cell)->conductivity;
    const std::optional<Cell> next = cut.beyond(cell, side);
    const SolidSide own = cut.side_of(cell, side);
    const int axis = axis_of(side);
    if (const Material* const other = next ? materials.at(*next) : nullptr) {
      const double fraction = std::clamp(own.fraction, 0.05, 0.95);
      const bool is_same = other == materials.at(cell);
      const double near = cut.extent(cell, axis);
      const double far = cut.extent(*next, axis);
      const double conductance = per_conductivity *
                                 (is_same ? (near + far) / 2 : std::min(near, far)) /
                                 (fraction / conductivity + (1 - fraction) / other->conductivity);
      sum.to_others += is_same ? 0 : conductance;
      return cells.back().conductances[side] = conductance;
    }
    if (next && materials.body_at(*next) < 0) return 0.0;
    // The condition on an inlet or an outlet is that of the fluid which passes it.
    const int id = next ? id_of_body(materials.body_at(*next)) : side;
    if (is_open(setup, id) || !conditions[id].has_effect()) return 0.0;
    const double section = next ? 1 : cut.extent(cell, axis);
    const PatchMedium medium{conductivity, grid.spacing(),
                             setup.time_step / grid.spacing() / scalar.capacity, 0.1};
    ScalarPatch& patch = patches.emplace_back(
        make_patch({cell, side, id, own.fraction, own.point}, own.area, conditions[id], medium));
    patch.weight *= section;
    areas[id] += section * own.area;
    first_amounts.push_back(first_amount(patch, conditions[id], scalar, domain));
    patch_conductances.push_back(
        patch.fixes_value() ? per_conductivity * conductivity * patch.weight : 0);
    sum.to_outside += patch_conductances.back();
    return patch_conductances.back();
  };

  auto exchange = with_fluid.begin();
  for (Index i = 0; i < grid.box().size(); ++i) {
    const Cell cell = grid.box().cell_at(i);
    if (materials.at(cell) == nullptr) continue;
    BodySums& sum = sums[materials.body_at(cell)];
    cells.push_back(
        {cell, {}, 0, static_cast<int>(exchanges.size()), static_cast<int>(patches.size())});
    volumes.push_back({materials.body_at(cell), static_cast<float>(cut.extent(cell))});
    double& stiffness = stiffnesses.emplace_back(1e-30);
    for (int side = 0; side < 2 * grid.dimensions(); ++side) stiffness += add_side(cell, side, sum);
    for (; exchange != with_fluid.end() && exchange->cell == grid.global_box().number_of(cell);
         ++exchange) {
      exchanges.push_back(exchange->slot);
      stiffness += exchange->highest_conductance;
      // The boundary layer beyond the first fluid cell adds several times that cell's resistance.
      sum.to_outside += std::min(exchange->conductance,
                                 2 * scalar.diffusivity * scalar.capacity * per_conductivity) /
                        8;
    }
    sum.stiffness += stiffness;
    ++sum.cells;
    sum.volume += volumes.back().volume;
    sum.curved_cells += cut.is_curved(cell) ? 1 : 0;
  }
  const Ranks ranks = ranks_of(grid);
  areas = ranks.combine_each(areas, std::plus{});
  sums = ranks.combine_each(sums, std::plus{});
  require_cells_for_sources(scalar, setup, sums);
  meet_true_volumes(domain, materials, sums, volumes);
  if (scalar.seeks_steady_state) momentum = momentum_for(sums, grid);
  set_capacities(scalar, setup, materials, stiffnesses, *this);
  cells.push_back(
      {{}, {}, 0, static_cast<int>(exchanges.size()), static_cast<int>(patches.size())});
}

}  // namespace millrace::transport::detail
