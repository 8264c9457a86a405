#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/simulation/vessel_listing.hpp>

namespace millrace::app {
namespace {

/// A plain decimal, with no more digits than `precision` needs.
std::string rounded_to(double value, double precision) {
  const int decimals = std::max(static_cast<int>(std::ceil(-std::log10(precision))), 0);
  const double unit = std::pow(10.0, decimals);
  return fmt::format("{:.12g}", std::round(value * unit) / unit + 0.0);
}

std::string vector_text(const Vec3& vector, double precision) {
  return fmt::format("[{}, {}, {}]", rounded_to(vector[0], precision),
                     rounded_to(vector[1], precision), rounded_to(vector[2], precision));
}

}  // namespace

std::string list_vessel_ends(const std::string& body, const Mesh& mesh, const Shape& shape,
                             const Grid& grid) {
  if (grid.dimensions() != 3) return "";
  constexpr int most = 200;
  const double spacing = grid.spacing();
  std::string tables;
  int count = 0;
  for (const VesselEnd& end : vessel_ends(mesh, shape, spacing)) {
    // The disc lies just inside, and reaches well into the wall, so that it seals the vessel.
    const Vec3 center = end.center + (end.unevenness + spacing / 4) * end.normal;
    if (!grid.contains(center) || count == most) continue;
    tables += fmt::format(
        "\n[[opening]]  # area {:.4g}\nname = \"{}_end_{}\"\ncenter = {}\nnormal = {}\nradius = "
        "{}\n"
        "type = \"pressure\"\n",
        end.area, body.substr(0, 50), ++count, vector_text(center, spacing / 50),
        vector_text(end.normal, 1e-4),
        rounded_to(1.05 * end.radius + 1.5 * end.unevenness + spacing, spacing / 50));
  }
  if (count == 0) return "";
  return fmt::format(
      "\n# The ends of {}, largest first. Give an inlet type = \"velocity\" and a flow_rate.\n{}",
      body, tables);
}

}  // namespace millrace::app
