#include <fmt/format.h>

#include <algorithm>
#include <millrace/formula/emit.hpp>
#include <millrace/sweep/text_source.hpp>

namespace millrace {
namespace {

using formula::CellProgram;
using formula::Operation;

/// The rough cost of updating one cell, in floating-point additions.
int cost_of(const CellProgram& program) {
  int cost = 0;
  for (const int id : program.update_order) {
    const Operation own = program.graph[id].operation;
    const bool is_function = (own >= Operation::cbrt && own < Operation::add) ||
                             own == Operation::table || own == Operation::power ||
                             own == Operation::atan2 || is_random(own);
    cost += is_function ? 25 : (own == Operation::number ? 0 : 1);
  }
  return program.substeps > 1 ? 1000 : cost;
}

std::string functor_of(const CellProgram& program, const detail::TextPlan& plan) {
  const std::array weights{"light", "holds_much", "long_body"};
  std::string samplers;
  for (std::size_t i = 0; i < program.sampled.size(); ++i) {
    const Operation kind = program.sampled[i].kind;
    samplers +=
        fmt::format("  millrace::SamplerRef<Real, millrace::Interpolation::{}> sampler{};\n",
                    kind == Operation::sample         ? "linear"
                    : kind == Operation::sample_cubic ? "cubic"
                                                      : "nearest",
                    i);
  }
  return fmt::format(R"(using Real = {};
using Math = millrace::{};

struct Kernel {{
  static constexpr int radius = {};
  static constexpr auto millrace_weight = KernelWeight::{};
  TextContext context;
{}
{}}};

using Sweep = Job<Kernel, Real, {}, {}, {}, false, true>;
static_assert(sizeof(Sweep) == {});
)",
                     program.scope.is_double ? "double" : "float",
                     program.fast_math ? "FastMath" : "ExactMath", program.radius,
                     weights.at(static_cast<std::size_t>(plan.shape.weight)), samplers,
                     formula::emit_call_operator(program), plan.shape.dimensions,
                     program.inputs.size(), program.outputs.size(), detail::job_bytes(program));
}

constexpr const char* cpu_direct = R"(
extern "C" [[gnu::visibility("default")]] void direct(const Sweep& job, const millrace::Box& cells,
                                                      bool prefetches) {
  sweep_cpu_block(job, cells, prefetches);
}
)";

constexpr const char* gpu_direct = R"(
extern "C" __global__ void __launch_bounds__({0}, blocks_that_fit({0}, {1}))
    direct(const __grid_constant__ Sweep job, const millrace::Box blocks) {{
  sweep_gpu_block(job, blocks, nullptr);
}}
)";

std::string gpu_tiled(const char* name, const char* job, const detail::GpuTileSizes& sizes) {
  return fmt::format(R"(
extern "C" __global__ void __launch_bounds__({}, {})
    {}(const __grid_constant__ TilePlan<{}> plan, const millrace::Cell size, const millrace::Box tiles) {{
  sweep_gpu_tile<{}, true>(plan, size, tiles, nullptr);
}}
)",
                     sizes.threads, sizes.blocks_per_sm, name, job, sizes.steps);
}

}  // namespace

detail::TextPlan::TextPlan(const CellProgram& program)
    : shape{program.scope.grid.dimensions(), program.radius,
            static_cast<int>(program.inputs.size()), program.scope.is_double ? 8 : 4,
            KernelWeight::light} {
  constexpr int most_light = 100;
  if (!program.sampled.empty()) shape.weight = KernelWeight::holds_much;
  if (cost_of(program) > most_light) shape.weight = KernelWeight::long_body;
  fused_shape = shape;
  const bool is_light = shape.weight == KernelWeight::light;
  fused_steps = is_light && program.is_autonomous() ? shape.automatic_steps() : 1;
  prefers_gpu_tile = is_light && shape.dimensions == 3 && shape.reads == 1 && shape.radius > 0 &&
                     (shape.radius > 2 || program.reads.size() > 15);
}

std::string source_of(const CellProgram& program, SourceTarget target) {
  if (program.has_stages()) return source_of(program.stage_program(), target);
  return detail::source_of(program, target, detail::TextPlan(program));
}

std::string detail::source_of(const CellProgram& program, SourceTarget target,
                              const TextPlan& plan) {
  const bool is_gpu = target == SourceTarget::cuda;
  const bool fuses = is_gpu && plan.fused_steps > 1;
  std::string text = program.sampled.empty() ? "" : "#include <millrace/sample/sampler_ref.hpp>\n";
  text += fmt::format(
      "#include <millrace/sweep/{}>\n#include <millrace/text_kernel/text_support.hpp>\n",
      is_gpu ? "direct_gpu.cuh" : "direct_cpu.hpp");
  if (fuses || (is_gpu && plan.prefers_gpu_tile))
    text += "#include <millrace/sweep/tiled_gpu.cuh>\n";
  text += "\nusing namespace millrace::detail;\nusing namespace millrace::formula;\n" +
          functor_of(program, plan);
  if (fuses)
    text += fmt::format("using Steps = Job<Kernel, Real, {0}, {1}, {1}, true, true>;\n",
                        plan.shape.dimensions, plan.shape.reads);
  if (!is_gpu) return text + cpu_direct;
  const detail::GpuDirectShape direct{plan.shape};
  text += fmt::format(gpu_direct, direct.threads, direct.blocks_per_sm());
  if (plan.prefers_gpu_tile) text += gpu_tiled("tiled", "Sweep", {plan.shape, 1});
  if (fuses) {
    text += gpu_tiled("fused", plan.fused_shape.has_short_tile ? "InShortTile<Steps>" : "Steps",
                      {plan.fused_shape, plan.fused_steps});
  }
  return text;
}

}  // namespace millrace
