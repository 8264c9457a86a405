// NumPy's .npy format, versions 1 to 3, as numpy.lib.format describes it.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <map>
#include <millrace/core/error.hpp>
#include <millrace/core/text.hpp>
#include <millrace/io/arrays/array_file.hpp>
#include <millrace/io/files.hpp>
#include <millrace/math/half.hpp>

namespace millrace::detail {
namespace {

template <class Number>
double decode_npy(const char* bytes, bool is_big_endian) {
  std::array<char, sizeof(Number)> copy{};
  std::copy_n(bytes, copy.size(), copy.begin());
  if (is_big_endian) std::ranges::reverse(copy);
  return static_cast<double>(std::bit_cast<Number>(copy));
}

double decode_npy_half(const char* bytes, bool is_big_endian) {
  return decode_binary16(
      static_cast<std::uint16_t>(decode_npy<std::uint16_t>(bytes, is_big_endian)));
}

using NpyDecoder = double (*)(const char*, bool);
const std::map<std::string_view, NpyDecoder> npy_decoders{
    {"f4", decode_npy<float>},         {"f8", decode_npy<double>},
    {"b1", decode_npy<std::uint8_t>},  {"i1", decode_npy<std::int8_t>},
    {"i2", decode_npy<std::int16_t>},  {"i4", decode_npy<std::int32_t>},
    {"i8", decode_npy<std::int64_t>},  {"u1", decode_npy<std::uint8_t>},
    {"u2", decode_npy<std::uint16_t>}, {"u4", decode_npy<std::uint32_t>},
    {"u8", decode_npy<std::uint64_t>}, {"f2", decode_npy_half}};

/// The file is mapped, so only the pages of the blocks that are asked for are read.
class NpyFile final : public ArrayFile {
 public:
  explicit NpyFile(const std::filesystem::path& file) {
    const std::size_t size = size_of_file(file);
    const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
    void* const first =
        descriptor < 0 ? MAP_FAILED : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    const int error = errno;
    if (descriptor >= 0) close(descriptor);
    if (first == MAP_FAILED)
      throw InputError(fmt::format("it cannot be read: {}.", std::strerror(error)));
    mapping_.reset(first, [size](void* own) { munmap(own, size); });
    read_header({static_cast<const char*>(first), size});
  }

  std::vector<double> read(const ArrayBlock& block) const override {
    std::vector<double> values;
    values.reserve(block.size());
    block.for_offsets(
        strides_, [&](Index offset) { values.push_back(decode_(&data_[offset], is_big_endian_)); });
    return values;
  }

 private:
  /// The text after a key's colon.
  static std::string_view entry_of(std::string_view header, std::string_view key) {
    const std::size_t colon = header.find(':', header.find(key));
    if (colon == std::string_view::npos)
      throw InputError(fmt::format("its header has no {}. Save it again.", key));
    return trimmed(header.substr(colon + 1));
  }

  void read_shape(std::string_view tuple) {
    for (tuple = trimmed(tuple.substr(0, tuple.find(')')), " (,"); !tuple.empty();) {
      const std::size_t end = std::min(tuple.find(','), tuple.size());
      const double extent = number_in(trimmed(tuple.substr(0, end), " L")).value_or(-1);
      if (extent < 0 || extent > 0x1p40 || shape.size() == 32)
        throw InputError("its header has no valid shape. Save it again.");
      shape.push_back(static_cast<Index>(extent));
      tuple = trimmed(tuple.substr(end), " ,");
    }
  }

  void read_header(std::string_view bytes) {
    if (bytes.starts_with("PK"))
      throw InputError("it is an .npz archive. Save the one array with numpy.save.");
    if (!bytes.starts_with("\x93NUMPY") || bytes.size() < 12)
      throw InputError("it is no .npy file. Save it with numpy.save.");
    const std::size_t first = bytes[6] == 1 ? 10 : 12;
    const auto length = static_cast<std::size_t>(
        (bytes[6] == 1 ? decode_npy<std::uint16_t> : decode_npy<std::uint32_t>)(&bytes[8], false));
    if (first + length > bytes.size())
      throw InputError("it is cut short within its header. Save or copy it again.");
    const std::string_view header = bytes.substr(first, length);
    data_ = bytes.substr(first + length);
    read_shape(entry_of(header, "shape"));

    std::string_view type = trimmed(entry_of(header, "descr"), "'\"");
    type = type.substr(0, type.find_first_of("'\""));
    const auto decoder = npy_decoders.find(type.substr(std::min<std::size_t>(1, type.size())));
    if (decoder == npy_decoders.end()) {
      problem =
          fmt::format("its type is \"{}\". Save real or whole numbers, as with astype('float32').",
                      type.starts_with('[') ? "record" : valid_utf8(type.substr(0, 20)));
      return;
    }
    decode_ = decoder->second;
    is_big_endian_ = type[0] == '>';
    const bool is_fortran = entry_of(header, "fortran_order").starts_with("True");
    double stride = type[2] - '0';
    strides_.resize(shape.size());
    for (std::size_t i = 0; i < shape.size(); ++i) {
      const std::size_t axis = is_fortran ? i : shape.size() - 1 - i;
      strides_[axis] = static_cast<Index>(std::min(stride, 0x1p60));
      stride *= static_cast<double>(shape[axis]);
    }
    if (stride > static_cast<double>(data_.size()))
      problem = fmt::format(
          "it is cut short, with {} of its {:.0f} bytes of values. Save or copy it again.",
          data_.size(), stride);
  }

  std::shared_ptr<void> mapping_;
  std::string_view data_;
  Extents strides_;  ///< in bytes
  NpyDecoder decode_ = nullptr;
  bool is_big_endian_ = false;
};

}  // namespace

std::unique_ptr<ArrayFile> open_npy(const std::filesystem::path& file) {
  return std::make_unique<NpyFile>(file);
}

}  // namespace millrace::detail
