#include <zlib.h>

#include <millrace/core/error.hpp>
#include <millrace/io/byte_reader.hpp>
#include <millrace/io/files.hpp>

namespace millrace::detail {

ByteReader::ByteReader(const std::filesystem::path& file, Index offset, bool is_compressed)
    : name_(file.string()), stream_(file, std::ios::binary) {
  size_of_file(file);  // throws if the file is missing or empty
  if (!stream_.seekg(offset)) throw InputError("cannot read " + name_ + ".");
  if (!is_compressed) return;
  input_.resize(1 << 16);
  inflater_.reset(new z_stream{}, [](z_stream* own) {
    inflateEnd(own);
    delete own;
  });
  constexpr int either_header = 32;
  if (inflateInit2(inflater_.get(), MAX_WBITS + either_header) != Z_OK) throw std::bad_alloc();
}

std::size_t ByteReader::read(std::span<char> bytes) {
  if (!inflater_) return stream_.read(bytes.data(), std::ssize(bytes)).gcount();
  z_stream& zlib = *inflater_;
  const auto has_input = [&] {
    if (zlib.avail_in == 0) {
      zlib.avail_in = stream_.read(input_.data(), std::ssize(input_)).gcount();
      zlib.next_in = reinterpret_cast<Bytef*>(input_.data());
    }
    return zlib.avail_in > 0;
  };
  zlib.next_out = reinterpret_cast<Bytef*>(bytes.data());
  zlib.avail_out = bytes.size();
  while (zlib.avail_out > 0 && !has_ended_) {
    has_input();
    const int status = inflate(&zlib, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END)
      throw InputError(name_ +
                       " is cut short or damaged: its data cannot be unpacked. Copy it again.");
    // A gzip file may have several members, one after the other.
    constexpr Bytef gzip_mark = 0x1F;
    if (status == Z_STREAM_END)
      has_ended_ = !has_input() || *zlib.next_in != gzip_mark || inflateReset(&zlib) != Z_OK;
  }
  return bytes.size() - zlib.avail_out;
}

}  // namespace millrace::detail
