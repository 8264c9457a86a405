// A test flow that exercises every part of a storage, and helpers that compare two runs of it.
#pragma once

#include "support/flows.hpp"

namespace millrace::test {

/// Flow past a spinning ball, with an inlet, an outlet, walls, a slip face and an unsteady force.
inline lbm::FlowSetup busy_setup(lbm::LatticeKind lattice, const std::vector<int>& cells) {
  lbm::FlowSetup setup = lattice_setup(lattice, cells);
  setup.acceleration = {"1e-5 * sin(t / 9)"};
  setup.initial_velocity = {"0.02 + 0.01 * sin(x / 3)", "0.01 * cos(y / 2)"};
  setup.boundaries[x_min] = {BoundaryKind::velocity, {"0.03 + 0.01 * sin(t / 5)"}};
  setup.boundaries[x_max] = {BoundaryKind::pressure};
  setup.boundaries[y_max] = {BoundaryKind::wall, {0.02}};
  setup.boundaries[z_min] = {BoundaryKind::slip};
  const bool is_plane = lattice == lbm::LatticeKind::d2q9;
  setup.bodies.push_back({.name = "ball",
                          .shape = make_sphere({9.3, 6.1, is_plane ? 0 : 4.4}, 3.2),
                          .invert = false,
                          .velocity = {"0.003 * (6.1 - y)", "0.003 * (x - 9.3)"}});
  return setup;
}

/// The busy_setup with the cumulant collision, LES and the wall model.
inline lbm::FlowSetup turbulent_setup(lbm::LatticeKind lattice, const std::vector<int>& cells) {
  lbm::FlowSetup setup = busy_setup(lattice, cells);
  setup.viscosity = 1e-4;
  setup.collision = lbm::CollisionKind::cumulant;
  setup.smagorinsky = 0.1;
  setup.wall_model = true;
  return setup;
}

/// The busy_setup and the turbulent_setup, for every combination of lattice, storage and precision.
inline std::vector<lbm::FlowSetup> every_storage(const std::vector<int>& cells) {
  std::vector<lbm::FlowSetup> setups;
  using enum lbm::LatticeKind;
  for (const lbm::FlowSetup& flow :
       {busy_setup(d2q9, cells), busy_setup(d3q19, cells), busy_setup(d3q27, cells),
        turbulent_setup(d2q9, cells), turbulent_setup(d3q27, cells)}) {
    for (const auto storage :
         {lbm::StorageKind::moments, lbm::StorageKind::populations, lbm::StorageKind::sparse}) {
      for (const Precision precision : {Precision::fp16, Precision::fp32, Precision::fp64}) {
        lbm::FlowSetup& setup = setups.emplace_back(flow);
        setup.storage = storage;
        setup.precision = precision;
      }
    }
  }
  return setups;
}

inline std::string label_of(const lbm::FlowSetup& setup) {
  return name_of(setup.lattice) + " " + name_of(setup.storage) + " " + name_of(setup.precision) +
         (setup.wall_model ? " turbulent" : "");
}

/// Every cell's velocity and pressure, the loads, and the flow through the open faces.
inline std::vector<double> measurements_of(const lbm::Flow& flow) {
  std::vector<double> all{flow.statistics().kinetic_energy, flow.statistics().mass_drift};
  const auto add = [&](const Vec3& vector) {
    all.insert(all.end(), vector.entries, vector.entries + 3);
  };
  for (const lbm::FlowSample& sample : flow.sample(flow.grid().global_box())) {
    add(sample.velocity);
    all.push_back(sample.solid ? 1 : sample.pressure);
  }
  // Loads and flow rates are sums over many links. They are scaled down to the size of one link's
  // term, so that one tolerance suits all values.
  for (const std::vector<lbm::Load>& history : flow.recent_loads(3)) {
    for (const lbm::Load& load : history) {
      add(0.1 * load.force);
      add(0.02 * load.torque);
    }
  }
  for (const int face : bounded_faces(flow.grid())) {
    if (flow.plan().setup().boundaries[face].is_open())
      add({0.01 * flow.face_flow(face).flow_rate, flow.face_flow(face).pressure, 0});
  }
  return all;
}

/// The largest absolute difference. It is infinite if a value is NaN or the lengths differ.
inline double largest_difference(const std::vector<double>& a, const std::vector<double>& b) {
  double largest = a.size() == b.size() ? 0 : unbounded;
  for (std::size_t i = 0; i < std::min(a.size(), b.size()); ++i)
    largest = std::max(largest, std::isnan(a[i] - b[i]) ? unbounded : std::abs(a[i] - b[i]));
  return largest;
}

/// The round-off error of measurements_of after a few dozen steps. For fp16 it is 1% of the inflow
/// velocity.
inline double round_off_of(Precision precision) {
  if (precision == Precision::fp16) return 3e-4;
  return precision == Precision::fp32 ? 1e-7 : 1e-15;
}

}  // namespace millrace::test
