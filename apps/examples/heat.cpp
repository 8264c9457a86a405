// A hot spot spreads through a plate that is held cold on one side. Writes heat.vti.
#include <cstdio>
#include <millrace/millrace.hpp>

using namespace millrace;

struct Diffuse {
  static constexpr int radius = 1;
  float alpha;  // diffusivity times time step
  MILLRACE_FN auto operator()(auto u) const { return u() + alpha * fd::laplacian(u); }
};

struct HotSpot {
  MILLRACE_FN double operator()(Vec3 p) const { return exp(-dot(p, p) / 100); }
};

int main(int argc, char** argv) {
  const Runtime runtime(argc, argv);
  const Grid grid({256, 256}, Periodic::y, 1.0, {-64, -128, 0});  // cells, wrap, spacing, origin
  Field<float> u(grid, "temperature");
  u.set_halo(x_min, HaloRule::value(0));
  fill(u, HotSpot{});
  iterate(Diffuse{0.2F}, u, 1000);
  write_vtk("heat.vti", u);
  std::printf("peak %.5f on %s\n", maximum(u), u.device().name().c_str());
}
