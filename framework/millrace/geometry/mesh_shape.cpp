// A solid bounded by triangles. A point is inside if its winding number is not zero.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/core/error.hpp>
#include <millrace/geometry/triangle.hpp>

namespace millrace {
namespace {

using detail::Corners;

/// Relative tolerances: for round-off along a segment, and for a small shift off a surface or an
/// edge.
constexpr double mesh_round_off = 1e-9;
constexpr double nudge = 1e-6;

class MeshShape final : public Shape {
 public:
  MeshShape(const Mesh& mesh, double spacing, const Vec3& center, std::vector<std::string> warnings)
      : tree_(mesh), spacing_(spacing), center_(center), warnings_(std::move(warnings)) {}

  Bounds bounds() const override { return tree_.bounds(); }
  Vec3 center() const override { return center_; }
  std::vector<std::string> warnings() const override { return warnings_; }

  double distance(const Vec3& point) const override {
    double least = unbounded;
    // Most queries are on the surface, so start with a small search radius, which finds few
    // triangles.
    for (const double cells : {0.125, 1.0, 4.0}) {
      least = cells * spacing_;
      Bounds reach = Bounds{point, point}.grown(least);
      tree_.search(reach, [&](const Corners& corners) {
        least = std::min(least, detail::distance_to(corners, point));
        reach = Bounds{point, point}.grown(least);
      });
      if (least < cells * spacing_) break;
    }
    return winding_number(point) != 0 ? -least : least;
  }

  std::optional<double> crossing(const Vec3& from, const Vec3& to, bool leaving) const override {
    const Vec3 step = to - from;
    for (double passed = -mesh_round_off;;) {
      const std::optional<detail::Intersection> next =
          first_intersection(from, step, passed, 1 + mesh_round_off);
      if (!next) return std::nullopt;
      const Vec3 point = from + next->fraction * step;
      if (!(next->is_on_edge && only_grazes(point, step)) &&
          !(leaving && is_between_shells(point, step)))
        return std::clamp(next->fraction, 0.0, 1.0);
      passed = next->fraction + mesh_round_off;
    }
  }

  void row_distances(std::span<const double> xs, double y, double z, double spacing,
                     std::span<double> distances) const override {
    std::ranges::fill(distances, unbounded);
    std::vector<detail::RayCrossing> crossings;
    const double reach = (1 + nudge) * spacing;
    tree_.search(Bounds{{-unbounded, y, z}, {xs.back(), y, z}}.grown(reach),
                 [&](const Corners& corners) {
                   if (const auto ray_crossing = detail::cross_along_x(corners, y, z))
                     crossings.push_back(*ray_crossing);
                   mark_near(corners, xs, y, z, reach, distances);
                 });
    std::ranges::sort(crossings, {}, &detail::RayCrossing::x);
    auto next = crossings.begin();
    int winding = 0;
    for (std::size_t i = 0; i < xs.size(); ++i) {
      for (; next != crossings.end() && next->x < xs[i]; ++next) winding += next->winding;
      if (winding != 0) distances[i] = -distances[i];
    }
  }

 private:
  int winding_number(const Vec3& point) const {
    int winding = 0;
    tree_.search({{-unbounded, point[1], point[2]}, point}, [&](const Corners& corners) {
      const auto ray_crossing = detail::cross_along_x(corners, point[1], point[2]);
      winding += ray_crossing && ray_crossing->x < point[0] ? ray_crossing->winding : 0;
    });
    return winding;
  }

  /// The first intersection between the fractions `begin` and `end` of the step.
  std::optional<detail::Intersection> first_intersection(const Vec3& from, const Vec3& step,
                                                         double begin, double end) const {
    Bounds box = Bounds::empty();
    box.include(from + begin * step);
    box.include(from + end * step);
    std::optional<detail::Intersection> first;
    tree_.search(box.grown(mesh_round_off * spacing_), [&](const Corners& corners) {
      const std::optional<detail::Intersection> hit = detail::intersect(corners, from, step);
      if (!hit || hit->fraction < begin || hit->fraction > end) return;
      first = hit;
      end = hit->fraction;
    });
    return first;
  }

  /// Whether a line through an edge or a vertex would miss the mesh if it were shifted slightly.
  bool only_grazes(const Vec3& point, const Vec3& step) const {
    // On a refined grid, a link may be up to 64 times shorter than the spacing.
    const double cell = std::clamp(norm(step), spacing_ / 64, spacing_);
    const Vec3 along = cell / norm(step) * step;
    const Vec3 skew = cross(along, {0.37, 0.59, 0.83});
    const Vec3 across = nudge * cell / norm(skew) * skew;
    const Vec3 up = 1 / cell * cross(along, across);
    return std::ranges::any_of(
        std::array{across, up, -1.0 * across, -1.0 * up},
        [&](const Vec3& aside) { return !first_intersection(point + aside, along, -0.01, 0.01); });
  }

  /// Whether the point is on a face of one shell that lies inside another, and so is not a wall.
  bool is_between_shells(const Vec3& point, const Vec3& step) const {
    const Vec3 little = nudge * step;
    const int after = winding_number(point + little);
    return after != 0 && after != winding_number(point - little);
  }

  /// Limits the distance to `reach` for each cell of the row whose links the triangle may cut.
  static void mark_near(const Corners& corners, std::span<const double> xs, double y, double z,
                        double reach, std::span<double> distances) {
    Bounds box = Bounds::empty();
    for (const Vec3& corner : corners) box.include(corner);
    box = box.grown(reach);
    if (!box.holds({box.lower[0], y, z})) return;
    const Vec3 normal = detail::normal_of(corners);
    const double slab = reach * (std::abs(normal[0]) + std::abs(normal[1]) + std::abs(normal[2]));
    for (auto i = std::ranges::lower_bound(xs, box.lower[0]) - xs.begin();
         i < std::ssize(xs) && xs[i] <= box.upper[0]; ++i) {
      const Vec3 point{xs[i], y, z};
      const double height = std::abs(dot(point - corners[0], normal));
      if (height > slab) continue;
      const bool is_in_plane = height <= nudge * slab;
      distances[i] = std::min(
          {distances[i], reach, is_in_plane ? detail::distance_to(corners, point) : reach});
    }
  }

  detail::TriangleTree tree_;
  double spacing_;
  Vec3 center_;
  std::vector<std::string> warnings_;
};

std::string describe(const std::vector<Hole>& holes) {
  constexpr std::size_t most = 3;
  std::vector<std::string> places;
  for (std::size_t i = 0; i < std::min(holes.size(), most); ++i) {
    places.push_back(fmt::format("{:.3g} wide at ({:.4g})", holes[i].width,
                                 fmt::join(holes[i].center.entries, ", ")));
  }
  return fmt::format(
      "the mesh is open, with {} hole{}: {}{}. Each now has a lid; see the result with millrace "
      "check --write-geometry.",
      holes.size(), holes.size() == 1 ? "" : "s", fmt::join(places, "; "),
      holes.size() > most ? "; and narrower ones" : "");
}

std::optional<std::string> warning_about_units(const Bounds& bounds, const Grid& grid,
                                               double spacing) {
  const Vec3 size = bounds.size();
  const double mesh = std::max({size[0], size[1], grid.dimensions() == 3 ? size[2] : 0});
  const double domain = std::max({grid.length(0), grid.length(1), grid.length(2)});
  if (mesh > 5 * domain) {
    return fmt::format(
        "the mesh is {:.4g} long, and the domain only {:.4g}. If it is in millimetres and the case "
        "in metres, add scale = 0.001.",
        mesh, domain);
  }
  if (mesh > 2 * spacing) return std::nullopt;
  return fmt::format(
      "the mesh is only {:.4g} long, and a cell {:.4g}. If it is in metres and the case in "
      "millimetres, add scale = 1000.",
      mesh, spacing);
}

}  // namespace

ShapePtr make_mesh_shape(Mesh mesh, const Grid& grid, std::optional<Vec3> center, int levels) {
  for (const Mesh::Triangle& triangle : mesh.triangles) {
    for (const int vertex : triangle.entries) {
      if (vertex >= 0 && vertex < std::ssize(mesh.vertices) && norm(mesh.vertices[vertex]) < 1e60)
        continue;
      throw InputError("a triangle of the mesh has a vertex that is missing or not finite.");
    }
  }
  const std::vector<Hole> holes = mend(mesh);
  if (mesh.triangles.empty()) throw InputError("the mesh has no triangle with an area.");
  std::vector<std::string> warnings;
  if (const auto warning =
          warning_about_units(mesh.bounds(), grid, std::ldexp(grid.spacing(), -levels)))
    warnings.push_back(*warning);
  if (!holes.empty()) warnings.push_back(describe(holes));
  if (const Bounds bounds = mesh.bounds(); grid.dimensions() == 2) {
    if (bounds.size()[2] == 0)
      throw InputError("the mesh is flat. A 2-D case takes a cut through a solid: extrude it.");
    const double margin = nudge * bounds.size()[2];
    if (bounds.lower[2] > -margin || bounds.upper[2] < margin)
      mesh.translate({0, 0, -bounds.center()[2]});
  }
  Vec3 middle = center.value_or(mesh.bounds().center());
  if (grid.dimensions() == 2) middle[2] = 0;
  return std::make_shared<MeshShape>(mesh, grid.spacing(), middle, std::move(warnings));
}

}  // namespace millrace
