// Interpolates the velocity of the carrier fluid at the particles. Samplers read a copy of this
// rank's block, whose ghost cells come from the neighbouring ranks or mirror the domain's faces.
#pragma once

#include <millrace/core/launch.hpp>
#include <millrace/domain/boundary_values.hpp>
#include <millrace/field/ghost_exchange.hpp>
#include <millrace/lbm/flow.hpp>
#include <millrace/particles/side_fluxes.hpp>
#include <millrace/particles/walls.hpp>
#include <millrace/sample/sampler.hpp>

namespace millrace::particles::detail {

/// Two ghost layers are needed, since the velocity is also sampled at the nearest point of a wall,
/// up to a cell from the particle.
inline constexpr int carrier_ghosts = 2;

template <class Real, int D>
struct CarrierRef {
  SamplerRef<Real, Interpolation::linear> components[D];
  Cell first_cell;
  const Vec3* wall_velocities;  ///< one for each wall cell; null if all walls are at rest

  SideFluxesRef<Real, D> sides;

  /// The fluid's velocity at a particle's position, in cells per step.
  MILLRACE_FN Vec3 operator()(const WallsRef& walls, const Cell& cell, const Vec3& offset) const {
    if (walls.is_staircase) return sides(cell, offset);
    const WallCell* const wall = walls.at(cell);
    const WallPlane* const plane = wall != nullptr && wall->first_plane < wall->end_plane
                                       ? walls.planes + wall->first_plane
                                       : nullptr;
    const double height = plane != nullptr ? plane->height(offset) : 0;
    const bool is_sliver = plane != nullptr && walls.solid(cell);
    const bool is_near = plane != nullptr && height < plane->depth && plane->depth < 1;
    const Vec3 sliding = plane != nullptr && wall_velocities != nullptr
                             ? wall_velocities[wall - walls.cells]
                             : Vec3{};
    // Solid cells hold zero, so plain interpolation would slip along a wall and leak through it.
    // Subtract its error at the wall, faded linearly to zero at the height of the cell's centre.
    // The result is exact for a linear shear. A sliver scales the velocity one cell above the wall.
    const Vec3 first = is_sliver ? offset + (1 - height) * plane->normal : offset;
    Vec3 velocity{};
    for (int pass = 0; pass < (is_near && !is_sliver ? 2 : 1); ++pass) {
      const Vec3 point = pass == 0 ? first : offset - height * plane->normal;
      Vec3 read{};
      MILLRACE_UNROLL
      for (int axis = 0; axis < D; ++axis)
        read[axis] = components[axis].near(cell - first_cell, convert<Real, D>(point));
      velocity += pass == 0 ? read : (height / plane->depth - 1) * (read - sliding);
    }
    if (plane == nullptr || height >= 1) return velocity;
    if (is_sliver) velocity = sliding + height * (velocity - sliding);
    // By continuity, the velocity towards a wall falls with the square of the height. A linear fall
    // would carry dust onto the wall that in truth turns aside.
    return velocity - (1 - height) * dot(velocity - sliding, plane->normal) * plane->normal;
  }
};

/// A boundary's velocity at the start of a step, in cells per step.
struct SurfaceVelocity {
  const formula::Program* programs;
  Units units;
  double ramp_time;
  double time;

  MILLRACE_FN Vec3 operator()(int boundary_id, const Vec3& point) const {
    const double risen = ramp_at(time, ramp_time);
    Vec3 velocity{};
    for (int axis = 0; axis < units.dimensions; ++axis) {
      velocity[axis] =
          risen / units.velocity() *
          formula::evaluate(programs[boundary_id * formulas_per_boundary + axis], {point, time});
    }
    return velocity;
  }
};

struct EvaluateWall {
  SurfaceVelocity velocity_of;
  const WallPoint* points;
  Vec3* velocities;
  MILLRACE_FN void operator()(Index i) const {
    if (points[i].boundary_id >= 0)
      velocities[i] = velocity_of(points[i].boundary_id, points[i].point);
  }
};

/// Fills the ghost cells beyond both faces of an axis. Along that axis the launch index numbers the
/// layers: first those below the domain, and then those above it.
template <class Real>
struct FillGhosts {
  FieldRef<Real> velocity;
  FacesRef faces;
  SurfaceVelocity velocity_of;
  int axis;
  unsigned cut_faces;
  unsigned moving_faces;

  MILLRACE_FN void operator()(Cell ghost) const {
    const Grid& grid = faces.grid;
    const int count = grid.cells()[axis];
    const int face = face_of(axis, ghost[axis] >= carrier_ghosts);
    if ((cut_faces & face_bit(face)) != 0) return;
    ghost[axis] += is_upper(face) ? count - carrier_ghosts : -carrier_ghosts;
    Cell image = ghost;
    image[axis] = millrace::detail::addressed(
        ghost[axis], count, grid.is_periodic(axis) ? Address::wrap : Address::mirror);
    Cell inside = grid.wrap(image);
    for (int a = 0; a < 3; ++a) inside[a] = smaller(larger(inside[a], 0), grid.cells()[a] - 1);
    using Kind = BoundaryKind;
    const Kind kind =
        grid.is_periodic(axis) ? Kind::outflow : faces.kinds[faces.boundary_at(face, inside)];
    Vec3 wall{};
    if (kind == Kind::wall && (moving_faces & face_bit(face)) != 0) {
      Vec3 point = grid.position(inside);
      point[axis] = grid.origin()[axis] + (is_upper(face) ? grid.length(axis) : 0);
      wall = velocity_of(face, point);
    }
    const int dimensions = grid.dimensions();
    if (velocity.components > dimensions) {
      // The potential of side_fluxes.hpp is zero on an open face.
      const bool is_open = !grid.is_periodic(axis) && kind != Kind::wall && kind != Kind::slip;
      velocity(ghost, dimensions) = (is_open ? -1 : 1) * velocity(image, dimensions);
      velocity(ghost, dimensions + 1) = velocity(image, dimensions + 1);
    }
    for (int c = 0; c < dimensions; ++c) {
      const bool is_held = kind == Kind::wall || (kind == Kind::slip && c == axis);
      velocity(ghost, c) =
          is_held ? static_cast<Real>(2 * wall[c]) - velocity(image, c) : velocity(image, c);
    }
  }
};

/// Puts the potential and the closed sides after the velocity, as FindSideFluxes expects them.
template <class Real, int D>
struct AppendPotential {
  FieldRef<Real> potential;
  WallsRef walls;
  FieldRef<Real> carrier;

  MILLRACE_FN void operator()(const Cell& cell) const {
    unsigned closed = walls.solid(cell) ? (1U << face_count) - 1 : 0;
    if (const WallCell* const wall = walls.at(cell)) {
      for (int side = 0; side < 2 * D; ++side)
        closed |= wall->sides[side] >= 0 ? face_bit(side) : 0;
    }
    carrier(cell, D) = potential(cell);
    carrier(cell, D + 1) = static_cast<Real>(closed);
  }
};

template <class Real, int D>
class Carrier {
 public:
  Carrier(const Domain& domain, const Walls& walls, bool needs_side_fluxes, Device device)
      : grid_(domain.grid()),
        walls_(walls),
        block_(block_grid(), "carrier", FieldShape{needs_side_fluxes ? D + 2 : D, 0}, device),
        values_(millrace::detail::BoxView<Real>{block_.ref()}.renumbered(stored_box())),
        formulas_(domain.boundary_formulas(), device),
        velocity_of_{formulas_.programs(), domain.units(), domain.setup().ramp_time, 0},
        wall_velocities_(device, walls.moving_points().size()) {
    for (int axis = 0; axis < D; ++axis) {
      SamplerOptions options;
      options.component = axis;
      options.texture = std::ranges::max(block_.grid().cells().entries) <= 16384;
      samplers_.emplace_back(block_, options);
    }
    for (const int face : bounded_faces(grid_))
      moving_faces_ |= is_zero(domain.setup().boundaries[face].velocity) ? 0 : face_bit(face);
    if (grid_.is_distributed())
      buffers_.emplace(grid_, device, carrier_ghosts, 0, block_.components() * sizeof(Real));
    if (!needs_side_fluxes) return;
    foreign_.emplace(domain.solid_and_foreign_cells(), device);
    flux_block_.emplace(block_grid(), "side fluxes", FieldShape{D, 0}, device);
    potential_ =
        std::make_shared<Field<Real>>(grid_, "particles/potential", FieldShape{1, 0}, device);
  }

  /// Copies the flow's velocity, and evaluates the walls' velocities at `time`.
  /// MPI-collective: every rank must call it.
  CarrierRef<Real, D> update(const lbm::Flow& flow, double time, bool is_step) {
    const Device device = block_.device();
    velocity_of_.time = time;
    FieldRef<Real> velocity = values_.ref();
    velocity.components = D;
    flow.write_lattice_state(grid_.box(), velocity);
    if (potential_) {
      for_each("particles.potential", device, grid_.box(),
               AppendPotential<Real, D>{potential_->ref(), walls_.ref(), values_.ref()});
    }
    if (buffers_) {
      buffers_->start(device, values_);
      buffers_->finish(device, values_);
    }
    // Each axis also mirrors the ghosts of those before it, which fills the edges.
    for (int axis = 0; axis < D; ++axis) {
      Box layers = stored_box();
      layers.lower[axis] = 0;
      layers.upper[axis] = 2 * carrier_ghosts;
      for_each("particles.ghosts", device, layers,
               FillGhosts<Real>{values_.ref(), walls_.ref().faces, velocity_of_, axis,
                                grid_.cut_faces(), moving_faces_});
    }
    for_each("particles.wall_velocities", device, wall_velocities_.size(),
             EvaluateWall{velocity_of_, walls_.moving_points().data(), wall_velocities_.data()},
             20);
    CarrierRef<Real, D> carrier;
    for (int axis = 0; axis < D; ++axis) carrier.components[axis] = samplers_[axis].ref();
    carrier.first_cell = stored_box().lower;
    carrier.wall_velocities = wall_velocities_.data();
    if (!flux_block_ || !foreign_) return carrier;
    const FieldRef<Real> fluxes =
        millrace::detail::BoxView<Real>{flux_block_->ref()}.renumbered(stored_box()).ref();
    for_each("particles.side_fluxes", device, grid_.box().grown({1, 1, D == 3 ? 1 : 0}),
             FindSideFluxes<Real, D>{values_.ref(), fluxes, grid_});
    if (is_step)
      for_each("particles.relax_potential", device, grid_.box(),
               RelaxPotential<Real, D>{fluxes, potential_->ref(), foreign_->ref()});
    carrier.sides.fluxes = fluxes.read_only();
    return carrier;
  }

  /// The state that checkpoints must hold; empty without side fluxes.
  RealField potential() const { return potential_ ? RealField(potential_) : RealField(); }

 private:
  Box stored_box() const {
    return grid_.box().grown({carrier_ghosts, carrier_ghosts, D == 3 ? carrier_ghosts : 0});
  }
  Grid block_grid() const {
    std::vector<int> cells(D);
    for (int axis = 0; axis < D; ++axis) cells[axis] = stored_box().extent(axis);
    return Grid(cells);
  }

  Grid grid_;
  const Walls& walls_;
  Field<Real> block_;                       ///< indexed from zero at its first ghost cell
  millrace::detail::BoxView<Real> values_;  ///< the values of block_, by global indices
  std::vector<Sampler<Real>> samplers_;
  std::optional<Field<Real>> flux_block_;  ///< laid out like block_
  std::shared_ptr<Field<Real>> potential_;
  std::optional<DeviceMask> foreign_;
  std::optional<millrace::detail::GhostBuffers> buffers_;
  DeviceFormulas formulas_;
  SurfaceVelocity velocity_of_;
  Array<Vec3> wall_velocities_;
  unsigned moving_faces_ = 0;
};

}  // namespace millrace::particles::detail
