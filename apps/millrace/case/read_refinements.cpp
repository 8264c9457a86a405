// Reads [[refine]].
#include <millrace/case/readers.hpp>
#include <millrace/domain/moving/extent.hpp>
#include <millrace/domain/refinement.hpp>

namespace millrace::app {
namespace {

Bounds read_bounds_around(const Section& section, const DomainSetup& domain) {
  const Entry around = section.required("around", "");
  Names names;
  for (const Body& body : domain.bodies) names.push_back(body.name);
  if (names.empty()) around.fail("this names a body, and the case has none. Add a [[body]].");
  const Body& body = domain.bodies[around.choice(names)];
  const Bounds bounds =
      body.moves() ? envelope_of(body, domain.grid) : body.placed_shape()->bounds();
  const Grid& grid = domain.grid;
  double longest = 0;
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    if (std::isfinite(bounds.size()[axis])) longest = std::max(longest, bounds.size()[axis]);
  }
  if (longest == 0) around.fail("this body has no known ends. Give min and max instead.");
  const auto [below, above] = read_margins(section, longest / 8);
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    if (!(bounds.size()[axis] + below[axis] + above[axis] > 0))
      section.required("margin", "").fail("this leaves no box. Give a larger margin.");
  }
  return {bounds.lower - below, bounds.upper + above};
}

std::vector<Section> refine_sections(const Section& root) {
  if (!root.has("refine")) return {};
  return root.named_sections("refine", {"name", "level", "min", "max", "around", "margin"});
}

int read_level(const Section& section) {
  return static_cast<int>(section.required("level", "1").whole(-highest_level, highest_level));
}

}  // namespace

int read_finest_level(const Section& root) {
  int finest = 0;
  for (const Section& section : refine_sections(root))
    finest = std::max(finest, read_level(section));
  return finest;
}

std::vector<Refinement> read_refinements(const Section& root, const DomainSetup& domain) {
  std::vector<Refinement> refinements;
  Names taken;
  for (const Section& section : refine_sections(root)) {
    Refinement wish{read_name(section, taken), read_level(section)};
    for (const char* const key : {"min", "max"}) section.one_of({key, "around"});
    if (section.has("margin") && !section.has("around"))
      section.required("margin", "").fail("this goes with around. Remove it, or add that.");
    wish.bounds = section.has("around") ? read_bounds_around(section, domain)
                                        : read_bounds(section, domain.grid);
    // With a level such as "levels - 1", a constant can then switch a box off.
    if (wish.level > 0) refinements.push_back(wish);
  }
  return refinements;
}

}  // namespace millrace::app
