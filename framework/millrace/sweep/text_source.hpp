// The whole source for a text kernel: its functor, and the engines' entry points around it.
#pragma once

#include <millrace/formula/cell_program.hpp>
#include <millrace/sweep/shapes.hpp>

namespace millrace {

enum class SourceTarget { cpu, cuda };

/// What `millrace emit` prints, and what is compiled.
std::string source_of(const formula::CellProgram& program, SourceTarget target);

namespace detail {

/// How the engines take a program. They choose as they would for a C++ kernel.
struct TextPlan {
  explicit TextPlan(const formula::CellProgram& program);

  JobShape shape;
  int fused_steps;
  bool prefers_gpu_tile;  ///< for a single step
};

/// In text_launch.cpp: the size of the program's Job.
std::size_t job_bytes(const formula::CellProgram& program);

}  // namespace detail
}  // namespace millrace
