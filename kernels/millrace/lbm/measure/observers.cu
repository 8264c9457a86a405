#include <millrace/algorithm/reduce.hpp>
#include <millrace/lbm/measure/observers.hpp>

namespace millrace::lbm::detail {
namespace {

/// A buffer with the velocity and the density of the cells in a box.
template <class Real>
struct StateBuffer {
  FieldRef<Real> field;

  StateBuffer(Real* values, const Box& box, int dimensions)
      : field{values,     box.extent(0), Index{box.extent(0)} * box.extent(1),
              box.size(), box,           dimensions + 1} {}

  /// `number` counts the box's cells, x fastest.
  MILLRACE_FN Real density(Index number) const {
    return field.first[number + (field.components - 1) * field.component_stride];
  }
  MILLRACE_FN Vec<Real, 3> velocity(Index number) const {
    const Real* const own = field.first + number;
    const Index stride = field.component_stride;
    return {own[0], own[stride], field.components > 3 ? own[2 * stride] : 0};
  }
};

/// Adds the values of a slab's fluid cells to those of the earlier slabs, in groups of equal size.
template <class Value, class Real, class Kernel>
struct SlabGroups {
  Kernel kernel;
  StateBuffer<Real> state;
  MaskRef solid;
  millrace::detail::NearestBodiesRef nearest;
  Index group_size;
  Value* totals;
  bool is_first_slab;

  MILLRACE_FN Range range(Index group) const {
    return {group * group_size, smaller((group + 1) * group_size, state.field.box.size())};
  }
  MILLRACE_FN Value value(Index i) const {
    const Cell cell = millrace::detail::block_at(state.field.box, static_cast<unsigned>(i));
    if (solid(cell) || nearest(cell).covers()) return {};
    Value own = kernel(cell, state.density(i), state.velocity(i));
    if constexpr (std::is_same_v<Value, Totals>) own.odd_even_squared = odd_even_squared(cell, i);
    return own;
  }
  MILLRACE_FN void add_to(Value& total, Index i) const {
    const Cell cell = millrace::detail::block_at(state.field.box, static_cast<unsigned>(i));
    if (solid(cell) || nearest(cell).covers()) return;
    total += kernel(cell, state.density(i), state.velocity(i));
    if constexpr (std::is_same_v<Value, Totals>)
      total.odd_even_squared += odd_even_squared(cell, i);
  }
  /// The fourth difference of each component along its own axis gives the amplitude of the odd-even
  /// mode, and next to nothing for a smooth flow. Cells at walls and at a slab's ends are left out.
  MILLRACE_FN Real odd_even_squared(const Cell& cell, Index i) const {
    const Box& box = state.field.box;
    Real sum = 0;
    Index stride = 1;
    for (int axis = 0; axis < state.field.components - 1; stride *= box.extent(axis++)) {
      if (cell[axis] < box.lower[axis] + 2 || cell[axis] >= box.upper[axis] - 2) continue;
      const Real* const u = state.field.first + axis * state.field.component_stride + i;
      const Real outer[4]{u[-2 * stride], u[-stride], u[stride], u[2 * stride]};
      // Solid cells hold exactly zero.
      if (outer[0] == 0 || outer[1] == 0 || outer[2] == 0 || outer[3] == 0) continue;
      const Real amplitude = (outer[0] + outer[3] - 4 * (outer[1] + outer[2]) + 6 * u[0]) / 16;
      sum += amplitude * amplitude;
    }
    return sum;
  }
  MILLRACE_FN void store(Index group, const Value& total) const {
    totals[group] = is_first_slab ? total : totals[group] + total;
  }
};

struct CellTotals {
  template <class Real>
  MILLRACE_FN Totals operator()(const Cell& cell, Real density, const Vec<Real, 3>& u) const {
    const Vec3 velocity = convert<double, 3>(u);
    const double speed_squared = dot(velocity, velocity);
    // Both tests fail for a NaN.
    const bool is_valid = speed_squared < 1.0 / 3 && density - density == 0;
    if (!is_valid) return {0, {}, 0, 0, {}, 1, convert<double, 3>(cell)};
    return {density, velocity, speed_squared, speed_squared, cell};
  }
};

template <class Real>
struct SnapshotRef {
  Vec<Real, 4>* values;
  CellNumbersRef cells;  ///< if cells.words is null, every cell of the box has an entry

  SnapshotRef(Vec<Real, 4>* snapshot, const Storage<Real>& storage) : values(snapshot) {
    cells.box = storage.grid().box();
    if (storage.stored_cells() != nullptr) cells = storage.stored_cells()->ref();
  }
  MILLRACE_FN Vec<Real, 4>& operator()(const Cell& fluid_cell) const {
    return values[cells.words != nullptr ? cells(fluid_cell) : cells.box.number_of(fluid_cell)];
  }
};

template <class Real>
struct CellChange {
  SnapshotRef<Real> snapshot;

  MILLRACE_FN ChangeSums operator()(const Cell& cell, Real density, const Vec<Real, 3>& u) const {
    Vec<Real, 4>& before = snapshot(cell);
    const Vec3 velocity = convert<double, 3>(u);
    const Vec3 velocity_change =
        convert<double, 3>(u - Vec<Real, 3>{before[1], before[2], before[3]});
    const double density_change = density - before[0];
    before = {density, u[0], u[1], u[2]};
    return {dot(velocity_change, velocity_change), dot(velocity, velocity),
            density_change * density_change, static_cast<double>(density) * density};
  }
};

template <class Real>
struct MoveSnapshot {
  SnapshotRef<Real> snapshot;
  MaskRef solid;
  Box box;
  Vec<Real, 4>* packed;
  bool packs;  ///< false to unpack

  MILLRACE_FN void operator()(const Cell& cell) const {
    Vec<Real, 4>& own = packed[box.number_of(cell)];
    if (solid(cell)) {
      if (packs) own = {};
    } else if (packs) {
      own = snapshot(cell);
    } else {
      snapshot(cell) = own;
    }
  }
};

template <class Real>
struct CellFaceSums {
  StateBuffer<Real> layers;  ///< the two layers of cells at the face
  MaskRef solid;
  LinkTableRef<Real> table;
  const LinkOpening* link_openings;
  unsigned open_faces;
  Vec<double, 4> weights;
  int face;
  int opening;
  Box counted;

  MILLRACE_FN FaceSums operator()(Index number) const {
    if (number >= *table.cell_count) return {};
    const Cell cell = table.cells[number].cell;
    const int axis = axis_of(face);
    const int layer = is_upper(face) ? table.box.upper[axis] - 1 : table.box.lower[axis];
    if (cell[axis] != layer || !counted.contains(cell)) return {};
    FaceSums sums{};
    for (int i = table.cells[number].first_link; i < table.cells[number + 1].first_link; ++i) {
      const Link link = table.links[i];
      const LinkOpening through = link_openings != nullptr ? link_openings[i] : LinkOpening{};
      const int own_opening = through.face == face_bit(face) ? through.opening : -1;
      if ((link.faces & face_bit(face)) == 0 || own_opening != opening) continue;
      const double inflow = static_cast<double>(table.incoming[i]) - table.outgoing[i];
      sums[0] += inflow * share_of_face(cell, (link.faces & open_faces) | through.face);
      if (faces_ahead(link.direction) != face_bit(face)) continue;
      const Real risen = table.ramp_rate > 0 ? *table.last_ramp : 1;
      sums[1] = link.rule == LinkRule::pressure ? table.face_density(i, risen)
                                                : extrapolated_density(cell, link);
      sums[2] = 1;
      if (table.slips != nullptr) sums[0] -= slip_outflow(number);
    }
    return sums;
  }

 private:
  MILLRACE_FN Index number_of(const Cell& cell) const { return layers.field.box.number_of(cell); }

  /// What the slip of a modelled body carries out through the face.
  MILLRACE_FN double slip_outflow(Index number) const {
    double share = 0;
    for (int i = table.cells[number].first_link; i < table.cells[number + 1].first_link; ++i) {
      const Link link = table.links[i];
      const Cell step = direction(link.direction);
      if (link.faces == 0 && (faces_ahead(link.slip_direction()) & face_bit(face)) != 0)
        share += 6 * weights[dot(step, step)];
    }
    return (is_upper(face) ? share : -share) * table.slips[number][axis_of(face)];
  }

  /// A link through an edge between open faces is split between them by the speed across each.
  MILLRACE_FN double share_of_face(const Cell& cell, unsigned faces) const {
    if (faces == face_bit(face)) return 1;
    const Vec3 velocity = convert<double, 3>(layers.velocity(number_of(cell)));
    const auto crossing = [&](int axis) { return larger(velocity[axis], -velocity[axis]) + 1e-30; };
    double total = 0;
    for (int axis = 0; axis < 3; ++axis)
      total += (faces & axis_faces(axis)) != 0 ? crossing(axis) : 0;
    return crossing(axis_of(face)) / total;
  }

  MILLRACE_FN double extrapolated_density(const Cell& cell, const Link& link) const {
    const Cell inner = cell - direction(link.direction);
    const double density = layers.density(number_of(cell));
    if (!table.box.contains(inner) || solid(inner)) return density;
    return 1.5 * density - 0.5 * layers.density(number_of(inner));
  }
};

}  // namespace

Index observer_buffer_cells(Index stored_cells, Index box_cells, Device device) {
  // On a CPU the buffer fits the cache. On a GPU it is big enough to amortise a launch, yet small
  // compared with the storage.
  const Index on_gpu =
      std::clamp<Index>(std::max(stored_cells / 16, box_cells / 128), 1 << 16, 1 << 21);
  return std::min(std::max<Index>(stored_cells, 1 << 10), device.is_cuda() ? on_gpu : 1 << 15);
}

template <class Real>
Observers<Real>::Observers(const FlowPlan& plan, const Storage<Real>& storage)
    : storage_(storage), without_overlap_(box_without_overlap(plan.setup())) {
  const FlowSetup& setup = plan.setup();
  if (is_nested(setup)) uncounted_.emplace(plan.solid_and_foreign_cells(), storage.device());
  const Box& box = storage.grid().box();
  const CellNumbers* const stored = storage.stored_cells();
  const Index cells = observer_buffer_cells(stored != nullptr ? stored->count() : box.size(),
                                            box.size(), storage.device());
  slabs_ = small_slabs(box, cells);
  buffer_ = Array<Real>(storage.device(), 4 * std::max(cells, slabs_.front().size()));
  for (const int face : bounded_faces(setup.grid))
    open_faces_ |= setup.boundaries[face].is_open() ? face_bit(face) : 0;
  for (int q = 0; q < population_count(setup.lattice); ++q)
    weights_[dot(direction(q), direction(q))] = weight_of(setup.lattice, q);
}

template <class Real>
template <class Value, class Kernel>
Value Observers<Real>::sum_over_fluid(const char* name, const PhysicsRef<Real>& physics,
                                      const Kernel& kernel) {
  const Device device = storage_.device();
  const Index group_size = round_up(ceil_div(slabs_.front().size(), 512), 1024);
  const Index groups = ceil_div(slabs_.front().size(), group_size);
  auto* const totals =
      static_cast<Value*>(millrace::detail::scratch(device, groups * sizeof(Value)));
  for (const Box& slab : slabs_) {
    const StateBuffer<Real> state(buffer_.data(), slab, storage_.grid().dimensions());
    storage_.read(physics, slab, state.field);
    reduce_groups(name, device, ceil_div(slab.size(), group_size), group_size, Sum<Value>{},
                  SlabGroups<Value, Real, Kernel>{kernel, state, uncounted(), nearest_, group_size,
                                                  totals, &slab == slabs_.data()});
  }
  Value sum{};
  for (const Value& part : millrace::detail::download(device, totals, groups)) sum = sum + part;
  return sum;
}

template <class Real>
Totals Observers<Real>::totals(const PhysicsRef<Real>& physics) {
  return sum_over_fluid<Totals>("lbm.totals", physics, CellTotals{});
}

template <class Real>
FaceSums Observers<Real>::face_sums(const PhysicsRef<Real>& physics,
                                    const LinkTableRef<Real>& links,
                                    const LinkOpening* link_openings, int face, int opening) {
  const Grid& grid = storage_.grid();
  if ((grid.cut_faces() & face_bit(face)) != 0) return {};
  const int axis = axis_of(face);
  const int depth = smaller(2, links.box.extent(axis));
  Box box = grid.box();
  box.lower[axis] = is_upper(face) ? links.box.upper[axis] - depth : links.box.lower[axis];
  box.upper[axis] = box.lower[axis] + depth;
  if (buffer_.size() < 4 * box.size()) buffer_ = Array<Real>(storage_.device(), 4 * box.size());
  const StateBuffer<Real> layers(buffer_.data(), box, grid.dimensions());
  storage_.read(physics, box, layers.field);
  return reduce("lbm.face_sums", storage_.device(), links.cell_capacity, Sum<FaceSums>{},
                CellFaceSums<Real>{layers, storage_.solid(), links, link_openings, open_faces_,
                                   weights_, face, opening, without_overlap_});
}

template <class Real>
Vec<Real, 4>* Observers<Real>::snapshot() {
  if (has_snapshot()) return snapshot_.data();
  const CellNumbers* const stored = storage_.stored_cells();
  const Index count = stored != nullptr ? stored->count() + 1 : storage_.grid().box().size();
  snapshot_ = Array<Vec<Real, 4>>(storage_.device(), count);
  return snapshot_.data();
}

template <class Real>
ChangeSums Observers<Real>::change(const PhysicsRef<Real>& physics) {
  return sum_over_fluid<ChangeSums>("lbm.change", physics,
                                    CellChange<Real>{SnapshotRef<Real>(snapshot(), storage_)});
}

template <class Real>
void Observers<Real>::move_snapshot(const Box& box, void* values, bool packs) {
  for_each("lbm.move_snapshot", storage_.device(), box,
           MoveSnapshot<Real>{SnapshotRef<Real>(snapshot(), storage_), storage_.solid(), box,
                              static_cast<Vec<Real, 4>*>(values), packs});
}

template class Observers<float>;
template class Observers<double>;

}  // namespace millrace::lbm::detail
