#include <millrace/field/ghost_exchange.hpp>
#include <millrace/io/field_state.hpp>
#include <millrace/transport/solid_conduction.hpp>

namespace millrace::transport::detail {
namespace {

template <class Real>
struct EvaluateSupplies {
  const SolidCell<Real>* cells;
  const SolidVolume* volumes;
  const formula::Program* sources;
  Grid grid;
  double unit;
  StepClock clock;
  double fraction;
  Real* supplies;

  MILLRACE_FN void operator()(Index i) const {
    const formula::Inputs inputs{grid.position(cells[i].cell), clock.time(fraction)};
    supplies[i] = static_cast<Real>(unit * volumes[i].volume *
                                    formula::evaluate(sources[volumes[i].body], inputs));
  }
};

template <class Real>
struct FindSolidChange {
  const SolidCell<Real>* cells;
  const Real* supplies;
  const int* exchanges;
  const Real* taken;
  PatchFluxes<Real> walls;
  Grid grid;
  Real per_fluid_substep;
  Real length;
  Real momentum;
  FieldRef<Real> change;

  MILLRACE_FN void operator()(Index i) const {
    const SolidCell<Real> own = cells[i];
    const Real value = walls.value(own.cell);
    const Real remainder = walls.remainder(own.cell);
    Real gain = supplies[i];
    MILLRACE_UNROLL
    for (int side = 0; side < face_count; ++side) {
      if (own.conductances[side] == 0) continue;
      const Cell next = grid.wrap_in_box(own.cell + step_through(side));
      // In a good conductor the differences are near the last digit, so the remainders count.
      gain += own.conductances[side] *
              ((walls.value(next) - value) + (walls.remainder(next) - remainder));
    }
    for (int k = own.first_exchange; k < cells[i + 1].first_exchange; ++k)
      gain -= per_fluid_substep * taken[exchanges[k]];
    for (int k = own.first_patch; k < cells[i + 1].first_patch; ++k)
      gain += static_cast<Real>(walls.gain(k));
    change(own.cell) =
        (momentum > 0 ? momentum * change(own.cell) : 0) + length * own.inverse_capacity * gain;
  }
};

template <class Real>
struct ApplySolidChange {
  const SolidCell<Real>* cells;
  FieldRef<const Real> change;
  FieldRef<Real> value;
  FieldRef<Real> remainder;

  MILLRACE_FN void operator()(Index i) const {
    const Cell cell = cells[i].cell;
    value(cell) = compensated_add(value(cell), change(cell), remainder(cell));
  }
};

template <class Real>
struct SumSolidCell {
  const SolidCell<Real>* cells;
  const SolidVolume* volumes;
  FieldRef<const Real> value;
  int body;

  MILLRACE_FN ScalarSums operator()(Index i) const {
    if (body >= 0 && volumes[i].body != body) return ScalarSums();
    const double own = value(cells[i].cell);
    return {own, own, volumes[i].volume, volumes[i].volume * own};
  }
};

template <class Real>
struct SupplyOfBody {
  const SolidVolume* volumes;
  const Real* supplies;
  int body;

  MILLRACE_FN double operator()(Index i) const { return volumes[i].body == body ? supplies[i] : 0; }
};

template <class Real>
struct CompareSolidCell {
  const SolidCell<Real>* cells;
  CompareCell<Real> comparison;

  MILLRACE_FN Vec<double, 2> operator()(Index i) const { return comparison.of_any(cells[i].cell); }
};

template <class Real>
Array<Real> rounded_array(Device device, const std::vector<double>& values) {
  return {device, std::vector<Real>(values.begin(), values.end())};
}

std::vector<Formula> amounts_of(const std::vector<Condition>& conditions) {
  std::vector<Formula> amounts(conditions.size());
  std::ranges::transform(conditions, amounts.begin(), &Condition::amount);
  return amounts;
}

std::vector<Formula> sources_by_body(const ScalarSetup& scalar, const DomainSetup& setup) {
  std::vector<Formula> sources(setup.bodies.size());
  for (std::size_t body = 0; body < sources.size(); ++body) {
    const auto found = scalar.inside.find(setup.bodies[body].name);
    if (found != scalar.inside.end()) sources[body] = found->second.source;
  }
  return sources;
}

}  // namespace

template <class Real>
SolidConduction<Real>::SolidConduction(const ScalarSetup& scalar, const Domain& domain,
                                       const SolidCells& solids, const Field<Real>& value)
    : change_(value.grid(), "solid_change/" + scalar.name, {1, 0}, value.device()),
      volumes_(device(), solids.volumes),
      supplies_(device(), volumes_.size()),
      exchanges_(device(), solids.exchanges),
      taken_(device(), solids.shared.end),
      shared_(solids.shared),
      sent_(solids.sent),
      patches_(device(), solids.patches),
      patch_conductances_(rounded_array<Real>(device(), solids.patch_conductances)),
      amounts_(rounded_array<Real>(device(), solids.first_amounts)),
      areas_(solids.areas),
      conditions_(amounts_of(conditions_by_id(scalar, domain)), device()),
      sources_(sources_by_body(scalar, domain.setup()), device()),
      varies_in_time_(varies_in_time(scalar)),
      supply_unit_(domain.setup().time_step / scalar.capacity),
      momentum_(solids.momentum),
      substeps_in_step_(solid_substeps(scalar, domain.setup()) * substeps(scalar, domain.setup())) {
  std::vector<SolidCell<Real>> cells;
  cells.reserve(solids.cells.size());
  for (const SolidCell<double>& each : solids.cells)
    cells.push_back({each.cell, convert<Real, face_count>(each.conductances),
                     static_cast<Real>(each.inverse_capacity), each.first_exchange,
                     each.first_patch});
  cells_ = Array<SolidCell<Real>>(device(), cells);
  const Array<Index> first_step(device(), 1);
  evaluate_formulas({first_step.data(), 0, domain.setup().time_step}, 0);
  for (int body = 0; body < std::ssize(domain.setup().bodies); ++body) {
    const std::string& name = domain.setup().bodies[body].name;
    if (scalar.inside.contains(name) && !scalar.inside.at(name).source.is_zero() &&
        !std::isfinite(supply(body)))
      throw InputError("field." + scalar.name + ".inside." + name + ".source",
                       "it is not finite in all of the body. Make the formula defined there.");
  }
  device().synchronize();
}

template <class Real>
void SolidConduction<Real>::evaluate_formulas(const StepClock& clock, double fraction) {
  for_each("transport.solid_sources", device(), count(),
           EvaluateSupplies<Real>{cells_.data(), volumes_.data(), sources_.programs(),
                                  change_.grid(), supply_unit_, clock, fraction, supplies_.data()},
           20);
  for_each("transport.solid_boundary_values", device(), patches_.size(),
           EvaluateAmounts<Real>{patches_.data(), conditions_.programs(), amounts_.data(), clock,
                                 fraction},
           20);
}

template <class Real>
void SolidConduction<Real>::share_exchanges() {
  if (shared_.begin == shared_.end) return;
  const std::vector<Real> all =
      ranks_of(change_.grid())
          .join(millrace::detail::download(device(), taken_.data() + sent_.begin,
                                           sent_.end - sent_.begin));
  millrace::detail::copy_bytes(device(), taken_.data() + shared_.begin, all.data(),
                               all.size() * sizeof(Real));
}

template <class Real>
void SolidConduction<Real>::advance(Field<Real>& value, Field<Real>& remainder,
                                    const StepClock& clock, double fraction, double length) {
  using Access = millrace::detail::FieldAccess;
  if (varies_in_time_) evaluate_formulas(clock, fraction);
  share_exchanges();
  const double parts =
      momentum_ > 0 ? 1 : larger(std::ceil(length * substeps_in_step_ - 1e-9), 1.0);
  for (Index part = 0; static_cast<double>(part) < parts; ++part) {
    millrace::detail::exchange_ghosts(value, 1);
    millrace::detail::exchange_ghosts(remainder, 1);
    const PatchFluxes<Real> walls{patches_.data(), amounts_.data(), patch_conductances_.data(),
                                  std::as_const(value).ref(), std::as_const(remainder).ref()};
    for_each(
        "transport.conduct", device(), count(),
        FindSolidChange<Real>{cells_.data(), supplies_.data(), exchanges_.data(), taken_.data(),
                              walls, value.grid(), static_cast<Real>(1 / length),
                              static_cast<Real>(momentum_ > 0 ? 1 : length / parts),
                              static_cast<Real>(momentum_), Access::ref(change_)},
        8);
    for_each("transport.apply_conduction", device(), count(),
             ApplySolidChange<Real>{cells_.data(), std::as_const(change_).ref(), Access::ref(value),
                                    Access::ref(remainder)},
             2);
  }
}

template <class Real>
ScalarSums SolidConduction<Real>::sums(const Field<Real>& value, int body) const {
  const SumSolidCell<Real> kernel{cells_.data(), volumes_.data(), value.ref(), body};
  return ranks_of(value.grid())
      .combine(reduce("transport.solid_sums", device(), count(), Sum<ScalarSums>{}, kernel),
               std::plus{});
}

template <class Real>
double SolidConduction<Real>::supply(int body) const {
  const SupplyOfBody<Real> kernel{volumes_.data(), supplies_.data(), body};
  return ranks_of(change_.grid())
      .combine(reduce("transport.supply", device(), count(), Sum<double>{}, kernel), std::plus{});
}

template <class Real>
Vec<double, 2> SolidConduction<Real>::inflow(const Field<Real>& value, const Field<Real>& remainder,
                                             int boundary_id) const {
  if (areas_[boundary_id] == 0) return {};
  const PatchGain<Real> gain{
      {patches_.data(), amounts_.data(), patch_conductances_.data(), value.ref(), remainder.ref()},
      boundary_id};
  return {ranks_of(value.grid())
              .combine(reduce("transport.flux", device(), patches_.size(), Sum<double>{}, gain),
                       std::plus{}),
          areas_[boundary_id]};
}

template <class Real>
Vec<double, 2> SolidConduction<Real>::compare(const CompareCell<Real>& comparison) const {
  return ranks_of(change_.grid())
      .combine(reduce("transport.solid_change", device(), count(), Sum<Vec<double, 2>>{},
                      CompareSolidCell<Real>{cells_.data(), comparison}),
               std::plus{});
}

template <class Real>
void SolidConduction<Real>::save(Checkpoint& checkpoint) const {
  if (momentum_ > 0) millrace::save(change_, checkpoint);
}

template <class Real>
void SolidConduction<Real>::restore(const CheckpointReader& checkpoint, const StepClock& clock) {
  if (checkpoint.has("fields/" + change_.name())) millrace::restore(change_, checkpoint);
  evaluate_formulas(clock, 0);
}

template class SolidConduction<float>;
template class SolidConduction<double>;

}  // namespace millrace::transport::detail
