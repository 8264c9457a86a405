// Interpolates a flow or a field at points that need not be cell centres.
#pragma once

#include <millrace/geometry/point_stencil.hpp>
#include <millrace/lbm/flow.hpp>
#include <millrace/lbm/wall_model/sublayer.hpp>

namespace millrace::lbm {

/// A named set of sample points. Near a wall, values are extrapolated from the fluid side; see
/// point_stencil. Near a wall that has the wall model, they follow the law of the wall.
class Probe {
 public:
  /// Throws InputError if a point is outside the domain, or if all of them are inside solids.
  /// It may be inside the bodies of `readable`, which lists their indices.
  Probe(std::string name, std::vector<Vec3> points, const Scene& scene,
        const std::vector<int>& readable = {});

  const std::string& name() const { return name_; }
  const std::vector<Vec3>& points() const { return points_; }
  /// The velocity and pressure at each point. A point inside a body has FlowSample::solid set.
  /// `time` matters only beside a modelled wall whose velocity changes.
  std::vector<FlowSample> read(const Flow& flow, double time = 0) const;
  /// A field's value at each point, or 0 inside a body. The field must be on the scene's grid.
  std::vector<double> read(const RealField& field) const;
  /// A field's value at each point that lies in a readable body.
  std::vector<std::optional<double>> read_in_solids(const RealField& field) const;
  /// The turbulent sublayer that each point lies in, if any.
  std::vector<std::optional<Sublayer>> sublayers(const Flow& flow, double time) const;
  /// A field's value at the sample above each point's sublayer, or 0. Call sublayers() first.
  std::vector<double> read_above_sublayers(const RealField& field) const;

 private:
  using Stencils = std::vector<std::vector<WeightedCell>>;

  std::string name_;
  std::vector<Vec3> points_;
  Stencils stencils_;
  Stencils solid_stencils_;
  // These two depend on the flow, and are filled when one with a wall model is first read.
  mutable std::vector<std::optional<SublayerPoint>> sublayer_points_;
  mutable Stencils sublayer_samples_;
};

/// Returns `count` evenly spaced points, including both ends.
std::vector<Vec3> points_on_line(const Vec3& from, const Vec3& to, int count);

}  // namespace millrace::lbm
