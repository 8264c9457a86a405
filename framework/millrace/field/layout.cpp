#include <fmt/format.h>

#include <millrace/core/error.hpp>
#include <millrace/field/layout.hpp>
#include <millrace/math/pack.hpp>

namespace millrace {

FieldLayout::FieldLayout(const Grid& grid, const FieldShape& shape, std::size_t value_bytes) {
  constexpr int most = 128;
  if (shape.components < 1 || shape.components > most || shape.ghosts < 0 || shape.ghosts > most) {
    throw InputError(
        fmt::format("a field has 1 to {0} components and 0 to {0} ghost layers.", most));
  }
  Cell ghosts{};
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    ghosts[axis] = grid.wraps(axis) ? 0 : shape.ghosts;
  }
  stored = grid.box().grown(ghosts);

  // Long rows start on a GPU cache line. Short ones, where that would waste much, on a sector
  // and a CPU's vector.
  const auto values_in = [&](Index bytes) {
    return ceil_div(bytes, static_cast<Index>(value_bytes));
  };
  const Index line = values_in(128);
  const Index alignment = stored.extent(0) >= 8 * line ? line : values_in(larger(pack_bytes, 32));
  lead = round_up(ghosts[0], alignment) - ghosts[0];
  y_stride = round_up(stored.extent(0), alignment);
  z_stride = y_stride * stored.extent(1);
  // Components that start on 512 bytes stream 1% faster on an H100. An odd multiple keeps them from
  // competing for one set of a CPU's cache.
  const Index block = values_in(512);
  component_stride = (ceil_div(z_stride * stored.extent(2), block) | 1) * block;
  size = lead + component_stride * shape.components;
}

}  // namespace millrace
