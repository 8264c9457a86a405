// table() with two or three arguments, which interpolates between scattered points in a plane.
#pragma once

#include <millrace/formula/tree.hpp>

namespace millrace::formula {

/// Reads a file with a column for each argument and one for the value. The result interpolates
/// linearly in the points' Delaunay triangles, and beyond them takes the value at their outline. It
/// is made of ordinary operations, which look the value up in a fine regular grid. Throws
/// InputError.
Node point_table(const std::filesystem::path& file, const std::vector<Node>& arguments,
                 const TableColumn& column);

}  // namespace millrace::formula
