// Reads [[probe]].
#include <millrace/case/readers.hpp>
#include <millrace/lbm/probe.hpp>

namespace millrace::app {
namespace {

std::vector<Section> probe_sections(const Section& root) {
  return root.named_sections("probe",
                             {"name", "point", "from", "to", "points", "fields", "every_steps"});
}

}  // namespace

void read_probe_fields(const Section& root, Case& spec) {
  auto probe = spec.probes.begin();
  for (const Section& section : probe_sections(root)) {
    if (const std::optional<Entry> fields = section.optional("fields")) {
      probe->fields = read_choices(*fields, spec.collect(&StageSpec::probed));
      if (fields->list().empty())
        fields->fail("this is empty. Name a quantity, or remove the key to get all.");
    }
    const auto owns_file = [&](const ProbeSpec& other) {
      return other.is_line && other.name == probe->name + "_history";
    };
    if (probe->every_steps > 0 && std::ranges::any_of(spec.probes, owns_file))
      section.fail("its history would get the file of the probe " + probe->name +
                   "_history. Rename one.");
    ++probe;
  }
}

std::vector<ProbeSpec> read_probes(const Section& root, const Grid& grid, Names& taken) {
  constexpr Index most_points = 100'000;
  std::vector<ProbeSpec> probes;
  for (const Section& section : probe_sections(root)) {
    ProbeSpec& probe = probes.emplace_back(ProbeSpec{read_name(section, taken)});
    if (const std::optional<Entry> interval = section.optional("every_steps"))
      probe.every_steps = interval->whole(1);
    for (const char* line_key : {"from", "to", "points"}) section.one_of({"point", line_key});
    probe.is_line = section.has("from") || section.has("to");
    if (!probe.is_line) {
      probe.points = {section.required("point", example_vector(grid)).vector()};
      continue;
    }
    const Vec3 from = section.required("from", example_vector(grid)).vector();
    const Vec3 to = section.required("to", example_vector(grid, 1)).vector();
    const double one_per_cell =
        std::clamp<double>(std::round(norm(to - from) / grid.spacing()) + 1, 2, most_points);
    probe.points = lbm::points_on_line(
        from, to, static_cast<int>(section.get("points", one_per_cell).whole(2, most_points)));
  }
  return probes;
}

}  // namespace millrace::app
