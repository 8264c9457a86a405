// A viscosity that is a formula of the scalars and of the shear rate.
#pragma once

#include <millrace/algorithm/statistics.hpp>
#include <millrace/formula/kernel_text.hpp>
#include <millrace/sweep/text_sweep.hpp>
#include <millrace/transport/eddy_transport.hpp>
#include <millrace/transport/scalars.hpp>

namespace millrace::transport::detail {

template <class Real>
struct FindShearRate {
  OpenSides<Real> sides;
  FieldRef<const Real> velocity;
  FieldRef<Real> shear_rate;

  MILLRACE_FN void operator()(const Cell& cell) const {
    shear_rate(cell) = sides.shear_rate(velocity, cell);
  }
};

/// The kernel's text. A viscosity that is not positive leaves a total of exactly zero.
std::string viscosity_code(const ViscosityLaw& law, const Domain& domain);

/// The formula runs as a text kernel, whose scope has the scalars and then three fields of its own.
template <class Real>
class FieldViscosity {
 public:
  /// The fields must outlive this object.
  FieldViscosity(const ViscosityLaw& law, const Domain& domain,
                 const std::vector<Field<Real>*>& scalars, Field<Real>& closed)
      : closed_(closed),
        typical_(domain.setup().viscosity),
        added_(std::make_shared<Field<Real>>(closed.grid(), "viscosity",
                                             FieldShape{1, closed.ghosts()}, closed.device())) {
    formula::ProgramScope scope{domain.grid(), domain.setup().time_step, sizeof(Real) == 8};
    std::vector<FieldBinding<Real>> bindings;
    for (Field<Real>* const scalar : scalars) {
      scope.fields.push_back({scalar->name(), false});
      bindings.push_back({scalar, 0});
    }
    scope.fields.push_back({"shear_rate", false, 1 / domain.setup().time_step});
    scope.fields.push_back({"millrace_closed", false});
    scope.fields.push_back({"millrace_added"});
    formula::CellProgram program =
        formula::parse_kernel({viscosity_code(law, domain), "the viscosity"}, scope, law.constants);
    if (program.used_fields.contains(static_cast<int>(scalars.size())))
      shear_rate_.emplace(closed.grid(), "shear rate", FieldShape{1, closed.ghosts()},
                          closed.device());
    bindings.insert(bindings.end(),
                    {{shear_rate_ ? &*shear_rate_ : nullptr, 0}, {&closed, 0}, {added_.get(), 0}});
    sweep_.emplace(std::move(program), std::move(bindings));
  }

  bool needs_velocity() const { return shear_rate_.has_value(); }
  /// The viscosity less the typical one.
  const std::shared_ptr<Field<Real>>& added() const { return added_; }
  /// MPI-collective: whether the last update found the formula positive in every cell.
  bool is_positive() const {
    return !(minimum(*added_) < (lbm::least_viscosity_share / 2 - 1) * typical_);
  }

  /// `velocity` must have up-to-date ghost cells.
  void update(const StepClock& clock, const Field<Real>* velocity) {
    if (shear_rate_)
      for_each("transport.shear_rate", closed_.device(), closed_.grid().box(),
               FindShearRate<Real>{{closed_.grid(), closed_.ref()},
                                   velocity->ref(),
                                   millrace::detail::FieldAccess::ref(*shear_rate_)});
    if (sweep_) sweep_->run(clock);
  }

 private:
  const Field<Real>& closed_;
  double typical_;
  std::shared_ptr<Field<Real>> added_;
  std::optional<Field<Real>> shear_rate_;  ///< in lattice units
  std::optional<TextSweep<Real>> sweep_;
};

}  // namespace millrace::transport::detail
