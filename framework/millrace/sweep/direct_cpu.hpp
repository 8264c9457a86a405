// The direct engine on the CPU, whose rows are vectorised. launchers.hpp starts it.
#pragma once

#include <millrace/sweep/direct.hpp>
#include <millrace/sweep/whole_row.hpp>

namespace millrace::detail {

/// Calls visit(x) along a row. The loop vectorises, except in a reduction, whose order is fixed.
template <class Job, class Visitor>
MILLRACE_FN void along_row(const Job& job, int begin, int end, typename Job::Total& total,
                           const Visitor& visit) {
  if constexpr (Job::reduces) {
    for (int x = begin; x < end; ++x) total = job.combine(total, visit(x));
  } else {
    // "omp simd" would turn each local struct into an array in memory, and then fail to vectorise.
    MILLRACE_INDEPENDENT
    for (int x = begin; x < end; ++x) visit(x);
  }
}

/// Sweeps boxes of cells. Each kind of loop is a function that is not inlined, so that it gets all
/// the registers. `__restrict` says that no store changes the job.
template <class Job>
class CpuRows {
  using T = typename Job::T;
  using Total = typename Job::Total;
  static constexpr int slowest = Job::dimensions - 1;
  static constexpr bool blends_row_ends = Job::radius > 0 && !Job::handles_faces && !Job::reduces;

 public:
  CpuRows(const Job& job, bool prefetches)
      : job_(job), stored_(job.inputs[0].box), prefetches_(prefetches) {
    for (int i = 0; i < Job::reads; ++i) {
      for (int face = 0; face < 2 * Job::dimensions; ++face) {
        const Halo<T>& halo = job.halos[i];
        const bool mirrors = !Job::handles_faces && (halo.mirrored_faces & face_bit(face)) != 0;
        if (mirrors || halo.periods[axis_of(face)] != 0) margins_[face] = Job::radius;
      }
      stored_ = intersection(stored_, job.inputs[i].box);
      copies_first_ |= Job::iterates && job.inputs[i].components > Pending<int>::tracked;
    }
  }

  Total sweep(const Box& cells) {
    Total total = job_.combine.identity();
    // Ends that are done apart must follow while their rows are in the first-level cache.
    constexpr int rows_together = blends_row_ends ? 1 << 14 : 16;
    Box rows = cells;
    for (int z = cells.lower[2]; z < cells.upper[2]; ++z) {
      rows.lower[2] = z;
      rows.upper[2] = z + 1;
      for (rows.lower[1] = cells.lower[1]; rows.lower[1] < cells.upper[1];
           rows.lower[1] = rows.upper[1]) {
        rows.upper[1] = smaller(rows.lower[1] + rows_together, cells.upper[1]);
        total = job_.combine(total, sweep_keeping_components(rows));
      }
    }
    job_.frame.fault.raise_any(faults_);
    return total;
  }

 private:
  /// If the kernel of iterate turns out to leave components as they are, they are copied before it
  /// from then on. It writes to other buffers than it reads, so the rows can be done again.
  Total sweep_keeping_components(const Box& rows) {
    if constexpr (Job::iterates && !Job::scalars) {
      if (!copies_first_) {
        sweep_rows(rows);
        copies_first_ = (faults_ & left_a_component) != 0;
        if (!copies_first_) return {};
      }
      for_slots(std::make_integer_sequence<int, Job::writes>{}, [&](auto slot) {
        const auto from = job_.template input<decltype(slot)::index>();
        const auto to = job_.template output<decltype(slot)::index>();
        for (int component = 1; component < from.components; ++component) {
          for (Cell start = rows.lower; start[1] < rows.upper[1]; ++start[1])
            __builtin_memcpy(&to(start, component), &from(start, component),
                             rows.extent(0) * sizeof(*to.first));
        }
      });
    }
    return sweep_rows(rows);
  }

  /// The part of `rows` from `begin` to `end` along an axis. If it is empty, it still lies within
  /// them.
  static Box clipped(Box rows, int axis, int begin, int end) {
    rows.lower[axis] = smaller(larger(rows.lower[axis], begin), rows.upper[axis]);
    rows.upper[axis] = larger(smaller(rows.upper[axis], end), rows.lower[axis]);
    return rows;
  }

  /// The part of `rows` that reads nothing past the two faces of an axis.
  Box away_from_faces(const Box& rows, int axis) const {
    if constexpr (Job::radius == 0) return rows;
    return clipped(rows, axis, margins_[face_of(axis, false)],
                   job_.halos[0].cells[axis] - margins_[face_of(axis, true)]);
  }

  /// Calls visit(box) for the parts of `whole` before and after `middle` along an axis.
  template <class Visitor>
  static void on_both_sides(const Box& whole, const Box& middle, int axis, const Visitor& visit) {
    Box side = whole;
    side.upper[axis] = middle.lower[axis];
    if (side.size() > 0) visit(side);
    side.lower[axis] = middle.upper[axis];
    side.upper[axis] = whole.upper[axis];
    if (side.size() > 0) visit(side);
  }

  Total sweep_rows(const Box& rows) {
    if (!job_.is_unrestricted()) return by_columns(rows);
    Total total = job_.combine.identity();
    const auto add = [&](const Total& part) { total = job_.combine(total, part); };
    const auto add_with_single_ends = [&](const Box& part) {
      const Box middle = away_from_faces(part, 0);
      add(by_faces(middle));
      if constexpr (Job::radius > 0)
        on_both_sides(part, middle, 0, [&](const Box& end) { add(by_columns(end)); });
    };
    const int period = job_.halos[0].periods[0];
    if (!blends_row_ends || Job::dimensions == 1 || (period != 0 && period < Job::radius)) {
      add_with_single_ends(rows);
    } else {
      // A periodic x has no ghost cells, so WholeRow loads from the rows before and after. The
      // first and the last row in memory have none.
      const int margin = period != 0 ? Job::radius + 1 : 0;
      const Box whole =
          clipped(rows, slowest, stored_.lower[slowest] + margin, stored_.upper[slowest] - margin);
      add(by_faces(whole));
      on_both_sides(rows, whole, slowest, add_with_single_ends);
    }
    return total;
  }

  /// Gives the rows beside the faces of y and z a loop of their own.
  Total by_faces(const Box& rows) {
    if (rows.size() == 0) return job_.combine.identity();
    if constexpr (Job::handles_faces) {
      // Wrapping along y and z costs nothing inside the loop, so one loop serves every row.
      return by_rows<y_and_z_axes>(rows);
    } else {
      Box inner = away_from_faces(rows, 1);
      if (away_from_faces(rows, 2).size() == 0) inner.upper[1] = inner.lower[1];
      Total total = by_rows<0>(inner);
      if constexpr (Job::radius > 0 && Job::dimensions > 1) {
        on_both_sides(rows, inner, 1, [&](const Box& at_face) {
          total = job_.combine(total, by_rows<y_and_z_axes>(at_face));
        });
      }
      return total;
    }
  }

  template <unsigned Axes>
  MILLRACE_FOR_SPEED(flatten, noinline)
  Total by_rows(const Box box) __restrict {
    Total total = job_.combine.identity();
    Faults faults = 0;
    // Knowing that no row is empty, the compiler reads the job once and not for each row.
    if (box.extent(0) <= 0) return total;
    RowEnds<T, larger(Job::radius, 1)> ends[Job::read_slots];
    for (int i = 0; i < Job::reads && blends_row_ends; ++i) ends[i].find(job_.halos[i], box);
    for (int y = box.lower[1]; y < box.upper[1]; ++y) {
      if (Job::dimensions == 3 && prefetches_) prefetch(box, y + 2);
      const Cell first{box.lower[0], y, box.lower[2]};
      along_row(job_, 0, box.extent(0), total, [&](int along) {
        const Cell cell{first[0] + along, y, first[2]};
        if constexpr (blends_row_ends) {
          const auto source_of = [&](auto slot) MILLRACE_INLINED_LAMBDA {
            constexpr int i = decltype(slot)::index;
            using Value = typename Job::template Input<i>;
            using Row = WholeRow<T, Job::radius, Value>;
            return PastFaces<T, Job::radius, Axes, Row>{
                {StridedSource<Value>::at(job_.template input<i>(), first), &ends[i], along},
                &job_.halos[i],
                cell};
          };
          return apply_and_store<false>(job_, cell, true, source_of, faults);
        } else {
          return visit_direct<Axes, false>(job_, cell, true, faults);
        }
      });
    }
    faults_ |= faults;
    return total;
  }

  /// Fetches what a row to come needs from memory. In 3-D, a CPU's own prefetcher loses track of
  /// that among the rows that come from the cache.
  MILLRACE_FOR_SPEED(always_inline) void prefetch(const Box& box, int y) const {
    const auto fetch = [&](const auto& field, int ahead) MILLRACE_INLINED_LAMBDA {
      const Cell start{box.lower[0], y, box.lower[2] + ahead};
      if (!field.box.contains(start)) return;
      for (int component = 0; component < field.components; ++component) {
        const auto* const row = &field(start, component);
        for (int x = 0; x < box.extent(0); x += 64 / sizeof(*row))
          __builtin_prefetch(row + x, 0, 2);
      }
    };
    for (int i = 0; i < Job::reads; ++i) fetch(job_.inputs[i], Job::radius);
    for (int i = 0; i < Job::writes; ++i) fetch(job_.outputs[i], 0);
  }

  /// Takes any cells, one by one. It goes along y, so that the halo rules of x are worked out once.
  MILLRACE_FOR_SPEED(flatten, noinline)
  Total by_columns(const Box box) __restrict {
    Total total = job_.combine.identity();
    Faults faults = 0;
    for (int x = box.lower[0]; x < box.upper[0]; ++x) {
      for (int y = box.lower[1]; y < box.upper[1]; ++y) {
        const Cell cell{x, y, box.lower[2]};
        total =
            job_.combine(total, visit_direct<all_axes>(job_, cell, job_.is_active(cell), faults));
      }
    }
    faults_ |= faults;
    return total;
  }

  Job job_;
  Box stored_;  ///< the cells that every input has in memory
  bool prefetches_;
  int margins_[face_count]{};  ///< the cells at each face that need a halo rule or a periodic wrap
  bool copies_first_ = false;
  Faults faults_ = 0;
};

/// `prefetches` says that the cells are not in the caches.
template <class Job>
typename Job::Total sweep_cpu_block(const Job& job, const Box& cells, bool prefetches) {
  Job part = job;
  part.box = cells;
  part.active = intersection(job.active, cells);
  return CpuRows<Job>(part, prefetches).sweep(cells);
}

}  // namespace millrace::detail
