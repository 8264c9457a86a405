#include <fmt/format.h>

#include <algorithm>
#include <millrace/core/error.hpp>
#include <millrace/fd/derivatives.hpp>
#include <millrace/lbm/output.hpp>
#include <millrace/sweep/stencil.hpp>

namespace millrace::lbm {
namespace {

enum class Quantity { velocity, pressure, vorticity, q_criterion, solid };

bool needs_gradient(Quantity quantity) {
  return quantity == Quantity::vorticity || quantity == Quantity::q_criterion;
}

/// A slab of the flow, with a margin for differences.
class Slab {
 public:
  Slab(const Flow& flow, const Box& box, int margin)
      : grid_(flow.grid()),
        box_(box.grown({margin, margin, grid_.dimensions() == 3 ? margin : 0})),
        samples_(flow.sample(box_)) {}

  /// The first entries of the result are the quantity's components.
  Vec3 value(Quantity quantity, const Cell& cell) const {
    const FlowSample& sample = at(cell);
    if (quantity == Quantity::velocity) return sample.velocity;
    if (quantity == Quantity::pressure) return {sample.pressure};
    if (quantity == Quantity::solid) return {sample.solid ? 1.0 : 0.0};
    if (sample.solid) return {};
    return grid_.dimensions() == 3 ? derived<3>(quantity, cell) : derived<2>(quantity, cell);
  }

 private:
  const FlowSample& at(const Cell& cell) const { return samples_[box_.number_of(cell)]; }

  /// Gives the velocity to a Stencil. A solid neighbour continues the line through the other two
  /// cells, which makes a central difference one-sided.
  struct Velocities {
    const Slab* slab;
    Cell cell;

    double operator()(const Cell& offset, int component) const {
      const FlowSample& wanted = slab->at(cell + offset);
      const FlowSample& opposite = slab->at(cell - offset);
      const double own = slab->at(cell).velocity[component];
      if (!wanted.solid) return wanted.velocity[component];
      return opposite.solid ? own : 2 * own - opposite.velocity[component];
    }
  };

  template <int D>
  Vec3 derived(Quantity quantity, const Cell& cell) const {
    const millrace::detail::Frame<double> frame{{}, grid_.spacing(), 1 / grid_.spacing()};
    const Stencil<double, D, 1, Velocities> velocity({frame, cell, 3}, {this, cell});
    return quantity == Quantity::vorticity ? Vec3{fd::curl(velocity)}
                                           : Vec3{fd::q_criterion(velocity)};
  }

  const Grid& grid_;
  Box box_;
  std::vector<FlowSample> samples_;
};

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
  source.read = [&flow, quantities, arrays = source.arrays](const Box& box) {
    const Slab slab(flow, box, std::ranges::any_of(quantities, needs_gradient) ? 1 : 0);
    std::vector<std::vector<double>> all;
    for (std::size_t array = 0; array < arrays.size(); ++array) {
      const int components = arrays[array].components;
      std::vector<double>& values = all.emplace_back(box.size() * components);
#pragma omp parallel for
      for (Index row = 0; row < box.rows(); ++row) {
        for (Cell cell = box.row_start(row); cell[0] < box.upper[0]; ++cell[0]) {
          std::copy_n(slab.value(quantities[array], cell).entries, components,
                      &values[box.number_of(cell) * components]);
        }
      }
    }
    return all;
  };
  return source;
}

HeatMap speed_map(const Flow& flow, double time) {
  const Grid& grid = flow.grid();
  int normal = 2;
  for (const int axis : {1, 0}) normal = grid.cells()[axis] < grid.cells()[normal] ? axis : normal;
  Box plane = grid.box();
  plane.lower[normal] = grid.cells()[normal] / 2;
  plane.upper[normal] = plane.lower[normal] + 1;

  HeatMap map{.title = fmt::format("speed at t = {:.5g}", time)};
  if (grid.dimensions() == 3) {
    map.title += fmt::format(", {} = {:.4g}", "xyz"[normal], grid.position(plane.lower)[normal]);
  }
  for (int i = 0; i < 2; ++i) {
    const int axis = i < normal ? i : i + 1;
    map.axes[i] = {std::string(1, "xyz"[axis]), grid.cells()[axis], grid.origin()[axis],
                   grid.origin()[axis] + grid.length(axis)};
  }
  for (const Box& slab : split_into_slabs(plane, 1 << 20)) {
    for (const FlowSample& sample : flow.sample(slab)) {
      // Diverged cells would stretch the colours over many decades.
      const bool is_sound = norm(sample.velocity) * std::sqrt(3.0) < flow.plan().units().velocity();
      map.values.push_back(is_sound && !sample.solid ? norm(sample.velocity) : NAN);
    }
  }
  return map;
}

}  // namespace millrace::lbm
