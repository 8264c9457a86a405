// What the readers of image formats share.
#pragma once

#include <array>
#include <millrace/geometry/voxels.hpp>
#include <millrace/io/byte_reader.hpp>
#include <set>
#include <span>

namespace millrace::detail {

/// Turns an image's values into voxels row by row, so that only one bit of each is kept.
class VoxelCollector {
 public:
  /// The image is a stack of `files` files of equal size.
  VoxelCollector(std::string name, const SolidRange& range, SizeCheck check_size = {},
                 int files = 1)
      : name_(std::move(name)),
        range_(range),
        check_size_(std::move(check_size)),
        files_(files),
        file_(name_) {}

  void open_file(const std::filesystem::path& file) { file_ = file.string(); }
  /// Announces the size of the current file, and refuses an image that is too big. `buffer_bytes`
  /// is the memory that the reader needs at once.
  void set_size(const Vec3& counts, double buffer_bytes = 0);
  void add_row(std::span<const double> values);
  /// Adds a row of pixels of grey or of red, green and blue, each perhaps followed by an opacity.
  void add_pixels(std::span<double> samples, int samples_per_pixel);
  /// Adds all rows of the current file.
  void add_raw(ByteReader& bytes, VoxelType type, bool is_big_endian);

  /// Sets the step from a voxel to the next column, row and page, which must run along the axes.
  /// The image is turned to match.
  void set_steps(const std::array<Vec3, 3>& steps) { steps_ = steps; }
  /// Says that the steps are lengths, and not only proportions.
  void set_first_center(const Vec3& center) { first_center_ = center; }
  /// Says that the steps are in units of this many metres; see Voxels::calibrated_size.
  void set_calibration(double metres) { metres_ = metres; }

  /// Whether a palette stands for its greys or for labels. One choice must hold for a whole stack.
  struct PaletteUse {
    bool has_given_greys = false;
    bool has_labels = false;
  } palette_use;

  /// Fails if the image is not segmented and has the default range.
  Voxels finish();

  /// Both name the current file.
  [[noreturn]] void fail(const std::string& cause) const;
  [[noreturn]] void fail_damaged(std::string_view format) const;

 private:
  void survey(std::span<const double> values);
  void require_segmented() const;
  void apply_steps();

  std::string name_;
  SolidRange range_;
  SizeCheck check_size_;
  int files_;
  std::string file_;
  Cell file_counts_{};
  Voxels voxels_;
  std::array<Vec3, 3> steps_{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  std::optional<Vec3> first_center_;
  std::optional<double> metres_;
  std::optional<double> opacity_;

  // What tells a segmented image from a grey one.
  std::set<double> first_values_;  ///< the first few that differ
  double greatest_ = -unbounded;
  Index runs_ = 0;  ///< of equal values other than zero, along the rows
  Index runs_of_one_ = 0;
  Index nonzero_ = 0;
  Index changes_ = 0;           ///< from one value other than zero to another
  std::vector<double> sample_;  ///< evenly spread over the image
  Index sample_stride_ = 1;
};

/// Unpacks values of `bits` bits each, the highest bit first.
void unpack_bits(std::span<const unsigned char> bytes, int bits, std::span<double> values);
/// The length of a unit such as "mm" or "micron" in metres.
std::optional<double> metres_in(std::string_view unit);

// Each adds one file to the image.
void add_tiff(VoxelCollector& image, const std::filesystem::path& file);
void add_png(VoxelCollector& image, const std::filesystem::path& file);
void add_bmp(VoxelCollector& image, const std::filesystem::path& file);
void add_metaimage(VoxelCollector& image, const std::filesystem::path& file);
void add_nrrd(VoxelCollector& image, const std::filesystem::path& file);
void add_npy(VoxelCollector& image, const std::filesystem::path& file);
void add_vti(VoxelCollector& voxels, std::string_view text);

}  // namespace millrace::detail
