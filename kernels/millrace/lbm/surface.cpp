#include <algorithm>
#include <millrace/domain/surface_net.hpp>
#include <millrace/field/decomposition.hpp>
#include <millrace/geometry/least_squares.hpp>
#include <millrace/lbm/surface.hpp>
#include <millrace/lbm/wall_model/wall_geometry.hpp>
#include <millrace/lbm/wall_model/wall_law.hpp>
#include <unordered_map>

namespace millrace::lbm {
namespace {

using millrace::detail::add_terms;
using millrace::detail::Column;
using millrace::detail::first_coefficient;

/// The weights that give the coefficient of the term `first` in a weighted least-squares fit. The
/// fit includes the polynomial terms of `degree` if the cells determine them. All weights are zero
/// if the cells do not even determine `first`.
Column least_squares_weights(const Column& first, const std::vector<Vec3>& offsets, int degree,
                             const Column& distance_weights) {
  constexpr double max_noise_gain = 10;
  std::vector<Column> terms{first};
  add_terms(terms, offsets, degree);
  Column weights = first_coefficient(terms, distance_weights, max_noise_gain);
  if (weights.empty()) weights = first_coefficient({first}, distance_weights, 10 * max_noise_gain);
  weights.resize(first.size());
  return weights;
}

int surface_boundary_id(const FlowPlan& plan, const std::string& name) {
  const std::vector<std::string> choices = Surface::choices(whole_of(plan.setup()));
  if (std::ranges::count(choices, name) == 0) {
    throw InputError("output.surfaces",
                     "\"" + name + "\" is no body or wall face. " + suggest(name, choices));
  }
  const std::vector<std::string> names = plan.boundary_names();
  return static_cast<int>(std::ranges::find(names, name) - names.begin());
}

}  // namespace

std::vector<std::string> Surface::choices(const DomainSetup& setup) {
  std::vector<std::string> names;
  names.reserve(setup.bodies.size() + face_count);
  for (const Body& body : setup.bodies) names.push_back(body.name);
  for (const int face : bounded_faces(setup.grid)) {
    if (setup.boundaries[face].kind == BoundaryKind::wall) names.push_back(face_name(face));
  }
  return names;
}

Surface::Surface(const FlowPlan& plan, const std::string& name)
    : plan_(plan), name_(name), boundary_id_(surface_boundary_id(plan, name)) {
  const Grid& grid = plan.grid();
  std::vector<WallPatch> patches = patches_of(plan, {boundary_id_});
  if (!ranks_of(grid).is_first()) patches.clear();
  facets_ = facets_of(plan, patches);
  fits_.resize(patches.size());
  std::vector<std::vector<Cell>> cells(patches.size());
#pragma omp parallel for schedule(dynamic, 64)
  for (Index i = 0; i < std::ssize(patches); ++i) fits_[i] = fit_at(patches[i], cells[i]);
  std::unordered_map<Index, int> cell_numbers;
  for (std::size_t i = 0; i < fits_.size(); ++i) {
    for (Weights& weights : fits_[i].weights) {
      const Cell& cell = cells[i][weights.cell];
      const auto [found, is_new] =
          cell_numbers.try_emplace(grid.global_box().number_of(cell), cells_.size());
      if (is_new) cells_.push_back(cell);
      weights.cell = found->second;
    }
  }
  cells_ = ranks_of(grid).from_first(std::move(cells_));
}

Surface::Fit Surface::fit_at(const WallPatch& patch, std::vector<Cell>& cells) const {
  const Grid& grid = plan_.setup().grid;
  Fit result{patch.point, plan_.normal_at(patch)};
  // The fit uses a block of 3 x 3 (x 3) cells, shifted along the normal into the fluid.
  const Cell middle = patch.cell + convert<int, 3>(1.99 * result.normal);
  const Box block = Box{middle, middle + Cell{1, 1, 1}}.grown(along_axes(grid, 1));
  std::vector<Vec3> offsets;
  Column wall_distances;
  Column distance_weights;
  for (Index i = 0; i < block.size(); ++i) {
    const Cell cell = block.cell_at(i);
    const bool is_hidden = cell != patch.cell &&
                           plan_.scene().first_hit(grid.position(patch.cell), grid.position(cell));
    if (is_hidden || !grid.global_box().contains(grid.wrap(cell))) continue;
    cells.push_back(grid.wrap(cell));
    const Vec3& offset = offsets.emplace_back(convert<double, 3>(cell - patch.cell) -
                                              patch.fraction * patch.outward());
    wall_distances.push_back(dot(offset, result.normal));
    distance_weights.push_back(1 / std::sqrt(1 + dot(offset, offset)));
  }
  // By the no-slip condition the velocity relative to the wall vanishes on it, so its fit has no
  // constant term and no tangential gradient.
  const Column gradient = least_squares_weights(wall_distances, offsets, 2, distance_weights);
  const Column pressure =
      least_squares_weights(Column(cells.size(), 1), offsets, 1, distance_weights);
  for (int i = 0; i < std::ssize(cells); ++i) {
    result.weights.push_back({i, static_cast<float>(pressure[i]), static_cast<float>(gradient[i])});
    result.weighted_offset += gradient[i] * offsets[i];
  }
  if (has_wall_model(plan_.setup(), boundary_id_)) add_wall_model(patch, result, cells);
  return result;
}

void Surface::add_wall_model(const WallPatch& patch, Fit& fit, std::vector<Cell>& cells) const {
  const WallGeometry geometry(plan_);
  const WallPlane plane =
      geometry.plane_at(patch.cell, boundary_id_, convert<int, 3>(patch.outward()), patch.fraction);
  const WallStencil stencil = geometry.stencil_at(patch.cell, plane);
  fit.normal = plane.normal;
  fit.outer_height = stencil.height;
  if (boundary_id_ >= face_count) fit.bend = geometry.bend_at(patch.cell, plane, stencil.height);
  for (std::size_t i = 0; i < stencil.cells.size(); ++i) {
    if (stencil.weights[i] == 0) continue;
    fit.weights.push_back(
        {.cell = static_cast<int>(cells.size()), .outer = static_cast<float>(stencil.weights[i])});
    cells.push_back(stencil.cells[i]);
  }
}

Vec3 Surface::wall_velocity(const Vec3& point, double time) const {
  const FlowSetup& setup = plan_.setup();
  return ramp_at(time, setup.ramp_time) *
         evaluate(millrace::wall_velocity(setup, boundary_id_), point, time);
}

Surface::Shear Surface::shear_at(const Fit& fit, const std::vector<FlowSample>& samples,
                                 double time, double viscosity) const {
  const FlowSetup& setup = plan_.setup();
  const double spacing = setup.grid.spacing();
  const Vec3 wall = wall_velocity(fit.point, time);
  const auto along_wall = [&](float Weights::* weight, Vec3 sum) {
    for (const Weights& weights : fit.weights)
      sum += static_cast<double>(weights.*weight) * (samples[weights.cell].velocity - wall);
    return sum - dot(sum, fit.normal) * fit.normal;
  };
  if (fit.outer_height > 0) {
    const double ratio = fit.bend.radius_ratio(fit.normal, WallPlane{fit.normal}.tangent(), wall);
    const Vec3 outer = along_wall(&Weights::outer, (1 - 1 / ratio) * wall);
    const double friction =
        wall_layer(norm(outer), fit.outer_height * spacing, setup.viscosity).friction_velocity;
    return {friction == 0 ? Vec3{} : setup.density * friction * friction / norm(outer) * outer,
            setup.viscosity};
  }
  // Rigid rotation with the wall is no shear, so its gradient is subtracted. A finite difference of
  // the wall's velocity gives that gradient.
  const Vec3 small_step = 1e-3 * spacing * fit.weighted_offset;
  const Vec3 rotation = 1e3 * (wall_velocity(fit.point + small_step, time) - wall);
  const Vec3 per_cell = along_wall(&Weights::gradient, -1.0 * rotation);
  if (setup.shear_viscosity) viscosity = viscosity_at(setup, norm(per_cell) / spacing);
  return {setup.density * viscosity / spacing * per_cell, viscosity};
}

std::vector<FacetArray> Surface::values(const std::vector<FlowSample>& samples, double time,
                                        const std::vector<double>& viscosities) const {
  if (samples.size() != cells_.size())
    throw InputError("a surface needs a sample of each of its cells.");
  const FlowSetup& setup = plan_.setup();
  const double spacing = setup.grid.spacing();
  FacetArray pressure{"pressure", 1};
  FacetArray stress{"wall_shear_stress", 3};
  FacetArray y_plus{"y_plus", 1};
  for (const Fit& fit : fits_) {
    const double base = samples[fit.weights.front().cell].pressure;
    double above_base = 0;
    for (const Weights& weights : fit.weights)
      above_base += weights.pressure * (samples[weights.cell].pressure - base);
    // The viscosity's logarithm is extrapolated, so that the value at the wall stays positive.
    double log_viscosity = 0;
    for (const Weights& weights : fit.weights)
      log_viscosity +=
          viscosities.empty()
              ? 0
              : weights.pressure * std::log(viscosities[weights.cell] / setup.viscosity);
    const auto [shear, viscosity] =
        shear_at(fit, samples, time, setup.viscosity * std::exp(log_viscosity));
    pressure.values.push_back(base + above_base);
    stress.values.insert(stress.values.end(), shear.entries, shear.entries + 3);
    y_plus.values.push_back(std::sqrt(norm(shear) / setup.density) * spacing / 2 / viscosity);
  }
  return {pressure, stress, y_plus};
}

}  // namespace millrace::lbm
