#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <millrace/core/error.hpp>
#include <millrace/lbm/moment_layout.hpp>
#include <millrace/lbm/setup.hpp>

namespace millrace::lbm {

using Names = std::vector<std::string>;

const Names& names_of(LatticeKind) {
  static const Names names{"D2Q9", "D3Q19", "D3Q27"};
  return names;
}

const Names& names_of(CollisionKind) {
  static const Names names{"regularized", "bgk", "trt", "recursive", "cumulant"};
  return names;
}

const Names& names_of(Precision) {
  static const Names names{"fp32", "fp64", "fp16"};
  return names;
}

const Names& names_of(StorageKind) {
  static const Names names{"auto", "populations", "moments", "sparse"};
  return names;
}

const Names& names_of(BoundaryKind) {
  static const Names names{"wall", "slip", "velocity", "pressure", "outflow"};
  return names;
}

std::vector<int> bounded_faces(const Grid& grid) {
  std::vector<int> faces;
  for (int face = 0; face < 2 * grid.dimensions(); ++face) {
    if (!grid.is_periodic(axis_of(face))) faces.push_back(face);
  }
  return faces;
}

bool absorbs(const Boundary& boundary) {
  return boundary.sponge > 0 && boundary.is_open() && !boundary.sets_velocity();
}

std::optional<int> opening_at(const FlowSetup& setup, const Cell& cell, unsigned faces) {
  for (int i = 0; i < std::ssize(setup.openings); ++i) {
    const Opening& opening = setup.openings[i];
    if ((faces & face_bit(opening.face)) != 0 &&
        opening.holds(setup.grid.position(cell), setup.grid.dimensions()))
      return i;
  }
  return std::nullopt;
}

int owner_of_opening(const FlowSetup& setup, int opening) {
  return face_count + static_cast<int>(setup.bodies.size()) + opening;
}

const Boundary& boundary_of(const FlowSetup& setup, int owner) {
  return owner < face_count ? setup.boundaries.at(owner)
                            : setup.openings.at(owner - owner_of_opening(setup, 0)).boundary;
}

int face_of_owner(const FlowSetup& setup, int owner) {
  return owner < face_count ? owner : setup.openings.at(owner - owner_of_opening(setup, 0)).face;
}

std::vector<int> owners_on_faces(const FlowSetup& setup) {
  std::vector<int> owners = bounded_faces(setup.grid);
  for (int i = 0; i < std::ssize(setup.openings); ++i) owners.push_back(owner_of_opening(setup, i));
  return owners;
}

double weight_of(LatticeKind lattice, int direction) {
  return std::array{D2Q9::weight(direction), D3Q19::weight(direction),
                    D3Q27::weight(direction)}[static_cast<std::size_t>(lattice)];
}

int population_count(LatticeKind lattice) {
  return std::array{9, 19, 27}[static_cast<std::size_t>(lattice)];
}

std::size_t value_bytes(Precision precision) {
  return std::array<std::size_t, 3>{4, 8, 2}[static_cast<std::size_t>(precision)];
}

bool is_regularized(const FlowSetup& setup) {
  return !setup.custom_collision.has_value() && (setup.collision == CollisionKind::regularized ||
                                                 setup.collision == CollisionKind::recursive);
}

int values_a_cell(const FlowSetup& setup) {
  return storage_of(setup) == StorageKind::moments
             ? detail::stored_moment_count(setup.grid.dimensions())
             : population_count(setup.lattice);
}

double time_step_for_tau(const FlowSetup& setup, double tau) {
  return (tau - 0.5) / 3 * setup.grid.spacing() * setup.grid.spacing() / setup.viscosity;
}

double time_step_for_velocity(const FlowSetup& setup, double velocity, double lattice_velocity) {
  return lattice_velocity * setup.grid.spacing() / velocity;
}

double default_lattice_velocity(const FlowSetup& setup, double velocity) {
  return std::min(0.05, time_step_for_tau(setup, 1) * velocity / setup.grid.spacing());
}

std::vector<Vec3> sample_positions(const Grid& grid, const Box& box) {
  const int most_an_axis = box.extent(2) > 1 ? 24 : 96;
  Box samples;
  for (int axis = 0; axis < 3; ++axis)
    samples.upper[axis] = std::min(box.extent(axis), most_an_axis);
  std::vector<Vec3> positions;
  for (Index i = 0; i < samples.size(); ++i) {
    Cell cell = box.lower;
    for (int axis = 0; axis < 3; ++axis) {
      cell[axis] += static_cast<int>((samples.cell_at(i)[axis] + 0.5) * box.extent(axis) /
                                     samples.extent(axis));
    }
    positions.push_back(grid.position(cell));
  }
  return positions;
}

std::optional<std::pair<double, double>> face_pressure_range(const FlowSetup& setup) {
  const Grid& grid = setup.grid;
  double lowest = unbounded;
  double highest = -unbounded;
  for (const int face : bounded_faces(grid)) {
    if (setup.boundaries[face].kind != BoundaryKind::pressure) continue;
    const int axis = axis_of(face);
    for (Vec3 point : sample_positions(grid, grid.global_box())) {
      point[axis] = grid.origin()[axis] + (is_upper(face) ? grid.length(axis) : 0);
      const double pressure = setup.boundaries[face].pressure(point);
      if (!std::isfinite(pressure)) continue;  // reported with the links
      lowest = std::min(lowest, pressure);
      highest = std::max(highest, pressure);
    }
  }
  for (const Opening& opening : setup.openings) {
    if (opening.boundary.kind != BoundaryKind::pressure) continue;
    Vec3 point = opening.bounds.center();
    const int axis = axis_of(opening.face);
    point[axis] = grid.origin()[axis] + (is_upper(opening.face) ? grid.length(axis) : 0);
    const double pressure = opening.boundary.pressure(point);
    lowest = std::isfinite(pressure) ? std::min(lowest, pressure) : lowest;
    highest = std::isfinite(pressure) ? std::max(highest, pressure) : highest;
  }
  return lowest > highest ? std::nullopt : std::optional(std::pair(lowest, highest));
}

double default_initial_pressure(const FlowSetup& setup) {
  const auto range = face_pressure_range(setup);
  return range ? std::clamp(0.0, range->first, range->second) : 0;
}

namespace {

void require_sound_turbulence(const FlowSetup& setup, int owner, const std::string& key) {
  const Boundary& boundary = boundary_of(setup, owner);
  const Grid& grid = setup.grid;
  if (!boundary.turbulence) return;
  const auto& [intensity, length, speed] = *boundary.turbulence;
  if (boundary.kind != BoundaryKind::velocity)
    throw InputError(key, "only the type velocity can have this. Remove it.");
  if (is_zero(boundary.velocity) &&
      (owner < face_count || !setup.openings[owner - owner_of_opening(setup, 0)].flow_rate))
    throw InputError(key, "nothing flows through here. Give a velocity, or remove this.");
  if (!intensity.varies_in_space() && !(intensity() >= 0 && intensity() <= 1))
    throw InputError(key + ".intensity",
                     "it is a share of the speed, from 0 to 1. For 5%, give 0.05.");
  if (intensity.varies_in_time()) throw InputError(key + ".intensity", "it cannot depend on t.");
  if (!(speed > 0 && speed < unbounded)) throw InputError(key + ".speed", "it must be above zero.");
  double longest = std::ranges::max(grid.cells().entries) * grid.spacing();
  for (int axis = 0; axis < 3; ++axis)
    longest = grid.is_periodic(axis) ? std::min(longest, grid.length(axis) / 3) : longest;
  if (length >= grid.spacing() && length <= longest) return;
  throw InputError(
      key + ".length",
      fmt::format("it is {:.6g}, and must be from a cell ({:.6g}) to {:.6g}: no longer than the "
                  "domain, or than a third of a periodic axis.",
                  length, grid.spacing(), longest));
}

void require_sound_boundaries(const FlowSetup& setup) {
  const std::vector<int> faces = bounded_faces(setup.grid);
  for (const int face : faces) {
    require_sound_turbulence(setup, face, "boundary." + face_name(face) + ".turbulence");
    const double thickness = setup.boundaries[face].sponge;
    const double length = setup.grid.length(axis_of(face));
    if (thickness >= 0 && thickness < length) continue;
    throw InputError(
        "boundary." + face_name(face) + ".sponge",
        fmt::format("it is {}. Give a thickness below the domain's {:.6g}.", thickness, length));
  }
  for (const Opening& opening : setup.openings) {
    const std::string key = "opening." + opening.name;
    require_sound_turbulence(
        setup, owner_of_opening(setup, static_cast<int>(&opening - setup.openings.data())),
        key + ".turbulence");
    if (std::ranges::count(faces, opening.face) == 0)
      throw InputError(key + ".face", "this face is periodic or absent. Choose another.");
    if (!opening.boundary.is_open() || opening.boundary.sponge != 0)
      throw InputError(key, "an opening is of type velocity, pressure or outflow, with no sponge.");
    if (opening.flow_rate &&
        (!opening.boundary.sets_velocity() || opening.flow_rate->varies_in_space()))
      throw InputError(key + ".flow_rate", "it needs the type velocity, and may depend on t only.");
  }
  if (!(setup.ramp_time >= 0)) throw InputError("run.ramp_time", "it cannot be negative.");
}

}  // namespace

void require_consistent(const FlowSetup& setup) {
  const int dimensions = setup.grid.dimensions();
  if (dimensions < 2) throw InputError("domain", "a flow needs two or three axes.");
  if (setup.grid.box() != setup.grid.global_box() && !setup.grid.is_distributed()) {
    throw InputError("domain", "a flow needs the whole grid or a distributed one, not a part.");
  }
  if ((setup.lattice == LatticeKind::d2q9) != (dimensions == 2)) {
    throw InputError("solver.lattice",
                     fmt::format("{} does not fit a {}-D domain. Use {}.", name_of(setup.lattice),
                                 dimensions, dimensions == 2 ? "D2Q9" : "D3Q19 or D3Q27"));
  }
  if (setup.collision == CollisionKind::cumulant && setup.lattice == LatticeKind::d3q19)
    throw InputError("solver.lattice", "the cumulant collision needs D3Q27 in 3-D. Use that.");
  if (!(setup.smagorinsky >= 0 && setup.smagorinsky <= 1)) {
    throw InputError("solver.smagorinsky",
                     "it must lie between 0 and 1. Usual values are 0.1 to 0.17.");
  }
  require_sound_boundaries(setup);
  if (setup.storage == StorageKind::moments && !is_regularized(setup)) {
    throw InputError(
        "solver.storage",
        fmt::format("moments cannot hold the state of the {} collision. Use \"auto\", or "
                    "the regularized or the recursive collision.",
                    setup.custom_collision.has_value() ? "custom" : name_of(setup.collision)));
  }
  const auto require_positive = [](const char* key, double value) {
    if (std::isnormal(value) && value > 0) return;
    throw InputError(key, fmt::format("it comes to {}. It must be finite and above zero.", value));
  };
  require_positive("fluid.kinematic_viscosity", setup.viscosity);
  require_positive("fluid.density", setup.density);
  require_positive("solver.time_step", setup.time_step);
  if (std::ranges::any_of(setup.acceleration, &Formula::varies_in_space)) {
    throw InputError("fluid.acceleration", "it may depend on t only. Use cell_acceleration.");
  }
  if (!std::isfinite(norm(evaluate(setup.acceleration)))) {
    throw InputError("fluid.acceleration", "it is not finite at t = 0. Mend the formula.");
  }
}

}  // namespace millrace::lbm
