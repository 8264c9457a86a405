#include <millrace/core/launch.hpp>
#include <millrace/lbm/boundary/boundaries.hpp>
#include <millrace/lbm/boundary/disturbance.hpp>
#include <utility>

namespace millrace::lbm::detail {
namespace {

template <class Real>
struct EvaluateLink {
  BoundaryFormulas formulas;
  const BoundarySource* sources;
  Real* values;
  StepClock clock;

  MILLRACE_FN void operator()(Index i) const {
    // Populations meet a boundary halfway through the step.
    values[sources[i].link] = static_cast<Real>(formulas.value(sources[i], clock.time(0.5)));
  }
};

/// With few links, the launches that sum a step's loads take a GPU as long as the step itself.
int steps_per_sum(const FlowPlan& plan, const LinkSet& links, Device device) {
  constexpr std::size_t few_links = 1 << 14;
  // Sparse storage and moving bodies sum some loads by themselves, in each step.
  const bool can_wait = device.is_cuda() && plan.setup().storage != StorageKind::sparse &&
                        !is_nested(plan.setup()) && plan.moving_plan() == nullptr;
  return can_wait && !plan.setup().bodies.empty() && links.links.size() <= few_links
             ? LoadRecorder::most_steps_per_sum
             : 1;
}

}  // namespace

template <class Real>
Boundaries<Real>::Boundaries(const FlowPlan& plan, const LinkSet& links, Device device,
                             PressurePorts<Real>* leader)
    : units_(plan.units()),
      steps_per_sum_(steps_per_sum(plan, links, device)),
      cell_count_(device, std::vector<int>(1, static_cast<int>(links.cells.size()) - 1)),
      cells_(device, links.cells),
      links_(device, links.links),
      link_openings_(device, links.openings),
      disc_stencils_(device, plan.links().disc_stencils),
      coefficients_(device,
                    std::vector<Real>(links.coefficients.begin(), links.coefficients.end())),
      outgoing_(device, steps_per_sum_ * links_.size()),
      incoming_(device, steps_per_sum_ * links_.size()),
      rest_gains_(device, cells_.size() - 1),
      formulas_(plan.boundary_formulas(), device),
      running_means_(plan, links, device),
      ports_(plan, links, device, leader),
      loads_(plan, links, steps_per_sum_, device) {
  const FlowSetup& setup = plan.setup();
  set_first_values(plan, links);
  for (const int boundary_id : face_and_opening_ids(setup)) {
    if (boundary_of(setup, boundary_id).turbulence)
      noises_.emplace_back(plan, links, boundary_id, device);
  }
  table_.box = setup.grid.with_ghost_layer().box();
  table_.cell_capacity = cells_.size() - 1;
  table_.cell_count = cell_count_.data();
  table_.cells = cells_.data();
  table_.links = links_.data();
  table_.values = values_.data();
  table_.coefficients = coefficients_.data();
  table_.outgoing = outgoing_.data();
  table_.incoming = incoming_.data();
  table_.rest_gains = rest_gains_.data();
  table_.running_means = running_means_.data();
  table_.mean_rate = running_means_.rate();
  table_.ports = ports_.states();
  table_.disc_stencils = disc_stencils_.data();
  table_.inverse_viscosity = static_cast<Real>(units_.viscosity() / setup.viscosity);
  if (setup.ramp_time == 0 && setup.inlet_ramp_time > 0)
    table_.inlet_ramp_rate = static_cast<Real>(units_.time_step / setup.inlet_ramp_time);
  if (setup.disturbance.period > 0) {
    table_.disturbance_rate = static_cast<Real>(units_.time_step / setup.disturbance.period);
    table_.disturbance_start = static_cast<Real>(end_of_ramp(setup) / units_.time_step);
  }
  // The lattice conserves a momentum whose sign alternates from cell to cell and from step to step.
  // A wall that starts at full speed would excite this odd-even mode permanently; half speed in the
  // first step does not.
  set_wall_speed_factor(starts_at_rest(setup) ? 0.5 : 1);
  if (setup.ramp_time == 0) return;
  last_ramp_ = Array<Real>(device, 1);
  table_.last_ramp = last_ramp_.data();
  table_.ramp_rate = static_cast<Real>(units_.time_step / setup.ramp_time);
  if (!plan.initial_pressure().varies_in_space())
    table_.start_density = static_cast<Real>(units_.lattice_density_of(plan.initial_pressure()()));
}

template <class Real>
void Boundaries<Real>::set_first_values(const FlowPlan& plan, const LinkSet& links) {
  std::vector<Real> values(links.links.size());
  std::vector<BoundarySource> varying;
  const DisturbingMotion disturbance(plan.setup());
  for (const BoundarySource& source : links.sources) {
    values[source.link] =
        static_cast<Real>(plan.host_formulas().value(source, units_.time_step / 2));
    if (source.body >= 0 && links.links[source.link].timing() == LinkTiming::disturbance) {
      const Vec3 velocity = disturbance(source.body, source.point);
      values[source.link] =
          static_cast<Real>(along(source.direction, velocity) / units_.velocity());
    }
    if (plan.varies_in_time(source)) varying.push_back(source);
  }
  values_ = Array<Real>(cells_.device(), values);
  varying_sources_ = Array<BoundarySource>(cells_.device(), varying);
}

template <class Real>
void Boundaries<Real>::begin_step(const StepClock& clock, int steps_to_follow) {
  constexpr Index formula_cost = 20;
  table_.clock = clock;
  const Index first = steps_to_follow % steps_per_sum_ * links_.size();
  table_.outgoing = outgoing_.data() + first;
  table_.incoming = incoming_.data() + first;
  for_each("lbm.boundary_values", cells_.device(), varying_sources_.size(),
           EvaluateLink<Real>{
               {formulas_.programs(), units_}, varying_sources_.data(), values_.data(), clock},
           formula_cost);
  for (InflowNoise& noise : noises_) noise.add_to(values_.data(), clock);
}

template <class Real>
void Boundaries<Real>::finish_step(bool is_odd_step) {
  ++unsummed_steps_;
  if (table_.outgoing == outgoing_.data()) loads_.record(table_, std::exchange(unsummed_steps_, 0));
  ports_.finish_step(table_, is_odd_step);
  set_wall_speed_factor(1);
}

template class Boundaries<float>;
template class Boundaries<double>;

}  // namespace millrace::lbm::detail
