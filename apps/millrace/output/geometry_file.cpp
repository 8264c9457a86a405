#include <millrace/core/ranks.hpp>
#include <millrace/domain/surface_net.hpp>
#include <millrace/io/files.hpp>
#include <millrace/io/frames/vtk_image.hpp>
#include <millrace/output/geometry_file.hpp>
#include <numeric>

namespace millrace::app {

void write_geometry(const std::filesystem::path& file, const Case& spec, const Domain& domain) {
  const auto refuse = [&](const std::string& cause) {
    throw InputError("--write-geometry " + file.string() + ": " + cause);
  };
  for (const std::filesystem::path& input : spec.input_files) {
    std::error_code ignored;
    if (std::filesystem::equivalent(file, input, ignored))
      refuse("the case reads this file. Name another.");
  }
  if (extension_of(file) == ".vti") {
    if (domain.box_count() > 1)
      refuse("an image has cells of one size, and this grid is refined. Name a .vtp file.");
    const auto read = [&](const Box& box) {
      std::vector<std::vector<double>> solid(1, std::vector<double>(box.size()));
      for (Index i = 0; i < box.size(); ++i)
        solid[0][i] = domain.scene().solid_cells()(box.cell_at(i)) ? 1 : 0;
      return solid;
    };
    return write_vtk_image(file, spec.domain.grid, {{{"solid", 1, StoredAs::uint8}}, read});
  }
  if (extension_of(file) != ".vtp")
    refuse("name a .vti file for the solid cells, or a .vtp file for the bodies' surfaces.");
  std::vector<int> boundary_ids(spec.domain.bodies.size());
  std::iota(boundary_ids.begin(), boundary_ids.end(), face_count);
  Facets facets;
  FacetArray bodies{"body"};
  for (int box = 0; box < domain.box_count(); ++box) {
    const std::vector<WallPatch> patches = patches_of(domain.box(box), boundary_ids);
    for (const WallPatch& patch : patches) bodies.values.push_back(patch.boundary_id - face_count);
    if (Ranks::in_use().is_first()) append(facets, facets_of(domain.box(box), patches));
  }
  for (int body = 0; body < std::ssize(spec.domain.bodies); ++body) {
    if (!spec.domain.bodies[body].moves() || !Ranks::in_use().is_first()) continue;
    const Domain alone(setup_around(domain, body));
    const std::vector<WallPatch> patches = patches_of(alone, {id_of_body(0)});
    bodies.values.insert(bodies.values.end(), patches.size(), body);
    append(facets, facets_of(alone, patches));
  }
  Ranks::in_use().on_first([&] { write_vtp(file, facets, {bodies}); });
}

}  // namespace millrace::app
