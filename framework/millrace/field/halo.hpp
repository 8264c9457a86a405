// Fills ghost cells.
#pragma once

#include <millrace/field/field.hpp>
#include <millrace/field/halo_rule.hpp>

namespace millrace {

/// Sets the ghosts beyond the domain's faces by the field's rules, edges and corners included, for
/// float or double. It is for kernels that index a FieldRef themselves: sweeps apply the rules as
/// they read. A periodic axis has no ghosts; its neighbours are found with Grid::wrap.
template <class T>
void fill_halo(Field<T>& field);

}  // namespace millrace
