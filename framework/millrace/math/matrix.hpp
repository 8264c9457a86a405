// Products of matrices and vectors in three dimensions. A matrix is a vector of its rows.
#pragma once

#include <millrace/math/vec.hpp>

namespace millrace::detail {

using Matrix3 = Vec<Vec<double, 3>, 3>;

template <class T>
MILLRACE_FN Vec<T, 3> times(const Vec<Vec<T, 3>, 3>& matrix, const Vec<T, 3>& vector) {
  return {dot(matrix[0], vector), dot(matrix[1], vector), dot(matrix[2], vector)};
}
template <class T>
MILLRACE_FN Vec<T, 3> transposed_times(const Vec<Vec<T, 3>, 3>& matrix, const Vec<T, 3>& vector) {
  return vector[0] * matrix[0] + vector[1] * matrix[1] + vector[2] * matrix[2];
}
template <class T>
MILLRACE_FN Vec<T, 3> each_times(const Vec<T, 3>& a, const Vec<T, 3>& b) {
  return {a[0] * b[0], a[1] * b[1], a[2] * b[2]};
}

}  // namespace millrace::detail
