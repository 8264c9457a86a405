// An array of numbers in a file, of which a block can be read. Each format has a source of its own.
#pragma once

#include <filesystem>
#include <memory>
#include <millrace/core/portable.hpp>
#include <string>
#include <vector>

namespace millrace::detail {

/// An entry for each of an array's axes, the slowest first.
using Extents = std::vector<Index>;

struct ArrayBlock {
  Extents start;
  Extents counts;

  Index size() const;
  /// Calls visit(offset) for each value, with the last axis fastest. The offset is its index times
  /// `strides`.
  template <class Visitor>
  void for_offsets(const Extents& strides, const Visitor& visit, std::size_t axis = 0,
                   Index base = 0) const {
    if (axis == start.size()) return visit(base);
    for (Index i = start[axis]; i < start[axis] + counts[axis]; ++i)
      for_offsets(strides, visit, axis + 1, base + i * strides[axis]);
  }
};

/// The methods throw InputError with the cause alone. The caller adds the file and the shapes.
class ArrayFile {
 public:
  ArrayFile() = default;
  virtual ~ArrayFile() = default;
  ArrayFile(const ArrayFile&) = delete;
  ArrayFile& operator=(const ArrayFile&) = delete;

  /// Says that all later blocks lie within this one.
  virtual void select(const ArrayBlock& /*block*/) {}
  virtual std::vector<double> read(const ArrayBlock& block) const = 0;

  Extents shape;
  bool pads_vectors = false;  ///< whether the format gives a 2-D vector three components
  std::string problem;        ///< why an array of known shape cannot be read; empty if it can
};

std::unique_ptr<ArrayFile> open_npy(const std::filesystem::path& file);
std::unique_ptr<ArrayFile> open_hdf5_array(const std::filesystem::path& file,
                                           const std::string& dataset);
std::unique_ptr<ArrayFile> open_vti_array(const std::filesystem::path& file,
                                          const std::string& name);

/// `wanted` if it is among `names`, or the only name if `wanted` is empty.
std::string choose_array(const std::string& wanted, const std::vector<std::string>& names);

}  // namespace millrace::detail
