#include <fmt/format.h>

#include <algorithm>
#include <millrace/core/text.hpp>
#include <millrace/geometry/images/tiff_description.hpp>
#include <millrace/geometry/images/voxel_collector.hpp>

namespace millrace::detail {
namespace {

/// The text after `key`, up to any of `ends`. Empty if there is no such key.
std::string_view text_after(std::string_view text, const std::string& key, std::string_view ends) {
  const std::size_t place = text.find(key);
  if (place == std::string_view::npos) return "";
  text.remove_prefix(place + key.size());
  return text.substr(0, text.find_first_of(ends));
}

/// Programs often label a plain stack's pages as channels or times. So those count only beside
/// slices, or as the few channels that a real picture has.
std::string axis_besides_z(double slices, double channels, double times) {
  if (channels > 1 && (slices > 1 || times > 1 || channels <= 4))
    return fmt::format("{} channels", channels);
  return times > 1 && slices > 1 ? fmt::format("{} times", times) : "";
}

}  // namespace

TiffDescription::TiffDescription(std::string_view text, int samples_per_pixel) {
  if (text.starts_with("ImageJ")) {
    const auto entry = [&](const std::string& key) {
      return text_after(text, "\n" + key + "=", "\r\n");
    };
    const auto number = [&](const char* key) { return number_in(entry(key)).value_or(0); };
    pages = number("images");
    other_axis = axis_besides_z(number("slices"), number("channels"), number("frames"));
    unit_in_metres = metres_in(entry("unit"));
    edges[2] = std::abs(number("spacing"));
    const auto in_unit = [&](const char* key) {
      const std::optional<double> own = metres_in(entry(key));
      return own && unit_in_metres ? *own / *unit_in_metres : 1;
    };
    y_unit = in_unit("yunit");
    edges[2] *= in_unit("zunit");
    // ImageJ leaves out a spacing of 1, which is also what it has if nobody set one.
    if (edges[2] == 0 && pages > 1) unit_in_metres.reset();
  } else if (text.find("<OME") != std::string_view::npos) {
    const auto entry = [&](const std::string& key) {
      return text_after(text, " " + key + "=\"", "\"");
    };
    const auto number = [&](const std::string& key) { return number_in(entry(key)).value_or(0); };
    other_axis = axis_besides_z(number("SizeZ"), number("SizeC") / std::max(samples_per_pixel, 1),
                                number("SizeT"));
    if (text.find("<Pixels ") != text.rfind("<Pixels ")) other_axis = "several series";
    bool has_known_units = true;
    for (int axis = 0; axis < 3; ++axis) {
      const std::string key = std::string("PhysicalSize") + "XYZ"[axis];
      const std::string_view unit = entry(key + "Unit");
      has_known_units &= unit.empty() || metres_in(unit);
      edges[axis] = number(key) * metres_in(unit).value_or(1e-6);
    }
    if (edges[0] > 0 && has_known_units) unit_in_metres = 1;
  } else if (std::string_view shape = text_after(text, "\"shape\": [", "]"); !shape.empty()) {
    std::vector<double> counts;
    for (; !shape.empty(); shape.remove_prefix(std::min(shape.find(','), shape.size() - 1) + 1)) {
      const double count = number_in(trimmed(shape.substr(0, shape.find(',')))).value_or(1);
      if (count > 1) counts.push_back(count);
    }
    if (counts.size() > (samples_per_pixel > 1 ? 4 : 3)) other_axis = "a fourth axis";
    if (samples_per_pixel == 1 && counts.size() == 3 &&
        text_after(text, "\"axes\": \"", "\"") == "CYX")
      other_axis = fmt::format("{} channels", counts[0]);
    if (text.find("\"truncated\": true") != std::string_view::npos && !counts.empty())
      pages = counts[0];
  }
}

}  // namespace millrace::detail
