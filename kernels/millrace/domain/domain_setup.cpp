#include <algorithm>
#include <millrace/domain/disc.hpp>
#include <millrace/domain/domain_setup.hpp>

namespace millrace {

const std::vector<std::string>& names_of(Precision) {
  static const std::vector<std::string> names{"fp32", "fp64", "fp16"};
  return names;
}

const std::vector<std::string>& names_of(BoundaryKind) {
  static const std::vector<std::string> names{"wall", "slip", "velocity", "pressure", "outflow"};
  return names;
}

std::vector<int> bounded_faces(const Grid& grid) {
  std::vector<int> faces;
  for (int face = 0; face < 2 * grid.dimensions(); ++face) {
    if (!grid.is_periodic(axis_of(face))) faces.push_back(face);
  }
  return faces;
}

std::optional<int> opening_at(const DomainSetup& setup, const Cell& cell, unsigned faces) {
  for (int i = 0; i < std::ssize(setup.openings); ++i) {
    const Opening& opening = setup.openings[i];
    if ((faces & opening.face_bits()) != 0 &&
        opening.holds(setup.grid.position(cell), setup.grid.dimensions()))
      return i;
  }
  return std::nullopt;
}

int id_of_opening(const DomainSetup& setup, int opening) {
  return face_count + static_cast<int>(setup.bodies.size()) + opening;
}

const Boundary& boundary_of(const DomainSetup& setup, int boundary_id) {
  return boundary_id < face_count
             ? setup.boundaries.at(boundary_id)
             : setup.openings.at(boundary_id - id_of_opening(setup, 0)).boundary;
}

std::vector<int> wall_ids(const DomainSetup& setup) {
  std::vector<int> ids = bounded_faces(setup.grid);
  std::erase_if(ids, [&](int face) { return setup.boundaries[face].kind != BoundaryKind::wall; });
  for (int body = 0; body < std::ssize(setup.bodies); ++body) ids.push_back(id_of_body(body));
  return ids;
}

const VectorFormula& wall_velocity(const DomainSetup& setup, int boundary_id) {
  return boundary_id < face_count ? setup.boundaries[boundary_id].velocity
                                  : setup.bodies[boundary_id - id_of_body(0)].velocity;
}

const Opening* opening_of(const DomainSetup& setup, int boundary_id) {
  const int opening = boundary_id - id_of_opening(setup, 0);
  return opening >= 0 ? &setup.openings.at(opening) : nullptr;
}

bool is_open(const DomainSetup& setup, int boundary_id) {
  return boundary_id < face_count ? setup.boundaries[boundary_id].is_open()
                                  : opening_of(setup, boundary_id) != nullptr;
}

int face_of_boundary(const DomainSetup& setup, int boundary_id) {
  if (boundary_id < face_count) return boundary_id;
  const Vec3 inward = opening_of(setup, boundary_id)->inward();
  int axis = 0;
  for (const int other : {1, 2})
    axis = std::abs(inward[other]) > std::abs(inward[axis]) ? other : axis;
  return face_of(axis, inward[axis] < 0);
}

Vec3 middle_of_boundary(const DomainSetup& setup, int boundary_id) {
  const Grid& grid = setup.grid;
  const Opening* const opening = opening_of(setup, boundary_id);
  if (opening != nullptr && opening->is_disc()) return disc_center(*opening, grid);
  const int face = face_of_boundary(setup, boundary_id);
  Vec3 point = grid.origin();
  for (int axis = 0; axis < grid.dimensions(); ++axis) point[axis] += grid.length(axis) / 2;
  if (opening != nullptr) point = opening->bounds.center();
  const int normal = axis_of(face);
  point[normal] = grid.origin()[normal] + (is_upper(face) ? grid.length(normal) : 0);
  return point;
}

bool is_disc(const DomainSetup& setup, int boundary_id) {
  return opening_of(setup, boundary_id) != nullptr && opening_of(setup, boundary_id)->is_disc();
}

bool has_moving_bodies(const DomainSetup& setup) {
  return std::ranges::any_of(setup.bodies, &Body::moves);
}

bool has_discs(const DomainSetup& setup) {
  return std::ranges::any_of(setup.openings, &Opening::is_disc);
}

bool has_windkessel(const DomainSetup& setup) {
  return std::ranges::any_of(face_and_opening_ids(setup),
                             [&](int id) { return boundary_of(setup, id).windkessel.has_value(); });
}

std::vector<int> face_and_opening_ids(const DomainSetup& setup) {
  std::vector<int> boundary_ids = bounded_faces(setup.grid);
  for (int i = 0; i < std::ssize(setup.openings); ++i)
    boundary_ids.push_back(id_of_opening(setup, i));
  return boundary_ids;
}

double computed_bytes(const DomainSetup& setup) {
  return setup.precision == Precision::fp64 ? 8 : 4;
}

std::vector<Vec3> sample_positions(const Grid& grid, const Box& box) {
  const int most_per_axis = box.extent(2) > 1 ? 24 : 96;
  Box samples;
  for (int axis = 0; axis < 3; ++axis)
    samples.upper[axis] = std::min(box.extent(axis), most_per_axis);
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

}  // namespace millrace
