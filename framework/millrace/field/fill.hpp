// Sets a field from a function of position.
#pragma once

#include <millrace/core/launch.hpp>
#include <millrace/field/field.hpp>

namespace millrace {
namespace detail {

template <class T, class Function>
struct FillCell {
  FieldRef<T> field;
  Grid grid;
  Function function;

  MILLRACE_FN void operator()(const Cell& cell) const {
    field(cell) = static_cast<T>(function(grid.position(cell)));
  }
};

}  // namespace detail

inline namespace MILLRACE_LAUNCH_ABI {

/// Sets one component of each interior cell to function(centre of the cell).
template <class T, class Function>
void fill(Field<T>& field, const Function& function, int component = 0) {
  for_each("fill", field.device(), field.grid().box(),
           detail::FillCell<T, Function>{field.component(component), field.grid(), function});
}

}  // namespace MILLRACE_LAUNCH_ABI
}  // namespace millrace
