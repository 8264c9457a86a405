// Reads voxels from raw files, NumPy arrays and stacks of files, and chooses the reader for other
// files.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <map>
#include <millrace/core/error.hpp>
#include <millrace/core/text.hpp>
#include <millrace/geometry/images/voxel_collector.hpp>
#include <millrace/io/arrays/array_file.hpp>
#include <millrace/io/files.hpp>
#include <millrace/io/foreign_formats.hpp>

namespace millrace {
namespace {

namespace fs = std::filesystem;

template <class T>
double read_as(const void* place) {
  T value;
  std::memcpy(&value, place, sizeof(T));
  return static_cast<double>(value);
}

/// Only the first * is a wildcard. A name such as "scan[2]_*.tif" means its brackets literally.
std::vector<fs::path> files_matching(const fs::path& pattern) {
  const std::string name = pattern.filename();
  const std::size_t star = name.find('*');
  std::string glob;
  for (std::size_t i = 0; i < name.size(); ++i)
    glob.append(i == star ? "" : "\\").push_back(name[i]);
  std::vector<fs::path> files;
  std::error_code ignored;
  for (const auto& entry :
       fs::directory_iterator(pattern.has_parent_path() ? pattern.parent_path() : ".", ignored)) {
    if (fnmatch(glob.c_str(), entry.path().filename().c_str(), FNM_PERIOD) == 0)
      files.push_back(entry.path());
  }
  if (files.empty())
    throw InputError("no file matches " + pattern.string() + ". Check the path, and use one *.");
  // Sort by length first, so that slice 9 comes before slice 10.
  std::ranges::sort(files, {},
                    [](const fs::path& file) { return std::pair(file.native().size(), file); });
  const auto number = [&](const fs::path& file) {
    const std::string found = file.filename();
    return detail::number_in(found.substr(star, found.size() - (name.size() - 1)));
  };
  const auto unnumbered = std::ranges::find_if_not(
      files, [&](const fs::path& file) { return number(file).has_value(); });
  if (unnumbered != files.end() &&
      std::ranges::any_of(files, [&](const fs::path& file) { return number(file).has_value(); })) {
    throw InputError(
        fmt::format("{} also matches {}, which has no number as the slices do. Move it, or put "
                    "more of their names before the *.",
                    pattern.string(), unnumbered->filename().string()));
  }
  for (std::size_t i = 2; i < files.size(); ++i) {
    const auto [a, b, c] = std::array{number(files[i - 2]), number(files[i - 1]), number(files[i])};
    if (!a || !b || !c || *c - *b == *b - *a) continue;
    throw InputError(fmt::format(
        "the files of {} are not evenly numbered: {}, {}, {}. Find the slice that is missing.",
        pattern.string(), *a, *b, *c));
  }
  return files;
}

void add_image_file(detail::VoxelCollector& image, const fs::path& file, bool is_in_stack) {
  using namespace detail;
  static const std::map<std::string, void (*)(VoxelCollector&, const fs::path&)> readers{
      {".tif", add_tiff},      {".tiff", add_tiff}, {".png", add_png},
      {".bmp", add_bmp},       {".npy", add_npy},   {".mhd", add_metaimage},
      {".mha", add_metaimage}, {".nrrd", add_nrrd}, {".nhdr", add_nrrd}};
  const std::string extension = extension_of(file);
  image.open_file(file);
  read_or_name_format(file, [&] {
    if (readers.contains(extension)) return readers.at(extension)(image, file);
    if (extension == ".vti") return add_vti(image, read_file(file));
    // Scanners number their TIFF files with extensions such as .001.
    if (is_in_stack) return add_tiff(image, file);
    throw InputError(file.string() +
                     " is no .tif, .png, .bmp, .npy, .vti, .mhd, .mha or .nrrd file. If it is raw, "
                     "give dimensions and data_type.");
  });
}

}  // namespace

const std::vector<std::string>& names_of(VoxelType) {
  static const std::vector<std::string> names{"uint8", "int8",    "uint16",  "int16",  "uint32",
                                              "int32", "float32", "float64", "uint64", "int64"};
  return names;
}

int detail::bytes_of(VoxelType type) {
  return std::array{1, 1, 2, 2, 4, 4, 4, 8, 8, 8}[static_cast<std::size_t>(type)];
}

double detail::value_at(const void* place, VoxelType type) {
  constexpr std::array readers{
      read_as<std::uint8_t>,  read_as<std::int8_t>,  read_as<std::uint16_t>, read_as<std::int16_t>,
      read_as<std::uint32_t>, read_as<std::int32_t>, read_as<float>,         read_as<double>,
      read_as<std::uint64_t>, read_as<std::int64_t>};
  return readers[static_cast<std::size_t>(type)](place);
}

void detail::add_npy(VoxelCollector& image, const fs::path& file) {
  size_of_file(file);  // throws if the file is missing or empty
  std::unique_ptr<ArrayFile> array;
  try {
    array = open_npy(file);
  } catch (const InputError& error) {
    image.fail(error.what());
  }
  if (!array->problem.empty()) image.fail(array->problem);
  const Extents& shape = array->shape;
  const bool has_colours =
      shape.size() == 3 && (shape[2] == 3 || shape[2] == 4) && std::min(shape[0], shape[1]) > 8;
  if ((shape.size() != 2 && shape.size() != 3) || has_colours)
    image.fail(fmt::format(
        "its shape is ({}). An image is indexed [y, x] or [z, y, x], with no axis for colours.",
        fmt::join(shape, ", ")));
  const Index pages = shape.size() == 3 ? shape[0] : 1;
  const Index rows = shape[shape.size() - 2];
  image.set_size(
      {static_cast<double>(shape.back()), static_cast<double>(rows), static_cast<double>(pages)});
  ArrayBlock row{Extents(shape.size(), 0), Extents(shape.size(), 1)};
  row.counts.back() = shape.back();
  for (Index i = 0; i < pages * rows; ++i) {
    row.start[0] = i / rows;
    row.start[shape.size() - 2] = i % rows;
    image.add_row(array->read(row));
  }
}

Voxels read_voxels(const fs::path& file, const SolidRange& range, const SizeCheck& check_size) {
  const bool is_stack = file.filename().string().find('*') != std::string::npos;
  const std::vector<fs::path> files = is_stack ? files_matching(file) : std::vector{file};
  for (bool has_labels = false;; has_labels = true) {
    detail::VoxelCollector image(file, range, check_size, static_cast<int>(files.size()));
    image.palette_use.has_labels = has_labels;
    for (const fs::path& each : files) add_image_file(image, each, is_stack);
    // If only a later slice shows that the palette is one of labels, the stack is read again.
    if (!image.palette_use.has_labels || !image.palette_use.has_given_greys) return image.finish();
  }
}

Voxels parse_vti(std::string_view text, const std::string& name, const SolidRange& range) {
  detail::VoxelCollector image(name, range);
  detail::add_vti(image, text);
  return image.finish();
}

Voxels read_raw_voxels(const fs::path& file, const Cell& counts, VoxelType type,
                       const SolidRange& range, const SizeCheck& check_size) {
  const double claimed = 1.0 * counts[0] * counts[1] * counts[2] * detail::bytes_of(type);
  const auto held = static_cast<double>(size_of_file(file));
  if (std::ranges::min(counts.entries) < 1 || claimed != held) {
    throw InputError(fmt::format(
        "{} holds {:.0f} bytes, but {} x {} x {} values of {} take {:.0f}. Check dimensions and "
        "data_type.",
        file.string(), held, counts[0], counts[1], counts[2],
        names_of(type)[static_cast<std::size_t>(type)], claimed));
  }
  detail::VoxelCollector image(file, range, check_size);
  image.set_size(convert<double, 3>(counts));
  detail::ByteReader bytes(file, 0, false);
  image.add_raw(bytes, type, false);
  return image.finish();
}

}  // namespace millrace
