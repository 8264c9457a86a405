// Reads [solver] and [initial], and chooses what they leave out.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/case/readers.hpp>
#include <millrace/domain/narrow_gaps.hpp>
#include <millrace/lbm/setup/forcing.hpp>
#include <millrace/physics/flow/readers.hpp>

namespace millrace::app {
namespace {

const Names step_keys{"lattice_velocity", "tau", "time_step"};

/// The pressure of an earlier result is taken as it is, so the key `pressure` only says its level.
void read_earlier_flow(const Section& initial, const Case& spec, lbm::FlowSetup& flow) {
  flow.initial_result = spec.initial_result;
  initial.leaves_open("pressure");
  double level = lbm::default_initial_pressure(flow);
  if (const EarlierResult* const earlier = spec.initial_result.get()) {
    const Entry from = initial.required("from", "");
    if (!earlier->has("velocity") || !earlier->has("pressure"))
      from.fail(
          "the earlier result lacks the velocity or the pressure. Run it with both in "
          "output.fields.");
    const Grid& grid = flow.grid;
    const Vec3 middle = 0.5 * (grid.position({}) + grid.position(grid.cells() - Cell{1, 1, 1}));
    if (!lbm::face_pressure_range(flow))
      level = from.blaming([&] { return earlier->value_near("pressure", middle); });
  }
  flow.initial_pressure = initial.get("pressure", level).number();
}

/// A refined open stream starts in motion. Its domain is many bodies long, so an inlet that rose
/// slowly enough for its sound would take up much of the run.
Vec3 default_initial_velocity(const lbm::FlowSetup& flow) {
  if (flow.refinements.empty() || flow.ramp_time > 0 || !flow.openings.empty() ||
      std::ranges::any_of(flow.bodies, &Body::invert))
    return {};
  std::optional<Vec3> stream;
  bool has_outlet = false;
  int walls = 0;
  for (const int face : bounded_faces(flow.grid)) {
    const Boundary& boundary = flow.boundaries[face];
    has_outlet = has_outlet || boundary.sets_pressure();
    walls += boundary.kind == BoundaryKind::wall ? 1 : 0;
    if (boundary.kind != BoundaryKind::velocity) continue;
    Vec3 own{};
    for (int axis = 0; axis < 3; ++axis) {
      const Formula& component = boundary.velocity[axis];
      if (component.varies_in_space() || component.varies_in_time()) return {};
      own[axis] = component(Vec3{});
    }
    if (stream && *stream != own) return {};
    stream = own;
  }
  return has_outlet && walls <= 1 ? stream.value_or(Vec3{}) : Vec3{};
}

void read_initial_state(const Section& root, const Case& spec, lbm::FlowSetup& flow) {
  const Section initial = initial_section(root);
  if (initial.has("from")) return read_earlier_flow(initial, spec, flow);
  flow.initial_velocity = initial.get("velocity", default_initial_velocity(flow))
                              .vector_formula(Varies::in_space_randomly);
  initial.leaves_open("pressure");
  const std::optional<std::string> quiet = lbm::quiet_initial_pressure(flow);
  flow.initial_pressure =
      initial
          .get("pressure",
               quiet ? Value::of(*quiet) : Value::of(lbm::default_initial_pressure(flow)))
          .formula(Varies::in_space_randomly);
}

class SolverReader {
 public:
  SolverReader(const Section& root, Case& spec, lbm::FlowSetup& flow)
      : root_(root),
        solver_(root.section(
            "solver",
            {"lattice", "collision", "storage", "precision", "lattice_velocity", "tau", "time_step",
             "smagorinsky", "wall_model", "trt_magic", "absorb_sound", "outlet_impedance",
             "inlet_ramp_time", "disturbance_speed", "disturbance_period"})),
        spec_(spec),
        flow_(flow),
        choices_(
            flow, expected_duration(root, flow, spec.scales), spec.scales.velocity,
            spec.scales.reference ? std::optional(spec.scales.reference->length) : std::nullopt,
            spec.hindsight.value_or(lbm::Hindsight{}), speed_from_other_physics(root, spec)) {}

  OpenChoices read() {
    flow_.storage = solver_.get("storage", name_of(flow_.storage)).choice<lbm::StorageKind>();
    flow_.precision = solver_.get("precision", name_of(flow_.precision)).choice<Precision>();
    read_wall_models();
    read_time_step();
    read_collision();
    read_start();
    grow_boxes_past_gaps();
    return open_;
  }

 private:
  /// Records a choice for the user. A resumed run's choices are those of its checkpoint.
  void tell(const std::string& choice, const std::string& reason) {
    spec_.choices.push_back(fmt::format(
        "{}: {}", choice, root_.context().earlier != nullptr ? "as in the run so far" : reason));
  }

  void read_wall_models() {
    const bool is_open = solver_.leaves_open("wall_model");
    const std::vector<int> needy = choices_.walls_to_model();
    const Value off = Value::flag(false);
    flow_.wall_model = solver_.feature("wall_model", Value::flag(!needy.empty()), off).boolean();
    const std::vector<Section> bodies = body_sections(root_);
    Names chosen;
    const bool hides_faces = std::ranges::any_of(flow_.bodies, &Body::invert);
    for (const int id : wall_ids(flow_)) {
      const int body = id - id_of_body(0);
      const Section wall = body < 0 ? face_section(root_, flow_.grid, id) : bodies[body];
      // A wall's own "auto" asks for a choice, whatever [solver] says.
      const bool asks = wall.has("wall_model");
      const bool is_left_open = wall.leaves_open("wall_model");
      if (!flow_.wall_model && !asks && !wall.has("wall_model")) continue;
      const bool is_chosen = is_left_open && (is_open || asks);
      const bool fallback = is_chosen ? std::ranges::binary_search(needy, id) : flow_.wall_model;
      (body < 0 ? flow_.boundaries[id].wall_model : flow_.bodies[body].wall_model) =
          wall.feature("wall_model", Value::flag(fallback), off).boolean();
      if (is_chosen && lbm::has_wall_model(flow_, id) && (body >= 0 || !hides_faces))
        chosen.push_back(body < 0 ? face_name(id) : flow_.bodies[body].name);
    }
    if (chosen.empty()) return;
    tell(chosen.size() > face_count ? fmt::format("a wall model on {} walls", chosen.size())
                                    : fmt::format("a wall model on {}", fmt::join(chosen, ", ")),
         "the boundary layers are turbulent, and thinner than the grid resolves");
  }

  void read_time_step() {
    const std::optional<double> velocity = spec_.scales.velocity;
    if (const std::string given = solver_.one_of(step_keys); !given.empty())
      solver_.drop_if_auto(given);
    const bool is_open = solver_.one_of(step_keys).empty();
    open_.time_step = is_open && !run_section(root_).has("steps");
    for (const std::string& key : step_keys) {
      if (is_open) solver_.leaves_open(key);
    }
    std::string reason;
    if (const auto usual = choices_.usual_time_step(); usual && solver_.one_of(step_keys).empty()) {
      const lbm::Choice<double> shortening = choices_.shortening();
      reason = shortening.reason;
      velocity ? solver_.get("lattice_velocity", choices_.lattice_velocity() / shortening.value)
               : solver_.get("time_step", *usual / shortening.value);
    }
    const std::string key = solver_.one_of(step_keys);
    if (key.empty() || (key == "lattice_velocity" && !velocity)) {
      solver_.fail(
          "nothing sets the time step, since no inlet, wall, smooth motion, pressure difference or "
          "force "
          "tells how fast the flow will be. Add velocity under [reference], or tau or time_step "
          "under [solver].");
    }
    const Entry entry = solver_.required(key, "");
    flow_.time_step =
        key == "time_step" ? entry.positive()
        : key == "tau"     ? lbm::time_step_for_tau(flow_, entry.above(0.5))
                       : lbm::time_step_for_velocity(flow_, velocity.value_or(0), entry.positive());
    if (is_open) tell(fmt::format("time step {:.4g}", flow_.time_step), reason);
  }

  void read_collision() {
    std::optional<lbm::LatticeKind> lattice;
    if (!solver_.leaves_open("lattice"))
      lattice = solver_.required("lattice", "").choice<lbm::LatticeKind>();
    open_.collision = solver_.leaves_open("collision");
    const lbm::Choice<lbm::CollisionKind> best = choices_.collision(lattice);
    const Entry collision = solver_.get("collision", name_of(best.value));
    flow_.collision = collision.choice<lbm::CollisionKind>();
    if (open_.collision) tell(name_of(flow_.collision) + " collision", best.reason);
    if (lbm::needs_d3q27(flow_.collision) && flow_.grid.dimensions() == 3)
      flow_.lattice = lbm::LatticeKind::d3q27;
    flow_.lattice = solver_.get("lattice", name_of(flow_.lattice)).choice<lbm::LatticeKind>();

    open_.smagorinsky = solver_.leaves_open("smagorinsky");
    flow_.smagorinsky = solver_.feature("smagorinsky", choices_.smagorinsky(), 0).non_negative();
    if (open_.smagorinsky && flow_.smagorinsky > 0)
      tell(fmt::format("Smagorinsky {}", flow_.smagorinsky),
           "the grid is too coarse for the eddies");

    if (flow_.collision != lbm::CollisionKind::trt)
      return solver_.restrict({"trt_magic"}, {}, collision);
    const double usual_magic = lbm::SolverChoices::trt_magic(false);
    const bool is_open = solver_.leaves_open("trt_magic");
    flow_.trt_magic =
        solver_
            .feature("trt_magic", lbm::SolverChoices::trt_magic(root_.context().has_image),
                     usual_magic)
            .positive();
    if (is_open && flow_.trt_magic != usual_magic)
      tell(fmt::format("trt_magic {}", flow_.trt_magic), "an image has narrow pores");
  }

  /// Up to a cell Reynolds number of 2, the levels agree even in a gap of a few cells, unless its
  /// walls slide.
  void grow_boxes_past_gaps() {
    const bool slides = !std::ranges::all_of(flow_.bodies, is_zero, &Body::velocity) ||
                        std::ranges::any_of(flow_.boundaries, [](const Boundary& face) {
                          return face.kind == BoundaryKind::wall && !is_zero(face.velocity);
                        });
    std::vector<Refinement> grown = refinements_past_gaps(
        flow_, slides ? 0 : 2 * flow_.grid.spacing() / choices_.cell_reynolds());
    if (grown.empty()) return;
    flow_.refinements = std::move(grown);
    tell("larger boxes of refinement", "they ended in gaps that the coarser cells do not resolve");
  }

  void read_start() {
    const auto read = [&](const std::string& key, double chosen) {
      solver_.leaves_open(key);
      return solver_.feature(key, chosen, 0).non_negative();
    };
    const auto is_open = [&](const std::string& key) { return solver_.leaves_open(key); };
    is_open("absorb_sound");
    flow_.absorbs_sound =
        solver_.feature("absorb_sound", Value::flag(true), Value::flag(false)).boolean();
    const bool chooses_impedance = is_open("outlet_impedance");
    flow_.outlet_impedance =
        solver_.feature("outlet_impedance", choices_.outlet_impedance(), 1).positive();
    if (chooses_impedance && flow_.outlet_impedance > 1)
      tell(fmt::format("outlet_impedance {}", flow_.outlet_impedance),
           "the outflow must follow a pulsating inflow");

    const bool chooses_ramp = is_open("inlet_ramp_time");
    flow_.inlet_ramp_time = read(
        "inlet_ramp_time", run_section(root_).has("ramp_time") ? 0 : choices_.inlet_ramp_time());
    if (chooses_ramp && flow_.inlet_ramp_time > 0)
      tell(fmt::format("inlets rise until t = {:.4g}", flow_.inlet_ramp_time),
           "a sudden start would ring");

    const bool chooses_disturbance = is_open("disturbance_speed");
    const lbm::Disturbance best = choices_.disturbance();
    flow_.disturbance.speed = read("disturbance_speed", best.speed);
    if (flow_.disturbance.speed == 0 && !solver_.has("disturbance_period")) return;
    flow_.disturbance.period = read("disturbance_period", best.period);
    if (flow_.disturbance.speed == 0) flow_.disturbance.period = 0;
    if (chooses_disturbance && flow_.disturbance.period > 0)
      tell(fmt::format("a brief disturbance of speed {:.3g}", flow_.disturbance.speed),
           "a symmetric wake must be free to shed");
  }

  const Section& root_;
  Section solver_;
  Case& spec_;
  lbm::FlowSetup& flow_;
  lbm::SolverChoices choices_;
  OpenChoices open_;
};

}  // namespace

double expected_duration(const Section& root, const lbm::FlowSetup& flow, const Scales& scales) {
  const Section run = run_section(root);
  const std::string key = run.one_of({"end_time", "steps"});
  if (key.empty()) return 0;  // read_case reports it
  if (key == "end_time") return run.required(key, "").non_negative();
  double step = lbm::time_step_for_tau(flow, 1);
  if (scales.velocity)
    step = std::min(step, lbm::time_step_for_velocity(flow, *scales.velocity, 0.05));
  return static_cast<double>(run.required(key, "").whole(0)) * step;
}

double speed_from_other_physics(const Section& root, const Case& spec) {
  double speed = 0;
  for (const PhysicsKind& kind : registered_physics()) {
    if (kind.driven_speed && !spec.scales.velocity)
      speed = std::max(speed, kind.driven_speed(root, spec.domain));
  }
  return speed;
}

OpenChoices read_solver(const Section& root, Case& spec, lbm::FlowSetup& flow) {
  read_initial_state(root, spec, flow);
  return SolverReader(root, spec, flow).read();
}

}  // namespace millrace::app
