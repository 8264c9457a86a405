// How the deposits of a scatter meet. Freestanding.
#pragma once

namespace millrace {

enum class ScatterMode {
  ordered,  ///< bit for bit what a serial loop over the items gives
  atomic,   ///< quicker on a GPU, in no fixed order
};

}  // namespace millrace
