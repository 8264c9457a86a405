#include <algorithm>
#include <array>
#include <cmath>
#include <millrace/core/error.hpp>
#include <millrace/geometry/voxels.hpp>
#include <numbers>

namespace millrace {
namespace {

/// The tolerance on positions, in voxels.
constexpr double voxel_round_off = 1e-9;

class VoxelShape final : public Shape {
 public:
  VoxelShape(Voxels voxels, const Grid& grid, int levels)
      : voxels_(std::move(voxels)),
        dimensions_(grid.dimensions()),
        grid_(grid),
        finest_spacing_(std::ldexp(grid.spacing(), -levels)) {
    if (dimensions_ == 2) voxels_.aspect[2] = 1;
    edges_ = *voxels_.size * voxels_.aspect;
    size_ = std::ranges::min(edges_.entries);
    if (dimensions_ == 2) voxels_.origin[2] = -edges_[2] / 2;
  }

  Bounds bounds() const override { return {voxels_.origin, voxels_.origin + voxels_.extent()}; }
  Vec3 center() const override { return bounds().center(); }

  std::vector<std::string> warnings() const override {
    const auto solid = std::count(voxels_.solid.begin(), voxels_.solid.end(), true);
    if (solid > 0 && solid < std::ssize(voxels_.solid)) return {};
    return {std::string(solid == 0 ? "no" : "every") +
            " voxel of the image is solid. Say which values are with solid_range."};
  }

  double distance(const Vec3& point) const override {
    if (!bounds().grown(size_).holds(point)) return unbounded;
    const Vec3 place = in_voxels(point);
    const Cell own = voxel_at(place);
    const int reach = 2;
    const Box around =
        Box{own, own + Cell{1, 1, 1}}.grown({reach, reach, dimensions_ == 3 ? reach : 0});
    double least = reach;
    for (Index i = 0; i < around.size(); ++i) {
      const Cell other = detail::block_at(around, static_cast<unsigned>(i));
      if (is_solid(other) == is_solid(own)) continue;
      Vec3 gap{};
      for (int axis = 0; axis < 3; ++axis)
        gap[axis] =
            std::max(std::abs(place[axis] - other[axis] - 0.5) - 0.5, 0.0) * (edges_[axis] / size_);
      least = std::min(least, norm(gap));
    }
    return (is_solid(own) ? -least : least) * size_;
  }

  /// Blurs the image with a Gaussian. Beside a flat wall, the blurred value then gives the
  /// distance.
  double smooth_distance(const Vec3& point) const override {
    const double width = 1.2 * std::max(std::ranges::max(edges_.entries), finest_spacing_);
    const Vec3 place = in_voxels(point);
    std::array<std::vector<BlurTap>, 3> taps{{{}, {}, {{0, 1}}}};
    for (int axis = 0; axis < dimensions_; ++axis)
      taps[axis] = blur_taps(axis, place[axis], width / edges_[axis]);
    double solid = 0;
    for (const BlurTap& z : taps[2]) {
      for (const BlurTap& y : taps[1]) {
        for (const BlurTap& x : taps[0])
          solid += is_solid({x.index, y.index, z.index}) ? x.weight * y.weight * z.weight : 0;
      }
    }
    double low = -blur_reach;
    double high = blur_reach;
    for (int i = 0; i < 40; ++i)
      (gaussian_below(-(low + high) / 2) > solid ? low : high) = (low + high) / 2;
    return low * width;
  }

  /// Walks from voxel to voxel along the segment (Amanatides & Woo, Eurographics 1987).
  std::optional<double> crossing(const Vec3& from, const Vec3& to, bool leaving) const override {
    const Vec3 start = in_voxels(from);
    const Vec3 step = in_voxels(to) - start;
    const double slack = voxel_round_off / norm(step);
    Cell voxel = voxel_at(start - 2 * slack * step);
    for (;;) {
      Vec3 exits{unbounded, unbounded, unbounded};
      for (int axis = 0; axis < 3; ++axis) {
        if (step[axis] != 0)
          exits[axis] = (voxel[axis] + (step[axis] > 0 ? 1 : 0) - start[axis]) / step[axis];
      }
      const double fraction = std::ranges::min(exits.entries);
      if (!(fraction <= 1 + slack)) return std::nullopt;
      Cell move{};
      for (int axis = 0; axis < 3; ++axis) {
        if (exits[axis] <= fraction + slack) move[axis] = step[axis] > 0 ? 1 : -1;
      }
      if (is_solid(voxel) == leaving && !has_face_path(voxel, move, leaving))
        return std::clamp(fraction, 0.0, 1.0);
      voxel += move;
    }
  }

  void row_distances(std::span<const double> xs, double y, double z, double spacing,
                     std::span<double> distances) const override {
    // A voxel at least as large as a cell contains a cell centre, so the sign alone finds it. With
    // smaller voxels, every cell counts as near a surface.
    const double size = size_ > (1 - 1e-6) * spacing ? unbounded : spacing;
    for (std::size_t i = 0; i < xs.size(); ++i) {
      const Vec3 place = in_voxels({xs[i], y, z});
      const auto is_on_face = [](double index) {
        return std::abs(index - std::round(index)) < 1e-6;
      };
      distances[i] = is_solid(voxel_at(place)) ? -size : size;
      if (std::ranges::any_of(place.entries, is_on_face))
        distances[i] = std::clamp(distance({xs[i], y, z}), -size, size);
    }
  }

 private:
  struct BlurTap {
    int index;
    double weight;
  };
  static constexpr double blur_reach = 4;  ///< in standard deviations

  /// The share of a Gaussian below x. It is cut off at blur_reach.
  static double gaussian_below(double x) {
    return 0.5 + 0.5 * std::erf(std::clamp(x, -blur_reach, blur_reach) / std::numbers::sqrt2) /
                     std::erf(blur_reach / std::numbers::sqrt2);
  }

  /// `place` and `width` are in voxels. Voxels that are much finer than the width are thinned out.
  std::vector<BlurTap> blur_taps(int axis, double place, double width) const {
    const double stride = std::floor(width);
    // Where the image reaches a face of the domain, its solid goes on beyond that.
    const double below = bounds().lower[axis] - grid_.origin()[axis];
    const double above = grid_.origin()[axis] + grid_.length(axis) - bounds().upper[axis];
    const bool repeats =
        grid_.is_periodic(axis) && std::abs(below) + std::abs(above) < edges_[axis];
    const double count = voxels_.counts[axis];
    const double lowest = below < grid_.spacing() / 2 ? 0 : -1;
    const double highest = above < grid_.spacing() / 2 ? count - 1 : count;
    const double first = std::floor((place - blur_reach * width) / stride) * stride;
    std::vector<BlurTap> taps(static_cast<std::size_t>(2 * blur_reach * width / stride) + 2);
    for (int i = 0; i < std::ssize(taps); ++i) {
      const double start = first + i * stride;
      const double index = std::floor(start + stride / 2);
      taps[i] = {static_cast<int>(repeats ? index - count * std::floor(index / count)
                                          : std::clamp(index, lowest, highest)),
                 gaussian_below((start + stride - place) / width) -
                     gaussian_below((start - place) / width)};
    }
    return taps;
  }

  Vec3 in_voxels(const Vec3& point) const {
    Vec3 place = point - voxels_.origin;
    for (int axis = 0; axis < 3; ++axis) place[axis] *= 1 / edges_[axis];
    return place;
  }
  static Cell voxel_at(const Vec3& place) {
    Cell voxel{};
    for (int axis = 0; axis < 3; ++axis)
      voxel[axis] = static_cast<int>(std::clamp(std::floor(place[axis]), -1e9, 1e9));
    return voxel;
  }
  bool is_solid(const Cell& voxel) const {
    return voxels_.box().contains(voxel) && voxels_.solid[voxels_.box().number_of(voxel)];
  }

  /// Whether a diagonal move can be made by steps through faces, in voxels that are all solid or
  /// all fluid, as `solid` says.
  bool has_face_path(const Cell& voxel, const Cell& move, bool solid) const {
    for (int axis = 0; axis < 3; ++axis) {
      Cell part{};
      part[axis] = move[axis];
      if (move[axis] != 0 && is_solid(voxel + part) == solid &&
          has_face_path(voxel + part, move - part, solid))
        return true;
    }
    return move == Cell{};
  }

  Voxels voxels_;
  Vec3 edges_{};
  double size_ = 0;  ///< the shortest edge
  int dimensions_;
  Grid grid_;
  double finest_spacing_;
};

}  // namespace

ShapePtr make_voxel_shape(Voxels voxels, const Grid& grid, int levels) {
  if (!(voxels.size > 0 && std::ranges::min(voxels.aspect.entries) > 0) ||
      std::ssize(voxels.solid) != voxels.box().size())
    throw InputError("an image needs a voxel size above zero, and a value for each voxel.");
  if (*voxels.size * std::ranges::min(voxels.aspect.entries) < 1e-3 * grid.spacing())
    throw InputError("the voxels are under a thousandth of a cell. Check the voxel size's units.");
  if (grid.dimensions() == 2 && voxels.counts[2] > 1)
    throw InputError("the image has several pages, and the domain is 2-D. Make it 3-D.");
  return std::make_shared<VoxelShape>(std::move(voxels), grid, levels);
}

}  // namespace millrace
