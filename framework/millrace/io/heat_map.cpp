#include <fmt/format.h>
#include <vtkErrorCode.h>
#include <vtkFreeTypeTools.h>
#include <vtkImageData.h>
#include <vtkPNGWriter.h>
#include <vtkStdString.h>
#include <vtkTextProperty.h>
#include <vtkUnsignedCharArray.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <millrace/io/files.hpp>
#include <millrace/io/heat_map.hpp>
#include <millrace/io/vtk_quiet.hpp>
#include <millrace/math/vec.hpp>

namespace millrace {
namespace {

using Colour = Vec3;  // red, green and blue, from 0 to 255
constexpr Colour white{255, 255, 255};
constexpr Colour grey{170, 170, 170};

/// From 0 to 1. Lightness rises all the way, so the order survives grey print and colour blindness.
Colour colour_at(double fraction) {
  constexpr std::array<Colour, 6> stops{{{14, 16, 58},
                                         {38, 70, 148},
                                         {28, 130, 168},
                                         {66, 182, 146},
                                         {182, 216, 96},
                                         {255, 246, 176}}};
  const double place = std::clamp(fraction, 0.0, 1.0) * (stops.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(place), stops.size() - 2);
  return stops[below] + (place - static_cast<double>(below)) * (stops[below + 1] - stops[below]);
}

/// Pixels count from the bottom left.
class Canvas {
 public:
  Canvas(int width, int height) : width_(width), height_(height) {
    image_->SetDimensions(width, height, 1);
    image_->AllocateScalars(VTK_UNSIGNED_CHAR, 3);
    paint(0, 0, width, height, [](double, double) { return white; });
  }

  /// Fills a rectangle with colour(u, v), where u and v run from 0 to 1 across it.
  template <class Function>
  void paint(int left, int bottom, int width, int height, const Function& colour) {
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        const Colour value = colour((x + 0.5) / width, (y + 0.5) / height);
        for (int i = 0; i < 3; ++i)
          pixel(left + x, bottom + y)[i] = static_cast<unsigned char>(value[i]);
      }
    }
  }

  /// Black text, centred on `y`. `anchor` is the fraction of it that lies left of `x`.
  void write(const std::string& text, int x, int y, double anchor, int size = 14) {
    const vtkNew<vtkTextProperty> style;
    style->SetFontSize(size);
    style->SetColor(0, 0, 0);
    const vtkNew<vtkImageData> glyphs;
    int extent[2]{};
    vtkFreeTypeTools::GetInstance()->RenderString(style, vtkStdString(text), 72, glyphs, extent);
    const auto* const rgba = static_cast<unsigned char*>(glyphs->GetScalarPointer());
    const int left = x - static_cast<int>(anchor * extent[0]);
    const int bottom = y - extent[1] / 2;
    for (int v = std::max(0, -bottom); v < std::min(extent[1], height_ - bottom); ++v) {
      for (int u = std::max(0, -left); u < std::min(extent[0], width_ - left); ++u) {
        const int cover = rgba[4 * (Index{v} * glyphs->GetDimensions()[0] + u) + 3];
        unsigned char* const target = pixel(left + u, bottom + v);
        for (int i = 0; i < 3; ++i)
          target[i] = static_cast<unsigned char>(target[i] * (255 - cover) / 255);
      }
    }
  }

  /// In memory, because VTK's own writing does not notice every failure of the disk.
  std::string to_png() const {
    const vtkNew<vtkPNGWriter> writer;
    writer->SetInputData(image_);
    writer->WriteToMemoryOn();
    writer->Write();
    vtkUnsignedCharArray& bytes = *writer->GetResult();
    return {bytes.GetPointer(0), bytes.GetPointer(0) + bytes.GetNumberOfValues()};
  }

 private:
  unsigned char* pixel(int x, int y) {
    return static_cast<unsigned char*>(image_->GetScalarPointer(x, y, 0));
  }

  int width_;
  int height_;
  vtkNew<vtkImageData> image_;
};

std::pair<double, double> finite_range(const std::vector<double>& values) {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    low = std::min(low, value);
    high = std::max(high, value);
  }
  if (low > high) return {0, 1};
  // A uniform plane would otherwise show its round-off in full colour.
  const double least_width = 2e-2 * std::max(std::abs(low), std::abs(high));
  return {low, std::max(high, low + (least_width > 0 ? least_width : 1))};
}

}  // namespace

void write_png(const std::filesystem::path& file, const HeatMap& map) {
  const detail::QuietVtk quiet;
  const auto& [across, up] = map.axes;
  // True to scale, unless that would leave a sliver.
  const double scale = std::min(1000.0 / across.cells, 640.0 / up.cells);
  const int width = std::max(static_cast<int>(scale * across.cells), 160);
  const int height = std::max(static_cast<int>(scale * up.cells), 120);
  constexpr int left = 80;
  constexpr int bottom = 40;
  constexpr int bar_width = 20;
  const int bar_left = left + width + 20;
  Canvas canvas(std::max(bar_left + bar_width + 90, 520), bottom + height + 50);

  const auto [low, high] = finite_range(map.values);
  canvas.paint(left, bottom, width, height, [&, low = low, high = high](double u, double v) {
    const int columns = map.axes[0].cells;
    const double value = map.values[static_cast<Index>(v * map.axes[1].cells) * columns +
                                    static_cast<Index>(u * columns)];
    return std::isfinite(value) ? colour_at((value - low) / (high - low)) : grey;
  });
  canvas.paint(bar_left, bottom, bar_width, height, [](double, double v) { return colour_at(v); });

  const auto label = [](double value) { return fmt::format("{:.3g}", value); };
  constexpr int intervals = 4;
  for (int tick = 0; tick <= intervals; ++tick) {
    const int y = bottom + (height - 1) * tick / intervals;
    canvas.paint(bar_left + bar_width, y, 4, 1, [](double, double) { return Colour{}; });
    canvas.write(label(low + (high - low) * tick / intervals), bar_left + bar_width + 8, y, 0);
  }
  canvas.write(map.title, left, bottom + height + 26, 0, 18);
  canvas.write(label(across.from), left, bottom - 16, 0);
  canvas.write(across.name, left + width / 2, bottom - 16, 0.5);
  canvas.write(label(across.to), left + width, bottom - 16, 1);
  canvas.write(label(up.from), left - 8, bottom + 6, 1);
  canvas.write(up.name, left - 8, bottom + height / 2, 1);
  canvas.write(label(up.to), left - 8, bottom + height - 6, 1);
  write_text_file(file, canvas.to_png());
}

}  // namespace millrace
