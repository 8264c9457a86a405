#include <millrace/particles/handover.hpp>

namespace millrace::particles::detail {
namespace {

/// Beside a wall, a particle may lie in a cell that is solid on its new level. It then goes to the
/// nearest fluid cell.
void leave_solid(Particle& particle, const Domain& domain) {
  const Grid& grid = domain.grid();
  if (!domain.scene().is_solid(particle.cell)) return;
  const Box around = Box{{}, {1, 1, 1}}.grown(along_axes(grid, 2));
  const Particle before = particle;
  double least = unbounded;
  for (Index i = 0; i < around.size(); ++i) {
    const Cell cell = grid.wrap(before.cell + around.cell_at(i));
    Vec3 offset = before.offset - convert<double, 3>(around.cell_at(i));
    if (norm(offset) >= least || !grid.global_box().contains(cell) || domain.scene().is_solid(cell))
      continue;
    least = norm(offset);
    for (double& entry : offset.entries) entry = std::clamp(entry, -0.49, 0.49);
    particle.cell = cell;
    particle.offset = offset;
  }
}

/// Velocities are the same numbers on all levels.
std::vector<Particle> converted(std::vector<Particle> particles, const Domain& from,
                                const Domain& to) {
  const double ratio = from.grid().spacing() / to.grid().spacing();
  for (Particle& particle : particles) {
    for (int axis = 0; axis < to.grid().dimensions(); ++axis) {
      const double place =
          (particle.cell[axis] + from.setup().nesting.offset[axis] + 0.5 + particle.offset[axis]) *
              ratio -
          to.setup().nesting.offset[axis];
      particle.cell[axis] =
          std::clamp(static_cast<int>(std::floor(place)), 0, to.grid().cells()[axis] - 1);
      particle.offset[axis] = place - particle.cell[axis] - 0.5;
    }
    particle.born *= ratio;
    leave_solid(particle, to);
  }
  return particles;
}

}  // namespace

std::vector<Vec<Cell, 2>> cells_past_interfaces(const DomainSetup& setup) {
  std::vector<Vec<Cell, 2>> pairs;
  for (const Box& layer : foreign_layers(setup)) {
    for (Index i = 0; i < layer.size(); ++i) {
      for (int face = 0; face < face_count; ++face) {
        Cell next = layer.cell_at(i);
        next[axis_of(face)] += is_upper(face) ? 1 : -1;
        if (!setup.grid.global_box().contains(next) || !owns(setup, next)) continue;
        pairs.push_back({layer.cell_at(i), next});
        break;
      }
    }
  }
  return pairs;
}

void hand_over(Cloud& in_parent, const Domain& parent, Cloud& in_finer, const Domain& finer) {
  const std::vector<Particle> leaving = in_finer.take(box_without_overlap(finer.setup()), false);
  in_finer.add(
      converted(in_parent.take(covered_by(finer.setup(), parent.setup()), true), parent, finer));
  in_parent.add(converted(leaving, finer, parent));
}

}  // namespace millrace::particles::detail
