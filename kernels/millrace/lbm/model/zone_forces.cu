#include <map>
#include <millrace/core/launch.hpp>
#include <millrace/field/ghost_exchange.hpp>
#include <millrace/io/field_state.hpp>
#include <millrace/lbm/model/zone_forces.hpp>

namespace millrace::lbm::detail {
namespace {

template <class Real>
struct AddZoneAcceleration {
  const ZoneCell* cells;
  const formula::Program* programs;  ///< null to set the cells to zero
  Grid grid;
  Box box;
  double lattice_unit;
  Vec<Real, 3>* accelerations;
  StepClock clock;

  MILLRACE_FN void operator()(Index i) const {
    const ZoneCell own = cells[i];
    Vec<Real, 3>& sum = accelerations[box.number_of(own.cell)];
    if (programs == nullptr) sum = {};
    for (int axis = 0; axis < grid.dimensions() && programs != nullptr; ++axis) {
      const formula::Inputs inputs{grid.position(own.cell), clock.time(1)};
      sum[axis] +=
          static_cast<Real>(own.share * formula::evaluate(programs[axis], inputs) / lattice_unit);
    }
  }
};

Box box_around(const std::vector<std::vector<ZoneCell>>& zones, const Grid& grid) {
  Box box{grid.box().upper, grid.box().lower};
  for (const std::vector<ZoneCell>& cells : zones) {
    for (const ZoneCell& each : cells) {
      for (int axis = 0; axis < 3; ++axis) {
        box.lower[axis] = smaller(box.lower[axis], each.cell[axis]);
        box.upper[axis] = larger(box.upper[axis], each.cell[axis] + 1);
      }
    }
  }
  return box;
}

/// The box without its outermost cells where those differ, if the rest is of one kind; else empty.
std::pair<Box, int> core_of(const std::vector<int>& kinds, const Box& box, const Mask& solid) {
  if (box.size() == 0) return {};
  const int kind = kinds[box.number_of(
      box.lower + Cell{box.extent(0) / 2, box.extent(1) / 2, box.extent(2) / 2})];
  const auto is_alike = [&](const Box& part) {
    for (Index i = 0; i < part.size(); ++i) {
      if (kinds[box.number_of(part.cell_at(i))] != kind && !solid(part.cell_at(i))) return false;
    }
    return true;
  };
  Box core = box.grown(
      {box.extent(0) > 2 ? -1 : 0, box.extent(1) > 2 ? -1 : 0, box.extent(2) > 2 ? -1 : 0});
  if (kind == 0 || !is_alike(core)) return {};
  for (int side = 0; side < face_count; ++side) {
    Box layer = core;
    const int axis = axis_of(side);
    layer.lower[axis] = is_upper(side) ? box.upper[axis] - 1 : box.lower[axis];
    layer.upper[axis] = layer.lower[axis] + 1;
    if (is_alike(layer))
      (is_upper(side) ? core.upper : core.lower)[axis] =
          (is_upper(side) ? box.upper : box.lower)[axis];
  }
  return {core, kind};
}

}  // namespace

template <class Real>
ZoneForces<Real>::ZoneForces(const FlowPlan& plan, Device device)
    : grid_(plan.grid()),
      units_(plan.units()),
      forces_(grid_, "zone_forces", {grid_.dimensions(), 1}, device) {
  const Box box = box_around(plan.zone_cells(), grid_);
  std::vector<int> kinds(box.size());
  std::vector<ZoneDrag<Real>> drags(1);
  for (std::size_t i = 0; i < plan.setup().zones.size(); ++i) {
    const Zone& zone = plan.setup().zones[i];
    // Cells that had the same kind, and have the same share in this zone, get the same new kind.
    std::map<std::pair<int, float>, int> successors;
    for (const auto& [cell, share] : plan.zone_cells()[i]) {
      int& kind = kinds[box.number_of(cell)];
      const auto [found, is_new] = successors.try_emplace({kind, share}, std::ssize(drags));
      if (is_new) {
        ZoneDrag<Real> drag = drags[kind];
        for (int axis = 0; axis < grid_.dimensions(); ++axis)
          drag.inverse_permeability[axis] +=
              static_cast<Real>(share * units_.spacing * units_.spacing / zone.permeability[axis]);
        drag.forchheimer += static_cast<Real>(share * zone.forchheimer * units_.spacing);
        drags.push_back(drag);
      }
      kind = found->second;
    }
    if (is_zero(zone.acceleration)) continue;
    driven_cells_.emplace_back(device, plan.zone_cells()[i]);
    formulas_.emplace_back(std::vector<Formula>(zone.acceleration.begin(), zone.acceleration.end()),
                           device);
    varies_in_time_ |= millrace::varies_in_time(zone.acceleration);
  }
  kinds_ = Array<int>(device, kinds);
  drags_ = Array<ZoneDrag<Real>>(device, drags);
  if (!formulas_.empty()) accelerations_ = Array<Vec<Real, 3>>(device, box.size());
  ref_ = {kinds_.data(),
          box,
          drags_.data(),
          accelerations_.data(),
          static_cast<Real>(plan.setup().viscosity / units_.viscosity()),
          forces_.ref()};
  const auto [core, core_kind] = core_of(kinds, box, plan.scene().solid_cells());
  ref_.core = core;
  ref_.core_drag = drags[core_kind];
  const Array<Index> first_step(device, 1);
  evaluate_accelerations({first_step.data(), 0, units_.time_step});
  device.synchronize();
}

template <class Real>
void ZoneForces<Real>::update(const StepClock& clock) {
  if (varies_in_time_) evaluate_accelerations(clock);
}

template <class Real>
void ZoneForces<Real>::evaluate_accelerations(const StepClock& clock) {
  // Zones may overlap, so all are cleared before any is added.
  for (const bool clears : {true, false}) {
    for (std::size_t i = 0; i < formulas_.size(); ++i) {
      for_each("lbm.zone_acceleration", forces_.device(), driven_cells_[i].size(),
               AddZoneAcceleration<Real>{
                   driven_cells_[i].data(), clears ? nullptr : formulas_[i].programs(), grid_,
                   ref_.box, units_.acceleration(), accelerations_.data(), clock},
               clears ? 1 : 20);
    }
  }
}

template <class Real>
void ZoneForces<Real>::update_ghost_layer() const {
  millrace::detail::exchange_ghosts(forces_, 1);
}

template <class Real>
void ZoneForces<Real>::save(Checkpoint& checkpoint) const {
  millrace::save(forces_, checkpoint);
}

template <class Real>
void ZoneForces<Real>::restore(const CheckpointReader& checkpoint) {
  millrace::restore(forces_, checkpoint);
}

template class ZoneForces<float>;
template class ZoneForces<double>;

}  // namespace millrace::lbm::detail
