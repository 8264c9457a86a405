#include <millrace/formula/stages.hpp>
#include <millrace/sweep/text_sweep.hpp>
#include <millrace/text_kernel/text_pass.hpp>

namespace millrace {

template <class T>
struct TextSweep<T>::State {
  State(formula::CellProgram given, std::vector<Binding> fields, const TextOptions& options)
      : program(std::move(given)),
        pass(program.has_stages() ? program.stage_program() : program, with_stage_fields(fields),
             options),
        reductions(program, std::move(fields), options),
        own_step(pass.any_field().device(), 1) {}

  /// Makes the fields that CellProgram::stage_program adds to the scope.
  std::vector<Binding> with_stage_fields(std::vector<Binding> fields) {
    if (!program.has_stages() || fields.size() != program.scope.fields.size()) return fields;
    for (const formula::CellProgram::Rate& rate : program.rates) {
      const Field<T>* const own = fields[rate.field].field;
      for (int i = 0; i < 2 && own != nullptr; ++i)
        fields.push_back({&stage_fields.emplace_back(own->grid(), own->name(), FieldShape{1, 0},
                                                     own->device())});
    }
    return fields;
  }

  void step(const StepClock& clock) {
    formula::Parameters& parameters = program.parameters;
    parameters[formula::time_step_parameter] = clock.time_step;
    const std::vector<formula::StageWeights>& stages = stages_of(program.scheme);
    for (const formula::StageWeights& stage : stages) {
      parameters[formula::is_first_stage] = &stage == &stages.front() ? 1 : 0;
      parameters[formula::is_last_stage] = &stage == &stages.back() ? 1 : 0;
      parameters[formula::of_sum] = stage.of_sum;
      parameters[formula::of_rate] = stage.of_rate;
      parameters[formula::into_sum] = stage.into_sum;
      StepClock at_stage = clock;
      at_stage.time_offset += stage.at * clock.time_step;
      reductions.run(at_stage, parameters);
      pass.run(at_stage, parameters);
    }
  }

  formula::CellProgram program;
  std::deque<Field<T>> stage_fields;
  detail::TextPass<T> pass;
  detail::TextReductions<T> reductions;
  Array<Index> own_step;
  Index steps_made = 0;
};

template <class T>
TextSweep<T>::TextSweep(formula::CellProgram program, std::vector<Binding> fields,
                        const TextOptions& options)
    : state_(std::make_unique<State>(std::move(program), std::move(fields), options)) {}

template <class T>
TextSweep<T>::~TextSweep() = default;
template <class T>
TextSweep<T>::TextSweep(TextSweep&&) noexcept = default;

template <class T>
const formula::CellProgram& TextSweep<T>::program() const {
  return state_->program;
}

template <class T>
const std::string& TextSweep<T>::why_evaluated() const {
  return state_->pass.why_evaluated();
}

template <class T>
void TextSweep<T>::run(const StepClock& clock) {
  state_->step(clock);
  state_->pass.settle();
}

template <class T>
void TextSweep<T>::iterate(Index steps) {
  if (steps < 0) throw InputError("iterate cannot make a negative number of steps.");
  if (program().scope.adapts_time_step)
    throw InputError("a text kernel whose time step adapts needs a Schedule. Call add_to.");
  State& state = *state_;
  state.pass.prepare_spares();
  const int fused = state.pass.fused_steps();
  const StepClock clock{state.own_step.data(), 0, program().scope.time_step};
  const Index end = state.steps_made + steps;
  for (; fused > 1 && state.steps_made + fused <= end; state.steps_made += fused)
    state.pass.run(clock, {}, fused);
  while (state.steps_made < end) {
    detail::copy_bytes(state.own_step.device(), state.own_step.data(), &state.steps_made,
                       sizeof(Index));
    const auto count = static_cast<int>(smaller<Index>(end - state.steps_made, 1 << 20));
    for (StepClock now = clock; now.step_in_batch < count; ++now.step_in_batch) state.step(now);
    state.steps_made += count;
  }
  state.pass.settle();
}

template <class T>
std::optional<int> TextSweep<T>::phase() const {
  // A reduction's result passes through the host.
  return program().reductions.empty() ? state_->pass.phase() : std::nullopt;
}

template <class T>
bool TextSweep<T>::can_fuse() const {
  return state_->pass.fused_steps() > 1;
}

template <class T>
void TextSweep<T>::add_to(Schedule& schedule) {
  const formula::ProgramScope& scope = program().scope;
  if ((!scope.adapts_time_step && (schedule.adapts() || schedule.time_step() != scope.time_step)) ||
      schedule.device() != state_->own_step.device())
    throw InputError("a text kernel's schedule must be made with its time step and device.");
  state_->pass.prepare_spares();
  Schedule::Batch batch;
  if (can_fuse() && !scope.adapts_time_step) batch = [this](Index steps) { iterate(steps); };
  schedule.add_stage([this](const StepClock& clock) { run(clock); }, [this] { return phase(); },
                     batch);
}

template class TextSweep<float>;
template class TextSweep<double>;

}  // namespace millrace
