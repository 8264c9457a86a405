// Interprets a text kernel on the CPU when there is no compiler. It applies halo rules as the
// direct sweep engine does.
#include <algorithm>
#include <array>
#include <millrace/core/launch.hpp>
#include <millrace/math/flush_denormals.hpp>
#include <millrace/text_kernel/text_launch.hpp>

namespace millrace::detail {
namespace {

using formula::CellProgram;
using formula::Operation;

template <class T>
class CellEvaluator {
 public:
  CellEvaluator(const CellProgram& program, const TextJob<T>& job)
      : program_(program),
        job_(job),
        values_(program.graph.size()),
        is_double_(program.double_terms()),
        own_(program.scope.fields.size()),
        places_(own_.size()) {
    for (std::size_t i = 0; i < program.inputs.size(); ++i) places_[program.inputs[i]] = i;
  }

  void operator()(const Cell& cell) {
    for (std::size_t i = 0; i < job_.inputs.size(); ++i)
      own_[program_.inputs[i]] = job_.inputs[i](cell);
    for (int part = 0; part < program_.substeps; ++part)
      apply_writes(program_.update_order, program_.updates, cell,
                   static_cast<double>(part) / program_.substeps);
    apply_writes(program_.diagnostic_order, program_.diagnostics, cell, 1);
    for (std::size_t i = 0; i < job_.outputs.size(); ++i)
      job_.outputs[i](cell) = own_[program_.outputs[i]];
  }

 private:
  void apply_writes(const std::vector<int>& order, const std::vector<CellProgram::Write>& writes,
                    const Cell& cell, double fraction) {
    for (const int id : order) {
      const formula::Term& term = program_.graph[id];
      const int count = operand_count(term.operation);
      const bool is_double = is_double_[id];
      // Compiled code keeps these terms in FP64, and rounds the rest.
      const auto rounded = [is_double](double value) -> double {
        return is_double ? value : static_cast<T>(value);
      };
      std::array<double, 3> operands{};
      for (int i = 0; i < count; ++i) operands[i] = rounded(values_[term.operands[i]]);

      values_[id] = rounded(value_of(term, operands.data(), cell, fraction));
    }
    for (const auto& [field, term] : writes) own_[field] = static_cast<T>(values_[term]);
  }

  double value_of(const formula::Term& term, const double* operands, const Cell& cell,
                  double fraction) const {
    switch (term.operation) {
      case Operation::number:
        return term.value;
      case Operation::t:
        return job_.context.clock.time(fraction);
      case Operation::table:
        return job_.context.look_up(term.which(), operands[0]);
      case Operation::variable: {
        const auto& [field, offset] = program_.reads[term.which()];
        if (offset == Cell{}) return own_[field];
        const std::size_t i = places_[field];
        using Source = PastFaces<T, CellProgram::most_radius, all_axes, StridedSource<T>>;
        return Source{StridedSource<T>::at(job_.inputs[i], cell), &job_.halos[i], cell}(offset, 0);
      }
      case Operation::parameter:
        return job_.context.parameters[term.which()];
      case Operation::sample:
      case Operation::sample_nearest:
      case Operation::sample_cubic: {
        const auto own =
            std::ranges::find(program_.sampled, CellProgram::Sampled{term.which(), term.operation});
        return std::visit(
            [&](const auto& sampler) {
              return sampler.at_index({operands[0], operands[1], operands[2]});
            },
            job_.samplers[own - program_.sampled.begin()]);
      }
      default:
        if (is_random(term.operation)) return random_value(term, operands, cell);
        if (operand_count(term.operation) > 0) return apply(term.operation, operands);
        return program_.scope.grid.position(
            cell)[static_cast<int>(term.operation) - static_cast<int>(Operation::x)];
    }
  }

  double random_value(const formula::Term& term, const double* operands, const Cell& own) const {
    const formula::TextContext& context = job_.context;
    const auto& [draw, offset] = program_.draws[term.which()];
    const Cell cell = context.neighbour(own, offset);
    if (term.operation == Operation::rand) return context.uniform<T>(cell, draw);
    if (term.operation == Operation::randn) return context.normal<T>(cell, draw);
    return term.operation == Operation::poisson
               ? context.poisson<T>(cell, draw, operands[0])
               : context.binomial<T>(cell, draw, operands[0], operands[1]);
  }

  const CellProgram& program_;
  const TextJob<T>& job_;
  std::vector<double> values_;
  std::vector<bool> is_double_;
  // For each field: its value at the current cell, and its index among the inputs.
  std::vector<T> own_;
  std::vector<std::size_t> places_;
};

}  // namespace

template <class T>
void evaluate_cells(const CellProgram& program, const TextJob<T>& job) {
  constexpr Index cells_per_task = 512;
  run_on_cpu(ceil_div(job.box.size(), cells_per_task), cells_per_task * 4, [&](Index part) {
    const FlushDenormals flush;
    CellEvaluator<T> evaluate(program, job);
    for (Index i = part * cells_per_task; i < smaller((part + 1) * cells_per_task, job.box.size());
         ++i)
      evaluate(job.box.cell_at(i));
  });
}

template void evaluate_cells(const CellProgram&, const TextJob<float>&);
template void evaluate_cells(const CellProgram&, const TextJob<double>&);

}  // namespace millrace::detail
