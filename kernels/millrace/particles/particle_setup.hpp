// The description of one kind of particle, in the flow's units.
#pragma once

#include <algorithm>
#include <millrace/algorithm/scatter_mode.hpp>
#include <millrace/domain/domain.hpp>

namespace millrace::particles {

/// The most particles of one kind that can be in the domain at once.
inline constexpr Index most_particles = 1'000'000'000;

enum class WallRule { bounce, stick };
enum class DragLaw { stokes, schiller_naumann };
const std::vector<std::string>& names_of(WallRule);
const std::vector<std::string>& names_of(DragLaw);

/// What makes a particle a small sphere, which lags behind the fluid.
struct Inertia {
  double diameter = 0;
  double density = 0;
  Vec3 gravity{};  ///< the true gravity; the buoyancy in the fluid is subtracted from it
  DragLaw drag = DragLaw::stokes;
  std::optional<Vec3> velocity;  ///< the velocity at release; by default the fluid's
  bool pushes_fluid = false;     ///< two-way coupling
};

struct ParticleSetup {
  std::string name;
  Index count = 0;  ///< the number of particles at the start
  Formula rate;     ///< the mean number released per unit time; it may depend on t
  /// Particles are released uniformly in the fluid within this box. It may be flat, or a point. An
  /// infinite bound stands for the domain's face.
  Bounds source;
  double diffusivity = 0;
  WallRule walls = WallRule::bounce;
  std::optional<Inertia> inertia;  ///< none for a tracer
  double parcel = 1;  ///< real particles per simulated one, for concentration and coupling
  ScatterMode scatter = ScatterMode::ordered;

  bool pushes_fluid() const { return inertia && inertia->pushes_fluid; }
};

/// Throws InputError.
void require_consistent(const ParticleSetup& kind, const DomainSetup& domain);

/// Estimates how many particles a run of this duration releases. Throws InputError if the source
/// holds no fluid, or if the rate turns negative.
double preview(const ParticleSetup& kind, const Domain& domain, double duration);
/// Throws InputError unless enough of the source is fluid.
void require_fluid_share(const ParticleSetup& kind, double share);

/// The kind's source, with infinite bounds replaced by the domain's faces.
Bounds source_of(const ParticleSetup& kind, const Grid& grid);
/// The Stokes response time, over which drag brings a particle to the fluid's velocity.
double response_time(const Inertia& inertia, const DomainSetup& domain);
/// Stokes drag if it will be right to 3%, and otherwise Schiller and Naumann's. `speed` and
/// `length` are typical of the flow.
DragLaw suitable_drag(const Inertia& inertia, const DomainSetup& domain, double speed,
                      double length);
/// The mass of a parcel over that of the fluid in a cell.
double mass_ratio(const ParticleSetup& kind, const DomainSetup& domain);
/// Warnings to show before a run, of a sentence or two each.
std::vector<std::string> warnings_about(const ParticleSetup& kind, const DomainSetup& domain);

/// The bytes of device memory that one particle of this kind takes.
double bytes_each(const ParticleSetup& kind);
/// The bytes of device memory that Particles takes on this rank at the start, apart from the wall
/// cells beside bodies.
double estimate_memory(const std::vector<ParticleSetup>& kinds, const DomainSetup& domain);

/// A tracer without diffusion reaches a wall only by discretisation error, so it never sticks.
inline bool can_stick(const ParticleSetup& kind) {
  return kind.walls == WallRule::stick && (kind.inertia || kind.diffusivity > 0);
}

/// Whether these are tracers among bodies, which take the velocity of side_fluxes.hpp. Tracers that
/// diffuse onto a wall and stick need its true place instead, and that velocity knows no discs.
inline bool follows_side_fluxes(const ParticleSetup& kind, const DomainSetup& domain) {
  return !std::all_of(domain.bodies.begin(), domain.bodies.end(),
                      [](const Body& body) { return body.moves(); }) &&
         !has_discs(domain) && !kind.inertia && !can_stick(kind);
}

}  // namespace millrace::particles
