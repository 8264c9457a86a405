// Finds what makes a DomainSetup unusable.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <millrace/core/error.hpp>
#include <millrace/domain/domain_setup.hpp>

namespace millrace {
namespace {

void require_valid_turbulence(const DomainSetup& setup, int boundary_id, const std::string& key) {
  const Boundary& boundary = boundary_of(setup, boundary_id);
  const Grid& grid = setup.grid;
  if (!boundary.turbulence) return;
  const auto& [intensity, length, speed] = *boundary.turbulence;
  if (boundary.kind != BoundaryKind::velocity)
    throw InputError(key, "only the type velocity can have this. Remove it.");
  if (is_zero(boundary.velocity) &&
      (boundary_id < face_count ||
       !setup.openings[boundary_id - id_of_opening(setup, 0)].flow_rate))
    throw InputError(key, "nothing flows through here. Give a velocity, or remove this.");
  if (!intensity.varies_in_space() && !(intensity() >= 0 && intensity() <= 1))
    throw InputError(key + ".intensity",
                     "it is a share of the speed, from 0 to 1. For 5%, give 0.05.");
  if (intensity.varies_in_time()) throw InputError(key + ".intensity", "it cannot depend on t.");
  if (!(speed > 0 && speed < unbounded)) throw InputError(key + ".speed", "it must be above zero.");
  double longest = std::ranges::max(grid.cells().entries) * grid.spacing();
  for (int axis = 0; axis < 3; ++axis)
    longest = grid.is_periodic(axis) ? std::min(longest, grid.length(axis) / 3) : longest;
  if (length >= grid.spacing() && length <= longest) return;
  throw InputError(
      key + ".length",
      fmt::format("it is {:.6g}, and must be from a cell ({:.6g}) to {:.6g}: no longer than the "
                  "domain, or than a third of a periodic axis.",
                  length, grid.spacing(), longest));
}

void require_valid_windkessel(const Boundary& boundary, const std::string& key) {
  if (!boundary.windkessel) return;
  const auto [proximal, compliance, distal] = *boundary.windkessel;
  if (boundary.kind != BoundaryKind::pressure)
    throw InputError(key, "only the type pressure can have a resistance or a Windkessel.");
  if (!(proximal >= 0 && compliance >= 0 && distal >= 0 && std::isnormal(proximal + distal)))
    throw InputError(key, "a Windkessel needs a resistance, and no value that is negative.");
}

void require_valid_disc(const Opening& opening, const std::string& key) {
  if (!std::isnormal(norm(opening.normal.value_or(Vec3{}))))
    throw InputError(key + ".normal", "this has no direction. Give a vector that is not zero.");
  require_positive((key + ".radius").c_str(), opening.radius());
  if (opening.boundary.turbulence)
    throw InputError(key + ".turbulence",
                     "only an inlet on a face of the domain can have this. Remove it.");
}

void require_valid_boundaries(const DomainSetup& setup) {
  const std::vector<int> faces = bounded_faces(setup.grid);
  for (const int face : faces) {
    require_valid_turbulence(setup, face, "boundary." + face_name(face) + ".turbulence");
    require_valid_windkessel(setup.boundaries[face], "boundary." + face_name(face));
    const double thickness = setup.boundaries[face].sponge;
    const double length = setup.grid.length(axis_of(face));
    if (is_nested(setup) || (thickness >= 0 && thickness < length)) continue;
    throw InputError(
        "boundary." + face_name(face) + ".sponge",
        fmt::format("it is {}. Give a thickness below the domain's {:.6g}.", thickness, length));
  }
  for (const Opening& opening : setup.openings) {
    const std::string key = "opening." + opening.name;
    require_valid_turbulence(
        setup, id_of_opening(setup, static_cast<int>(&opening - setup.openings.data())),
        key + ".turbulence");
    require_valid_windkessel(opening.boundary, key);
    if (opening.is_disc()) require_valid_disc(opening, key);
    if (!opening.is_disc() && std::ranges::count(faces, opening.face) == 0)
      throw InputError(key + ".face", "this face is periodic or absent. Choose another.");
    if (!opening.boundary.is_open() || opening.boundary.sponge != 0)
      throw InputError(key, "an opening is of type velocity, pressure or outflow, with no sponge.");
    if (opening.flow_rate &&
        (!opening.boundary.sets_velocity() || opening.flow_rate->varies_in_space()))
      throw InputError(key + ".flow_rate", "it needs the type velocity, and may depend on t only.");
  }
  if (!(setup.ramp_time >= 0)) throw InputError("run.ramp_time", "it cannot be negative.");
}

void require_valid_motion(const Body& body) {
  const std::string key = "body." + body.name;
  if (!body.shape) throw InputError(key, "it has no shape. Give it one.");
  if (body.motion && body.free) throw InputError(key, "it has both a motion and free. Remove one.");
  if (!is_zero(body.velocity))
    throw InputError(key + ".velocity",
                     "this is for the surface of a body that stays in place. Remove it.");
  if (body.motion && !std::isnormal(norm(body.motion->axis)))
    throw InputError(key + ".motion.axis", "it has no direction. Give a vector that is not zero.");
  if (body.motion &&
      !std::isfinite(norm(evaluate(body.motion->translation)) + body.motion->angle()))
    throw InputError(key + ".motion", "it is not finite at the start. Mend its formulas.");
  if (!body.free) return;
  if (body.invert)
    throw InputError(key + ".free",
                     "an inverted body has no mass of its own. Give it a motion instead.");
  require_positive((key + ".free").c_str(), body.free->mass.value_or(body.free->density));
}

}  // namespace

void require_positive(const char* key, double value) {
  if (std::isnormal(value) && value > 0) return;
  throw InputError(key, fmt::format("it comes to {}. It must be finite and above zero.", value));
}

void require_few_enough_bodies(std::size_t count) {
  constexpr std::size_t most = 50'000;
  if (count <= most) return;
  throw InputError("body", fmt::format("there are {} bodies, and the limit is {}. Join them in a "
                                       "mesh or an image.",
                                       count, most));
}

void require_consistent(const DomainSetup& setup) {
  if (setup.grid.dimensions() < 2) throw InputError("domain", "it needs two or three axes.");
  if (setup.grid.box() != setup.grid.global_box() && !setup.grid.is_distributed())
    throw InputError("domain", "it needs the whole grid or a distributed one, not a part.");
  require_few_enough_bodies(setup.bodies.size());
  for (const Body& body : setup.bodies) {
    if (body.moves()) require_valid_motion(body);
  }
  require_valid_boundaries(setup);
  require_positive("fluid.density", setup.density);
  require_positive("solver.time_step", setup.time_step);
}

}  // namespace millrace
