// Finds the ends of a vessel in its mesh: the lids of holes, and flat caps.
#include <algorithm>
#include <array>
#include <map>
#include <millrace/core/disjoint_sets.hpp>
#include <millrace/geometry/mesh.hpp>

namespace millrace {
namespace {

/// Triangles that meet without a sharp edge.
struct SmoothPatch {
  std::vector<int> triangles;
  Vec3 area_vector{};  ///< points outwards
  Vec3 moment{};       ///< the sum of area times centroid
  double area = 0;
  double rim_length = 0;
  double convex_rim_length = 0;
};

class EndFinder {
 public:
  explicit EndFinder(const Mesh& mesh) : mesh_(mesh) {}

  std::map<int, SmoothPatch> patches(const std::vector<Hole>& holes) const {
    constexpr double cosine_of_sharp_edge = 0.866;  // 30 degrees
    const auto count = static_cast<int>(mesh_.triangles.size());
    // The triangles of a lid all have its middle as a corner.
    std::vector<int> lids(count, -1);
    std::map<int, int> first_of_lid;
    for (const Hole& hole : holes) first_of_lid[hole.middle_vertex] = -1;
    detail::DisjointSets sets(count);
    for (int i = 0; i < count; ++i) {
      for (const int vertex : mesh_.triangles[i].entries) {
        const auto lid = first_of_lid.find(vertex);
        if (lid == first_of_lid.end()) continue;
        if (lid->second < 0) lid->second = i;
        sets.join(i, lids[i] = lid->second);
      }
    }
    const std::vector<SharedEdge> edges = shared_edges();
    for (const auto& [a, b, length] : edges) {
      if (lids[a] < 0 && lids[b] < 0 &&
          dot(normal(a), normal(b)) > cosine_of_sharp_edge * norm(normal(a)) * norm(normal(b)))
        sets.join(a, b);
    }
    std::map<int, SmoothPatch> found;
    for (int i = 0; i < count; ++i) {
      SmoothPatch& patch = found[sets.root_of(i)];
      patch.triangles.push_back(i);
      patch.area_vector += 0.5 * normal(i);
      patch.moment += norm(normal(i)) / 2 * centroid(i);
      patch.area += norm(normal(i)) / 2;
    }
    for (const auto& [a, b, length] : edges) {
      if (sets.root_of(a) == sets.root_of(b)) continue;
      const bool is_convex = dot(normal(a), centroid(b) - centroid(a)) < 0 &&
                             dot(normal(a), normal(b)) < 0.64 * norm(normal(a)) * norm(normal(b));
      for (const int side : {a, b}) {
        found[sets.root_of(side)].rim_length += length;
        found[sets.root_of(side)].convex_rim_length += is_convex || lids[side] >= 0 ? length : 0;
      }
    }
    return found;
  }

  /// Empty unless the patch is about flat, and the surface bends away sharply all round it.
  std::optional<VesselEnd> end_at(const SmoothPatch& patch) const {
    const double area = norm(patch.area_vector);
    if (!(area > 0.9 * patch.area && patch.convex_rim_length > 0.6 * patch.rim_length))
      return std::nullopt;
    VesselEnd end{1 / patch.area * patch.moment, -1 / area * patch.area_vector, 0, 0, area};
    for (const int triangle : patch.triangles) {
      for (const Vec3& corner : corners(triangle)) {
        const double height = dot(corner - end.center, end.normal);
        end.unevenness = std::max(end.unevenness, height);
        end.radius = std::max(end.radius, norm(corner - end.center - height * end.normal));
      }
    }
    return end;
  }

 private:
  struct SharedEdge {
    int first_triangle;
    int second_triangle;
    double length;
  };

  std::vector<SharedEdge> shared_edges() const {
    std::vector<std::pair<std::pair<int, int>, int>> sides;
    for (int i = 0; i < std::ssize(mesh_.triangles); ++i) {
      for (int corner = 0; corner < 3; ++corner)
        sides.emplace_back(
            std::minmax(mesh_.triangles[i][corner], mesh_.triangles[i][(corner + 1) % 3]), i);
    }
    std::ranges::sort(sides);
    std::vector<SharedEdge> edges;
    for (std::size_t i = 1; i < sides.size(); ++i) {
      const auto [from, to] = sides[i].first;
      if (sides[i].first == sides[i - 1].first)
        edges.push_back({sides[i - 1].second, sides[i].second,
                         norm(mesh_.vertices[from] - mesh_.vertices[to])});
    }
    return edges;
  }

  std::array<Vec3, 3> corners(int triangle) const {
    const Mesh::Triangle& own = mesh_.triangles[triangle];
    return {mesh_.vertices[own[0]], mesh_.vertices[own[1]], mesh_.vertices[own[2]]};
  }
  /// A normal whose length is twice the triangle's area.
  Vec3 normal(int triangle) const {
    const auto [a, b, c] = corners(triangle);
    return cross(b - a, c - a);
  }
  Vec3 centroid(int triangle) const {
    const auto [a, b, c] = corners(triangle);
    return 1.0 / 3 * (a + b + c);
  }

  const Mesh& mesh_;
};

}  // namespace

std::vector<VesselEnd> vessel_ends(Mesh mesh, const Shape& solid, double spacing) {
  const std::vector<Hole> holes = mend(mesh);
  const EndFinder finder(mesh);
  std::vector<VesselEnd> ends;
  for (const auto& [first, patch] : finder.patches(holes)) {
    const std::optional<VesselEnd> end = finder.end_at(patch);
    if (!end || end->area < spacing * spacing / 4) continue;
    // Where shells overlap, a cap may be buried in the fluid.
    const double clearance = 3 * end->unevenness + 0.05 * end->radius;
    if (solid.distance(end->center - clearance * end->normal) < 0) continue;
    // A flat side of a duct is no end: the opposite wall is near, compared with the side's size.
    const Vec3 start = end->center + (end->unevenness + 0.01 * end->radius) * end->normal;
    if (solid.distance(start) < 0 &&
        !solid.crossing(start, start + end->radius * end->normal, true))
      ends.push_back(*end);
  }
  std::ranges::stable_sort(ends, std::greater{}, &VesselEnd::area);
  return ends;
}

}  // namespace millrace
