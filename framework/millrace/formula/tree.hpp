// A parsed formula.
#pragma once

#include <millrace/formula/operation.hpp>
#include <millrace/formula/table.hpp>
#include <vector>

namespace millrace::formula {

struct Node {
  Operation operation = Operation::number;
  double value = 0;  ///< of a number
  std::vector<Node> operands;
  Table table;  ///< of a table
};

}  // namespace millrace::formula
