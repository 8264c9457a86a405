#include <algorithm>
#include <cmath>
#include <millrace/core/error.hpp>
#include <millrace/field/halo_rule.hpp>

namespace millrace {

HaloRule HaloRule::robin(double of_value, double of_gradient, const Formula& amount) {
  if (!std::isfinite(of_value + of_gradient) || of_value * of_gradient < 0 ||
      (of_value == 0 && of_gradient == 0)) {
    throw InputError(
        "the two factors of a Robin condition must not have opposite signs, nor both be zero. The "
        "gradient is along the outward normal.");
  }
  HaloRule rule;
  rule.of_value_ = of_value;
  rule.of_gradient_ = of_gradient;
  if (amount.varies_in_space() || amount.varies_in_time()) {
    rule.formula_ = std::make_shared<Formula>(amount);
  } else {
    rule.amount_ = amount();
  }
  return rule;
}

HaloRule HaloRule::extrapolate(int degree) {
  if (degree < 0 || degree > 3)
    throw InputError("a halo is extrapolated with a degree from 0 to 3.");
  HaloRule rule;
  rule.kind_ = Kind::extrapolation;
  rule.degree_ = degree;
  return rule;
}

HaloRule HaloRule::stored() {
  HaloRule rule;
  rule.kind_ = Kind::stored;
  return rule;
}

namespace detail {

void HaloRules::set(int face, const std::vector<HaloRule>& rules, Device device) {
  const bool is_same = std::ranges::count(rules, rules.front()) == std::ssize(rules);
  Entries entries;
  for (const HaloRule& rule : rules) {
    Entry& entry = entries.emplace_back(Entry{rule});
    if (rule.formula() != nullptr)
      entry.on_device = std::make_shared<DeviceFormulas>(std::vector(1, *rule.formula()), device);
    if (is_same) break;
  }
  faces_.at(face) = std::move(entries);
}

bool HaloRules::has_stored_faces(const Grid& grid) const {
  for (int face = 0; face < 2 * grid.dimensions(); ++face) {
    if (std::ranges::any_of(faces_.at(face), &HaloRule::is_stored, &Entry::rule)) return true;
  }
  return grid.box() != grid.global_box() && !grid.is_distributed();
}

bool HaloRules::varies_in_time() const {
  return std::ranges::any_of(faces_, [](const Entries& entries) {
    return std::ranges::any_of(entries, [](const Entry& entry) {
      return entry.rule.formula() != nullptr && entry.rule.formula()->varies_in_time();
    });
  });
}

}  // namespace detail
}  // namespace millrace
