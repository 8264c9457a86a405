// Reads a body's `motion` and `free`.
#include <millrace/case/readers.hpp>
#include <millrace/domain/motion.hpp>

namespace millrace::app {
namespace {

/// A vector about the axes. In 2-D it is one number, about z.
Vec3 read_about_axes(const Section& section, const std::string& key, int dimensions) {
  if (dimensions == 3) return section.get(key, Vec3{}).vector();
  return {0, 0, section.get(key, 0).number()};
}

Vec3 require_not_negative(const Section& section, const std::string& key, const Vec3& vector) {
  if (std::ranges::min(vector.entries) < 0)
    section.required(key, "").fail("this cannot be negative.");
  return vector;
}

/// Reads true, false, or a list of axes.
std::array<bool, 3> read_free_axes(const Section& section, const std::string& key,
                                   const Names& axes) {
  const Entry entry = section.get(key, Value::flag(true));
  if (!entry.is_list()) return {entry.boolean(), entry.boolean(), entry.boolean()};
  std::array<bool, 3> is_free{};
  for (const Entry& item : entry.list()) is_free.at(axes[item.choice(axes)][0] - 'x') = true;
  return is_free;
}

PrescribedMotion read_prescribed(const Section& section, int dimensions) {
  if (!section.has("translation") && !section.has("angle"))
    section.fail("this says nothing. Add a translation, or an angle in degrees, as formulas in t.");
  PrescribedMotion motion;
  motion.translation = section.get("translation", Vec3{}).vector_formula(Varies::in_time);
  motion.angle = section.get("angle", 0).formula(Varies::in_time);
  if (const std::optional<Entry> center = section.optional("center"))
    motion.center = center->vector();
  const std::optional<Entry> axis = section.optional("axis");
  if (!axis) return motion;
  motion.axis = {};
  if (axis->is_text()) {
    motion.axis[static_cast<int>(axis->choice(axis_names(3)))] = 1;
  } else {
    const std::vector<Entry> entries = axis->list();
    if (entries.size() != 3)
      axis->fail("give three numbers, such as [0, 0, 1], or \"x\", \"y\" or \"z\".");
    motion.axis = {entries[0].number(), entries[1].number(), entries[2].number()};
  }
  if (norm(motion.axis) == 0) axis->fail("this has no direction. Give a vector that is not zero.");
  if (dimensions == 2 && (motion.axis[0] != 0 || motion.axis[1] != 0))
    axis->fail("in 2-D a body turns about z. Remove this.");
  return motion;
}

FreeMotion read_free(const Section& section, int dimensions) {
  FreeMotion free;
  if (section.one_of({"density", "mass"}) == "mass") {
    free.mass = section.required("mass", "").positive();
  } else {
    free.density = section.required("density", "1120").positive();
  }
  free.gravity = section.get("gravity", Vec3{}).vector();
  free.moves = read_free_axes(section, "moves", axis_names(dimensions));
  free.turns = read_free_axes(section, "turns", dimensions == 2 ? Names{"z"} : axis_names(3));
  const auto along = [&](const char* key) {
    return require_not_negative(section, key, section.get(key, Vec3{}).vector());
  };
  const auto about = [&](const char* key) {
    return require_not_negative(section, key, read_about_axes(section, key, dimensions));
  };
  free.spring = along("spring");
  free.damping = along("damping");
  free.torsion_spring = about("torsion_spring");
  free.torsion_damping = about("torsion_damping");
  free.velocity = section.get("velocity", Vec3{}).vector();
  free.angular_velocity = read_about_axes(section, "angular_velocity", dimensions);
  for (int axis = 0; axis < 3; ++axis) {
    const bool shifts = free.velocity[axis] != 0 && !free.moves.at(axis);
    if (shifts || (free.angular_velocity[axis] != 0 && !free.turns.at(axis)))
      section.required(shifts ? "velocity" : "angular_velocity", "")
          .fail(std::string("the axis ") + "xyz"[axis] + " is locked. Free it, or give 0 for it.");
  }
  return free;
}

}  // namespace

void read_motion(const Section& section, const Grid& grid, Body& body) {
  const std::string key = section.one_of({"motion", "free"});
  if (key == "motion")
    body.motion = read_prescribed(section.section(key, {"translation", "angle", "axis", "center"}),
                                  grid.dimensions());
  // The centroid is slow to find, so it is found once.
  if (body.motion && !body.motion->center && !body.motion->angle.is_zero())
    body.motion->center = default_turning_center(*body.shape, grid.dimensions());
  if (key == "free")
    body.free = read_free(
        section.section(key, {"density", "mass", "gravity", "moves", "turns", "spring", "damping",
                              "torsion_spring", "torsion_damping", "velocity", "angular_velocity"}),
        grid.dimensions());
}

}  // namespace millrace::app
