#include <millrace/io/csv.hpp>
#include <millrace/io/files.hpp>
#include <millrace/io/frames/vtk_image.hpp>
#include <millrace/io/plot/heat_map.hpp>

#include "support/testing.hpp"
#include "support/vtk_reading.hpp"

namespace millrace::test {
namespace {

/// Each cell's value is its own position.
ImageSource positions_of(const Grid& grid, Index slab_cells, Index& largest_read) {
  const auto read = [&](const Box& box) {
    largest_read = std::max(largest_read, box.size());
    std::vector<double> values;
    for (Index i = 0; i < box.size(); ++i) {
      for (const double coordinate : grid.position(box.cell_at(i)).entries)
        values.push_back(coordinate);
    }
    return std::vector<std::vector<double>>{values};
  };
  return {{{"position", 3, StoredAs::float64}}, read, slab_cells};
}

TEST(VtkImage, ReadsBackAtTheRightCoordinatesHoweverItIsCutIntoSlabs) {
  const ScratchFolder folder;
  for (const Grid& grid : {Grid({7, 5, 11}, Periodic::none, 0.1, {-1.0 / 3, 1000.5, 2}),
                           Grid({7, 23}, Periodic::none, 3e-7, {1e-5, 0, 0})}) {
    for (const Index slab_cells : {1, 70, 1000}) {
      Index largest_read = 0;
      write_vtk_image(folder / "test.vti", grid, positions_of(grid, slab_cells, largest_read),
                      0.1 + 0.2);
      const ImageFile image = read_image(folder / "test.vti");
      ASSERT_EQ(std::ssize(image.points), grid.box().size());
      for (std::size_t i = 0; i < image.points.size(); ++i) {
        ASSERT_LT(norm(image.points[i] - image.arrays.at("position")[i]), 1e-11 * grid.spacing())
            << slab_cells;
      }
      EXPECT_EQ(image.time, 0.1 + 0.2);
      EXPECT_LE(largest_read, slab_cells + 70);
    }
  }
}

TEST(VtkImage, ABoxAndAStridePickCellsAtTheirOwnCoordinates) {
  const ScratchFolder folder;
  const Grid grid({9, 8, 11}, Periodic::none, 0.5, {-1, 3, 2});
  Index largest_read = 0;
  ImageSource source = positions_of(grid, 100, largest_read);
  source.arrays[0].name = "a \"<name>\" & more";
  source.box = Box{{1, 2, 3}, {9, 3, 10}};
  source.stride = 3;
  write_vtk_image(folder / "test.vti", grid, source);
  const ImageFile image = read_image(folder / "test.vti");
  ASSERT_EQ(image.points.size(), 3U * 3);
  EXPECT_EQ(image.points.back(), grid.position({7, 2, 9}));
  EXPECT_EQ(image.arrays.at(source.arrays[0].name), image.points);
  source.box->upper[2] = 12;
  EXPECT_THAT(error_of([&] { write_vtk_image(folder / "test.vti", grid, source); }),
              HasSubstr("lies within"));
}

TEST(VtkSeries, AQueuedFrameIsPublishedOnlyWhenItIsWhole) {
  const ScratchFolder folder;
  const Grid grid({9, 8, 11});
  Index largest_read = 0;
  VtkSeries series(folder / "test.pvd", {.queue_bytes = 1});
  series.write(grid, positions_of(grid, 100, largest_read), 5, 0.5);
  EXPECT_FALSE(std::filesystem::exists(series.frame_file(5)));
  series.write(grid, positions_of(grid, 100, largest_read), 6, 0.6);
  EXPECT_EQ(read_series(folder / "test.pvd").size(), 1U);
  while (!std::filesystem::exists(series.frame_file(6))) series.poll();
  const ImageFile image = read_image(read_series(folder / "test.pvd").at(1).file);
  EXPECT_EQ(image.arrays.at("position"), image.points);
}

TEST(VtkSeries, ALongIndexIsCompleteAfterEachFrameAndDropsFramesThatAreGone) {
  const ScratchFolder folder;
  const Grid grid({2, 2});
  Index largest_read = 0;
  VtkSeries series(folder / "test.pvd");
  for (int step = 0; step < 100; ++step) {
    if (step == 85) std::filesystem::remove(series.frame_file(0));
    if (step == 90) std::filesystem::remove(folder / "test.pvd");
    series.write(grid, positions_of(grid, 100, largest_read), step, step);
    const auto listed = read_series(folder / "test.pvd");
    ASSERT_EQ(std::ssize(listed), step < 85 ? step + 1 : step);
    ASSERT_EQ(listed.back().file, series.frame_file(step));
  }
}

TEST(VtkImage, AFailedWriteLeavesTheOldFile) {
  const ScratchFolder folder;
  write_text_file(folder / "test.vti", "old");
  const ImageSource failing{{{"a"}}, [](const Box&) -> std::vector<std::vector<double>> {
                              throw ResourceError("the device failed");
                            }};
  EXPECT_EQ(
      error_of<ResourceError>([&] { write_vtk_image(folder / "test.vti", Grid({2, 2}), failing); }),
      "the device failed");
  EXPECT_EQ(read_text_file(folder / "test.vti"), "old");
  EXPECT_FALSE(std::filesystem::exists(temporary_name(folder / "test.vti")));
  EXPECT_THAT(error_of<ResourceError>([&] { write_text_file(folder / "absent/file", ""); }),
              HasSubstr("absent/file"));
}

TEST(HeatMap, DrawsValuesTheRightWayUpAndSolidsGrey) {
  const ScratchFolder folder;
  write_png(folder / "test.png", {"test", {{{"x", 2, 0, 1}, {"y", 2, 0, 1}}}, {0, 0.5, 1, NAN}});
  const Picture picture = read_png(folder / "test.png");
  const auto pixel = [&](double u, double v) {
    return picture.pixels[static_cast<int>(v * picture.height) * picture.width +
                          static_cast<int>(u * picture.width)];
  };
  EXPECT_LT(norm(pixel(0.3, 0.3)), norm(pixel(0.6, 0.3)));
  EXPECT_LT(norm(pixel(0.6, 0.3)), norm(pixel(0.3, 0.7)));
  EXPECT_EQ(pixel(0.6, 0.7), (Vec3{170, 170, 170}));
}

TEST(HeatMap, LettersThatTheFontLacksLeaveAMark) {
  const ScratchFolder folder;
  const auto titled = [&](const std::string& title) {
    write_png(folder / "test.png", {title, {{{"x", 2, 0, 1}, {"y", 1, 0, 1}}}, {0, 1}});
    return read_png(folder / "test.png").pixels;
  };
  EXPECT_TRUE(titled("D\u00FCse \u6D41") == titled("D?se ?"));
  EXPECT_FALSE(titled("D?se ?") == titled("Dse"));
}

TEST(Csv, NumbersReadBackExactly) {
  EXPECT_EQ(csv_row(std::vector{0.1 + 0.2, 1e-300, 12.0}), "0.30000000000000004,1e-300,12\n");
}

}  // namespace
}  // namespace millrace::test
