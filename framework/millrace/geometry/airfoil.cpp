// The NACA formulas are those of Abbott & von Doenhoff, Theory of Wing Sections (1959), chapter 6.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <millrace/core/error.hpp>
#include <millrace/geometry/airfoil.hpp>
#include <millrace/geometry/mesh.hpp>
#include <numbers>

namespace millrace {
namespace {

using Point = Airfoil::value_type;

/// The height and the slope of the mean camber line at x.
Point mean_line(const std::string& digits, double x) {
  const int first = digits[0] - '0';
  const int second = digits[1] - '0';
  if (digits.size() == 4) {
    const double crest = second / 10.0;
    const double width = x < crest ? crest : 1 - crest;
    const double bend = first / 100.0 / (width * width);
    return {first / 100.0 - bend * (x - crest) * (x - crest), -2 * bend * (x - crest)};
  }
  // The five-digit camber line is a cubic up to x = r, and straight from there. The factors are for
  // a design lift coefficient of 0.3.
  const double r = std::array{0.058, 0.126, 0.2025, 0.29, 0.391}.at(second - 1);
  const double k = std::array{361.4, 51.64, 15.957, 6.643, 3.23}.at(second - 1) * first / 12;
  const double ahead = std::min(x - r, 0.0);
  return {k * (ahead * ahead * ahead + r * r * r * (1 - x)), k * (3 * ahead * ahead - r * r * r)};
}

Airfoil::const_iterator nose_of(const Airfoil& airfoil) {
  return std::ranges::min_element(airfoil, {}, [](const Point& point) { return point[0]; });
}

/// Triangulates the section between its upper and lower surfaces, from the nose back.
std::vector<Mesh::Triangle> zip_surfaces(const Airfoil& airfoil) {
  const int last = static_cast<int>(airfoil.size()) - 1;
  int upper = static_cast<int>(nose_of(airfoil) - airfoil.begin());
  int lower = upper;
  std::vector<Mesh::Triangle> triangles;
  while (upper > 0 || lower < last) {
    const bool takes_upper =
        lower == last || (upper > 0 && airfoil[upper - 1][0] < airfoil[lower + 1][0]);
    if (upper != lower) triangles.push_back({upper, lower, takes_upper ? upper - 1 : lower + 1});
    takes_upper ? --upper : ++lower;
  }
  return triangles;
}

}  // namespace

Airfoil naca_airfoil(const std::string& digits) {
  const bool is_four = digits.size() == 4 && (digits[0] == '0' || digits[1] != '0');
  const bool is_five =
      digits.size() == 5 && digits[1] >= '1' && digits[1] <= '5' && digits[2] == '0';
  if ((!is_four && !is_five) || digits.find_first_not_of("0123456789") != std::string::npos ||
      digits.ends_with("00")) {
    throw InputError(fmt::format(
        "\"{}\" is no NACA section that is built in. Give four digits such as \"2412\", five such "
        "as \"23012\", or a file.",
        digits.substr(0, 20)));
  }
  const double thickness = std::stoi(digits.substr(digits.size() - 2)) / 100.0;
  constexpr int points_per_side = 200;
  Airfoil airfoil;
  for (int i = -points_per_side; i <= points_per_side; ++i) {
    const double x = (1 - std::cos(std::numbers::pi * i / points_per_side)) / 2;
    const double half =
        5 * thickness *
        (0.2969 * std::sqrt(x) + x * (-0.126 + x * (-0.3516 + x * (0.2843 - 0.1015 * x))));
    const auto [height, slope] = mean_line(digits, x).entries;
    const double offset = (i < 0 ? half : -half) / std::hypot(1, slope);
    airfoil.push_back({x - offset * slope, height + offset});
  }
  return airfoil;
}

ShapePtr make_wing(const Airfoil& airfoil, const WingPlacement& placement, const Grid& grid,
                   int levels) {
  if (airfoil.size() < 3 || !(placement.chord > 0) || !(placement.span > 0))
    throw InputError("a wing needs three points or more, and a chord and a span above zero.");
  const bool is_plane = grid.dimensions() == 2;
  const int up = is_plane ? 1 : 2;
  const int spanwise = is_plane ? 2 : 1;
  Vec3 quarter_chord = placement.position + Vec3{placement.chord / 4, 0, 0};
  Vec<double, 2> ends{quarter_chord[spanwise] - placement.span / 2,
                      quarter_chord[spanwise] + placement.span / 2};
  if (is_plane || std::isinf(placement.span)) {
    const double beyond = 8 * grid.spacing();
    const double start = is_plane ? 0 : grid.origin()[spanwise];
    ends = {start - beyond, start + grid.length(spanwise) + beyond};
    quarter_chord[spanwise] = start + grid.length(spanwise) / 2;
  }
  const double angle = placement.angle * std::numbers::pi / 180;
  Mesh mesh;
  for (const double end : ends.entries) {
    for (const Point& point : airfoil) {
      const Point arm = placement.chord * (point - Point{0.25, 0});
      Vec3& vertex = mesh.vertices.emplace_back(quarter_chord);
      vertex[0] += std::cos(angle) * arm[0] + std::sin(angle) * arm[1];
      vertex[up] += std::cos(angle) * arm[1] - std::sin(angle) * arm[0];
      vertex[spanwise] = end;
    }
  }
  const auto count = static_cast<int>(airfoil.size());
  for (int i = 0; i < count; ++i) {
    const int next = (i + 1) % count;
    mesh.triangles.push_back({i, next, count + next});
    mesh.triangles.push_back({i, count + next, count + i});
  }
  for (const Mesh::Triangle& triangle : zip_surfaces(airfoil)) {
    mesh.triangles.push_back({triangle[0], triangle[2], triangle[1]});
    mesh.triangles.push_back(triangle + Mesh::Triangle{count, count, count});
  }
  return make_mesh_shape(std::move(mesh), grid, quarter_chord, levels);
}

}  // namespace millrace
