// How the engines divide a sweep into blocks and tiles. The sizes depend on a JobShape and not on
// the job's type, so that a kernel compiled at run time is launched like any other. Freestanding.
#pragma once

#include <millrace/field/box.hpp>

namespace millrace::detail {

enum class KernelWeight {
  light,
  holds_much,  ///< the kernel has large members, such as samplers, and mostly waits for them
  long_body,   ///< the kernel is too long for a GPU thread to take several cells
};

struct JobShape {
  int dimensions;
  int radius;
  int reads;
  int value_bytes;
  KernelWeight weight;
  /// Whether a tile on a GPU has half its usual height, for a card with little shared memory.
  bool has_short_tile = false;

  /// Whether the tile of `steps` fused steps has a short form that is worth its ghost layers.
  constexpr bool may_shorten_tile(int steps) const {
    return !has_short_tile && dimensions == 3 && radius == 1 && (steps == 2 || steps == 3);
  }
  constexpr JobShape with_short_tile() const {
    return {dimensions, radius, reads, value_bytes, weight, true};
  }

  /// The number of steps that Automatic fuses on a GPU. Fusing more costs more in ghost layers,
  /// registers and shared memory than it saves.
  constexpr int automatic_steps() const {
    if (radius != 1 || dimensions == 1) return 1;
    const int words = reads * value_bytes / 4;
    if (dimensions == 2) return words <= 4 ? 4 : 1;
    return words == 1 ? 3 : (words == 2 ? 2 : 1);
  }
};

/// The launch shape of the direct engine on a GPU.
struct GpuDirectShape {
  JobShape job;
  static constexpr int threads = 256;

  /// A thread takes this many cells along the slowest axis. The cells share loads, and more
  /// loads are in flight at once. This pays only for a light kernel.
  constexpr int cells_per_thread() const {
    return job.dimensions == 1 || job.weight != KernelWeight::light ? 1 : (job.radius == 1 ? 6 : 4);
  }
  /// Whether the kernel probably reads samplers. A square block keeps their reads close together.
  constexpr bool likely_samples() const {
    return job.dimensions > 1 && job.radius == 0 && job.weight == KernelWeight::holds_much;
  }
  /// The resident blocks on each multiprocessor, which caps the registers. A small kernel streams
  /// fastest with five, and so does one that samples.
  constexpr int blocks_per_sm() const {
    const bool is_small = job.radius <= 1 && job.reads <= 1 && cells_per_thread() > 1;
    return job.value_bytes == 4 && (likely_samples() || is_small) ? 5 : 2;
  }
  /// A block's threads along x.
  constexpr int width(const Box& box) const {
    return job.dimensions == 1 ? threads
                               : (likely_samples() ? 16 : (box.extent(0) > 96 ? 128 : 32));
  }
  /// The blocks along y that go through all of z before the next ones start, so that the planes of
  /// a wide stencil stay in the second-level cache. It is 0 if all go together.
  constexpr int band() const { return job.dimensions == 3 && job.radius > 1 ? 64 : 0; }
  constexpr Box blocks(const Box& box) const {
    Cell cells{width(box), threads / width(box), 1};
    cells[job.dimensions - 1] *= cells_per_thread();
    return blocks_covering(box, cells);
  }
};

/// The tile sizes of the tiled engine on a GPU.
struct GpuTileSizes {
  constexpr GpuTileSizes(const JobShape& of, int fused)
      : job(of),
        steps(fused),
        radius_y(job.dimensions == 3 ? job.radius : 0),
        radius_z(job.dimensions >= 2 ? job.radius : 0),
        width(job.dimensions == 3 ? 64 : 256),
        window(2 * radius_z + 1),
        planes(window + 1),
        registers_per_row(steps * window * job.reads * job.value_bytes / 4),
        rows(job.dimensions < 3
                 ? 1
                 : (registers_per_row > 9 || job.has_short_tile ? 4 : (job.radius == 4 ? 9 : 8))),
        height(job.dimensions < 3 ? 1 : (job.has_short_tile ? 16 : (rows == 9 ? 36 : 32))),
        threads(width * height / rows),
        lag(radius_z + 1),
        blocks_per_sm(registers_per_row <= 3 ? 3 : (registers_per_row <= 9 ? 2 : 1)),
        lead(radius_y * width + static_cast<int>(round_up(job.radius, 32))),
        plane_stride(width * height + lead),
        owned_width(width - 2 * steps * job.radius),
        owned_height(height - 2 * steps * radius_y) {}

  JobShape job;
  int steps;

  int radius_y;
  int radius_z;
  int width;
  int window;  ///< planes that a stage reads
  int planes;  ///< planes in a ring: the window, and one that is being written
  int registers_per_row;
  int rows;  ///< rows that each thread takes
  int height;
  int threads;
  int lag;  ///< planes by which a stage trails the one before
  int blocks_per_sm;
  /// Padding before each plane. Reads past the edge of a tile land in it, or in another row, and
  /// give values that are never used.
  int lead;
  int plane_stride;
  int owned_width;
  int owned_height;

  constexpr int shared_values(int components) const {
    return lead + steps * components * planes * plane_stride;
  }
  /// The size of the part of `box` that one tile writes, in the tile's axes. A long march spreads
  /// the cost of filling the pipeline, but there must be enough tiles to fill the GPU.
  constexpr Cell owned(const Box& box) const {
    Cell size{owned_width, owned_height,
              job.radius > 2 || (steps > 2 && job.dimensions < 3) ? 128 : 64};
    while (size[2] > 8 * steps && blocks_covering(box, size).size() < 512) size[2] /= 2;
    return size;
  }
};

}  // namespace millrace::detail
