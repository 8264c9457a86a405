#include <millrace/core/launch.hpp>
#include <millrace/lbm/storage/moment_layout.hpp>
#include <millrace/lbm/storage/storage.hpp>

namespace millrace::lbm::detail {
namespace {

/// A cell's state at the start, in lattice units.
struct InitialCell {
  double density;
  Vec3 velocity;
  Vec<Vec3, 3> gradient;  ///< [a][b] is the derivative of component b along axis a
};

struct InitialFormulas {
  const formula::Program* programs;  ///< the three velocity components, then the pressure
  bool has_gradient;
  unsigned seed;
  Grid grid;
  Units units;

  MILLRACE_FN InitialCell at(const Cell& cell) const {
    const auto value = [&](int program, const Vec3& position) {
      const RandomKey key{seed, static_cast<unsigned>(program), 0,
                          grid.global_box().number_of(cell)};
      return formula::evaluate(programs[program], {position, 0, key});
    };
    const Vec3 centre = grid.position(cell);
    InitialCell result{units.lattice_density_of(value(3, centre))};
    for (int b = 0; b < units.dimensions; ++b) {
      result.velocity[b] = value(b, centre) / units.velocity();
      for (int a = 0; a < units.dimensions && has_gradient; ++a) {
        // The difference stays within the cell, because the formula may be undefined beyond it.
        // Random numbers are keyed on the cell, so they drop out of it.
        Vec3 quarter{};
        quarter[a] = units.spacing / 4;
        const double slope =
            2 * (value(b, centre + quarter) - value(b, centre - quarter)) / units.velocity();
        result.gradient[a][b] = slope - slope == 0 ? slope : 0;
      }
    }
    return result;
  }
};

/// A cell starts with the viscous stress that its velocity gradient implies. Starting from
/// equilibrium would cost an order of accuracy.
template <class Real>
struct EvaluateInitialMoments {
  InitialFormulas formulas;
  const InitialCell* given;  ///< for each cell of the box; null to evaluate the formulas
  PhysicsRef<Real> physics;
  bool settles_trace;  ///< so that moments and populations start from the same state
  Box box;
  CellMoments<Real> moments;

  MILLRACE_FN void operator()(const Cell& cell) const {
    const InitialCell initial = given != nullptr ? given[box.number_of(cell)] : formulas.at(cell);
    formulas.units.dimensions == 2 ? store<2>(cell, initial) : store<3>(cell, initial);
  }

  template <int D>
  MILLRACE_FN void store(const Cell& cell, const InitialCell& initial) const {
    const CellPhysics<Real, D> own = physics.template at<D>(cell);
    const Vec<Real, D> u = convert<Real, D>(initial.velocity);
    Moments<Real, D> m;
    m.density = static_cast<Real>(initial.density -
                                  (physics.density_level != nullptr ? *physics.density_level : 0));
    m.momentum = u + Real(0.5) * own.force;
    for_axis_pairs<D>([&](int a, int b) {
      const auto strain = static_cast<Real>(initial.gradient[a][b] + initial.gradient[b][a]);
      m.flux(a, b) = inviscid_flux(u, own.force, a, b) - (1 / own.omega - 1) / 3 * strain;
    });
    if (settles_trace) settle_trace(m);
    moments.template at<D>(box.number_of(cell)) = m;
  }
};

/// The velocity and the pressure of an earlier result, within this rank's box.
class EarlierFlow {
 public:
  explicit EarlierFlow(const FlowPlan& plan)
      : plan_(plan),
        velocity_(plan.setup().initial_result->read("velocity", plan.grid())),
        pressure_(plan.setup().initial_result->read("pressure", plan.grid())) {}

  std::vector<InitialCell> cells_of(const Box& box) const {
    const Units& units = plan_.units();
    std::vector<InitialCell> cells(box.size());
#pragma omp parallel for
    for (Index i = 0; i < box.size(); ++i) {
      if (plan_.scene().solid_cells()(box.cell_at(i))) continue;
      const Vec3 position = plan_.grid().position(box.cell_at(i));
      const EarlierResult::Interpolant::Value own = velocity_.smooth(position);
      cells[i].density = units.lattice_density_of(pressure_.within(position, false));
      cells[i].velocity = 1 / units.velocity() * own.value;
      for (int axis = 0; axis < 3; ++axis)
        cells[i].gradient[axis] = units.time_step * own.gradient[axis];
    }
    return cells;
  }

 private:
  const FlowPlan& plan_;
  EarlierResult::Interpolant velocity_;
  EarlierResult::Interpolant pressure_;
};

template <class Stored>
struct DecodeMoments {
  using Real = RealOf<Stored>;
  const Stored* packed;
  int dimensions;
  int population_count;  ///< 0 if the packed values are moments
  CellMoments<Real> moments;

  MILLRACE_FN void operator()(Index i) const { dimensions == 2 ? decode<2>(i) : decode<3>(i); }

  template <int D>
  MILLRACE_FN void decode(Index i) const {
    if (population_count == 0) {
      moments.template at<D>(i) = MomentsRef<Stored, D>::template assemble<Real>(
          [&](int value) { return packed + i * stored_moment_count(D) + value; });
      return;
    }
    MomentSums<Real, D> sums;
    for (int q = 0; q < population_count; ++q)
      sums.add(q, load_as<Real>(packed + i * population_count + q));
    moments.template at<D>(i) = sums.total();
  }
};

}  // namespace

template <class Real>
void set_initial_state(Storage<Real>& storage, const FlowPlan& plan,
                       const PhysicsRef<Real>& physics) {
  const FlowSetup& setup = plan.setup();
  const Device device = storage.device();
  const VectorFormula& velocity = setup.initial_velocity;
  const DeviceFormulas programs({velocity[0], velocity[1], velocity[2], plan.initial_pressure()},
                                device);
  const bool has_gradient = velocity[0].varies_in_space() || velocity[1].varies_in_space() ||
                            velocity[2].varies_in_space();
  const InitialFormulas formulas{programs.programs(), has_gradient, setup.seed, setup.grid,
                                 plan.units()};
  // The slabs are small, so that setting up does not raise the peak memory.
  const Index slab_cells = larger<Index>(setup.grid.box().size() / 512, 1 << 12);
  const std::vector<Box> slabs = split_into_slabs(setup.grid.box(), slab_cells);
  Array<Real> moments(device, slabs.front().size() * CellMoments<Real>::most_values);
  std::optional<EarlierFlow> earlier;
  if (setup.initial_result) earlier.emplace(plan);
  for (const Box& slab : slabs) {
    const Array<InitialCell> given(device,
                                   earlier ? earlier->cells_of(slab) : std::vector<InitialCell>());
    for_each("lbm.initial_moments", device, slab,
             EvaluateInitialMoments<Real>{
                 formulas, given.data(), physics, fits_moments(setup), slab, {moments.data()}});
    storage.set_moments(slab, {moments.data()});
    if (earlier) device.synchronize();
  }
  device.synchronize();
}

template <class Real>
void unpack_from_other_storage(Storage<Real>& storage, const FlowSetup& setup,
                               StorageKind packed_by, const Box& box, const void* values) {
  Array<Real> moments(storage.device(), box.size() * CellMoments<Real>::most_values);
  const int populations = packed_by == StorageKind::moments ? 0 : population_count(setup.lattice);
  const auto decode = [&](auto kernel) {
    kernel.packed = static_cast<decltype(kernel.packed)>(values);
    kernel.dimensions = setup.grid.dimensions();
    kernel.population_count = populations;
    kernel.moments = {moments.data()};
    for_each("lbm.decode_moments", storage.device(), box.size(), kernel);
  };
  using Narrow = std::conditional_t<sizeof(Real) == 4, Half, Real>;
  setup.precision == Precision::fp16 ? decode(DecodeMoments<Narrow>{})
                                     : decode(DecodeMoments<Real>{});
  storage.set_moments(box, {moments.data()});
  storage.device().synchronize();
}

template void set_initial_state(Storage<float>&, const FlowPlan&, const PhysicsRef<float>&);
template void set_initial_state(Storage<double>&, const FlowPlan&, const PhysicsRef<double>&);
template void unpack_from_other_storage(Storage<float>&, const FlowSetup&, StorageKind, const Box&,
                                        const void*);
template void unpack_from_other_storage(Storage<double>&, const FlowSetup&, StorageKind, const Box&,
                                        const void*);

}  // namespace millrace::lbm::detail
