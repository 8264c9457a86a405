// The readers of the tables that every case has, and helpers for the readers of physics. Each
// `root` is the top level of the document.
#pragma once

#include <millrace/case/case.hpp>
#include <millrace/case/section.hpp>

namespace millrace::app {

/// The top-level tables and the keys of [output], with those of all registered physics.
Names known_tables();
Names known_output_keys();

/// The next four functions return a table that several readers share. It is empty if the case
/// lacks it.
Section domain_section(const Section& root);
Section run_section(const Section& root);
Section initial_section(const Section& root);
Section output_section(const Section& root);
/// The tables of [[body]].
std::vector<Section> body_sections(const Section& root);

/// Reads [domain], and sets the context's number of dimensions.
Grid read_domain(const Section& root, Context& context);
/// Reads the image of the first body that has one, for a domain that takes its size from it. The
/// image stays in the context for read_bodies, and sets the number of dimensions if that is
/// unknown. `gives_cells` says that the grid will have a cell for each voxel.
const Voxels* read_first_image(const Section& root, Context& context, bool gives_cells);
std::vector<Body> read_bodies(const Section& root, const Grid& grid, Context& context,
                              Names& taken);
void read_motion(const Section& section, const Grid& grid, Body& body);
/// The keys that go with `shape`, in a body or in another table.
const Names& shape_key_names();
/// Reads those keys, and leaves the context as it is.
ShapePtr read_lone_shape(const Section& section, const Grid& grid);
int read_finest_level(const Section& root);
/// `domain` must have its bodies.
std::vector<Refinement> read_refinements(const Section& root, const DomainSetup& domain);
std::vector<ProbeSpec> read_probes(const Section& root, const Grid& grid, Names& taken);
/// Reads which quantities each probe is for, once the stages are known.
void read_probe_fields(const Section& root, Case& spec);
OutputSpec read_output(const Section& root, const Case& spec);
std::optional<Trigger> read_checkpoint(const Section& root);

/// Reads the precision and the time step from [solver], unless a reader has set the time step
/// already. read_case does this after all physics; a reader that needs the time step calls it
/// first.
void read_time_stepping(const Section& root, DomainSetup& domain,
                        std::optional<double> default_time_step = {});

/// Whether a name is safe as part of a file name and of a column title.
bool is_plain_name(const std::string& name);
/// Reads the key `name`, and adds it to `taken`, since names are unique across the case.
std::string read_name(const Section& section, Names& taken);
/// Reads the keys `min` and `max`. The box may have no thickness along `flat_axis`.
Bounds read_bounds(const Section& section, const Grid& grid, int flat_axis = -1);
/// Reads the key `margin`: the gaps below and above a body.
std::pair<Vec3, Vec3> read_margins(const Section& section, double usual);
/// The names that a list picks from `choices`, each once.
Names read_choices(const Entry& list, const Names& choices);
/// A vector such as "[1, 0]" with an entry for each axis, as an example in an error message.
std::string example_vector(const Grid& grid, int first = 0);
/// "x" and "y", and in 3-D also "z".
Names axis_names(int dimensions);

}  // namespace millrace::app
