// What a Flow asks of the way its state is kept, whatever the lattice and the precision.
#pragma once

#include <memory>
#include <millrace/core/step_clock.hpp>
#include <millrace/lbm/load_recorder.hpp>
#include <millrace/lbm/observers.hpp>
#include <millrace/lbm/plan.hpp>

namespace millrace::lbm::detail {

/// A cell's state at the start, in lattice units.
struct InitialCell {
  double density;
  Vec3 velocity;
  Vec<Vec3, 3> gradient;  ///< [a][b] is the derivative of component b along axis a
};

/// Pointers in the arguments are to device memory.
class Storage {
 public:
  virtual ~Storage() = default;

  /// `cells` holds those of `box`, x fastest.
  virtual void initialize(const Box& box, const InitialCell* cells) = 0;
  virtual void advance(const StepClock& clock) = 0;
  /// See Schedule::Phase.
  virtual std::optional<int> phase() const = 0;

  /// The first `count` of `cells` or, if that is null, of the cells of `box`.
  virtual void sample(const Box& box, const Cell* cells, Index count,
                      FlowSample* samples) const = 0;
  virtual Totals totals() const = 0;
  virtual FaceSums face_sums(int face) const = 0;
  /// Since the last call. The first one compares with rest.
  virtual ChangeSums change() = 0;
  virtual const LoadRecorder& loads() const = 0;
};

/// Each lattice is compiled in a file of its own.
template <class Lattice>
std::unique_ptr<Storage> make_population_storage(const FlowPlan& plan, Device device);
template <class Lattice>
std::unique_ptr<Storage> make_moment_storage(const FlowPlan& plan, Device device);

/// Sets the initial velocity and pressure, a slab at a time.
void set_initial_state(Storage& storage, const FlowPlan& plan, Device device);

}  // namespace millrace::lbm::detail
