#include <millrace/lbm/setup/transition.hpp>
#include <millrace/lbm/wall_loads.hpp>
#include <span>

namespace millrace::lbm {
namespace {

/// A body's pressure force, its sum of y+ times area, and that area. If knows_friction_best, the
/// friction takes the place of the pressure force.
using WallSums = Vec<double, 5>;

/// The pressure on a body in a stream may have an error as large as all of its modelled friction.
/// In a duct the pressure is smooth, and is the part of the force that is known better.
bool knows_friction_best(const FlowSetup& setup, int body) {
  return has_wall_model(setup, id_of_body(body)) && length_in_stream(setup, body).has_value();
}

/// `near` is the patch's cell, and `far` the next one away from the wall.
void add_y_plus(const FlowPlan& plan, const WallPatch& patch, const FlowSample& near,
                const FlowSample& far, double time, WallSums& sums) {
  const FlowSetup& setup = plan.setup();
  const Vec3 normal = plan.normal_at(patch);
  const double area = -dot(normal, patch.outward());
  // The nearest cell may lie on the wall, so the next one gives the better gradient.
  const double height = (patch.fraction + (far.solid ? 0 : 1)) * area;
  if (height < 0.25) return;
  const Body& body = setup.bodies[patch.boundary_id - id_of_body(0)];
  const Vec3 slip = (far.solid ? near : far).velocity - evaluate(body.velocity, patch.point, time);
  const double shear_rate =
      norm(slip - dot(slip, normal) * normal) / (height * setup.grid.spacing());
  sums[3] +=
      area * std::sqrt(shear_rate / viscosity_at(setup, shear_rate)) * setup.grid.spacing() / 2;
  sums[4] += area;
}

/// Adds the y+ of the bodies that have the wall model, and the friction of those in `by_friction`.
void add_modelled_walls(const Flow& flow, double time, const std::vector<bool>& by_friction,
                        std::vector<WallSums>& sums) {
  const FlowPlan& plan = flow.plan();
  const std::vector<WallContact>& contacts = plan.links().contacts;
  const Array<Index> step(flow.device(),
                          std::vector<Index>(1, std::llround(time / flow.time_step())));
  flow.update_wall_model({step.data(), 0, flow.time_step()});
  const double viscosity = plan.setup().viscosity / plan.units().viscosity();
  const auto add_up = [&](const auto& model) {
    const auto states =
        millrace::detail::download(flow.device(), model.states, std::ssize(contacts));
    for (std::size_t i = 0; i < contacts.size(); ++i) {
      if (contacts[i].boundary_id < id_of_body(0)) continue;
      const int body = contacts[i].boundary_id - id_of_body(0);
      WallSums& own = sums[body];
      const double area = states[i].area;
      const double speed = states[i].friction_velocity;
      if (by_friction[body])
        own += area * speed * speed * plan.units().force() * convert<double, 5>(states[i].heading);
      own[3] += area * speed / 2 / viscosity;
      own[4] += area;
    }
  };
  std::visit(add_up, flow.wall_model());
}

}  // namespace

std::vector<WallLoad> wall_loads(const Flow& flow, double time) {
  const FlowPlan& plan = flow.plan();
  const Grid& grid = flow.grid();
  const auto bodies = static_cast<int>(plan.setup().bodies.size());
  if (bodies == 0) return {};
  std::vector<bool> by_friction(bodies);
  for (int body = 0; body < bodies; ++body)
    by_friction[body] = knows_friction_best(plan.setup(), body);
  std::vector<WallPatch> patches = plan.wall_patches();
  std::erase_if(patches, [&](const WallPatch& patch) {
    return patch.boundary_id < id_of_body(0) || patch.boundary_id >= id_of_body(bodies) ||
           by_friction[patch.boundary_id - id_of_body(0)];
  });
  std::vector<Index> counts(bodies);
  for (const WallPatch& patch : patches) ++counts[patch.boundary_id - id_of_body(0)];
  counts = ranks_of(grid).combine_each(std::move(counts), std::plus{});

  flow.update_ghost_layer();
  std::vector<WallSums> sums(bodies);
  if (has_wall_model(plan.setup())) add_modelled_walls(flow, time, by_friction, sums);
  const double base_pressure = flow.base_pressure();
  constexpr std::size_t batch_size = 1 << 16;
  for (std::size_t first = 0; first < patches.size(); first += batch_size) {
    const auto batch =
        std::span(patches).subspan(first, std::min(batch_size, patches.size() - first));
    std::vector<Cell> cells;
    for (const WallPatch& patch : batch)
      cells.insert(cells.end(), {patch.cell, patch.cell - convert<int, 3>(patch.outward())});
    const std::vector<FlowSample> samples = flow.sample_own(cells);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const WallPatch& patch = batch[i];
      const int body = patch.boundary_id - id_of_body(0);
      const FlowSample& near = samples[2 * i];
      const FlowSample& far = samples[2 * i + 1];
      const double pressure = near.pressure - base_pressure +
                              (far.solid ? 0 : patch.fraction * (near.pressure - far.pressure));
      sums[body] += convert<double, 5>(pressure * plan.units().area() * patch.outward());
      // A normal is slow to find, so a large surface is sampled. A prime stride meets no pattern.
      const Index stride = counts[body] > 100'000 ? 101 : 1;
      if (grid.global_box().number_of(patch.cell) % stride == 0 &&
          !has_wall_model(plan.setup(), patch.boundary_id))
        add_y_plus(plan, patch, near, far, time, sums[body]);
    }
  }
  sums = ranks_of(grid).combine_each(std::move(sums), std::plus{});

  std::vector<WallLoad> loads;
  for (const Load& total : flow.loads()) {
    const WallSums& own = sums[loads.size()];
    Vec3 pressure = convert<double, 3>(own);
    Vec3 friction = total.force - pressure;
    if (by_friction[loads.size()]) std::swap(pressure, friction);
    loads.push_back({pressure, friction, own[4] > 0 ? own[3] / own[4] : 0});
  }
  return loads;
}

}  // namespace millrace::lbm
