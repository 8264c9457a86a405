// Values on a grid.
#pragma once

#include <algorithm>
#include <map>
#include <millrace/core/error.hpp>
#include <millrace/core/memory.hpp>
#include <millrace/field/change_stamp.hpp>
#include <millrace/field/field_view.hpp>
#include <millrace/field/halo_rule.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace millrace {

struct Half;

namespace detail {
struct FieldAccess;
struct GhostBuffers;
/// See kokkos_view.hpp.
template <class T, class Space>
struct KokkosViews;

struct StridedAxis {
  Index extent;
  Index stride;
};
}  // namespace detail

/// A field owns its values, which start at zero. It can be moved but not copied, so pass `ref()` to
/// a kernel.
template <class T>
class Field {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double> || std::is_same_v<T, int> ||
                    std::is_same_v<T, Half>,
                "a field holds float, double or int");

 public:
  Field(const Grid& grid, std::string name, const FieldShape& shape = {},
        Device device = default_device());
  Field(Field&&) noexcept = default;
  Field& operator=(Field&&) noexcept = default;
  Field(const Field&) = delete;             // to copy the values, call copy_from
  Field& operator=(const Field&) = delete;  // to copy the values, call copy_from
  ~Field() = default;

  const Grid& grid() const { return grid_; }
  const std::string& name() const { return name_; }
  Device device() const { return device_; }
  int components() const { return stored_.cells.components; }
  int ghosts() const { return ghosts_; }
  /// The grid's box with the ghost cells around it.
  const Box& stored_box() const { return stored_.cells.box; }

  /// The boundary condition at a face that is not periodic. The default is zero gradient.
  const HaloRule& halo(int face, int component = 0) const { return halo_.at(face, component).rule; }
  void set_halo(Face face, const HaloRule& rule) { set_halo(face, std::vector<HaloRule>(1, rule)); }
  /// Sets a rule for each component.
  void set_halo(Face face, const std::vector<HaloRule>& rules);
  /// These two set the rules of all faces that are not periodic.
  void set_halo(const HaloRule& rule) { set_halo(std::vector<HaloRule>(1, rule)); }
  void set_halo(const std::vector<HaloRule>& rules);

  /// An unmanaged Kokkos view of all stored cells, ghosts included, indexed (x, y, z, component)
  /// from zero. It is in the memory of `Space`, by default that of Kokkos's default execution
  /// space. Throws InputError if the field is not there.
  template <class Space = void>
  auto view() {
    return view<Space>(stored_box());
  }
  /// A subview of the cells in `box`, such as the interior, a slice or a halo face.
  template <class Space = void>
  auto view(const Box& box) {
    return detail::KokkosViews<T, Space>::of(hand_out(checked_part(box, 0, components())), device_,
                                             name_);
  }
  template <class Space = void>
  auto view(const Box& box, int component) {
    return detail::KokkosViews<T, Space>::of(hand_out(checked_part(box, component, 1)), device_,
                                             name_);
  }

  FieldRef<T> ref() { return hand_out(stored_); }
  FieldRef<const T> ref() const { return stored_.ref().read_only(); }
  /// One component, as a field of its own.
  FieldRef<T> component(int index) { return hand_out(checked_part(stored_box(), index, 1)); }
  FieldRef<const T> component(int index) const {
    return checked_part(stored_box(), index, 1).ref().read_only();
  }

  /// A host copy of one component in `box`, with x fastest.
  std::vector<T> download(const Box& box, int component = 0) const;
  std::vector<T> download() const { return download(grid_.box()); }
  /// Sets one component in `box` from host values, with x fastest.
  void upload(std::span<const T> values, const Box& box, int component = 0);
  /// Sets the whole grid's box. The values of a cell's components lie side by side.
  void upload(std::span<const T> values);

  /// Takes the values of a field with the same grid and components. Ghost cells stay as they are.
  void copy_from(const Field& other);
  /// Exchanges the values. Each field keeps its name and its boundary conditions.
  void swap(Field& other);  // NOLINT(*-noexcept-swap): it may copy, or refuse
  friend void swap(Field& a, Field& b) { a.swap(b); }  // NOLINT(*-noexcept-swap,*-exception-escape)

 private:
  friend detail::FieldAccess;

  Field(T* first, const std::vector<detail::StridedAxis>& axes, std::shared_ptr<void> owner,
        const Grid& grid, std::string name, int ghosts, Device device);

  /// The caller may write through `part` at any time, so samplers must stop trusting their copies.
  FieldRef<T> hand_out(const detail::BoxView<T>& part) {
    stamp_.note_exposed();
    return part.ref();
  }
  detail::BoxView<T> checked_part(const Box& box, int first_component, int count) const;
  void require_alike(const Field& other) const;
  void unpack_from_host(std::span<const T> values, const detail::BoxView<T>& part);
  Field& spare();
  void copy_ghosts_to_spare();
  void swap_with_spare();
  void return_to_borrowed();

  Grid grid_;
  std::string name_;
  int ghosts_;
  Device device_;
  Array<T> values_;
  std::shared_ptr<void> lender_;  ///< in place of values_: the user's view, which holds them
  detail::BoxView<T> stored_;
  detail::HaloRules halo_;
  mutable detail::ChangeStamp stamp_;
  std::unique_ptr<Field> spare_;  ///< the second buffer of iterate, allocated on first use
  mutable std::map<int, std::shared_ptr<detail::GhostBuffers>> ghost_buffers_;  ///< by width
};

namespace detail {

/// Write access that does not mark a field as exposed. Whoever writes through it must call
/// stamp(field).note_change() afterwards.
struct FieldAccess {
  template <class T>
  static const BoxView<T>& view(const Field<T>& field) {
    return field.stored_;
  }
  template <class T>
  static FieldRef<T> ref(const Field<T>& field) {
    return field.stored_.ref();
  }
  template <class T>
  static ChangeStamp& stamp(const Field<T>& field) {
    return field.stamp_;
  }
  template <class T>
  static const HaloRules& rules(const Field<T>& field) {
    return field.halo_;
  }
  template <class T>
  static auto& ghost_buffers(const Field<T>& field) {
    return field.ghost_buffers_;
  }

  /// A field on memory that `owner` holds. The first of `axes` is x.
  template <class T>
  static Field<T> borrow(T* first, const std::vector<StridedAxis>& axes,
                         std::shared_ptr<void> owner, const Grid& grid, std::string name,
                         int ghosts, Device device) {
    return {first, axes, std::move(owner), grid, std::move(name), ghosts, device};
  }
  template <class T>
  static bool is_borrowed(const Field<T>& field) {
    return field.lender_ != nullptr || (field.spare_ && field.spare_->lender_);
  }

  /// The field's second buffer, for a step that cannot update it in place.
  template <class T>
  static Field<T>& spare(Field<T>& field) {
    return field.spare();
  }
  /// Makes the second buffer, and gives it the ghost cells that the user has written.
  template <class T>
  static void prepare_spare(Field<T>& field) {
    field.copy_ghosts_to_spare();
  }
  template <class T>
  static void swap_with_spare(Field<T>& field) {
    field.swap_with_spare();
  }
  /// Call it after the last swap_with_spare: a borrowed field's values must end up in the view.
  template <class T>
  static void settle(Field<T>& field) {
    field.return_to_borrowed();
  }
};

}  // namespace detail
}  // namespace millrace

// A call that spells out std::swap does not find the friend above. The general template would move
// the names and the halo rules too, so that a wall would alternate between two time levels.
namespace std {  // NOLINT(cert-dcl58-cpp)
template <class T>
void swap(millrace::Field<T>& a, millrace::Field<T>& b) {  // NOLINT(cert-dcl58-cpp,*-noexcept-swap)
  a.swap(b);
}
}  // namespace std
