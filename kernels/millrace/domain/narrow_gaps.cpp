#include <millrace/domain/domain.hpp>
#include <millrace/domain/narrow_gaps.hpp>

namespace millrace {
namespace {

class GapFinder {
 public:
  explicit GapFinder(const DomainSetup& setup)
      : setup_(setup), scene_(setup.grid, solids_of(setup)) {}

  /// Whether any of the parent's cells along a face of a finer box lies in a narrow gap.
  bool has_gap(const DomainSetup& finer, const DomainSetup& parent, int face) const {
    Box cells = covered_by(finer, parent);
    const int axis = axis_of(face);
    cells.lower[axis] = is_upper(face) ? cells.upper[axis] - 2 : cells.lower[axis] - 2;
    cells.upper[axis] = cells.lower[axis] + 4;
    bool found = false;
#pragma omp parallel for schedule(dynamic, 256) reduction(|| : found)
    for (Index i = 0; i < cells.size(); ++i)
      found = found || is_in_gap(parent.grid.position(cells.cell_at(i)), parent.grid.spacing());
    return found;
  }

 private:
  bool is_beyond_wall_face(const Vec3& point) const {
    const Grid& grid = setup_.grid;
    for (int face = 0; face < 2 * grid.dimensions(); ++face) {
      const int axis = axis_of(face);
      const double place = point[axis] - grid.origin()[axis];
      if (!grid.is_periodic(axis) && setup_.boundaries[face].kind == BoundaryKind::wall &&
          (is_upper(face) ? place > grid.length(axis) : place < 0))
        return true;
    }
    return false;
  }

  /// A gap is measured from the cells at its walls, along the wall's normal.
  bool is_in_gap(const Vec3& point, double spacing) const {
    constexpr int widest = 10;
    const double distance = scene_.distance(point);
    if (distance < -0.5 * spacing || distance > spacing) return false;
    const Hit nearest = scene_.nearest(point);
    if (nearest.solid >= std::ssize(setup_.bodies)) return false;
    const Vec3 step = spacing * scene_.normal(nearest.solid, nearest.point, {});
    Vec3 from = point + (0.25 - distance / spacing) * step;
    if (scene_.distance(from) <= 0) return false;
    for (int cell = 1; cell < widest; ++cell, from += step) {
      if (is_beyond_wall_face(from + step) || scene_.first_hit(from, from + step)) return true;
    }
    return false;
  }

  const DomainSetup& setup_;
  Scene scene_;
};

Bounds owned_bounds(const DomainSetup& box) {
  const Box cells = box_without_overlap(box);
  const Grid& grid = box.grid;
  return {grid.origin() + grid.spacing() * convert<double, 3>(cells.lower),
          grid.origin() + grid.spacing() * convert<double, 3>(cells.upper)};
}

}  // namespace

std::vector<Refinement> refinements_past_gaps(const DomainSetup& setup, double harmless_spacing) {
  if (setup.refinements.empty() || setup.bodies.empty()) return {};
  const GapFinder finder(setup);
  DomainSetup grown = setup;
  for (int round = 0;; ++round) {
    const std::vector<DomainSetup> boxes = setups_of_boxes(grown);
    grown.refinements.clear();
    bool has_grown = false;
    for (std::size_t number = 1; number < boxes.size(); ++number) {
      const DomainSetup& box = boxes[number];
      const DomainSetup& parent = boxes[box.nesting.parent];
      Bounds bounds = owned_bounds(box);
      for (int face = 0; face < face_count && parent.grid.spacing() > harmless_spacing; ++face) {
        if ((box.nesting.interfaces & face_bit(face)) == 0 || !finder.has_gap(box, parent, face))
          continue;
        // The strides lengthen, so that a long gap takes few rounds.
        const double stride = (2 + round) * parent.grid.spacing();
        if (is_upper(face)) bounds.upper[axis_of(face)] += stride;
        if (!is_upper(face)) bounds.lower[axis_of(face)] -= stride;
        has_grown = true;
      }
      grown.refinements.push_back({"past_gaps", box.nesting.level, bounds});
    }
    if (!has_grown) return round == 0 ? std::vector<Refinement>() : grown.refinements;
  }
}

}  // namespace millrace
