// The part of a storage that needs only its reader: link rules, loads and measurements.
#pragma once

#include <millrace/algorithm/reduce.hpp>
#include <millrace/lbm/forcing.hpp>
#include <millrace/lbm/storage.hpp>
#include <millrace/math/half.hpp>

namespace millrace::lbm::detail {

/// The post-collision moments of a cell that starts with the viscous stress its gradient implies.
/// Starting from equilibrium instead would cost an order of accuracy.
template <class Real, int D>
MILLRACE_FN Moments<Real, D> initial_moments(const InitialCell& cell,
                                             const CellPhysics<Real, D>& physics) {
  const Vec<Real, D> u = convert<Real, D>(cell.velocity);
  Moments<Real, D> m;
  m.density = static_cast<Real>(cell.density);
  m.momentum = u + Real(0.5) * physics.force;
  for_axis_pairs<D>([&](int a, int b) {
    const auto strain = static_cast<Real>(cell.gradient[a][b] + cell.gradient[b][a]);
    m.flux(a, b) = u[a] * u[b] + (u[a] * physics.force[b] + u[b] * physics.force[a]) / 2 -
                   (1 / physics.omega - 1) / 3 * strain;
  });
  return m;
}

template <class Reader>
class StorageBase : public Storage {
 public:
  using Real = typename Reader::Real;

  StorageBase(const FlowPlan& plan, Device device)
      : grid_(plan.setup().grid),
        units_(plan.units()),
        device_(device),
        solid_(plan.scene().solid_cells(), device),
        forcing_(plan, device),
        loads_(plan, device),
        boundary_cells_(device, plan.links().cells),
        links_(device, plan.links().links),
        curvatures_(device, std::vector<Real>(plan.links().curvatures.begin(),
                                              plan.links().curvatures.end())),
        outgoing_(device, links_.size()),
        incoming_(device, links_.size()),
        rest_gains_(device, boundary_cell_count()),
        boundary_{grid_.box(),        boundary_cells_.data(),
                  links_.data(),      forcing_.link_values(),
                  curvatures_.data(), is_zero(plan.setup().initial_velocity) ? Real(0.5) : Real(1),
                  outgoing_.data(),   incoming_.data(),
                  rest_gains_.data()} {
    for (const int face : bounded_faces(grid_)) {
      closed_faces_ |= face_bit(face);
      if (plan.setup().boundaries[face].is_open()) open_faces_ |= face_bit(face);
    }
  }

  void advance(const StepClock& clock) final {
    forcing_.update(clock);
    odd_step_ = !odd_step_;
    update_cells(clock);
    loads_.record(boundary_);
    // The lattice conserves a momentum whose sign alternates from cell to cell and step to step, so
    // a wall that jerks into motion would leave a ripple for ever. Half speed at first leaves none.
    boundary_.wall_share = 1;
  }

  std::optional<int> phase() const final {
    // A cell field trades places with its second copy when it is iterated.
    if (boundary_.wall_share != 1 || forcing_.has_cell_fields()) return std::nullopt;
    return odd_step_ ? 1 : 0;
  }

  void sample(const Box& box, const Cell* cells, Index count, FlowSample* samples) const override {
    for_each("lbm.sample", device_, count,
             SampleCells<Reader>{flow(), grid_, units_, box, cells, samples});
  }

  Totals totals() const override {
    return reduce("lbm.totals", device_, grid_.box(), Sum<Totals>{}, CellTotals<Reader>{flow()});
  }

  FaceSums face_sums(int face) const override {
    return reduce("lbm.face_sums", device_, boundary_cell_count(), Sum<FaceSums>{},
                  CellFaceSums<Reader>{flow(), boundary_, open_faces_, face});
  }

  ChangeSums change() override {
    if (remembered_.size() == 0) remembered_ = Array<CellState<Real>>(device_, grid_.box().size());
    return reduce("lbm.change", device_, grid_.box(), Sum<ChangeSums>{},
                  CellChange<Reader>{flow(), grid_.box(), remembered_.data()});
  }

  const LoadRecorder& loads() const override { return loads_; }

 protected:
  virtual Reader reader() const = 0;
  /// Applies the link rules, streams and collides. boundary() then holds what each link exchanged.
  virtual void update_cells(const StepClock& clock) = 0;

  /// Of the step in progress, or else of the last one. The first is odd.
  bool is_odd_step() const { return odd_step_; }
  /// The faces of the box that are not periodic.
  unsigned closed_faces() const { return closed_faces_; }
  Device device() const { return device_; }
  MaskRef solid() const { return solid_.ref(); }
  PhysicsRef<Real> physics() const { return forcing_.physics(); }
  const LinksRef<Real>& boundary() const { return boundary_; }
  Index boundary_cell_count() const { return boundary_cells_.size() - 1; }

 private:
  FlowReader<Reader> flow() const { return {reader(), physics(), solid()}; }

  Grid grid_;
  Units units_;
  Device device_;
  DeviceMask solid_;
  Forcing<Real> forcing_;
  LoadRecorder loads_;
  Array<BoundaryCell> boundary_cells_;
  Array<Link> links_;
  Array<Real> curvatures_;
  Array<Real> outgoing_;
  Array<Real> incoming_;
  Array<Real> rest_gains_;
  LinksRef<Real> boundary_;
  unsigned closed_faces_ = 0;
  unsigned open_faces_ = 0;
  bool odd_step_ = false;
  Array<CellState<Real>> remembered_;
};

template <template <class, class> class Kind, class Lattice>
std::unique_ptr<Storage> make_in_precision(const FlowPlan& plan, Device device) {
  switch (plan.setup().precision) {
    case Precision::fp16:
      return std::make_unique<Kind<Lattice, Half>>(plan, device);
    case Precision::fp64:
      return std::make_unique<Kind<Lattice, double>>(plan, device);
    default:
      return std::make_unique<Kind<Lattice, float>>(plan, device);
  }
}

}  // namespace millrace::lbm::detail
