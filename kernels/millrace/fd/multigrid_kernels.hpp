// The kernels of multigrid.hpp. A level's equation is A x = b, where (A x) at a cell is the sum
// over its sides of conductance x (x - neighbour's x), plus sink x x.
//
// A level's `matrix` has these components: the conductance of the cell's lower side along each
// axis, which is 0 at a face of the domain; the sink, which stands for faces that fix the value;
// and one over the diagonal of A.
#pragma once

#include <millrace/field/field_ref.hpp>
#include <millrace/field/grid.hpp>

namespace millrace::fd::detail {

template <class T>
MILLRACE_FN T in_series(T a, T b) {
  return a == b ? a : 2 * a * (b / (a + b));
}

/// At a face of the domain, x must have a gradient of zero.
template <class Stencil>
MILLRACE_FN auto apply_matrix(const Stencil& x, const Stencil& matrix) {
  auto sum = matrix[Stencil::dimensions]() * x();
  MILLRACE_UNROLL
  for (int axis = 0; axis < Stencil::dimensions; ++axis) {
    sum += matrix[axis]() * (x() - x.along(axis, -1)) +
           matrix[axis].along(axis, 1) * (x() - x.along(axis, 1));
  }
  return sum;
}

/// Returns x after a damped Jacobi step or, if `weight` is 0, the residual b - A x.
template <class T>
struct RelaxOrResidual {
  static constexpr int radius = 1;
  T weight;

  MILLRACE_FN T operator()(auto x, auto b, auto matrix) const {
    const T residual = b() - apply_matrix(x, matrix);
    const T relaxed = x() + weight * matrix[x.dimensions + 1]() * residual;
    return weight == 0 ? residual : relaxed;
  }
};

/// The Jacobi step from x = 0.
template <class T>
struct RelaxFromZero {
  T weight;
  MILLRACE_FN T operator()(auto b, auto matrix) const {
    return weight * matrix[b.dimensions + 1]() * b();
  }
};

MILLRACE_FN Cell parent_of(const Cell& cell) { return {cell[0] / 2, cell[1] / 2, cell[2] / 2}; }

/// Along an axis with an odd number of cells, the last parent has one child.
MILLRACE_FN Box children_of(const Cell& parent, const Cell& fine_cells) {
  return intersection({2 * parent, 2 * parent + Cell{2, 2, 2}}, {{}, fine_cells});
}

template <class Visitor>
MILLRACE_FN void for_cells(const Box& box, const Visitor& visit) {
  for (int z = box.lower[2]; z < box.upper[2]; ++z) {
    for (int y = box.lower[1]; y < box.upper[1]; ++y) {
      for (int x = box.lower[0]; x < box.upper[0]; ++x) visit(Cell{x, y, z});
    }
  }
}

template <class T>
struct Restrict {
  FieldRef<const T> fine;
  Cell fine_cells;
  FieldRef<T> coarse;

  MILLRACE_FN void operator()(const Cell& parent) const {
    T sum = 0;
    for_cells(children_of(parent, fine_cells), [&](const Cell& child) { sum += fine(child); });
    coarse(parent) = sum;
  }
};

template <class T>
struct Prolong {
  FieldRef<const T> coarse;
  FieldRef<T> fine;
  MILLRACE_FN void operator()(const Cell& cell) const { fine(cell) += coarse(parent_of(cell)); }
};

/// For each face, how many cells beyond it a correction would fall to zero if it went on straight.
/// That is 0 for a fixed value, and negative here for a face that fixes no value.
using FaceDepths = Vec<double, face_count>;

template <class T>
struct FinestMatrix {
  Grid grid;
  FaceDepths depths;
  FieldRef<const T> coefficient;
  FieldRef<T> matrix;

  MILLRACE_FN void operator()(const Cell& cell) const {
    const unsigned faces = faces_beside(grid.global_box(), cell);
    double sink = 0;
    for (int face = 0; face < 2 * grid.dimensions(); ++face) {
      if ((faces & face_bit(face)) != 0 && depths[face] >= 0) sink += 1 / (0.5 + depths[face]);
    }
    matrix(cell, grid.dimensions()) = static_cast<T>(sink * coefficient(cell));
    for (int axis = 0; axis < grid.dimensions(); ++axis) {
      Cell below = cell;
      --below[axis];
      const bool is_open = cell[axis] > 0 || (grid.is_periodic(axis) && grid.cells()[axis] > 1);
      matrix(cell, axis) =
          is_open ? in_series(coefficient(cell), coefficient(grid.wrap_in_box(below))) : 0;
    }
  }
};

/// The children's conductances lie side by side, and so add up. The path that they bridge is longer
/// on the coarse level, which lowers them in proportion.
template <class T>
struct CoarseMatrix {
  Cell finest_cells;
  int dimensions;
  int child_width;  ///< in cells of the finest level
  FaceDepths depths;
  Cell fine_cells;
  FieldRef<const T> fine;
  FieldRef<T> coarse;

  MILLRACE_FN void operator()(const Cell& parent) const {
    const Box children = children_of(parent, fine_cells);
    for (int axis = 0; axis < dimensions; ++axis) {
      Box at_side = children;
      at_side.upper[axis] = at_side.lower[axis] + 1;
      double sum = 0;
      for_cells(at_side, [&](const Cell& child) { sum += fine(child, axis); });
      const double ratio =
          path(axis, 2 * parent[axis], child_width) / path(axis, parent[axis], 2 * child_width);
      coarse(parent, axis) = static_cast<T>(fine_cells[axis] > 2 ? sum * ratio : 0);
    }
    double sink = 0;
    for_cells(children,
              [&](const Cell& child) { sink += fine(child, dimensions) * sink_ratio(child); });
    coarse(parent, dimensions) = static_cast<T>(sink);
  }

 private:
  MILLRACE_FN double width(int axis, Index index, Index full) const {
    return static_cast<double>(smaller(full, finest_cells[axis] - index * full));
  }
  /// Twice the distance to the centre of the cell below, which for the first cell is the last.
  MILLRACE_FN double path(int axis, int index, int full) const {
    const Index below = (index > 0 ? index : ceil_div(finest_cells[axis], full)) - 1;
    return width(axis, index, full) + width(axis, below, full);
  }
  /// In a corner the first face decides, which is good enough for a preconditioner.
  MILLRACE_FN double sink_ratio(const Cell& child) const {
    const unsigned faces = faces_beside({{}, fine_cells}, child);
    for (int face = 0; face < 2 * dimensions; ++face) {
      if ((faces & face_bit(face)) == 0 || depths[face] < 0) continue;
      const int axis = axis_of(face);
      return (width(axis, child[axis], child_width) / 2 + depths[face]) /
             (width(axis, child[axis] / 2, Index{2} * child_width) / 2 + depths[face]);
    }
    return 0;
  }
};

template <class T>
struct InvertDiagonal {
  Grid grid;
  FieldRef<T> matrix;

  MILLRACE_FN void operator()(const Cell& cell) const {
    T diagonal = matrix(cell, grid.dimensions());
    for (int axis = 0; axis < grid.dimensions(); ++axis) {
      Cell above = cell;
      const bool is_open = ++above[axis] < grid.cells()[axis] || grid.is_periodic(axis);
      diagonal += matrix(cell, axis) + (is_open ? matrix(grid.wrap_in_box(above), axis) : 0);
    }
    matrix(cell, grid.dimensions() + 1) = diagonal > 0 ? 1 / diagonal : 0;
  }
};

}  // namespace millrace::fd::detail
