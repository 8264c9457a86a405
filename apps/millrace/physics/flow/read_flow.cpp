// Reads [fluid], [reference] and the flow's keys in [output].
#include <millrace/case/readers.hpp>
#include <millrace/lbm/surface.hpp>
#include <millrace/physics/flow/flow_stage.hpp>
#include <millrace/physics/flow/readers.hpp>

namespace millrace::app {
namespace {

const Names reference_keys{"velocity", "length",         "area",
                           "area_of",  "drag_direction", "lift_direction"};

Vec3 read_direction(const Entry& entry) {
  const Vec3 direction = entry.vector();
  if (norm(direction) == 0) entry.fail("this has no direction. Give a vector that is not zero.");
  return 1 / norm(direction) * direction;
}

double read_area(const Section& section, const lbm::FlowSetup& flow, double length,
                 const Vec3& direction) {
  if (section.one_of({"area", "area_of"}) != "area_of")
    return section.get("area", flow.grid.dimensions() == 2 ? length : length * length).positive();
  Names names;
  for (const Body& body : flow.bodies) names.push_back(body.name);
  const Entry entry = section.required("area_of", "");
  const Shape& shape = *flow.bodies[entry.choice(names)].shape;
  const double area = entry.blaming([&] { return frontal_area(shape, direction, flow.grid); });
  if (area == 0) entry.fail("this body has no area across the drag direction. Give area instead.");
  return area;
}

/// x, unless all inlets lie on faces across another axis.
Vec3 stream_direction(const lbm::FlowSetup& flow) {
  std::vector<int> faces;
  for (const int boundary_id : face_and_opening_ids(flow)) {
    if (boundary_of(flow, boundary_id).kind == BoundaryKind::velocity)
      faces.push_back(face_of_boundary(flow, boundary_id));
  }
  const int face = faces.empty() ? x_min : std::ranges::min(faces);
  Vec3 direction{};
  direction[axis_of(face)] = axis_of(face) != 0 && is_upper(face) ? -1 : 1;
  return direction;
}

/// The part of "up" that is normal to the drag; x if the drag itself is vertical.
Vec3 usual_lift_direction(const Vec3& drag, int dimensions) {
  const Vec3 up = dimensions == 2 ? Vec3{0, 1, 0} : Vec3{0, 0, 1};
  const Vec3 lift = up - dot(up, drag) * drag;
  return norm(lift) > 1e-6 ? lift : Vec3{1, 0, 0};
}

Scales read_scales(const Section& root, const lbm::FlowSetup& flow) {
  if (!root.has("reference")) return {};
  const Section section = root.section("reference", reference_keys);
  const double velocity = reference_velocity(root).value();
  const bool wants_coefficients = !flow.bodies.empty() || section.has("area") ||
                                  section.has("area_of") || section.has("drag_direction") ||
                                  section.has("lift_direction");
  if (!section.has("length") && !wants_coefficients) return {velocity};

  const double length = section.required("length", "1").positive();
  for (const char* const key : {"drag_direction", "lift_direction"}) section.leaves_open(key);
  const Vec3 drag_direction = read_direction(section.get("drag_direction", stream_direction(flow)));
  return {velocity,
          lbm::Reference{.density = flow.density,
                         .velocity = velocity,
                         .length = length,
                         .area = read_area(section, flow, length, drag_direction),
                         .drag_direction = drag_direction,
                         .lift_direction = read_direction(section.get(
                             "lift_direction",
                             usual_lift_direction(drag_direction, flow.grid.dimensions())))}};
}

std::optional<transport::ViscosityLaw> read_fluid(const Section& root, Case& spec,
                                                  lbm::FlowSetup& flow) {
  const Section fluid =
      root.section("fluid", {"kinematic_viscosity", "dynamic_viscosity", "reynolds", "density",
                             "acceleration", "typical_shear_rate"});
  flow.density = fluid.get("density", 1).positive();
  flow.acceleration = fluid.get("acceleration", Vec3{}).vector_formula(Varies::in_time);
  spec.scales = read_scales(root, flow);
  std::optional<transport::ViscosityLaw> law = read_viscosity(root, fluid, spec, flow);
  require_positive("fluid.kinematic_viscosity", flow.viscosity);
  return law;
}

/// A case is a flow unless it lacks [fluid] and has physics that runs without one.
bool has_flow(const Section& root) {
  const auto stands_alone = [&](const PhysicsKind& kind) {
    return kind.runs_without_flow &&
           std::ranges::any_of(kind.tables, [&](const std::string& key) { return root.has(key); });
  };
  return root.has("fluid") || std::ranges::none_of(registered_physics(), stands_alone);
}

bool read_spectrum(const Section& root, bool is_possible) {
  const std::optional<Entry> entry = output_section(root).optional("spectrum");
  if (!entry || !entry->boolean()) return false;
  if (!is_possible) entry->fail("this needs a flow, with every axis in domain.periodic.");
  return true;
}

/// Moving bodies are always shown. Those that the case does not name share one series, except for
/// inverted ones, which would hide the rest.
void take_moving_surfaces(const Section& root, const std::vector<Body>& bodies, FlowSpec& flow) {
  const std::string shared_name = "moving_bodies";
  for (int body = 0; body < std::ssize(bodies); ++body) {
    if (!bodies[body].moves()) continue;
    const bool is_named = std::erase(flow.surfaces, bodies[body].name) > 0;
    flow.moving_surfaces[is_named || bodies[body].invert ? bodies[body].name : shared_name]
        .push_back(body);
  }
  if (flow.moving_surfaces.contains(shared_name) &&
      std::ranges::count(flow.surfaces, shared_name) > 0)
    root.required("body", "")
        .fail("the name moving_bodies is taken by the surfaces that move. Choose another.");
}

void refuse_flow_keys(const Section& root) {
  for (const Section& body : body_sections(root)) {
    for (const char* const key : {"motion", "free"}) {
      if (body.has(key))
        body.required(key, "").fail("this is for a flow. Remove it, or add a [fluid] table.");
    }
  }
  for (const char* const key : {"reference", "initial", "boundary", "opening", "zone"}) {
    const bool is_only_earlier_result = key == std::string("initial") && root.has(key) &&
                                        initial_section(root).has("from") &&
                                        !initial_section(root).has("pressure");
    if (root.has(key) && !is_only_earlier_result)
      root.required(key, "").fail("this is for a flow. Remove it, or add a [fluid] table.");
  }
  read_spectrum(root, false);
}

std::shared_ptr<const StageSpec> read_flow(const Section& root, Case& spec, Names& taken) {
  if (!has_flow(root)) {
    refuse_flow_keys(root);
    return nullptr;
  }
  read_boundaries(root, spec.domain);
  spec.domain.openings = read_openings(root, spec.domain.grid, taken);
  lbm::FlowSetup flow = on_domain(lbm::FlowSetup(spec.domain.grid), spec.domain);
  flow.zones = read_zones(root, flow.grid, taken);
  const std::optional<transport::ViscosityLaw> viscosity_law = read_fluid(root, spec, flow);
  const OpenChoices open = read_solver(root, spec, flow);
  lbm::require_consistent(flow);
  // The other kinds of physics share the fluid's properties, the precision and the time step.
  spec.domain = static_cast<const DomainSetup&>(flow);

  auto stage = std::make_shared<FlowSpec>(flow);
  stage->open_choices = open;
  stage->viscosity_law = viscosity_law;
  stage->surfaces = read_surfaces(root, lbm::Surface::choices(flow));
  take_moving_surfaces(root, flow.bodies, *stage);
  stage->writes_spectrum = read_spectrum(root, bounded_faces(flow.grid).empty());
  return stage;
}

}  // namespace

Names read_surfaces(const Section& root, const Names& walls) {
  const Entry list = output_section(root).get("surfaces", Value::list_of());
  if (walls.empty() && !list.list().empty())
    list.list().front().fail("this needs a flow or a field, and a body or a wall face.");
  return read_choices(list, walls);
}

std::optional<double> reference_velocity(const Section& root) {
  if (!root.has("reference")) return std::nullopt;
  return root.section("reference", reference_keys).required("velocity", "1").positive();
}

PhysicsKind flow_physics() {
  return {.tables = {"fluid", "reference", "solver", "initial", "boundary", "opening", "zone"},
          .read = read_flow,
          .output_keys = {"surfaces", "spectrum"},
          .summary_groups = {"flow", "bodies", "openings", "probes"},
          .side_files = {&surface_files(), &spectrum_files()}};
}

}  // namespace millrace::app
