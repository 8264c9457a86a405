// Reads [[zone]].
#include <millrace/physics/flow/readers.hpp>

namespace millrace::app {

std::vector<lbm::Zone> read_zones(const Section& root, const Grid& grid, Names& taken) {
  Names keys{"name", "shape", "invert", "permeability", "forchheimer", "acceleration"};
  std::ranges::copy(shape_key_names(), std::back_inserter(keys));
  std::vector<lbm::Zone> zones;
  for (const Section& section : root.named_sections("zone", keys)) {
    if (constexpr std::size_t most = 1000; zones.size() == most)
      section.fail("this makes over 1000 zones. Join them in a mesh or an image.");
    lbm::Zone& zone =
        zones.emplace_back(lbm::Zone{read_name(section, taken), read_lone_shape(section, grid)});
    zone.invert = section.get("invert", Value::flag(false)).boolean();
    if (!section.has("permeability") && !section.has("forchheimer") && !section.has("acceleration"))
      section.fail(
          "this zone does nothing. Give it a permeability, forchheimer or an acceleration.");
    if (const std::optional<Entry> given = section.optional("permeability")) {
      for (int axis = 0; axis < grid.dimensions(); ++axis)
        zone.permeability[axis] =
            (given->is_list() ? given->components()[axis] : *given).positive();
    }
    zone.forchheimer = section.get("forchheimer", 0).non_negative();
    zone.acceleration =
        section.get("acceleration", Vec3{}).vector_formula(Varies::in_space_and_time);
  }
  return zones;
}

}  // namespace millrace::app
