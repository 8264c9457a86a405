#include <fmt/format.h>

#include <algorithm>
#include <millrace/core/error.hpp>
#include <millrace/lbm/output.hpp>
#include <millrace/lbm/quantities.hpp>

namespace millrace::lbm {
namespace {

using detail::Quantity;

ImageArray describe(const Flow& flow, const std::string& name, Quantity quantity) {
  if (quantity == Quantity::solid) return {name, 1, StoredAs::uint8};
  const Units& units = flow.plan().units();
  // On top of an atmosphere, single precision would round the flow's own pressures away.
  const bool on_a_level =
      quantity == Quantity::pressure && std::abs(units.pressure_level) > units.pressure() / 10;
  const bool is_double = on_a_level || flow.plan().setup().precision == Precision::fp64;
  // ParaView's stream tracer needs three components even in 2-D.
  const bool is_vector =
      quantity == Quantity::velocity || (quantity == Quantity::vorticity && units.dimensions == 3);
  return {name, is_vector ? 3 : 1, is_double ? StoredAs::float64 : StoredAs::float32};
}

}  // namespace

const std::vector<std::string>& output_field_names() {
  static const std::vector<std::string> names{"velocity", "pressure", "vorticity", "q_criterion",
                                              "solid"};
  return names;
}

ImageSource output_fields(const Flow& flow, const std::vector<std::string>& names) {
  const std::vector<std::string>& known = output_field_names();
  ImageSource source;
  std::vector<Quantity> quantities;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(known, name);
    if (found == known.end()) {
      throw InputError("output.fields",
                       fmt::format("unknown field \"{}\". {}", name, suggest(name, known)));
    }
    quantities.push_back(static_cast<Quantity>(found - known.begin()));
    source.arrays.push_back(describe(flow, name, quantities.back()));
  }
  if (std::ranges::any_of(quantities, detail::needs_gradient))
    source.prepare = [&flow] { flow.complete_rim(); };
  source.read = DirectRead{
      source.arrays,
      [&flow, quantities](const auto& arrays, const PickedCells& picked, const auto& places) {
        detail::read_quantities(flow, quantities, arrays, picked, places);
      }};
  return source;
}

EnergySpectrum energy_spectrum(const Flow& flow) {
  return millrace::energy_spectrum(flow.grid(), [&](const Box& box, int axis) {
    std::vector<double> values;
    for (const FlowSample& sample : flow.sample(box)) values.push_back(sample.velocity[axis]);
    return values;
  });
}

HeatMap middle_plane(const FlowSetup& setup, const std::string& quantity, double time,
                     const std::function<std::vector<double>(const std::vector<Cell>&)>& read) {
  const Grid& grid = setup.grid;
  const Bounds body =
      setup.bodies.empty() || grid.dimensions() == 2 ? Bounds{} : setup.bodies[0].shape->bounds();
  const auto drawback = [&](int axis) {
    const double middle = grid.origin()[axis] + grid.length(axis) / 2;
    return std::pair(middle < body.lower[axis] || middle > body.upper[axis], grid.cells()[axis]);
  };
  int normal = 2;
  for (const int axis : {1, 0}) normal = drawback(axis) < drawback(normal) ? axis : normal;
  Box plane = grid.global_box();
  plane.lower[normal] = grid.cells()[normal] / 2;
  plane.upper[normal] = plane.lower[normal] + 1;

  HeatMap map{.title = fmt::format("{} at t = {:.5g}", quantity, time)};
  if (grid.dimensions() == 3) {
    map.title += fmt::format(", {} = {:.4g}", "xyz"[normal], grid.position(plane.lower)[normal]);
  }
  // Along each axis, no more cells than a picture can show.
  Cell strides{};
  for (int axis = 0; axis < 3; ++axis)
    strides[axis] = static_cast<int>(ceil_div(plane.extent(axis), 2048));
  const Box points = millrace::detail::blocks_covering(plane, strides);
  for (int i = 0; i < 2; ++i) {
    const int axis = i < normal ? i : i + 1;
    map.axes[i] = {std::string(1, "xyz"[axis]), points.extent(axis), grid.origin()[axis],
                   grid.origin()[axis] + grid.length(axis)};
  }
  for (const Box& slab : split_into_slabs(points, 1 << 18)) {
    std::vector<Cell> cells(slab.size());
    for (Index i = 0; i < slab.size(); ++i)
      cells[i] = millrace::detail::block_of(plane, strides, slab.cell_at(i)).lower;
    std::ranges::copy(read(cells), std::back_inserter(map.values));
  }
  return map;
}

HeatMap speed_map(const Flow& flow, double time) {
  return middle_plane(flow.plan().setup(), "speed", time, [&](const std::vector<Cell>& cells) {
    std::vector<double> speeds;
    for (const FlowSample& sample : flow.sample(cells)) {
      // Diverged cells would stretch the colours over many decades.
      const bool is_sound = norm(sample.velocity) * std::sqrt(3.0) < flow.plan().units().velocity();
      speeds.push_back(is_sound && !sample.solid ? norm(sample.velocity) : NAN);
    }
    return speeds;
  });
}

}  // namespace millrace::lbm
