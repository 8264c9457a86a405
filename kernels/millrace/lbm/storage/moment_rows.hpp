// A step of the moments on a CPU.
//
// A thread takes a band of rows, and marches through it along y and z, a row at a time. It rebuilds
// each row's populations into queues that stay in its cache. The row at which the queues' oldest
// entries arrive is then collided and stored.
#pragma once

#include <millrace/core/launch.hpp>
#include <millrace/lbm/storage/row_links.hpp>
#include <millrace/math/flush_denormals.hpp>
#include <millrace/math/streaming_store.hpp>

namespace millrace::lbm::detail {

template <class Lattice, class Stored, class Collision>
class MomentBand {
  using Real = RealOf<Stored>;
  static constexpr int D = Lattice::dimensions;
  using Values = Pack<Real>;
  using Layout = MomentsRef<Stored, D>;
  static constexpr int lanes = Values::lanes;
  static constexpr int pack_size = lanes * Layout::count;
  static constexpr int half_pack = pack_size / 2;
  using Queues = PopulationQueues<Real, D>;
  using Rows = typename Queues::Rows;

 public:
  MomentBand(const MomentStep<Lattice, Stored, Collision>& step, const Box& cells)
      : step_(step),
        cells_(cells),
        length_(cells.extent(0)),
        streams_(step.box().size() * Layout::count * Index{sizeof(Stored)} > (24 << 20)),
        queues_(cells),
        links_(step_, queues_, length_) {}

  template <bool Plain>
  void run() {
    constexpr Cell lag{0, 1, D == 3 ? 1 : 0};
    const Box rebuilt = cells_.grown(lag);
    for (Cell start = rebuilt.lower; start[2] < rebuilt.upper[2]; ++start[2]) {
      for (start[1] = rebuilt.lower[1]; start[1] < rebuilt.upper[1]; ++start[1]) {
        const Stored* const ahead = next_row_values(start, rebuilt);
        if (exists(start)) {
          const Cell row = wrapped_once(start, step_.box());
          send<Plain>(row, ahead);
          send_ends(row);
        }
        queues_.advance();
        if (!cells_.contains(start - lag)) continue;
        links_.apply_rules(start - lag);
        if (step_.closed_faces != 0) bounce(start - lag);
        links_.deliver();
        const Stored* const second_half = ahead + ceil_div(length_, lanes) * half_pack;
        if (Plain &&
            (step_.physics.viscosity_model.is_active || step_.physics.zones.kinds != nullptr)) {
          receive<Plain, true>(start - lag, second_half);
        } else {
          receive<Plain, !Plain>(start - lag, second_half);
        }
      }
    }
    millrace::detail::finish_streaming();
  }

 private:
  /// Whether there is a cell here. There is none beyond a closed face.
  bool exists(const Cell& cell) const {
    for (int axis = 0; axis < D; ++axis) {
      const bool is_beyond =
          cell[axis] < step_.box().lower[axis] || cell[axis] >= step_.box().upper[axis];
      if (is_beyond && (step_.closed_faces & axis_faces(axis)) != 0) return false;
    }
    return true;
  }

  /// The values of the next row, for prefetching. send and receive each prefetch half of them, a
  /// little at a time, so that the memory is never idle and its request queue is never full.
  const Stored* next_row_values(const Cell& start, const Box& rebuilt) const {
    Cell next = start + Cell{0, 1, 0};
    if (next[1] >= rebuilt.upper[1]) next += Cell{0, -rebuilt.extent(1), D - 2};
    next[2] = smaller(next[2], rebuilt.upper[2] - 1);
    return step_.from.first_on_cpu(step_.from.offset_of(wrapped_once(next, step_.box())));
  }

  static MILLRACE_FN void prefetch_half_pack(const Stored*& ahead) {
    MILLRACE_UNROLL
    for (int i = 0; i < half_pack; i += 64 / sizeof(Stored)) __builtin_prefetch(ahead + i, 0, 2);
    ahead += half_pack;
  }

  MILLRACE_FN Populations<Lattice, Real> outgoing(const Cell& cell) const {
    return step_.collide.template populations<Lattice>(
        step_.from.template load<Real>(step_.from.offset_of(cell)));
  }

  /// Calls visit(x, moments) for each pack of a row. The last may run into the row's padding.
  template <class Visitor>
  MILLRACE_FN void read_row(const Cell& start, const Visitor& visit) const {
    const Stored* from = step_.from.first_on_cpu(step_.from.offset_of(start));
    for (Index x = 0, end = length_; x < end; x += lanes, from += pack_size)
      visit(x, Layout::template load_packed<Values>(from));
  }

  template <bool Plain>
  MILLRACE_FOR_SPEED(flatten, noinline)
  void send(const Cell start, const Stored* ahead) const {
    const Rows rows = queues_.oldest();
    const Collision collide = step_.collide;
    read_row(start, [&](Index x, const Moments<Values, D>& m) {
      prefetch_half_pack(ahead);
      const auto leave = [&](int q, const Values& f) { f.store(rows.leaving(q) + x); };
      if constexpr (Plain && MayBeSecondOrder<Collision>) {
        SecondOrder<Lattice, Values>(m).for_each(leave);
      } else {
        const Populations<Lattice, Values> f = collide.template populations<Lattice>(m);
        MILLRACE_UNROLL
        for (int q = 0; q < Lattice::size; ++q) leave(q, f[q]);
      }
    });
  }

  /// Queues the populations that stream into the row from the cells beyond its two ends.
  MILLRACE_FOR_SPEED(flatten, noinline) void send_ends(const Cell start) const {
    const Rows rows = queues_.oldest();
    MILLRACE_UNROLL
    for (int heading = -1; heading <= 1; heading += 2) {
      const int x = heading > 0 ? -1 : length_;
      const Cell beyond = start + Cell{x, 0, 0};
      if (!exists(beyond)) continue;
      if (length_ == step_.box().extent(0)) {
        MILLRACE_UNROLL
        for (int q = 0; q < Lattice::size; ++q) {
          if (direction(q)[0] == heading)
            rows.leaving(q)[x] = rows.leaving(q)[x + heading * length_];
        }
        continue;
      }
      const auto f = outgoing(wrapped_once(beyond, step_.box()));
      MILLRACE_UNROLL
      for (int q = 0; q < Lattice::size; ++q) {
        if (direction(q)[0] == heading) rows.leaving(q)[x] = f[q];
      }
    }
  }

  /// Puts the row's own populations that bounce back from closed faces among those that arrive.
  MILLRACE_FOR_SPEED(flatten, noinline) void bounce(const Cell start) const {
    const Rows rows = queues_.oldest();
    const auto turn_back = [&]<class T>(int x, const Populations<Lattice, T>& f, unsigned walls) {
      MILLRACE_UNROLL
      for (int q = 1; q < Lattice::size; ++q) {
        if ((walls & faces_ahead(q)) != 0) Lanes<T>::store(f[q], rows.arriving(opposite(q)) + x);
      }
    };
    const Cell last = start + Cell{length_ - 1, 0, 0};
    const auto walls_at = [&](const Cell& cell) {
      return faces_beside(step_.box(), cell) & step_.closed_faces;
    };
    if (const unsigned walls = walls_at(start) & ~axis_faces(0); walls != 0)
      read_row(start, [&](int x, const auto& m) {
        turn_back(x, step_.collide.template populations<Lattice>(m), walls);
      });
    if ((walls_at(start) & face_bit(x_min)) != 0 && !links_.covers(x_min))
      turn_back(0, outgoing(start), face_bit(x_min));
    if ((walls_at(last) & face_bit(x_max)) != 0 && !links_.covers(x_max))
      turn_back(length_ - 1, outgoing(last), face_bit(x_max));
  }

  /// Collides and stores a row. It updates solid cells and the row's padding too, which nothing
  /// reads.
  template <bool Plain, bool MayHaveModels>
  MILLRACE_FOR_SPEED(flatten, noinline)
  void receive(const Cell start, const Stored* ahead) const {
    // These are copies, so that the compiler knows that no store changes them.
    const Rows rows = queues_.oldest();
    PhysicsRef<Real> physics = step_.physics;
    // Making these constants takes their branches, and their register spills, out of the loop.
    if constexpr (!MayHaveModels) {
      physics.viscosity_model = {};
      physics.zones = {};
    }
    const Collision collide = step_.collide;
    const bool streams = streams_;
    const Index first_number = step_.domain.number_of(start);
    const Index step_number = step_.clock.step();
    Stored* to = step_.to.first_on_cpu(step_.to.offset_of(start));
    for (Index x = 0, end = length_; x < end; x += lanes, to += pack_size) {
      prefetch_half_pack(ahead);
      MomentSums<Values, D> sums;
      sums.template add_all<Lattice>([&](int q) { return Values::load(rows.arriving(q) + x); });
      Moments<Values, D> m = sums.total();
      collide_cell<Plain>(collide, m, physics, start + Cell{static_cast<int>(x), 0, 0},
                          LoadPack<Real>{static_cast<int>(end - x)});
      const Rounding<Stored, Values> rounding(first_number + x, step_number);
      if (streams) {
        Stored packed[pack_size];
        Layout::store_packed(packed, m, rounding);
        millrace::detail::stream_pieces<lanes * sizeof(Stored), Layout::count>(to, packed);
      } else {
        Layout::store_packed(to, m, rounding);
      }
    }
  }

  MomentStep<Lattice, Stored, Collision> step_;
  Box cells_;
  int length_;
  bool streams_;  ///< whether to use non-temporal stores, since the moments do not fit the caches
  Queues queues_;
  RowLinks<Lattice, Stored, Collision> links_;
};

template <class Lattice, class Stored, class Collision>
void step_moments_on_cpu(const MomentStep<Lattice, Stored, Collision>& step) {
  using Band = MomentBand<Lattice, Stored, Collision>;
  using Queues = PopulationQueues<RealOf<Stored>, Lattice::dimensions>;
  constexpr int march = Lattice::dimensions - 1;
  const Box& box = step.cells;
  const auto even_share = [&](int axis, Index most) {
    return static_cast<int>(ceil_div(box.extent(axis), ceil_div(box.extent(axis), most)));
  };
  Cell size{
      static_cast<int>(round_up(even_share(0, Queues::longest_row), Pack<RealOf<Stored>>::lanes)),
      1, 1};
  if constexpr (Lattice::dimensions == 3) size[1] = even_share(1, Queues::most_rows(size[0]));
  size[march] = box.extent(march);
  const Box bands = millrace::detail::blocks_covering(box, size);

  // With the bands laid end to end, each thread takes an equal stretch.
  const Index total = bands.size() * size[march];
  const Index threads = cpu_threads();
  millrace::detail::run_on_cpu(threads, box.size() / threads, [&](Index thread) {
    const FlushDenormals flush;
    const Index end = total * (thread + 1) / threads;
    for (Index done = total * thread / threads; done < end;) {
      Box cells = millrace::detail::block_of(box, size, bands.cell_at(done / size[march]));
      cells.lower[march] += static_cast<int>(done % size[march]);
      cells.upper[march] =
          cells.lower[march] + static_cast<int>(smaller<Index>(cells.extent(march), end - done));
      Band band(step, cells);
      step.is_plain() ? band.template run<true>() : band.template run<false>();
      done += cells.extent(march);
    }
  });
}

}  // namespace millrace::lbm::detail
