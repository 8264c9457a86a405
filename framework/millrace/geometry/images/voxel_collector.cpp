#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <millrace/core/device.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/text.hpp>
#include <millrace/geometry/images/voxel_collector.hpp>
#include <numeric>
#include <utility>

namespace millrace::detail {
namespace {

/// An image with no more values than this counts as segmented, however noisy it is.
constexpr std::size_t most_phases = 4;

/// The value that best divides the sorted values into two classes (Otsu, IEEE Trans. SMC 9, 1979).
double otsu_threshold(const std::vector<double>& sorted) {
  const double total = std::accumulate(sorted.begin(), sorted.end(), 0.0);
  const auto count = static_cast<double>(sorted.size());
  double below = 0;
  double best = -1;
  double threshold = sorted.back();
  for (std::size_t i = 1; i < sorted.size(); ++i) {
    below += sorted[i - 1];
    const auto lower = static_cast<double>(i);
    const double gap = (total - below) / (count - lower) - below / lower;
    const double variance = lower * (count - lower) * gap * gap;
    if (sorted[i] == sorted[i - 1] || variance <= best) continue;
    best = variance;
    threshold = (sorted[i - 1] + sorted[i]) / 2;
  }
  const bool are_whole =
      std::ranges::all_of(sorted, [](double each) { return each == std::round(each); });
  return are_whole ? std::ceil(threshold) : threshold;
}

}  // namespace

void VoxelCollector::set_size(const Vec3& counts, double buffer_bytes) {
  constexpr double longest = 1 << 24;
  const Vec3 whole{counts[0], counts[1], counts[2] * files_};
  for (const double count : counts.entries) {
    if (!(count >= 1) || count != std::round(count))
      fail("its header gives no valid size. Export it again.");
  }
  const bool is_first = voxels_.counts[2] == 0;
  // A growing array of bits may need three times its size.
  const double bytes = buffer_bytes + (is_first ? 3 * whole[0] * whole[1] * whole[2] / 8 : 0);
  if (std::ranges::max(whole.entries) > longest ||
      bytes > static_cast<double>(Device::cpu().free_memory())) {
    throw InputError(fmt::format(
        "{} has {:.0f} x {:.0f} x {:.0f} voxels, which is too many to read in the memory that "
        "is free. Crop the image, or bin it.",
        name_, whole[0], whole[1], whole[2]));
  }
  file_counts_ = convert<int, 3>(counts);
  if (is_first && check_size_) check_size_(convert<int, 3>(whole));
  if (!is_first && (file_counts_[0] != voxels_.counts[0] || file_counts_[1] != voxels_.counts[1])) {
    fail(fmt::format("it has {} x {} pixels, and the files before it {} x {}.", counts[0],
                     counts[1], voxels_.counts[0], voxels_.counts[1]));
  }
  voxels_.counts = file_counts_ + Cell{0, 0, voxels_.counts[2]};
}

void VoxelCollector::add_row(std::span<const double> values) {
  if (range_.is_default()) survey(values);
  for (const double value : values) voxels_.solid.push_back(range_.holds(value));
}

void VoxelCollector::add_pixels(std::span<double> samples, int samples_per_pixel) {
  const std::size_t count = samples.size() / samples_per_pixel;
  for (std::size_t x = 0; samples_per_pixel > 1 && x < count; ++x) {
    const double* const pixel = &samples[x * samples_per_pixel];
    if (samples_per_pixel > 2 && (pixel[0] != pixel[1] || pixel[0] != pixel[2]))
      fail("it has colours, so what is solid is unclear. Save it in grey, or in black and white.");
    const double opacity = pixel[samples_per_pixel - 1];
    if (samples_per_pixel % 2 == 0 && opacity != std::exchange(opacity_, opacity).value_or(opacity))
      fail("it is partly transparent, so what is solid is unclear. Flatten it onto a background.");
    samples[x] = pixel[0];
  }
  add_row(samples.first(count));
}

void VoxelCollector::add_raw(ByteReader& bytes, VoxelType type, bool is_big_endian) {
  const int size = bytes_of(type);
  std::vector<char> row(Index{file_counts_[0]} * size);
  std::vector<double> values(file_counts_[0]);
  for (Index i = 0; i < Box{{}, file_counts_}.rows(); ++i) {
    if (bytes.read(row) < row.size())
      fail("it is cut short: it holds fewer values than its header says. Copy it again.");
    for (Index x = 0; x < file_counts_[0]; ++x) {
      char* const place = &row[x * size];
      if (is_big_endian) std::reverse(place, place + size);
      values[x] = value_at(place, type);
    }
    add_row(values);
  }
}

void VoxelCollector::survey(std::span<const double> values) {
  for (std::size_t x = 0; x < values.size(); ++x) {
    const double value = values[x];
    nonzero_ += value != 0 ? 1 : 0;
    if ((x > 0 && value == values[x - 1]) || !std::isfinite(value)) continue;
    if (first_values_.size() <= most_phases) first_values_.insert(value);
    greatest_ = std::max(greatest_, value);
    changes_ += x > 0 && value != 0 && values[x - 1] != 0 ? 1 : 0;
    runs_ += value != 0 ? 1 : 0;
    runs_of_one_ += value != 0 && (x + 1 == values.size() || values[x + 1] != value) ? 1 : 0;
  }
  // The stride is odd, so that it does not keep to a few columns.
  const auto done = static_cast<Index>(voxels_.solid.size());
  for (Index x = round_up(done, sample_stride_) - done; x < std::ssize(values);
       x += sample_stride_) {
    if (std::isfinite(values[x])) sample_.push_back(values[x]);
  }
  if (sample_.size() < 300'000) return;
  for (std::size_t i = 0; 3 * i < sample_.size(); ++i) sample_[i] = sample_[3 * i];
  sample_.resize(sample_.size() / 3);
  sample_stride_ *= 3;
}

// Labels come in long runs, and grey values change from voxel to voxel.
void VoxelCollector::require_segmented() const {
  if (first_values_.size() < 2 || sample_.empty()) return;
  // The edges of a drawing that is smoothed are grey too.
  const bool is_grey =
      first_values_.size() > most_phases && (4 * changes_ > nonzero_ || 2 * runs_of_one_ > runs_);
  const bool is_all_alike =
      greatest_ < range_.lowest || std::ranges::all_of(voxels_.solid, std::identity{});
  if (!is_grey && !is_all_alike) return;
  std::vector<double> sorted = sample_;
  sorted.insert(sorted.end(), first_values_.begin(), first_values_.end());
  std::ranges::sort(sorted);
  throw InputError(
      fmt::format("{} is not segmented into 0 for fluid and 1 or more for solid: its values run "
                  "from {:g} to {:g}. "
                  "Say which are solid. If they are labels of grains, give all but the pores'. For "
                  "a grey scan, its histogram suggests solid_range = [{:g}, {}].",
                  name_, sorted.front(), greatest_, otsu_threshold(sorted), greatest_));
}

void VoxelCollector::apply_steps() {
  const Cell counts = voxels_.counts;
  Cell axis_of{};
  Vec3 edges{};
  Vec3 corner = first_center_.value_or(Vec3{});
  for (int i = 0; i < 3; ++i) {
    const Vec3& step = steps_.at(i);
    const int axis = axis_of[i] = static_cast<int>(
        std::ranges::max_element(step.entries, {}, [](double part) { return std::abs(part); }) -
        step.entries);
    if (!(norm(step) > 0 && std::isfinite(norm(step) + norm(corner))))
      fail("its header gives no valid spacing. Export it again.");
    if (std::abs(step[axis]) < (1 - 1e-6) * norm(step) || edges[axis] != 0)
      fail("its axes are turned against x, y and z. Resample it along those, as 3D Slicer can.");
    edges[axis] = std::abs(step[axis]);
    voxels_.counts[axis] = counts[i];
    corner[axis] += step[axis] * (step[axis] > 0 ? -0.5 : counts[i] - 0.5);
  }
  for (int axis = 1; axis < 3; ++axis) {
    const double ratio = edges[axis] / edges[0];
    if (std::abs(ratio - 1) > 1e-4 && (axis == 1 || voxels_.counts[2] > 1))
      voxels_.aspect[axis] = ratio;
  }
  if (first_center_) voxels_.size = edges[0];
  if (first_center_) voxels_.origin = corner;
  if (metres_) voxels_.calibrated_size = *metres_ * edges[0];

  const auto is_kept = [&](int i) { return axis_of[i] == i && steps_.at(i)[i] > 0; };
  if (is_kept(0) && is_kept(1) && is_kept(2)) return;
  std::vector<bool> turned(voxels_.solid.size());
  for (Index number = 0; number < std::ssize(turned); ++number) {
    const Cell from = Box{{}, counts}.cell_at(number);
    Cell to{};
    for (int i = 0; i < 3; ++i)
      to[axis_of[i]] = steps_.at(i)[axis_of[i]] > 0 ? from[i] : counts[i] - 1 - from[i];
    turned[voxels_.box().number_of(to)] = voxels_.solid[number];
  }
  voxels_.solid = std::move(turned);
}

Voxels VoxelCollector::finish() {
  require_segmented();
  apply_steps();
  return std::move(voxels_);
}

void VoxelCollector::fail(const std::string& cause) const {
  throw InputError(fmt::format("{}: {}", file_, valid_utf8(cause)));
}

void VoxelCollector::fail_damaged(std::string_view format) const {
  fail(fmt::format("it is cut short, is damaged or is no {} file. Export it again.", format));
}

void unpack_bits(std::span<const unsigned char> bytes, int bits, std::span<double> values) {
  std::size_t bit = 0;
  for (double& value : values) {
    unsigned number = 0;
    for (const std::size_t end = bit + bits; bit < end; ++bit)
      number = number << 1 | (bytes[bit / 8] >> (7 - bit % 8) & 1U);
    value = number;
  }
}

std::optional<double> metres_in(std::string_view unit) {
  // ImageJ escapes the micro sign.
  static const std::map<std::string, double, std::less<>> units{
      {"m", 1},          {"meter", 1},      {"cm", 1e-2},       {"mm", 1e-3},     {"um", 1e-6},
      {"\u00B5m", 1e-6}, {"\u03BCm", 1e-6}, {"\\u00B5m", 1e-6}, {"micron", 1e-6}, {"microns", 1e-6},
      {"nm", 1e-9},      {"\u00C5", 1e-10}, {"\\u00C5", 1e-10}, {"pm", 1e-12}};
  const auto found = units.find(unit);
  return found == units.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace millrace::detail
