// A program as the C++ of a sweep's kernel. Nothing of the user's text goes into it but numbers,
// which are printed anew, and names, which get a prefix and lose all but letters and digits.
#pragma once

#include <millrace/formula/cell_program.hpp>

namespace millrace::formula {

/// The call operator. It expects the types Real and Math, and the members `context` and `samplers`.
std::string emit_call_operator(const CellProgram& program);

}  // namespace millrace::formula
