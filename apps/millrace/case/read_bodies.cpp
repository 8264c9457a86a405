// Reads [[body]].
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <cstdint>
#include <millrace/case/readers.hpp>
#include <millrace/core/ranks.hpp>
#include <millrace/geometry/airfoil.hpp>
#include <millrace/geometry/mesh.hpp>
#include <utility>

namespace millrace::app {
namespace {

const Names shapes{"sphere", "cylinder", "box", "formula", "mesh", "airfoil", "image"};
const Names shape_keys{"center",     "radius", "axis",       "length",   "min",       "max",
                       "distance",   "file",   "scale",      "rotate",   "translate", "fit",
                       "naca",       "chord",  "position",   "angle",    "span",      "solid_range",
                       "voxel_size", "origin", "dimensions", "data_type"};

/// A hash of a geometry file's contents, so that a resumed run notices an edit but not a move.
/// Checkpoints store the hash, so the formula must not change.
class Digest {
 public:
  void add(double value) {
    sum_ = std::rotl(sum_ ^ std::bit_cast<std::uint64_t>(value), 29) * 0x9e3779b97f4a7c15U + 1;
  }
  template <class T, int N>
  void add(const Vec<T, N>& vector) {
    for (const T entry : vector.entries) add(static_cast<double>(entry));
  }
  /// The text is long on purpose: messages then say that the key has changed, and quote no hash.
  std::string text() const {
    return fmt::format("a file whose contents have the digest {:016x}", sum_);
  }

 private:
  std::uint64_t sum_ = 0;
};

std::vector<double> numbers(const Entry& entry, std::size_t least, std::size_t most,
                            const std::string& form) {
  std::vector<double> values;
  for (const Entry& item : entry.list()) values.push_back(item.number());
  if (values.size() < least || values.size() > most)
    entry.fail(fmt::format("this has {} entries. Give {}.", values.size(), form));
  return values;
}

ShapePtr read_round_shape(const Section& section, const Grid& grid, const Entry& selector,
                          bool has_axis) {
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

ShapePtr read_mesh_shape(const Section& section, const Grid& grid) {
  const Entry entry = section.required("file", "\"part.stl\"");
  const std::filesystem::path file = entry.file();
  const auto bundled = bundled_file(file);
  Mesh mesh = entry.blaming([&] { return bundled ? parse_stl(*bundled, file) : read_mesh(file); });
  Digest digest;
  for (const Mesh::Triangle& triangle : mesh.triangles) {
    for (const int vertex : triangle.entries) digest.add(mesh.vertices[vertex]);
  }
  entry.set_meaning(digest.text());

  section.one_of({"fit", "scale"});
  const bool fits = section.one_of({"fit", "translate"}) == "fit";
  if (!fits) mesh.scale(section.get("scale", 1).positive());
  const Value no_turn{.kind = Value::Kind::list, .children = std::list(3, Value::of(0))};
  const std::vector<double> turn =
      numbers(section.get("rotate", no_turn), 3, 3, "degrees about x, y and z");
  mesh.rotate({turn[0], turn[1], turn[2]});
  if (!fits) mesh.translate(section.get("translate", Vec3{}).vector());
  const Bounds target = fits ? read_bounds(section.section("fit", {"min", "max"}), grid) : Bounds{};
  const VesselListener& listener = section.context().on_vessel;
  const bool tells = listener && section.get("invert", Value::flag(false)).boolean();
  return entry.blaming([&] {
    if (fits) mesh.fit(target, grid.dimensions());
    if (!tells) return make_mesh_shape(std::move(mesh), grid, {}, section.context().levels);
    ShapePtr shape = make_mesh_shape(mesh, grid, {}, section.context().levels);
    listener(section.required("name", "").text(), mesh, *shape, grid);
    return shape;
  });
}

ShapePtr read_wing(const Section& section, const Grid& grid) {
  const std::string key = section.one_of({"naca", "file"});
  if (key.empty()) section.fail("the section is missing. Add naca = \"0012\", or a file.");
  const Entry entry = section.required(key, "");
  Airfoil airfoil;
  if (key == "naca") {
    const std::string digits = entry.digits(4);
    airfoil = entry.blaming([&] { return naca_airfoil(digits); });
  } else {
    const std::filesystem::path file = entry.file();
    airfoil = entry.blaming([&] { return read_airfoil(file); });
    Digest digest;
    for (const auto& point : airfoil) digest.add(convert<float, 2>(point));
    entry.set_meaning(digest.text());
  }
  const std::optional<Entry> span = section.optional("span");
  const WingPlacement placement{
      section.get("chord", 1).positive(), section.get("position", Vec3{}).vector(),
      section.get("angle", 0).number(), span ? span->positive() : unbounded};
  return entry.blaming(
      [&] { return make_wing(airfoil, placement, grid, section.context().levels); });
}

/// Refuses an image at once if a flow with a cell for each voxel cannot fit, even with only a tenth
/// of it fluid.
void require_room_for_cells(const Cell& counts) {
  constexpr double fewest_bytes_per_cell = 8;
  const Device device = default_device();
  const double bytes =
      fewest_bytes_per_cell * counts[0] * counts[1] * counts[2] / Ranks::in_use().count();
  if (bytes <= static_cast<double>(device.free_memory())) return;
  throw InputError(
      fmt::format("the image has {} voxels, and a cell for each is too many for the {} that {} has "
                  "free. Crop or "
                  "bin the image, or give domain.cells.",
                  fmt::join(counts.entries, " x "),
                  format_bytes(static_cast<double>(device.free_memory())), device.name()));
}

Voxels read_image_file(const Section& section, const std::filesystem::path& file,
                       const SizeCheck& check_size) {
  SolidRange range;
  if (const std::optional<Entry> given = section.optional("solid_range")) {
    const std::vector<double> ends = numbers(*given, 2, 2, "[lowest, highest]");
    if (ends[1] < ends[0]) given->fail("this is empty. Give [lowest, highest].");
    range = {ends[0], ends[1]};
  }
  const Entry entry = section.required("file", "");
  if (!section.has("dimensions") && !section.has("data_type")) {
    const auto bundled = bundled_file(file);
    return entry.blaming([&] {
      return bundled ? parse_vti(*bundled, file, range) : read_voxels(file, range, check_size);
    });
  }
  const Entry dimensions = section.required("dimensions", "[100, 100, 100]");
  Cell counts{1, 1, 1};
  for (int axis = 0; axis < std::ssize(numbers(dimensions, 2, 3, "[columns, rows, pages]")); ++axis)
    counts[axis] = static_cast<int>(dimensions.list()[axis].whole(1, Grid::most_cells_per_axis));
  const auto type = section.required("data_type", "\"uint8\"").choice<VoxelType>();
  return entry.blaming([&] { return read_raw_voxels(file, counts, type, range, check_size); });
}

/// `spacing` is the domain's, if that is known.
Voxels read_image(const Section& section, Context& context, std::optional<double> spacing,
                  const SizeCheck& check_size = {}) {
  const Entry entry = section.required("file", "\"scan.tif\"");
  Voxels voxels = read_image_file(section, entry.file(), check_size);
  Digest digest;
  digest.add(voxels.counts);
  for (const bool is_solid : voxels.solid) digest.add(is_solid ? 1 : 0);
  if (context.dimensions == 0) context.dimensions = voxels.counts[2] > 1 ? 3 : 2;

  const std::optional<double> usual =
      voxels.size ? voxels.size : (spacing ? spacing : voxels.calibrated_size);
  if (usual) section.get("voxel_size", *usual);
  const Entry given = section.required("voxel_size", "1e-6");
  const double size = (given.is_list() ? given.components()[0] : given).positive();
  for (int axis = 1; given.is_list() && axis < context.dimensions; ++axis)
    voxels.aspect[axis] = given.components()[axis].positive() / size;
  if (voxels.aspect != Vec3{1, 1, 1}) digest.add(convert<float, 3>(voxels.aspect));
  entry.set_meaning(digest.text());
  voxels.origin = section.get("origin", size / voxels.size.value_or(size) * voxels.origin).vector();
  voxels.size = size;
  return voxels;
}

ShapePtr read_shape(const Section& section, const Grid& grid, Context& context) {
  const Entry selector = section.required("shape", "\"sphere\"");
  const std::string& shape = shapes[selector.choice(shapes)];
  const auto allow = [&](const Names& keys) { section.restrict(shape_keys, keys, selector); };
  if (shape == "box") {
    allow({"min", "max"});
    const Bounds bounds = read_bounds(section, grid);
    return make_box(bounds.lower, bounds.upper);
  }
  if (shape == "formula") {
    allow({"distance"});
    return make_formula_shape(
        section.required("distance", "\"hypot(x, y) - 0.1\"").formula(Varies::in_space), grid,
        section.context().levels);
  }
  if (shape == "mesh") {
    allow({"file", "scale", "rotate", "translate", "fit"});
    return read_mesh_shape(section, grid);
  }
  if (shape == "airfoil") {
    Names keys{"naca", "file", "chord", "position", "angle"};
    if (grid.dimensions() == 3) keys.emplace_back("span");
    allow(keys);
    return read_wing(section, grid);
  }
  if (shape == "image") {
    context.has_image = true;
    allow({"file", "solid_range", "voxel_size", "origin", "dimensions", "data_type"});
    std::optional<Voxels> voxels = std::exchange(context.first_image, {});
    if (!voxels) voxels = read_image(section, context, grid.spacing());
    return section.required("file", "").blaming([&] {
      return make_voxel_shape(std::move(*voxels), grid, section.context().levels);
    });
  }
  return read_round_shape(section, grid, selector, shape == "cylinder" && grid.dimensions() == 3);
}

}  // namespace

const Names& shape_key_names() { return shape_keys; }

ShapePtr read_lone_shape(const Section& section, const Grid& grid) {
  Context context;
  context.dimensions = grid.dimensions();
  return read_shape(section, grid, context);
}

std::vector<Section> body_sections(const Section& root) {
  Names keys{"name",          "shape",      "invert", "velocity",
             "torque_center", "wall_model", "motion", "free"};
  keys.insert(keys.end(), shape_keys.begin(), shape_keys.end());
  std::vector<Section> sections = root.named_sections("body", keys);
  require_few_enough_bodies(sections.size());
  return sections;
}

const Voxels* read_first_image(const Section& root, Context& context, bool gives_cells) {
  for (const Section& section : body_sections(root)) {
    if (shapes[section.required("shape", "\"image\"").choice(shapes)] == "image")
      return &context.first_image.emplace(read_image(
          section, context, std::nullopt, gives_cells ? require_room_for_cells : SizeCheck()));
  }
  return nullptr;
}

std::vector<Body> read_bodies(const Section& root, const Grid& grid, Context& context,
                              Names& taken) {
  std::vector<Body> bodies;
  for (const Section& section : body_sections(root)) {
    Body& body =
        bodies.emplace_back(Body{read_name(section, taken), read_shape(section, grid, context)});
    body.invert = section.get("invert", Value::flag(false)).boolean();
    body.velocity = section.get("velocity", Vec3{}).vector_formula(Varies::in_space_and_time);
    read_motion(section, grid, body);
    // A moving body's torque is about its pivot.
    if (body.moves() && !section.has("torque_center")) continue;
    // A computed centre is rounded to a millionth of a cell, so that --resume does not take the
    // round-off of another build for a change.
    Vec3 center = body.shape->center();
    if (section.has("file") || section.has("naca")) {
      for (double& entry : center.entries)
        entry = std::round(entry / (1e-6 * grid.spacing())) * (1e-6 * grid.spacing());
    }
    body.torque_center = section.get("torque_center", center).vector();
  }
  return bodies;
}

}  // namespace millrace::app
