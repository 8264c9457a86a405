// Sets a field from a number or a function of position.
#pragma once

#include <millrace/core/launch.hpp>
#include <millrace/field/field.hpp>

namespace millrace {
namespace detail {

/// What a fill gives a cell: `function` itself, or its result.
template <class Function>
MILLRACE_FN auto value_to_fill(const Function& function, const Vec3& position) {
  if constexpr (requires { function(position); }) {
    return function(position);
  } else {
    return function;
  }
}

template <class T, class Function>
struct FillCell {
  FieldRef<T> field;
  Grid grid;
  Function function;

  MILLRACE_FN void operator()(const Cell& cell) const {
    const auto value = value_to_fill(function, grid.position(cell));
    for (int i = 0; i < field.components; ++i) {
      if constexpr (requires { value.entries; }) {
        field(cell, i) = static_cast<T>(value[i]);
      } else {
        field(cell, i) = static_cast<T>(value);
      }
    }
  }
};

inline namespace MILLRACE_LAUNCH_ABI {

template <class T, class Function>
void fill_components(Field<T>& field, const Function& function, int first, int count) {
  const Box& box = field.grid().box();
  for_each("fill", field.device(), box,
           FillCell<T, Function>{FieldAccess::view(field).part(box, first, count).ref(),
                                 field.grid(), function});
  FieldAccess::stamp(field).note_change();
}

}  // namespace MILLRACE_LAUNCH_ABI
}  // namespace detail

inline namespace MILLRACE_LAUNCH_ABI {

/// Sets each interior cell to `function`, or to function(centre of the cell). A number sets every
/// component, and a Vec has an entry for each. A 2-D vector may be given as a Vec3.
template <class T, class Function>
void fill(Field<T>& field, const Function& function) {
  using Value = decltype(detail::value_to_fill(function, {}));
  constexpr int entries = detail::entries_of<Value>;
  const bool is_plane_vector = std::is_same_v<Value, Vec3> && field.components() == 2;
  if (!std::is_arithmetic_v<Value> && entries != field.components() && !is_plane_vector) {
    throw InputError("fill got " + std::to_string(entries) + " values for each cell of \"" +
                     field.name() + "\", which has " + std::to_string(field.components()) +
                     " components.");
  }
  detail::fill_components(field, function, 0, field.components());
}

/// Sets one component.
template <class T, class Function>
void fill(Field<T>& field, const Function& function, int component) {
  static_assert(
      std::is_arithmetic_v<decltype(detail::value_to_fill(function, {}))>,
      "one component is filled with a number. To fill all from a Vec, leave the component out");
  std::as_const(field).component(component);  // throws if the field has no such component
  detail::fill_components(field, function, component, 1);
}

}  // namespace MILLRACE_LAUNCH_ABI
}  // namespace millrace
