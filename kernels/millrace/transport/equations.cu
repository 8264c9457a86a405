#include <deque>
#include <millrace/core/launch.hpp>
#include <millrace/io/field_state.hpp>
#include <millrace/text_kernel/text_pass.hpp>
#include <millrace/transport/body_ghosts.hpp>
#include <millrace/transport/equations.hpp>
#include <millrace/transport/stability_watch.hpp>

namespace millrace::transport {
namespace {

template <class Real>
struct CopyMask {
  MaskRef mask;
  FieldRef<Real> values;
  MILLRACE_FN void operator()(const Cell& cell) const { values(cell) = mask(cell) ? 1 : 0; }
};

}  // namespace

class Equations::State {
 public:
  virtual ~State() = default;
  virtual void add_to(Schedule& schedule) = 0;
  virtual void run_once(When when, Index step, std::optional<double> time) = 0;
  virtual double next_time_step(Index step, double time) = 0;
  virtual std::string why_evaluated() const = 0;
  virtual detail::StabilityWatch& stability() = 0;
  virtual void save(Checkpoint& checkpoint) const = 0;
  virtual void restore(const CheckpointReader& checkpoint) = 0;
};

template <class Real>
class Equations::StateIn final : public State {
  using Binding = typename TextSweep<Real>::Binding;

 public:
  StateIn(const std::vector<Equation>& equations, const Domain& domain, Scalars& scalars,
          const lbm::Flow* flow, const std::optional<formula::DomainFormula>& time_step)
      : scalars_(scalars),
        flow_(flow),
        grid_(domain.grid()),
        time_step_(domain.setup().time_step),
        step_formula_(time_step) {
    for (const ScalarSetup& setup : scalars.setups()) {
      Field<Real>& field =
          *std::get<std::shared_ptr<Field<Real>>>(scalars.values(static_cast<int>(fields_.size())));
      fields_.push_back({&field, 0});
      for (const int face : bounded_faces(grid_))
        field.set_halo(static_cast<Face>(face), halo_rule_of(setup, face));
      if (detail::BodyGhosts<Real>::are_needed(setup, domain))
        body_ghosts_.try_emplace(static_cast<int>(fields_.size()) - 1, setup, domain, field);
    }
    device_ = fields_.at(0).field->device();
    device_step_ = Array<Index>(device_, 1);
    for (const Equation& equation : equations) {
      if (equation.every_steps < 1) throw InputError("an equation runs every 1 or more steps.");
      const std::vector<Binding> own = bindings_for(equation.program, domain);
      const TextOptions options{domain.setup().seed, static_cast<int>(running_.size()), false};
      running_.push_back(Running{std::make_unique<TextSweep<Real>>(equation.program, own, options),
                                 equation.when, equation.every_steps, reads_flow(equation.program),
                                 !equation.is_explicit, own, options});
    }
    if (step_formula_) {
      step_reductions_.emplace(
          step_formula_->program, bindings_for(step_formula_->program, domain),
          TextOptions{domain.setup().seed, static_cast<int>(running_.size()), false});
    }
    stability_.emplace(equations, scalars.setups(), domain.setup(),
                       reader_of(running_.empty() ? fields_ : running_.back().bindings));
  }

  void add_to(Schedule& schedule) override {
    if ((schedule.adapts() ? !step_formula_ : schedule.time_step() != time_step_) ||
        schedule.device() != device_)
      throw InputError("the equations' schedule must be made with their time step and device.");
    for (Running& each : running_) {
      if (each.when != When::step) continue;
      Schedule::Batch batch;
      if (!schedule.adapts() && each.every_steps == 1 && !scalars_.is_buoyant() &&
          body_ghosts_.empty() && each.sweep->can_fuse())
        batch = [&each](Index steps) { each.sweep->iterate(steps); };
      schedule.add_stage(
          [this, &each, &schedule, is_fusable = batch != nullptr](const StepClock& clock) {
            if (is_fusable) return each.sweep->run(clock);
            if (each.every_steps == 1 || (schedule.step() + 1) % each.every_steps == 0)
              run(each, clock);
          },
          [&each]() -> std::optional<int> {
            const std::optional<int> phase = each.sweep->phase();
            if (each.every_steps > 1 || !phase) return std::nullopt;
            return *phase + (each.remainders.empty() ? 0 : 2);
          },
          batch);
    }
    if (sizeof(Real) == 8) return;
    schedule.add_task("precision check", {.every_steps = first_interval},
                      [this, &schedule] { check_precision(schedule); });
  }

  detail::StabilityWatch& stability() override { return stability_.value(); }

  void save(Checkpoint& checkpoint) const override {
    for (const Running& each : running_) {
      for (const Field<Real>& remainder : each.remainders) millrace::save(remainder, checkpoint);
    }
  }

  void restore(const CheckpointReader& checkpoint) override {
    for (Running& each : running_) {
      std::vector<int> fields;
      for (int field = 0; field < std::ssize(scalars_.setups()); ++field) {
        if (checkpoint.has("fields/" + remainder_name(each, field))) fields.push_back(field);
      }
      compensate(each, fields);
      for (Field<Real>& remainder : each.remainders) millrace::restore(remainder, checkpoint);
    }
  }

  void run_once(When when, Index step, std::optional<double> time) override {
    for (Running& each : running_) {
      if (each.when == when) run(each, clock_between_steps(step, time));
    }
    device_.synchronize();
  }

  double next_time_step(Index step, double time) override {
    if (!step_formula_ || !step_reductions_) return time_step_;
    formula::Parameters parameters{};
    step_reductions_->run(clock_between_steps(step, time), parameters);
    return step_formula_->value(parameters, time);
  }

  std::string why_evaluated() const override {
    for (const Running& each : running_) {
      if (!each.sweep->why_evaluated().empty()) return each.sweep->why_evaluated();
    }
    return "";
  }

 private:
  struct Running {
    std::unique_ptr<TextSweep<Real>> sweep;
    When when;
    Index every_steps;
    bool reads_flow;
    bool may_have_gates;
    std::vector<Binding> bindings;
    TextOptions options;
    std::deque<Field<Real>> remainders;  ///< empty until the equation is compensated
  };

  static constexpr Index first_interval = 200;

  static detail::ReadField reader_of(const std::vector<Binding>& bindings) {
    return [bindings](int field, const std::vector<Cell>& cells) {
      const std::shared_ptr<Field<Real>> borrowed(std::shared_ptr<void>(), bindings[field].field);
      return read_cells(borrowed, cells, bindings[field].component);
    };
  }

  std::string remainder_name(const Running& each, int field) const {
    return "equation_remainder/" + std::to_string(each.options.number) + "/" +
           scalars_.setups()[field].name;
  }

  StepClock clock_between_steps(Index step, std::optional<double> time) {
    for_each("transport.set_step", device_, 1,
             millrace::detail::SetValue<Index>{device_step_.data(), step});
    return clock_at(device_step_, step, time_step_, time);
  }

  /// The scope has the scalars, then `solid`, and then the flow's fields.
  bool reads_flow(const formula::CellProgram& program) const {
    return flow_ != nullptr && program.used_fields.upper_bound(static_cast<int>(fields_.size())) !=
                                   program.used_fields.end();
  }

  std::vector<Binding> bindings_for(const formula::CellProgram& program, const Domain& domain) {
    const int layers = fields_[0].field->ghosts();
    const int flow_fields = flow_ != nullptr ? grid_.dimensions() + 1 : 0;
    if (reads_flow(program) && !flow_state_)
      flow_state_.emplace(grid_, "flow", FieldShape{flow_fields, layers}, device_);
    if (program.used_fields.contains(static_cast<int>(fields_.size())) && !solid_)
      mark_solids(domain, layers);
    std::vector<Binding> own = fields_;
    own.push_back({solid_ ? &*solid_ : nullptr, 0});
    for (int i = 0; i < flow_fields; ++i) own.push_back({flow_state_ ? &*flow_state_ : nullptr, i});
    return own;
  }

  void check_precision(const Schedule& schedule) {
    const Index step = schedule.step();
    // Once the run is under way, what a look could find changes slowly.
    const Index interval = step < 1000 ? first_interval : step < 4000 ? 1000 : 2000;
    if (step % interval != 0) return;
    for (Running& each : running_) {
      // Before the first step, the parameters of a launch are not known.
      const bool has_parameters = each.sweep->program().uses(
          [](formula::Operation own) { return own == formula::Operation::parameter; });
      if (each.when != When::step || !each.remainders.empty() || (has_parameters && step == 0))
        continue;
      compensate(each, detail::fields_losing_updates(
                           each.sweep->program(), reader_of(each.bindings), schedule.time(),
                           schedule.time() + static_cast<double>(interval) * schedule.time_step(),
                           each.may_have_gates));
    }
  }

  void compensate(Running& each, const std::vector<int>& fields) {
    if (fields.empty() || !each.remainders.empty()) return;
    for (const int field : fields) {
      const Field<Real>& values = *each.bindings[field].field;
      Field<Real>& remainder = each.remainders.emplace_back(
          grid_, remainder_name(each, field), FieldShape{1, values.ghosts()}, device_);
      each.bindings.push_back({&remainder, 0});
    }
    each.sweep = std::make_unique<TextSweep<Real>>(each.sweep->program().compensated(fields),
                                                   each.bindings, each.options);
  }

  void mark_solids(const Domain& domain, int layers) {
    solid_.emplace(grid_, "solid", FieldShape{1, layers}, device_);
    const DeviceMask mask(domain.scene().solid_cells(), device_);
    for_each("transport.solids", device_, grid_.box(),
             CopyMask<Real>{mask.ref(), millrace::detail::FieldAccess::ref(*solid_)});
    device_.synchronize();
  }

  void run(Running& each, const StepClock& clock) {
    if (each.reads_flow) flow_->write_lattice_state(grid_.box(), flow_state_->ref());
    const formula::CellProgram& program = each.sweep->program();
    for (auto& [field, ghosts] : body_ghosts_) {
      if (program.used_fields.contains(field) && (program.reach > 0 || !program.sampled.empty()))
        ghosts.fill(clock);
    }
    each.sweep->run(clock);
    // After the run the buoyancy must stay as it is, since the flow's velocity is computed with the
    // force of the last step.
    if (each.when != When::after) scalars_.update_buoyancy();
  }

  Scalars& scalars_;
  const lbm::Flow* flow_;
  Grid grid_;
  Device device_ = Device::cpu();
  double time_step_;
  std::optional<formula::DomainFormula> step_formula_;
  std::optional<millrace::detail::TextReductions<Real>> step_reductions_;
  Array<Index> device_step_;
  std::vector<Binding> fields_;                          ///< the scalars
  std::map<int, detail::BodyGhosts<Real>> body_ghosts_;  ///< by scalar
  std::optional<Field<Real>> solid_;
  std::optional<Field<Real>> flow_state_;
  std::deque<Running> running_;
  std::optional<detail::StabilityWatch> stability_;
};

Equations::Equations(const std::vector<Equation>& equations, const Domain& domain, Scalars& scalars,
                     const lbm::Flow* flow,
                     const std::optional<formula::DomainFormula>& time_step) {
  if (scalars.setups().empty()) throw InputError("equations need a field to work on.");
  if (domain.setup().precision == Precision::fp64) {
    state_ = std::make_unique<StateIn<double>>(equations, domain, scalars, flow, time_step);
  } else {
    state_ = std::make_unique<StateIn<float>>(equations, domain, scalars, flow, time_step);
  }
}

Equations::~Equations() = default;
void Equations::add_to(Schedule& schedule) { state_->add_to(schedule); }
void Equations::run_once(When when, Index step, std::optional<double> time) {
  state_->run_once(when, step, time);
}
double Equations::next_time_step(Index step, double time) {
  return state_->next_time_step(step, time);
}
std::optional<Instability> Equations::find_instability(Index step, bool has_overflowed) {
  return has_overflowed ? state_->stability().explain_overflow() : state_->stability().check(step);
}

void Equations::save(Checkpoint& checkpoint) const { state_->save(checkpoint); }

void Equations::restore(const CheckpointReader& checkpoint) { state_->restore(checkpoint); }

std::string Equations::why_evaluated() const { return state_->why_evaluated(); }

}  // namespace millrace::transport
