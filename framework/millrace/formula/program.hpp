// A formula as instructions for a stack machine that runs on the host and in kernels. So formulas
// need no compiler, and a time-dependent boundary needs no host work during a step.
#pragma once

#include <millrace/formula/operation.hpp>
#include <millrace/math/random.hpp>
#include <millrace/math/vec.hpp>

namespace millrace::formula {

struct Instruction {
  Operation operation = Operation::number;
  /// For `rand` and `randn`, the index of the draw within the formula. For `table`, the number of
  /// rows, which follow as the values of two instructions each.
  int count = 0;
  double value = 0;
};

struct Inputs {
  Vec3 position{};
  double time = 0;
  RandomKey random;
  const double* variables = nullptr;  ///< see Scope::variables
};

inline constexpr int stack_size = 48;

/// A non-owning view of instructions. An empty program evaluates to zero.
struct Program {
  const Instruction* code = nullptr;
  int length = 0;
};

/// Interpolates linearly between rows. The result is constant outside the table's range, and at a
/// jump it is the later value.
MILLRACE_FN double interpolate_rows(const Instruction* rows, int count, double argument) {
  const auto key = [&](Index row) { return rows[2 * row].value; };
  const auto entry = [&](Index row) { return rows[2 * row + 1].value; };
  int low = 0;
  int high = count - 1;
  if (argument < key(low)) return entry(low);
  if (argument >= key(high)) return entry(high);
  while (high - low > 1) {
    const int middle = (low + high) / 2;
    (key(middle) <= argument ? low : high) = middle;
  }
  return entry(low) + (entry(high) - entry(low)) * (argument - key(low)) / (key(high) - key(low));
}

MILLRACE_FN double operand_value(const Instruction& instruction, const Inputs& inputs) {
  RandomKey key = inputs.random;
  key.stream = (key.stream << 16) + instruction.count;
  // clang-format off
  switch (instruction.operation) {
    case Operation::x:     return inputs.position[0];
    case Operation::y:     return inputs.position[1];
    case Operation::z:     return inputs.position[2];
    case Operation::t:     return inputs.time;
    case Operation::rand:  return random_uniform(key);
    case Operation::randn: return random_normal(key);
    case Operation::variable: return inputs.variables[static_cast<int>(instruction.value)];
    default:               return instruction.value;
  }
  // clang-format on
}

MILLRACE_OUTLINED_FN double evaluate(const Program& program, const Inputs& inputs) {
  double stack[stack_size];
  stack[0] = 0;
  int depth = 0;
  for (int i = 0; i < program.length; ++i) {
    const Instruction& instruction = program.code[i];
    const int operands = operand_count(instruction.operation);
    depth -= operands;
    if (operands == 0) {
      stack[depth] = operand_value(instruction, inputs);
    } else if (instruction.operation == Operation::table) {
      stack[depth] = interpolate_rows(&instruction + 1, instruction.count, stack[depth]);
      i += 2 * instruction.count;
    } else {
      stack[depth] = apply(instruction.operation, stack + depth);
    }
    ++depth;
  }
  return stack[0];
}

}  // namespace millrace::formula
