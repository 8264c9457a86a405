#include <algorithm>
#include <millrace/lbm/wall_model/wall_geometry.hpp>
#include <millrace/transport/eddy_transport.hpp>

namespace millrace::transport::detail {

std::vector<ModelledPatch> modelled_patches(const lbm::FlowPlan& flow,
                                            const std::vector<ScalarPatch>& patches) {
  const std::vector<lbm::WallContact>& contacts = flow.links().contacts;
  const Box& box = flow.grid().box();
  const lbm::WallGeometry geometry(flow);
  std::vector<ModelledPatch> modelled;
  for (Index i = 0; i < std::ssize(patches); ++i) {
    const ScalarPatch& patch = patches[i];
    if (patch.role == PatchRole::across_thin_wall || patch.is_open ||
        !has_wall_model(flow.setup(), patch.boundary_id))
      continue;
    const auto contact = std::ranges::lower_bound(
        contacts, box.number_of(patch.cell), {},
        [&](const lbm::WallContact& each) { return box.number_of(each.cell); });
    if (contact == contacts.end() || contact->cell != patch.cell) continue;
    // An image's patches cover its steps, and the smooth normal scales them to the true area.
    const int axis = axis_of(patch.side);
    const double fraction = patch.fraction;
    const Cell step = step_through(patch.side);
    const Vec3 normal = geometry.plane_at(patch.cell, patch.boundary_id, step, fraction).normal;
    const double area = std::max(std::abs(normal[axis]), 1e-6);
    modelled.push_back(
        {i, contact - contacts.begin(), area, fraction * area, patch.outer_resistance});
  }
  return modelled;
}

}  // namespace millrace::transport::detail
