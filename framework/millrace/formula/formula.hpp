// A number that may depend on position and time.
#pragma once

#include <array>
#include <millrace/core/memory.hpp>
#include <millrace/formula/parser.hpp>
#include <millrace/formula/program.hpp>
#include <string>
#include <type_traits>
#include <vector>

namespace millrace {

/// Numbers and text convert implicitly to a Formula: `velocity = {"4*y*(1-y)", 0}`.
class Formula {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  template <class Number = double>
    requires std::is_arithmetic_v<Number>
  Formula(Number value = 0) : Formula(number(static_cast<double>(value))) {}
  Formula(const std::string& text, const formula::Scope& scope = {});
  template <std::size_t Size>
  Formula(const char (&text)[Size]) : Formula(std::string(text)) {}
  // NOLINTEND(google-explicit-constructor)

  double operator()(const Vec3& position = {}, double time = 0) const;
  /// For a formula of Scope::variables, with a value for each of them.
  double with_variables(const std::vector<double>& values) const;
  Formula times(double factor) const;

  /// Whether the formula uses x, y, z or random numbers.
  bool varies_in_space() const { return compiled_->varies_in_space; }
  bool varies_in_time() const { return compiled_->varies_in_time; }
  bool uses_variable(int index) const;
  /// Whether the formula is the constant 0. A formula that merely evaluates to 0 does not count.
  bool is_zero() const;

  /// Text that parses to the same formula from any folder, given the same constants.
  const std::string& text() const { return compiled_->text; }
  /// Identifies what the formula computes, with the values of constants to 12 digits and a hash of
  /// each table. Checkpoints store it, so its form must not change.
  std::string fingerprint() const;
  const formula::Node& tree() const { return compiled_->tree; }
  const std::vector<formula::Instruction>& code() const { return compiled_->code; }

 private:
  struct Compiled {
    formula::Node tree;
    std::string text;
    std::vector<formula::Instruction> code;
    bool varies_in_space;
    bool varies_in_time;
  };
  explicit Formula(formula::Parsed parsed);
  static formula::Parsed number(double value);

  std::shared_ptr<const Compiled> compiled_;
};

/// In 2-D the last entry is zero.
using VectorFormula = std::array<Formula, 3>;

bool varies_in_time(const VectorFormula& vector);
bool is_zero(const VectorFormula& vector);
Vec3 evaluate(const VectorFormula& vector, const Vec3& position = {}, double time = 0);

/// Formulas copied to a device. A kernel calls formula::evaluate(programs[i], inputs).
class DeviceFormulas {
 public:
  DeviceFormulas(const std::vector<Formula>& formulas, Device device);
  const formula::Program* programs() const { return programs_.data(); }

 private:
  Array<formula::Instruction> code_;
  Array<formula::Program> programs_;
};

}  // namespace millrace
