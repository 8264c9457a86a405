// The last frame that an earlier run wrote, as the initial state of a run on any grid.
#pragma once

#include <filesystem>
#include <memory>
#include <millrace/field/grid.hpp>
#include <string>
#include <vector>

namespace millrace {

/// A block of a frame's array, in host memory.
struct FrameBlock {
  Box points;
  int components = 1;
  std::vector<double> values;  ///< components fastest

  Vec3 at(const Cell& point) const;
};

/// The methods are not MPI-collective. They throw InputError.
class EarlierResult {
 public:
  /// `path` is a run's output folder, or one of its .vti or .hdf frames.
  explicit EarlierResult(const std::filesystem::path& path);

  bool has(const std::string& array) const;
  /// Throws unless the frame has as many axes as `grid`, and reaches from `lower` to `upper`.
  void require_covers(const Grid& grid, const Vec3& lower, const Vec3& upper) const;
  /// The first component at the frame's point that is nearest to `position`.
  double value_near(const std::string& array, const Vec3& position) const;

  /// Interpolates one array within a rank's box. Several threads may use it at once.
  class Interpolant {
   public:
    struct Value {
      Vec3 value;
      Vec<Vec3, 3> gradient;  ///< [a][b] is the derivative of component b along axis a
    };
    /// Linear along each axis, also in the half cell beyond the outermost points.
    Value smooth(const Vec3& position) const;
    /// The first component, from the nearby points that were solid, or from those that were not.
    /// It stays within their range.
    double within(const Vec3& position, bool is_solid) const;

   private:
    friend class EarlierResult;
    /// The lowest of the points around a position, and the position's offset from it.
    std::pair<Cell, Vec3> locate(const Vec3& position) const;
    /// The finest block that holds a position.
    const Interpolant& holder_of(const Vec3& position) const;

    std::vector<Interpolant> finer_;  ///< coarser levels first
    Vec3 origin_{};
    double spacing_ = 1;
    FrameBlock block_;
    std::vector<bool> is_solid_;
  };
  Interpolant read(const std::string& array, const Grid& grid) const;

 private:
  FrameBlock read_block(const std::string& array, const Box& points) const;
  Cell point_below(const Vec3& position) const;
  void describe_vti();
  void describe_vtkhdf();
  void describe_amr();
  /// `extent` is an entry of a level's AMRBox. Returns the number of its points in the file.
  Index describe_amr_block(const int* extent, const Vec3& corner);
  FrameBlock read_amr_block(const std::string& array, const Box& points) const;

  std::filesystem::path file_;
  Index frame_ = -1;  ///< the number of the frame in a .vtkhdf file
  Cell counts_{};
  Vec3 origin_{};  ///< of the first point
  double spacing_ = 0;
  std::vector<std::string> arrays_;
  // The rest is for a frame of a refined grid.
  int level_ = 0;
  Index first_point_ = 0;             ///< within the level's arrays
  std::vector<EarlierResult> finer_;  ///< the blocks of the levels after 0, in their order
};

}  // namespace millrace
