#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <cstdint>
#include <millrace/formula/formula.hpp>

namespace millrace {
namespace {

using formula::Operation;

// clang-format off
constexpr std::array operation_names{
    "number", "x", "y", "z", "t", "rand", "randn", "variable", "parameter",
    "table", "negate", "abs", "sign", "floor", "ceil", "round", "sqrt", "cbrt", "exp", "log",
    "log2", "log10", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "erf",
    "erfc", "bernoulli", "bernoulli_slope", "poisson",
    "add", "subtract", "multiply", "divide", "power", "min", "max", "mod", "atan2", "hypot",
    "less", "less_equal", "greater", "greater_equal", "equal", "not_equal", "binomial",
    "select", "sample", "sample_nearest", "sample_cubic"};
// clang-format on
static_assert(operation_names.size() == static_cast<std::size_t>(Operation::sample_cubic) + 1);

/// Checkpoints store this hash, so it must keep its value and no library's hash can replace it.
std::string digest_of(const formula::Table& table) {
  std::uint64_t digest = table.size();
  for (const formula::TableRow& row : table) {
    for (const double value : {row.argument, row.value})
      digest = std::rotl(digest ^ std::bit_cast<std::uint64_t>(value), 29) * 0x9e3779b97f4a7c15U;
  }
  return fmt::format("{:016x}", digest);
}

}  // namespace

std::string formula::fingerprint_of(const Node& node) {
  // Use 12 digits only, since another build may round the last bit of a constant differently.
  if (node.operation == Operation::number) return fmt::format("{:.12g}", node.value + 0.0);
  std::vector<std::string> operands;
  if (node.operation == Operation::table) operands.push_back(digest_of(node.table));
  if (node.operation == Operation::variable) operands.push_back(fmt::format("{}", node.value));
  for (const formula::Node& operand : node.operands) operands.push_back(fingerprint_of(operand));
  const std::string name = operation_names.at(static_cast<std::size_t>(node.operation));
  return operands.empty() ? name : fmt::format("{}({})", name, fmt::join(operands, ", "));
}

std::string Formula::fingerprint() const { return formula::fingerprint_of(tree()); }

}  // namespace millrace
