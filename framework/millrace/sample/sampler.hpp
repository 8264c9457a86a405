// Interpolated reads of a field: through a texture on the GPU, and the same arithmetic on the CPU.
#pragma once

#include <array>
#include <memory>
#include <millrace/field/field.hpp>
#include <millrace/sample/sampler_ref.hpp>
#include <optional>

namespace millrace {

struct SamplerOptions {
  int component = 0;
  /// The address mode of each axis. By default a periodic axis wraps, and any other clamps.
  std::optional<std::array<Address, 3>> address;
  double border = 0;
  /// Lets the texture unit interpolate in one fetch, with weights rounded to 1/256. It needs linear
  /// interpolation and a field of float.
  bool hardware_filter = false;
  /// If this is off, a GPU uses plain loads, which have no limit on the field's size.
  bool texture = true;
  /// A cubic sampler is faster with plain loads, and uses a texture only if this is on as well.
  bool texture_for_cubic = false;
  /// How many cells from its own a kernel samples at most, along any axis. Ranks then exchange only
  /// that much of a distributed field, and sampling further from a rank's cells is an error.
  std::optional<double> reach;
};

/// Keeps a copy of one component of a float or double field, so a kernel may sample the field that
/// it writes. The field must outlive the sampler. For a distributed field, each rank copies the
/// whole component unless the options give a reach, and ref() is MPI-collective.
template <class T, Interpolation Kind = Interpolation::linear>
class Sampler {
 public:
  explicit Sampler(const Field<T>& field, const SamplerOptions& options = {});
  ~Sampler();
  Sampler(Sampler&&) noexcept;

  /// Updates the copy, and returns the handle that a kernel samples through. The handle is valid
  /// until the field next changes. After that it reads NaN, and the next wait for the device throws
  /// InputError.
  SamplerRef<T, Kind> ref();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace millrace
