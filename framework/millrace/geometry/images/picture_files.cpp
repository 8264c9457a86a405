// PNG and BMP pictures. VTK's readers are not used: they turn a palette of labels into colours, and
// cannot read the one-bit BMP files that scanners write.
#include <png.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <millrace/geometry/images/voxel_collector.hpp>
#include <millrace/io/files.hpp>

namespace millrace::detail {
namespace {

using Colour = std::array<unsigned char, 3>;

/// Replaces each index of a picture by its grey. If colours are in use, the indices are labels, and
/// stay.
void apply_palette(VoxelCollector::PaletteUse& use, const std::vector<Colour>& colours,
                   std::span<unsigned char> indices) {
  use.has_labels =
      use.has_labels || !std::ranges::all_of(indices, [&](unsigned char index) {
        return index < colours.size() && std::ranges::count(colours[index], colours[index][0]) == 3;
      });
  if (use.has_labels) return;
  use.has_given_greys = true;
  for (unsigned char& index : indices) index = colours[index][0];
}

/// Adds rows of samples of one or two bytes, the higher first.
void add_picture(VoxelCollector& image, std::span<const unsigned char> bytes, std::size_t row_bytes,
                 int sample_bytes, int samples) {
  std::vector<double> row(row_bytes / sample_bytes);
  for (; !bytes.empty(); bytes = bytes.subspan(row_bytes)) {
    for (std::size_t i = 0; i < row.size(); ++i)
      row[i] = sample_bytes == 1 ? bytes[i] : bytes[2 * i] * 256 + bytes[2 * i + 1];
    image.add_pixels(row, samples);
  }
}

class PngReader {
 public:
  explicit PngReader(std::string_view bytes) : rest_(bytes) {
    if (info == nullptr) throw std::bad_alloc();
    png_set_read_fn(png, &rest_, [](png_structp own, png_bytep to, std::size_t count) {
      auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(own));
      if (count > rest.size()) png_longjmp(own, 1);
      std::memcpy(to, rest.data(), count);
      rest.remove_prefix(count);
    });
  }
  ~PngReader() { png_destroy_read_struct(&png, &info, nullptr); }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;

  /// libpng leaves by longjmp on an error, so `calls` must hold nothing that has a destructor.
  template <class Calls>
  bool succeeds(const Calls& calls) {
    if (setjmp(png_jmpbuf(png)) != 0) return false;
    calls();
    return true;
  }

  png_structp png = png_create_read_struct(
      PNG_LIBPNG_VER_STRING, nullptr, [](png_structp own, const char*) { png_longjmp(own, 1); },
      [](png_structp, const char*) {});
  png_infop info = png_create_info_struct(png);

 private:
  std::string_view rest_;
};

}  // namespace

void add_png(VoxelCollector& image, const std::filesystem::path& file) {
  const std::string bytes = read_file(file);
  if (bytes.find("acTL") < bytes.find("IDAT"))
    image.fail("it is an animation. Save each frame as a file of its own.");
  PngReader reader(bytes);
  auto* const png = reader.png;
  auto* const info = reader.info;
  const auto read_header = [&] {
    png_read_info(png, info);
    png_set_packing(png);
    png_set_interlace_handling(png);
    png_read_update_info(png, info);
  };
  if (!reader.succeeds(read_header)) image.fail_damaged("PNG");
  const std::size_t height = png_get_image_height(png, info);
  const std::size_t row_bytes = png_get_rowbytes(png, info);
  // Deflate packs at most 1,032 bytes into one, and a byte may hold eight pixels.
  const auto size = static_cast<double>(height * row_bytes);
  if (size > 8 * 1032.0 * static_cast<double>(bytes.size())) image.fail_damaged("PNG");
  image.set_size({1.0 * png_get_image_width(png, info), static_cast<double>(height), 1}, size);
  std::vector<unsigned char> pixels(height * row_bytes);
  std::vector<png_bytep> rows(height);
  for (std::size_t y = 0; y < height; ++y) rows[y] = &pixels[y * row_bytes];
  const auto read_pixels = [&] {
    png_read_image(png, rows.data());
    png_read_end(png, nullptr);
  };
  if (!reader.succeeds(read_pixels)) image.fail_damaged("PNG");

  png_colorp entries = nullptr;
  int count = 0;
  if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE &&
      png_get_PLTE(png, info, &entries, &count) != 0) {
    std::vector<Colour> colours;
    for (const png_color& entry : std::span(entries, count))
      colours.push_back({entry.red, entry.green, entry.blue});
    apply_palette(image.palette_use, colours, pixels);
  }
  add_picture(image, pixels, row_bytes, png_get_bit_depth(png, info) / 8,
              png_get_channels(png, info));
}

// The layout is that of BITMAPFILEHEADER and BITMAPINFOHEADER in Microsoft's documentation.
void add_bmp(VoxelCollector& image, const std::filesystem::path& file) {
  const std::string text = read_file(file);
  const std::span bytes(reinterpret_cast<const unsigned char*>(text.data()), text.size());
  if (!text.starts_with("BM") || bytes.size() < 54) image.fail_damaged("BMP");
  const auto field = [&](int offset, VoxelType type) {
    return static_cast<Index>(value_at(&bytes[offset], type));
  };
  const Index first_row = field(10, VoxelType::uint32);
  const Index palette_start = 14 + field(14, VoxelType::uint32);
  const Index width = field(18, VoxelType::int32);
  const bool is_top_down = field(22, VoxelType::int32) < 0;
  const Index height = std::abs(field(22, VoxelType::int32));
  const auto bits = static_cast<int>(field(28, VoxelType::uint16));
  const Index compression = field(30, VoxelType::uint32);
  // With 32 bits, compression 3 only gives the order of the colours. Blue comes first in practice.
  const bool is_plain = compression == 0 || (compression == 3 && bits == 32 && bytes.size() >= 66 &&
                                             field(58, VoxelType::uint32) == 0xFF00);
  if (palette_start < 54 || !is_plain ||
      (bits != 1 && bits != 4 && bits != 8 && bits != 24 && bits != 32))
    image.fail("this kind of BMP file is compressed, has 16 bits or is for OS/2. Save it as PNG.");
  const Index row_bytes = round_up(width * bits, 32) / 8;
  if (width < 1 || palette_start > first_row || first_row > std::ssize(bytes) ||
      height > (std::ssize(bytes) - first_row) / row_bytes)
    image.fail_damaged("BMP");
  const int samples = bits > 8 ? 3 : 1;
  image.set_size({static_cast<double>(width), static_cast<double>(height), 1},
                 static_cast<double>(width * height * samples));

  std::vector<unsigned char> pixels;
  std::vector<double> indices(width);
  for (Index y = 0; y < height; ++y) {
    const auto row = bytes.subspan(first_row + (is_top_down ? y : height - 1 - y) * row_bytes);
    if (bits <= 8) unpack_bits(row, bits, indices);
    for (Index i = 0; i < width * samples; ++i)
      pixels.push_back(bits <= 8 ? static_cast<unsigned char>(indices[i])
                                 : row[i / 3 * bits / 8 + i % 3]);
  }
  std::vector<Colour> colours;
  for (Index place = palette_start; place + 4 <= first_row && colours.size() < 256; place += 4)
    colours.push_back({bytes[place], bytes[place + 1], bytes[place + 2]});
  if (bits <= 8) apply_palette(image.palette_use, colours, pixels);
  add_picture(image, pixels, width * samples, 1, samples);
}

}  // namespace millrace::detail
