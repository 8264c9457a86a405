// The fields and cells that a sweep is given, and the checks on them.
#pragma once

#include <array>
#include <functional>
#include <millrace/field/field.hpp>
#include <millrace/field/halo.hpp>
#include <millrace/field/mask.hpp>
#include <millrace/sweep/sources.hpp>
#include <millrace/sweep/stencil.hpp>
#include <optional>
#include <span>
#include <variant>

namespace millrace {
namespace detail {

/// A field of any number type. The host's part of a sweep is compiled once for these.
using AnyField = std::variant<const Field<float>*, const Field<double>*, const Field<int>*>;
using FieldList = std::span<const AnyField>;

}  // namespace detail

template <class... Values>
struct Reads {
  std::array<detail::AnyField, sizeof...(Values)> fields;
  /// On a distributed grid, how many ghost layers of each field the sweep fetches from other ranks.
  /// The default is the kernel's radius. Less is enough for a field that the kernel reads less far,
  /// and 0 for one whose ghost cells are already up to date.
  std::vector<int> exchanged_layers{};
};

template <class... Values>
struct Writes {
  std::array<detail::AnyField, sizeof...(Values)> fields;
};

/// The fields that a kernel reads, in the order of its parameters.
template <class... Values>
Reads<Values...> reads(const Field<Values>&... fields) {
  return {{&fields...}};
}

/// The fields that a kernel writes, or that iterate advances.
template <class... Values>
Writes<Values...> writes(Field<Values>&... fields) {
  return {{&fields...}};
}

/// The cells that a sweep applies to, which by default are all, and the time of its halo rules.
struct Where {
  std::optional<Box> box;            ///< its corners need entries only for the grid's axes
  const DeviceMask* mask = nullptr;  ///< only the marked cells
  /// For halo rules that use t. The default is the time of the running Schedule.
  std::optional<double> time;
  std::optional<double> time_step;  ///< for such rules, if iterate makes several steps

  Box box_in(const Grid& grid) const {
    Box cells = box.value_or(grid.box());
    for (int axis = grid.dimensions(); axis < 3; ++axis)
      cells.upper[axis] = larger(cells.upper[axis], 1);
    return cells;
  }
};

namespace detail {

const Grid& grid_of(AnyField field);
Device device_of(AnyField field);
int components_of(AnyField field);

/// What the checks need to know of a kernel.
struct KernelFacts {
  int radius = 0;
  int dimensions = 0;           ///< 0 if the kernel does not say
  bool handles_faces = false;   ///< see kernel_handles_faces in job.hpp
  bool returns_number = false;  ///< as the value of its only output
  int returned_values = 0;      ///< the length of that number or Vec
};

/// Throws InputError for misuse.
void check_sweep(FieldList inputs, FieldList outputs, const KernelFacts& kernel,
                 const Where& where = {});
/// The same for a list of fields that are only read.
void check_inputs(std::initializer_list<AnyField> inputs, int radius = 0);
/// The same for iterate, whose `inputs` begin with its `state`.
void check_iterate(FieldList inputs, FieldList state, const KernelFacts& kernel, const Where& where,
                   Index steps);

template <class T>
Frame<T> frame_of(const Grid& grid, Device device) {
  return {grid.position({}), grid.spacing(), static_cast<T>(1 / grid.spacing()),
          fault_word(device.is_cuda())};
}

/// The field's cells, with the pointer of an integer field cast to T*.
template <class T>
FieldRef<T> ref_as(AnyField field) {
  return std::visit([](auto* own) { return FieldAccess::ref(*own).template as<T>(); }, field);
}

/// The halo rules that a kernel of this radius applies as it reads: those that are simple mirrors,
/// and the same for all components. It reads past the other faces from ghost cells.
template <class T>
Halo<T> halo_of(AnyField field, int radius);

/// Whether a sweep reads ghost cells from memory. Steps cannot be fused then, since a tile can only
/// renew its ghost cells by a mirror.
bool reads_ghost_cells(AnyField field, int radius);

/// Brings the ghost cells that a sweep reads up to date. MPI-collective: every rank must construct
/// and finish it. In between, launch work that reads no ghost cells of other ranks.
class GhostUpdate {
 public:
  /// For `exchanged_layers`, see Reads.
  GhostUpdate(FieldList inputs, int radius, const HaloTime& time,
              std::span<const int> exchanged_layers = {});
  void finish() const;

 private:
  std::vector<std::function<void()>> finishers_;
};

/// The time for the halo rules of `inputs` in step `step` of a call; 0 if none uses it.
HaloTime halo_time(FieldList inputs, const Where& where, Index step = 0);

void note_changes(FieldList outputs);

/// The second buffers of the fields that iterate advances.
class SpareBuffers {
 public:
  explicit SpareBuffers(FieldList state);
  FieldList fields() const { return spares_; }
  void swap() const;
  /// Call it after the last step.
  void settle() const;

 private:
  FieldList state_;
  std::vector<AnyField> spares_;
};

}  // namespace detail
}  // namespace millrace
