// A link is a fluid cell and a lattice direction in which a boundary is in the way. The link's rule
// gives the population that comes back from that direction. Freestanding.
#pragma once

#include <millrace/core/step_clock.hpp>
#include <millrace/domain/boundary_values.hpp>
#include <millrace/lbm/model/moments.hpp>

namespace millrace::lbm {

enum class LinkRule : unsigned char {
  /// The ghost cell beyond a face is a copy of the cell inside, mirrored across slip faces.
  copy,
  /// Like `copy`, with the ghost cell's density set so that the density on the face equals the
  /// link's value.
  pressure,
  /// Like `pressure`, but it absorbs whatever differs from the cell's running mean.
  non_reflecting_pressure,
  /// Like `pressure`, through a disc at any angle. The ghost cell copies those of a DiscStencil.
  disc_pressure,
  /// Bounce-back from a wall halfway along the link. The link's value is c . wall velocity. The
  /// rules of wall_rules.hpp are corrections to this rule, and take the enum values after it.
  bounce_back,
};

/// The factor in time that multiplies the value of a bounce-back link.
enum class LinkTiming : unsigned char { wall, inlet, disturbance };

struct alignas(4) Link {
  unsigned char direction = 0;  ///< from the cell towards the boundary
  LinkRule rule = LinkRule::bounce_back;
  unsigned char faces = 0;  ///< the domain's faces that it crosses; 0 if it hits a body or a disc
  /// The population that a ghost cell copies from inside. A link that bounces back has no ghost
  /// cell, and keeps its timing, its slip direction and is_modelled here, in 2, 5 and 1 bits.
  unsigned char copied_direction = 0;

  MILLRACE_FN LinkTiming timing() const { return static_cast<LinkTiming>(copied_direction & 3U); }
  void set_timing(LinkTiming timing) { copied_direction |= static_cast<unsigned char>(timing); }

  /// Whether the link ends on a wall that has the wall model.
  bool is_modelled() const { return (copied_direction & 128U) != 0; }
  /// The link feels the wall model's slip velocity along this lattice direction; 0 for not at all.
  MILLRACE_FN int slip_direction() const { return copied_direction >> 2 & 31; }
  void set_modelled(int slip_direction) { copied_direction |= 128 | slip_direction << 2; }
};

/// What the links of one pressure face or opening share; see PressurePorts.
template <class Real>
struct PortState {
  Real density_offset;  ///< is added to the imposed density, to absorb sound
  Real fastest_entry;   ///< fluid that enters faster than this is backflow
};

/// The cells in front of a disc whose weighted mean has the velocity of a link's ghost cell, if the
/// flow does not change along the disc's normal.
struct DiscStencil {
  Vec<float, 3> weights;
  Vec<float, 3> inward;  ///< the disc's normal
  int port;
  Vec<Vec<short, 3>, 3> steps;  ///< from the link's cell
};

/// The opening that a link passes through.
struct LinkOpening {
  int opening = -1;
  unsigned face = 0;  ///< the bit of the opening's face; 0 for a disc
};

/// Stochastic rounding to FP16 numbers a cell's random draws. The collision uses the numbers below
/// this one, and links use the rest.
inline constexpr int first_link_draw = D3Q27::size;

/// A cell that has links.
struct BoundaryCell {
  Cell cell;
  int first_link;  ///< its links end where those of the next cell begin
};

/// The running mean of a cell at a non-reflecting face. Whatever differs from it counts as sound,
/// so a steady flow does not feel the face. Poinsot & Lele (J. Comput. Phys. 101, 1992) relax their
/// boundaries in the same way.
struct RunningMean {
  Vec3 momentum;
  double density;
  double unused;  ///< checkpoints have a value in this place
  double is_set;  ///< 0 before the first step
};

/// Brings a cell that is one step past a periodic face back into the box.
MILLRACE_FN Cell wrapped_once(Cell cell, const Box& box) {
  MILLRACE_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    if (cell[axis] < box.lower[axis]) cell[axis] += box.extent(axis);
    if (cell[axis] >= box.upper[axis]) cell[axis] -= box.extent(axis);
  }
  return cell;
}

/// The step from a link's cell away from the open faces that the link crosses.
MILLRACE_FN Cell step_inward(const Link& link) {
  Cell step{};
  MILLRACE_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const int heading = direction(link.direction)[axis];
    const bool is_mirrored = direction(link.copied_direction)[axis] == heading;
    if ((link.faces & axis_faces(axis)) != 0 && !is_mirrored) step[axis] = -heading;
  }
  return step;
}

/// What a kernel sees of a level's Boundaries. The cells are in the order of the box.
template <class Real>
struct LinkTableRef {
  Box box;  ///< the level's stored cells
  /// Launches cover the capacity, and the entries from *cell_count on do nothing. The count is in
  /// device memory, so that a kernel can rebuild the table and a recorded launch stays valid.
  Index cell_capacity = 0;
  const int* cell_count = nullptr;
  const BoundaryCell* cells = nullptr;

  // One entry for each link.
  const Link* links = nullptr;
  const Real* values = nullptr;  ///< see LinkRule
  /// A wall rule's coefficient, a pressure link's port, a disc link's DiscStencil from 1, or 1 if a
  /// velocity face's link may copy.
  const Real* coefficients = nullptr;
  Real* outgoing = nullptr;  ///< the population that left along the link in this step
  Real* incoming = nullptr;  ///< the population that the rule sent back

  // One entry for each cell.
  Real* rest_gains = nullptr;            ///< the result of apply_link_rules
  RunningMean* running_means = nullptr;  ///< null unless a face is non-reflecting
  double mean_rate = 0;                  ///< the weight of each step in the running means

  // These two are null unless a wall has the wall model; see WallModel.
  const Vec<Real, 3>* slips = nullptr;  ///< for each cell
  const Real* slip_offset = nullptr;

  const PortState<Real>* ports = nullptr;
  const DiscStencil* disc_stencils = nullptr;
  Real inverse_viscosity = 0;

  Real inlet_ramp_rate = 0;    ///< like ramp_rate, but for the inlets alone
  Real disturbance_rate = 0;   ///< one over the steps that the disturbance lasts
  Real disturbance_start = 0;  ///< in steps
  Real wall_speed_factor = 1;  ///< the share of the walls' velocity that applies in this step
  Real ramp_rate = 0;          ///< one over the steps of a soft start; 0 if there is none
  Real start_density = 0;      ///< the density from which a soft start raises pressure faces
  Real* last_ramp = nullptr;   ///< ramp() as it was in the last step
  StepClock clock{};

  /// How far a soft start has come, from 0 to 1.
  MILLRACE_FN Real ramp() const {
    return ramp_rate > 0 ? smooth_rise(ramp_rate * (static_cast<Real>(clock.step()) + Real(0.5)))
                         : 1;
  }
  /// The share of a bounce-back link's value that applies in this step. `risen` is ramp().
  MILLRACE_FN Real share_of_value(LinkTiming timing, Real risen) const {
    if (timing == LinkTiming::wall || (timing == LinkTiming::inlet && inlet_ramp_rate == 0))
      return risen * wall_speed_factor;
    const Real step = static_cast<Real>(clock.step()) + Real(0.5);
    if (timing == LinkTiming::inlet) return smooth_rise(inlet_ramp_rate * step);
    // One smooth swing to and fro, with a peak of 1. Its mean is zero, so it leaves no mass behind.
    const Real x = smaller(larger(disturbance_rate * (step - disturbance_start), Real(0)), Real(1));
    return 56 * x * x * (1 - x) * (1 - x) * (1 - 2 * x);
  }
  /// What the wall model adds to the value of a bounce-back link of the boundary cell `number`.
  MILLRACE_FN Real slip_value(Index number, const Link& link) const {
    const int q = link.slip_direction();
    return q != 0 ? along(q, slips[number]) - *slip_offset * dot(slips[number], slips[number]) : 0;
  }
  /// The density that a pressure link imposes, at this point of the ramp.
  MILLRACE_FN Real face_density(int link, Real risen) const {
    return values[link] - (1 - risen) * (values[link] - start_density);
  }
};

// Short cuts that a reader may offer. nvcc 12.0 takes the same tests for true inside a method.
template <class Reader>
concept KeepsOutgoing = requires(const Reader& state) { state.outgoing(0); };
template <class Reader>
concept ReadsBeside =
    requires(const Reader& state, Cell cell) { state.population_beside(cell, cell, 0); };

/// A boundary cell while its rules are applied. It reads the post-collision state of the last step
/// through a storage's reader.
template <class Reader>
struct LinkedCell {
  using Real = typename Reader::Real;
  const Reader& state;
  const LinkTableRef<Real>& table;
  Index number;  ///< the cell's index in the link table
  Cell cell;
  typename Reader::OneCell own;
  Real ramp;

  /// The population that left along the cell's link in direction q.
  MILLRACE_FN Real outgoing(int q) const {
    if constexpr (KeepsOutgoing<Reader>) {
      return state.outgoing(q);
    } else {
      return own.population(q);
    }
  }

  /// A population of the fluid cell that lies `step` away.
  MILLRACE_FN Real population_at(const Cell& step, int q) const {
    if constexpr (ReadsBeside<Reader>) {
      return state.population_beside(cell, step, q);
    } else {
      return state.population(wrapped_once(cell + step, table.box), q);
    }
  }
  MILLRACE_FN Vec<Real, 3> momentum_at(const Cell& step) const {
    const Cell other = wrapped_once(cell + step, table.box);
    if constexpr (ReadsBeside<Reader>) {
      return convert<Real, 3>(state.moments_of_neighbour(other).momentum);
    } else {
      return convert<Real, 3>(state.at(other).moments().momentum);
    }
  }
};

/// Where a link meets a body or a modelled wall. The host chooses the link's wall rule from this.
struct WallSite {
  double fraction;  ///< the distance from the cell to the wall, in link lengths
  bool is_along_axis;
  bool has_fluid_behind;  ///< nothing cuts the opposite link
  double tau;
  bool is_sliding;   ///< the body has a velocity
  bool is_modelled;  ///< the wall has the wall model
};

/// A wall link during a step.
template <class Real>
struct WallLink {
  int direction;
  Real outgoing;            ///< the population that left along the link
  Real wall_term;           ///< 6 w c . wall velocity, which bounce-back subtracts from it
  const Real& coefficient;  ///< the number that the rule's coefficient_at gave
};

}  // namespace millrace::lbm
