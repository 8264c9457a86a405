// A kernel from text, compiled at run time and swept over fields. docs/text-kernels.md is the
// manual.
#pragma once

#include <map>
#include <memory>
#include <millrace/core/schedule.hpp>
#include <millrace/field/field.hpp>
#include <millrace/formula/kernel_text.hpp>

namespace millrace {

struct TextOptions {
  unsigned seed = 0;
  int number = 0;          ///< below 4,096; gives each kernel its own random numbers
  bool evaluates = false;  ///< on the CPU, interpret the program and skip the compiler
};

/// The field, or the component of one, that a name in a program's scope stands for.
template <class T>
struct FieldBinding {
  Field<T>* field;
  int component = 0;  ///< only a field of one component can be written
};

/// T is float or double. On a distributed grid, every rank must make the same calls.
template <class T>
class TextSweep {
 public:
  using Binding = FieldBinding<T>;

  /// `fields` follow the order of the program's scope, and must outlive the sweep. A field that the
  /// program does not use may be null. Throws InputError if they do not fit, and ResourceError if a
  /// GPU has no compiler.
  TextSweep(formula::CellProgram program, std::vector<Binding> fields,
            const TextOptions& options = {});
  ~TextSweep();
  TextSweep(TextSweep&&) noexcept;

  const formula::CellProgram& program() const;
  /// Why the program is interpreted, which is slower than compiling it; empty if it is compiled.
  const std::string& why_evaluated() const;

  /// Makes one step, with all stages of its scheme. A written field whose neighbours are read is
  /// swapped with its second buffer.
  void run(const StepClock& clock);
  /// Steps are fused where they can be, with the same results. Time goes on from call to call.
  void iterate(Index steps);
  /// Adds the sweep as the schedule's next stage.
  void add_to(Schedule& schedule);

  /// See Schedule::Phase.
  std::optional<int> phase() const;
  bool can_fuse() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Binds fields to names in a program: NAME for a scalar field, and NAME_x, NAME_y and NAME_z for
/// the components of a vector field.
template <class T>
struct NamedFields {
  NamedFields(const std::vector<Field<T>*>& fields, double time_step);

  formula::ProgramScope scope;
  std::vector<typename TextSweep<T>::Binding> bindings;
};

struct TextKernelOptions {
  double time_step = 1;
  std::map<std::string, double> constants;
  bool fast_math = false;
  TextOptions run;
  /// With a scheme, the code sets dNAME_dt for each field that it advances.
  std::optional<formula::TimeScheme> scheme;
  bool adapts_time_step = false;  ///< takes dt from the clock of each step, in place of time_step
};

template <class T>
TextSweep<T> text_kernel(const std::string& code, const std::vector<Field<T>*>& fields,
                         const TextKernelOptions& options = {});

}  // namespace millrace
