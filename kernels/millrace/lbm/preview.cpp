#include <fmt/format.h>

#include <algorithm>
#include <millrace/io/frames/vtk_image.hpp>
#include <millrace/lbm/preview.hpp>

namespace millrace::lbm {

HeatMap middle_plane(const DomainSetup& setup, const std::string& quantity, double time,
                     const std::function<std::vector<double>(const std::vector<Cell>&)>& read) {
  DomainSetup one_grid = setup;
  one_grid.refinements.clear();
  one_grid.nesting = {};
  return middle_plane_of_boxes(
      one_grid, quantity, time,
      [&](int /*box*/, const std::vector<Cell>& cells) { return read(cells); });
}

HeatMap middle_plane_of_boxes(const DomainSetup& setup, const std::string& quantity, double time,
                              const ReadBoxCells& read) {
  const Grid& grid = setup.grid;
  const Box shown = cells_to_show(setup);
  const Bounds body = setup.bodies.empty() || grid.dimensions() == 2
                          ? Bounds{}
                          : setup.bodies[0].placed_shape()->bounds();
  // Planes are ranked by whether they miss the body, and then by the cell count along their normal.
  const auto penalty = [&](int axis) {
    const double middle =
        grid.origin()[axis] + grid.spacing() * (shown.lower[axis] + shown.upper[axis]) / 2;
    return std::pair(middle < body.lower[axis] || middle > body.upper[axis], grid.cells()[axis]);
  };
  int normal = 2;
  for (const int axis : {1, 0}) normal = penalty(axis) < penalty(normal) ? axis : normal;
  // The picture has the cells of the finest level, or every few of them.
  const int finest = finest_level(setup);
  Box plane = shown;
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    plane.lower[axis] <<= finest;
    plane.upper[axis] <<= finest;
  }
  plane.lower[normal] = (plane.lower[normal] + plane.upper[normal]) / 2;
  plane.upper[normal] = plane.lower[normal] + 1;

  HeatMap map{.title = fmt::format("{} at t = {:.5g}", quantity, time)};
  if (grid.dimensions() == 3) {
    map.title += fmt::format(
        ", {} = {:.4g}", "xyz"[normal],
        grid.origin()[normal] + std::ldexp(plane.lower[normal] + 0.5, -finest) * grid.spacing());
  }
  // Large grids are subsampled to at most 2048 points along each axis.
  Cell strides{};
  for (int axis = 0; axis < 3; ++axis)
    strides[axis] = static_cast<int>(ceil_div(plane.extent(axis), 2048));
  const Box points = millrace::detail::blocks_covering(plane, strides);
  for (int i = 0; i < 2; ++i) {
    const int axis = i < normal ? i : i + 1;
    map.axes[i] = {std::string(1, "xyz"[axis]), points.extent(axis),
                   grid.origin()[axis] + shown.lower[axis] * grid.spacing(),
                   grid.origin()[axis] + shown.upper[axis] * grid.spacing()};
  }
  map.values.resize(points.size());
  for (const DomainSetup& box : setups_of_boxes(setup)) {
    for (const Box& slab : split_into_slabs(points, 1 << 18)) {
      std::vector<Cell> cells;
      std::vector<Index> places;
      for (Index i = 0; i < slab.size(); ++i) {
        Cell cell = millrace::detail::block_of(plane, strides, slab.cell_at(i)).lower;
        for (int axis = 0; axis < 3; ++axis)
          cell[axis] = (cell[axis] >> (finest - box.nesting.level)) - box.nesting.offset[axis];
        if (!owns(box, cell)) continue;
        cells.push_back(cell);
        places.push_back(points.number_of(slab.cell_at(i)));
      }
      const std::vector<double> values = read(box.nesting.number, cells);
      for (std::size_t i = 0; i < places.size(); ++i) map.values[places[i]] = values[i];
    }
  }
  return map;
}

namespace {

HeatMap flow_map(const Flow& flow, const std::string& quantity, double time,
                 const std::function<double(const FlowSample&)>& value_of) {
  return middle_plane_of_boxes(
      whole_of(flow.plan().setup()), quantity, time, [&](int box, const std::vector<Cell>& cells) {
        std::vector<double> values;
        for (const FlowSample& sample : flow.box(box).sample(cells)) {
          const bool is_sound =
              norm(sample.velocity) * std::sqrt(3.0) < flow.plan().units().velocity() &&
              std::abs(sample.pressure - flow.plan().units().pressure_level) <
                  100 * flow.plan().units().pressure();
          values.push_back(sample.solid || sample.covered ? HeatMap::solid
                           : is_sound                     ? value_of(sample)
                                                          : HeatMap::diverged);
        }
        return values;
      });
}

}  // namespace

HeatMap speed_map(const Flow& flow, double time) {
  return flow_map(flow, "speed", time, [](const FlowSample& each) { return norm(each.velocity); });
}

HeatMap pressure_map(const Flow& flow, double time) {
  HeatMap map =
      flow_map(flow, "pressure", time, [](const FlowSample& each) { return each.pressure; });
  const double speed = flow.statistics().max_velocity;
  map.least_range = 1e-2 * flow.plan().setup().density * speed * speed;
  return map;
}

}  // namespace millrace::lbm
