#include <algorithm>
#include <millrace/core/launch.hpp>
#include <millrace/domain/surface_net.hpp>
#include <millrace/field/ghost_exchange.hpp>
#include <millrace/transport/body_ghosts.hpp>
#include <millrace/transport/scalar_boundary.hpp>
#include <set>

namespace millrace::transport::detail {
namespace {

template <class Real>
struct FillBodyGhost {
  const Range* by_ghost;
  const GhostTerm* terms;
  const formula::Program* amounts;
  StepClock clock;
  FieldRef<Real> value;

  MILLRACE_FN void operator()(Index i) const {
    const Range own = by_ghost[i];
    double sum = 0;
    for (Index k = own.begin; k < own.end; ++k) {
      const GhostTerm& term = terms[k];
      sum += term.of_source * value(term.source);
      if (term.of_amount != 0)
        sum += term.of_amount *
               formula::evaluate(amounts[term.boundary_id], {term.point, clock.time()});
    }
    value(terms[own.begin].ghost) =
        static_cast<Real>(sum / static_cast<double>(own.end - own.begin));
  }
};

std::vector<int> solids_with_conditions(const ScalarSetup& scalar, const Domain& domain) {
  const std::vector<std::string> names = domain.boundary_names();
  std::vector<int> ids;
  for (int id = face_count; id < std::ssize(names); ++id) {
    const bool is_solid = opening_of(domain.setup(), id) == nullptr || is_disc(domain.setup(), id);
    if (is_solid && scalar.boundary.contains(names[id])) ids.push_back(id);
  }
  return ids;
}

GhostTerm ghost_term(const WallPatch& wall, const Condition& condition, const ScalarSetup& scalar,
                     const Domain& domain) {
  const Grid& grid = domain.grid();
  const Cell step = step_through(wall.side);
  const Cell ghost = grid.wrap(wall.cell + step);
  const double conductivity = scalar.diffusivity * scalar.capacity;
  const double area = std::abs(domain.normal_at(wall)[axis_of(wall.side)]);
  GhostTerm term{ghost, grid.wrap_in_box(ghost - step), 1, 0, wall.boundary_id, wall.point};
  if (!condition.fixes_value()) {
    // With no diffusivity, no gradient gives a flux. The Scalars stage adds it to the cells.
    const bool is_gradient = condition.kind == Condition::Kind::gradient;
    if (is_gradient || conductivity > 0)
      term.of_amount = area * grid.spacing() / (is_gradient ? 1 : conductivity);
    return term;
  }
  const double distance =
      1 / make_patch(wall, area, condition, {conductivity, grid.spacing(), 1, 0}).weight;
  term.of_amount = 1 / std::max(distance, 0.5);
  // A line through a cell that is nearer to the wall would make an explicit step unstable.
  const Cell second = grid.wrap(wall.cell - step);
  if (distance < 0.5 && grid.global_box().contains(second) && !domain.scene().is_solid(second)) {
    term.source = grid.wrap_in_box(ghost - step - step);
    term.of_amount = 2 / (1 + distance);
  }
  term.of_source = 1 - term.of_amount;
  return term;
}

std::vector<Formula> amounts_by_id(const ScalarSetup& scalar, const Domain& domain) {
  std::vector<Formula> amounts;
  for (const Condition& condition : conditions_by_id(scalar, domain))
    amounts.push_back(condition.amount);
  return amounts;
}

}  // namespace

template <class Real>
bool BodyGhosts<Real>::are_needed(const ScalarSetup& scalar, const Domain& domain) {
  return !solids_with_conditions(scalar, domain).empty();
}

template <class Real>
BodyGhosts<Real>::BodyGhosts(const ScalarSetup& scalar, const Domain& domain, Field<Real>& value)
    : value_(value), amounts_(amounts_by_id(scalar, domain), value.device()) {
  const Grid& grid = domain.grid();
  const BodyMaterials materials(scalar, domain);
  const std::vector<Condition> conditions = conditions_by_id(scalar, domain);
  const auto is_free = [&](const Cell& cell) {
    return grid.box().contains(cell) && domain.scene().solid_cells()(cell) &&
           materials.at(cell) == nullptr;
  };
  std::vector<GhostTerm> terms;
  for (const WallPatch& wall : patches_of(domain, solids_with_conditions(scalar, domain))) {
    if (!wall.is_behind && is_free(grid.wrap(wall.cell + step_through(wall.side))))
      terms.push_back(ghost_term(wall, conditions[wall.boundary_id], scalar, domain));
  }
  std::vector<Index> own;
  own.reserve(terms.size());
  for (const GhostTerm& term : terms) own.push_back(grid.global_box().number_of(term.ghost));
  const std::vector<Index> all = ranks_of(grid).join(own);
  const std::set<Index> first_layer(all.begin(), all.end());
  add_layer(std::move(terms));

  std::vector<GhostTerm> behind;
  for (const Index number : first_layer) {
    for (int side = 0; side < 2 * grid.dimensions(); ++side) {
      const Cell cell = grid.wrap(grid.global_box().cell_at(number) + step_through(side));
      if (is_free(cell) && !first_layer.contains(grid.global_box().number_of(cell)))
        behind.push_back({cell, grid.wrap_in_box(cell - step_through(side)), 1, 0, 0, {}});
    }
  }
  add_layer(std::move(behind));
}

template <class Real>
void BodyGhosts<Real>::add_layer(std::vector<GhostTerm> terms) {
  std::ranges::stable_sort(
      terms, {}, [&](const GhostTerm& term) { return value_.grid().box().number_of(term.ghost); });
  std::vector<Range> by_ghost;
  for (Index i = 0; i < std::ssize(terms); ++i) {
    if (i == 0 || terms[i].ghost != terms[i - 1].ghost) by_ghost.push_back({i, i});
    ++by_ghost.back().end;
  }
  layers_.push_back(
      Layer{Array<GhostTerm>(value_.device(), terms), Array<Range>(value_.device(), by_ghost)});
}

template <class Real>
void BodyGhosts<Real>::fill(const StepClock& clock) {
  for (const Layer& layer : layers_) {
    millrace::detail::exchange_ghosts(value_, 2);
    for_each("transport.body_ghosts", value_.device(), layer.by_ghost.size(),
             FillBodyGhost<Real>{layer.by_ghost.data(), layer.terms.data(), amounts_.programs(),
                                 clock, millrace::detail::FieldAccess::ref(value_)},
             20);
  }
}

template class BodyGhosts<float>;
template class BodyGhosts<double>;

}  // namespace millrace::transport::detail
