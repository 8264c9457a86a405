// What the benchmarks of sweeps share.
#pragma once

#include <millrace/algorithm/statistics.hpp>
#include <millrace/bench/benchmark.hpp>
#include <millrace/field/fill.hpp>
#include <millrace/sweep/strategy.hpp>

namespace millrace::app {

/// Irregular initial values, since a device may run faster on zeros.
struct Speckle {
  MILLRACE_FN double operator()(const Vec3& p) const {
    return static_cast<int>(dot(p, Vec3{37, 101, 59})) % 64 / 64.0;
  }
};

template <class T>
Field<T> speckled(const Grid& grid, int ghosts = 1, int components = 1) {
  Field<T> field(grid, "u", {components, ghosts});
  fill(field, Speckle{});
  return field;
}

template <class T>
void report_rate(const Report& report, const Field<T>& result, const std::string& variant,
                 double steps, int values_moved = 2) {
  if (!std::isfinite(sum(result)))
    throw DivergedError("the benchmark \"" + variant + "\" gave values that are not finite.");
  const Grid& grid = result.grid();
  report({{grid.cells().entries, grid.cells().entries + grid.dimensions()},
          variant,
          steps * static_cast<double>(grid.box().size()),
          static_cast<double>(values_moved * sizeof(T))});
}

/// Leaves a variant out if its tile needs more shared memory than the GPU has.
inline void if_tile_fits(const std::function<void()>& time_variant) {
  try {
    time_variant();
  } catch (const millrace::detail::TileTooBig&) {
    return;
  }
}

}  // namespace millrace::app
