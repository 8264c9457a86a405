// Lets a flow's step write the velocity as it goes, for a stage that needs it in every step.
#pragma once

#include <millrace/field/real_field.hpp>

namespace millrace::lbm {

struct KeptVelocity {
  /// It has the flow's precision, and a component for each axis. Solid cells are not written.
  RealField field;
  /// Whether the field holds what Flow::write_lattice_state would write. Only a GPU's moment
  /// storage sets this. Whoever changes the flow's force must clear it.
  bool is_current = false;
};

}  // namespace millrace::lbm
