// Runs text kernels and reactions on the fields of Scalars. They may also read the flow.
#pragma once

#include <millrace/formula/kernel_text.hpp>
#include <millrace/transport/scalars.hpp>

namespace millrace::transport {

/// Whether an equation runs in time steps, once before the run, or once after it.
enum class When { step, before, after };
const std::vector<std::string>& names_of(When);

struct Equation {
  std::string name;
  formula::CellProgram program;  ///< must have been made for the scope that scope_of returns
  When when = When::step;
  Index every_steps = 1;    ///< it runs in the steps whose number, from 1, is a multiple of this
  bool is_explicit = true;  ///< false if it is stable at any time step
};

/// An explicit equation's time step is too long for a field.
struct Instability {
  int field;
  std::optional<double> stable_time_step;  ///< if it is known
};

/// The fields that an equation may name: the scalars and `solid`.
formula::ProgramScope scope_of(const std::vector<ScalarSetup>& scalars, const DomainSetup& setup);
/// With `has_flow`, an equation may also read velocity_x, velocity_y, velocity_z and pressure.
formula::ProgramScope scope_of(const std::vector<ScalarSetup>& scalars, const lbm::FlowSetup& setup,
                               bool has_flow);
/// Adds the ghost layers and the second buffers that the equations need to the setups of the
/// scalars.
void extend_setups_for(const std::vector<Equation>& equations, std::vector<ScalarSetup>& scalars);
/// Whether an equation may yet change fields that have been steady for this many steps.
bool may_act_later(const std::vector<Equation>& equations, double steps);
/// The bytes of device memory that Equations takes on this rank, apart from the scalars.
double estimate_memory(const std::vector<Equation>& equations, const DomainSetup& setup);

/// In FP32, an equation whose updates are small beside its values goes over to compensated
/// summation by itself.
///
/// The equations run in the order given. On a distributed grid, every rank must make the same
/// calls.
class Equations {
 public:
  /// Compiles the equations. The scalars and the flow, if there is one, must outlive this object.
  /// `time_step` is the formula of a time step that adapts.
  Equations(const std::vector<Equation>& equations, const Domain& domain, Scalars& scalars,
            const lbm::Flow* flow, const std::optional<formula::DomainFormula>& time_step = {});
  ~Equations();
  Equations(const Equations&) = delete;
  Equations& operator=(const Equations&) = delete;

  /// Call this after the scalars' add_to, and before the flow's.
  void add_to(Schedule& schedule);
  /// Runs the equations of When::before or When::after, with the clock at `step`.
  /// `time` is needed if the step adapts.
  void run_once(When when, Index step, std::optional<double> time = {});
  /// The value of the time step's formula for the present state; see Schedule::StepLength.
  double next_time_step(Index step, double time);
  /// Looks for a field that grows because the time step is too long. Call it at the first step and
  /// then now and again. With `has_overflowed`, it explains values that are no longer finite.
  std::optional<Instability> find_instability(Index step, bool has_overflowed);
  void save(Checkpoint& checkpoint) const;
  void restore(const CheckpointReader& checkpoint);
  /// Why the equations are interpreted, which is slower than compiling them; empty if they are
  /// compiled.
  std::string why_evaluated() const;

 private:
  class State;
  template <class Real>
  class StateIn;

  std::unique_ptr<State> state_;
};

}  // namespace millrace::transport
