#include "validate/validation.hpp"

#include <sstream>

#include "embedded.hpp"

namespace millrace::app {

Overrides operator+(Overrides first, const Overrides& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::unique_ptr<Simulation> simulate(const CaseSource& source, const Overrides& overrides,
                                     Device device) {
  auto simulation = std::make_unique<Simulation>(read_case(source, overrides), device);
  simulation->run();
  return simulation;
}

double velocity_error(const lbm::Flow& flow, const std::function<Vec3(const Vec3&)>& exact) {
  const Box& box = flow.grid().box();
  const std::vector<lbm::FlowSample> samples = flow.sample(box);
  double error = 0;
  double size = 0;
  for (Index i = 0; i < box.size(); ++i) {
    if (samples[i].solid) continue;
    const Vec3 wanted = exact(flow.grid().position(box.cell_at(i)));
    error += dot(samples[i].velocity - wanted, samples[i].velocity - wanted);
    size += dot(wanted, wanted);
  }
  return std::sqrt(error / size);
}

std::vector<std::vector<double>> reference_rows(const std::string& file) {
  std::istringstream lines{std::string(embedded_files().at("data/" + file))};
  std::vector<std::vector<double>> rows;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream entries(line);
    std::vector<double> row;
    for (double number = 0; entries >> number; entries.ignore()) row.push_back(number);
    if (!row.empty()) rows.push_back(row);  // comments and titles hold no number at their start
  }
  return rows;
}

}  // namespace millrace::app
