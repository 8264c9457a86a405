// Solves div(k grad u) = f with second-order differences, by conjugate gradients with a multigrid
// preconditioner.
#pragma once

#include <limits>
#include <millrace/algorithm/statistics.hpp>
#include <millrace/core/schedule.hpp>
#include <millrace/fd/derivatives.hpp>
#include <millrace/fd/multigrid.hpp>
#include <millrace/field/fill.hpp>

namespace millrace::fd {

struct PoissonResult {
  bool converged = false;
  int iterations = 0;
  /// The L2 norm of the residual, over that of the right-hand side with its boundary terms.
  double residual = 0;
};

namespace detail {

/// r = spacing^2 (div(k grad u) - f) - shift. Returns the sums of r, of r^2, of the squares of what
/// a relative change of u by 1 would do to r, and of the energy k |grad u|^2 in cell units.
struct PoissonResidual {
  static constexpr int radius = 1;
  double shift;

  MILLRACE_FN Vec<double, 4> operator()(auto u, auto f, auto k, auto r) const {
    double value = -u.spacing() * u.spacing() * static_cast<double>(f()) - shift;
    double diagonal = 0;
    double energy = 0;
    MILLRACE_UNROLL
    for (int side = 0; side < 2 * u.dimensions; ++side) {
      const int step = is_upper(side) ? 1 : -1;
      const auto conductance = in_series(k(), k.along(axis_of(side), step));
      const double rise = u.along(axis_of(side), step) - u();
      value += conductance * rise;
      energy += conductance * rise * rise / 2;
      diagonal += conductance;
    }
    r = static_cast<decltype(f())>(value);
    return {value, value * value, diagonal * u() * diagonal * u(), energy};
  }
};

/// q = A p; returns p . q.
struct PoissonProduct {
  static constexpr int radius = 1;
  MILLRACE_FN double operator()(auto p, auto matrix, auto q) const {
    q = apply_matrix(p, matrix);
    return static_cast<double>(p()) * q();
  }
};

/// Moves u along the search direction p, and updates the residual r, less `shift`. Returns the sums
/// of r and of r^2.
template <class T>
struct PoissonStep {
  T length;
  T shift;
  MILLRACE_FN Vec<double, 2> operator()(auto p, auto q, auto u, auto r) const {
    u += length * p();
    r -= length * q() + shift;
    return {r(), static_cast<double>(r()) * r()};
  }
};

/// Returns the sums of z and of z r, for the preconditioned residual z.
struct PoissonAlignment {
  MILLRACE_FN Vec<double, 2> operator()(auto z, auto r) const {
    return {z(), static_cast<double>(z()) * r()};
  }
};

/// Sets the next search direction: p = z - mean + keep * p.
template <class T>
struct PoissonDirection {
  T keep;
  T mean;
  MILLRACE_FN void operator()(auto z, auto p) const {
    p = z() - mean + (keep == 0 ? 0 : keep * p());
  }
};

}  // namespace detail

inline namespace MILLRACE_LAUNCH_ABI {

/// Keeps about twelve values for each cell, so make one and use it for every solve on a grid. It is
/// a template in a header so that only programs that use it pay for compiling it.
template <class T>
class PoissonSolver {
 public:
  explicit PoissonSolver(const Grid& grid, Device device = default_device())
      : multigrid_(grid, device),
        coefficient_(grid, "coefficient", {}, device),
        direction_(grid, "direction", {}, device),
        product_(grid, "product", {}, device) {
    fill(coefficient_, 1);
  }

  /// Copies k, which is 1 until then. Between two cells its harmonic mean applies.
  void set_coefficient(const Field<T>& k) {
    if (!(minimum(k) > 0 && std::isfinite(sum(k))))
      throw InputError("the coefficient \"" + k.name() +
                       "\" must be finite and above zero in every cell.");
    coefficient_.copy_from(k);
    depths_.reset();
  }

  /// The boundary conditions are the halo rules of `u`, and its values are the first guess. If no
  /// face fixes a value, the part of `f` that has no solution (its mean) is left out, and the mean
  /// of `u` stays as it was. Rounding u leaves a residual that grows with the square of the cells
  /// along an axis. The default tolerance is 1e-3 in float and 1e-8 in double, or that residual if
  /// it is larger. A small residual can hide a large, smooth error, so the solver also goes on
  /// until the error in grad u is within the tolerance.
  [[nodiscard]] PoissonResult solve(Field<T>& u, const Field<T>& f,
                                    std::optional<double> tolerance = {},
                                    int most_iterations = 10'000) {
    adopt_rules(u, f);
    // The right-hand side is the residual of a guess of zero.
    fill(product_, 0);
    const double of_zero = residual_of(product_, f).squared;
    Residual residual = residual_of(u, f);
    const double scale = of_zero > 0 ? of_zero : residual.squared;
    const double share = std::pow(tolerance.value_or(sizeof(T) == 4 ? 1e-3 : 1e-8), 2);
    const double goal = share * scale;

    // Iterate a little past the goal, since the updated residual drifts from the true one.
    const double aim = larger(goal / 4, std::pow(std::numeric_limits<T>::epsilon(), 2) * scale);
    // A poor guess has far more energy than the solution, and so sets too loose an aim at first.
    constexpr int most_passes = 3;
    int iterations = 0;
    bool is_accurate = false;
    for (int pass = 0; pass < most_passes && !is_accurate; ++pass) {
      const Pass done = run_conjugate_gradients(u, residual, pass == 0 ? aim : HUGE_VAL, share / 4,
                                                most_iterations - iterations);
      iterations += done.iterations;
      if (done.iterations > 0) residual = residual_of(u, f);
      is_accurate = done.error <= share * residual.energy;
    }
    return {residual.squared <= (tolerance ? goal : goal + residual.round_off) &&
                (is_accurate || iterations < most_iterations),
            iterations, residual.squared == 0 ? 0 : std::sqrt(residual.squared / scale)};
  }

 private:
  struct Residual {
    double mean;           ///< which a singular problem cannot remove; otherwise 0
    double squared;        ///< the squared norm of the rest
    double round_off = 0;  ///< the squared norm that rounding u may leave
    double energy = 0;     ///< that of the guess
  };
  struct Pass {
    int iterations = 0;
    double error = 0;  ///< the energy of the error that is left, as the preconditioner estimates it
  };

  double cell_count() const { return static_cast<double>(product_.grid().global_box().size()); }
  Residual split(double total, double squares) const {
    const double mean = is_singular_ ? total / cell_count() : 0;
    const double rest = squares - mean * total;
    return {mean, rest > 1e-12 * squares || std::isnan(rest) ? rest : 0};  // less is round-off
  }

  Residual residual_of(const Field<T>& guess, const Field<T>& f) {
    const auto sums = [&](double shift) {
      return sweep_reduce<Direct>(Sum<Vec<double, 4>>{}, detail::PoissonResidual{shift},
                                  reads(guess, f, coefficient_), writes(multigrid_.right_side()));
    };
    Vec<double, 4> found = sums(0);
    if (is_singular_) found = sums(found[0] / cell_count());
    Residual residual = split(found[0], found[1]);
    residual.round_off = std::pow(2 * std::numeric_limits<T>::epsilon(), 2) * found[2];
    residual.energy = found[3];
    return residual;
  }

  /// Stops when the squared residual is below `aim`, and the error's energy is below `share` of
  /// that of the guess, or of the first error.
  Pass run_conjugate_gradients(Field<T>& u, Residual residual, double aim, double share,
                               int most_iterations) {
    using Pair = Sum<Vec<double, 2>>;
    Field<T>& r = multigrid_.right_side();
    auto searched = reads(direction_, multigrid_.matrix());
    searched.exchanged_layers = {1, 0};
    double energy = residual.energy;
    const double round_off = std::pow(std::numeric_limits<T>::epsilon(), 2) * residual.squared;
    double before = 0;
    for (int iterations = 0;; ++iterations) {
      if (residual.squared <= round_off) return {iterations, 0};
      const Field<T>& z = multigrid_.cycle();
      const auto sums = sweep_reduce<Direct>(Pair{}, detail::PoissonAlignment{}, reads(z, r));
      const double alignment = sums[1] - sums[0] * residual.mean;
      if (!(alignment > 0)) return {iterations, 0};  // only round-off is left
      if (iterations == 0) energy = larger(energy, alignment);
      if (iterations >= most_iterations || (residual.squared <= aim && alignment <= share * energy))
        return {iterations, alignment};
      sweep(detail::PoissonDirection<T>{static_cast<T>(iterations > 0 ? alignment / before : 0),
                                        static_cast<T>(split(sums[0], 0).mean)},
            reads(z), writes(direction_));
      const double curvature =
          sweep_reduce<Direct>(Sum<double>{}, detail::PoissonProduct{}, searched, writes(product_));
      const detail::PoissonStep<T> step{static_cast<T>(alignment / curvature),
                                        static_cast<T>(residual.mean)};
      const auto left =
          sweep_reduce<Direct>(Pair{}, step, reads(direction_, product_), writes(u, r));
      residual = split(left[0], left[1]);
      before = alignment;
    }
  }

  void adopt_rules(const Field<T>& u, const Field<T>& f) {
    const Grid& grid = u.grid();
    millrace::detail::check_inputs({&u, &f, &product_});
    if (u.components() != 1 || f.components() != 1 || &u == &f ||
        (grid != grid.whole() && !grid.is_distributed()))
      throw InputError(
          "Poisson's equation needs two different fields of one component, on a whole grid.");
    if (millrace::detail::FieldAccess::rules(u).varies_in_time() && Schedule::running() == nullptr)
      throw InputError("a halo rule of \"" + u.name() +
                       "\" uses t, and no Schedule is running. Solve within a stage or a task.");
    detail::FaceDepths depths{-1, -1, -1, -1, -1, -1};
    is_singular_ = true;
    for (int face = 0; face < 2 * grid.dimensions(); ++face) {
      if (grid.is_periodic(axis_of(face))) continue;
      const HaloRule& rule = u.halo(face);
      if (rule.kind() != HaloRule::Kind::mirror)
        throw InputError(
            "Poisson's equation needs a halo rule on each face that gives a value, a gradient or a "
            "Robin condition.");
      product_.set_halo(static_cast<Face>(face), rule);
      if (rule.of_value() == 0) continue;
      depths[face] = rule.of_gradient() / (rule.of_value() * grid.spacing());
      is_singular_ = false;
    }
    if (depths_ != depths) multigrid_.set_up(coefficient_, depths_.emplace(depths));
  }

  detail::Multigrid<T> multigrid_;
  Field<T> coefficient_;
  Field<T> direction_;
  Field<T> product_;
  std::optional<detail::FaceDepths> depths_;  ///< those that the matrices were built for
  bool is_singular_ = true;                   ///< whether a constant can be added to any solution
};

}  // namespace MILLRACE_LAUNCH_ABI
}  // namespace millrace::fd
