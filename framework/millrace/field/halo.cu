#include <millrace/core/launch.hpp>
#include <millrace/core/schedule.hpp>
#include <millrace/field/ghost_exchange.hpp>
#include <millrace/field/halo.hpp>

namespace millrace {
namespace {

/// A HaloRule as plain data.
struct GhostRule {
  HaloRule::Kind kind;
  int degree;
  double of_value;
  double of_gradient;
  double amount;
  const formula::Program* program;  ///< replaces `amount`, unless it is null
};

constexpr int rules_per_launch = 8;

/// Takes a cell of the layer just inside the face, and fills the ghost cells beyond it.
template <class T>
struct FillGhosts {
  FieldRef<T> field;  ///< the components that this launch fills
  Vec<GhostRule, rules_per_launch> rules;
  Grid grid;
  int face;
  int layers;
  detail::HaloTime time;

  MILLRACE_FN void operator()(const Cell& cell) const {
    const Index outward = (is_upper(face) ? 1 : -1) * field.stride(axis_of(face));
    for (int component = 0; component < field.components; ++component) {
      const GhostRule& rule = rules[component];
      T* const last = &field(cell, component);
      if (rule.kind == HaloRule::Kind::mirror) mirror(rule, amount_at(rule, cell), last, outward);
      if (rule.kind == HaloRule::Kind::extrapolation) extrapolate(rule.degree, last, outward);
    }
  }

 private:
  /// A formula may be undefined past an edge of the face, so it is continued there as a plane.
  MILLRACE_FN double amount_at(const GhostRule& rule, const Cell& cell) const {
    if (rule.program == nullptr) return rule.amount;
    const Cell wanted = grid.wrap(cell);
    Cell nearest;
    for (int a = 0; a < 3; ++a) nearest[a] = smaller(larger(wanted[a], 0), grid.cells()[a] - 1);
    const double at_nearest = formula_at(rule, nearest);
    double amount = at_nearest;
    for (int a = 0; a < 3; ++a) {
      const int beyond = wanted[a] - nearest[a];
      if (beyond == 0 || grid.cells()[a] == 1) continue;
      Cell inner = nearest;
      inner[a] += beyond > 0 ? -1 : 1;
      amount += larger(beyond, -beyond) * (at_nearest - formula_at(rule, inner));
    }
    return amount;
  }

  MILLRACE_FN double formula_at(const GhostRule& rule, const Cell& cell) const {
    const int axis = axis_of(face);
    Vec3 point = grid.position(cell);
    point[axis] = grid.origin()[axis] + (is_upper(face) ? grid.length(axis) : 0);
    const double now = time.offset + (time.clock.batch_start != nullptr ? time.clock.time() : 0);
    return formula::evaluate(*rule.program, {point, now});
  }

  /// The mean of a ghost and its image is the value on the face, and their slope the gradient.
  MILLRACE_FN void mirror(const GhostRule& rule, double amount, T* last, Index outward) const {
    for (int layer = 0; layer < layers; ++layer) {
      const double distance = (2 * layer + 1) * grid.spacing();
      const double image = last[-layer * outward];
      last[(layer + 1) * outward] =
          static_cast<T>(image + (amount - rule.of_value * image) * distance /
                                     (rule.of_value * distance / 2 + rule.of_gradient));
    }
  }

  /// A polynomial's differences of the next order are zero.
  MILLRACE_FN void extrapolate(int degree, T* last, Index outward) const {
    for (T* ghost = last + outward; ghost != last + (layers + 1) * outward; ghost += outward) {
      double sum = 0;
      double binomial = -1;
      for (int back = 1; back <= degree + 1; ++back) {
        binomial = -binomial * (degree + 2 - back) / back;
        sum += binomial * ghost[-back * outward];
      }
      *ghost = static_cast<T>(sum);
    }
  }
};

template <class T>
GhostRule ghost_rule(const Field<T>& field, int face, int component, int layers) {
  const auto& [rule, on_device] = detail::FieldAccess::rules(field).at(face, component);
  const int axis = axis_of(face);
  const int needed = rule.kind() == HaloRule::Kind::mirror ? layers : rule.degree() + 1;
  // The thinnest block decides, so that all ranks agree.
  if (needed > field.grid().cells()[axis] / field.grid().blocks()[axis]) {
    throw InputError("the halo rule of \"" + field.name() + "\" at " + face_name(face) + " reads " +
                     std::to_string(needed) + " cells, and the field has fewer along " +
                     "xyz"[axis] + ". Give it fewer ghosts or more cells.");
  }
  return {rule.kind(),        rule.degree(), rule.of_value(),
          rule.of_gradient(), rule.amount(), on_device ? on_device->programs() : nullptr};
}

}  // namespace

double detail::time_for_rules(std::optional<double> given, const std::string& field) {
  if (given) return *given;
  if (const Schedule* const schedule = Schedule::running()) return schedule->time();
  throw InputError(
      "a halo rule of \"" + field +
      "\" uses t, and no Schedule is running. Give the call a time, as in {.time = t}.");
}

template <class T>
void detail::apply_halo_rules(const Field<T>& field, unsigned faces, int layers,
                              const HaloTime& time) {
  const Grid& grid = field.grid();
  // Each face spans the ghosts of the other axes, so the last axis completes edges and corners.
  const Box spanned = intersection(field.stored_box(), grid.box().grown({layers, layers, layers}));
  for (int face = 0; face < 2 * grid.dimensions() && layers > 0; ++face) {
    const int axis = axis_of(face);
    if ((faces & face_bit(face)) == 0 || grid.is_periodic(axis)) continue;
    Box last = spanned;
    last.lower[axis] = is_upper(face) ? grid.cells()[axis] - 1 : 0;
    last.upper[axis] = last.lower[axis] + 1;
    const bool owns_face =
        last.lower[axis] >= grid.box().lower[axis] && last.lower[axis] < grid.box().upper[axis];
    for (int first = 0; first < field.components(); first += rules_per_launch) {
      const int count = smaller(field.components() - first, rules_per_launch);
      FillGhosts<T> kernel{FieldAccess::view(field).part(field.stored_box(), first, count).ref(),
                           {},
                           grid,
                           face,
                           layers,
                           time};
      for (int i = 0; i < count; ++i) kernel.rules[i] = ghost_rule(field, face, first + i, layers);
      bool is_stored = true;
      for (int i = 0; i < count; ++i) is_stored &= field.halo(face, first + i).is_stored();
      if (owns_face && !is_stored) for_each("fill_halo", field.device(), last, kernel);
    }
  }
}

template <class T>
void fill_halo(Field<T>& field, std::optional<double> time) {
  const Grid& grid = field.grid();
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    if (grid.blocks()[axis] == 1 || field.ghosts() <= grid.cells()[axis] / grid.blocks()[axis])
      continue;
    throw InputError("the field \"" + field.name() + "\" has more ghost layers than a rank has " +
                     "cells along " + "xyz"[axis] + ". Give it fewer ghosts, or use fewer ranks.");
  }
  const bool uses_time = detail::FieldAccess::rules(field).varies_in_time();
  const double now = uses_time ? detail::time_for_rules(time, field.name()) : 0;
  detail::exchange_ghosts(field, field.ghosts());
  detail::apply_halo_rules(field, ~0U, field.ghosts(), {now});
}

template void fill_halo(Field<float>&, std::optional<double>);
template void detail::apply_halo_rules(const Field<float>&, unsigned, int, const HaloTime&);
template void fill_halo(Field<double>&, std::optional<double>);
template void detail::apply_halo_rules(const Field<double>&, unsigned, int, const HaloTime&);
template void fill_halo(Field<int>&, std::optional<double>);
template void detail::apply_halo_rules(const Field<int>&, unsigned, int, const HaloTime&);

}  // namespace millrace
