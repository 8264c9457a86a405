// Small plots of several quantities against one other, as a PNG picture. Needs no display.
#pragma once

#include <filesystem>
#include <limits>
#include <string>
#include <vector>

namespace millrace {

struct LinePlots {
  struct Series {
    std::string name;
    std::vector<double> values;
  };
  static constexpr std::size_t most_panels = 18;

  std::string title;
  Series across;  ///< the horizontal axis; its values increase
  /// Each panel has one value per entry of `across`, or NaN for a gap. Panels beyond `most_panels`
  /// are not drawn, and the title says how many.
  std::vector<Series> panels;
  double averaged_from =
      std::numeric_limits<double>::infinity();  ///< the plots are shaded from here

  /// If there are any, the rows are those of one curve after the other, and each is marked.
  struct Curve {
    std::string name;
    std::size_t count;
  };
  std::vector<Curve> curves;
  std::vector<std::string> category_names;  ///< replace the ticks at 0, 1, 2 and so on
};

/// Each panel is scaled to the later part of its series, since the start would flatten the rest.
void write_png(const std::filesystem::path& file, const LinePlots& plots);

}  // namespace millrace
