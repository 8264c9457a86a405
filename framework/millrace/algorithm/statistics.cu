#include <millrace/algorithm/reduce.hpp>
#include <millrace/algorithm/statistics.hpp>
#include <millrace/field/decomposition.hpp>
#include <millrace/field/whole_field.hpp>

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
  int first;  ///< the rank's first cell along the axis
  int count;
  int all_cells;

  MILLRACE_FN void operator()(const Cell& start) const {
    for (int component = 0; component < field.components; ++component) {
      Cell own = start;
      own[axis] = first;
      const T* const line = &field(own, component);
      double total = 0;
      for (int i = 0; i < count; ++i) total += line[i * field.stride(axis)];
      means(start, component) = static_cast<T>(total / all_cells);
    }
  }
};

template <class Operation, class T>
auto reduce_field(const char* name, const Field<T>& field, int component) {
  const auto own = reduce(name, field.device(), field.grid().box(), Operation{},
                          ValueAt<T>{field.component(component)});
  return ranks_of(field.grid()).combine(own, Operation{});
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
  const Located<T> own = reduce("arg_max", field.device(), field.grid().box(), ArgMax<T>{},
                                LocatedValueAt<T>{field.component(component)});
  return ranks_of(field.grid()).combine(own, ArgMax<T>{});
}

template <class T>
Field<T> mean_along(const Field<T>& field, int axis) {
  const Grid& grid = field.grid();
  if (axis < 0 || axis >= grid.dimensions() ||
      (grid.box() != grid.global_box() && !grid.is_distributed())) {
    throw InputError(
        "mean_along needs a whole grid or a distributed one, and one of its axes: 0, 1 or 2.");
  }
  std::vector<int> cells(grid.cells().entries, grid.cells().entries + grid.dimensions());
  cells[axis] = 1;
  Field<T> means(Grid(cells, grid.periodic(), grid.spacing(), grid.origin()), field.name(),
                 FieldShape{field.components()}, field.device());
  Box lines = grid.box();
  lines.lower[axis] = 0;
  lines.upper[axis] = 1;
  for_each("mean_along", field.device(), lines,
           MeanOfLine<T>{field.ref(), means.ref(), axis, grid.box().lower[axis],
                         grid.box().extent(axis), grid.cells()[axis]});
  if (grid.is_distributed()) detail::sum_over_ranks(means, lines, means);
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
template double sum(const Field<int>&, int);
template int minimum(const Field<int>&, int);
template int maximum(const Field<int>&, int);
template Field<float> mean_along(const Field<float>&, int);
template Field<double> mean_along(const Field<double>&, int);

}  // namespace millrace
