// The particles of one kind that are in a rank's block. They fill the first slots of an array,
// mixed with free slots (State::gone). The host knows how many slots are in use, so a step need not
// wait for the device.
#pragma once

#include <millrace/particles/particle_setup.hpp>
#include <millrace/particles/step.hpp>
#include <millrace/particles/walls.hpp>

namespace millrace::particles::detail {

/// The constructor and the methods are MPI-collective: every rank must call them.
class Cloud {
 public:
  /// `number` is the kind's index, which selects its random streams.
  Cloud(const ParticleSetup& setup, int number, const Domain& domain, const Walls& walls,
        Device device);

  // The clouds of all boxes draw the same positions in the source, and each keeps those that it
  // owns.
  /// The share of the source that is this box's fluid.
  double measure_fluid_share() const;
  /// Releases those of the next `count` initial candidates that it owns, and returns their number.
  Index release_at_start(Index count);
  /// Call it after the last of those, with the sum of all boxes' shares.
  void finish_start(double fluid_share);

  /// Removes the moving particles inside a box of cells, or else outside it, and gives them to all
  /// ranks in the order of their ids.
  std::vector<Particle> take(const Box& cells, bool inside);
  /// Adds those of the particles that lie in this rank's cells.
  void add(std::vector<Particle> particles);

  /// The bodies must outlive their use here.
  void keep_out_of(const MovingBodiesRef& bodies) { moving_ = bodies; }

  // A step calls begin_step, move and cross_ranks, in that order.
  void begin_step(Index step);
  /// `time` is 1 for a whole step, or 0 to only give newly released particles their velocity.
  template <class Fluid>
  void move(const Fluid& fluid, Index step, double time = 1) {
    // Each level counts its own steps, and a particle must not meet the same numbers on another.
    const RandomKey key{seed_, first_stream_ + jump_stream, step + (Index{box_} << 48), 0};
    for_each("particles.move", device_, slots_,
             Move<Fluid>{fluid, tracker(), model_, key, static_cast<double>(step) + time,
                         drag_impulses_.data(), moving_},
             20);
  }
  void cross_ranks();

  /// The drag on each slot's particle, valid between move and cross_ranks. It is null without
  /// two-way coupling.
  const DragImpulse* drag_impulses() const { return drag_impulses_.data(); }
  Index slots() const { return slots_; }
  /// Removes the free slots, keeping the order, and returns the slots() particles that remain.
  const Particle* present();
  /// Like present(), with the positions to report; see WallsRef::is_staircase.
  const Particle* in_true_places();
  /// By boundary id, how many particles have stuck there or left there, summed over all ranks.
  std::vector<Index> endings() const;
  /// Whether any particle has crossed more than longest_move() cells in a step.
  bool was_too_fast() const;
  double longest_move() const { return model_.longest; }
  ScratchSpace& scratch() { return scratch_; }

  Index next_id() const { return next_id_; }
  /// `particles` are this rank's only; `endings` are the totals over all ranks.
  void restore(const std::vector<Particle>& particles, Index next_id, std::vector<Index> endings);

 private:
  enum Stream : unsigned { place_stream, trial_stream, count_stream, jump_stream, streams };

  Tracker tracker();
  Candidates candidates(Stream stream, Index step, bool is_within_step) const;
  void release(Index count, Index step, bool is_within_step);
  void reserve(Index slots);
  /// Removes the free slots from `first` on.
  void drop_gone(Index first = 0);
  void sort_by_cell();
  std::vector<Migrant> take_leaving();

  const ParticleSetup& setup_;
  const Walls& walls_;
  Grid grid_;
  int box_;
  Bounds source_;  ///< see Candidates
  DeviceMask foreign_;
  MovingBodiesRef moving_;
  Device device_;
  double time_step_;
  unsigned seed_;
  unsigned first_stream_;
  MotionModel model_{};
  bool follows_side_fluxes_;
  double fluid_share_ = 1;  ///< the fraction of the source that is fluid
  Index next_id_ = 0;
  Index slots_ = 0;
  Array<Particle> particles_;
  Array<Particle> spare_;
  Array<DragImpulse> drag_impulses_;
  Array<Track> tracks_;
  Array<int> leaving_;
  Array<Index> endings_;
  Array<int> was_too_fast_;
  ScratchSpace scratch_;
};

}  // namespace millrace::particles::detail
