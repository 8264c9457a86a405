// Makes the fluid that brings the scalars in agree with the flow's own flow rates.
//
// The scalars take the speed at an inlet from the cells beside it. At a disc or a slanted opening
// those cells form a staircase, and their speeds add up to a few percent less than the flow rate. A
// heat balance would be off by as much. The ratio hardly changes, so it is measured now and then.
#pragma once

#include <millrace/lbm/flow.hpp>

namespace millrace::transport::detail {

template <class Real>
class InflowScales {
 public:
  static constexpr Index interval = 100;

  InflowScales(const Domain& domain, Device device) {
    const DomainSetup& setup = domain.setup();
    for (int i = 0; i < std::ssize(setup.openings); ++i) {
      const Opening& opening = setup.openings[i];
      if (opening.is_disc() ||
          (opening.flow_rate && domain.inlet_section(i).heading() != opening.inward()))
        openings_.push_back(i);
    }
    sums_.resize(openings_.size());
    first_id_ = id_of_opening(setup, 0);
    if (!openings_.empty())
      scales_ = Array<Real>(device, std::vector<Real>(first_id_ + setup.openings.size(), 1));
  }

  /// By boundary id, in device memory; null if no opening needs one.
  const Real* scales() const { return scales_.data(); }

  /// `inflow(boundary_id)` is the sum of the speeds, in lattice units. MPI-collective.
  template <class Inflow>
  void measure(const lbm::Flow& flow, const Inflow& inflow) {
    for (std::size_t i = 0; i < openings_.size(); ++i) {
      const double own = larger(inflow(first_id_ + openings_[i]), 0.0);
      const double wanted =
          flow.opening_flow(openings_[i]).flow_rate / flow.plan().units().flow_rate();
      // In a least-squares fit, the times at which little flows count for little.
      sums_[i] = 0.8 * sums_[i] + Vec<double, 2>{own * wanted, own * own};
    }
    upload();
  }

  void save(Checkpoint& checkpoint) const {
    if (!sums_.empty()) checkpoint.add("inflow_sums", sums_);
  }
  void restore(const CheckpointReader& checkpoint) {
    if (sums_.empty() || !checkpoint.has("inflow_sums")) return;
    sums_ = checkpoint.values<Vec<double, 2>>("inflow_sums", std::ssize(sums_));
    upload();
  }

 private:
  void upload() {
    for (std::size_t i = 0; i < openings_.size(); ++i) {
      const auto scale =
          static_cast<Real>(sums_[i][1] > 0 ? std::clamp(sums_[i][0] / sums_[i][1], 0.8, 1.25) : 1);
      millrace::detail::copy_bytes(scales_.device(), scales_.data() + first_id_ + openings_[i],
                                   &scale, sizeof(scale));
    }
  }

  std::vector<int> openings_;
  int first_id_;
  std::vector<Vec<double, 2>> sums_;
  Array<Real> scales_;
};

}  // namespace millrace::transport::detail
