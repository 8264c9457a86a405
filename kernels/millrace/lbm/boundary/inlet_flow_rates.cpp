#include <algorithm>
#include <bit>
#include <millrace/core/ranks.hpp>
#include <millrace/lbm/boundary/inlet_flow_rates.hpp>
#include <numbers>

namespace millrace::lbm {
namespace {

/// Scales the openings' profiles so that their links carry exactly the flow rates, even where a
/// body covers part of an opening.
void meet_flow_rates(const FlowSetup& setup, const Domain& domain,
                     std::vector<BoundarySource>& sources) {
  const auto opening_of = [&](const BoundarySource& source) {
    const int opening = source.opening_id - id_of_opening(setup, 0);
    return opening >= 0 && setup.openings[opening].flow_rate ? opening : -1;
  };
  // With these formulas every flow rate is 1, and all other boundaries are at rest.
  std::vector<formula::Instruction> numbers(domain.boundary_formulas().size());
  std::vector<formula::Program> programs(numbers.size());
  for (int opening = 0; opening < std::ssize(setup.openings); ++opening) {
    for (int axis = 0; axis < 3 && setup.openings[opening].flow_rate; ++axis) {
      const int entry = id_of_opening(setup, opening) * formulas_per_boundary + axis;
      numbers[entry].value = domain.inlet_section(opening).heading()[axis];
      programs[entry] = {&numbers[entry], 1};
    }
  }
  const BoundaryFormulas unit_rates{programs.data(), {setup.grid.dimensions(), 1, 1, 1, 0}};
  std::vector<double> areas(setup.openings.size());
  for (const BoundarySource& source : sources) {
    if (opening_of(source) < 0) continue;
    areas[opening_of(source)] -=
        6 * weight_of(setup.lattice, source.direction) * unit_rates.value(source, 0);
  }
  areas = ranks_of(setup.grid).combine_each(areas, std::plus{});
  const double cell_side = setup.grid.cell_volume() / setup.grid.spacing();
  for (BoundarySource& source : sources) {
    if (opening_of(source) < 0) continue;
    if (!std::isnormal(areas[opening_of(source)]))
      throw InputError(domain.boundary_key(source.opening_id) + ".profile",
                       "it carries no flow, or is not finite, where the opening meets the fluid.");
    source.opening_scale /= areas[opening_of(source)] * cell_side;
  }
}

/// The mean of a function of time, over a few times that span the decades of a run.
double mean_over_run(const FlowSetup& setup, bool varies, const auto& function) {
  const int count = varies ? 8 : 1;
  double sum = 0;
  for (int k = 0; k < count; ++k) {
    const double value = function(setup.time_step * std::pow(2 * std::numbers::pi, k + 1));
    sum += std::isfinite(value) ? value : 0;
  }
  return sum / count;
}

void meet_disc_velocity(const FlowSetup& setup, const Domain& domain, int opening,
                        std::vector<BoundarySource>& sources) {
  const Opening& disc = setup.openings[opening];
  // The velocity along `heading`, with the sign that makes the flow across the disc positive.
  const auto speed_along = [&](const Vec3& heading, const Vec3& point) {
    return mean_over_run(setup, varies_in_time(disc.boundary.velocity), [&](double time) {
      const Vec3 velocity = evaluate(disc.boundary.velocity, point, time);
      return dot(velocity, heading) * formula::sign_of(dot(velocity, disc.inward()));
    });
  };
  const auto is_own = [&](const BoundarySource& source) {
    return source.opening_id == id_of_opening(setup, opening);
  };
  double carried = 0;
  for (const BoundarySource& source : sources) {
    if (is_own(source))
      carried -= 6 * weight_of(setup.lattice, source.direction) * domain.units().area() *
                 speed_along(convert<double, 3>(direction(source.direction)), source.point);
  }
  carried = ranks_of(setup.grid).combine(carried, std::plus{});
  const double wetted = domain.inlet_section(opening).integral(
      [&](const Vec3& point) { return speed_along(disc.inward(), point); });
  for (BoundarySource& source : sources) {
    if (is_own(source) && wetted > 0 && carried > 0)
      source.area_scale = static_cast<float>(std::clamp(wetted / carried, 0.5, 2.0));
  }
}

/// A face or an opening with a given velocity.
class Inlet {
 public:
  Inlet(const FlowSetup& setup, const Scene& scene, int boundary_id)
      : setup_(setup),
        scene_(scene),
        id_(boundary_id),
        face_(face_of_boundary(setup, boundary_id)),
        normal_velocity_(boundary_of(setup, boundary_id).velocity.at(axis_of(face_))) {}

  bool has(const BoundarySource& source) const {
    return !source.is_pressure && (source.faces & face_bit(face_)) != 0 &&
           (source.opening_face == face_ ? source.opening_id : face_) == id_;
  }

  double speed_at(const Vec3& point) const {
    return mean_over_run(setup_, normal_velocity_.varies_in_time(),
                         [&](double time) { return std::abs(normal_velocity_(point, time)); });
  }

  /// The integral of speed_at over this rank's part of the wetted area, in cells; and the number of
  /// cells that the area's rim cuts or touches.
  Vec<double, 2> integrate() const {
    const Grid& grid = setup_.grid;
    Box layer = grid.global_box();
    layer.lower[axis_of(face_)] = is_upper(face_) ? grid.cells()[axis_of(face_)] - 1 : 0;
    layer.upper[axis_of(face_)] = layer.lower[axis_of(face_)] + 1;
    const Box own = intersection(layer, grid.box());
    std::vector<Vec<double, 2>> parts(own.size());
#pragma omp parallel for schedule(dynamic, 64)
    for (Index i = 0; i < own.size(); ++i) parts[i] = integrate(own.cell_at(i), layer);
    Vec<double, 2> total{};
    for (const Vec<double, 2>& part : parts) total += part;
    return total;
  }

 private:
  /// The id of the face or the opening at a point of the face.
  int id_at(const Vec3& point) const {
    for (int i = 0; i < std::ssize(setup_.openings); ++i) {
      const Opening& opening = setup_.openings[i];
      if (opening.face_bits() == face_bit(face_) && opening.holds(point, setup_.grid.dimensions()))
        return id_of_opening(setup_, i);
    }
    return face_;
  }

  bool is_at_rim(const Cell& cell, const Box& layer) const {
    const Grid& grid = setup_.grid;
    const auto is_wetted = [&](const Cell& other) {
      return !scene_.solid_cells()(other) && id_at(grid.position(other)) == id_;
    };
    const Box around = intersection(Box{cell, cell + Cell{1, 1, 1}}.grown({1, 1, 1}), layer);
    for (Index i = 0; i < around.size(); ++i) {
      if (is_wetted(around.cell_at(i)) != is_wetted(cell)) return true;
    }
    return false;
  }

  Vec<double, 2> integrate(const Cell& cell, const Box& layer) const {
    const Grid& grid = setup_.grid;
    const int normal = axis_of(face_);
    const bool is_cut = is_at_rim(cell, layer);
    if (!is_cut && (scene_.solid_cells()(cell) || id_at(grid.position(cell)) != id_)) return {};
    // A whole cell takes Gauss's two points along each axis, and a cut one a fine grid of points.
    const int count = is_cut ? (grid.dimensions() == 2 ? 64 : 8) : 2;
    const double pitch = is_cut ? 1.0 / count : std::numbers::inv_sqrt3;
    Box points{{}, {count, count, grid.dimensions() == 3 ? count : 1}};
    points.upper[normal] = 1;
    double sum = 0;
    for (Index i = 0; i < points.size(); ++i) {
      Vec3 point = grid.position(cell);
      for (int axis = 0; axis < 3; ++axis)
        point[axis] +=
            (points.cell_at(i)[axis] - (points.upper[axis] - 1) / 2.0) * pitch * grid.spacing();
      // The test is just inside the face, since a pipe may end exactly on it.
      point[normal] += (is_upper(face_) ? 0.49 : -0.49) * grid.spacing();
      if (is_cut && (id_at(point) != id_ || scene_.distance(point) <= 0)) continue;
      point[normal] += (is_upper(face_) ? 0.01 : -0.01) * grid.spacing();
      sum += speed_at(point);
    }
    return {sum / static_cast<double>(points.size()), is_cut ? 1.0 : 0.0};
  }

  const FlowSetup& setup_;
  const Scene& scene_;
  int id_;
  int face_;
  const Formula& normal_velocity_;
};

void meet_velocity(const FlowSetup& setup, const Inlet& inlet,
                   std::vector<BoundarySource>& sources) {
  Vec3 sums = convert<double, 3>(inlet.integrate());
  for (const BoundarySource& source : sources) {
    if (inlet.has(source))
      sums[2] += 6 * weight_of(setup.lattice, source.direction) * inlet.speed_at(source.point);
  }
  const auto [wetted, rim_cells, carried] = ranks_of(setup.grid).combine(sums, std::plus{}).entries;
  if (rim_cells == 0 || !(wetted > 0 && carried > 0)) return;
  const auto scale = static_cast<float>(std::clamp(wetted / carried, 0.5, 2.0));
  // A link through the edge between two inlets takes the larger correction, whichever comes first.
  for (BoundarySource& source : sources) {
    if (inlet.has(source) && std::abs(scale - 1) > std::abs(source.area_scale - 1))
      source.area_scale = scale;
  }
}

}  // namespace

void meet_inlet_flow_rates(const FlowSetup& setup, const Domain& domain,
                           std::vector<BoundarySource>& sources) {
  meet_flow_rates(setup, domain, sources);
  if (setup.bodies.empty() && setup.openings.empty()) return;
  for (const int boundary_id : face_and_opening_ids(setup)) {
    const Boundary& boundary = boundary_of(setup, boundary_id);
    if (boundary.kind != BoundaryKind::velocity || is_zero(boundary.velocity)) continue;
    if (is_disc(setup, boundary_id)) {
      meet_disc_velocity(setup, domain, boundary_id - id_of_opening(setup, 0), sources);
    } else {
      meet_velocity(setup, Inlet(setup, domain.scene(), boundary_id), sources);
    }
  }
}

}  // namespace millrace::lbm
