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
  int number = 0;          ///< below 4,096; tells its random numbers from those of other kernels
  bool evaluates = false;  ///< on the CPU, skips the compiler
};

/// For float and double. On a distributed grid the ranks run it together.
template <class T>
class TextSweep {
 public:
  struct Binding {
    Field<T>* field;
    int component = 0;  ///< only a field of one component can be written
  };

  /// `fields` are those of the program's scope, and must outlive it; one that it does not use may
  /// be null. Throws InputError if they do not fit, and ResourceError if a GPU has no compiler.
  TextSweep(formula::CellProgram program, std::vector<Binding> fields,
            const TextOptions& options = {});
  ~TextSweep();
  TextSweep(TextSweep&&) noexcept;

  const formula::CellProgram& program() const;
  /// Why it is evaluated, which is slower, and not compiled; empty if it is compiled.
  const std::string& why_evaluated() const;

  /// One sweep. A field whose neighbours are read then trades places with its second copy.
  void run(const StepClock& clock);
  /// Steps are fused where they can be, with the same results. Time goes on from call to call.
  void iterate(Index steps);
  /// As the schedule's next stage.
  void add_to(Schedule& schedule);

  /// See Schedule::Phase.
  std::optional<int> phase() const;
  bool can_fuse() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Each field goes by its name, or with several components by NAME_x, NAME_y and NAME_z.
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
};

template <class T>
TextSweep<T> text_kernel(const std::string& code, const std::vector<Field<T>*>& fields,
                         const TextKernelOptions& options = {});

}  // namespace millrace
