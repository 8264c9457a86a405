#include <millrace/domain/surface_net.hpp>
#include <millrace/lbm/moving_surface.hpp>
#include <millrace/lbm/wall_model/wall_law.hpp>

namespace millrace::lbm {
namespace {

/// The shift by whole periods that brings a point into the domain.
Vec3 shift_into(const Grid& grid, const Vec3& point) {
  Vec3 shift{};
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.is_periodic(axis))
      shift[axis] =
          -grid.length(axis) * std::floor((point[axis] - grid.origin()[axis]) / grid.length(axis));
  }
  return shift;
}

struct FacetProbe {
  Vec3 normal;
  double height;  ///< of the cell above the facet
  Vec3 wall_velocity;
  int body;
};

}  // namespace

MovingSurfaces::MovingSurfaces(const Flow& flow, const std::vector<int>& bodies) : flow_(flow) {
  for (const int body : bodies) {
    const Domain alone(setup_around(flow.plan(), body));
    Part& part = parts_[body];
    part.patches = patches_of(alone, {id_of_body(0)});
    part.facets = facets_of(alone, part.patches);
    for (const WallPatch& patch : part.patches) part.normals.push_back(alone.normal_at(patch));
  }
}

void MovingSurfaces::add_box(const Flow& box, Facets& facets,
                             std::vector<FacetArray>& arrays) const {
  const Grid& grid = box.grid();
  const FlowSetup& setup = box.plan().setup();
  std::vector<Cell> cells;
  std::vector<FacetProbe> probes;
  for (const BodyMotion& motion : box.own_motions()) {
    const auto found = parts_.find(motion.body);
    if (found == parts_.end()) continue;
    const Part& part = found->second;
    const Vec3 shift = shift_into(flow_.grid(), motion.position);
    Facets moved = part.facets;
    for (Vec3& point : moved.points) point = motion.pose.to_world(point) + shift;
    append(facets, moved);
    for (std::size_t i = 0; i < part.patches.size(); ++i) {
      const Vec3 point = motion.pose.to_world(part.patches[i].point);
      const Vec3 normal = motion.pose.to_world(part.patches[i].point + part.normals[i]) - point;
      Cell& cell = cells.emplace_back();
      for (int axis = 0; axis < grid.dimensions(); ++axis)
        cell[axis] = static_cast<int>(
            std::floor((point[axis] - grid.origin()[axis]) / grid.spacing() + 1.3 * normal[axis]));
      probes.push_back({normal, dot(grid.position(cell) - point, normal),
                        motion.velocity_at(grid.position(cell)), motion.body});
      cell = grid.wrap(cell);
    }
  }
  const std::vector<FlowSample> samples = box.sample(cells);
  for (std::size_t i = 0; i < probes.size(); ++i) {
    const FacetProbe& probe = probes[i];
    Vec3 along = samples[i].solid ? Vec3{} : samples[i].velocity - probe.wall_velocity;
    along -= dot(along, probe.normal) * probe.normal;
    const double speed = std::max(norm(along), 1e-300);
    const double viscosity =
        setup.shear_viscosity ? viscosity_at(setup, speed / probe.height) : setup.viscosity;
    const double stress =
        has_wall_model(setup, id_of_body(probe.body))
            ? std::pow(wall_layer(speed, probe.height, viscosity).friction_velocity, 2)
            : viscosity * speed / probe.height;
    arrays[0].values.push_back(samples[i].pressure);
    for (int axis = 0; axis < 3; ++axis) {
      arrays[1].values.push_back(setup.density * stress * (along[axis] / speed));
      arrays[2].values.push_back(probe.wall_velocity[axis]);
    }
    arrays[3].values.push_back(probe.body);
  }
}

std::pair<Facets, std::vector<FacetArray>> MovingSurfaces::read() const {
  Facets facets{flow_.grid().dimensions() == 2 ? 2 : 4};
  std::vector<FacetArray> arrays{
      {"pressure"}, {"wall_shear_stress", 3}, {"surface_velocity", 3}, {"body"}};
  for (int number = 0; number < flow_.box_count(); ++number)
    add_box(flow_.box(number), facets, arrays);
  return {facets, arrays};
}

}  // namespace millrace::lbm
