// A value in each cell, such as a force, to which any number of stages contribute.
#pragma once

#include <algorithm>
#include <millrace/field/real_field.hpp>
#include <string>
#include <vector>

namespace millrace {

/// Each contributing stage owns one field, its term, and may change that between steps. The stage
/// that uses the sum forms it at the start of its own step, so contributors need not know of each
/// other. A single term is read in place, at no cost.
class SummedField {
 public:
  explicit SummedField(std::string name) : name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  const std::vector<RealField>& terms() const { return terms_; }
  bool has(const RealField& term) const { return std::ranges::count(terms_, term) > 0; }

  /// The term must be on the domain's grid, and of double for FP64 and otherwise of float. An empty
  /// field is ignored, and so is one that is a term already. `components` has a bit for each
  /// component that may differ from zero; the others need not be read.
  void add(const RealField& term, unsigned components = ~0U) {
    if (std::holds_alternative<std::monostate>(term)) return;
    if (!has(term)) terms_.push_back(term);
    components_ |= components;
  }
  unsigned components() const { return components_; }

 private:
  std::string name_;
  std::vector<RealField> terms_;
  unsigned components_ = 0;
};

}  // namespace millrace
