#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/field/decomposition.hpp>
#include <millrace/field/field.hpp>
#include <millrace/field/packing.hpp>
#include <millrace/math/half.hpp>

namespace millrace {

template <class T>
Field<T>::Field(const Grid& grid, std::string name, const FieldShape& shape, Device device)
    : grid_(grid), name_(std::move(name)), ghosts_(shape.ghosts), device_(device) {
  const FieldLayout layout(grid, shape, sizeof(T));
  values_ = Array<T>(device, layout.size);
  stored_ = detail::BoxView<T>::of(values_.data(), layout);
}

template <class T>
Field<T>::Field(T* first, const std::vector<detail::StridedAxis>& axes, std::shared_ptr<void> owner,
                const Grid& grid, std::string name, int ghosts, Device device)
    : grid_(grid),
      name_(std::move(name)),
      ghosts_(ghosts),
      device_(device),
      lender_(std::move(owner)) {
  const int dimensions = grid.dimensions();
  const Box box = FieldLayout(grid, {1, ghosts}, sizeof(T)).stored;
  std::vector<Index> extents;
  std::ranges::transform(axes, std::back_inserter(extents), &detail::StridedAxis::extent);
  const Cell size = box.upper - box.lower;
  const std::span wanted(size.entries, dimensions);
  const Index surplus = std::ssize(axes) - dimensions;
  if (surplus < 0 || surplus > 1 ||
      !std::ranges::equal(wanted, std::span(extents).first(dimensions))) {
    throw InputError(fmt::format(
        "the view for \"{}\" has the extents {}, from its contiguous index on. The grid needs {}, "
        "and then the components if there are several.",
        name_, fmt::join(extents, " x "), fmt::join(wanted, " x ")));
  }
  if (axes[0].stride != 1)
    throw InputError(fmt::format(
        "the view for \"{}\" is not contiguous along x. Copy it to one that is.", name_));
  const auto stride = [&](int axis) { return axis < dimensions ? axes[axis].stride : 0; };
  const detail::StridedAxis last = surplus == 1 ? axes.back() : detail::StridedAxis{1, 0};
  const FieldLayout checked(grid, {static_cast<int>(smaller<Index>(last.extent, 1000)), ghosts},
                            sizeof(T));
  const Index y_stride = dimensions > 1 ? stride(1) : size[0];
  stored_ = {{first, y_stride, dimensions > 2 ? stride(2) : y_stride * size[1], last.stride, box,
              checked.components}};
  stamp_.note_exposed();
}

template <class T>
void Field<T>::set_halo(Face face, const std::vector<HaloRule>& rules) {
  if (grid_.is_periodic(axis_of(face))) {
    throw InputError(
        fmt::format("\"{}\" cannot have a halo rule at {}, because the grid is periodic there. "
                    "Drop one of the two.",
                    name_, face_name(face)));
  }
  if (rules.size() != 1 && std::ssize(rules) != components()) {
    throw InputError(
        fmt::format("\"{}\" has {} components, and got {} halo rules. Give one for each.", name_,
                    components(), rules.size()));
  }
  halo_.set(face, rules, device_);
}

template <class T>
void Field<T>::set_halo(const std::vector<HaloRule>& rules) {
  bool has_face = false;
  for (int face = 0; face < 2 * grid_.dimensions(); ++face) {
    if (grid_.is_periodic(axis_of(face))) continue;
    set_halo(static_cast<Face>(face), rules);
    has_face = true;
  }
  if (!has_face) set_halo(x_min, rules);  // which throws
}

template <class T>
detail::BoxView<T> Field<T>::checked_part(const Box& box, int first_component, int count) const {
  if (intersection(box, stored_box()) != box || box.size() == 0 || first_component < 0 ||
      first_component > components() - count) {
    throw InputError("the field \"" + name_ + "\" does not hold those cells or that component.");
  }
  return stored_.part(box, first_component, count);
}

template <class T>
std::vector<T> Field<T>::download(const Box& box, int component) const {
  if (box.size() == 0) return {};
  return checked_part(box, component, 1).download(device_);
}

template <class T>
void Field<T>::upload(std::span<const T> values, const Box& box, int component) {
  if (box.size() > 0 || !values.empty()) unpack_from_host(values, checked_part(box, component, 1));
}

template <class T>
void Field<T>::upload(std::span<const T> values) {
  unpack_from_host(values, stored_.part(grid_.box()));
}

template <class T>
void Field<T>::unpack_from_host(std::span<const T> values, const detail::BoxView<T>& part) {
  const Box& box = part.cells.box;
  const int count = part.cells.components;
  if (std::ssize(values) != box.size() * count) {
    throw InputError(fmt::format(
        "{} values cannot fill {} x {} x {} cells of \"{}\" with {} component(s). Give {}.",
        values.size(), box.extent(0), box.extent(1), box.extent(2), name_, count,
        box.size() * count));
  }
  for (const Box& slab : split_into_slabs(box, (1 << 22) / count)) {
    const std::size_t bytes = slab.size() * count * sizeof(T);
    void* const staged = detail::slab_buffer(device_, bytes);
    detail::copy_bytes(device_, staged, &values[box.number_of(slab.lower) * count], bytes);
    detail::unpack(device_, part.part(slab).ref(), staged);
  }
  stamp_.note_change();
}

template <class T>
void Field<T>::require_alike(const Field& other) const {
  if (grid_ == other.grid_ && device_ == other.device_ && components() == other.components())
    return;
  throw InputError(
      fmt::format(R"(the fields "{}" and "{}" differ in their grid, device or components.)", name_,
                  other.name_));
}

template <class T>
void Field<T>::copy_from(const Field& other) {
  require_alike(other);
  detail::copy_cells(device_, grid_.box(), other.ref(), stored_.ref());
  stamp_.note_change();
}

template <class T>
void Field<T>::swap(Field& other) {  // NOLINT(*-noexcept-swap,*-exception-escape)
  if (&other == this) return;
  if (lender_ || other.lender_) {
    // The user's view must go on showing this field.
    require_alike(other);
    detail::swap_cells(device_, grid_.box(), stored_.ref(), other.stored_.ref());
    stamp_.note_change();
    return other.stamp_.note_change();
  }
  Field held(std::move(other));
  other = std::move(*this);
  *this = std::move(held);
  std::swap(name_, other.name_);
  // The rules of a field on another grid or device would not fit, so they go with the values.
  if (grid_ != other.grid_ || device_ != other.device_ || components() != other.components())
    return;
  std::swap(halo_, other.halo_);
  if (!halo_.has_stored_faces(grid_) && !other.halo_.has_stored_faces(grid_)) return;
  // Ghost cells that the user wrote are a boundary condition too.
  for (const Box& ghosts :
       detail::peel(intersection(stored_box(), other.stored_box()), grid_.box()))
    detail::swap_cells(device_, ghosts, stored_.ref(), other.stored_.ref());
}

template <class T>
Field<T>& Field<T>::spare() {
  if (!spare_)
    spare_ = std::make_unique<Field>(grid_, name_, FieldShape{components(), ghosts_}, device_);
  return *spare_;
}

template <class T>
void Field<T>::copy_ghosts_to_spare() {
  const FieldRef<T> other = spare().stored_.ref();
  if (!halo_.has_stored_faces(grid_)) return;
  for (const Box& ghosts : detail::peel(stored_box(), grid_.box()))
    detail::copy_cells(device_, ghosts, stored_.ref().read_only(), other);
}

template <class T>
void Field<T>::swap_with_spare() {
  std::swap(values_, spare_->values_);
  std::swap(lender_, spare_->lender_);
  std::swap(stored_, spare_->stored_);
  stamp_.note_change();
}

template <class T>
void Field<T>::return_to_borrowed() {
  if (!spare_ || !spare_->lender_) return;
  spare_->copy_from(*this);
  swap_with_spare();
}

template class Field<float>;
template class Field<double>;
template class Field<int>;
// A flow keeps its 16-bit values in a field, and does no more with it.
template Field<Half>::Field(const Grid&, std::string, const FieldShape&, Device);
template detail::BoxView<Half> Field<Half>::checked_part(const Box&, int, int) const;

}  // namespace millrace
