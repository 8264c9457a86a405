// A parsed formula.
#pragma once

#include <millrace/formula/operation.hpp>
#include <millrace/formula/table.hpp>
#include <string>
#include <vector>

namespace millrace::formula {

struct Node {
  Operation operation = Operation::number;
  double value = 0;  ///< of a number; of a variable or a sample, which one
  std::vector<Node> operands;
  Table table;  ///< of a table
};

/// See Formula::fingerprint.
std::string fingerprint_of(const Node& node);

}  // namespace millrace::formula
