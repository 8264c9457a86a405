#include <millrace/lbm/model/shear_table.hpp>
#include <millrace/lbm/model/viscosity_model.hpp>
#include <numbers>

namespace millrace::lbm::detail {

std::vector<Vec<double, 2>> shear_table(const FlowPlan& plan) {
  using Lookup = ShearTableRef<double>;
  const Units& units = plan.units();
  const auto tau_at = [&](double rate) {
    return units.tau(viscosity_at(plan.setup(), rate / units.time_step));
  };
  // The stress's size is sqrt(2) / 3 times tau times the shear rate.
  const auto added_tau = [&](double stress) {
    const double product = 3 / std::numbers::sqrt2 * stress;
    double low = product / highest_tau;
    double high = 2 * product;
    for (int halving = 0; halving < 50; ++halving) {
      const double rate = std::sqrt(low * high);
      (rate * tau_at(rate) < product ? low : high) = rate;
    }
    return product / high - plan.tau();
  };
  const auto stress_of = [](int entry) {
    return std::ldexp(1 + entry % Lookup::per_octave / double{Lookup::per_octave},
                      Lookup::lowest_exponent + entry / Lookup::per_octave);
  };
  std::vector<Vec<double, 2>> table;
  for (int entry = 0; entry < Lookup::entries; ++entry) {
    const double first = added_tau(stress_of(entry));
    // The first and the last entry also serve all stresses beyond the table.
    const double slope =
        entry == 0 || entry == Lookup::entries - 1
            ? 0
            : (added_tau(stress_of(entry + 1)) - first) / (stress_of(entry + 1) - stress_of(entry));
    table.push_back({first - slope * stress_of(entry), slope});
  }
  return table;
}

}  // namespace millrace::lbm::detail
