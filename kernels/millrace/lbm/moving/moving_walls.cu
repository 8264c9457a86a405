#include <millrace/core/launch.hpp>
#include <millrace/domain/moving/moving_plan.hpp>
#include <millrace/lbm/boundary/disturbance.hpp>
#include <millrace/lbm/moving/moving_cell.hpp>
#include <millrace/lbm/moving/moving_walls.hpp>
#include <millrace/lbm/storage/collision_kernels.hpp>

namespace millrace::lbm::detail {
namespace {

std::vector<bool> modelled_bodies(const FlowSetup& setup) {
  std::vector<bool> flags(setup.bodies.size());
  for (int body = 0; body < std::ssize(flags); ++body)
    flags[body] = has_wall_model(setup, id_of_body(body));
  return flags;
}

Mask cells_with_links(const FlowPlan& plan) {
  Mask mask(plan.grid().box());
  const std::vector<BoundaryCell>& cells = plan.links().cells;
  for (std::size_t i = 0; i + 1 < cells.size(); ++i) mask.mark(cells[i].cell);
  return mask;
}

template <class Real>
struct MarkCoveredStates {
  MovingBodiesRef bodies;
  CellList cells;
  CellState<Real>* states;

  MILLRACE_FN void operator()(Index i) const {
    states[i].covered = bodies.nearest(bodies.grid.wrap_in_box(cells[i])).covers();
  }
};

template <class Real>
struct MovingCellLaunch {
  const Storage<Real>& storage;
  const StepInputs<Real>& inputs;
  MovingBodiesRef bodies;
  const Vec3f* disturbances;
  MaskRef linked;

  template <class Lattice, class Stored, class Collision>
  void launch(const Collision& collide) const {
    if constexpr (MomentCollision<Collision> && RunsOn<Collision, Lattice>) {
      using Layout = MomentsRef<Stored, Lattice::dimensions>;
      const auto [from, to] = std::get<MomentCopies<Stored>>(storage.moment_copies());
      constexpr Index cost = 30;
      for_each("lbm.moving_cells", storage.device(), bodies.launch_size(storage.device()),
               UpdateMovingCell<Lattice, Stored, Collision>{{Layout(from), collide},
                                                            Layout(to),
                                                            inputs.physics,
                                                            inputs.links,
                                                            inputs.velocity,
                                                            bodies,
                                                            disturbances,
                                                            storage.solid(),
                                                            linked,
                                                            storage.closed_faces()},
               cost);
    }
  }

  template <class Stored>
  void launch(const FlowSetup& setup) const {
    with_collision(setup.collision, [&](const auto& collide) {
      if (setup.lattice == LatticeKind::d2q9) launch<D2Q9, Stored>(collide);
      if (setup.lattice == LatticeKind::d3q19) launch<D3Q19, Stored>(collide);
      if (setup.lattice == LatticeKind::d3q27) launch<D3Q27, Stored>(collide);
    });
  }
};

}  // namespace

template <class Real>
MovingWalls<Real>::MovingWalls(const FlowPlan& plan, LoadRecorder& loads, Device device)
    : plan_(plan),
      loads_(loads),
      bodies_(plan, modelled_bodies(plan.setup()), device),
      linked_(cells_with_links(plan), device) {
  const DisturbingMotion disturbance(plan.setup());
  std::vector<Range> items(plan.setup().bodies.size());
  std::vector<Vec3f> spins;
  for (const millrace::detail::PlannedBody& planned : plan.moving_plan()->bodies) {
    const int body = planned.rigid.body;
    items[body] = {0, 1};
    spins.push_back(convert<float, 3>(1 / plan.units().velocity() * disturbance.spin_of(body)));
    has_wall_model_ |= has_wall_model(plan.setup(), id_of_body(body));
  }
  std::vector<Index> places;
  for (const LoadChunk& chunk : loads.add_chunks(items)) places.push_back(chunk.place);
  disturbances_ = Array<Vec3f>(device, spins);
  load_places_ = Array<Index>(device, places);
}

template <class Real>
void MovingWalls<Real>::update(const Storage<Real>& storage, const StepInputs<Real>& inputs) {
  StepInputs<Real> own = inputs;
  own.physics.viscosity_model.is_active |= has_wall_model_;
  const MovingCellLaunch<Real> cells{storage, own, bodies_.ref(), disturbances_.data(),
                                     linked_.ref()};
  using Narrow = std::conditional_t<sizeof(Real) == 4, Half, Real>;
  plan_.setup().precision == Precision::fp16 ? cells.template launch<Narrow>(plan_.setup())
                                             : cells.template launch<Real>(plan_.setup());
  static_assert(sizeof(Load) == sizeof(Vec<Vec3, 2>));
  bodies_.finish_step(inputs.physics.force, reinterpret_cast<Vec<Vec3, 2>*>(loads_.chunk_loads()),
                      load_places_.data());
}

template <class Real>
void MovingWalls<Real>::mark_covered(const CellList& cells, CellState<Real>* states) const {
  for_each("lbm.mark_covered", linked_.device(), cells.count,
           MarkCoveredStates<Real>{bodies_.ref(), cells, states});
}

template class MovingWalls<float>;
template class MovingWalls<double>;

}  // namespace millrace::lbm::detail
