#include <millrace/domain/path_tracer.hpp>
#include <millrace/lbm/boundary/disc_stencils.hpp>

namespace millrace::lbm {
namespace {

/// The steps to the fluid cells around a cell that no boundary hides, and to the cell itself.
std::vector<Cell> visible_steps(const Domain& domain, const PathTracer& tracer, const Cell& cell) {
  std::vector<Cell> steps{Cell{}};
  for (int q = 1; q < (domain.grid().dimensions() == 2 ? D2Q9::size : D3Q27::size); ++q) {
    if ((tracer.faces_beside(cell) & faces_ahead(q)) == 0 &&
        !tracer.body_in_the_way(cell, direction(q), 0))
      steps.push_back(direction(q));
  }
  return steps;
}

/// Seen along the disc's normal, the ghost cell lies among the cells in front of the disc. The
/// stencil is the smallest triangle of them around it, or else their nearest edge. Its weights are
/// not negative, since an extrapolation would be unstable.
DiscStencil stencil_for(const Cell& to_ghost, const Vec3& normal, const std::vector<Cell>& steps) {
  std::vector<Vec3> asides;
  std::vector<double> costs;
  for (const Cell& step : steps) {
    const Vec3 offset = convert<double, 3>(step - to_ghost);
    const Vec3& aside = asides.emplace_back(offset - dot(offset, normal) * normal);
    // A cell at another depth than the link's own has another pressure.
    const double depth = dot(convert<double, 3>(step), normal);
    costs.push_back(dot(aside, aside) + depth * depth / 4);
  }
  DiscStencil best{};
  double least = unbounded;
  const auto offer = [&](const std::array<std::size_t, 3>& picked, const Vec3& weights) {
    Vec3 miss{};
    double cost = 0;
    for (int i = 0; i < 3; ++i) {
      if (!(weights[i] > 1e-9) && (i == 0 || picked.at(i) != picked.at(i - 1))) return;
      miss += weights[i] * asides[picked.at(i)];
      cost += weights[i] * costs[picked.at(i)];
    }
    cost += 100 * norm(miss);
    if (!(cost < least - 1e-9)) return;
    least = cost;
    best.weights = convert<float, 3>(weights);
    for (int i = 0; i < 3; ++i) best.steps[i] = convert<short, 3>(steps[picked.at(i)]);
  };
  const auto area = [&](std::size_t a, std::size_t b) {
    return dot(cross(asides[a], asides[b]), normal);
  };
  for (std::size_t a = 0; a < steps.size(); ++a) {
    offer({a, a, a}, {1, 0, 0});
    for (std::size_t b = 0; b < a; ++b) {
      const Vec3 edge = asides[b] - asides[a];
      const double share = -dot(asides[a], edge) / (dot(edge, edge) + 1e-12);
      offer({a, b, b}, {1 - share, share, 0});
      for (std::size_t c = 0; c < b; ++c) {
        const Vec3 areas{area(b, c), area(c, a), area(a, b)};
        const double whole = areas[0] + areas[1] + areas[2];
        if (std::abs(whole) > 1e-6) offer({a, b, c}, 1 / whole * areas);
      }
    }
  }
  return best;
}

}  // namespace

void add_disc_stencils(const Domain& domain, LinkSet& set) {
  const PathTracer tracer(domain);
  for (std::size_t number = 0; number + 1 < set.cells.size(); ++number) {
    std::vector<Cell> steps;
    for (int i = set.cells[number].first_link; i < set.cells[number + 1].first_link; ++i) {
      if (set.openings[i].opening < 0 || set.openings[i].face != 0) continue;
      if (steps.empty()) steps = visible_steps(domain, tracer, set.cells[number].cell);
      const int opening = set.openings[i].opening;
      const Vec3 normal = domain.setup().openings[opening].inward();
      DiscStencil stencil = stencil_for(direction(set.links[i].direction), normal, steps);
      stencil.inward = convert<float, 3>(normal);
      stencil.port = face_count + opening;
      set.disc_stencils.push_back(stencil);
      set.coefficients[i] = static_cast<double>(set.disc_stencils.size());
    }
  }
}

}  // namespace millrace::lbm
