#include <millrace/core/launch.hpp>
#include <millrace/math/flush_denormals.hpp>
#include <millrace/sweep/cpu_blocks.hpp>
#include <vector>

namespace millrace::detail {
namespace {

/// What a thread may count on of its second-level cache.
constexpr Index thread_cache_bytes = 1 << 20;

/// The rows of a band whose `planes` fit the cache.
int band_rows(const Box& box, Index cell_bytes, int planes, int least) {
  const Index rows =
      larger<Index>(thread_cache_bytes / (box.extent(0) * cell_bytes * planes), least);
  return static_cast<int>(ceil_div(box.extent(1), ceil_div(box.extent(1), rows)));
}

/// The largest box that starts at row `first` of `box` and holds only rows before `end`.
Box leading_rows(const Box& box, Index first, Index end) {
  Box rows{box.row_start(first), box.upper};
  const Index planes = rows.lower[1] == box.lower[1] ? (end - first) / box.extent(1) : 0;
  rows.upper[2] = rows.lower[2] + static_cast<int>(larger<Index>(planes, 1));
  rows.upper[1] = static_cast<int>(smaller<Index>(box.upper[1], rows.lower[1] + end - first));
  return rows;
}

struct Interval {
  int begin;
  int end;
};

/// A piece of the plane that one axis spans with time. A segment of the axis gives a trapezoid,
/// which narrows by a radius on both sides with each step and so needs nothing from its neighbours.
/// That is cut into slices, which lean backwards. The triangle between two segments comes after
/// both.
struct SkewedPiece {
  Interval segment;
  Interval slice;  ///< empty for the triangle at the segment's end

  /// A triangle at the end of the axis has a second interval at its start.
  std::array<Interval, 2> at(int lag, int cells) const {
    if (slice.begin < slice.end)
      return {Interval{larger(slice.begin - lag, segment.begin + lag),
                       smaller(slice.end, segment.end) - lag}};
    const int after = segment.end % cells;
    return {Interval{segment.end - lag, segment.end}, Interval{after, after + lag}};
  }
};

std::vector<SkewedPiece> slices_of(const Interval& segment, int length) {
  std::vector<SkewedPiece> slices;
  for (int begin = segment.begin; begin < segment.end; begin += length)
    slices.push_back({segment, {begin, begin + length}});
  return slices;
}

}  // namespace

bool exceeds_cpu_caches(const Box& box, Index cell_bytes) {
  return box.size() * cell_bytes > 4 * thread_cache_bytes * cpu_threads();
}

Cell cpu_block(const JobShape& job, const Box& box, Index cell_bytes) {
  const int planes = job.dimensions == 3 ? job.radius + 1 : 1;
  return {1 << 14, band_rows(box, cell_bytes, planes, 4 * job.radius + 4), 128};
}

void for_equal_cpu_shares(const Box& box, const Cell& size,
                          const std::function<void(const Box& cells)>& sweep) {
  const Index shares = cpu_threads();
  run_on_cpu(shares, ceil_div(box.size(), shares), [&](Index share) {
    const FlushDenormals flush;
    const Index end = box.rows() * (share + 1) / shares;
    for (Index row = box.rows() * share / shares; row < end;) {
      const Box part = leading_rows(box, row, end);
      const Box blocks = blocks_covering(part, size);
      for (Index i = 0; i < blocks.size(); ++i) sweep(block_of(part, size, blocks.cell_at(i)));
      row += part.rows();
    }
  });
}

int cpu_fused_steps(const JobShape& job, const Box& box, Index cell_bytes, int wanted) {
  if (job.dimensions == 1) return 1;
  const int radius = larger(job.radius, 1);
  if (wanted == 0) {
    // Skewed blocks in 3-D are small, which costs more than the third-level cache does. In 2-D
    // fusing pays on all but tiny grids, since it starts fewer sweeps.
    const bool is_worth_it =
        job.dimensions == 2 ? box.size() >= 2048 : exceeds_cpu_caches(box, cell_bytes);
    wanted = is_worth_it ? (job.dimensions == 3 ? 8 : 16) / radius : 1;
  }
  const int shortest_segment =
      smaller(box.extent(job.dimensions - 1) / cpu_threads(), box.extent(1));
  return larger(smaller(wanted, shortest_segment / (2 * radius)), 1);
}

void for_skewed_blocks(const JobShape& job, const Box& box, Index cell_bytes, int steps,
                       const std::function<void(int step, const Box& cells)>& sweep) {
  const int slowest = job.dimensions - 1;
  const int length = box.extent(slowest);
  const int planes = (steps + 1) * job.radius + 1;
  // In 2-D one band takes the place of all, and a slice has enough rows to be worth a call.
  std::vector<SkewedPiece> bands(1);
  int thickness = band_rows(box, 4 * cell_bytes, 1, 4);
  if (job.dimensions == 3) {
    const Interval rows{0, box.extent(1)};
    bands = slices_of(rows, band_rows(box, cell_bytes, planes, 12 * larger(job.radius, 1)));
    bands.push_back({rows, {}});
    thickness = 1;
  }
  const auto run_piece = [&](const SkewedPiece& band, const SkewedPiece& slice) {
    for (int step = 0; step < steps; ++step) {
      const int lag = step * job.radius;
      const std::array<Interval, 2> all_rows{Interval{0, box.extent(1)}};
      for (const Interval& rows : job.dimensions == 3 ? band.at(lag, box.extent(1)) : all_rows) {
        for (const Interval& along : slice.at(lag, length)) {
          Box cells{{0, rows.begin, 0}, {box.upper[0], rows.end, 1}};
          cells.lower[slowest] = along.begin;
          cells.upper[slowest] = along.end;
          if (rows.begin < rows.end && along.begin < along.end) sweep(step, cells);
        }
      }
    }
  };
  const Index shares = cpu_threads();
  for (const bool are_triangles : {false, true}) {
    run_on_cpu(shares, ceil_div(box.size() * steps, shares), [&](Index share) {
      const FlushDenormals flush;
      const Interval segment{static_cast<int>(length * share / shares),
                             static_cast<int>(length * (share + 1) / shares)};
      const std::vector<SkewedPiece> slices =
          are_triangles ? std::vector(1, SkewedPiece{segment, {}}) : slices_of(segment, thickness);
      for (const SkewedPiece& band : bands) {
        for (const SkewedPiece& slice : slices) run_piece(band, slice);
      }
    });
  }
}

}  // namespace millrace::detail
