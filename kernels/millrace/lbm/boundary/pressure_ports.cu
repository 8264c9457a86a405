#include <algorithm>
#include <bit>
#include <millrace/algorithm/atomic.hpp>
#include <millrace/algorithm/reduce.hpp>
#include <millrace/domain/rank_sums.hpp>
#include <millrace/lbm/boundary/pressure_ports.hpp>
#include <millrace/lbm/setup/forcing.hpp>
#include <numeric>

namespace millrace::lbm::detail {
namespace {

constexpr Index port_links_per_chunk = 1024;
/// An offset changes the flow rate at once. With a larger share of it in each update, that loop
/// would ring.
constexpr double port_relaxation = 0.35;

template <class Real>
struct UpdatePorts {
  Index* outflows;
  const double* peak_speeds;
  PortState<Real>* states;
  double* mean_excess;
  Index port_count;
  double impedance;
  double impedance_ratio;
  double mean_rate;
  double flow_per_count;  ///< one over the fixed-point unit
  WindkesselsRef<Real> windkessels;

  MILLRACE_FN double outflow(Index port) const {
    return static_cast<double>(outflows[port]) * flow_per_count;
  }

  MILLRACE_FN void operator()(Index) const {
    const bool is_lumped = windkessels.count > 0;
    const double before = is_lumped ? windkessels.shared->sound_offset : states[0].density_offset;
    double mean = *mean_excess;
    double excess = 0;
    for (Index port = 0; port <= port_count; ++port) excess += outflow(port);
    // Changes that are slower than sound are left out, so that the ports meet their pressures.
    mean += mean_rate * (excess - mean);
    const double offset =
        before + port_relaxation * (impedance * (excess - mean) - before / impedance_ratio);
    for (Index port = 0; port < port_count; ++port) {
      const double inflow = larger(-outflow(port), 0.0);
      states[port] = {static_cast<Real>(offset), static_cast<Real>(peak_speeds[port] * inflow)};
    }
    if (is_lumped) add_windkessels(excess, offset);
    for (Index port = 0; port <= port_count; ++port) outflows[port] = 0;
    *mean_excess = mean;
  }

  MILLRACE_FN void add_windkessels(double excess, double sound_offset) const {
    windkessels.update([this](int port) { return outflow(port); }, excess);
    windkessels.shared->sound_offset = sound_offset;
    // Stiff outlets take a large offset, which readers must not see.
    if (impedance_ratio > 1) windkessels.shared->level -= sound_offset;
    *windkessels.level = static_cast<Real>(windkessels.shared->level);
    for (int i = 0; i < windkessels.count; ++i) {
      const LumpedState& own = windkessels.states[i];
      states[windkessels.ports[i].port].density_offset =
          static_cast<Real>(sound_offset + own.in_lattice - own.given);
    }
    states[port_count - 1].density_offset =
        static_cast<Real>(sound_offset + windkessels.shared->edge_offset);
  }
};

template <class Real>
struct SumOutflows {
  const PortChunk* chunks;
  const int* links;
  const Real* outgoing;
  const Real* incoming;
  Index* outflows;
  Real fixed_point_unit;
  /// The chunk that finishes last calls `update`, which saves a launch. Null if none should.
  int* finished_chunks;
  Index chunk_count;
  UpdatePorts<Real> update;

  MILLRACE_FN Range range(Index chunk) const { return chunks[chunk].items; }
  MILLRACE_FN Index value(Index i) const {
    const Real net = outgoing[links[i]] - incoming[links[i]];
    return net > -1 && net < 1 ? static_cast<Index>(net * fixed_point_unit) : 0;
  }
  MILLRACE_FN void store(Index chunk, Index total) const {
    atomic_combine(Sum<Index>{}, outflows + chunks[chunk].port, total);
    if (finished_chunks == nullptr) return;
    memory_fence();
    if (atomic_combine(Sum<int>{}, finished_chunks, 1) < chunk_count - 1) return;
    memory_fence();
    *finished_chunks = 0;
    update(0);
  }
};

/// A rank's links by port. Those with a given velocity come last.
std::vector<std::vector<int>> links_of_ports(const FlowPlan& plan, const LinkSet& links) {
  std::vector<std::vector<int>> of_ports(face_count + plan.setup().openings.size() + 2);
  const std::vector<bool> owned = owned_links(plan.setup(), links);
  for (const BoundarySource& source : links.sources) {
    if (!owned[source.link]) continue;
    if (source.is_pressure) {
      const int port = source.is_on_disc() ? face_count + links.openings[source.link].opening
                                           : static_cast<int>(links.coefficients[source.link]);
      of_ports[port].push_back(source.link);
    } else if (source.faces != 0 || source.is_on_disc() || plan.varies_in_time(source)) {
      // No fluid passes a modelled wall, although its links' records do not balance.
      const Link& link = links.links[source.link];
      if (link.is_modelled() && link.timing() != LinkTiming::inlet) continue;
      of_ports.back().push_back(source.link);
    }
  }
  return of_ports;
}

/// The side of a box's cell, over that of a cell of level 0.
double relative_area(const FlowPlan& plan) {
  return std::ldexp(1.0, (1 - plan.grid().dimensions()) * plan.setup().nesting.level);
}

/// The cells of level 0 along the longest axis that ends in a port; 0 if there is none.
int longest_way_to_port(const DomainSetup& setup) {
  int longest = 0;
  for (const int boundary_id : face_and_opening_ids(setup)) {
    if (boundary_of(setup, boundary_id).sets_pressure())
      longest =
          std::max(longest, setup.grid.cells()[axis_of(face_of_boundary(setup, boundary_id))]);
  }
  return longest;
}

}  // namespace

template <class Real>
PressurePorts<Real>::PressurePorts(const FlowPlan& plan, const LinkSet& links, Device device,
                                   PressurePorts* leader)
    : leader_(leader != nullptr ? *leader : *this), ranks_(ranks_of(plan.grid())) {
  if (longest_way_to_port(whole_of(plan.setup())) == 0) return;
  const std::vector<std::vector<int>> of_ports = links_of_ports(plan, links);
  std::vector<int> listed;
  std::vector<PortChunk> chunks;
  for (int port = 0; port < std::ssize(of_ports); ++port) {
    const auto first = static_cast<Index>(listed.size());
    listed.insert(listed.end(), of_ports[port].begin(), of_ports[port].end());
    const auto end = static_cast<Index>(listed.size());
    for (Index begin = first; begin < end; begin += port_links_per_chunk)
      chunks.push_back({{begin, smaller(begin + port_links_per_chunk, end)}, port});
  }
  links_ = Array<int>(device, listed);
  chunks_ = Array<PortChunk>(device, chunks);
  if (leader != nullptr) {
    // Every second one of its steps in a step of level 0 is summed.
    fixed_point_unit_ =
        std::ldexp(leader->fixed_point_unit_ * relative_area(plan), 1 - plan.setup().nesting.level);
    return;
  }

  // The weights are multiples of 1/216, so these sums are exact on any number of ranks.
  std::vector<double> areas(of_ports.size() - 1);
  std::size_t link_count = 0;
  for (int number = 0; number < plan.box_count(); ++number) {
    const FlowPlan& box = plan.box(number);
    const LinkSet& set = number == 0 ? links : box.links();
    const std::vector<std::vector<int>> own = number == 0 ? of_ports : links_of_ports(box, set);
    for (const std::vector<int>& of_port : own) link_count += of_port.size();
    for (std::size_t port = 0; port < areas.size(); ++port) {
      for (const int link : own[port])
        areas[port] += relative_area(box) *
                       std::round(216 * weight_of(box.setup().lattice, set.links[link].direction));
    }
  }
  // Each link's outflow is below 1, so this is the finest unit at which no sum overflows.
  link_count = ranks_.combine(link_count, std::plus{});
  fixed_point_unit_ = std::ldexp(1.0, 62 - static_cast<int>(std::bit_width(link_count)));
  make_states(plan, ranks_.combine_each(std::move(areas), std::plus{}), device);
}

template <class Real>
void PressurePorts<Real>::make_states(const FlowPlan& plan, const std::vector<double>& areas,
                                      Device device) {
  const FlowSetup setup = whole_flow(plan.setup());
  const auto port_count = static_cast<int>(areas.size());
  const double total_area = std::accumulate(areas.begin(), areas.end(), 0.0) / 36;
  std::vector<double> peak_speeds(port_count);
  for (int port = 0; port < port_count; ++port) {
    // No developed flow in one duct is this much faster than its mean. A face may have several.
    const double peak_to_mean = port < face_count ? 2.5 : setup.grid.dimensions() == 2 ? 1.6 : 2.25;
    peak_speeds[port] = peak_to_mean / (areas[port] > 0 ? areas[port] / 36 : 1);
  }
  finished_chunks_ = Array<int>(device, 1);
  outflows_ = Array<Index>(device, port_count + 1);
  peak_speeds_ = Array<double>(device, peak_speeds);
  // Until the first sums are known, nothing counts as backflow.
  std::vector<PortState<Real>> states(port_count, {0, 1});
  const double sound_speed = 1 / std::sqrt(3.0);
  if (setup.absorbs_sound && !has_non_reflecting_faces(setup) && total_area > 0) {
    impedance_ = 1 / (sound_speed * total_area);
    impedance_ratio_ = setup.outlet_impedance;
  }
  if (has_windkessel(setup) || impedance_ratio_ > 1) {
    std::vector<double> admittances = areas;
    for (double& each : admittances) each *= sound_speed / 36 / port_relaxation;
    windkessels_ = Windkessels<Real>(plan, admittances, device);
    for (int port = 0; port < port_count; ++port)
      states[port].density_offset = static_cast<Real>(windkessels_.offset_at(port));
  }
  states_ = Array<PortState<Real>>(device, states);
  mean_excess_ = Array<double>(device, 1);
  // The mean spans one acoustic crossing, which damps the box's lowest mode best (Selle, Nicoud &
  // Poinsot, AIAA J. 42, 2004).
  if (impedance_ratio_ == 1)
    mean_rate_ = std::min(2 * sound_speed / longest_way_to_port(setup), 0.5);
}

template <class Real>
void PressurePorts<Real>::finish_step(const LinkTableRef<Real>& table, bool is_odd_step) {
  if (&leader_ == this) is_sampling_ = is_odd_step;
  if (&leader_ == this || !leader_.is_sampling_ || !is_odd_step) return;
  reduce_groups("lbm.port_outflows", links_.device(), chunks_.size(), port_links_per_chunk / 4,
                Sum<Index>{},
                SumOutflows<Real>{chunks_.data(),
                                  links_.data(),
                                  table.outgoing,
                                  table.incoming,
                                  leader_.outflows_.data(),
                                  static_cast<Real>(fixed_point_unit_),
                                  nullptr,
                                  0,
                                  {}});
}

template <class Real>
void PressurePorts<Real>::update(const LinkTableRef<Real>& table,
                                 const formula::Program* boundary_formulas) {
  if (states_.size() == 0 || !is_sampling_) return;
  const Device device = states_.device();
  const UpdatePorts<Real> update{outflows_.data(),      peak_speeds_.data(),
                                 states_.data(),        mean_excess_.data(),
                                 states_.size(),        impedance_,
                                 impedance_ratio_,      mean_rate_,
                                 1 / fixed_point_unit_, windkessels_.ref(boundary_formulas, table)};
  const bool has_whole_sums = ranks_.count() == 1 && chunks_.size() > 0;
  reduce_groups("lbm.port_outflows", device, chunks_.size(), port_links_per_chunk / 4, Sum<Index>{},
                SumOutflows<Real>{chunks_.data(), links_.data(), table.outgoing, table.incoming,
                                  outflows_.data(), static_cast<Real>(fixed_point_unit_),
                                  has_whole_sums ? finished_chunks_.data() : nullptr,
                                  chunks_.size(), update});
  if (has_whole_sums) return;
  millrace::detail::sum_over_ranks(ranks_, outflows_);
  for_each("lbm.update_ports", device, 1, update);
}

template <class Real>
std::vector<double> PressurePorts<Real>::save() const {
  if (states_.size() == 0) return {};
  std::vector<double> saved = mean_excess_.download();
  for (const PortState<Real>& state : states_.download())
    saved.insert(saved.end(), {state.density_offset, state.fastest_entry});
  return saved;
}

template <class Real>
void PressurePorts<Real>::restore(const std::vector<double>& saved) {
  if (saved.empty() || states_.size() == 0) return;
  if (std::ssize(saved) != 1 + 2 * states_.size())
    throw InputError("the checkpoint is of a flow with other openings.");
  std::vector<PortState<Real>> states(states_.size());
  for (std::size_t port = 0; port < states.size(); ++port)
    states[port] = {static_cast<Real>(saved[1 + 2 * port]), static_cast<Real>(saved[2 + 2 * port])};
  using millrace::detail::copy_bytes;
  copy_bytes(states_.device(), states_.data(), states.data(), states.size() * sizeof(states[0]));
  copy_bytes(states_.device(), mean_excess_.data(), saved.data(), sizeof(double));
}

template class PressurePorts<float>;
template class PressurePorts<double>;

}  // namespace millrace::lbm::detail
