#include <algorithm>
#include <cmath>
#include <millrace/domain/moving/extent.hpp>
#include <millrace/lbm/setup/flow_estimate.hpp>
#include <millrace/lbm/setup/transition.hpp>

namespace millrace::lbm {
namespace {

/// On the length of a plate or a body. A sphere's or a cylinder's drag crisis comes at about this
/// number, so a wall model below it would cause a false one.
constexpr double external_transition = 3e5;
/// On the width of a pipe or a channel.
constexpr double internal_transition = 3000;

/// The axis along which fluid passes through the domain, if it does.
std::optional<int> through_flow_axis(const FlowSetup& setup) {
  for (const BoundaryKind kind : {BoundaryKind::velocity, BoundaryKind::pressure}) {
    for (const int id : face_and_opening_ids(setup)) {
      if (boundary_of(setup, id).kind == kind) return axis_of(face_of_boundary(setup, id));
    }
  }
  std::vector<const VectorFormula*> drives{&setup.acceleration};
  for (const int face : bounded_faces(setup.grid))
    drives.push_back(&setup.boundaries[face].velocity);
  for (const VectorFormula* const drive : drives) {
    for (int axis = 0; axis < setup.grid.dimensions(); ++axis) {
      if (setup.grid.is_periodic(axis) && !drive->at(axis).is_zero()) return axis;
    }
  }
  return std::nullopt;
}

/// The size of the part of a wall's bounds that lies in the domain.
Vec3 size_in_domain(const FlowSetup& setup, int boundary_id) {
  const Grid& grid = setup.grid;
  Bounds bounds;
  if (boundary_id >= face_count) {
    const Body& body = setup.bodies[boundary_id - id_of_body(0)];
    if (body.shape) bounds = body.placed_shape()->wrapping_bounds();
  }
  Vec3 size{};
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    size[axis] = std::min(bounds.upper[axis], grid.origin()[axis] + grid.length(axis)) -
                 std::max(bounds.lower[axis], grid.origin()[axis]);
  }
  return size;
}

bool reaches_a_bounded_face(const Grid& grid, const Body& body, int axis) {
  if (!body.shape || axis >= grid.dimensions() || grid.is_periodic(axis)) return false;
  const Bounds bounds = body.placed_shape()->wrapping_bounds();
  return std::min(bounds.lower[axis] - grid.origin()[axis],
                  grid.origin()[axis] + grid.length(axis) - bounds.upper[axis]) <
         grid.spacing() / 2;
}

/// Whether a body lies in a corner between two faces, as the block inside an elbow does.
bool fills_a_corner(const Grid& grid, const Body& body) {
  const auto reaches = [&](int axis) { return reaches_a_bounded_face(grid, body, axis); };
  return std::ranges::count_if(std::array{0, 1, 2}, reaches) >= 2;
}

}  // namespace

std::vector<int> turbulent_walls(const FlowSetup& setup, double speed) {
  const Grid& grid = setup.grid;
  const std::optional<int> stream = through_flow_axis(setup);
  const double width = confined_width(setup);
  const auto exceeds = [&](double length, double transition) {
    return speed * length > transition * setup.viscosity;
  };
  const bool has_spinning_housing = std::ranges::any_of(
      setup.bodies, [&](const Body& body) { return body.invert && slides_in_place(body, grid); });
  const auto has_turbulent_layer = [&](int id) {
    const Vec3 size = size_in_domain(setup, id);
    const double longest = std::ranges::max(size.entries);
    const Body* const body = id < face_count ? nullptr : &setup.bodies[id - id_of_body(0)];
    const bool runs_through = stream && size[*stream] > grid.length(*stream) - grid.spacing();
    // A layer that comes back to where it began has no leading edge, and so is fully developed.
    const bool is_endless =
        stream ? runs_through && grid.is_periodic(*stream)
               : body != nullptr && (has_spinning_housing || slides_in_place(*body, grid));
    const bool bounds_a_duct =
        std::isfinite(width) && (runs_through || (body != nullptr && fills_a_corner(grid, *body)));
    if (is_endless || bounds_a_duct || (body != nullptr && body->invert))
      return exceeds(std::min(width, longest), internal_transition);
    // With no stream to go by, a span that reaches across the domain does not count.
    double length = stream ? size[*stream] : 0;
    for (int axis = 0; axis < grid.dimensions() && !stream; ++axis) {
      if (size[axis] < grid.length(axis) - grid.spacing()) length = std::max(length, size[axis]);
    }
    return exceeds(length > 0 ? length : longest, external_transition);
  };
  std::vector<int> ids = wall_ids(setup);
  std::erase_if(ids, [&](int id) { return !has_turbulent_layer(id); });
  return ids;
}

std::optional<double> length_in_stream(const FlowSetup& setup, int body) {
  const std::optional<int> stream = through_flow_axis(setup);
  if (!stream || setup.grid.is_periodic(*stream) || setup.bodies[body].invert ||
      reaches_a_bounded_face(setup.grid, setup.bodies[body], *stream))
    return std::nullopt;
  return size_in_domain(setup, id_of_body(body))[*stream];
}

}  // namespace millrace::lbm
