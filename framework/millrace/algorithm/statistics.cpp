#include <millrace/algorithm/reduce.hpp>
#include <millrace/algorithm/statistics.hpp>

namespace millrace {
namespace {

template <class T>
struct ValueAt {
  FieldRef<const T> field;
  MILLRACE_FN T operator()(const Cell& cell) const { return field(cell); }
};

template <class T>
struct LocatedValueAt {
  FieldRef<const T> field;
  MILLRACE_FN Located<T> operator()(const Cell& cell) const { return {field(cell), cell}; }
};

template <class T>
struct MeanOfLine {
  FieldRef<const T> field;
  FieldRef<T> means;
  int axis;
  int count;

  MILLRACE_FN void operator()(const Cell& start) const {
    for (int component = 0; component < field.components; ++component) {
      const T* const line = &field(start, component);
      double total = 0;
      for (int i = 0; i < count; ++i) total += line[i * field.stride(axis)];
      means(start, component) = static_cast<T>(total / count);
    }
  }
};

template <class Operation, class T>
auto reduce_field(const char* name, const Field<T>& field, int component) {
  return reduce(name, field.device(), field.grid().box(), Operation{},
                ValueAt<T>{field.component(component)});
}

}  // namespace

template <class T>
double sum(const Field<T>& field, int component) {
  return reduce_field<Sum<double>>("sum", field, component);
}

template <class T>
T minimum(const Field<T>& field, int component) {
  return reduce_field<Min<T>>("minimum", field, component);
}

template <class T>
T maximum(const Field<T>& field, int component) {
  return reduce_field<Max<T>>("maximum", field, component);
}

template <class T>
Located<T> arg_max(const Field<T>& field, int component) {
  return reduce("arg_max", field.device(), field.grid().box(), ArgMax<T>{},
                LocatedValueAt<T>{field.component(component)});
}

template <class T>
Field<T> mean_along(const Field<T>& field, int axis) {
  const Grid& grid = field.grid();
  if (axis < 0 || axis >= grid.dimensions() || grid.box() != grid.global_box()) {
    throw InputError("mean_along needs a whole grid, and one of its axes: 0, 1 or 2.");
  }
  std::vector<int> cells(grid.cells().entries, grid.cells().entries + grid.dimensions());
  cells[axis] = 1;
  Field<T> means(Grid(cells, grid.periodic(), grid.spacing(), grid.origin()), field.name(),
                 {.components = field.components()}, field.device());
  for_each("mean_along", field.device(), means.grid().box(),
           MeanOfLine<T>{field.ref(), means.ref(), axis, grid.cells()[axis]});
  return means;
}

template double sum(const Field<float>&, int);
template double sum(const Field<double>&, int);
template float minimum(const Field<float>&, int);
template double minimum(const Field<double>&, int);
template float maximum(const Field<float>&, int);
template double maximum(const Field<double>&, int);
template Located<float> arg_max(const Field<float>&, int);
template Located<double> arg_max(const Field<double>&, int);
template Field<float> mean_along(const Field<float>&, int);
template Field<double> mean_along(const Field<double>&, int);

}  // namespace millrace
