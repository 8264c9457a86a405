// Applies the link rules of a row, in a step of the moments on a CPU.
//
// Rebuilding one population for each link would cost more than the rest of the step. So the rules
// read populations from the queues, or from whole packs of cells that are rebuilt at once.
#pragma once

#include <algorithm>
#include <bit>
#include <millrace/algorithm/range.hpp>
#include <millrace/lbm/storage/moment_step.hpp>
#include <millrace/lbm/storage/population_queues.hpp>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

namespace millrace::lbm::detail {

template <class LatticeType, class Stored, class Collision>
class RowLinks {
 public:
  using Lattice = LatticeType;
  using Real = RealOf<Stored>;

 private:
  static constexpr int D = Lattice::dimensions;
  static constexpr int lanes = Pack<Real>::lanes;
  using Layout = MomentsRef<Stored, D>;
  using Queues = PopulationQueues<Real, D>;

 public:
  RowLinks(const MomentStep<Lattice, Stored, Collision>& step, const Queues& queues, int length)
      : step_(step), queues_(queues), length_(length), cell_count_(*step.links.cell_count) {}

  /// Works out what comes back along the row's links. The queues must be as streaming left them.
  /// Rows must come in the order of the box.
  void apply_rules(const Cell& start) {
    start_ = start;
    first_ = end_;
    const BoundaryCell* const all = step_.links.cells;
    const auto lies_before = [&](const BoundaryCell& each, int x) {
      return std::tuple(each.cell[2], each.cell[1], each.cell[0]) <
             std::tuple(start[2], start[1], x);
    };
    if (first_ < cell_count_ && lies_before(all[first_], start[0]))
      first_ = std::lower_bound(all + first_, all + cell_count_, start[0], lies_before) - all;
    for (end_ = first_; end_ < cell_count_ && lies_before(all[end_], start[0] + length_);) ++end_;
    if (first_ < end_) apply_rules_of_cells();
  }

  /// Puts those results among the populations that arrive at the row.
  void deliver() {
    if (first_ == end_) return;
    MILLRACE_UNROLL
    for (int q = 0; q < Lattice::size; ++q) returning_[q] = queues_.oldest().arriving(opposite(q));
    Index next = first_;
    for (const Range& run : mirror_runs_) {
      deliver_from_table(std::exchange(next, run.end), run.begin);
      mirror(run);
    }
    deliver_from_table(next, end_);
    mirror_runs_.clear();
  }

  /// Whether the row's cell at an x face has a link in every direction that crosses the face.
  bool covers(Face face) const {
    if (first_ == end_) return false;
    const Index number = face == x_min ? first_ : end_ - 1;
    const auto crosses = [&](const Link& link) { return (link.faces & face_bit(face)) != 0; };
    constexpr int crossing = D == 2 ? 3 : (Lattice::size == 19 ? 5 : 9);
    return std::ranges::count_if(links_of(number), crosses) == crossing;
  }

  // The rest is the reader that the rules use; storage_with_reader.hpp describes readers.

  struct OneCell {
    const Real* populations;  ///< at intervals of a pack
    const Stored* stored;

    MILLRACE_FN Real population(int q) const { return populations[q * lanes]; }
    MILLRACE_FN Moments<Real, D> moments() const {
      return Layout::template load_packed<Real>(stored);
    }
  };

  MILLRACE_FN OneCell at(const Cell& cell) const {
    const Index offset = step_.from.offset_of(cell);
    return {populations_at(offset, own_), step_.from.first_on_cpu(offset)};
  }

  MILLRACE_FN Real population_beside(const Cell& cell, const Cell& step, int q) const {
    const Cell arrival = step + direction(q);
    // Beyond the row's ends, the queues hold only what heads into it.
    if (arrival[1] == 0 && arrival[2] == 0 && (arrival[0] == 0 || step[0] == 0))
      return queues_.oldest().leaving(q)[cell[0] + step[0] - start_[0]];
    return populations_of_neighbour(wrapped_once(cell + step, step_.box()))[q * lanes];
  }
  MILLRACE_FN Moments<Real, D> moments_of_neighbour(const Cell& cell) const {
    return OneCell{nullptr, step_.from.first_on_cpu(step_.from.offset_of(cell))}.moments();
  }

 private:
  struct RebuiltPack {
    Index offset = -1;
    alignas(Pack<Real>) Real populations[Lattice::size * lanes];
  };

  MILLRACE_FOR_SPEED(flatten, noinline) void apply_rules_of_cells() {
    // This is a copy, so that the compiler knows that no store changes it.
    const LinkTableRef<Real> table = step_.links;
    Real* const resting = queues_.oldest().arriving(0);
    for (Index number = first_; number < end_;) {
      const Index mirrored = mirrored_cells_from(number);
      // The table's first cell also records the ramp.
      if (mirrored == 0 || number == 0) {
        resting[table.cells[number].cell[0] - start_[0]] +=
            apply_link_rules(*this, table, number, [](int /*q*/, Real /*incoming*/) {});
      }
      if (mirrored > 0) mirror_runs_.push_back({number, number + mirrored});
      number += larger<Index>(mirrored, 1);
    }
    prefetch_next_row();
  }

  /// Most rows take only a few links from the table, too few for the CPU to see a stream.
  void prefetch_next_row() const {
    const LinkTableRef<Real>& table = step_.links;
    const int next_link = table.cells[end_].first_link;
    const auto prefetch = [](const auto* values) {
      for (int line = 0; line < 3; ++line)
        __builtin_prefetch(reinterpret_cast<const char*>(values) + 64 * line);
    };
    prefetch(table.cells + end_);
    prefetch(table.links + next_link);
    prefetch(table.values + next_link);
    prefetch(table.coefficients + next_link);
    prefetch(table.outgoing + next_link);
    prefetch(table.incoming + next_link);
    // The cells at the next row's ends were read a plane ago, and have left the nearer caches.
    for (Index next = end_; next < smaller(end_ + 2, cell_count_); ++next) {
      const Stored* const values =
          step_.from.first_on_cpu(step_.from.offset_of(table.cells[next].cell));
      for (int i = 0; i < Layout::count; ++i) __builtin_prefetch(values + i * lanes, 0, 2);
    }
  }

  std::span<const Link> links_of(Index number) const {
    const LinkTableRef<Real>& table = step_.links;
    return {table.links + table.cells[number].first_link,
            table.links + table.cells[number + 1].first_link};
  }

  /// How many cells in a line, from this one on, have the same links, all through slip faces that
  /// run along the row.
  Index mirrored_cells_from(Index number) const {
    const std::span<const Link> links = links_of(number);
    const auto mirrors = [](const Link& link) {
      return link.rule == LinkRule::copy && (link.faces & axis_faces(0)) == 0 &&
             step_inward(link) == Cell{};
    };
    if (!std::ranges::all_of(links, mirrors)) return 0;
    const BoundaryCell* const cells = step_.links.cells + number;
    const auto bits = [](const Link& link) { return std::bit_cast<unsigned>(link); };
    int count = 1;
    while (number + count < end_ && cells[count].cell[0] == cells[0].cell[0] + count &&
           std::ranges::equal(links, links_of(number + count), {}, bits, bits))
      ++count;
    return count;
  }

  /// Nothing reads what a slip link exchanged, so these go straight into the queues.
  MILLRACE_FOR_SPEED(flatten, noinline) void mirror(const Range& run) const {
    const Cell first = step_.links.cells[run.begin].cell;
    const auto count = static_cast<int>(run.end - run.begin);
    const Collision collide = step_.collide;
    for (const Link link : links_of(run.begin)) {
      const Cell first_source = first + step_along(direction(link.direction), link.faces);
      Real* const to = queues_.oldest().arriving(opposite(link.direction)) + first[0] - start_[0];
      // A periodic x cuts the sources into two stretches.
      for (int done = 0; done < count;) {
        const Cell source = wrapped_once(first_source + Cell{done, 0, 0}, step_.box());
        const int length = smaller(count - done, step_.box().upper[0] - source[0]);
        const Index offset = step_.from.offset_of(source);
        const Index lane = offset & (lanes - 1);
        Real copied[Queues::longest_row + 2 * lanes];
        for (Index x = 0; x < lane + length; x += lanes) {
          const auto m = pack_at(offset - lane + x);
          outgoing_population<Lattice>(collide, m, link.copied_direction).store(copied + x);
        }
        std::copy_n(copied + lane, length, to + done);
        done += length;
      }
    }
  }

  void deliver_from_table(Index begin, Index end) const {
    const LinkTableRef<Real>& table = step_.links;
    for (Index number = begin; number < end; ++number) {
      const int x = table.cells[number].cell[0] - start_[0];
      for (int i = table.cells[number].first_link; i < table.cells[number + 1].first_link; ++i)
        returning_[table.links[i].direction][x] = table.incoming[i];
    }
  }

  MILLRACE_FN Moments<Pack<Real>, D> pack_at(Index offset) const {
    return Layout::template load_packed<Pack<Real>>(step_.from.first_on_cpu(offset));
  }

  MILLRACE_FN const Real* populations_at(Index offset, RebuiltPack& pack) const {
    const Index lane = offset & (lanes - 1);
    if (pack.offset != offset - lane) rebuild(offset - lane, pack);
    return pack.populations + lane;
  }

  MILLRACE_FN const Real* populations_of_neighbour(const Cell& cell) const {
    const Index offset = step_.from.offset_of(cell);
    // The links of a face reach three rows, and three packs in each.
    return populations_at(offset, neighbours_[(cell[1] + cell[2]) & 3][offset / lanes & 3]);
  }

  MILLRACE_FOR_SPEED(flatten)
  MILLRACE_OUTLINED_FN void rebuild(Index offset, RebuiltPack& pack) const {
    const auto f = step_.collide.template populations<Lattice>(pack_at(offset));
    MILLRACE_UNROLL
    for (int q = 0; q < Lattice::size; ++q) f[q].store(pack.populations + q * lanes);
    pack.offset = offset;
  }

  const MomentStep<Lattice, Stored, Collision>& step_;
  const Queues& queues_;
  int length_;
  Index cell_count_;
  Cell start_{};
  // The row's range in the list of boundary cells.
  Index first_ = 0;
  Index end_ = 0;
  std::vector<Range> mirror_runs_;
  Real* returning_[Lattice::size]{};  ///< the row that takes what comes back from each direction
  mutable RebuiltPack own_;
  mutable RebuiltPack neighbours_[4][4];
};

}  // namespace millrace::lbm::detail
