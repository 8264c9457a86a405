#include <algorithm>
#include <bit>
#include <climits>
#include <cstring>
#include <millrace/core/launch.hpp>
#include <millrace/domain/moving/moving_bodies.hpp>
#include <millrace/domain/moving/moving_plan.hpp>
#include <millrace/domain/path_tracer.hpp>
#include <millrace/domain/rank_sums.hpp>
#include <millrace/field/decomposition.hpp>

namespace millrace::detail {
namespace {

constexpr int gpu_run_length = 8;
constexpr int cpu_run_length = 32;

using SavedState = Vec<double, sizeof(RigidBodyState) / sizeof(double)>;

std::vector<Formula> formulas_of_motions(const Domain& domain) {
  std::vector<Formula> formulas;
  for (const PlannedBody& planned : domain.moving_plan()->bodies) {
    const PrescribedMotion motion =
        domain.setup().bodies[planned.rigid.body].motion.value_or(PrescribedMotion{});
    formulas.insert(formulas.end(), motion.translation.begin(), motion.translation.end());
    formulas.push_back(motion.angle);
  }
  return formulas;
}

/// The longest link is under 1.75 cells. The wall model's viscosity reaches further.
Window window_of(const PlannedBody& planned, bool is_modelled, const Grid& grid) {
  Window window{{1, 1, 1}};
  window.reach = is_modelled ? 5.5F : (grid.dimensions() == 2 ? 1.45F : 1.75F);
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    const double margin = window.reach + (planned.rigid.is_ball ? 0 : 0.5);
    window.to_lower[axis] = planned.envelope.lower[axis] - margin;
    const double cells = planned.envelope.size()[axis] + 2 * margin + 1;
    const int most =
        grid.is_periodic(axis) ? grid.cells()[axis] : grid.with_ghost_layer().box().extent(axis);
    window.size[axis] = static_cast<int>(std::min<double>(cells, most));
  }
  return window;
}

Index most_near_cells(const PlannedBody& planned, const Window& window) {
  const Index all = Box{{}, window.size}.size();
  if (planned.rigid.is_endless || planned.field.layout.radius < 0) return all;
  if (!planned.rigid.is_ball) return std::min(all, planned.field.cells_within(window.reach));
  // The ball that holds all those cells is wider by half of a cell's diagonal.
  const double radius = planned.field.layout.radius + window.reach + 0.9;
  return std::min<Index>(
      all, std::llround(M_PI * radius * radius * (window.size[2] > 1 ? 4.0 / 3 * radius : 1)) +
               Index{1});
}

}  // namespace

MovingBodies::MovingBodies(const Domain& domain, const std::vector<bool>& is_modelled,
                           Device device)
    : domain_(domain),
      device_(device),
      ranks_(ranks_of(domain.grid())),
      formulas_(formulas_of_motions(domain), device),
      finer_boxes_(device, domain.setup().nesting.covered),
      near_counts_(device, 2),
      problem_(device, 1) {
  const MovingPlan& plan = *domain.moving_plan();
  const Index count = std::ssize(plan.bodies);
  std::vector<RigidBody> bodies;
  std::vector<RigidBodyState> states;
  std::vector<Placement> placements(count);
  fields_.reserve(count);
  for (const PlannedBody& planned : plan.bodies) {
    Placement& placed = placements[bodies.size()];
    placed.field = fields_.emplace_back(planned.field, device).ref();
    placed.body = planned.rigid.body;
    placed.is_modelled = !is_modelled.empty() && is_modelled[placed.body];
    bodies.push_back(planned.rigid);
    states.push_back(planned.first_state);
    has_free_body_ |= planned.rigid.is_free;
  }
  if (plan.fixed_solids) fixed_solids_.emplace(*plan.fixed_solids, device);
  bodies_ = Array<RigidBody>(device, bodies);
  states_ = Array<RigidBodyState>(device, states);
  placements_ = Array<Placement>(device, placements);
  mobilities_ = Array<Mobility>(device, count);
  first_cells_ = Array<Cell>(device, count);
  overlaps_ = Array<Index>(device, count);
  ref_.shards = device.is_cuda() ? (count <= 16 ? 128 : 32) : 1;
  shards_ = Array<Index>(device, count * ref_.shards * FluidLoad::values);
  sums_ = Array<Index>(device, count * (FluidLoad::values + 6));
  ref_.nearest.box = domain.grid().with_ghost_layer().box();
  keys_ = Array<unsigned>(device, ref_.nearest.box.size());
  make_windows(is_modelled);
  ref_.nearest.keys = keys_.data();
  ref_.grid = domain.grid();
  ref_.placements = placements_.data();
  ref_.near_cells = near_cells_.data();
  ref_.near_counts = near_counts_.data();
  ref_.near_capacity = near_cells_.size();
  ref_.load_sums = shards_.data();
  place({}, false);
}

void MovingBodies::make_windows(const std::vector<bool>& is_modelled) {
  const Cell run{device_.is_cuda() ? gpu_run_length : cpu_run_length, 1, 1};
  std::vector<Window> windows;
  std::vector<int> body_of_runs;
  Index capacity = 0;
  for (const PlannedBody& planned : domain_.moving_plan()->bodies) {
    Window window =
        window_of(planned, !is_modelled.empty() && is_modelled[planned.rigid.body], domain_.grid());
    window.first_run = run_count_;
    run_count_ += blocks_covering({{}, window.size}, run).size();
    body_of_runs.resize(ceil_div(run_count_, runs_per_entry), static_cast<int>(windows.size()));
    capacity += most_near_cells(planned, window);
    windows.push_back(window);
  }
  if (capacity > INT_MAX)
    throw ResourceError(
        "the moving bodies take more than 2^31 cells. Use fewer cells, or more ranks.");
  windows_ = Array<Window>(device_, windows);
  body_of_runs_ = Array<int>(device_, body_of_runs);
  near_cells_ = Array<NearCell>(device_, capacity);
}

void MovingBodies::place(const StepClock& clock, bool advances) {
  const DomainSetup& setup = domain_.setup();
  for_each("moving.clear_cells", device_, ref_.launch_size(device_),
           ClearNearCells{ref_, keys_.data()});
  const Room room{box_without_overlap(setup), setup.nesting.interfaces, finer_boxes_.data(),
                  finer_boxes_.size()};
  for_each("moving.move_bodies", device_, bodies_.size(),
           MoveBody{bodies_.data(), states_.data(), formulas_.programs(), windows_.data(),
                    domain_.units(), setup.grid, ref_.nearest.box, room, clock, advances,
                    placements_.data(), mobilities_.data(), first_cells_.data(),
                    near_counts_.data(), problem_.data()},
           50);
  const auto count = static_cast<int>(bodies_.size());
  if (device_.is_cuda()) {
    for_each("moving.list_cells", device_, run_count_,
             ListNearCells<gpu_run_length, true>{ref_, windows_.data(), first_cells_.data(),
                                                 body_of_runs_.data(), count, keys_.data(),
                                                 near_cells_.data(), near_counts_.data()});
  } else {
    run_on_cpu(run_count_, cpu_run_length,
               ListNearCells<cpu_run_length, false>{ref_, windows_.data(), first_cells_.data(),
                                                    body_of_runs_.data(), count, keys_.data(),
                                                    near_cells_.data(), near_counts_.data()});
  }
}

void MovingBodies::begin_step(const StepClock& clock) {
  place(clock, true);
  if (!has_free_body_) return;
  const FaceSets faces = PathTracer(domain_).whole_faces();
  ResolveContacts contacts{ref_,
                           mobilities_.data(),
                           fixed_solids_ ? fixed_solids_->ref() : DistanceFieldRef{},
                           (faces.walls | faces.slip) & ~domain_.setup().nesting.interfaces,
                           false,
                           overlaps_.data(),
                           sums_.data() + sums_.size() - 6 * bodies_.size(),
                           problem_.data()};
  for_each("moving.overlaps", device_, ref_.launch_size(device_), contacts);
  sum_over_ranks(ranks_, overlaps_);
  contacts.pushes = true;
  for_each("moving.contacts", device_, ref_.launch_size(device_), contacts);
}

void MovingBodies::finish_step(const void* fluid_force, Vec<Vec3, 2>* loads,
                               const Index* load_places) {
  for_each("moving.gather_loads", device_, bodies_.size() * FluidLoad::values,
           GatherShards{shards_.data(), ref_.shards, sums_.data()});
  sum_over_ranks(ranks_, sums_);
  for_each("moving.load_bodies", device_, bodies_.size(),
           LoadBody{bodies_.data(), states_.data(), sums_.data(),
                    sums_.data() + sums_.size() - 6 * bodies_.size(), overlaps_.data(), fluid_force,
                    domain_.setup().precision == Precision::fp64,
                    ranks_.is_first() ? loads : nullptr, load_places, domain_.grid().spacing()},
           20);
}

std::vector<BodyMotion> MovingBodies::motions() const {
  const Units& units = domain_.units();
  const auto in_space = [&](const Vec3& place) {
    return domain_.grid().position({}) + units.spacing * place;
  };
  std::vector<BodyMotion> all;
  for (const RigidBodyState& state : states_.download()) {
    const RigidBody& body = domain_.moving_plan()->bodies[all.size()].rigid;
    const Vec3 arm = state.orientation.to_world(body.to_center);
    Pose pose{state.orientation.matrix()};
    pose.translation = in_space(state.position) - pose.to_world(in_space(body.start));
    all.push_back({body.body, in_space(state.position + arm),
                   units.velocity() * (state.velocity + cross(state.angular_velocity, arm)),
                   180 / M_PI * state.angle, 1 / units.time_step * state.angular_velocity,
                   in_space(state.position + state.orientation.to_world(body.to_torque_center)),
                   pose, units.force() * units.spacing * state.work});
  }
  return all;
}

std::pair<MotionProblem, std::string> MovingBodies::problem() const {
  const int word = ranks_.combine(problem_.download()[0], Max<int>{});
  const auto problem = static_cast<MotionProblem>(word >> 16);
  if (problem == MotionProblem::none) return {};
  const BodyMotion motion = motions()[word & 65535];
  const std::string start = "the body \"" + domain_.setup().bodies[motion.body].name +
                            "\", last at " + domain_.grid().describe_point(motion.position) + ", ";
  switch (problem) {
    case MotionProblem::not_finite:
      return {problem, start +
                           "has a motion that is no longer finite. Make its formulas defined for "
                           "the whole run."};
    case MotionProblem::left_domain:
      return {
          problem,
          start +
              "has left the domain. Make the domain larger or periodic, or end the run sooner."};
    case MotionProblem::left_box:
      return {problem, start +
                           "has reached the end of its level of refinement. Give it one [[refine]] "
                           "box that holds its whole path."};
    case MotionProblem::squeezed:
      return {problem, start +
                           "is over a cell deep in another solid. Start it clear of the others, "
                           "and leave it room to give way."};
    default:
      return {problem, start +
                           "moves too fast for the time step. Check its motion for jumps, or its "
                           "mass and its springs."};
  }
}

void MovingBodies::save(Checkpoint& checkpoint, const std::string& name) const {
  const std::vector<RigidBodyState> states = states_.download();
  std::vector<SavedState> saved(states.size());
  std::memcpy(saved.data(), states.data(), states.size() * sizeof(SavedState));
  checkpoint.add(name, saved);
}

void MovingBodies::restore(const CheckpointReader& checkpoint, const std::string& name) {
  const std::vector<SavedState> saved = checkpoint.values<SavedState>(name, states_.size());
  copy_bytes(device_, static_cast<void*>(states_.data()), saved.data(),
             saved.size() * sizeof(SavedState));
  place({}, false);
}

}  // namespace millrace::detail
