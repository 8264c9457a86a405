// The structure of a VTKHDF 2.0 file that holds an image over time, as docs.vtk.org specifies it.
// HDF5 only lays the file out; the values are written straight to their places in it.
#pragma once

#include <millrace/io/frames/frame_writer.hpp>

namespace millrace::detail {

/// How one array of a frame is cut into HDF5's chunks, each of which must stay under 4 GiB.
struct FrameChunks {
  FrameChunks(const Box& points, const ImageArray& array);

  /// Writes the values of `slab`. `addresses` holds the frame's place in each chunk.
  void write(const OpenFile& file, const Index* addresses, const Box& slab,
             std::string_view values) const;

  /// The space that a frame takes in each chunk.
  Index frame_bytes() const { return boxes.front().size() * point_bytes; }

  std::vector<Box> boxes;  ///< the first is the largest
  Index point_bytes;
  /// The frames that share a chunk in a new file. HDF5 1.10 goes through all chunks to find the
  /// address of one, which would take longer than writing a small frame.
  Index shared_by;
};

/// An offset and a count of bytes.
using ByteRange = Vec<Index, 2>;

struct FramePlaces {
  std::vector<Index> addresses;       ///< where the frame begins, in each chunk of each array
  std::vector<ByteRange> new_chunks;  ///< the chunks that hold no earlier frame, and a slice's mesh
};

/// Allocates space for the frame with this number; frame 0 also creates the file.
/// Throws ResourceError.
FramePlaces add_vtkhdf_frame(const std::filesystem::path& file, const FrameLayout& layout,
                             Index number, double time);
/// Sets how many frames readers see. Call it after each frame, skipping no count.
void set_vtkhdf_frame_count(const std::filesystem::path& file, const FrameLayout& layout,
                            Index count);

}  // namespace millrace::detail
