#include <millrace/lbm/storage/level_transfer.hpp>

namespace millrace::lbm::detail {
namespace {

template <class Real>
struct InterpolateStresses {
  millrace::detail::InterpolationRef<Real, 4> sources;
  int first;
  Vec<Real, 8>* stresses;

  MILLRACE_FN void operator()(Index i) const {
    Vec<Real, 4> sum{};
    sources.for_sources(sources.targets[i],
                        [&](const Vec<Real, 4>& weights, const Vec<Real, 4>& values) {
                          sum += weights[0] * values;
                        });
    for (int entry = 0; entry < 4; ++entry) stresses[i][first + entry] = sum[entry];
  }
};

template <class Real, int D>
struct InterpolateMoments {
  millrace::detail::InterpolationRef<Real, 4> sources;
  PhysicsRef<Real> physics;
  CellMoments<Real> moments;
  const Vec<Real, 8>* stresses;  ///< the sources', interpolated; null if the viscosity is uniform
  Real source_spacing;           ///< in the target's cells

  MILLRACE_FN void operator()(Index i) const {
    const millrace::detail::InterfaceTarget target = sources.targets[i];
    // The velocity and the density, and then their derivatives along each axis.
    Vec<Real, 4> sums[1 + D]{};
    sources.for_sources(target, [&](const Vec<Real, 4>& weights, const Vec<Real, 4>& values) {
      MILLRACE_UNROLL
      for (int entry = 0; entry <= D; ++entry) sums[entry] += weights[entry] * values;
    });
    const Vec<Real, D> u = convert<Real, D>(sums[0]);
    const Vec<Real, D> force = force_on(target.cell, u);
    Moments<Real, D> m{sums[0][3], u + Real(0.5) * force, {}};
    const Moments<Real, D> viscous = stress_at(i, target.cell, sums + 1);
    for_axis_pairs<D>(
        [&](int a, int b) { m.flux(a, b) = inviscid_flux(u, force, a, b) + viscous.flux(a, b); });
    settle_trace(m);
    moments.template at<D>(i) = m;
  }

 private:
  MILLRACE_FN Vec<Real, D> force_on(const Cell& cell, const Vec<Real, D>& velocity) const {
    const Vec<Real, D> force = physics.template at<D>(cell).force;
    if (!physics.zones.template may_hold<Real>(cell)) return force;
    const Vec<Real, D> of_zone =
        physics.zones.force_at(cell, velocity,
                               physics.viscosity ? physics.viscosity_scale * physics.viscosity(cell)
                                                 : physics.zones.viscosity);
    for (int a = 0; a < D; ++a) physics.zones.forces(cell, a) = of_zone[a];
    return force + of_zone;
  }

  MILLRACE_FN Real tau_of(const Moments<Real, D>& before_collision, const Cell& cell,
                          Real omega) const {
    const ViscosityModel<Real>& model = physics.viscosity_model;
    if (!model.is_active) return 1 / omega;
    return 1 / model.relaxation_rate(before_collision, omega, model.near_walls.find(cell),
                                     typename PhysicsRef<Real>::LoadOne{});
  }

  /// The viscous part of the flux after the collision, which is -(tau - 1) times `strain`.
  MILLRACE_FN Moments<Real, D> stress_at(Index i, const Cell& cell,
                                         const Vec<Real, 4>* gradient) const {
    const Real omega = physics.template at<D>(cell).omega;
    Moments<Real, D> strain{};
    for_axis_pairs<D>(
        [&](int a, int b) { strain.flux(a, b) = (gradient[a][b] + gradient[b][a]) / 3; });
    Moments<Real, D> stress{};
    Real tau = 1 / omega;
    if (stresses != nullptr) {
      // A large tau would multiply the error of the gradient. The physical stress is the same on
      // both levels, and is this part of the flux minus half the strain.
      for_axis_pairs<D>([&](int a, int b) {
        stress.flux(a, b) =
            stresses[i][pair_index<3>(a, b)] + (1 - source_spacing) / 2 * strain.flux(a, b);
      });
      tau = tau_of({0, {}, stress.second - strain.second}, cell, omega);
      if (tau > 1) return stress;
    }
    // A viscosity model goes by the stress, which in turn depends on tau. Two rounds settle that.
    for (int round = 0; round < 2; ++round)
      tau = tau_of({0, {}, -tau * strain.second}, cell, omega);
    return {0, {}, (1 - tau) * strain.second};
  }
};

}  // namespace

template <class Real>
LevelTransfer<Real>::LevelTransfer(const millrace::detail::InterfaceStencils& stencils,
                                   const Storage<Real>& from, Storage<Real>& to, bool takes_stress)
    : from_(from),
      to_(to),
      takes_stress_(takes_stress),
      interpolation_(stencils, from.grid(), from.device()),
      moments_(to.device(), std::ssize(stencils.targets) * CellMoments<Real>::most_values),
      stresses_(to.device(), takes_stress ? std::ssize(stencils.targets) : 0) {}

template <class Real>
void LevelTransfer<Real>::launch(PhysicsRef<Real> of_source, const PhysicsRef<Real>& of_target) {
  constexpr Index cost = 20;
  of_source.density_level = nullptr;
  const auto read = [&](SourceValues which) {
    return interpolation_.read([&](const Array<Cell>& cells, auto* values) {
      from_.read_sources(of_source, cells, which, values);
    });
  };
  const Index count = interpolation_.targets().size();
  if (takes_stress_) {
    for_each("lbm.interpolate_stresses", to_.device(), count,
             InterpolateStresses<Real>{read(SourceValues::first_stresses), 0, stresses_.data()},
             cost);
    for_each("lbm.interpolate_stresses", to_.device(), count,
             InterpolateStresses<Real>{read(SourceValues::last_stresses), 4, stresses_.data()},
             cost);
  }
  const auto sources = read(SourceValues::motion);
  const auto ratio = static_cast<Real>(from_.grid().spacing() / to_.grid().spacing());
  const CellMoments<Real> moments{moments_.data()};
  if (to_.grid().dimensions() == 2) {
    for_each("lbm.interpolate", to_.device(), count,
             InterpolateMoments<Real, 2>{sources, of_target, moments, stresses_.data(), ratio},
             cost);
  } else {
    for_each("lbm.interpolate", to_.device(), count,
             InterpolateMoments<Real, 3>{sources, of_target, moments, stresses_.data(), ratio},
             cost);
  }
  to_.set_targets(interpolation_.targets(), moments);
}

template class LevelTransfer<float>;
template class LevelTransfer<double>;

}  // namespace millrace::lbm::detail
