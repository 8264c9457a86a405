#include <algorithm>
#include <bit>
#include <millrace/lbm/boundary/windkessels.hpp>

namespace millrace::lbm::detail {
namespace {

LumpedPort lumped_port(const FlowPlan& plan, int boundary_id) {
  constexpr double steps_between_updates = 2;
  const FlowSetup& setup = plan.setup();
  const Units& units = plan.units();
  const Windkessel own = boundary_of(setup, boundary_id).windkessel.value_or(Windkessel{});
  const double decay = steps_between_updates * units.time_step / (own.distal * own.compliance);
  const double per_resistance = units.flow_rate() / units.pressure();
  return {
      boundary_id < face_count ? boundary_id : boundary_id - static_cast<int>(setup.bodies.size()),
      boundary_id,
      middle_of_boundary(setup, boundary_id),
      0,
      own.proximal * per_resistance,
      std::exp(-decay),
      -std::expm1(-decay) * own.distal * per_resistance};
}

double initial_density_at(const FlowPlan& plan, const LumpedPort& port) {
  const FlowSetup& setup = plan.setup();
  if (!setup.initial_result)
    return plan.units().lattice_density_of(plan.initial_pressure()(port.middle));
  const Opening* const opening = opening_of(setup, port.boundary_id);
  const Vec3 inside =
      port.middle + (opening != nullptr ? 3 * setup.grid.spacing() * opening->inward() : Vec3{});
  return plan.units().lattice_density_of(setup.initial_result->value_near("pressure", inside));
}

}  // namespace

template <class Real>
Windkessels<Real>::Windkessels(const FlowPlan& plan, const std::vector<double>& admittances,
                               Device device)
    : units_(plan.units()) {
  std::vector<LumpedPort> ports;
  std::vector<LumpedState> states;
  std::array<Vec<double, 2>, 2> sums{};  // for the plain ports, and for the others
  for (const int boundary_id : face_and_opening_ids(plan.setup())) {
    if (!boundary_of(plan.setup(), boundary_id).sets_pressure()) continue;
    LumpedPort& port = ports.emplace_back(lumped_port(plan, boundary_id));
    port.admittance = admittances[listed_.emplace_back(port.port)];
    const bool is_plain = port.resistance() == 0;
    const double initial = initial_density_at(plan, port);
    const double given = plan.setup().ramp_time > 0
                             ? initial
                             : plan.host_formulas().density_at(boundary_id, port.middle, 0);
    const double whole = is_plain ? given : initial;
    states.push_back({0, whole, whole - given, given});
    sums.at(is_plain ? 0 : 1) += port.admittance * Vec<double, 2>{whole, 1};
  }
  const auto [sum, weight] = sums.at(sums[0][1] > 0 ? 0 : 1).entries;
  for (LumpedState& state : states) state.in_lattice -= sum / weight;
  ports_ = Array<LumpedPort>(device, ports);
  states_ = Array<LumpedState>(device, states);
  shared_ = Array<LumpedLevel>(device, std::vector{LumpedLevel{sum / weight}});
  level_ = Array<Real>(device, std::vector{static_cast<Real>(sum / weight)});
}

template <class Real>
WindkesselsRef<Real> Windkessels<Real>::ref(const formula::Program* programs,
                                            const LinkTableRef<Real>& table) {
  return {ports_.data(),      static_cast<int>(ports_.size()),
          states_.data(),     shared_.data(),
          level_.data(),      {programs, units_},
          table.clock,        table.ramp_rate,
          table.start_density};
}

template <class Real>
LumpedState Windkessels<Real>::state_at(int port) const {
  const auto found = std::ranges::find(listed_, port);
  return found == listed_.end() ? LumpedState{} : states_.download()[found - listed_.begin()];
}

template <class Real>
double Windkessels<Real>::added_at(int port) const {
  return state_at(port).added;
}

template <class Real>
double Windkessels<Real>::offset_at(int port) const {
  const LumpedState state = state_at(port);
  return state.in_lattice - state.given;
}

template <class Real>
std::vector<Vec<double, 4>> Windkessels<Real>::save() const {
  if (listed_.empty()) return {};
  std::vector saved{std::bit_cast<Vec<double, 4>>(shared_.download().front())};
  for (const LumpedState& state : states_.download())
    saved.push_back(std::bit_cast<Vec<double, 4>>(state));
  return saved;
}

template <class Real>
void Windkessels<Real>::restore(const std::vector<Vec<double, 4>>& saved) {
  if (std::ssize(saved) != 1 + states_.size())
    throw InputError("the checkpoint is of a flow with other outlets.");
  using millrace::detail::copy_bytes;
  const auto level = static_cast<Real>(saved[0][0]);
  copy_bytes(states_.device(), shared_.data(), saved.data(), sizeof(LumpedLevel));
  copy_bytes(states_.device(), states_.data(), &saved[1], states_.size() * sizeof(LumpedState));
  copy_bytes(states_.device(), level_.data(), &level, sizeof(level));
}

template class Windkessels<float>;
template class Windkessels<double>;

}  // namespace millrace::lbm::detail
