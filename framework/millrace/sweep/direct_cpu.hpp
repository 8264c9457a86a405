// The direct engine on the CPU, whose rows are vectorised. launchers.hpp starts it.
#pragma once

#include <millrace/sweep/direct.hpp>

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
  using Total = typename Job::Total;

 public:
  explicit CpuRows(const Job& job) : job_(job) {
    for (int i = 0; i < Job::reads; ++i) {
      for (int face = 0; face < 2 * Job::dimensions; ++face) {
        const Halo<typename Job::T>& halo = job.halos[i];
        const bool mirrors = !Job::handles_faces && (halo.mirrored_faces & face_bit(face)) != 0;
        if (mirrors || halo.periods[axis_of(face)] != 0) margins_[face] = Job::radius;
      }
      copies_first_ |= Job::iterates && job.inputs[i].components > Pending<int>::tracked;
    }
  }

  Total sweep(const Box& cells) {
    Total total = job_.combine.identity();
    // The ends of a few rows are done together, while those rows are in the first-level cache.
    constexpr int rows_together = 16;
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

  /// The part of `rows` that reads nothing past the two faces of an axis.
  Box away_from_faces(Box rows, int axis) const {
    const int end = rows.upper[axis];
    const int low = margins_[face_of(axis, false)];
    const int high = margins_[face_of(axis, true)];
    if (low > 0) rows.lower[axis] = smaller(larger(rows.lower[axis], low), end);
    if (high > 0)
      rows.upper[axis] = larger(smaller(end, job_.halos[0].cells[axis] - high), rows.lower[axis]);
    return rows;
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
    Total total = job_.combine.identity();
    const auto add = [&](const Total& part) { total = job_.combine(total, part); };
    const auto add_columns = [&](const Box& box) { add(by_columns<all_axes>(box)); };
    if (!job_.is_unrestricted()) return by_columns<all_axes>(rows);
    if constexpr (Job::handles_faces) {
      // Wrapping along y and z costs nothing inside the loop, so one loop serves every row.
      add(by_rows<y_and_z_axes>(away_from_faces(rows, 0)));
      on_both_sides(rows, away_from_faces(rows, 0), 0, add_columns);
      return total;
    } else {
      Box inner = away_from_faces(rows, 1);
      if (away_from_faces(rows, 2).size() == 0) inner.upper[1] = inner.lower[1];
      add(by_rows<0>(away_from_faces(inner, 0)));
      if constexpr (Job::radius > 0)
        on_both_sides(inner, away_from_faces(inner, 0), 0,
                      [&](const Box& ends) { add(by_columns<x_axis>(ends)); });
      if constexpr (Job::radius > 0 && Job::dimensions > 1) {
        on_both_sides(rows, inner, 1, [&](const Box& at_face) {
          add(by_rows<y_and_z_axes>(away_from_faces(at_face, 0)));
          on_both_sides(at_face, away_from_faces(at_face, 0), 0, add_columns);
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
    for (int y = box.lower[1]; y < box.upper[1]; ++y) {
      along_row(job_, box.lower[0], box.upper[0], total, [&](int x) {
        return visit_direct<Axes, false>(job_, {x, y, box.lower[2]}, true, faults);
      });
    }
    faults_ |= faults;
    return total;
  }

  /// Goes along y, so that the halo rules of x are worked out once for all rows.
  template <unsigned Axes>
  MILLRACE_FOR_SPEED(flatten, noinline)
  Total by_columns(const Box box) __restrict {
    Total total = job_.combine.identity();
    Faults faults = 0;
    for (int x = box.lower[0]; x < box.upper[0]; ++x) {
      for (int y = box.lower[1]; y < box.upper[1]; ++y) {
        const Cell cell{x, y, box.lower[2]};
        total = job_.combine(
            total,
            visit_direct<Axes>(job_, cell, Axes != all_axes || job_.is_active(cell), faults));
      }
    }
    faults_ |= faults;
    return total;
  }

  Job job_;
  int margins_[face_count]{};  ///< the cells at each face that need a halo rule or a periodic wrap
  bool copies_first_ = false;
  Faults faults_ = 0;
};

template <class Job>
typename Job::Total sweep_cpu_block(const Job& job, const Box& cells) {
  Job part = job;
  part.box = cells;
  part.active = intersection(job.active, cells);
  return CpuRows<Job>(part).sweep(cells);
}

}  // namespace millrace::detail
