#include <limits>
#include <millrace/lbm/fused/fused_tile_shape.hpp>

namespace millrace::lbm::detail {

FusedTile best_fused_tile(const Box& box, int most_rows, int processors, int deepest) {
  // What a plane's barriers and a block's start cost, in rows and in planes.
  constexpr int idle_rows = 6;
  constexpr int idle_planes = 1;
  FusedTile best{};
  Index least = std::numeric_limits<Index>::max();
  for (int height = 1; height + 4 <= most_rows; ++height) {
    for (int depth = 1; depth <= smaller(deepest, box.extent(2)); ++depth) {
      const Index tiles =
          millrace::detail::blocks_covering(box, {FusedTile::width, height, depth}).size();
      const Index time =
          ceil_div(tiles, processors) * (height + 4 + idle_rows) * (depth + 4 + idle_planes);
      if (time >= least) continue;
      least = time;
      best = {height, depth};
    }
  }
  return best;
}

}  // namespace millrace::lbm::detail
