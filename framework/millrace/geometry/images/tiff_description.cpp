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
    if (const auto own = metres_in(entry("zunit")); own && unit_in_metres)
      edges[2] *= *own / *unit_in_metres;
  } else if (text.find("<OME") != std::string_view::npos) {
    const auto entry = [&](const std::string& key) {
      return text_after(text, " " + key + "=\"", "\"");
    };
    const auto number = [&](const std::string& key) { return number_in(entry(key)).value_or(0); };
    other_axis = axis_besides_z(number("SizeZ"), number("SizeC") / std::max(samples_per_pixel, 1),
                                number("SizeT"));
    for (int axis = 0; axis < 3; ++axis) {
      const std::string key = std::string("PhysicalSize") + "XYZ"[axis];
      edges[axis] = number(key) * metres_in(entry(key + "Unit")).value_or(1e-6);
    }
    if (edges[0] > 0) unit_in_metres = 1;
  } else if (std::string_view shape = text_after(text, "\"shape\": [", "]"); !shape.empty()) {
    std::vector<double> counts;
    for (; !shape.empty(); shape.remove_prefix(std::min(shape.find(','), shape.size() - 1) + 1)) {
      const double count = number_in(trimmed(shape.substr(0, shape.find(',')))).value_or(1);
      if (count > 1) counts.push_back(count);
    }
    if (counts.size() > (samples_per_pixel > 1 ? 4 : 3)) other_axis = "a fourth axis";
    if (text.find("\"truncated\": true") != std::string_view::npos && !counts.empty())
      pages = counts[0];
  }
}

}  // namespace millrace::detail
