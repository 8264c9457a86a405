// The parts of a TextSweep: one pass of a program over the cells, and a program's reductions.
#pragma once

#include <deque>
#include <millrace/sample/sampler.hpp>
#include <millrace/sweep/arguments.hpp>
#include <millrace/sweep/text_sweep.hpp>
#include <millrace/text_kernel/text_launch.hpp>

namespace millrace::detail {

/// A compiled program, bound to its fields. T is float or double.
template <class T>
class TextPass {
 public:
  /// Throws as TextSweep's constructor does.
  TextPass(formula::CellProgram program, std::vector<FieldBinding<T>> fields,
           const TextOptions& options);

  /// Advances by `steps`, which is 1 or fused_steps(). MPI-collective.
  void run(const StepClock& clock, const formula::Parameters& parameters, int steps = 1);
  int fused_steps();
  /// Ghost cells that the user wrote must be in both buffers of a double-buffered field.
  void prepare_spares() const;
  /// See FieldAccess::settle.
  void settle() const;
  /// See Schedule::Phase.
  std::optional<int> phase() const;
  const std::string& why_evaluated() const { return why_evaluated_; }
  const Field<T>& any_field() const { return field(program_.outputs[0]); }

 private:
  using AnySampler = std::variant<Sampler<T>, Sampler<T, Interpolation::nearest>,
                                  Sampler<T, Interpolation::cubic>>;

  Field<T>& field(int number) const { return *fields_[number].field; }
  void require_matching_fields();
  void copy_tables();
  void make_samplers();
  TextJob<T> job(const StepClock& clock, const formula::Parameters& parameters);

  formula::CellProgram program_;
  std::vector<FieldBinding<T>> fields_;
  TextOptions options_;
  std::vector<AnyField> stencil_inputs_;  ///< the fields whose neighbours are read
  std::vector<int> double_buffered_;
  std::optional<CompiledText> compiled_;
  std::string why_evaluated_;
  std::vector<AnySampler> samplers_;
  Array<formula::Instruction> table_rows_;
  Array<formula::Program> tables_;
  bool is_swapped_ = false;
};

/// Works out a program's sums and extremes over the domain.
template <class T>
class TextReductions {
 public:
  /// `fields` follow the program's scope, and the first that is not null gives the grid.
  TextReductions(const formula::CellProgram& program, std::vector<FieldBinding<T>> fields,
                 const TextOptions& options);

  /// Sets the reductions' entries of `parameters`. MPI-collective, and waits for the device.
  void run(const StepClock& clock, formula::Parameters& parameters);

 private:
  std::unique_ptr<Field<T>> terms_;
  std::deque<TextPass<T>> passes_;
  std::vector<formula::CellProgram::Reduction> reductions_;
};

}  // namespace millrace::detail
