// What all kinds of physics in a simulation share, in any consistent units.
#pragma once

#include <array>
#include <millrace/domain/boundary.hpp>
#include <millrace/domain/motion.hpp>
#include <millrace/geometry/pose.hpp>
#include <millrace/geometry/scene.hpp>
#include <optional>
#include <string>
#include <vector>

namespace millrace {

enum class Precision { fp32, fp64, fp16 };

/// The names that case files use, in the order of the enumeration.
const std::vector<std::string>& names_of(Precision);
const std::vector<std::string>& names_of(BoundaryKind);

template <class Enumeration>
const std::string& name_of(Enumeration value) {
  return names_of(value)[static_cast<std::size_t>(value)];
}

struct Body {
  std::string name;
  ShapePtr shape;
  bool invert = false;  ///< puts the fluid inside the shape
  /// The velocity of the surface, which slides but stays in place. It may vary in space and time.
  VectorFormula velocity;
  std::optional<Vec3> torque_center;  ///< by default the centre of the placed shape
  Pose pose;                          ///< moves and turns the shape
  std::optional<bool> wall_model;     ///< replaces FlowSetup::wall_model

  /// Makes each refined box that comes near the body grow to hold all of it.
  bool stays_on_one_level = false;

  // With either of these, the body moves through the grid. It then has no `velocity`.
  std::optional<PrescribedMotion> motion;
  std::optional<FreeMotion> free;

  bool moves() const { return motion || free; }
  ShapePtr placed_shape() const { return place_shape(shape, pose); }
  Vec3 center_of_torque() const { return torque_center.value_or(placed_shape()->center()); }
};

/// Asks for cells of spacing / 2^level within the bounds; see refinement.hpp.
struct Refinement {
  std::string name;
  int level = 1;
  Bounds bounds;
};

struct DomainSetup;

/// Where a setup's grid lies among the boxes of a refined domain. It is not for users to fill in.
struct Nesting {
  /// The setup that the boxes were made from; null if the grid is uniform.
  std::shared_ptr<const DomainSetup> whole;
  std::vector<CellRun> sealed;  ///< the fluid to leave out; see Domain::sealed_boxes
  int number = 0;               ///< of the box; 0 is the one that covers the domain
  int parent = -1;
  int level = 0;
  Cell offset{};            ///< of the grid's first cell from the domain's corner, in its own cells
  unsigned interfaces = 0;  ///< the faces of the grid that lie inside the domain
  std::vector<Box> covered;  ///< the cells that finer boxes stand in for
};

struct DomainSetup {
  explicit DomainSetup(const Grid& cells) : grid(cells) {}

  Grid grid;
  double time_step = 0;
  Precision precision = Precision::fp32;
  unsigned seed = 0;  ///< for rand() and randn() in formulas, for turbulence and for particles

  double viscosity = 0;  ///< the fluid's kinematic viscosity
  double density = 1;

  std::array<Boundary, face_count> boundaries;  ///< indexed by Face; periodic faces ignore theirs
  std::vector<Body> bodies;
  std::vector<Opening> openings;  ///< where two overlap, the first wins

  /// Over this time the boundaries' velocities rise smoothly from zero, and their pressures from
  /// the initial pressure.
  double ramp_time = 0;

  std::vector<Refinement> refinements;
  Nesting nesting;
};

/// Throws InputError if the grid, the time step, the faces or the openings are not usable.
void require_consistent(const DomainSetup& setup);
/// Throws InputError for more bodies than a domain may have.
void require_few_enough_bodies(std::size_t count);
/// Throws InputError for `key` unless `value` is finite and above zero.
void require_positive(const char* key, double value);

/// The faces that have a boundary condition, because their axis is not periodic.
std::vector<int> bounded_faces(const Grid& grid);
/// The index of the opening that covers `cell` on one of `faces`, which is a set of face bits.
std::optional<int> opening_at(const DomainSetup& setup, const Cell& cell, unsigned faces);

// Each boundary has an id: the six faces come first, then the bodies, and then the openings.
constexpr int id_of_body(int body) { return face_count + body; }
int id_of_opening(const DomainSetup& setup, int opening);
/// The ids of the bounded faces and of the openings.
std::vector<int> face_and_opening_ids(const DomainSetup& setup);
/// The condition on a face or an opening.
const Boundary& boundary_of(const DomainSetup& setup, int boundary_id);
/// The ids of the faces of the kind `wall`, and of the bodies.
std::vector<int> wall_ids(const DomainSetup& setup);
/// The velocity of a face or a body.
const VectorFormula& wall_velocity(const DomainSetup& setup, int boundary_id);
/// The opening with this id, or null for a face or a body.
const Opening* opening_of(const DomainSetup& setup, int boundary_id);
/// Whether fluid may pass through a face, a body or an opening.
bool is_open(const DomainSetup& setup, int boundary_id);
/// The face that a face or an opening lies on. For a disc, it is the face that points most nearly
/// in the same direction.
int face_of_boundary(const DomainSetup& setup, int boundary_id);
/// The middle of a face or of an opening.
Vec3 middle_of_boundary(const DomainSetup& setup, int boundary_id);
bool is_disc(const DomainSetup& setup, int boundary_id);
bool has_moving_bodies(const DomainSetup& setup);
bool has_discs(const DomainSetup& setup);
bool has_windkessel(const DomainSetup& setup);

/// The bytes of a number in arithmetic and in fields. An FP16 run computes in FP32.
double computed_bytes(const DomainSetup& setup);

/// A few thousand cell centres spread over `box`, to check a formula without visiting every cell.
std::vector<Vec3> sample_positions(const Grid& grid, const Box& box);

}  // namespace millrace
