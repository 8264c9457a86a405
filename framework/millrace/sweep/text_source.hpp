// The whole source for a text kernel: its functor, and the engines' entry points around it.
#pragma once

#include <millrace/formula/cell_program.hpp>
#include <millrace/sweep/shapes.hpp>

namespace millrace {

enum class SourceTarget { cpu, cuda };

/// The source that is compiled at run time; `millrace emit` prints it.
std::string source_of(const formula::CellProgram& program, SourceTarget target);

namespace detail {

/// How the sweep engines run a program. The choices are those that a C++ kernel would get.
struct TextPlan {
  explicit TextPlan(const formula::CellProgram& program);

  JobShape shape;
  JobShape fused_shape;  ///< `shape`, or its short tile
  int fused_steps;
  bool prefers_gpu_tile;  ///< whether a single step on a GPU is tiled
};

std::string source_of(const formula::CellProgram& program, SourceTarget target,
                      const TextPlan& plan);

/// The size of the program's Job, as text_launch.cpp lays it out.
std::size_t job_bytes(const formula::CellProgram& program);

}  // namespace detail
}  // namespace millrace
