// Reads a file's bytes in order, and inflates them if they are compressed.
#pragma once

#include <filesystem>
#include <fstream>
#include <memory>
#include <millrace/core/portable.hpp>
#include <span>
#include <vector>

struct z_stream_s;

namespace millrace::detail {

class ByteReader {
 public:
  /// Compressed data are in the format of gzip or of zlib. Throws InputError.
  ByteReader(const std::filesystem::path& file, Index offset, bool is_compressed);

  /// Fills `bytes`, and returns their number, which is less only at the end of the data. Throws
  /// InputError if compressed data are damaged or cut short.
  std::size_t read(std::span<char> bytes);

 private:
  std::string name_;
  std::ifstream stream_;
  std::shared_ptr<z_stream_s> inflater_;
  std::vector<char> input_;
  bool has_ended_ = false;
};

}  // namespace millrace::detail
