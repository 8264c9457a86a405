// A cooperative kernel. Each thread block finds the steepest slope in its tile and divides the
// tile's slopes by it, so that faint and strong edges are equally visible. Writes edges.vti.
#include <cstdio>
#include <millrace/millrace.hpp>

using namespace millrace;

struct NormalizedSlope {
  static constexpr int threads = 256;
  using Patch = Tile<float, 1, 16, 16>;  // 16 x 16 cells, with one ghost layer
  struct Shared {
    Patch height;
    float slopes[threads];
    float steepest[threads];
  };
  HaloedRef<float> height;
  FieldRef<float> result;

  // Each phase ends with a barrier, after which every thread sees what the phase wrote.
  MILLRACE_FN void operator()(auto block, Shared& shared) const {
    const Box cells = Patch::cells_of(block, height);
    shared.height.load(block, height);
    block.phase([&](int thread) {
      float slope = 0;
      if (thread < cells.size()) {
        const auto gradient =
            fd::gradient(shared.height.around(block, height, cells.cell_at(thread)));
        slope = FastMath::sqrt(dot(gradient, gradient));
      }
      shared.slopes[thread] = shared.steepest[thread] = slope;
    });
    // A tree reduction leaves the largest slope in steepest[0].
    for (int reach = threads / 2; reach > 0; reach /= 2) {
      block.phase([&](int thread) {
        if (thread < reach)
          shared.steepest[thread] =
              larger(shared.steepest[thread], shared.steepest[thread + reach]);
      });
    }
    block.phase(cells, [&](const Cell& cell) {
      result(cell) = shared.slopes[cells.number_of(cell)] / larger(shared.steepest[0], 1e-30F);
    });
  }
};

struct Ripples {
  MILLRACE_FN double operator()(Vec3 p) const { return exp(-norm(p) / 20) * cos(norm(p) / 3); }
};

int main(int argc, char** argv) {
  const Runtime runtime(argc, argv);
  const Grid grid({200, 150}, Periodic::none, 1.0, {-100, -75, 0});
  Field<float> height(grid, "height");
  Field<float> edges(grid, "edges");
  fill(height, Ripples{});
  launch_cooperative("normalized slope", height.device(), NormalizedSlope::Patch::blocks_for(grid),
                     NormalizedSlope{with_halo(height, 1), edges.ref()});
  write_vtk("edges.vti", height, edges);
  std::printf("largest %.3f\n", maximum(edges));
}
