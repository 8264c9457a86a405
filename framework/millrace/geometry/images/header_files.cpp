// MetaImage (.mhd, .mha) and NRRD (.nrrd, .nhdr): a header of text, and raw values. VTK's readers
// are not used, since they need the whole image in memory and leave its axes' directions out.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <millrace/geometry/images/voxel_collector.hpp>
#include <millrace/io/files.hpp>
#include <millrace/io/words.hpp>

namespace millrace::detail {
namespace {

namespace fs = std::filesystem;

/// Lines of a key, a separator and a value. The keys are in lower case, with no spaces.
class ImageHeader {
 public:
  /// The header ends at an empty line if `last_key` is empty, and otherwise after that key.
  ImageHeader(VoxelCollector& image, const fs::path& file, char separator,
              std::string_view last_key)
      : image_(image) {
    std::string text(std::min<std::size_t>(size_of_file(file), 1 << 20), '\0');
    ByteReader(file, 0, false).read(text);
    while (size_ < text.size()) {
      const std::size_t end = std::min(text.find('\n', size_), text.size());
      const std::string_view line = trimmed(
          without_byte_order_mark(std::string_view(text).substr(size_, end - size_)), " \t\r");
      size_ = end + 1;
      const std::size_t middle = std::min(line.find(separator), line.size());
      std::string key = lower_case(line.substr(0, middle));
      std::erase(key, ' ');
      // In NRRD, ":=" marks a user's own key.
      if (!line.substr(middle).starts_with(":="))
        entries_[key] = trimmed(line.substr(std::min(middle + 1, line.size())));
      if (key == last_key) break;
    }
  }

  Index size() const { return static_cast<Index>(size_); }

  /// The value of the first of these keys that is there; empty if none is.
  std::string text(std::initializer_list<const char*> keys) const {
    for (const char* const key : keys) {
      if (entries_.contains(key)) return entries_.at(key);
    }
    return "";
  }
  bool is_true(std::initializer_list<const char*> keys) const {
    return lower_case(text(keys)) == "true" || text(keys) == "1";
  }

  /// Empty, or else `count` numbers. Brackets and commas count as spaces.
  std::vector<double> numbers(std::initializer_list<const char*> keys, std::size_t count) const {
    std::string all = text(keys);
    std::ranges::replace_if(all, [](char c) { return c == '(' || c == ')' || c == ','; }, ' ');
    Words words(all, "");
    std::vector<double> values;
    for (std::string_view word = words.next(); !word.empty(); word = words.next())
      values.push_back(number_in(word).value_or(NAN));
    if (values.empty() || values.size() == count) return values;
    image_.fail(fmt::format("\"{}\" in its header should be {} numbers. Export it again.",
                            text(keys).substr(0, 80), count));
  }
  double number(std::initializer_list<const char*> keys, double fallback) const {
    const std::vector<double> values = numbers(keys, 1);
    return values.empty() ? fallback : values[0];
  }

 private:
  VoxelCollector& image_;
  std::map<std::string, std::string> entries_;
  std::size_t size_ = 0;
};

/// What the headers of both formats say.
struct RawVolume {
  std::vector<double> counts;
  std::vector<double> spacings;    ///< each of these three may be empty
  std::vector<double> directions;  ///< a vector for each axis of the image
  std::vector<double> first_center;
  Vec3 units{1, 1, 1};  ///< in metres, if the file names them
  VoxelType type{};
  bool is_big_endian = false;
  bool is_compressed = false;
  fs::path data_file;
  Index data_start = 0;
  double skipped_bytes = 0;  ///< -1 if the values are the end of the file
};

void add_volume(VoxelCollector& image, const RawVolume& volume) {
  const std::size_t axes = volume.counts.size();
  Vec3 counts{1, 1, 1};
  Vec3 center{};
  std::array<Vec3, 3> steps{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  for (int i = 0; i < static_cast<int>(axes); ++i) {
    counts[i] = volume.counts[i];
    if (!volume.directions.empty())
      std::copy_n(&volume.directions[i * axes], axes, steps.at(i).entries);
    const bool has_spacing = !volume.spacings.empty() && !std::isnan(volume.spacings[i]);
    steps.at(i) = (has_spacing ? volume.spacings[i] : 1) * steps.at(i);
    if (!volume.first_center.empty()) center[i] = volume.units[i] * volume.first_center[i];
    for (int axis = 0; axis < 3; ++axis) steps.at(i)[axis] *= volume.units[axis];
  }
  image.set_steps(steps);
  if (!volume.spacings.empty() || !volume.directions.empty() || !volume.first_center.empty())
    image.set_first_center(volume.first_center.empty() ? 0.5 * (steps[0] + steps[1] + steps[2])
                                                       : center);
  image.set_size(counts);

  const auto held = static_cast<double>(size_of_file(volume.data_file));
  const double needed = counts[0] * counts[1] * counts[2] * bytes_of(volume.type);
  const double start = volume.skipped_bytes == -1
                           ? held - needed
                           : static_cast<double>(volume.data_start) + volume.skipped_bytes;
  if (volume.is_compressed && volume.skipped_bytes != 0)
    image.fail("it skips bytes of compressed data. Save it again with 3D Slicer or SimpleITK.");
  // More than a line end to spare means that the header is for other data.
  if (!(start >= 0 && start <= held) ||
      (!volume.is_compressed &&
       (start + needed > held || held - start - needed >= counts[0] * counts[1] + 2))) {
    image.fail(fmt::format(
        "its header describes {:.0f} bytes of values, and {} holds {:.0f}. Export it again.",
        needed, volume.data_file.filename().string(), std::max(held - std::max(start, 0.0), 0.0)));
  }
  ByteReader bytes(volume.data_file, static_cast<Index>(start), volume.is_compressed);
  image.add_raw(bytes, volume.type, volume.is_big_endian);
  // The checksum of compressed data is at their end.
  if (std::array<char, 1> more{}; volume.is_compressed && bytes.read(more) > 0)
    image.fail("it holds more values than its header says. Export it again.");
}

std::size_t axes_of(VoxelCollector& image, double axes, std::string_view format) {
  if (axes == 2 || axes == 3) return static_cast<std::size_t>(axes);
  if (!(axes >= 1)) image.fail_damaged(format);
  image.fail(fmt::format("it has {} axes. Save one channel at one time, with 2 or 3 axes.", axes));
}

/// `names` has the spellings of each VoxelType in order, each between bars.
VoxelType type_called(VoxelCollector& image, const std::string& name,
                      const std::array<std::string_view, 10>& names) {
  const auto* const found = std::ranges::find_if(names, [&](std::string_view each) {
    return each.find('|' + lower_case(name) + '|') != std::string_view::npos;
  });
  if (found == names.end())
    image.fail(
        fmt::format("its values are of the type \"{}\". Save it with one number for each voxel.",
                    name.substr(0, 40)));
  return static_cast<VoxelType>(found - names.begin());
}

/// The values are in `name`, or else follow the header.
void locate_data(VoxelCollector& image, const fs::path& file, const ImageHeader& header,
                 const std::string& name, RawVolume& volume) {
  if (name.starts_with("LIST") ||
      (name.find('%') != std::string::npos && name.find(' ') != std::string::npos))
    image.fail(
        "its slices are in files of their own. Save it as one file with 3D Slicer or SimpleITK.");
  volume.data_file = name.empty() ? file : file.parent_path() / name;
  volume.data_start = name.empty() ? header.size() : 0;
}

}  // namespace

void add_metaimage(VoxelCollector& image, const fs::path& file) {
  const ImageHeader header(image, file, '=', "elementdatafile");
  const std::size_t axes = axes_of(image, header.number({"ndims"}, 0), "MetaImage");
  RawVolume volume{header.numbers({"dimsize"}, axes),
                   header.numbers({"elementspacing", "elementsize"}, axes),
                   header.numbers({"transformmatrix", "rotation", "orientation"}, axes * axes),
                   header.numbers({"offset", "origin", "position"}, axes)};
  const std::string data = header.text({"elementdatafile"});
  if (volume.counts.empty() || data.empty()) image.fail_damaged("MetaImage");
  if (const double channels = header.number({"elementnumberofchannels"}, 1); channels != 1)
    image.fail(
        fmt::format("each voxel has {} channels. Save the one that shows the solid.", channels));
  if (lower_case(header.text({"binarydata"})) == "false")
    image.fail("its values are text. Save it again with 3D Slicer or SimpleITK.");
  volume.type = type_called(
      image, header.text({"elementtype"}),
      {"|met_uchar|", "|met_char|", "|met_ushort|", "|met_short|", "|met_uint|met_ulong|",
       "|met_int|met_long|", "|met_float|", "|met_double|", "|met_ulong_long|", "|met_long_long|"});
  volume.is_big_endian = header.is_true({"binarydatabyteordermsb", "elementbyteordermsb"});
  volume.is_compressed = header.is_true({"compresseddata"});
  volume.skipped_bytes = header.number({"headersize"}, 0);
  locate_data(image, file, header, lower_case(data) == "local" ? "" : data, volume);
  add_volume(image, volume);
}

void add_nrrd(VoxelCollector& image, const fs::path& file) {
  const ImageHeader header(image, file, ':', "");
  const std::size_t axes = axes_of(image, header.number({"dimension"}, 0), "NRRD");
  const std::string kinds = lower_case(header.text({"kinds"}) + header.text({"spacedirections"}));
  if (std::ranges::any_of(std::array{"none", "color", "vector", "list"},
                          [&](const char* kind) { return kinds.find(kind) != std::string::npos; }))
    image.fail("one of its axes runs through channels. Save the one that shows the solid.");
  if (axes == 2 && std::ranges::count(header.text({"spacedirections"}), ',') == 4)
    image.fail(
        "it is a plane in 3-D space. Save it as a 2-D image, or with a third axis of one slice.");
  RawVolume volume{header.numbers({"sizes"}, axes), header.numbers({"spacings"}, axes),
                   header.numbers({"spacedirections"}, axes * axes),
                   header.numbers({"spaceorigin"}, axes)};
  if (volume.counts.empty()) image.fail_damaged("NRRD");
  const std::string units = header.text({"spaceunits", "units"});
  Words unit_names(units, "");
  for (int axis = 0; axis < static_cast<int>(axes); ++axis)
    volume.units[axis] = metres_in(trimmed(unit_names.next(), "\"")).value_or(volume.units[0]);
  if (volume.first_center.empty() && !volume.spacings.empty()) {
    volume.first_center = header.numbers({"axismins"}, axes);
    const bool are_edges = header.text({"centers", "centerings"}).find("node") == std::string::npos;
    for (std::size_t i = 0; i < volume.first_center.size() && are_edges; ++i)
      volume.first_center[i] += volume.spacings[i] / 2;
    if (!std::ranges::all_of(volume.first_center, [](double each) { return std::isfinite(each); }))
      volume.first_center.clear();
  }
  volume.type = type_called(
      image, header.text({"type"}),
      {"|uchar|unsigned char|uint8|uint8_t|", "|signed char|int8|int8_t|",
       "|ushort|unsigned short|unsigned short int|uint16|uint16_t|",
       "|short|short int|signed short|signed short int|int16|int16_t|",
       "|uint|unsigned int|uint32|uint32_t|", "|int|signed int|int32|int32_t|", "|float|",
       "|double|", "|ulonglong|unsigned long long|unsigned long long int|uint64|uint64_t|",
       "|longlong|long long|long long int|signed long long|signed long long int|int64|int64_t|"});
  const std::string encoding = lower_case(header.text({"encoding"}));
  volume.is_compressed = encoding == "gzip" || encoding == "gz";
  if ((!volume.is_compressed && encoding != "raw") || header.number({"lineskip"}, 0) != 0)
    image.fail(fmt::format(
        "its encoding is \"{}\", or it skips lines. Save it as raw or gzip, as 3D Slicer does.",
        encoding.substr(0, 20)));
  volume.is_big_endian = header.text({"endian"}) == "big";
  volume.skipped_bytes = header.number({"byteskip"}, 0);
  locate_data(image, file, header, header.text({"datafile"}), volume);
  add_volume(image, volume);
}

}  // namespace millrace::detail
