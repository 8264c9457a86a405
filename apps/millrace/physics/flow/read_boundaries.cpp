// Reads [boundary] and [[opening]].
#include <fmt/format.h>

#include <millrace/physics/flow/readers.hpp>

namespace millrace::app {
namespace {

const Names face_keys{"type",       "velocity",   "pressure",   "sponge",
                      "turbulence", "wall_model", "resistance", "windkessel"};

std::optional<Turbulence> read_turbulence(const Section& inlet, const Section& root) {
  if (!inlet.has("turbulence")) return std::nullopt;
  const Section section = inlet.section("turbulence", {"intensity", "length", "speed"});
  if (const std::optional<double> velocity = reference_velocity(root))
    section.get("speed", *velocity);
  return Turbulence{section.required("intensity", "0.05").formula(Varies::in_space),
                    section.required("length", "0.1").positive(),
                    section.required("speed", "1").positive()};
}

std::optional<Windkessel> read_windkessel(const Section& outlet) {
  const std::string key = outlet.one_of({"resistance", "windkessel"});
  if (key.empty()) return std::nullopt;
  if (key == "resistance") {
    const double resistance = outlet.required(key, "").non_negative();
    return resistance > 0 ? std::optional(Windkessel{resistance}) : std::nullopt;
  }
  const Section section = outlet.section(key, {"proximal", "compliance", "distal"});
  return Windkessel{section.get("proximal", 0).non_negative(),
                    section.required("compliance", "1e-9").non_negative(),
                    section.required("distal", "1e9").positive()};
}

Boundary read_boundary(const Entry& entry, const Grid& grid, const Section& root) {
  using enum BoundaryKind;
  const Section section(entry, face_keys);
  const Entry type = section.required("type", "\"wall\"");
  Boundary boundary{.kind = type.choice<BoundaryKind>()};
  Names applicable;
  if (boundary.sets_velocity()) applicable = {"velocity"};
  if (boundary.kind == pressure) applicable = {"pressure", "resistance", "windkessel"};
  if (boundary.kind == velocity) applicable.emplace_back("turbulence");
  if (boundary.kind == wall) applicable.emplace_back("wall_model");
  section.restrict({"velocity", "pressure", "turbulence", "wall_model", "resistance", "windkessel"},
                   applicable, type);

  if (boundary.kind == velocity) section.required("velocity", example_vector(grid, 1));
  if (boundary.sets_velocity()) {
    boundary.velocity = section.get("velocity", Vec3{}).vector_formula(Varies::in_space_and_time);
  }
  if (boundary.kind == pressure)
    boundary.pressure = section.get("pressure", 0).formula(Varies::in_space_and_time);
  boundary.windkessel = read_windkessel(section);
  boundary.sponge = section.feature("sponge", 0, 0).non_negative();
  boundary.turbulence = read_turbulence(section, root);
  return boundary;
}

Names face_names(const Grid& grid) {
  Names faces;
  for (int face = 0; face < 2 * grid.dimensions(); ++face) faces.push_back(face_name(face));
  return faces;
}

void read_place(const Section& section, const Grid& grid, Opening& opening) {
  const std::string place = section.one_of({"face", "normal"});
  if (place.empty())
    section.fail(fmt::format(
        "the key \"face\" is missing. Add face = \"x_min\", or for a disc anywhere normal = {}.",
        example_vector(grid, 1)));
  const Entry entry = section.required(place, "");
  if (place == "face") opening.face = static_cast<int>(entry.choice(face_names(grid)));
  if (place == "normal") opening.normal = entry.vector();
  for (const char* const round : {"center", "radius", "normal"}) {
    for (const char* const square : {"min", "max"}) section.one_of({round, square});
  }
  opening.is_round = !section.has("min") && !section.has("max");
  if (opening.is_round) {
    const Vec3 center = section.required("center", example_vector(grid)).vector();
    opening.bounds = Bounds{center, center}.grown(section.required("radius", "0.1").positive());
  } else {
    opening.bounds = read_bounds(section, grid, axis_of(opening.face));
  }
}

void read_profile(const Entry& entry, Opening& opening) {
  if (entry.is_text() && entry.text().find_first_of("+-*/^(<>") != std::string::npos) {
    opening.profile = entry.formula(Varies::in_space);
    return;
  }
  const std::size_t choice = entry.choice({"uniform", "parabolic", "developed"});
  opening.is_parabolic = choice == 1;
  opening.is_developed = choice == 2;
}

void read_condition(const Section& section, const Grid& grid, Opening& opening) {
  using enum BoundaryKind;
  const Entry type = section.required("type", "\"pressure\"");
  Boundary& boundary = opening.boundary;
  boundary.kind =
      std::array{velocity, pressure, outflow}.at(type.choice({"velocity", "pressure", "outflow"}));
  Names applicable;
  if (boundary.kind == velocity) applicable = {"velocity", "flow_rate", "profile", "turbulence"};
  if (boundary.kind == pressure) applicable = {"pressure", "resistance", "windkessel"};
  section.restrict(
      {"velocity", "flow_rate", "profile", "pressure", "turbulence", "resistance", "windkessel"},
      applicable, type);
  if (boundary.kind == pressure)
    boundary.pressure = section.get("pressure", 0).formula(Varies::in_space_and_time);
  boundary.windkessel = read_windkessel(section);
  if (boundary.kind != velocity) return;
  section.one_of({"velocity", "profile"});
  const std::string key = section.one_of({"velocity", "flow_rate"});
  if (key.empty()) {
    section.fail(fmt::format("nothing sets the inflow. Add flow_rate = 1, or velocity = {}.",
                             example_vector(grid, 1)));
  }
  if (key == "velocity") {
    boundary.velocity = section.required(key, "").vector_formula(Varies::in_space_and_time);
    return;
  }
  opening.flow_rate = section.required(key, "").formula(Varies::in_time);
  read_profile(section.get("profile", "uniform"), opening);
}

}  // namespace

Section face_section(const Section& root, const Grid& grid, int face) {
  return root.section("boundary", face_names(grid)).section(face_name(face), face_keys);
}

void read_boundaries(const Section& root, DomainSetup& setup) {
  const Grid& grid = setup.grid;
  const Names faces = face_names(grid);
  const Section section = root.section("boundary", faces);
  const Section domain = domain_section(root);
  Value resting_wall;
  resting_wall.set("type", Value::of("wall"));

  for (int face = 0; face < std::ssize(faces); ++face) {
    const std::string& name = faces[face];
    if (!grid.is_periodic(axis_of(face))) {
      setup.boundaries[face] = read_boundary(section.get(name, resting_wall), grid, root);
    } else if (section.has(name) &&
               !section.drop_if_overridden(name, domain.required("periodic", "").origin())) {
      section.required(name, "").fail(
          fmt::format("{0} is periodic, so this face has no boundary. Remove it, or take \"{0}\" "
                      "out of domain.periodic.",
                      name[0]));
    }
  }
}

std::vector<Opening> read_openings(const Section& root, const Grid& grid, Names& taken) {
  std::vector<Opening> openings;
  for (const Section& section :
       root.named_sections("opening", {"name", "face", "center", "radius", "min", "max", "type",
                                       "velocity", "flow_rate", "profile", "pressure", "turbulence",
                                       "normal", "resistance", "windkessel"})) {
    Opening& opening = openings.emplace_back(Opening{read_name(section, taken)});
    read_place(section, grid, opening);
    read_condition(section, grid, opening);
    opening.boundary.turbulence = read_turbulence(section, root);
  }
  return openings;
}

}  // namespace millrace::app
