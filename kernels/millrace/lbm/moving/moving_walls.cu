#include <millrace/core/launch.hpp>
#include <millrace/domain/moving/moving_plan.hpp>
#include <millrace/lbm/boundary/disturbance.hpp>
#include <millrace/lbm/moving/moving_cell.hpp>
#include <millrace/lbm/moving/moving_wall_model.hpp>
#include <millrace/lbm/moving/moving_walls.hpp>
#include <millrace/lbm/storage/collision_kernels.hpp>

namespace millrace::lbm::detail {
namespace {

constexpr Index cell_cost = 20;

std::vector<bool> modelled_bodies(const FlowSetup& setup) {
  std::vector<bool> flags(setup.bodies.size());
  for (int body = 0; body < std::ssize(flags); ++body)
    flags[body] = has_wall_model(setup, id_of_body(body));
  return flags;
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

template <class Lattice>
Vec<float, 4> link_weights() {
  Vec<float, 4> weights{};
  for (int q = 0; q < Lattice::size; ++q)
    weights[dot(direction(q), direction(q))] = 6 * Lattice::template weight<float>(q);
  return weights;
}

template <class Lattice, class Stored, class Collision>
void update_fluid_cells(const Collision& collide, Device device, Index count,
                        const MovingBatch& batch,
                        const MomentsRef<Stored, Lattice::dimensions>& from,
                        const CellRewriter<Stored, Lattice::dimensions>& rewrite,
                        const StepInputs<RealOf<Stored>>& inputs) {
  if constexpr (MomentCollision<Collision> && RunsOn<Collision, Lattice>)
    for_each("lbm.moving_cells", device, count,
             UpdateMovingCell<Lattice, Stored, Collision>{
                 batch, {from, collide}, rewrite, inputs.physics, inputs.links},
             cell_cost);
}

}  // namespace

template <class Real>
MovingWalls<Real>::MovingWalls(const FlowPlan& plan, LoadRecorder& loads, Device device)
    : plan_(plan),
      loads_(loads),
      bodies_(plan, modelled_bodies(plan.setup()), device),
      linked_(with_linked_cells(Mask(plan.grid().box()), plan.links()), device) {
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
  cells_ = Array<MovingCell>(device, moving_batch_size(bodies_.ref().near_capacity));
  links_ = Array<MovingLink>(device, cells_.size() * (population_count(plan.setup().lattice) - 1));
  was_covered_ = Array<bool>(device, plan.grid().box().size());
  note_covered_cells();
}

template <class Real>
void MovingWalls<Real>::note_covered_cells() {
  for_each("lbm.note_covered", linked_.device(), plan_.grid().box(),
           NoteCoveredCells{bodies_.ref(), was_covered_.data()});
}

template <class Real>
void MovingWalls<Real>::restore(const CheckpointReader& checkpoint, const std::string& name) {
  bodies_.restore(checkpoint, name);
  note_covered_cells();
}

template <class Real>
template <class Lattice, class Stored>
void MovingWalls<Real>::update_cells(const Storage<Real>& storage, const StepInputs<Real>& inputs) {
  constexpr int D = Lattice::dimensions;
  const Device device = storage.device();
  const MovingBodiesRef& bodies = bodies_.ref();
  const LinkTableRef<Real>& table = inputs.links;
  const auto [last, next] = std::get<MomentCopies<Stored>>(storage.moment_copies());
  const MomentsRef<Stored, D> from(last);
  const CellRewriter<Stored, D> rewrite{MomentsRef<Stored, D>(next), inputs.velocity,
                                        bodies.grid.global_box(), table.clock};
  const Index listed = bodies.launch_size(device);
  for_each("lbm.covered_cells", device, listed,
           FillCoveredCells<Stored, D>{bodies, from, rewrite, inputs.physics, was_covered_.data(),
                                       storage.solid(), linked_.ref(), table,
                                       link_weights<Lattice>(), storage.closed_faces()},
           cell_cost);
  for (Index first = 0; first < listed; first += cells_.size()) {
    const Index count = std::min(cells_.size(), listed - first);
    const MovingBatch batch{bodies,
                            first,
                            cells_.size(),
                            cells_.data(),
                            links_.data(),
                            Lattice::size,
                            link_weights<Lattice>(),
                            static_cast<float>(table.wall_speed_factor)};
    for_each("lbm.moving_links", device, count,
             FindMovingLinks<Real>{batch, table, disturbances_.data(), storage.solid(),
                                   linked_.ref(), storage.closed_faces()},
             cell_cost);
    if (has_wall_model_)
      for_each("lbm.moving_wall_model", device, count,
               ModelMovingWalls<Stored, D>{
                   batch, from, static_cast<float>((1 / inputs.physics.omega - Real(0.5)) / 3),
                   storage.solid(), table.box},
               cell_cost);
    with_collision(plan_.setup().collision, [&](const auto& collide) {
      update_fluid_cells<Lattice, Stored>(collide, device, count, batch, from, rewrite, inputs);
    });
    for_each("lbm.moving_loads", device, count, SumMovingLoads{batch}, cell_cost);
  }
}

template <class Real>
template <class Stored>
void MovingWalls<Real>::update_cells(const Storage<Real>& storage, const StepInputs<Real>& inputs) {
  const LatticeKind lattice = plan_.setup().lattice;
  if (lattice == LatticeKind::d2q9) update_cells<D2Q9, Stored>(storage, inputs);
  if (lattice == LatticeKind::d3q19) update_cells<D3Q19, Stored>(storage, inputs);
  if (lattice == LatticeKind::d3q27) update_cells<D3Q27, Stored>(storage, inputs);
}

template <class Real>
void MovingWalls<Real>::update(const Storage<Real>& storage, const StepInputs<Real>& inputs) {
  StepInputs<Real> own = inputs;
  own.physics.viscosity_model.is_active |= has_wall_model_;
  using Narrow = std::conditional_t<sizeof(Real) == 4, Half, Real>;
  plan_.setup().precision == Precision::fp16 ? update_cells<Narrow>(storage, own)
                                             : update_cells<Real>(storage, own);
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
