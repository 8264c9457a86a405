// Helpers that the generated source of a text kernel uses, besides the sweep engines.
#pragma once

#include <millrace/core/step_clock.hpp>
#include <millrace/field/box.hpp>
#include <millrace/formula/parameters.hpp>
#include <millrace/formula/program.hpp>
#include <millrace/math/distributions.hpp>
#include <millrace/math/functions.hpp>

namespace millrace::formula {

/// The run-time arguments of a text kernel, which can change without a new compilation.
struct TextContext {
  StepClock clock;
  const Program* tables;  ///< `length` is each table's number of rows
  unsigned seed;
  unsigned first_stream;
  Box domain;
  Cell periods;  ///< the number of cells along each periodic axis, and otherwise 0
  Parameters parameters;

  /// Cells beyond a face that is not periodic share the random numbers of the nearest cell.
  MILLRACE_FN Cell neighbour(Cell cell, const Cell& offset) const {
    for (int axis = 0; axis < 3; ++axis) {
      const int index = cell[axis] + offset[axis];
      cell[axis] = periods[axis] > 0 ? wrapped(index, periods[axis])
                                     : smaller(larger(index, 0), domain.upper[axis] - 1);
    }
    return cell;
  }

  template <class T>
  MILLRACE_FN T uniform(const Cell& cell, int draw) const {
    // Rounding to float must not give exactly 1.
    return smaller(static_cast<T>(random_uniform(key(cell, draw))),
                   T(sizeof(T) == 4 ? 1 - 0x1p-24 : 1));
  }
  template <class T>
  MILLRACE_FN T normal(const Cell& cell, int draw) const {
    return static_cast<T>(random_normal(key(cell, draw)));
  }
  /// These two give NaN for arguments that have no distribution.
  template <class T>
  MILLRACE_FN T poisson(const Cell& cell, int draw, double rate) const {
    const Index count = random_poisson(key(cell, draw), rate);
    return count < 0 ? T(NAN) : static_cast<T>(count);
  }
  template <class T>
  MILLRACE_FN T binomial(const Cell& cell, int draw, double trials, double probability) const {
    if (!(trials >= 0 && trials <= millrace::detail::largest_count && trials == std::floor(trials)))
      return T(NAN);
    const Index count = random_binomial(key(cell, draw), static_cast<Index>(trials), probability);
    return count < 0 ? T(NAN) : static_cast<T>(count);
  }
  template <class T>
  MILLRACE_FN T look_up(int table, T argument) const {
    return static_cast<T>(interpolate_rows(tables[table].code, tables[table].length, argument));
  }

  MILLRACE_FN RandomKey key(const Cell& cell, int draw) const {
    return {seed, first_stream + draw, clock.step(), domain.number_of(cell)};
  }
};

/// bernoulli_of, or a faster approximation if the kernel uses fast maths in single precision.
template <class Math, class T>
MILLRACE_FN T bernoulli_with(T a) {
  if constexpr (sizeof(T) == 4 && Math::is_fast) {
    const T square = a * a;
    const T series =
        1 - a / 2 + square * (T(1.0 / 12) - square * (T(1.0 / 720) - square * T(1.0 / 30240)));
    const T quotient = Math::divide(a, Math::exp(smaller(a, T(80))) - 1);
    return square < T(0.25) ? series : quotient;
  } else {
    return bernoulli_of(a);
  }
}

}  // namespace millrace::formula
