// Lists the ends of a vessel as [[opening]] tables, for `millrace check`.
#pragma once

#include <millrace/geometry/mesh.hpp>

namespace millrace::app {

/// Empty if the mesh has no ends within the domain.
std::string list_vessel_ends(const std::string& body, const Mesh& mesh, const Shape& shape,
                             const Grid& grid);

}  // namespace millrace::app
