// Finds the wall patches of a Domain.
#include <millrace/domain/path_tracer.hpp>

namespace millrace {
namespace {

void add_patches_of_cell(const Domain& domain, const PathTracer& tracer, const Cell& cell,
                         std::vector<WallPatch>& patches) {
  const bool is_near_body = domain.scene().cells_near_surfaces()(cell);
  const unsigned faces = tracer.faces_beside(cell);
  if ((!is_near_body && faces == 0) || domain.scene().solid_cells()(cell)) return;
  for (int side = 0; side < 2 * domain.grid().dimensions(); ++side) {
    Cell step{};
    step[axis_of(side)] = is_upper(side) ? 1 : -1;
    const unsigned crossed = faces & face_bit(side);
    const std::optional<Hit> hit =
        is_near_body ? tracer.body_in_the_way(cell, step, crossed) : std::nullopt;
    if (hit) {
      // Links keep the fraction in single precision, and patches must agree with them.
      patches.push_back({cell, side, id_of_body(hit->solid), static_cast<float>(hit->fraction),
                         hit->point, tracer.is_from_behind(*hit, step)});
    } else if (crossed != 0) {
      const std::optional<int> opening = opening_at(domain.setup(), cell, crossed);
      patches.push_back({cell, side, opening ? id_of_opening(domain.setup(), *opening) : side, 0.5,
                         domain.grid().position(cell) + tracer.offset(step, 0.5)});
    }
  }
}

}  // namespace

std::vector<WallPatch> Domain::wall_patches() const {
  const PathTracer tracer(*this);
  const Box& box = grid().box();
  constexpr Index rows_per_part = 32;
  std::vector<std::vector<WallPatch>> parts(ceil_div(box.rows(), rows_per_part));
#pragma omp parallel for schedule(dynamic)
  for (Index part = 0; part < std::ssize(parts); ++part) {
    const Index end = smaller((part + 1) * rows_per_part, box.rows());
    for (Index row = part * rows_per_part; row < end; ++row) {
      const Cell start = box.row_start(row);
      const int stride = tracer.stride_in_row(start, ~0U);
      for (Cell cell = start; cell[0] < box.upper[0]; cell[0] += stride)
        add_patches_of_cell(*this, tracer, cell, parts[part]);
    }
  }
  std::vector<WallPatch> patches;
  for (std::vector<WallPatch>& part : parts) {
    patches.insert(patches.end(), part.begin(), part.end());
    part = std::vector<WallPatch>();
  }
  return patches;
}

Vec3 Domain::normal_at(const WallPatch& patch) const {
  const int body = patch.boundary_id - id_of_body(0);
  const Vec3 inward = -1.0 * patch.outward();
  if (const Opening* const opening = opening_of(setup(), patch.boundary_id))
    return (patch.is_behind ? -1.0 : 1.0) * opening->inward();
  if (body < 0) return inward;
  const Vec3 normal = scene().normal(body, patch.point, inward);
  // In a narrow gap, the nearest surface may be the opposite wall.
  return dot(normal, inward) < 0 ? inward : normal;
}

}  // namespace millrace
