#include <fmt/format.h>

#include <millrace/transport/field_viscosity.hpp>

namespace millrace::transport::detail {

std::string viscosity_code(const ViscosityLaw& law, const Domain& domain) {
  const double typical = domain.setup().viscosity;
  return fmt::format(
      "millrace_own = {} * ({})\n"
      "millrace_kept = if(millrace_own <= 0, 0, max(min(millrace_own, {}), {}))\n"
      "millrace_added = if(millrace_closed >= {}, 0, millrace_kept - {})",
      law.factor, law.formula, (lbm::highest_tau - 0.5) / 3 * domain.units().viscosity(),
      lbm::least_viscosity_share * typical, solid_bit, typical);
}

}  // namespace millrace::transport::detail
