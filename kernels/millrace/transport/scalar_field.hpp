// The state of one transported scalar in device memory, with its time step and its measurements.
#pragma once

#include <millrace/algorithm/reduce.hpp>
#include <millrace/field/ghost_exchange.hpp>
#include <millrace/io/field_state.hpp>
#include <millrace/lbm/setup/plan.hpp>
#include <millrace/sweep/sweep.hpp>
#include <millrace/transport/eddy_transport.hpp>
#include <millrace/transport/held_cells.hpp>
#include <millrace/transport/moving_conditions.hpp>
#include <millrace/transport/scalars.hpp>
#include <millrace/transport/solid_conduction.hpp>

#if defined(__CUDACC__)
#include <millrace/transport/scalar_tiles.cuh>
#endif

namespace millrace::transport::detail {

template <class Real>
struct SetInitialValue {
  const formula::Program* program;
  Grid grid;
  unsigned seed;
  unsigned stream;
  FieldRef<const Real> closed;
  FieldRef<Real> value;

  MILLRACE_FN void operator()(const Cell& cell) const {
    const RandomKey key{seed, stream, 0, grid.global_box().number_of(cell)};
    const auto own = static_cast<Real>(formula::evaluate(*program, {grid.position(cell), 0, key}));
    // The formula need only be defined in the fluid, so a solid cell gets 0 where it is not finite.
    value(cell) = closed(cell) >= solid_bit && own - own != 0 ? 0 : own;
  }
};

/// What a turbulent flow gives to the scalars that it carries.
template <class Real>
struct Eddies {
  FieldRef<const Real> viscosity;  ///< with up-to-date ghost cells
  const lbm::WallState<Real>* walls;
};

template <class Real>
class ScalarField {
  using Access = millrace::detail::FieldAccess;

 public:
  /// `closed` is the field of closed sides, and must outlive this object. `stream` selects the
  /// random numbers of the initial formula.
  ScalarField(const ScalarSetup& setup, const Domain& domain, const ScalarPatches& patches,
              const std::optional<SolidCells>& solids, const Field<Real>& closed, unsigned stream)
      : closed_(closed),
        substeps_(substeps(setup, domain.setup())),
        time_step_(domain.setup().time_step),
        longest_substep_(longest_substep(setup.diffusivity, domain.grid())),
        diffusivity_(setup.diffusivity / domain.units().viscosity() / substeps_),
        flux_unit_(domain.units().velocity() * substeps_ * setup.capacity),
        side_area_(domain.units().area()),
        value_(std::make_shared<Field<Real>>(like_closed(setup.name))),
        patches_(closed.device(), patches.patches),
        by_cell_(closed.device(), patches.by_cell),
        amounts_(closed.device(),
                 std::vector<Real>(patches.first_amounts.begin(), patches.first_amounts.end())),
        formulas_(patches.formulas, closed.device()),
        areas_(patches.areas) {
    std::vector<Real> conductances;
    conductances.reserve(patches.patches.size());
    for (const ScalarPatch& patch : patches.patches)
      conductances.push_back(static_cast<Real>(diffusivity_) *
                             static_cast<Real>(1 / (patch.fraction + patch.outer_resistance)));

    conductances_ = Array<Real>(device(), conductances);
    for (const Formula& each : patches.formulas) amounts_vary_ |= each.varies_in_time();
    if (setup.advect) surplus_.emplace(like_closed("surplus/" + setup.name));
    // A step must not allocate, so the second buffers and the sweeps' fault flag are made here.
    millrace::detail::fault_word(device().is_cuda());
    if (surplus_) next(*surplus_);
    if (!is_inert(setup)) {
      remainder_.emplace(like_closed("remainder/" + setup.name));
      next(*value_);
    }
    const DeviceFormulas initial(std::vector<Formula>(1, setup.initial), device());
    for_each("transport.initial_values", device(), grid().box(),
             SetInitialValue<Real>{initial.programs(), grid(), domain.setup().seed, stream,
                                   closed.ref(), value_->ref()});
    device().synchronize();
    if (setup.initial_file) load(*value_, setup.initial_file->file, setup.initial_file->array);
    if (setup.initial_result) take_earlier_values(setup, domain);
    if (solids) solids_.emplace(setup, domain, *solids, *value_);
    host_moving_conditions_ = moving_conditions(setup, domain.setup());
    moving_conditions_ = Array<MovingCondition>(device(), host_moving_conditions_);
    viscosity_ = domain.setup().viscosity / domain.units().viscosity();
  }

  const std::shared_ptr<Field<Real>>& values() const { return value_; }
  const Field<Real>& closed() const { return closed_; }
  ScalarRefs<Real> refs() {
    return {Access::ref(*value_), remainder_ ? Access::ref(*remainder_) : FieldRef<Real>(),
            surplus_ ? Access::ref(*surplus_) : FieldRef<Real>()};
  }
  /// Makes these cells take their values from another level. They must outlive this object.
  HeldCells<Real> hold(const Array<millrace::detail::InterfaceTarget>& targets) {
    return held_.emplace_back(HeldCells<Real>{
        targets.data(), targets.size(), held_states_.emplace_back(device(), targets.size()).data(),
        held_gains_.emplace_back(device(), targets.size()).data()});
  }
  /// Appends the addresses of the buffers that hold the present state.
  void list_buffers(std::vector<const Real*>& addresses) const {
    addresses.push_back(std::as_const(*value_).ref().first);
    addresses.push_back(read_surplus().first);
  }

  /// Lets a turbulent flow's eddies carry the scalar in all later steps.
  void couple(const lbm::FlowPlan& flow, const Eddies<Real>& eddies, double turbulent_prandtl) {
    eddies_ = eddies;
    turbulent_prandtl_ = turbulent_prandtl;
    if (diffusivity_ > 0)
      modelled_patches_ =
          Array<ModelledPatch>(device(), modelled_patches(flow, patches_.download()));
  }

  /// Lets the conditions on moving bodies act in all later steps. `velocity` may be null.
  void follow(const MovingSidesRef<Real>& sides, const Field<Real>* velocity) {
    if (moving_conditions_.size() == 0) return;
    moving_ = {sides,
               moving_conditions_.data(),
               formulas_.programs(),
               diffusivity_,
               1.0 * substeps_,
               viscosity_,
               velocity != nullptr ? velocity->ref() : FieldRef<const Real>()};
  }
  /// MPI-collective. Settles the cells that bodies have covered or uncovered; see moving_walls.hpp.
  void share_with_partners(const MovingSidesRef<Real>& sides) {
    if (!remainder_) return;
    const auto exchange = [&] {
      millrace::detail::exchange_ghosts(*value_, 1);
      if (surplus_) millrace::detail::exchange_ghosts(*surplus_, 1);
    };
    if (surplus_) {
      exchange();
      for_each("transport.pool", device(), sides.bodies.launch_size(device()),
               PoolWithPartners<Real>{sides, refs()}, 2);
    }
    exchange();
    for_each("transport.uncover", device(), sides.bodies.launch_size(device()),
             CopyFromPartners<Real>{sides, refs()});
  }

  /// Advances the scalar by one time step. `velocity` is in lattice units, with up-to-date ghost
  /// cells. It may be null if the flow does not carry this scalar.
  void advance(const StepClock& clock, const Field<Real>* velocity) {
    if (!remainder_) return;
    if (eddies_) apply_wall_law(*eddies_);
    // With no flow, the time step may adapt.
    const double count = clock.time_step == time_step_
                             ? substeps_
                             : larger(std::ceil(clock.time_step / longest_substep_), 1.0);
    const double stretch = clock.time_step / time_step_ * (substeps_ / count);
    for (const HeldCells<Real>& held : held_)
      for_each("transport.note_held", device(), held.count, NoteHeldState<Real>{held, refs()});
    for (Index substep = 1; static_cast<double>(substep) <= count; ++substep) {
      if (amounts_vary_) evaluate_amounts(clock, static_cast<double>(substep) / count);
      grid().dimensions() == 2 ? sweep_cells<2>(velocity, stretch)
                               : sweep_cells<3>(velocity, stretch);
      if (eddies_) add_eddy_diffusion(*eddies_);
      add_boundary_fluxes(velocity, stretch);
      Access::swap_with_spare(*value_);
      if (surplus_) Access::swap_with_spare(*surplus_);
      if (moving_) {
        MovingConditionsRef<Real> walls = *moving_;
        walls.fields = refs();
        walls.clock = clock;
        walls.fraction = static_cast<double>(substep) / count;
        for_each("transport.moving_walls", device(), walls.sides.bodies.launch_size(device()),
                 walls, 10);
      }
      for (const HeldCells<Real>& held : held_)
        for_each("transport.reset_held", device(), held.count, ResetHeldState<Real>{held, refs()});
      if (solids_)
        solids_->advance(*value_, *remainder_, clock, static_cast<double>(substep) / count,
                         stretch / substeps_);
    }
  }

  ScalarSums sums() const {
    const Box& box = grid().box();
    const SumCell<Real> fields{closed_.ref(), std::as_const(*value_).ref(), read_remainder(),
                               read_surplus()};
    ScalarSums foreign;
    for (const HeldCells<Real>& held : held_)
      foreign = foreign + reduce("transport.held_sums", device(), held.count, Sum<ScalarSums>{},
                                 SubtractCell<Real>{fields, held.targets});
    if (device().is_cuda())
      return total(foreign + reduce("transport.sums", device(), box, Sum<ScalarSums>{}, fields));
    // A history row would otherwise sum each field twice, and constant ones again at every row.
    const millrace::detail::ChangeStamp& stamp = Access::stamp(*value_);
    if (summed_version_ != stamp.version() || stamp.is_exposed())
      own_sums_ = millrace::detail::combine_on_cpu(box.rows(), box.extent(0), Sum<ScalarSums>{},
                                                   SumRow<Real>{fields, box});
    summed_version_ = stamp.version();
    return total(foreign + own_sums_);
  }

  /// Over a body that conducts, or with -1 over all of them.
  ScalarSums solid_sums(int body) const {
    return solids_ ? solids_->sums(*value_, body) : ScalarSums();
  }
  double source(int body) const { return solids_ ? solids_->supply(body) * step_unit() : 0; }

  /// `clock` must be at the present time.
  Conducted conducted(int boundary_id, const StepClock& clock) {
    const int body = boundary_id - id_of_body(0);
    if (moving_ && body >= 0 && body < std::ssize(host_moving_conditions_) &&
        host_moving_conditions_[body].has_effect) {
      MovingConditionsRef<Real> walls = *moving_;
      walls.fields = refs();
      walls.clock = clock;
      const auto [gain, sides] = total_exchange(walls, body, device()).entries;
      return {sides > 0 ? gain * flux_unit_ / sides : 0, gain * flux_unit_ * side_area_,
              sides * side_area_};
    }
    const auto [gain, solid_area] =
        (solids_ ? solids_->inflow(*value_, *remainder_, boundary_id) : Vec<double, 2>{}).entries;
    const double of_fluid = flux(boundary_id);
    const double whole = of_fluid * areas_[boundary_id] * side_area_ + gain * step_unit();
    const double area = (areas_[boundary_id] + solid_area) * side_area_;
    return {solid_area > 0 ? whole / area : of_fluid, whole, area};
  }

  /// See PatchAdvection.
  Vec<double, 6> advection_sums(int boundary_id, const Field<Real>& velocity) const {
    const PatchAdvection<Real> kernel{patch_fluxes(), read_surplus(), velocity.ref(),
                                      inflow_scales_, boundary_id};
    return total(
        reduce("transport.advection", device(), patches_.size(), Sum<Vec<double, 6>>{}, kernel));
  }

  /// The sum of the speeds into the cells at an inlet, without its scale.
  double inflow(int boundary_id, const Field<Real>& velocity) const {
    return total(reduce("transport.inflow", device(), patches_.size(), Sum<double>{},
                        PatchSpeed<Real>{patches_.data(), velocity.ref(), boundary_id}));
  }
  void set_inflow_scales(const Real* scales) { inflow_scales_ = scales; }

  std::vector<WallValue> wall_values(int boundary_id) const {
    std::vector<WallValue> own;
    if (!remainder_) return own;
    Array<Vec<double, 2>> results(device(), patches_.size());
    for_each("transport.wall_values", device(), patches_.size(),
             FindWallValues<Real>{patch_fluxes(), diffusivity_, results.data()});
    const std::vector<ScalarPatch> patches = patches_.download();
    const std::vector<Vec<double, 2>> found = results.download();
    for (std::size_t i = 0; i < patches.size(); ++i) {
      if (patches[i].boundary_id == boundary_id)
        own.push_back({patches[i].cell, patches[i].area, found[i][1], found[i][0] * flux_unit_});
    }
    return ranks_of(grid()).join(own);
  }

  /// Call this before each step, or each replay of steps.
  void forget_measurements() { restored_fluxes_.clear(); }

  /// See CompareCell.
  Vec<double, 2> compare(double mean) {
    const CompareCell<Real> comparison{closed_.ref(), std::as_const(*value_).ref(),
                                       last_compared().ref(), mean};
    Vec<double, 2> squares = total(
        reduce("transport.change", device(), grid().box(), Sum<Vec<double, 2>>{}, comparison));
    if (solids_) squares += solids_->compare(comparison);
    return squares;
  }
  /// `squares` are the sums of compare() over all boxes.
  double relative_change(const Vec<double, 2>& squares) {
    largest_spread_ = larger(largest_spread_, squares[1]);
    return squares[0] == 0 ? 0 : std::sqrt(squares[0] / largest_spread_);
  }

  void save(Checkpoint& checkpoint) const {
    millrace::save(*value_, checkpoint, "value/" + value_->name());
    if (remainder_) millrace::save(*remainder_, checkpoint);
    if (surplus_) millrace::save(*surplus_, checkpoint);
    if (solids_) solids_->save(checkpoint);
    if (eddies_) {
      // The last step's conductances cannot be worked out again from the state after it.
      std::vector<double> fluxes(areas_.size());
      for (int id = 0; id < std::ssize(fluxes); ++id) fluxes[id] = flux(id);
      checkpoint.add("fluxes/" + value_->name(), fluxes);
    }
    if (!last_compared_) return;
    millrace::save(*last_compared_, checkpoint);
    checkpoint.add("largest_spread/" + value_->name(), largest_spread_);
  }

  /// `clock` must be at the first step after the checkpoint.
  void restore(const CheckpointReader& checkpoint, const StepClock& clock) {
    millrace::restore(*value_, checkpoint, "value/" + value_->name());
    if (remainder_) millrace::restore(*remainder_, checkpoint);
    if (surplus_) millrace::restore(*surplus_, checkpoint);
    if (checkpoint.has("fields/last_compared/" + value_->name()))
      millrace::restore(last_compared(), checkpoint);
    if (checkpoint.has("largest_spread/" + value_->name()))
      largest_spread_ = checkpoint.value<double>("largest_spread/" + value_->name());
    if (checkpoint.has("fluxes/" + value_->name()))
      restored_fluxes_ = checkpoint.values<double>("fluxes/" + value_->name(), std::ssize(areas_));
    if (amounts_vary_) evaluate_amounts(clock, 0);
    if (solids_) solids_->restore(checkpoint, clock);
  }

 private:
  const Grid& grid() const { return closed_.grid(); }
  Device device() const { return closed_.device(); }
  /// A new field with the ghost layers of `closed_`, since the kernels need one layout for all.
  Field<Real> like_closed(const std::string& name) const {
    return {grid(), name, {1, closed_.ghosts()}, device()};
  }
  FieldRef<const Real> read_remainder() const {
    return remainder_ ? remainder_->ref() : FieldRef<const Real>();
  }
  FieldRef<const Real> read_surplus() const {
    return surplus_ ? surplus_->ref() : FieldRef<const Real>();
  }
  Field<Real>& last_compared() {
    if (!last_compared_) last_compared_.emplace(like_closed("last_compared/" + value_->name()));
    return *last_compared_;
  }
  template <class T>
  T total(const T& own) const {
    return ranks_of(grid()).combine(own, Sum<T>{});
  }

  /// Converts a gain per step to a total flux in the user's units.
  double step_unit() const { return flux_unit_ / substeps_ * side_area_; }

  PatchFluxes<Real> patch_fluxes() const {
    if (solids_) millrace::detail::exchange_ghosts(*value_, 1);
    return {patches_.data(), amounts_.data(), conductances_.data(), std::as_const(*value_).ref(),
            read_remainder()};
  }

  /// The mean flux into the fluid.
  double flux(int boundary_id) const {
    if (areas_[boundary_id] == 0 || !remainder_) return 0;
    if (!restored_fluxes_.empty()) return restored_fluxes_[boundary_id];
    const PatchGain<Real> gain{patch_fluxes(), boundary_id};
    return total(reduce("transport.flux", device(), patches_.size(), Sum<double>{}, gain)) *
           flux_unit_ / areas_[boundary_id];
  }

  void take_earlier_values(const ScalarSetup& setup, const Domain& domain) {
    const EarlierResult::Interpolant earlier = setup.initial_result->read(setup.name, grid());
    const Box& box = grid().box();
    std::vector<Real> values(box.size());
#pragma omp parallel for
    for (Index i = 0; i < box.size(); ++i)
      values[i] = static_cast<Real>(earlier.within(grid().position(box.cell_at(i)),
                                                   domain.scene().solid_cells()(box.cell_at(i))));
    value_->upload(values);
  }

  void evaluate_amounts(const StepClock& clock, double fraction) {
    for_each("transport.boundary_values", device(), patches_.size(),
             EvaluateAmounts<Real>{patches_.data(), formulas_.programs(), amounts_.data(), clock,
                                   fraction},
             20);
  }

  /// The second buffer of a field, which a substep writes.
  static Field<Real>& next(Field<Real>& field) { return Access::spare(field); }
  Real substep_fraction() const { return static_cast<Real>(1.0 / substeps_); }

  template <int D>
  void sweep_cells(const Field<Real>* velocity, double stretch) {
    const auto diffusivity = static_cast<Real>(diffusivity_ * stretch);
#if defined(__CUDACC__)
    if (D == 3 && surplus_ && suits_scalar_tiles<Real>(device(), grid().box()))
      return march_tiles({{}, diffusivity, substep_fraction()}, *velocity);
#endif
    // The closed sides and the velocity do not change in a substep, so they need no halo exchange.
    if (surplus_) {
      auto inputs = reads(*value_, closed_, *surplus_, *velocity);
      inputs.exchanged_layers = {2, 0, 1, 0};
      sweep<Direct>(AdvectAndDiffuse<Real, D>{{}, diffusivity, substep_fraction()}, inputs,
                    writes(next(*value_), next(*surplus_), *remainder_));
    } else {
      auto inputs = reads(*value_, closed_);
      inputs.exchanged_layers = {1, 0};
      sweep<Direct>(Diffuse<Real, D>{{}, diffusivity}, inputs, writes(next(*value_), *remainder_));
    }
  }

#if defined(__CUDACC__)
  void march_tiles(const AdvectAndDiffuse<Real, 3>& kernel, const Field<Real>& velocity) {
    millrace::detail::exchange_ghosts(*value_, 2);
    millrace::detail::exchange_ghosts(*surplus_, 1);
    launch_scalar_tiles<Real>(device(), {kernel,
                                         grid().box(),
                                         {grid().wraps(0), grid().wraps(1), grid().wraps(2)},
                                         std::as_const(*value_).ref(),
                                         closed_.ref().first,
                                         read_surplus().first,
                                         velocity.ref(),
                                         Access::ref(next(*value_)).first,
                                         Access::ref(next(*surplus_)).first,
                                         Access::ref(*remainder_).first});
  }
#endif

  void apply_wall_law(const Eddies<Real>& eddies) {
    for_each("transport.wall_law", device(), modelled_patches_.size(),
             ApplyScalarWallLaw<Real>{
                 modelled_patches_.data(), eddies.walls, static_cast<Real>(viscosity_),
                 static_cast<Real>(diffusivity_ * substeps_), static_cast<Real>(turbulent_prandtl_),
                 substep_fraction(), conductances_.data()},
             8);
  }

  void add_eddy_diffusion(const Eddies<Real>& eddies) {
    if (!surplus_ || !remainder_) return;
    for_each("transport.eddy_diffusion", device(), grid().box(),
             AddEddyDiffusion<Real>{{grid(), closed_.ref()},
                                    eddies.viscosity,
                                    static_cast<Real>(1 / (turbulent_prandtl_ * substeps_)),
                                    std::as_const(*value_).ref(),
                                    std::as_const(next(*surplus_)).ref(),
                                    Access::ref(next(*value_)),
                                    Access::ref(*remainder_)});
  }

  void add_boundary_fluxes(const Field<Real>* velocity, double stretch) {
    const AddBoundaryFluxes<Real> add{by_cell_.data(),
                                      patches_.data(),
                                      amounts_.data(),
                                      conductances_.data(),
                                      std::as_const(*value_).ref(),
                                      read_surplus(),
                                      surplus_ ? velocity->ref() : FieldRef<const Real>(),
                                      surplus_ ? Access::ref(next(*surplus_)) : FieldRef<Real>(),
                                      Access::ref(next(*value_)),
                                      Access::ref(*remainder_),
                                      substep_fraction(),
                                      static_cast<Real>(stretch),
                                      solids_ ? solids_->exchanges() : nullptr,
                                      inflow_scales_};
    for_each("transport.boundaries", device(), by_cell_.size(), add, 8);
  }

  const Field<Real>& closed_;
  int substeps_;  ///< in a step of the length `time_step_`
  double time_step_;
  double longest_substep_;
  double diffusivity_;  ///< in lattice units, for a substep
  double flux_unit_;    ///< converts a gain per substep and cell side to a flux in the user's units
  double side_area_;
  std::shared_ptr<Field<Real>> value_;
  std::optional<Field<Real>> remainder_;  ///< absent if the scalar is inert
  std::optional<Field<Real>> surplus_;    ///< present only if the flow carries the scalar
  std::optional<Field<Real>> last_compared_;
  std::optional<SolidConduction<Real>> solids_;
  std::vector<MovingCondition> host_moving_conditions_;
  Array<MovingCondition> moving_conditions_;
  std::optional<MovingConditionsRef<Real>> moving_;
  std::vector<HeldCells<Real>> held_;
  std::vector<Array<Vec<Real, 2>>> held_states_;
  std::vector<Array<Vec<double, 2>>> held_gains_;
  Array<ScalarPatch> patches_;
  Array<Range> by_cell_;
  Array<Real> amounts_;  ///< the current value of each patch's formula
  Array<Real> conductances_;
  const Real* inflow_scales_ = nullptr;
  std::optional<Eddies<Real>> eddies_;
  Array<ModelledPatch> modelled_patches_;
  double turbulent_prandtl_ = 0;
  double viscosity_ = 0;                 ///< the fluid's, in lattice units
  std::vector<double> restored_fluxes_;  ///< from a checkpoint; valid until the next step
  DeviceFormulas formulas_;
  std::vector<double> areas_;
  bool amounts_vary_ = false;
  // The rank's last sums on a CPU, and the version of the values that they are for.
  mutable ScalarSums own_sums_;
  mutable std::optional<Index> summed_version_;
  double largest_spread_ = 0;  ///< the largest sum of squared deviations that a comparison has seen
};

}  // namespace millrace::transport::detail
