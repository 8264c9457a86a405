// Builds a TextSweep from a kernel's text and the fields that it refers to by name.
#include <millrace/sweep/text_sweep.hpp>

namespace millrace {

template <class T>
NamedFields<T>::NamedFields(const std::vector<Field<T>*>& fields, double time_step)
    : scope{fields.empty() || fields[0] == nullptr ? Grid({1}) : fields[0]->grid(), time_step,
            sizeof(T) == 8} {
  for (Field<T>* const field : fields) {
    if (field == nullptr || field->components() > 3)
      throw InputError("a text kernel takes fields of up to three components.");
    for (int component = 0; component < field->components(); ++component) {
      const bool is_scalar = field->components() == 1;
      const std::string name = is_scalar ? field->name() : field->name() + "_" + "xyz"[component];
      if (scope.find(name)) throw InputError("two fields are called \"" + name + "\". Rename one.");
      scope.fields.push_back({name, is_scalar});
      bindings.push_back({field, component});
    }
  }
}

template <class T>
TextSweep<T> text_kernel(const std::string& code, const std::vector<Field<T>*>& fields,
                         const TextKernelOptions& options) {
  NamedFields<T> named(fields, options.time_step);
  named.scope.adapts_time_step = options.adapts_time_step;
  formula::Scope constants;
  for (const auto& [name, value] : options.constants) constants.constants.push_back(name);
  constants.value_of = [&](const std::string& name) { return options.constants.at(name); };
  formula::CellProgram program =
      formula::parse_kernel({code}, named.scope, constants, nullptr, options.scheme);
  program.fast_math = options.fast_math;
  return {std::move(program), named.bindings, options.run};
}

template struct NamedFields<float>;
template struct NamedFields<double>;
template TextSweep<float> text_kernel(const std::string&, const std::vector<Field<float>*>&,
                                      const TextKernelOptions&);
template TextSweep<double> text_kernel(const std::string&, const std::vector<Field<double>*>&,
                                       const TextKernelOptions&);

}  // namespace millrace
