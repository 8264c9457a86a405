// The language of text kernels. docs/text-kernels.md is its manual.
#pragma once

#include <millrace/formula/cell_program.hpp>
#include <millrace/formula/source_text.hpp>

namespace millrace::formula {

/// Of `constants`, only the constants and the folder count. `rewritten`, if given, gets the text
/// with full paths to files. Throws InputError, which points into the text.
CellProgram parse_kernel(const SourceText& code, const ProgramScope& scope,
                         const Scope& constants = {}, std::string* rewritten = nullptr);

}  // namespace millrace::formula
