#include <algorithm>
#include <millrace/domain/inlet_section.hpp>
#include <numeric>

namespace millrace {
namespace {

/// Two unit vectors that are normal to `direction` and to each other. In 2-D the second is z.
std::array<Vec3, 2> axes_across(const Vec3& direction) {
  const Vec3 unit = 1 / norm(direction) * direction;
  Vec3 first = cross(std::abs(unit[2]) < 0.9 ? Vec3{0, 0, 1} : Vec3{0, 1, 0}, unit);
  first = 1 / norm(first) * first;
  return {first, cross(unit, first)};
}

/// The corners of a rectangle in the opening's plane that holds its part of the domain.
std::vector<Vec3> corners_around(const Opening& opening, const Grid& grid, const Vec3& middle) {
  std::vector<Vec3> corners;
  const auto [first, second] = axes_across(opening.inward());
  for (const double along_first : {-1, 1}) {
    for (const double along_second : {-1, 1}) {
      const Vec3 step = along_first * first + (grid.dimensions() == 3 ? along_second : 0) * second;
      Vec3& corner = corners.emplace_back(middle + opening.radius() * step);
      for (int axis = 0; axis < grid.dimensions() && !opening.is_disc(); ++axis) {
        if (axis == axis_of(opening.face)) continue;
        corner[axis] =
            std::clamp(step[axis] > 0 ? opening.bounds.upper[axis] : opening.bounds.lower[axis],
                       grid.origin()[axis], grid.origin()[axis] + grid.length(axis));
      }
    }
  }
  return corners;
}

/// Solves A x = b by conjugate gradients. `apply(x, result)` multiplies by A.
template <class Apply>
std::vector<double> conjugate_gradients(const Apply& apply, const std::vector<double>& diagonal,
                                        std::vector<double> residual) {
  const std::size_t count = residual.size();
  std::vector<double> solution(count);
  std::vector<double> direction(count);
  std::vector<double> image(count);
  double first_size = 0;
  double last_size = 1;
  for (int iteration = 0; iteration < 2000; ++iteration) {
    double size = 0;
    for (std::size_t i = 0; i < count; ++i) size += residual[i] * residual[i] / diagonal[i];
    if (iteration == 0) first_size = size;
    if (size <= 1e-14 * first_size) break;
    for (std::size_t i = 0; i < count; ++i)
      direction[i] = residual[i] / diagonal[i] + size / last_size * direction[i];
    apply(direction, image);
    const double step =
        size / std::inner_product(image.begin(), image.end(), direction.begin(), 0.0);
    for (std::size_t i = 0; i < count; ++i) {
      solution[i] += step * direction[i];
      residual[i] -= step * image[i];
    }
    last_size = size;
  }
  return solution;
}

}  // namespace

InletSection::InletSection(const DomainSetup& setup, const Scene& scene, int opening)
    : opening_(setup.openings[opening]),
      dimensions_(setup.grid.dimensions()),
      middle_(middle_of_boundary(setup, id_of_opening(setup, opening))),
      heading_(opening_.inward()) {
  const Grid& grid = setup.grid;
  const auto cover_at = [&](const Vec3& in_plane) {
    // The test is just inside, since a vessel may end exactly in the plane.
    const Vec3 point = in_plane + 0.01 * grid.spacing() * heading_;
    for (int axis = 0; axis < dimensions_; ++axis) {
      const double place = (point[axis] - grid.origin()[axis]) / grid.length(axis);
      if (place >= 0 && place <= 1) continue;
      const bool is_wall = !grid.is_periodic(axis) &&
                           setup.boundaries[face_of(axis, place > 1)].kind == BoundaryKind::wall;
      return is_wall ? Cover::wall : Cover::open_edge;
    }
    const auto hides = [&](const Opening& earlier) {
      return (earlier.face_bits() & opening_.face_bits()) != 0 && earlier.holds(point, dimensions_);
    };
    if (!opening_.holds(in_plane, dimensions_) ||
        std::any_of(setup.openings.begin(), setup.openings.begin() + opening, hides))
      return Cover::beyond_outline;
    return scene.distance(point) > 0 ? Cover::fluid : Cover::body;
  };
  const auto survey = [&](const std::vector<Vec3>& points) {
    lay_nodes(points, grid.spacing());
    covers_.resize(nodes_.size());
#pragma omp parallel for schedule(dynamic, 256)
    for (Index node = 0; node < nodes_.size(); ++node) covers_[node] = cover_at(point_at(node));
  };
  survey(corners_around(opening_, grid, middle_));
  if (!opening_.flow_rate) return;

  const auto count = [&](Cover cover) { return std::ranges::count(covers_, cover); };
  if (count(Cover::fluid) == 0) return;
  const bool is_narrowed = count(Cover::body) > count(Cover::fluid) / 20;
  std::vector<Vec3> wetted;
  for (Index node = 0; node < nodes_.size(); ++node) {
    if (covers_[node] == Cover::fluid) wetted.push_back(point_at(node));
  }
  heading_ = vessel_heading(scene, cover_at);
  // A parabola over the outline would not vanish at the walls of a narrower vessel.
  if (!opening_.is_developed && !(opening_.is_parabolic && is_narrowed)) return;
  survey(wetted);
  solve_developed_flow(cover_at);
}

void InletSection::lay_nodes(const std::vector<Vec3>& points, double spacing) {
  const std::array<Vec3, 2> units = axes_across(heading_);
  first_node_ = middle_;
  nodes_ = {{}, {1, 1, 1}};
  Bounds span = Bounds::empty();
  for (const Vec3& point : points)
    span.include({dot(point - middle_, units[0]), dot(point - middle_, units[1]), 0});
  const double longest = std::max({span.size()[0], span.size()[1], spacing});
  const double pitch = std::clamp(spacing / 3, longest / (dimensions_ == 2 ? 4096 : 320),
                                  longest / (dimensions_ == 2 ? 512 : 96));
  // The margin holds the rim, even if the points come from a coarser survey.
  constexpr int margin = 12;
  for (int i = 0; i < 2; ++i) {
    axes_.at(i) = pitch * units.at(i);
    if (i + 1 == dimensions_) continue;
    nodes_.upper[i] = static_cast<int>(span.size()[i] / pitch) + 2 * margin;
    first_node_ += (span.center()[i] / pitch - (nodes_.upper[i] - 1) / 2.0) * axes_.at(i);
  }
}

InletSection::Place InletSection::place_of(const Vec3& point) const {
  return 1 / dot(axes_[0], axes_[0]) *
         Place{dot(point - first_node_, axes_[0]), dot(point - first_node_, axes_[1])};
}

Vec3 InletSection::point_at(const Place& place) const {
  const Vec3 across = first_node_ + place[0] * axes_[0] + place[1] * axes_[1];
  return across - dot(across - middle_, opening_.inward()) * heading_;
}

Vec3 InletSection::point_at(Index node) const {
  return point_at(convert<double, 2>(nodes_.cell_at(node)));
}

template <class CoverAt, class Visitor>
void InletSection::trace_rim(const CoverAt& cover_at, const Visitor& visit) const {
  for (Index node = 0; node < nodes_.size(); ++node) {
    for (int side = 0; side < 2 * (dimensions_ - 1) && covers_[node] == Cover::fluid; ++side) {
      Cell next = nodes_.cell_at(node);
      next[axis_of(side)] += is_upper(side) ? 1 : -1;
      if (!nodes_.contains(next) || covers_[nodes_.number_of(next)] == Cover::fluid) continue;
      const Vec3 from = point_at(node);
      const Vec3 step = point_at(nodes_.number_of(next)) - from;
      double beyond = 1;
      for (double width = 0.5; width > 0.002; width /= 2)
        beyond -= cover_at(from + (beyond - width) * step) == Cover::fluid ? 0 : width;
      visit(node, cover_at(from + beyond * step), beyond, from + beyond * step);
    }
  }
}

// The heading is the direction that is most nearly parallel to all walls at the rim.
template <class CoverAt>
Vec3 InletSection::vessel_heading(const Scene& scene, const CoverAt& cover_at) const {
  const Vec3 normal = opening_.inward();
  const std::array<Vec3, 2> across = axes_across(normal);
  const double spacing = scene.grid().spacing();
  Vec3 squares{};  // the normal equations' matrix: 00, 01 and 11
  Place products{};
  Index on_bodies = 0;
  Index on_outline = 0;
  trace_rim(cover_at, [&](Index, Cover cover, double, const Vec3& on_rim) {
    if (cover == Cover::wall || cover == Cover::open_edge) return;
    const Vec3 point = on_rim + 0.6 * spacing * normal;
    Vec3 wall{};
    for (int axis = 0; axis < dimensions_; ++axis) {
      Vec3 step{};
      step[axis] = 0.05 * spacing;
      wall[axis] = scene.smooth_distance(point + step) - scene.smooth_distance(point - step);
    }
    // An outline that was drawn to fit the vessel counts as the vessel.
    if (!(std::abs(scene.smooth_distance(point)) < 1.5 * spacing) || !std::isnormal(norm(wall))) {
      ++on_outline;
      return;
    }
    wall = 1 / norm(wall) * wall;
    const Place sideways{dot(wall, across[0]), dot(wall, across[1])};
    // A plate that lies along the opening is no wall of a vessel.
    ++(norm(sideways) > 0.25 ? on_bodies : on_outline);
    squares += {sideways[0] * sideways[0], sideways[0] * sideways[1], sideways[1] * sideways[1]};
    products -= dot(wall, normal) * sideways;
  });
  if (on_bodies <= on_outline) return normal;
  // Two parallel walls leave one direction open, in which the flow then has no slant.
  squares += 1e-6 * (squares[0] + squares[2]) * Vec3{1, 0, 1};
  const Vec3 slant = 1 / (squares[0] * squares[2] - squares[1] * squares[1]) *
                     ((squares[2] * products[0] - squares[1] * products[1]) * across[0] +
                      (squares[0] * products[1] - squares[1] * products[0]) * across[1]);
  // The facets of a mesh tilt a straight vessel by about this much.
  return norm(slant) > 0.02 && norm(slant) < 4 ? normal + slant : normal;
}

// Developed laminar flow has a constant Laplacian, and vanishes on the rim. The rim lies between
// the nodes, as in Gibou, Fedkiw, Cheng & Kang (J. Comput. Phys. 176, 2002).
template <class CoverAt>
void InletSection::solve_developed_flow(const CoverAt& cover_at) {
  std::vector<double> diagonal(nodes_.size());
  bool has_walls = false;
  trace_rim(cover_at, [&](Index node, Cover cover, double fraction, const Vec3&) {
    diagonal[node] += cover == Cover::open_edge ? 0 : 1 / fraction;
    has_walls |= cover != Cover::open_edge;
  });
  std::vector<std::pair<Index, Index>> pairs;
  std::vector<double> load(nodes_.size());
  for (Index node = 0; node < nodes_.size(); ++node) {
    if (covers_[node] != Cover::fluid) continue;
    load[node] = 1;
    for (const Cell& step : {Cell{1, 0, 0}, Cell{0, 1, 0}}) {
      const Cell next = nodes_.cell_at(node) + step;
      if (!nodes_.contains(next) || covers_[nodes_.number_of(next)] != Cover::fluid) continue;
      ++diagonal[node];
      ++diagonal[pairs.emplace_back(node, nodes_.number_of(next)).second];
    }
  }
  std::ranges::replace(diagonal, 0.0, 1.0);
  const auto apply = [&](const std::vector<double>& values, std::vector<double>& result) {
    std::ranges::transform(values, diagonal, result.begin(), std::multiplies{});
    for (const auto& [a, b] : pairs) {
      result[a] -= values[b];
      result[b] -= values[a];
    }
  };
  developed_ = has_walls ? conjugate_gradients(apply, diagonal, load) : load;
  // Beyond an open edge the flow goes on, as its mirror image would.
  for (Index node = 0; node < nodes_.size(); ++node) {
    if (covers_[node] != Cover::open_edge) continue;
    const Cell own = nodes_.cell_at(node);
    const Box around = intersection(Box{own, own + Cell{1, 1, 1}}.grown({1, 1, 0}), nodes_);
    double sum = 0;
    double count = 0;
    for (Index i = 0; i < around.size(); ++i) {
      const Index other = nodes_.number_of(around.cell_at(i));
      sum += load[other] * developed_[other];
      count += load[other];
    }
    developed_[node] = sum / std::max(count, 1.0);
  }
}

double InletSection::profile(const Vec3& point) const {
  if (opening_.profile)
    return (*opening_.profile)(point - dot(point - middle_, opening_.inward()) * heading_);
  if (developed_.empty()) return opening_.is_parabolic ? opening_.parabola(point, dimensions_) : 1;
  const Place place = place_of(point);
  const Cell lowest{static_cast<int>(std::floor(place[0])),
                    dimensions_ == 3 ? static_cast<int>(std::floor(place[1])) : 0, 0};
  const Box corners = intersection({lowest, lowest + Cell{2, 2, 1}}, nodes_);
  double sum = 0;
  for (Index i = 0; i < corners.size(); ++i) {
    const Cell corner = corners.cell_at(i);
    sum += (1 - std::abs(place[0] - corner[0])) * (1 - std::abs(place[1] - corner[1])) *
           developed_[nodes_.number_of(corner)];
  }
  return sum;
}

double InletSection::integral(const std::function<double(const Vec3&)>& function) const {
  double sum = 0;
  for (Index node = 0; node < nodes_.size(); ++node)
    sum += covers_[node] == Cover::fluid ? function(point_at(node)) : 0;
  return sum * std::pow(norm(axes_[0]), dimensions_ - 1) * norm(heading_);
}

}  // namespace millrace
