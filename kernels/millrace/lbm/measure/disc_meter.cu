#include <millrace/algorithm/reduce.hpp>
#include <millrace/lbm/measure/disc_meter.hpp>

namespace millrace::lbm::detail {
namespace {

template <class Real>
struct DiscLinkSums {
  const DiscLink* links;
  const CellState<Real>* states;
  LinkTableRef<Real> table;

  MILLRACE_FN FaceSums operator()(Index i) const {
    const DiscLink own = links[i];
    const CellState<Real>& inner = states[2 * i + 1];
    double density = states[2 * i].density;
    if (table.links[own.link].rule == LinkRule::disc_pressure) {
      density = table.face_density(own.link, table.ramp_rate > 0 ? *table.last_ramp : 1);
    } else if (!inner.solid) {
      density += own.fraction * (density - inner.density);
    }
    return {static_cast<double>(table.incoming[own.link]) - table.outgoing[own.link],
            own.area * density, own.area};
  }
};

}  // namespace

template <class Real>
DiscMeter<Real>::DiscMeter(const FlowPlan& plan, const LinkSet& links, int opening, Device device) {
  const Vec3 inward = plan.setup().openings[opening].inward();
  std::vector<DiscLink> listed;
  std::vector<Cell> cells;
  auto owner = links.cells.begin();
  for (const BoundarySource& source : links.sources) {
    if (source.opening_id != id_of_opening(plan.setup(), opening)) continue;
    while ((owner + 1)->first_link <= source.link) ++owner;
    const double weight = weight_of(plan.setup().lattice, source.direction);
    // The profile weights the pressure, since cells in the corner at the wall have a false one.
    const double area = -weight * along(source.direction, inward) * std::abs(source.opening_scale);
    listed.push_back({source.link, area, source.fraction});
    cells.insert(cells.end(), {owner->cell, owner->cell - direction(source.direction)});
  }
  links_ = Array<DiscLink>(device, listed);
  cells_ = Array<Cell>(device, cells);
  states_ = Array<CellState<Real>>(device, cells_.size());
}

template <class Real>
FaceSums DiscMeter<Real>::sums(const Storage<Real>& storage, const PhysicsRef<Real>& physics,
                               const LinkTableRef<Real>& table) {
  storage.read(physics, CellList{cells_.size(), cells_.data()}, states_.data());
  return reduce("lbm.disc_sums", storage.device(), links_.size(), Sum<FaceSums>{},
                DiscLinkSums<Real>{links_.data(), states_.data(), table});
}

template class DiscMeter<float>;
template class DiscMeter<double>;

}  // namespace millrace::lbm::detail
