// Reads results back with VTK's own readers.
#pragma once

#include <filesystem>
#include <map>
#include <millrace/math/vec.hpp>
#include <string>
#include <vector>

namespace millrace::test {

struct ImageFile {
  std::vector<Vec3> points;
  std::map<std::string, std::vector<Vec3>> arrays;  ///< up to three components of each
  double time = 0;
};

ImageFile read_image(const std::filesystem::path& file);

struct SurfaceFile {
  double area = 0;                                    ///< or length
  std::map<std::string, std::vector<double>> arrays;  ///< on facets or points; components fastest
  std::vector<Vec3> points;
};
SurfaceFile read_surface(const std::filesystem::path& file);

struct SeriesEntry {
  double time;
  std::filesystem::path file;
};
std::vector<SeriesEntry> read_series(const std::filesystem::path& pvd);

struct Picture {
  int width;
  int height;
  std::vector<Vec3> pixels;  ///< from the bottom left
};
Picture read_png(const std::filesystem::path& file);

}  // namespace millrace::test
