#include <algorithm>
#include <bit>
#include <millrace/algorithm/atomic.hpp>
#include <millrace/algorithm/reduce.hpp>
#include <millrace/domain/rank_sums.hpp>
#include <millrace/field/decomposition.hpp>
#include <millrace/lbm/wall_model/wall_law.hpp>
#include <millrace/lbm/wall_model/wall_model.hpp>

namespace millrace::lbm::detail {
namespace {

constexpr Index modelled_cells_per_group = 256;

template <class Real>
struct EvaluateWallVelocity {
  const WallPoint* points;
  const formula::Program* programs;
  double ramp_time;
  double lattice_unit;
  StepClock clock;
  Vec<Real, 3>* velocities;

  MILLRACE_FN void operator()(Index i) const {
    const double time = clock.time(0);
    const double factor = ramp_at(time, ramp_time) / lattice_unit;
    for (int axis = 0; axis < 3; ++axis) {
      const formula::Program& program =
          programs[points[i].boundary_id * formulas_per_boundary + axis];
      velocities[i][axis] =
          static_cast<Real>(factor * formula::evaluate(program, {points[i].point, time}));
    }
  }
};

/// What both of the model's kernels read and write.
template <class Real>
struct NearWallFlow {
  const Vec<Real, 3>* velocities;
  const Vec<Real, 3>* wall_velocities;
  Real viscosity;
  WallViscosityRef<Real> eddy_viscosity;

  MILLRACE_FN Vec<Real, 3> relative_to_wall(const Vec<Real, 3>& velocity, Index foot) const {
    return wall_velocities != nullptr && foot >= 0 ? velocity - wall_velocities[foot] : velocity;
  }
};

/// Updates the cells at the walls, and sums the mass that their slips would lose.
template <class Real>
struct UpdateSlips {
  NearWallFlow<Real> flow;
  const ModelledCell<Real>* cells;
  Index count;
  WallState<Real>* states;
  Vec<Real, 3>* slips;
  Index* leak;
  Real per_leak_unit;
  Real wall_speed_factor;

  MILLRACE_FN Range range(Index group) const {
    return {group * modelled_cells_per_group,
            smaller((group + 1) * modelled_cells_per_group, count)};
  }
  MILLRACE_FN void store(Index, const Vec<Index, 2>& total) const {
    atomic_combine(Sum<Index>{}, leak, total[0]);
    atomic_combine(Sum<Index>{}, leak + 1, total[1]);
  }

  MILLRACE_FN Vec<Index, 2> value(Index i) const {
    const ModelledCell<Real> own = cells[i];
    Vec<Real, 3> outer{};
    MILLRACE_UNROLL
    for (int corner = 0; corner < 8; ++corner) {
      if (own.weights[corner] != 0)
        outer += own.weights[corner] * flow.velocities[own.samples[corner]];
    }
    Vec<Real, 3> spin{};
    if (flow.wall_velocities != nullptr) {
      const Vec<Real, 3> wall = flow.wall_velocities[i];
      const Vec<Real, 3> at_sample =
          1 / own.bend.radius_ratio(own.normal, own.tangent, wall) * wall;
      outer -= at_sample;
      spin = at_sample - wall;
    }
    outer -= dot(outer, own.normal) * own.normal;
    const Real speed = FastMath::sqrt(dot(outer, outer));
    const Vec<Real, 3> heading = (speed > 0 ? 1 / speed : 0) * outer;

    const WallLayer<Real> layer = wall_layer(speed, own.height, flow.viscosity);
    const Real stress = layer.friction_velocity * layer.friction_velocity;
    const Real eddy_viscosity = larger(layer.eddy_viscosity, own.least_viscosity);
    const Real slope = stress / (flow.viscosity + eddy_viscosity);
    const Real shear_fall = own.slope_height * slope + own.gap_resistance * stress;
    const Real fall = fall_on_curved_wall(shear_fall, speed,
                                          own.bend.radius_ratio(own.normal, own.tangent, outer),
                                          std::abs(dot(spin, heading)));
    const Real share =
        eddy_viscosity > 0 ? wall_speed_factor * (1 - share_behind_edge(own, heading)) : 0;
    const Vec<Real, 3> slip = share * larger(speed - own.fall_factor * fall, Real(0)) * heading;

    slips[own.number] = slip;
    *flow.eddy_viscosity.find(own.cell) = eddy_viscosity;
    states[i] = {own.area, layer.friction_velocity, layer.eddy_viscosity, own.height, heading};
    return {to_fixed_point(dot(own.leak, slip)),
            to_fixed_point(own.slipping_area * dot(slip, slip))};
  }

 private:
  MILLRACE_FN Index to_fixed_point(Real mass) const {
    return mass > -1 && mass < 1 ? static_cast<Index>(mass * per_leak_unit) : 0;
  }

  /// Blends the two nearest sectors. A switch from one to the other would chatter.
  static MILLRACE_FN Real share_behind_edge(const ModelledCell<Real>& own,
                                            const Vec<Real, 3>& heading) {
    if (own.sectors_behind_edges == 0) return 0;
    const Real angle =
        std::atan2(dot(heading, cross(own.normal, own.tangent)), dot(heading, own.tangent));
    const Real place = angle * Real(sector_count / (2 * M_PI)) + sector_count;
    const auto sector = static_cast<unsigned>(place);
    const auto lower = static_cast<Real>(own.sectors_behind_edges >> sector % sector_count & 1U);
    const auto upper =
        static_cast<Real>(own.sectors_behind_edges >> (sector + 1) % sector_count & 1U);
    return lower + (place - static_cast<Real>(sector)) * (upper - lower);
  }
};

template <class Real>
struct UpdateOuterLayers {
  NearWallFlow<Real> flow;
  const SampledRay<Real>* rays;
  OuterLayer<Real>* layers;

  MILLRACE_FN void operator()(Index foot) const {
    layers[foot] = OuterLayer<Real>::of_ray(rays[foot].spacing, [&](int k) {
      const Vec<Real, 3> velocity =
          flow.relative_to_wall(flow.velocities[rays[foot].samples[k]], foot);
      return FastMath::sqrt(dot(velocity, velocity));
    });
  }
};

/// Updates the viscosity of the band's other cells, each from its own speed. One more item turns
/// the sums of UpdateSlips into the offset.
template <class Real>
struct UpdateBand {
  NearWallFlow<Real> flow;
  const Cell* cells;
  const BandCell* band;
  Index count;
  Index* leak;
  Real* slip_offset;
  const OuterLayer<Real>* outer_layers;  ///< for each foot; may be null

  MILLRACE_FN void operator()(Index i) const {
    if (i == count) {
      *slip_offset = static_cast<Real>(
          leak[1] > 0 ? static_cast<double>(leak[0]) / static_cast<double>(leak[1]) : 0);
      leak[0] = leak[1] = 0;
      return;
    }
    const BandCell own = band[i];
    if (own.height == 0) return;
    const Vec<Real, 3> velocity = flow.relative_to_wall(flow.velocities[i], own.foot);
    const Real speed = FastMath::sqrt(dot(velocity, velocity));
    const Real inner = wall_layer<Real>(speed, own.height, flow.viscosity).eddy_viscosity;
    const Real outer = outer_layers != nullptr && own.foot >= 0
                           ? outer_layers[own.foot].viscosity_at(own.height)
                           : 0;
    *flow.eddy_viscosity.find(cells[i]) = larger<Real>(inner * own.share, smaller(inner, outer));
  }
};

}  // namespace

template <class Real>
WallModel<Real>::WallModel(const FlowPlan& plan, const LinkSet& links, Device device)
    : plan_(plan),
      ranks_(ranks_of(plan.grid())),
      stored_box_(plan.grid().with_ghost_layer().box()),
      states_(device, std::ssize(plan.links().contacts)),
      formulas_(plan.boundary_formulas(), device),
      slips_(device, std::ssize(links.cells)),
      slip_offset_(device, 1),
      leak_(device, 2),
      // Each cell's leak is below 1, so this is the finest unit at which the sum does not overflow.
      leak_unit_(std::ldexp(1.0, static_cast<int>(std::bit_width(
                                     ranks_.combine(plan.links().contacts.size(), std::plus{}))) -
                                     62)) {
  const WallSites sites(plan);
  const WallBand band(plan, sites.feet());
  std::vector<Cell> foreign = sites.foreign_cells();
  for (const WallRay& ray : band.rays)
    std::ranges::copy_if(ray.cells, std::back_inserter(foreign),
                         [&](const Cell& cell) { return !plan.grid().box().contains(cell); });
  samples_ = std::make_unique<millrace::detail::CellSamples<Vec<Real, 3>>>(plan.grid(), band.cells,
                                                                           foreign, device);
  cells_ = Array<ModelledCell<Real>>(device, sites.cells<Real>(links, band, *samples_));
  make_band(band, device);
  make_wall_velocities(band.feet, device);
  std::vector<SampledRay<Real>> rays;
  for (const WallRay& ray : band.rays) {
    rays.push_back({static_cast<Real>(ray.spacing), {}});
    for (int k = 0; k < ray_samples; ++k)
      rays.back().samples[k] = band.sample_of(plan.grid(), ray.cells.at(k), *samples_);
  }
  rays_ = Array<SampledRay<Real>>(device, rays);
  outer_layers_ = Array<OuterLayer<Real>>(device, rays_.size());
}

template <class Real>
void WallModel<Real>::make_band(const WallBand& band, Device device) {
  const std::vector<WallContact>& contacts = plan_.links().contacts;
  std::vector<BandCell> cells = band.places;
  std::vector<Index> used_rows;
  auto contact = contacts.begin();
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (contact != contacts.end() && contact->cell == band.cells[i]) {
      cells[i].height = 0;
      ++contact;
    }
    const Index row = stored_box_.row_of(band.cells[i]);
    if (used_rows.empty() || used_rows.back() != row) used_rows.push_back(row);
  }
  band_ = Array<BandCell>(device, cells);
  const Index row_length = round_up(stored_box_.extent(0), 32);
  viscosities_ = Array<Real>(device, std::ssize(used_rows) * row_length);
  std::vector<Real*> rows(stored_box_.rows());
  for (Index i = 0; i < std::ssize(used_rows); ++i)
    rows[used_rows[i]] = viscosities_.data() + i * row_length;
  viscosity_rows_ = Array<Real*>(device, rows);
}

template <class Real>
void WallModel<Real>::make_wall_velocities(const std::vector<WallFoot>& feet, Device device) {
  const FlowSetup& setup = plan_.setup();
  bool slides = false;
  bool varies = setup.ramp_time > 0;
  for (const int id : wall_ids(setup)) {
    if (!has_wall_model(setup, id)) continue;
    slides |= !is_zero(wall_velocity(setup, id));
    varies |= varies_in_time(wall_velocity(setup, id));
  }
  if (!slides) return;
  std::vector<Vec<Real, 3>> velocities;
  std::vector<WallPoint> points;
  for (const WallFoot& foot : feet) {
    const Vec3 velocity = evaluate(wall_velocity(setup, foot.boundary_id), foot.point);
    velocities.push_back(convert<Real, 3>(1 / plan_.units().velocity() * velocity));
    if (varies) points.push_back({foot.point, foot.boundary_id});
  }
  wall_velocities_ = Array<Vec<Real, 3>>(device, velocities);
  wall_points_ = Array<WallPoint>(device, points);
}

template <class Real>
void WallModel<Real>::update(const Storage<Real>& storage, const StepClock& clock,
                             Real wall_speed_factor) {
  constexpr Index law_cost = 8;
  const Device device = storage.device();
  const Units& units = plan_.units();
  // Half of a step's force is in the momentum and not in the velocity, which is far below the error
  // of a law of the wall.
  samples_->read([&](const Array<Cell>& cells, Vec<Real, 3>* momenta) {
    storage.read_momenta(cells, momenta);
  });
  for_each(
      "lbm.wall_velocities", device, wall_points_.size(),
      EvaluateWallVelocity<Real>{wall_points_.data(), formulas_.programs(), plan_.setup().ramp_time,
                                 units.velocity(), clock, wall_velocities_.data()},
      4 * law_cost);
  const NearWallFlow<Real> flow{
      samples_->values(), wall_velocities_.size() > 0 ? wall_velocities_.data() : nullptr,
      static_cast<Real>(plan_.setup().viscosity / units.viscosity()), ref().viscosity};
  reduce_groups(
      "lbm.wall_slips", device, ceil_div(cells_.size(), modelled_cells_per_group),
      law_cost * modelled_cells_per_group, Sum<Vec<Index, 2>>{},
      UpdateSlips<Real>{flow, cells_.data(), cells_.size(), states_.data(), slips_.data(),
                        leak_.data(), static_cast<Real>(1 / leak_unit_), wall_speed_factor});
  millrace::detail::sum_over_ranks(ranks_, leak_);
  for_each("lbm.outer_layers", device, rays_.size(),
           UpdateOuterLayers<Real>{flow, rays_.data(), outer_layers_.data()}, law_cost);
  for_each(
      "lbm.wall_band", device, band_.size() + 1,
      UpdateBand<Real>{flow, samples_->own_cells().data(), band_.data(), band_.size(), leak_.data(),
                       slip_offset_.data(), rays_.size() > 0 ? outer_layers_.data() : nullptr},
      law_cost);
}

template class WallModel<float>;
template class WallModel<double>;

}  // namespace millrace::lbm::detail
