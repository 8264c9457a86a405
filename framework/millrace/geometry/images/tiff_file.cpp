// Reads TIFF pages through libtiff. VTK's reader silently drops the last pages of a truncated file,
// and it cannot read the one-bit images that segmented scans often are.
#include <fmt/format.h>
#include <tiffio.h>

#include <cstdint>
#include <fstream>
#include <memory>
#include <millrace/geometry/images/tiff_description.hpp>
#include <millrace/geometry/images/voxel_collector.hpp>
#include <millrace/io/files.hpp>
#include <millrace/math/half.hpp>

namespace millrace::detail {
namespace {

/// While it exists, libtiff prints nothing, and an error sets `has_failed`.
class TiffErrors {
 public:
  TiffErrors() { has_failed = false; }
  ~TiffErrors() {
    TIFFSetErrorHandler(earlier_errors_);
    TIFFSetWarningHandler(earlier_warnings_);
  }
  TiffErrors(const TiffErrors&) = delete;
  TiffErrors& operator=(const TiffErrors&) = delete;

  static inline thread_local bool has_failed = false;

 private:
  TIFFErrorHandler earlier_errors_ =
      TIFFSetErrorHandler([](const char*, const char*, va_list) { has_failed = true; });
  TIFFErrorHandler earlier_warnings_ = TIFFSetWarningHandler(nullptr);
};

class TiffReader {
 public:
  TiffReader(VoxelCollector& image, const std::filesystem::path& file)
      : image_(image), file_(file) {
    size_of_file(file);  // throws if the file is missing or empty
    // With m the file is not mapped, so a large one does not count as memory in use.
    tiff_.reset(TIFFOpen(file.c_str(), "rm"));
    require(tiff_ != nullptr);
  }

  void read() {
    const char* const text = field<const char*>(TIFFTAG_IMAGEDESCRIPTION);
    const TiffDescription description(text == nullptr ? "" : text,
                                      field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL));
    if (!description.other_axis.empty()) {
      image_.fail(
          fmt::format("its pages run through {}, not only through z. Save the one that shows "
                      "the solid as a file of its own, as Image > Duplicate does in Fiji.",
                      description.other_axis));
    }
    set_steps(description);
    const Layout first = layout();
    const double pages = count_pages();
    image_.set_size({1.0 * first.width, 1.0 * first.height, std::max(pages, description.pages)},
                    first.band_bytes());
    if (description.pages > pages) return read_unlisted_pages(first, pages);
    do {
      if (is_thumbnail()) continue;
      const Layout page = layout();
      if (page.width != first.width || page.height != first.height ||
          page.band_bytes() > 64 * first.band_bytes()) {
        image_.fail(fmt::format(
            "it has a page of {} x {}, and its first is {} x {}. Give all one size and layout.",
            page.width, page.height, first.width, first.height));
      }
      read_page(page);
    } while (next_directory());
  }

 private:
  /// A page is read in bands: a row of tiles, a strip of separate colours, or else a single row.
  struct Layout {
    std::uint32_t width, height, piece_width, band_height;
    int bits, samples, planes;
    bool is_half_float;
    std::optional<VoxelType> type;  ///< empty for values that do not fill whole bytes

    double band_bytes() const { return 16.0 * (1.0 * width + piece_width) * band_height * samples; }
  };

  template <class T>
  T field(ttag_t tag) const {
    T value{};
    TIFFGetFieldDefaulted(tiff_.get(), tag, &value);
    return value;
  }
  void require(bool is_sound) const {
    if (!is_sound || TiffErrors::has_failed) image_.fail_damaged("TIFF");
  }
  bool is_tiled() const { return TIFFIsTiled(tiff_.get()) != 0; }
  bool is_thumbnail() const {
    return TIFFCurrentDirectory(tiff_.get()) > 0 && (field<std::uint32_t>(TIFFTAG_SUBFILETYPE) &
                                                     (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
  }

  bool next_directory() {
    if (TIFFLastDirectory(tiff_.get()) != 0) return false;
    require(TIFFReadDirectory(tiff_.get()) != 0);
    return true;
  }

  double count_pages() {
    double pages = 1;
    while (next_directory()) pages += is_thumbnail() ? 0 : 1;
    require(holds_whole_directory() && TIFFSetDirectory(tiff_.get(), 0) != 0);
    return pages;
  }

  /// Detects a file that is truncated within a page's link to the next, which libtiff would take
  /// for the last page.
  bool holds_whole_directory() const {
    TIFF* const tiff = tiff_.get();
    const bool is_big = TIFFIsBigTIFF(tiff) != 0;
    const int count_bytes = is_big ? 8 : 2;
    std::ifstream stream(file_, std::ios::binary);
    stream.seekg(static_cast<std::streamoff>(TIFFCurrentDirOffset(tiff)));
    std::uint64_t entries = 0;
    for (int i = 0; i < count_bytes; ++i) {
      const int place = TIFFIsBigEndian(tiff) != 0 ? count_bytes - 1 - i : i;
      entries |= static_cast<std::uint64_t>(stream.get() & 0xff) << 8 * place;
    }
    const std::uint64_t bytes = count_bytes + (is_big ? 20 * entries + 8 : 12 * entries + 4);
    return TIFFCurrentDirOffset(tiff) + bytes <= size_of_file(file_);
  }

  /// The orientation is applied, so that the first row is the top one as a viewer shows it.
  void set_steps(const TiffDescription& description) {
    Vec3 edges = description.edges;
    for (const int axis : {0, 1}) {
      const auto resolution = field<float>(axis == 0 ? TIFFTAG_XRESOLUTION : TIFFTAG_YRESOLUTION);
      if (description.edges[0] == 0 && resolution > 0) edges[axis] = 1.0 / resolution;
      if (!(edges[axis] > 0)) edges[axis] = axis == 0 ? 1 : edges[0];
    }
    edges[1] *= description.y_unit;
    if (!(edges[2] > 0)) edges[2] = edges[0];
    const int orientation = field<std::uint16_t>(TIFFTAG_ORIENTATION);
    const bool is_transposed = orientation >= ORIENTATION_LEFTTOP;
    const int corner = (orientation + 3) % 4;  // of the first pixel, clockwise from the top left
    const Vec3 along_x{corner == 1 || corner == 2 ? -1.0 : 1.0, 0, 0};
    const Vec3 along_y{0, corner >= 2 ? -1.0 : 1.0, 0};
    image_.set_steps({edges[0] * (is_transposed ? along_y : along_x),
                      edges[1] * (is_transposed ? along_x : along_y), Vec3{0, 0, edges[2]}});
    if (description.unit_in_metres) image_.set_calibration(*description.unit_in_metres);
  }

  Layout layout() const {
    const int compression = field<std::uint16_t>(TIFFTAG_COMPRESSION);
    if (TIFFIsCODECConfigured(compression) == 0)
      image_.fail(fmt::format(
          "libtiff cannot unpack its compression, number {}. Save it with LZW or Deflate.",
          compression));
    const int colours = field<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
    const bool is_jpeg_colour = colours == PHOTOMETRIC_YCBCR && compression == COMPRESSION_JPEG;
    if (is_jpeg_colour) TIFFSetField(tiff_.get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    Layout page{field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
                field<std::uint32_t>(TIFFTAG_IMAGELENGTH)};
    page.bits = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
    page.samples = field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    const bool is_rgb = colours == PHOTOMETRIC_RGB || is_jpeg_colour;
    if (page.samples < 1 || (is_rgb ? page.samples < 3 || page.samples > 4
                                    : page.samples > 1 && !(page.samples == 2 && has_opacity())))
      image_.fail(fmt::format(
          "each pixel has {} channels. Save the one that shows the solid, in grey.", page.samples));
    page.planes =
        field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? page.samples : 1;
    page.piece_width = is_tiled() ? field<std::uint32_t>(TIFFTAG_TILEWIDTH) : page.width;
    page.band_height = is_tiled() ? field<std::uint32_t>(TIFFTAG_TILELENGTH)
                       : page.planes > 1
                           ? std::min(field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), page.height)
                           : 1;
    require(page.piece_width > 0 && page.band_height > 0);
    if (field<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1 || field<std::uint32_t>(TIFFTAG_TILEDEPTH) > 1)
      image_.fail("it has 3-D tiles. Save it with a page for each slice.");

    const int format = field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    const bool is_unsigned = format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID;
    page.is_half_float = format == SAMPLEFORMAT_IEEEFP && page.bits == 16;
    const char* const kind = is_unsigned || page.is_half_float ? "uint"
                             : format == SAMPLEFORMAT_INT      ? "int"
                             : format == SAMPLEFORMAT_IEEEFP   ? "float"
                                                               : "complex";
    const std::vector<std::string>& known = names_of(VoxelType{});
    if (const auto found = std::ranges::find(known, fmt::format("{}{}", kind, page.bits));
        found != known.end())
      page.type = static_cast<VoxelType>(found - known.begin());
    if (!page.type && !(is_unsigned && page.bits >= 1 && page.bits < 16))
      image_.fail(fmt::format("its values are of the type {}{}. Save it with 8 or 16 bits.", kind,
                              page.bits));
    return page;
  }

  bool has_opacity() const {
    std::uint16_t count = 0;
    const std::uint16_t* kinds = nullptr;
    TIFFGetField(tiff_.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
    return count > 0 && kinds[0] != EXTRASAMPLE_UNSPECIFIED;
  }

  static void decode(const Layout& page, std::span<const unsigned char> row,
                     std::span<double> values) {
    if (!page.type) return unpack_bits(row, page.bits, values);
    for (std::size_t i = 0; i < values.size(); ++i) {
      values[i] = value_at(&row[i * page.bits / 8], *page.type);
      if (page.is_half_float) values[i] = decode_binary16(static_cast<std::uint16_t>(values[i]));
    }
  }

  bool read_piece(const Layout& page, std::uint32_t x, std::uint32_t y, int plane,
                  std::vector<unsigned char>& piece) const {
    TIFF* const tiff = tiff_.get();
    if (is_tiled())
      return TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, x, y, 0, plane), piece.data(),
                                 std::ssize(piece)) >= 0;
    if (page.planes > 1)
      return TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, y, plane), piece.data(),
                                  std::ssize(piece)) >= 0;
    return TIFFScanlineSize(tiff) <= std::ssize(piece) &&
           TIFFReadScanline(tiff, piece.data(), y, 0) >= 0;
  }

  void read_page(const Layout& page) {
    const std::size_t interleaved = page.samples / page.planes;
    const std::size_t row_values = std::size_t{page.width} * page.samples;
    std::vector<double> piece_row(page.piece_width * interleaved);
    const std::size_t row_bytes = (piece_row.size() * page.bits + 7) / 8;
    std::vector<unsigned char> piece(row_bytes * page.band_height);
    std::vector<double> band(row_values * std::min(page.band_height, page.height));
    for (std::size_t top = 0; top < page.height; top += page.band_height) {
      const std::size_t rows = std::min<std::size_t>(page.band_height, page.height - top);
      for (std::size_t left = 0; left < page.width; left += page.piece_width) {
        const std::size_t count =
            std::min<std::size_t>(page.piece_width, page.width - left) * interleaved;
        for (int plane = 0; plane < page.planes; ++plane) {
          require(read_piece(page, left, top, plane, piece));
          for (std::size_t y = 0; y < rows; ++y) {
            decode(page, std::span(piece).subspan(y * row_bytes), piece_row);
            for (std::size_t i = 0; i < count; ++i)
              band[y * row_values + left * page.samples + i * page.planes + plane] = piece_row[i];
          }
        }
      }
      for (std::size_t y = 0; y < rows; ++y)
        image_.add_pixels(std::span(band).subspan(y * row_values, row_values), page.samples);
    }
  }

  /// Above 4 GB, ImageJ lists only the first page, and the others follow its values.
  void read_unlisted_pages(const Layout& page, double listed) {
    if (listed > 1 || is_tiled() || page.samples > 1 || !page.type || page.is_half_float ||
        field<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE)
      image_.fail("it lists fewer pages than its description claims. Export it again.");
    ByteReader bytes(file_, static_cast<Index>(TIFFGetStrileOffset(tiff_.get(), 0)), false);
    image_.add_raw(bytes, *page.type, TIFFIsBigEndian(tiff_.get()) != 0);
  }

  VoxelCollector& image_;
  std::filesystem::path file_;
  TiffErrors errors_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

}  // namespace

void add_tiff(VoxelCollector& image, const std::filesystem::path& file) {
  TiffReader(image, file).read();
}

}  // namespace millrace::detail
