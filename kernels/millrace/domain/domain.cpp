#include <fmt/format.h>

#include <millrace/core/error.hpp>
#include <millrace/core/schedule.hpp>
#include <millrace/domain/disc.hpp>
#include <millrace/domain/fluid_regions.hpp>
#include <millrace/domain/moving/moving_plan.hpp>
#include <millrace/field/decomposition.hpp>

namespace millrace {
namespace {

DomainSetup checked_setup(DomainSetup setup) {
  require_consistent(setup);
  return setup;
}

Units units_without_flow(const DomainSetup& setup) {
  return {setup.grid.dimensions(), setup.grid.spacing(), setup.time_step, setup.density, 0};
}

std::map<int, InletSection> inlet_sections_of(const DomainSetup& setup, const Scene& scene) {
  std::map<int, InletSection> sections;
  for (int i = 0; i < std::ssize(setup.openings); ++i) {
    const Opening& opening = setup.openings[i];
    if (opening.flow_rate || (opening.is_disc() && opening.boundary.sets_velocity() &&
                              !is_zero(opening.boundary.velocity)))
      sections.try_emplace(i, setup, scene, i);
  }
  return sections;
}

std::vector<Formula> formulas_of_boundaries(const Domain& domain) {
  const DomainSetup& setup = domain.setup();
  std::vector<Formula> formulas;
  const auto add = [&](const VectorFormula& velocity, const Formula& pressure) {
    formulas.insert(formulas.end(), velocity.begin(), velocity.end());
    formulas.push_back(pressure);
  };
  for (const Boundary& boundary : setup.boundaries) add(boundary.velocity, boundary.pressure);
  for (const Body& body : setup.bodies) add(body.velocity, 0);
  for (int i = 0; i < std::ssize(setup.openings); ++i) {
    const Opening& opening = setup.openings[i];
    VectorFormula velocity = opening.boundary.velocity;
    for (int axis = 0; axis < 3 && opening.flow_rate; ++axis)
      velocity.at(axis) = opening.flow_rate->times(domain.inlet_section(i).heading()[axis]);
    add(velocity, opening.boundary.pressure);
  }
  return formulas;
}

}  // namespace

std::vector<Solid> solids_of(const DomainSetup& setup) {
  std::vector<Solid> solids;
  solids.reserve(setup.bodies.size());
  for (const Body& body : setup.bodies)
    solids.push_back({body.name, body.placed_shape(), body.invert && !body.moves(), body.moves()});
  for (const Opening& opening : setup.openings) {
    if (!has_discs(setup)) break;
    solids.push_back({opening.name, opening.is_disc() ? make_disc(opening, setup.grid) : nullptr,
                      false, !opening.is_disc()});
  }
  return solids;
}

Domain::Domain(OnlyScene /*tag*/, std::shared_ptr<const DomainSetup> setup, const Units& units)
    : setup_(std::move(setup)),
      units_(units),
      scene_(std::make_shared<Scene>(setup_->grid, solids_of(*setup_))) {}

std::vector<DomainSetup> Domain::sealed_boxes(const DomainSetup& setup) {
  std::vector<DomainSetup> setups = setups_of_boxes(setup);
  if (setups.size() == 1 || !may_seal_fluid(setup)) return setups;
  std::vector<Domain> boxes;
  boxes.reserve(setups.size());
  for (const DomainSetup& own : setups)
    boxes.push_back(
        {OnlyScene{}, std::make_shared<const DomainSetup>(own), units_without_flow(own)});
  std::vector<std::vector<CellRun>> sealed = sealed_fluid(boxes);
  for (DomainSetup& own : setups) own.nesting.sealed = std::move(sealed[own.nesting.number]);
  return setups;
}

Domain::Domain(std::shared_ptr<const DomainSetup> setup, const Units& units)
    : Domain(OnlyScene{}, std::move(setup), units) {
  scene_->leave_out(!is_nested(*setup_) && may_seal_fluid(*setup_) ? sealed_fluid({*this}).front()
                                                                   : setup_->nesting.sealed);
  inlet_sections_ =
      std::make_shared<const std::map<int, InletSection>>(inlet_sections_of(*setup_, *scene_));
  boundary_formulas_ = std::make_shared<const std::vector<Formula>>(formulas_of_boundaries(*this));
  if (!has_moving_bodies(*setup_)) return;
  moving_plan_ = std::make_shared<const detail::MovingPlan>(*setup_, units_, *scene_);
  if (moving_plan_->bodies.empty()) moving_plan_.reset();
}

Domain::Domain(const DomainSetup& setup) : Domain(sealed_boxes(checked_setup(setup))) {}

Domain::Domain(const std::vector<DomainSetup>& boxes)
    : Domain(std::make_shared<const DomainSetup>(boxes[0]), units_without_flow(boxes[0])) {
  for (std::size_t i = 1; i < boxes.size(); ++i)
    add_box(std::make_shared<Domain>(
        Domain(std::make_shared<const DomainSetup>(boxes[i]), units_without_flow(boxes[i]))));
  std::vector<Index> crossings(setup().bodies.size());
  for (int number = 0; number < box_count(); ++number) {
    for (const WallPatch& patch :
         crossings.empty() ? std::vector<WallPatch>() : box(number).wall_patches()) {
      const int body = patch.boundary_id - id_of_body(0);
      if (body >= 0 && body < std::ssize(crossings)) ++crossings[body];
    }
    box(number).hide_covered_cells();
  }
  if (!crossings.empty()) require_bodies_resolved(std::move(crossings));
}

void Domain::hide_covered_cells() {
  for (const Box& covered : setup_->nesting.covered) scene_->hide(hole_in(covered, grid()));
}

double Domain::fluid_volume_in_cells() const {
  double volume = 0;
  for (int number = 0; number < box_count(); ++number) {
    const Domain& own = box(number);
    Index foreign = 0;
    for (const Box& layer : foreign_layers(own.setup())) {
      for (Index i = 0; i < layer.size(); ++i)
        foreign += own.scene().solid_cells()(layer.cell_at(i)) ? 0 : 1;
    }
    if (box_count() > 1) foreign = ranks_of(grid()).combine(foreign, std::plus{});
    volume += static_cast<double>(own.scene().fluid_cell_count() - foreign) *
              (own.grid().cell_volume() / grid().cell_volume());
  }
  return volume;
}

Mask Domain::solid_and_foreign_cells() const {
  Mask mask = scene_->solid_cells();
  for (const Box& layer : foreign_layers(*setup_)) {
    for (Index i = 0; i < layer.size(); ++i) mask.mark(layer.cell_at(i));
  }
  return mask;
}

Schedule& Domain::schedule_of_box(int number, Schedule& coarsest) const {
  std::vector<int> path;
  for (; number > 0; number = box(number).setup().nesting.parent) path.push_back(number);
  Schedule* schedule = &coarsest;
  for (auto key = path.rbegin(); key != path.rend(); ++key) schedule = &schedule->finer(*key);
  return *schedule;
}

const Domain& Domain::box_owning(const Vec3& point) const {
  int number = box_count() - 1;
  while (number > 0 && !owns_point(box(number).setup(), point)) --number;
  return box(number);
}

const Domain& Domain::box_holding(int body) const {
  int number = box_count() - 1;
  const auto holds = [&](const Domain& own) {
    if (!setup_->bodies[body].moves()) return holds_body(own.setup(), body);
    return own.moving_plan_ && own.moving_plan_->find(body) != nullptr;
  };
  while (!holds(box(number))) --number;
  return box(number);
}

double Domain::volume_of(int body) const {
  const Domain& holder = box_holding(body);
  if (setup_->bodies[body].moves())
    return holder.moving_plan_->find(body)->rigid.volume * holder.grid().cell_volume();
  return static_cast<double>(holder.scene().cell_count(body)) * holder.grid().cell_volume();
}

void Domain::require_bodies_resolved(std::vector<Index> crossings) const {
  crossings = ranks_of(grid()).combine_each(std::move(crossings), std::plus{});
  for (int body = 0; body < std::ssize(crossings); ++body) {
    if (setup_->bodies[body].moves()) continue;
    const std::string key = "body." + setup_->bodies[body].name;
    std::string doubts;
    for (const std::string& warning : setup_->bodies[body].shape->warnings())
      doubts += " Note that " + warning;
    if (scene_->cell_count(body) == grid().global_box().size()) {
      throw InputError(
          key, "it fills the whole domain. Check its size, its units and `invert`." + doubts);
    }
    if (crossings[body] > 0 || volume_of(body) > 0) continue;
    throw InputError(
        key, fmt::format("it covers no cell and cuts no link, so the flow would not see "
                         "it. Move it into the domain, or make it larger than a cell ({:.4g}).{}",
                         grid().spacing(), doubts));
  }
  if (fluid_volume_in_cells() == 0)
    throw InputError("body", "the bodies leave no fluid. Check their sizes and positions.");
}

void Domain::require_covered_by(const EarlierResult& earlier) const {
  const Box& box = grid().box();
  Bounds fluid = Bounds::empty();
  for (Index row = 0; row < box.rows(); ++row) {
    Cell first = box.row_start(row);
    Cell last = first + Cell{box.extent(0) - 1, 0, 0};
    while (first[0] <= last[0] && scene_->solid_cells()(first)) ++first[0];
    while (first[0] < last[0] && scene_->solid_cells()(last)) --last[0];
    if (first[0] > last[0]) continue;
    fluid.include(grid().position(first));
    fluid.include(grid().position(last));
  }
  fluid = ranks_of(grid()).combine(fluid, [](Bounds all, const Bounds& other) {
    if (other.lower[0] > other.upper[0]) return all;
    all.include(other.lower);
    all.include(other.upper);
    return all;
  });
  try {
    earlier.require_covers(grid(), fluid.lower, fluid.upper);
  } catch (const InputError& error) {
    throw InputError("initial.from", error.what());
  }
}

std::vector<std::string> Domain::boundary_names() const {
  std::vector<std::string> names(face_count);
  for (int face = 0; face < face_count; ++face) names[face] = face_name(face);
  for (const Body& body : setup_->bodies) names.push_back(body.name);
  for (const Opening& opening : setup_->openings) names.push_back(opening.name);
  return names;
}

std::vector<std::string> Domain::names_in_use() const {
  std::vector<std::string> names = boundary_names();
  names.erase(names.begin(), names.begin() + face_count);
  auto place = names.begin();
  for (const int face : bounded_faces(grid())) place = names.insert(place, face_name(face)) + 1;
  return names;
}

std::string Domain::boundary_key(int boundary_id) const {
  const char* const table = boundary_id < id_of_opening(*setup_, 0) ? "body." : "opening.";
  return (boundary_id < face_count ? "boundary." : table) + boundary_names().at(boundary_id);
}

}  // namespace millrace
