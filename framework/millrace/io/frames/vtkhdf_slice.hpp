// A slice in a VTKHDF file. No layout of an image that is flat along x, or along y but not z, suits
// the readers of both VTK 9.7 and earlier versions. So such points become an unstructured grid of
// quadrilaterals or lines. It includes HDF5, so public headers must not include it.
#pragma once

#include <millrace/io/frames/vtkhdf_file.hpp>
#include <millrace/io/hdf5.hpp>

namespace millrace::detail {

bool needs_slice_mesh(const Box& points);
/// Writes the mesh, which all frames share. Returns where its arrays lie in the file.
std::vector<ByteRange> write_slice_mesh(hid_t file, const FrameLayout& layout,
                                        const std::vector<std::string>& array_names);
bool has_slice_mesh(hid_t file);
/// Says where the frame with this number begins in the mesh and in the arrays.
void add_slice_step(hid_t file, const FrameLayout& layout, Index number);

}  // namespace millrace::detail
