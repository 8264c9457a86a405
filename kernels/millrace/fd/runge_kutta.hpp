// Explicit Runge-Kutta steps, from one kernel that returns the rate of change.
#pragma once

#include <millrace/core/schedule.hpp>
#include <millrace/sweep/sweep.hpp>

namespace millrace::fd {

/// rk2 and rk3 preserve strong stability (Shu & Osher, J. Comput. Phys. 77, 1988): they keep every
/// bound that an Euler step keeps. rk4 is the classical scheme.
enum class Scheme { euler, rk2, rk3, rk4 };

namespace detail {

/// Returns start + keep x (u - start) + step x rate(u). Every stage of every scheme has this form,
/// so the rate is compiled once.
template <class Rate, class T, int Coefficients>
struct RungeKuttaStage {
  static constexpr int radius = millrace::detail::radius_of<Rate>();
  static constexpr int dimensions = millrace::detail::dimensions_of<Rate>();
  static constexpr auto millrace_weight = millrace::detail::weight_of<Rate>();
  Rate rate;
  T keep;
  T step;

  template <class State, class... More>
    requires(sizeof...(More) == Coefficients)
  MILLRACE_FN auto operator()(State u, State start, More... coefficients) const {
    const auto change = rate(u, coefficients...);
    if constexpr (std::is_arithmetic_v<decltype(change)>) {
      return start() + (keep * (u() - start()) + step * static_cast<T>(change));
    } else {
      const decltype(change) now = u;
      const decltype(change) first = start;
      return first + (keep * (now - first) + step * change);
    }
  }
};

/// Adds the first three rates of the classical scheme to its start. Their stages hold them.
template <class T>
struct SumClassicalStages {
  FieldRef<T> start;
  FieldRef<const T> first;
  FieldRef<const T> second;
  FieldRef<const T> third;

  MILLRACE_FN void operator()(const Cell& cell) const {
    for (int i = 0; i < start.components; ++i) {
      const T own = start(cell, i);
      start(cell, i) =
          own + ((first(cell, i) - own) + 2 * (second(cell, i) - own) + (third(cell, i) - own)) / 3;
    }
  }
};

}  // namespace detail

inline namespace MILLRACE_LAUNCH_ABI {

/// Advances a field, which may have several components. It keeps one more copy of the field for
/// euler, two for rk2 and rk3, and three for rk4, and swaps values with them.
template <class T>
class RungeKutta {
 public:
  /// The field must outlive this object.
  explicit RungeKutta(Field<T>& field, Scheme scheme = Scheme::rk3)
      : field_(field), scheme_(scheme) {
    const int count = scheme == Scheme::euler ? 1 : scheme == Scheme::rk4 ? 3 : 2;
    for (int i = 0; i < count; ++i)
      copies_.emplace_back(field.grid(), field.name(),
                           FieldShape{field.components(), field.ghosts()}, field.device());
  }

  /// The kernel takes the field and then the coefficients, and returns the rate: a number, or a Vec
  /// of all components. If it has a member `time`, each stage sets that to its own time, which halo
  /// rules also get. `time` is that of the step's start, by default the running Schedule's.
  template <class Rate, class... Coefficients>
  void step(Rate rate, const Reads<Coefficients...>& coefficients, double time_step,
            std::optional<double> time = {}) {
    using Checked = millrace::detail::Signature<Rate, Reads<T, Coefficients...>, Writes<T>>;
    if constexpr (Checked::is_valid) {
      constexpr int values = Checked::facts().returned_values;
      static_assert(values > 0, "the kernel of a Runge-Kutta step returns the rate");
      if (values != field_.components()) {
        throw InputError("the rate has " + std::to_string(values) + " values, but \"" +
                         field_.name() + "\" has " + std::to_string(field_.components()) +
                         " components.");
      }
      if (!time && Schedule::running() != nullptr) time = Schedule::running()->time();
      run_stages([&](const Field<T>& start, Field<T>& next, double at, double keep, double length) {
        Where where;
        if (time) where.time = *time + at * time_step;
        if constexpr (requires { rate.time = 0.0; }) {
          if (!where.time)
            throw InputError("the rate has a member `time`, so give the step a time.");
          rate.time = *where.time;
        }
        Reads<T, T, Coefficients...> inputs{
            {&field_, &start}, std::vector<int>(2 + sizeof...(Coefficients), field_.ghosts())};
        std::ranges::copy(coefficients.fields, inputs.fields.begin() + 2);
        inputs.exchanged_layers[1] = 0;
        using Stage = detail::RungeKuttaStage<Rate, T, sizeof...(Coefficients)>;
        sweep(Stage{rate, static_cast<T>(keep), static_cast<T>(length * time_step)}, inputs,
              writes(next), where);
        // The present stage is always in the field itself, which has the boundary conditions.
        field_.swap(next);
      });
    }
  }

  template <class Rate>
  void step(const Rate& rate, double time_step, std::optional<double> time = {}) {
    step(rate, reads(), time_step, time);
  }

 private:
  /// stage(start, next, at, keep, length) leaves the field's earlier values in `next`.
  template <class Stage>
  void run_stages(const Stage& stage) {
    Field<T>& start = copies_[0];
    stage(field_, start, 0, 0, scheme_ == Scheme::rk4 ? 0.5 : 1);
    if (scheme_ == Scheme::rk2) stage(start, copies_[1], 1, 0.5, 0.5);
    if (scheme_ == Scheme::rk3) {
      stage(start, copies_[1], 1, 0.25, 0.25);
      stage(start, copies_[1], 0.5, 2.0 / 3, 2.0 / 3);
    }
    if (scheme_ != Scheme::rk4) return;
    stage(start, copies_[1], 0.5, 0, 0.5);
    stage(start, copies_[2], 0.5, 0, 1);
    for_each("runge_kutta", field_.device(), field_.grid().box(),
             detail::SumClassicalStages<T>{
                 millrace::detail::FieldAccess::ref(start), std::as_const(copies_[1]).ref(),
                 std::as_const(copies_[2]).ref(), std::as_const(field_).ref()});
    stage(start, copies_[1], 1, 0, 1.0 / 6);
  }

  Field<T>& field_;
  Scheme scheme_;
  std::vector<Field<T>> copies_;
};

}  // namespace MILLRACE_LAUNCH_ABI
}  // namespace millrace::fd
