// Faces, bodies and probes.
#include <fmt/format.h>

#include <millrace/lbm/probe.hpp>

#include "case/readers.hpp"

namespace millrace::app {
namespace {

std::string example_vector(const Grid& grid, int first = 0) {
  return fmt::format("[{}, 0{}]", first, grid.dimensions() == 3 ? ", 0" : "");
}

lbm::Boundary read_boundary(const Entry& entry, const Grid& grid) {
  using enum lbm::BoundaryKind;
  const Section section(entry, {"type", "velocity", "pressure"});
  const Entry type = section.required("type", "\"wall\"");
  lbm::Boundary boundary{.kind = type.choice<lbm::BoundaryKind>()};
  Names applicable;
  if (boundary.sets_velocity()) applicable = {"velocity"};
  if (boundary.kind == pressure) applicable = {"pressure"};
  section.restrict({"velocity", "pressure"}, applicable, type);

  if (boundary.kind == velocity) section.required("velocity", example_vector(grid, 1));
  if (boundary.sets_velocity()) {
    boundary.velocity = section.get("velocity", Vec3{}).vector_formula(Varies::in_space_and_time);
  }
  if (boundary.kind == pressure)
    boundary.pressure = section.get("pressure", 0).formula(Varies::in_space_and_time);
  return boundary;
}

/// Names become parts of file names and column titles, so they are kept plain.
std::string read_name(const Section& section, Names& taken) {
  const Entry entry = section.required("name", "\"first\"");
  const std::string& name = entry.text();
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const auto is_plain = [&](char c) {
    return is_letter(c) || (c >= '0' && c <= '9') || c == '_' || c == '-';
  };
  if (name.empty() || name.size() > 64 || name[0] == '-' || !std::ranges::all_of(name, is_plain)) {
    entry.fail(
        "this cannot be a name. Use up to 64 letters, digits, _ and -, and do not start with -.");
  }
  if (std::ranges::count(taken, name) > 0) {
    entry.fail(
        fmt::format("\"{}\" already names a face, a body or a probe. Choose another name.", name));
  }
  return taken.emplace_back(name);
}

const Names shape_keys{"center", "radius", "axis", "length", "min", "max", "distance"};

ShapePtr read_box(const Section& section, const Grid& grid) {
  const Vec3 min = section.required("min", example_vector(grid)).vector();
  const Entry max_entry = section.required("max", example_vector(grid, 1));
  const Vec3 max = max_entry.vector();
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    if (max[axis] <= min[axis]) {
      max_entry.fail(
          fmt::format("this is not above min along {}. Give the box some thickness.", "xyz"[axis]));
    }
  }
  return make_box(min, max);
}

ShapePtr read_shape(const Section& section, const Grid& grid) {
  const Names shapes{"sphere", "cylinder", "box", "formula"};
  const Entry selector = section.required("shape", "\"sphere\"");
  const std::string& shape = shapes[selector.choice(shapes)];
  if (shape == "box") {
    section.restrict(shape_keys, {"min", "max"}, selector);
    return read_box(section, grid);
  }
  if (shape == "formula") {
    section.restrict(shape_keys, {"distance"}, selector);
    return make_formula_shape(
        section.required("distance", "\"hypot(x, y) - 0.1\"").formula(Varies::in_space), grid);
  }
  const bool has_axis = shape == "cylinder" && grid.dimensions() == 3;
  section.restrict(
      shape_keys,
      has_axis ? Names{"center", "radius", "axis", "length"} : Names{"center", "radius"}, selector);
  const Vec3 center = section.required("center", example_vector(grid)).vector();
  const double radius = section.required("radius", "0.1").positive();
  if (!has_axis) return make_sphere(center, radius);
  const std::optional<Entry> length = section.optional("length");
  return make_cylinder(center, radius,
                       static_cast<int>(section.get("axis", "z").choice(axis_names(3))),
                       length ? length->positive() : unbounded);
}

}  // namespace

void read_boundaries(const Section& root, lbm::FlowSetup& flow) {
  const Grid& grid = flow.grid;
  Names faces;
  for (int face = 0; face < 2 * grid.dimensions(); ++face) faces.push_back(face_name(face));
  const Section section = root.section("boundary", faces);
  const Section domain = root.section("domain", {"size", "cells", "spacing", "origin", "periodic"});
  Value resting_wall;
  resting_wall.set("type", Value::of("wall"));

  for (int face = 0; face < std::ssize(faces); ++face) {
    const std::string& name = faces[face];
    if (!grid.is_periodic(axis_of(face))) {
      flow.boundaries[face] = read_boundary(section.get(name, resting_wall), grid);
    } else if (section.has(name) &&
               !section.drop_if_overridden(name, domain.required("periodic", "").origin())) {
      section.required(name, "").fail(
          fmt::format("{0} is periodic, so this face has no boundary. Remove it, or take \"{0}\" "
                      "out of domain.periodic.",
                      name[0]));
    }
  }
}

std::vector<lbm::Body> read_bodies(const Section& root, const Grid& grid, Names& taken) {
  Names keys{"name", "shape", "invert", "velocity", "torque_center"};
  keys.insert(keys.end(), shape_keys.begin(), shape_keys.end());
  std::vector<lbm::Body> bodies;
  for (const Section& section : root.named_sections("body", keys)) {
    lbm::Body& body =
        bodies.emplace_back(lbm::Body{read_name(section, taken), read_shape(section, grid)});
    body.invert = section.get("invert", Value{.kind = Value::Kind::boolean}).boolean();
    body.velocity = section.get("velocity", Vec3{}).vector_formula(Varies::in_space_and_time);
    body.torque_center = section.get("torque_center", body.shape->center()).vector();
  }
  return bodies;
}

std::vector<ProbeSpec> read_probes(const Section& root, const Grid& grid, Names& taken) {
  constexpr Index most_points = 100'000;
  std::vector<ProbeSpec> probes;
  for (const Section& section :
       root.named_sections("probe", {"name", "point", "from", "to", "points"})) {
    ProbeSpec& probe = probes.emplace_back(ProbeSpec{read_name(section, taken)});
    for (const char* line_key : {"from", "to", "points"}) section.one_of({"point", line_key});
    probe.is_line = section.has("from") || section.has("to");
    if (!probe.is_line) {
      probe.points = {section.required("point", example_vector(grid)).vector()};
      continue;
    }
    const Vec3 from = section.required("from", example_vector(grid)).vector();
    const Vec3 to = section.required("to", example_vector(grid, 1)).vector();
    const double one_a_cell =
        std::clamp<double>(std::round(norm(to - from) / grid.spacing()) + 1, 2, most_points);
    probe.points = lbm::points_on_line(
        from, to, static_cast<int>(section.get("points", one_a_cell).whole(2, most_points)));
  }
  return probes;
}

}  // namespace millrace::app
