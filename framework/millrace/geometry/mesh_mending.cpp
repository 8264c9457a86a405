// Repairs a mesh so that each edge is traversed equally often in both directions. The winding
// number is then defined everywhere, and is 0 outside the solid.
#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <millrace/core/disjoint_sets.hpp>
#include <millrace/geometry/mesh.hpp>
#include <span>

namespace millrace {
namespace {

using detail::DisjointSets;

/// Merges vertices that share a bin of twice the tolerance on any of four staggered grids. Two
/// vertices within half the tolerance always share one, since each axis can separate them on only
/// one of the grids.
void weld(Mesh& mesh, double tolerance) {
  struct Binned {
    std::array<Index, 3> bin;
    int vertex;
  };
  const Vec3 corner = mesh.bounds().lower;
  DisjointSets same(mesh.vertices.size());
  std::vector<bool> is_used(mesh.vertices.size());
  for (const Mesh::Triangle& triangle : mesh.triangles) {
    for (const int vertex : triangle.entries) is_used[vertex] = true;
  }
  for (const double stagger : {0.125, 0.375, 0.625, 0.875}) {
    std::vector<Binned> all;
    for (int vertex = 0; vertex < std::ssize(mesh.vertices); ++vertex) {
      if (!is_used[vertex] || same.root_of(vertex) != vertex) continue;
      const Vec3 place = 0.5 / tolerance * (mesh.vertices[vertex] - corner);
      const auto bin = [&](int axis) { return static_cast<Index>(place[axis] + stagger); };
      all.push_back({{bin(0), bin(1), bin(2)}, vertex});
    }
    std::ranges::sort(all, {}, &Binned::bin);
    for (std::size_t i = 1; i < all.size(); ++i) {
      if (all[i].bin == all[i - 1].bin) same.join(all[i].vertex, all[i - 1].vertex);
    }
  }
  std::vector<Vec3> kept;
  std::vector<int> numbers(mesh.vertices.size());
  for (int vertex = 0; vertex < std::ssize(numbers); ++vertex) {
    if (!is_used[vertex] || same.root_of(vertex) != vertex) continue;
    numbers[vertex] = static_cast<int>(kept.size());
    kept.push_back(mesh.vertices[vertex]);
  }
  mesh.vertices = std::move(kept);
  for (Mesh::Triangle& triangle : mesh.triangles) {
    for (int& vertex : triangle.entries) vertex = numbers[same.root_of(vertex)];
  }
  std::erase_if(mesh.triangles, [](const Mesh::Triangle& each) {
    return each[0] == each[1] || each[1] == each[2] || each[2] == each[0];
  });
}

DisjointSets shells_of(const Mesh& mesh) {
  DisjointSets joined(mesh.vertices.size());
  for (const Mesh::Triangle& triangle : mesh.triangles) {
    joined.join(triangle[0], triangle[1]);
    joined.join(triangle[0], triangle[2]);
  }
  return joined;
}

/// If a shell has every triangle twice, as in a two-sided export, keeps one of each. If only some
/// are doubled, two solids touch there, and both triangles stay.
void drop_duplicate_triangles(Mesh& mesh) {
  std::vector<std::pair<std::array<int, 3>, int>> sorted;
  sorted.reserve(mesh.triangles.size());
  for (const Mesh::Triangle& triangle : mesh.triangles) {
    sorted.push_back({{triangle[0], triangle[1], triangle[2]}, static_cast<int>(sorted.size())});
    std::ranges::sort(sorted.back().first);
  }
  std::ranges::sort(sorted);
  const auto repeats = [&](std::size_t i) {
    return i > 0 && i < sorted.size() && sorted[i].first == sorted[i - 1].first;
  };
  DisjointSets shells = shells_of(mesh);
  std::vector<bool> has_single(mesh.vertices.size());
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    if (!repeats(i) && !repeats(i + 1)) has_single[shells.root_of(sorted[i].first[0])] = true;
  }
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    if (repeats(i) && !has_single[shells.root_of(sorted[i].first[0])])
      mesh.triangles[sorted[i].second][0] = -1;
  }
  std::erase_if(mesh.triangles, [](const Mesh::Triangle& each) { return each[0] < 0; });
}

struct HalfEdge {
  std::pair<int, int> edge;  ///< the lower vertex first
  int triangle;
  bool runs_up;
};

/// Calls visit(sides) once for each edge, with the half-edges of all triangles that share it.
template <class Visitor>
void for_each_edge(const Mesh& mesh, const Visitor& visit) {
  std::vector<HalfEdge> sides;
  sides.reserve(3 * mesh.triangles.size());
  for (int triangle = 0; triangle < std::ssize(mesh.triangles); ++triangle) {
    for (int i = 0; i < 3; ++i) {
      const int from = mesh.triangles[triangle][i];
      const int to = mesh.triangles[triangle][(i + 1) % 3];
      sides.push_back({std::minmax(from, to), triangle, from < to});
    }
  }
  std::ranges::stable_sort(sides, {}, &HalfEdge::edge);
  for (auto first = sides.begin(); first != sides.end();) {
    const auto end = std::find_if(first, sides.end(),
                                  [&](const HalfEdge& side) { return side.edge != first->edge; });
    visit(std::span(first, end));
    first = end;
  }
}

void flip(Mesh::Triangle& triangle) { std::swap(triangle[1], triangle[2]); }

/// The triangle's normal, with a length of twice its area.
Vec3 normal_of(const Mesh& mesh, const Mesh::Triangle& triangle) {
  const Vec3& first = mesh.vertices[triangle[0]];
  return cross(mesh.vertices[triangle[1]] - first, mesh.vertices[triangle[2]] - first);
}

/// Orients each connected patch consistently, in the direction that most of its area already has.
void orient_consistently(Mesh& mesh) {
  // Entry 2 t stands for triangle t as it is, and entry 2 t + 1 for triangle t flipped.
  DisjointSets agreeing(2 * mesh.triangles.size());
  for_each_edge(mesh, [&](std::span<const HalfEdge> sides) {
    if (sides.size() != 2) return;
    const int a = 2 * sides[0].triangle;
    const int b = 2 * sides[1].triangle + (sides[0].runs_up == sides[1].runs_up ? 1 : 0);
    if (agreeing.root_of(a) == agreeing.root_of(b ^ 1)) return;  // not orientable
    agreeing.join(a, b);
    agreeing.join(a ^ 1, b ^ 1);
  });
  std::vector<double> areas(2 * mesh.triangles.size());
  for (int i = 0; i < std::ssize(mesh.triangles); ++i)
    areas[agreeing.root_of(2 * i)] += norm(normal_of(mesh, mesh.triangles[i]));
  for (int i = 0; i < std::ssize(mesh.triangles); ++i) {
    const int as_it_is = agreeing.root_of(2 * i);
    const int flipped = agreeing.root_of(2 * i + 1);
    if (std::pair(areas[flipped], flipped) > std::pair(areas[as_it_is], as_it_is))
      flip(mesh.triangles[i]);
  }
}

/// Closes a loop of vertices with a fan of triangles around its centroid.
void cap_hole(Mesh& mesh, std::span<const int> loop, double tolerance, std::vector<Hole>& holes) {
  Bounds bounds = Bounds::empty();
  Vec3 sum{};
  for (const int vertex : loop) {
    bounds.include(mesh.vertices[vertex]);
    sum += mesh.vertices[vertex];
  }
  const int middle = static_cast<int>(mesh.vertices.size());
  mesh.vertices.push_back(1.0 / static_cast<double>(loop.size()) * sum);
  double area = 0;
  for (std::size_t i = 0; i < loop.size(); ++i) {
    mesh.triangles.push_back({loop[(i + 1) % loop.size()], loop[i], middle});
    area += norm(normal_of(mesh, mesh.triangles.back())) / 2;
  }
  const double width = norm(bounds.size());
  if (area > 10 * tolerance * width) holes.push_back({mesh.vertices[middle], width, middle});
}

std::vector<Hole> close_holes(Mesh& mesh, double tolerance) {
  // Maps each vertex on a hole's boundary to the next. Equally many edges enter and leave a vertex.
  std::multimap<int, int> open_edges;
  for_each_edge(mesh, [&](std::span<const HalfEdge> sides) {
    int surplus = 0;
    for (const HalfEdge& side : sides) surplus += side.runs_up ? 1 : -1;
    const auto [low, high] = sides[0].edge;
    for (int i = 0; i < std::abs(surplus); ++i)
      open_edges.emplace(surplus > 0 ? low : high, surplus > 0 ? high : low);
  });
  std::vector<Hole> holes;
  std::vector<int> path;
  std::map<int, std::size_t> places_on_path;
  while (!open_edges.empty()) {
    const auto step = path.empty() ? open_edges.begin() : open_edges.find(path.back());
    if (path.empty()) places_on_path = {{path.emplace_back(step->first), 0}};
    const int next = step->second;
    open_edges.erase(step);
    const auto [place, is_new] = places_on_path.try_emplace(next, path.size());
    if (is_new) {
      path.push_back(next);
      continue;
    }
    cap_hole(mesh, std::span(path).subspan(place->second), tolerance, holes);
    for (; path.back() != next; path.pop_back()) places_on_path.erase(path.back());
    if (path.size() == 1) path.clear();
  }
  std::ranges::stable_sort(holes, std::greater{}, &Hole::width);
  return holes;
}

/// Orients the shells outwards. A shell that faces the opposite way from a larger shell around it
/// is a cavity, and stays one.
void orient_outwards(Mesh& mesh) {
  struct Shell {
    double volume = 0;
    Bounds bounds = Bounds::empty();
    bool flips = false;
  };
  DisjointSets joined = shells_of(mesh);
  std::map<int, Shell> shells;
  for (const Mesh::Triangle& triangle : mesh.triangles) {
    const int first = joined.root_of(triangle[0]);
    Shell& shell = shells[first];
    shell.volume +=
        dot(mesh.vertices[triangle[0]] - mesh.vertices[first], normal_of(mesh, triangle));
    for (const int vertex : triangle.entries) shell.bounds.include(mesh.vertices[vertex]);
  }
  std::vector<Shell*> by_size;
  by_size.reserve(shells.size());
  for (auto& [first, shell] : shells) by_size.push_back(&shell);
  std::ranges::stable_sort(by_size, std::greater{},
                           [](const Shell* shell) { return std::abs(shell->volume); });
  constexpr std::size_t most_containers = 1000;  // keeps the cost linear in the number of shells
  for (std::size_t i = 0; i < by_size.size(); ++i) {
    const auto larger_ones = std::span(by_size).first(std::min(i, most_containers));
    const auto around = std::ranges::find_if(larger_ones, [&](const Shell* other) {
      return other->bounds.holds(by_size[i]->bounds.lower) &&
             other->bounds.holds(by_size[i]->bounds.upper);
    });
    by_size[i]->flips = around != larger_ones.end() ? (*around)->flips : by_size[i]->volume < 0;
  }
  for (Mesh::Triangle& triangle : mesh.triangles) {
    if (shells[joined.root_of(triangle[0])].flips) flip(triangle);
  }
}

}  // namespace

std::vector<Hole> mend(Mesh& mesh) {
  // About eight units in the last place of single precision, in which most meshes are saved.
  const double tolerance = 1e-6 * norm(mesh.bounds().size());
  if (!std::isnormal(tolerance)) {
    mesh.triangles.clear();
    return {};
  }
  weld(mesh, tolerance);
  drop_duplicate_triangles(mesh);
  orient_consistently(mesh);
  std::vector<Hole> holes = close_holes(mesh, tolerance);
  orient_outwards(mesh);
  return holes;
}

}  // namespace millrace
