#include <millrace/field/ghost_exchange.hpp>
#include <millrace/sweep/arguments.hpp>

namespace millrace::detail {
namespace {

template <class T>
bool is_mirrored_in_kernel(const Field<T>& field, int face, int radius) {
  const HaloRule& rule = field.halo(face);
  if (field.grid().is_periodic(axis_of(face)) || !FieldAccess::rules(field).is_uniform(face) ||
      rule.kind() != HaloRule::Kind::mirror || rule.formula() != nullptr)
    return false;
  if (std::is_same_v<T, int>) return rule == HaloRule::even();
  // The factor on a Robin rule's mirror image differs from layer to layer.
  return radius <= 1 || rule.of_value() == 0 || rule.of_gradient() == 0;
}

/// The bit set of the faces past which a kernel reads ghost cells.
template <class T>
unsigned faces_read_from_memory(const Field<T>& field, int radius) {
  unsigned faces = 0;
  for (int face = 0; face < 2 * field.grid().dimensions(); ++face) {
    if (!field.grid().is_periodic(axis_of(face)) && !is_mirrored_in_kernel(field, face, radius))
      faces |= face_bit(face);
  }
  return faces;
}

MirrorRule<double> mirror_of(const HaloRule& rule, double spacing) {
  if (rule.of_value() == 0) return {1, 0, rule.amount() * spacing / rule.of_gradient()};
  const double weight = 1 / (0.5 + rule.of_gradient() / (rule.of_value() * spacing));
  return {1 - weight, weight * rule.amount() / rule.of_value(), 0};
}

/// The lists hold constant fields, but those of writes() were given as writable.
template <class Action>
void for_written(FieldList fields, const Action& action) {
  for (const AnyField field : fields)
    std::visit([&]<class T>(const Field<T>* own) { action(*const_cast<Field<T>*>(own)); }, field);
}

}  // namespace

const Grid& grid_of(AnyField field) {
  return std::visit([](auto* own) -> const Grid& { return own->grid(); }, field);
}

Device device_of(AnyField field) {
  return std::visit([](auto* own) { return own->device(); }, field);
}

int components_of(AnyField field) {
  return std::visit([](auto* own) { return own->components(); }, field);
}

template <class T>
Halo<T> halo_of(AnyField field, int radius) {
  const Grid& grid = grid_of(field);
  Halo<T> halo{.cells = grid.cells()};
  const auto add_face = [&](const auto* own, int face) {
    if (!is_mirrored_in_kernel(*own, face, radius)) return;
    const auto [sign, offset, slope] = mirror_of(own->halo(face), grid.spacing());
    halo.mirrored_faces |= face_bit(face);
    halo.rules[face] = {static_cast<T>(sign), static_cast<T>(offset), static_cast<T>(slope)};
  };
  for (int face = 0; face < 2 * grid.dimensions(); ++face) {
    if (grid.wraps(axis_of(face))) halo.periods[axis_of(face)] = grid.cells()[axis_of(face)];
    std::visit([&](auto* own) { add_face(own, face); }, field);
  }
  return halo;
}

template Halo<float> halo_of(AnyField, int);
template Halo<double> halo_of(AnyField, int);

bool reads_ghost_cells(AnyField field, int radius) {
  const Grid& grid = grid_of(field);
  return (grid.box() != grid.global_box() && !grid.is_distributed()) ||
         std::visit([&](auto* own) { return faces_read_from_memory(*own, radius) != 0; }, field);
}

GhostUpdate::GhostUpdate(FieldList inputs, int radius, const HaloTime& time,
                         std::span<const int> exchanged_layers) {
  for (std::size_t i = 0; i < inputs.size() && radius > 0; ++i) {
    if (std::ranges::count(inputs.first(i), inputs[i]) > 0) continue;
    const int layers = exchanged_layers.empty() ? radius : smaller(exchanged_layers[i], radius);
    const auto start = [&](auto* field) {
      // The rules come first, since a neighbour also gets the ghost cells beyond the domain's
      // faces.
      apply_halo_rules(*field, faces_read_from_memory(*field, radius), radius, time);
      if (layers > 0 && field->grid().is_distributed())
        finishers_.emplace_back([exchange = GhostExchange(*field, layers)] { exchange.finish(); });
    };
    std::visit(start, inputs[i]);
  }
}

void GhostUpdate::finish() const {
  for (const auto& finisher : finishers_) finisher();
}

HaloTime halo_time(FieldList inputs, const Where& where, Index step) {
  for (const AnyField input : inputs) {
    if (!std::visit([](auto* own) { return FieldAccess::rules(*own).varies_in_time(); }, input))
      continue;
    const std::string name = std::visit([](auto* own) { return own->name(); }, input);
    const double start = time_for_rules(where.time, name);
    if (step > 0 && !where.time_step) {
      throw InputError(
          "a halo rule of \"" + name +
          "\" uses t, so iterate needs the length of its steps. Add {.time_step = dt}.");
    }
    return {start + static_cast<double>(step) * where.time_step.value_or(0)};
  }
  return {};
}

void note_changes(FieldList outputs) {
  for_written(outputs, [](auto& field) { FieldAccess::stamp(field).note_change(); });
}

SpareBuffers::SpareBuffers(FieldList state) : state_(state) {
  for_written(state, [&](auto& field) {
    FieldAccess::prepare_spare(field);
    spares_.emplace_back(&FieldAccess::spare(field));
  });
}

void SpareBuffers::swap() const {
  for_written(state_, [](auto& field) { FieldAccess::swap_with_spare(field); });
}

void SpareBuffers::settle() const {
  for_written(state_, [](auto& field) { FieldAccess::settle(field); });
}

}  // namespace millrace::detail
