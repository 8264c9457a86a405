// Parses the language of text kernels, which docs/text-kernels.md describes.
#pragma once

#include <millrace/formula/cell_program.hpp>
#include <millrace/formula/source_text.hpp>

namespace millrace::formula {

/// Only the constants, the functions and the folder of `constants` are used. `rewritten`, if given,
/// receives the text with absolute paths to files. With a scheme, the code sets dNAME_dt for each
/// field that it advances. Throws InputError with the line and column.
CellProgram parse_kernel(const SourceText& code, const ProgramScope& scope,
                         const Scope& constants = {}, std::string* rewritten = nullptr,
                         std::optional<TimeScheme> scheme = {});

/// A formula that has one value for the whole domain, such as 0.4 * dx / max_of(abs(u)).
struct DomainFormula {
  CellProgram program;  ///< it has no updates
  int term;

  double value(const Parameters& parameters, double time) const;
};

DomainFormula parse_domain_formula(const SourceText& text, const ProgramScope& scope,
                                   const Scope& constants = {}, std::string* rewritten = nullptr);

/// The functions that only kernels have.
const std::vector<std::string>& kernel_function_names();

}  // namespace millrace::formula
