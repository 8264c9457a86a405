#include <vtkCellType.h>

#include <millrace/io/frames/vtkhdf_slice.hpp>

namespace millrace::detail {
namespace {

constexpr const char* zero_offsets = "VTKHDF/Steps/PartOffsets";
constexpr const char* part_counts = "VTKHDF/Steps/NumberOfParts";
constexpr const char* value_offsets = "FirstPointOfFrame";

/// The corners of a cell, in the order of VTK's quadrilateral, line or vertex.
std::vector<Cell> corners_of_cell(const Box& points) {
  std::vector<Cell> corners{Cell{}};
  for (int axis = 0; axis < 3; ++axis) {
    if (points.extent(axis) == 1) continue;
    for (Index i = std::ssize(corners) - 1; i >= 0; --i) {
      Cell corner = corners[i];
      corner[axis] = 1;
      corners.push_back(corner);
    }
  }
  return corners;
}

void add_second_name(hid_t file, const char* path, const std::string& name) {
  const hdf5::Handle links(H5Pcreate(H5P_LINK_CREATE));
  hdf5::checked(H5Pset_create_intermediate_group(links, 1));
  hdf5::checked(
      H5Lcreate_hard(file, path, file, ("VTKHDF/Steps/" + name).c_str(), links, H5P_DEFAULT));
}

}  // namespace

bool needs_slice_mesh(const Box& points) {
  return points.extent(0) == 1 || (points.extent(1) == 1 && points.extent(2) > 1);
}

bool has_slice_mesh(hid_t file) { return hdf5::exists(file, "VTKHDF/Points"); }

std::vector<ByteRange> write_slice_mesh(hid_t file, const FrameLayout& layout,
                                        const std::vector<std::string>& array_names) {
  std::vector<ByteRange> ranges;
  const auto write = [&]<class T>(const std::string& name, const std::vector<T>& values,
                                  hsize_t components = 1) {
    hdf5::Shape shape{values.size() / components};
    if (components > 1) shape.push_back(components);
    const hdf5::Handle type = hdf5::type_of(value_type_of<T>());
    hdf5::Handle dataset = hdf5::create_dataset(file, "VTKHDF/" + name, type, shape);
    hdf5::write_block(dataset, type, hdf5::Shape(shape.size()), shape, values.data());
    ranges.push_back({static_cast<Index>(H5Dget_offset(dataset)),
                      static_cast<Index>(values.size() * sizeof(T))});
    dataset.close();
  };
  const Box& points = layout.picked.points;
  std::vector<double> positions;
  for (Index i = 0; i < points.size(); ++i) {
    const Vec3 position = layout.origin + layout.spacing * convert<double, 3>(points.cell_at(i));
    positions.insert(positions.end(), position.entries, position.entries + 3);
  }
  write("Points", positions, 3);

  const std::vector<Cell> corners = corners_of_cell(points);
  const Box cells{{}, points.upper - corners[corners.size() / 2]};
  std::vector<Index> connectivity;
  std::vector<Index> offsets{0};
  for (Index i = 0; i < cells.size(); ++i) {
    for (const Cell& corner : corners)
      connectivity.push_back(points.number_of(cells.cell_at(i) + corner));
    offsets.push_back(std::ssize(connectivity));
  }
  const VTKCellType type =
      corners.size() == 4 ? VTK_QUAD : (corners.size() == 2 ? VTK_LINE : VTK_VERTEX);
  write("Connectivity", connectivity);
  write("Offsets", offsets);
  write("Types", std::vector<unsigned char>(cells.size(), type));
  write("NumberOfPoints", std::vector{points.size()});
  write("NumberOfCells", std::vector{cells.size()});
  write("NumberOfConnectivityIds", std::vector{offsets.back()});

  for (const char* const path : {zero_offsets, part_counts, value_offsets})
    hdf5::create_dataset(file, path, H5T_STD_I64LE, {0}, {64}).close();
  for (const char* const name : {"PointOffsets", "CellOffsets", "ConnectivityIdOffsets"})
    add_second_name(file, zero_offsets, name);
  for (const std::string& name : array_names)
    add_second_name(file, value_offsets, "PointDataOffsets/" + name);
  return ranges;
}

void add_slice_step(hid_t file, const FrameLayout& layout, Index number) {
  const auto set = [&](const char* path, Index value) {
    hdf5::set_last_value(file, path, number, H5T_STD_I64LE, &value);
  };
  set(zero_offsets, 0);
  set(part_counts, 1);
  set(value_offsets, number * layout.picked.points.size());
}

}  // namespace millrace::detail
