// The text that `millrace check` prints about a case.
#pragma once

#include <millrace/case/case.hpp>

namespace millrace::app {

struct PlannedCase;

/// One line of that text: a title in its own column, and then `text`.
std::string report_line(const std::string& title, const std::string& text);

/// What Millrace chose, and why.
std::string describe_choices(const Case& spec);
/// The size, solver, time step and memory. It looks at no cell, so it is quick for any grid.
std::string describe_case(const Case& spec);
/// The bodies as the grid resolves them, and each stage's own numbers.
std::string describe_plan(const Case& spec, const PlannedCase& planned);
/// How long the run is, such as "200 steps".
std::string describe_length(const Case& spec);

}  // namespace millrace::app
