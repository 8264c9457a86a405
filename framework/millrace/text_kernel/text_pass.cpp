#include <millrace/algorithm/statistics.hpp>
#include <millrace/text_kernel/compile.hpp>
#include <millrace/text_kernel/text_pass.hpp>

namespace millrace::detail {

template <class T>
TextPass<T>::TextPass(formula::CellProgram program, std::vector<FieldBinding<T>> fields,
                      const TextOptions& options)
    : program_(std::move(program)), fields_(std::move(fields)), options_(options) {
  require_matching_fields();
  for (const int number : program_.outputs) {
    if (program_.writes_to_spare(number)) double_buffered_.push_back(number);
  }
  copy_tables();
  make_samplers();
  prepare_spares();
  const Device device = any_field().device();
  try {
    if (options.evaluates && !device.is_cuda()) throw CannotCompile("that was asked for");
    compiled_.emplace(program_, device);
  } catch (const CannotCompile& error) {
    why_evaluated_ = error.what();
    if (!device.is_cuda()) return;
    throw ResourceError("a text kernel cannot be compiled for the GPU: " + why_evaluated_ +
                        ". Put NVRTC's folder in LD_LIBRARY_PATH, or run with --device cpu.");
  }
}

template <class T>
void TextPass<T>::require_matching_fields() {
  if (fields_.size() != program_.scope.fields.size() || program_.outputs.empty() ||
      program_.scope.is_double != (sizeof(T) == 8))
    throw InputError("a text kernel needs the fields of its scope, in its precision.");
  if (options_.number < 0 || options_.number >= 4096)
    throw InputError("a text kernel's number goes from 0 to 4095.");
  std::vector<int> used = program_.outputs;
  used.insert(used.end(), program_.used_fields.begin(), program_.used_fields.end());
  for (const int number : used) {
    const std::string& name = program_.scope.fields[number].name;
    if (fields_[number].field == nullptr ||
        field(number).grid().whole() != program_.scope.grid.whole())
      throw InputError("the field \"" + name + "\" is missing, or is not on the kernel's grid.");
    if (std::ranges::count(program_.outputs, number) > 0 && field(number).components() != 1)
      throw InputError("a text kernel cannot write \"" + name +
                       "\", which has several components.");
    check_inputs({&any_field(), &field(number)});
    if (program_.reads_neighbours_of(number)) stencil_inputs_.emplace_back(&field(number));
  }
  if (!stencil_inputs_.empty()) check_sweep(stencil_inputs_, {}, {.radius = program_.radius});
}

template <class T>
void TextPass<T>::copy_tables() {
  std::vector<formula::Instruction> rows;
  for (const formula::Table& table : program_.graph.tables()) {
    for (const formula::TableRow& row : table)
      rows.insert(rows.end(), {{.value = row.argument}, {.value = row.value}});
  }
  table_rows_ = Array<formula::Instruction>(any_field().device(), rows);
  std::vector<formula::Program> starts;
  const formula::Instruction* next = table_rows_.data();
  for (const formula::Table& table : program_.graph.tables()) {
    starts.push_back({next, static_cast<int>(table.size())});
    next += 2 * table.size();
  }
  tables_ = Array<formula::Program>(any_field().device(), starts);
}

template <class T>
void TextPass<T>::make_samplers() {
  for (const auto& [number, kind] : program_.sampled) {
    const SamplerOptions options{.component = fields_[number].component};
    if (kind == formula::Operation::sample) {
      samplers_.emplace_back(std::in_place_type<Sampler<T>>, field(number), options);
    } else if (kind == formula::Operation::sample_nearest) {
      samplers_.emplace_back(std::in_place_type<Sampler<T, Interpolation::nearest>>, field(number),
                             options);
    } else {
      samplers_.emplace_back(std::in_place_type<Sampler<T, Interpolation::cubic>>, field(number),
                             options);
    }
  }
}

template <class T>
TextJob<T> TextPass<T>::job(const StepClock& clock, const formula::Parameters& parameters) {
  // These random streams are distinct from the formulas' (0 upwards) and from those left to users.
  constexpr unsigned first_text_stream = 0x80000000;
  const Grid& grid = any_field().grid();
  TextJob<T> made;
  made.context = {clock,
                  tables_.data(),
                  options_.seed,
                  first_text_stream + (options_.number << 16),
                  grid.global_box(),
                  {},
                  parameters};
  for (int axis = 0; axis < 3; ++axis)
    made.context.periods[axis] = grid.is_periodic(axis) ? grid.cells()[axis] : 0;
  for (AnySampler& sampler : samplers_)
    std::visit([&](auto& own) { made.samplers.emplace_back(own.ref()); }, sampler);
  made.frame = frame_of<T>(grid, any_field().device());
  made.box = grid.box();
  for (const int number : program_.inputs) {
    made.inputs.push_back(std::as_const(field(number)).component(fields_[number].component));
    made.halos.push_back(halo_of<T>(&field(number), program_.radius));
  }
  if (made.halos.empty()) made.halos.push_back(halo_of<T>(&any_field(), 0));
  for (const int number : program_.outputs) {
    const bool has_spare = std::ranges::count(double_buffered_, number) > 0;
    made.outputs.push_back(
        FieldAccess::ref(has_spare ? FieldAccess::spare(field(number)) : field(number)));
  }
  return made;
}

template <class T>
void TextPass<T>::run(const StepClock& clock, const formula::Parameters& parameters, int steps) {
  GhostUpdate(stencil_inputs_, program_.radius, {0, clock}).finish();
  compiled_ ? compiled_->run(job(clock, parameters), steps)
            : evaluate_cells(program_, job(clock, parameters));
  for (const int number : double_buffered_) FieldAccess::swap_with_spare(field(number));
  for (const int number : program_.outputs) FieldAccess::stamp(field(number)).note_change();
  is_swapped_ = is_swapped_ != !double_buffered_.empty();
  if (!any_field().device().is_cuda()) throw_if_faulted();
}

template <class T>
int TextPass<T>::fused_steps() {
  const bool needs_only_mirrors = std::ranges::none_of(program_.inputs, [&](int number) {
    return reads_ghost_cells(&field(number), program_.radius) ||
           field(number).grid().is_distributed();
  });
  return compiled_ && needs_only_mirrors && program_.is_autonomous()
             ? compiled_->fused_steps(job({}, {}))
             : 1;
}

template <class T>
void TextPass<T>::prepare_spares() const {
  for (const int number : double_buffered_) FieldAccess::prepare_spare(field(number));
}

template <class T>
void TextPass<T>::settle() const {
  for (const int number : double_buffered_) FieldAccess::settle(field(number));
}

template <class T>
std::optional<int> TextPass<T>::phase() const {
  // MPI messages and samplers need the host in each step, so such a kernel cannot be replayed.
  if (any_field().grid().is_distributed() || !samplers_.empty()) return std::nullopt;
  return is_swapped_ ? 1 : 0;
}

template <class T>
TextReductions<T>::TextReductions(const formula::CellProgram& program,
                                  std::vector<FieldBinding<T>> fields, const TextOptions& options)
    : reductions_(program.reductions) {
  if (reductions_.empty()) return;
  const auto any =
      std::ranges::find_if(fields, [](const auto& each) { return each.field != nullptr; });
  if (any == fields.end()) throw InputError("a text kernel needs the fields of its scope.");
  terms_ = std::make_unique<Field<T>>(any->field->grid(), "reduced", FieldShape{1, 0},
                                      any->field->device());
  fields.push_back({terms_.get()});
  for (int i = 0; i < std::ssize(reductions_); ++i)
    passes_.emplace_back(program.reduction_program(i), fields, options);
}

template <class T>
void TextReductions<T>::run(const StepClock& clock, formula::Parameters& parameters) {
  for (int i = 0; i < std::ssize(reductions_); ++i) {
    passes_[i].run(clock, parameters);
    parameters[formula::first_reduction + i] =
        reductions_[i].is_sum ? sum(*terms_) : maximum(*terms_);
  }
}

template class TextPass<float>;
template class TextPass<double>;
template class TextReductions<float>;
template class TextReductions<double>;

}  // namespace millrace::detail
