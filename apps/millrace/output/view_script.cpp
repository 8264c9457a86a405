#include <fmt/format.h>

#include <millrace/case/embedded.hpp>
#include <millrace/core/text.hpp>
#include <millrace/domain/refinement.hpp>
#include <millrace/output/view_script.hpp>
#include <nlohmann/json.hpp>

namespace millrace::app {
namespace {

/// Replaces the value of a constant of the script. JSON's strings, numbers and lists are valid
/// Python, so a name from the case stays text.
void set_constant(std::string& script, const std::string& name,
                  const nlohmann::ordered_json& value) {
  const std::size_t start = script.find(" = ", script.find(fmt::format("\n{}:", name))) + 3;
  script.replace(start, script.find('\n', start) - start,
                 value.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace));
}

/// The first of the written arrays that have the highest priority.
std::string colour_array(const Case& spec) {
  std::map<std::string, int> priorities;
  for (const ArraySpec& array : spec.collect(&StageSpec::arrays))
    priorities[array.name] = array.colour_priority;
  return *std::ranges::max_element(spec.output.fields, {},
                                   [&](const std::string& name) { return priorities[name]; });
}

std::string checksum_line(const std::string& body) {
  return fmt::format("# Checksum {}. Millrace leaves this file alone once you have edited it.\n",
                     detail::digest_of(body));
}

}  // namespace

std::string view_script(const Case& spec, const std::filesystem::path& folder,
                        const std::string& series) {
  const std::vector<Body>& bodies = spec.domain.bodies;
  Names surfaces;
  Names vessels;
  Names faces;
  Names point_clouds;
  Index unshown = std::ranges::count(bodies, false, &Body::moves);
  for (const auto& [kind, name] : spec.collect(&StageSpec::side_series)) {
    if (kind->look == SideFileKind::Look::none) continue;
    const auto body = std::ranges::find(bodies, name, &Body::name);
    const bool is_face = std::ranges::count(bounded_faces(spec.domain.grid), name, face_name) > 0;
    if (kind->look == SideFileKind::Look::walls && body != bodies.end() && !body->moves())
      --unshown;
    Names& list = kind->look == SideFileKind::Look::points ? point_clouds
                  : body == bodies.end()                   ? (is_face ? faces : surfaces)
                  : body->invert                           ? vessels
                                                           : surfaces;
    list.push_back(kind->naming.index_file(name));
  }

  std::string script(embedded_files().at("apps/millrace/output/view.py"));
  set_constant(script, "FOLDER", std::filesystem::absolute(folder).lexically_normal().string());
  set_constant(script, "SERIES", series);
  set_constant(script, "COLOUR_BY", colour_array(spec));
  set_constant(script, "SURFACES", surfaces);
  set_constant(script, "VESSELS", vessels);
  set_constant(script, "FACES", faces);
  set_constant(script, "POINT_CLOUDS", point_clouds);
  set_constant(script, "HAS_BODIES_WITHOUT_SURFACES", unshown > 0 ? 1 : 0);
  const Grid& grid = spec.domain.grid;
  for (int axis = 0; axis < 3; ++axis) {
    if (spec.output.box.value_or(grid.global_box()).extent(axis) == 1)
      set_constant(script, "FLAT_AXIS", axis);
  }
  if (const Box shown = cells_to_show(spec.domain);
      shown != grid.global_box() && !spec.output.box) {
    std::vector<double> close_up;
    for (int axis = 0; axis < 3; ++axis) {
      for (const Cell& corner : {shown.lower, shown.upper})
        close_up.push_back(grid.origin()[axis] + corner[axis] * grid.spacing());
    }
    set_constant(script, "CLOSE_UP", close_up);
  }
  if (const auto& reference = spec.scales.reference)
    set_constant(script, "REYNOLDS",
                 reference->velocity * reference->length / spec.domain.viscosity);
  return script + checksum_line(script);
}

bool is_unedited_view_script(const std::string& script) {
  const std::string body = script.substr(0, script.rfind("\n#") + 1);
  return script == body + checksum_line(body);
}

}  // namespace millrace::app
