// The description of a scalar, such as a temperature, that diffuses and that a flow carries.
#pragma once

#include <map>
#include <millrace/domain/domain.hpp>
#include <millrace/io/field_input.hpp>

namespace millrace::transport {

struct Condition {
  enum class Kind {
    gradient,  ///< the derivative along the normal that points out of the fluid
    value,
    flux,      ///< the diffusive flux into the fluid, per unit area
    transfer,  ///< the flux is `transfer` x (amount - the value on the wall)
  };
  Kind kind = Kind::gradient;
  Formula amount;  ///< may depend on position and time
  double transfer = 0;

  bool fixes_value() const { return kind == Kind::value || kind == Kind::transfer; }
  bool has_effect() const { return fixes_value() || !amount.is_zero(); }
};

/// What a body that conducts the scalar is made of.
struct Material {
  double conductivity = 0;
  double capacity = 0;  ///< per volume
  Formula source;       ///< per volume; may depend on position and time
};

/// Adds acceleration x (value - reference) to the flow's acceleration.
struct Buoyancy {
  Vec3 acceleration{};
  double reference = 0;
};

struct ScalarSetup {
  std::string name;
  Formula initial;  ///< may depend on position
  double diffusivity = 0;
  bool advect = true;  ///< whether the flow carries the scalar
  /// Conditions by the name of a face, a body or an opening. Other boundaries have zero gradient.
  std::map<std::string, Condition> boundary;
  std::optional<Buoyancy> buoyancy;
  /// Raise this for a sweep of your own with a wider radius. All scalars get the largest number.
  int ghosts = 2;
  bool has_second_copy = false;  ///< tells estimate_memory that a sweep will add a second buffer
  /// A turbulent flow's eddy viscosity over the scalar's eddy diffusivity. With 0, the scalar gets
  /// neither an eddy diffusivity nor a law of the wall.
  double turbulent_prandtl = 0.85;
  std::optional<FieldFile> initial_file;                ///< replaces `initial`
  std::shared_ptr<const EarlierResult> initial_result;  ///< replaces both; it must have the scalar
  /// The fluid's capacity per volume. Its conductivity is this times `diffusivity`, and all fluxes
  /// are of capacity x value.
  double capacity = 1;
  /// The bodies that conduct, by name. Where bodies overlap, the first in the domain counts.
  std::map<std::string, Material> inside;
  /// Lets those bodies settle as fast as they can, in place of following the true time.
  bool seeks_steady_state = false;
};

/// Whether a condition or a source does.
bool varies_in_time(const ScalarSetup& scalar);

/// Throws InputError if the scalar does not fit the domain's boundaries and time step.
void require_consistent(const ScalarSetup& scalar, const Domain& domain);

/// The rule by which a kernel that reads the scalar's neighbours sees its condition on a face.
HaloRule halo_rule_of(const ScalarSetup& scalar, int face);

/// Whether transport never changes the scalar: it has no advection, diffusion, source or boundary
/// flux.
bool is_inert(const ScalarSetup& scalar);
/// The number of ghost layers that all of the scalars get.
int ghosts_of(const std::vector<ScalarSetup>& scalars);

/// The longest substep for which explicit diffusion is stable and bounded.
double longest_substep(double diffusivity, const Grid& grid);
/// The number of substeps into which a time step is divided for this scalar.
int substeps(const ScalarSetup& scalar, const DomainSetup& setup);
/// The number of parts into which the bodies that conduct divide each of those substeps.
int solid_substeps(const ScalarSetup& scalar, const DomainSetup& setup);
/// The highest diffusivity of those bodies, or 0.
double solid_diffusivity(const ScalarSetup& scalar);

/// How unsteady the boundary conditions are between two times: the largest difference of any
/// formula from its value at `to_time`, relative to its magnitude.
double change_in_conditions(const std::vector<ScalarSetup>& scalars, const Grid& grid,
                            double from_time, double to_time);

/// The bytes of device memory that Scalars takes on this rank.
double estimate_memory(const std::vector<ScalarSetup>& scalars, const DomainSetup& setup,
                       bool measures_change, bool is_turbulent = false);

}  // namespace millrace::transport
