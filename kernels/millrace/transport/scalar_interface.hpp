// Joins a scalar in a finer box to the same scalar in its parent.
//
// Each level has its own flux through the interface, and the two differ by their truncation errors.
// The sum of those differences is given back to the finer box's cells along the interface, so the
// scalar is conserved. Each cell takes a share that keeps it between its neighbours.
#pragma once

#include <millrace/domain/interpolation.hpp>
#include <millrace/transport/scalar_field.hpp>

namespace millrace::transport::detail {

/// Sums over an interface, in cells of the finer box.
struct InterfaceSums {
  Vec<double, 2> missing{};  ///< the content and the fill that the owned cells lack
  // The rest are over the cells that take those.
  double count = 0;
  double values = 0;
  Vec<double, 2> room{};  ///< by how much their values may rise, and fall

  friend MILLRACE_FN InterfaceSums operator+(const InterfaceSums& a, const InterfaceSums& b) {
    return {a.missing + b.missing, a.count + b.count, a.values + b.values, a.room + b.room};
  }
};

inline constexpr Index interface_items_per_group = 2048;

/// The items are the cells of the overlap, of the shell and of the rim. It clears the gains.
template <class Real>
struct SumInterface {
  HeldCells<Real> overlap;
  HeldCells<Real> shell;
  const Cell* rim;
  Index items;
  Grid grid;
  FieldRef<const Real> closed;
  FieldRef<const Real> scalar;
  Vec<Real, 2>* rooms;
  InterfaceSums* partial_sums;

  MILLRACE_FN Range range(Index group) const {
    return {group * interface_items_per_group,
            smaller((group + 1) * interface_items_per_group, items)};
  }
  MILLRACE_FN void store(Index group, const InterfaceSums& total) const {
    partial_sums[group] = total;
  }
  MILLRACE_FN InterfaceSums value_of_rim(Index i) const {
    const Real own = scalar(rim[i]);
    Vec<Real, 2> room{};
    for (int side = 0; side < 2 * grid.dimensions(); ++side) {
      if ((static_cast<int>(closed(rim[i])) & face_bit(side)) != 0) continue;
      const Real step = scalar(grid.wrap_in_box(rim[i] + step_through(side))) - own;
      room = {larger(room[0], step), larger(room[1], -step)};
    }
    rooms[i] = room;
    return {{}, 1, own, convert<double, 2>(room)};
  }
  MILLRACE_FN InterfaceSums value(Index i) const {
    if (i >= overlap.count + shell.count) return value_of_rim(i - overlap.count - shell.count);
    Vec<double, 2>& gain = i < overlap.count ? overlap.gains[i] : shell.gains[i - overlap.count];
    const Vec<double, 2> missing = (i < overlap.count ? 1.0 : 1 << grid.dimensions()) * gain;
    gain = {};
    return {missing, 0, 0, {}};
  }
};

struct SumInterfaceGroups {
  InterfaceSums* sums;  ///< the total follows the partial sums
  Index count;

  MILLRACE_FN Range range(Index) const { return {0, count}; }
  MILLRACE_FN InterfaceSums value(Index i) const { return sums[i]; }
  MILLRACE_FN void store(Index, const InterfaceSums& total) const { sums[count] = total; }
};

template <class Real>
struct ReturnMissing {
  const InterfaceSums* sums;
  const Cell* rim;
  const Vec<Real, 2>* rooms;
  ScalarRefs<Real> fields;

  MILLRACE_FN void operator()(Index i) const {
    // The fluid comes with each cell's own value, and so brings some of the content.
    const double fluid = sums->missing[1] / sums->count;
    const double content = sums->missing[0] - fluid * sums->values;
    if (fields.surplus) fields.surplus(rim[i]) += static_cast<Real>(fluid);
    const int way = content > 0 ? 0 : 1;
    if (!(sums->room[way] > 0)) return;
    const double share = larger(smaller(content / sums->room[way], 0.5), -0.5);
    const auto change = static_cast<Real>(share * rooms[i][way] / (1 + fields.at(rim[i])[1]));
    fields.value(rim[i]) = compensated_add(fields.value(rim[i]), change, fields.remainder(rim[i]));
  }
};

template <class Real>
struct ReadScalarState {
  ScalarRefs<Real> fields;
  const Cell* cells;
  millrace::detail::AlignedVec<Real, 2>* states;

  MILLRACE_FN void operator()(Index i) const { states[i] = {fields.at(cells[i])}; }
};

/// The result stays within the range of its sources.
template <class Real>
struct InterpolateScalar {
  millrace::detail::InterpolationRef<Real, 2> sources;
  ScalarRefs<Real> fields;

  MILLRACE_FN void operator()(Index i) const {
    const millrace::detail::InterfaceTarget target = sources.targets[i];
    if (target.count == 0) return;
    // Differences from one source keep the digits of a value with a large offset.
    const Vec<Real, 2> first = sources.values[sources.sources[target.first_source]];
    Vec<Real, 2> sum{};
    Real least = 0;
    Real most = 0;
    sources.for_sources(target, [&](const Vec<Real, 4>& weights, const Vec<Real, 2>& state) {
      sum += weights[0] * (state - first);
      least = smaller(least, state[0] - first[0]);
      most = larger(most, state[0] - first[0]);
    });
    sum[0] = larger(smaller(sum[0], most), least);
    fields.set(target.cell, first + sum);
  }
};

/// The cells at an interface. All scalars share them.
template <class Real>
struct InterfaceCells {
  /// MPI-collective.
  InterfaceCells(const Domain& parent, const Domain& finer, Device device)
      : to_shell(millrace::detail::InterfaceStencils::to_shell(finer, parent, false), finer.grid(),
                 device),
        to_overlap(millrace::detail::InterfaceStencils::to_overlap(parent, finer, overlap_cells),
                   parent.grid(), device) {
    const Box owned = box_without_overlap(finer.setup());
    const Box inner = grown_at_interfaces(owned, finer.grid(), -1);
    std::vector<Cell> cells;
    for (const Box& layer : millrace::detail::peel(owned, inner)) {
      const Box own = intersection(layer, finer.grid().box());
      for (Index i = 0; i < own.size(); ++i) {
        if (!finer.scene().solid_cells()(own.cell_at(i))) cells.push_back(own.cell_at(i));
      }
    }
    rim = Array<Cell>(device, cells);
  }

  millrace::detail::LevelInterpolation<Real, 2> to_shell;
  millrace::detail::LevelInterpolation<Real, 2> to_overlap;
  Array<Cell> rim;  ///< the finer box's own fluid cells beside the overlap
};

template <class Real>
class ScalarInterface {
 public:
  /// The arguments must outlive this object.
  ScalarInterface(InterfaceCells<Real>& cells, ScalarField<Real>& parent, ScalarField<Real>& finer)
      : cells_(cells),
        parent_(parent),
        finer_(finer),
        shell_(parent.hold(cells.to_shell.targets())),
        overlap_(finer.hold(cells.to_overlap.targets())),
        rooms_(device(), cells.rim.size()),
        sums_(device(), ceil_div(items(), interface_items_per_group) + 1) {}

  /// MPI-collective. Both levels must be at the same time.
  void join() {
    if (finer_.refs().remainder) return_missing();
    transfer(cells_.to_shell, finer_, parent_);
    transfer(cells_.to_overlap, parent_, finer_);
  }

 private:
  Device device() const { return finer_.values()->device(); }
  Index items() const { return overlap_.count + shell_.count + cells_.rim.size(); }

  void return_missing() {
    const Field<Real>& value = *finer_.values();
    millrace::detail::exchange_ghosts(value, 1);
    const Index groups = sums_.size() - 1;
    reduce_groups(
        "transport.interface_sums", device(), groups, interface_items_per_group,
        Sum<InterfaceSums>{},
        SumInterface<Real>{overlap_, shell_, cells_.rim.data(), items(), value.grid(),
                           finer_.closed().ref(), value.ref(), rooms_.data(), sums_.data()});
    reduce_groups("transport.interface_total", device(), 1, groups, Sum<InterfaceSums>{},
                  SumInterfaceGroups{sums_.data(), groups});
    InterfaceSums* const total = sums_.data() + groups;
    if (value.grid().is_distributed()) {
      const InterfaceSums all =
          ranks_of(value.grid())
              .combine(millrace::detail::download(device(), total, 1)[0], Sum<InterfaceSums>{});
      millrace::detail::copy_bytes(device(), total, &all, sizeof(all));
    }
    for_each("transport.return_missing", device(), cells_.rim.size(),
             ReturnMissing<Real>{total, cells_.rim.data(), rooms_.data(), finer_.refs()});
  }

  void transfer(millrace::detail::LevelInterpolation<Real, 2>& interpolation,
                ScalarField<Real>& from, ScalarField<Real>& to) {
    const auto sources = interpolation.read(
        [&](const Array<Cell>& cells, millrace::detail::AlignedVec<Real, 2>* states) {
          for_each("transport.read_sources", device(), cells.size(),
                   ReadScalarState<Real>{from.refs(), cells.data(), states});
        });
    for_each("transport.interpolate", device(), interpolation.targets().size(),
             InterpolateScalar<Real>{sources, to.refs()}, 10);
  }

  InterfaceCells<Real>& cells_;
  ScalarField<Real>& parent_;
  ScalarField<Real>& finer_;
  HeldCells<Real> shell_;
  HeldCells<Real> overlap_;
  Array<Vec<Real, 2>> rooms_;
  Array<InterfaceSums> sums_;
};

}  // namespace millrace::transport::detail
