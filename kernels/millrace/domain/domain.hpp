// The space in which a simulation runs: its grid, bodies, faces and openings.
#pragma once

#include <map>
#include <memory>
#include <millrace/domain/inlet_section.hpp>
#include <millrace/domain/refinement.hpp>
#include <millrace/domain/summed_field.hpp>
#include <millrace/domain/units.hpp>
#include <millrace/geometry/scene.hpp>
#include <millrace/io/earlier_result.hpp>

namespace millrace {

class Schedule;
namespace detail {
struct MovingPlan;
}

/// A side of a fluid cell that a boundary closes. Together, the patches cover each surface once.
struct WallPatch {
  Cell cell;
  int side;  ///< the side of the cell, as a Face
  int boundary_id;
  double fraction;         ///< the distance from the cell's centre to the boundary, in cells
  Vec3 point;              ///< where the boundary is met; on a body, as Hit::point gives it
  bool is_behind = false;  ///< it lies on the back of a disc, which is a wall

  /// The unit vector from the cell's centre through the side.
  Vec3 outward() const {
    Vec3 unit{};
    unit[axis_of(side)] = is_upper(side) ? 1 : -1;
    return unit;
  }
};

/// What Domain::scene is made of.
std::vector<Solid> solids_of(const DomainSetup& setup);

/// A Domain is kept in host memory. Flow, scalars and particles each take one, and none of them
/// owns the geometry. Copies are cheap, since they share the geometry. A refined domain is that of
/// level 0, and holds a Domain for each finer box.
class Domain {
 public:
  /// MPI-collective. Throws InputError, for instance for a body that is too small for the grid.
  explicit Domain(const DomainSetup& setup);

  /// MPI-collective. Like setups_of_boxes, and fills in Nesting::sealed, which no single box can
  /// find by itself.
  static std::vector<DomainSetup> sealed_boxes(const DomainSetup& setup);

  const DomainSetup& setup() const { return *setup_; }
  const Grid& grid() const { return setup_->grid; }
  const Units& units() const { return units_; }
  /// The bodies in their poses, and the cells that they cover. The discs follow the bodies, such
  /// that id_of_body gives the boundary id of any solid.
  const Scene& scene() const { return *scene_; }
  /// The bodies that move in this box, which the scene leaves out; null if there are none.
  const detail::MovingPlan* moving_plan() const { return moving_plan_.get(); }
  /// For an opening with a flow rate, and for a disc with a velocity.
  const InletSection& inlet_section(int opening) const { return inlet_sections_->at(opening); }
  /// Throws InputError for the key `initial.from` unless an earlier result covers all the fluid.
  /// MPI-collective.
  void require_covered_by(const EarlierResult& earlier) const;

  /// The boxes in the order of setups_of_boxes. Box 0 is this domain.
  int box_count() const { return static_cast<int>(finer_.size()) + 1; }
  const Domain& box(int number) const { return number == 0 ? *this : *finer_.at(number - 1); }
  Domain& box(int number) { return number == 0 ? *this : *finer_.at(number - 1); }
  /// The schedule of a box's stages, given that of level 0.
  Schedule& schedule_of_box(int number, Schedule& coarsest) const;
  const Domain& box_owning(const Vec3& point) const;
  /// The finest box that holds all of a body.
  const Domain& box_holding(int body) const;
  /// The volume of a body's cells in that box or, for a moving body, that of its shape.
  double volume_of(int body) const;

  /// MPI-collective: the fluid of all boxes, in cells of level 0.
  double fluid_volume_in_cells() const;

  /// Like Scene::solid_cells, with this rank's cells that other boxes own.
  Mask solid_and_foreign_cells() const;

  /// The patches of this rank's cells, ordered by cell and then by side. Each call finds them anew,
  /// so that they take no memory in a run that does not need them.
  std::vector<WallPatch> wall_patches() const;
  /// The boundary's unit normal at a patch, pointing into the fluid. Its component along the
  /// patch's axis weights the patch, so that the weights add up to the true area of a slanted wall.
  Vec3 normal_at(const WallPatch& patch) const;

  /// The name of each boundary, indexed by its id.
  std::vector<std::string> boundary_names() const;
  /// The names of the bounded faces, the bodies and the openings.
  std::vector<std::string> names_in_use() const;
  /// A boundary's key in a case file, such as "body.cylinder".
  std::string boundary_key(int boundary_id) const;
  /// The formulas_per_boundary formulas of each boundary, in the order of the ids. An opening with
  /// a flow rate has that rate times its heading in place of its velocity.
  const std::vector<Formula>& boundary_formulas() const { return *boundary_formulas_; }

  /// The body force per unit mass in each cell, with a component for each axis. Add all terms
  /// before the flow is made.
  SummedField& cell_acceleration() { return cell_acceleration_; }
  const SummedField& cell_acceleration() const { return cell_acceleration_; }
  /// The kinematic viscosity that is added to the fluid's own in each cell.
  SummedField& added_viscosity() { return added_viscosity_; }
  const SummedField& added_viscosity() const { return added_viscosity_; }
  /// Adds a term to cell_acceleration().
  void set_cell_acceleration(const RealField& term) { cell_acceleration_.add(term); }

 protected:
  /// For a derived class, which passes its own setup after checking it. The derived constructor
  /// must then call require_bodies_resolved.
  Domain(std::shared_ptr<const DomainSetup> setup, const Units& units);

  /// MPI-collective. `crossings` counts for each body the paths between this rank's cells that it
  /// cuts, in all boxes. Throws InputError if a body fills the domain, or neither covers a cell nor
  /// cuts a path.
  void require_bodies_resolved(std::vector<Index> crossings) const;
  /// Call it for each box from 1 on, in their order.
  void add_box(std::shared_ptr<Domain> finer) { finer_.push_back(std::move(finer)); }
  /// Makes the cells solid that finer boxes stand in for, except for the shells.
  void hide_covered_cells();

 private:
  struct OnlyScene {};
  Domain(OnlyScene tag, std::shared_ptr<const DomainSetup> setup, const Units& units);
  explicit Domain(const std::vector<DomainSetup>& boxes);

  std::shared_ptr<const DomainSetup> setup_;
  Units units_;
  std::shared_ptr<Scene> scene_;  ///< only constructors change it
  std::shared_ptr<const detail::MovingPlan> moving_plan_;
  std::vector<std::shared_ptr<Domain>> finer_;
  std::shared_ptr<const std::map<int, InletSection>> inlet_sections_;
  std::shared_ptr<const std::vector<Formula>> boundary_formulas_;
  SummedField cell_acceleration_{"cell_acceleration"};
  SummedField added_viscosity_{"added_viscosity"};
};

}  // namespace millrace
