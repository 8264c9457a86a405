// Fills ghost cells.
#pragma once

#include <millrace/core/step_clock.hpp>
#include <millrace/field/field.hpp>
#include <optional>

namespace millrace {

/// Sets the ghost cells beyond the domain's faces by the field's halo rules, edges and corners
/// included. Only kernels that index a FieldRef themselves need this, since
/// sweeps apply the rules as they read. A periodic axis that is not split between ranks has no
/// ghost cells: find neighbours along it with Grid::wrap_in_box. `time` is for rules that use t,
/// and is by default that of the running Schedule.
/// On a distributed grid it also exchanges ghost cells between ranks, so every rank must call it.
template <class T>
void fill_halo(Field<T>& field, std::optional<double> time = {});

namespace detail {

/// The time at which halo rules are evaluated: `offset`, plus the clock's time if it is set.
struct HaloTime {
  double offset = 0;
  StepClock clock{};
};

/// `given`, or else the time of the running Schedule. Throws InputError if there is neither.
double time_for_rules(std::optional<double> given, const std::string& field);

/// Writes `layers` ghost layers beyond the rank's own part of `faces`, which is a bit set. Ghost
/// cells follow from the others, so the field does not count as changed.
template <class T>
void apply_halo_rules(const Field<T>& field, unsigned faces, int layers, const HaloTime& time);

}  // namespace detail
}  // namespace millrace
