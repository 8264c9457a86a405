// What a sweep's kernel is handed: a Stencil for each field that it reads, and an Output for each
// that it writes. Freestanding.
#pragma once

#include <millrace/core/fault.hpp>
#include <millrace/field/box.hpp>
#include <millrace/sweep/mistakes.hpp>

namespace millrace {
namespace detail {

template <class T>
struct Frame {
  Vec3 first_centre;  ///< the centre of cell (0, 0, 0)
  double spacing;
  T inverse_spacing;
  FaultRef fault;
};

/// A sum with no loop. Nothing on the way from a Stencil to its value may loop over the axes: GCC
/// would keep the stencils of a long kernel in memory, and not vectorise it.
MILLRACE_FN Cell moved(const Cell& cell, const Cell& offset) {
  return {cell[0] + offset[0], cell[1] + offset[1], cell[2] + offset[2]};
}

}  // namespace detail

/// The cell that a kernel is working on.
template <class Real, int D>
class Place {
 public:
  static constexpr int dimensions = D;

  /// With no `faults` to collect them in, a fault is raised at once.
  MILLRACE_FN Place(const detail::Frame<Real>& frame, const Cell& cell, int components,
                    detail::Faults* faults = nullptr)
      : frame_(&frame), cell_(cell), components_(components), faults_(faults) {}

  MILLRACE_FN Cell cell() const { return cell_; }
  MILLRACE_FN Vec3 position() const {
    return frame_->first_centre + frame_->spacing * convert<double, 3>(cell_);
  }
  MILLRACE_FN Real spacing() const { return static_cast<Real>(frame_->spacing); }
  MILLRACE_FN Real inverse_spacing() const { return frame_->inverse_spacing; }
  MILLRACE_FN int components() const { return components_; }
  /// The same cell in a field of another number of components.
  MILLRACE_FN Place with_components(int count) const { return {*frame_, cell_, count, faults_}; }

 protected:
  /// Returns `allowed`, and notes `fault` if that is false.
  MILLRACE_FN bool check(bool allowed, detail::Fault fault) const {
    if (faults_ != nullptr) {
      *faults_ |= (static_cast<detail::Faults>(allowed) - 1) & detail::bit_of(fault);
    } else if (!allowed) {
      frame_->fault.raise(fault);
    }
    return allowed;
  }
  /// The component, or the last if the field lacks it. A branch here would keep a CPU from
  /// vectorising.
  MILLRACE_FN int checked(int component) const {
    const auto wanted = static_cast<unsigned>(component);
    const auto last = static_cast<unsigned>(components_ - 1);
    check(wanted <= last, detail::Fault::no_such_component);
    return static_cast<int>(wanted < last ? wanted : last);
  }
  MILLRACE_FN void move_by(const Cell& offset) { cell_ = detail::moved(cell_, offset); }

 private:
  const detail::Frame<Real>* frame_;
  Cell cell_;
  int components_;
  detail::Faults* faults_;
};

/// A field around the cell. `Source` says where the values come from: memory, a tile or registers.
template <class T, int D, int Radius, class Source, class Real = T>
class Stencil : public Place<Real, D> {
 public:
  using Value = T;
  static constexpr int radius = Radius;

  MILLRACE_FN Stencil(const Place<Real, D>& place, const Source& source)
      : Place<Real, D>(place), source_(source) {}

  /// The value at an offset from the cell; u() is the cell's own.
  template <class X = int, class Y = int, class Z = int>
  MILLRACE_FN T operator()(X dx = 0, Y dy = 0, Z dz = 0) const {
    return (*this)(offset_of(dx, dy, dz));
  }
  MILLRACE_FN T operator()(const Cell& offset) const {
    const Cell total{reach<0>(offset), reach<1>(offset), reach<2>(offset)};
    return source_(total, this->checked(component_));
  }
  /// The value `cells` away along an axis.
  template <class Count>
  MILLRACE_FN T along(int axis, Count cells) const {
    return shifted(axis, cells)();
  }

  /// The stencil around a neighbour. Its reads must stay within the radius of the kernel's cell.
  template <class X, class Y = int, class Z = int>
  MILLRACE_FN Stencil at(X dx, Y dy = 0, Z dz = 0) const {
    return at(offset_of(dx, dy, dz));
  }
  MILLRACE_FN Stencil at(const Cell& offset) const {
    Stencil other = *this;
    other.shift_ = detail::moved(shift_, offset);
    other.move_by(offset);
    return other;
  }
  template <class Count>
  MILLRACE_FN Stencil shifted(int axis, Count cells) const {
    const int count = detail::mistake::whole(cells);
    return at(axis == 0 ? count : 0, axis == 1 ? count : 0, axis == 2 ? count : 0);
  }

  /// Another component, as a stencil of its own: u[1](0, -1). Plain u(0, -1) reads component 0.
  template <class Component>
  MILLRACE_FN Stencil operator[](Component component) const {
    Stencil other = *this;
    other.component_ = detail::mistake::whole(component);
    return other;
  }

  // NOLINTBEGIN(google-explicit-constructor,misc-unconventional-assign-operator)
  /// The cell's first N components: Vec<float, 4> left = q.at(-1, 0).
  template <int N>
  MILLRACE_FN operator Vec<T, N>() const {
    Vec<T, N> values;
    MILLRACE_UNROLL
    for (int i = 0; i < N; ++i) values[i] = (*this)[i]();
    return values;
  }

  MILLRACE_FN operator T() const { return sizeof(detail::mistake::InputAsNumber<T>); }
  MILLRACE_FN void operator=(T /*value*/) const {
    static_cast<void>(sizeof(detail::mistake::AssignsToInput<T>));
  }
  // NOLINTEND(google-explicit-constructor,misc-unconventional-assign-operator)

 private:
  /// How far a read is from the kernel's cell along an axis, or 0 if that is beyond the radius.
  template <int Axis>
  MILLRACE_FN int reach(const Cell& offset) const {
    constexpr int most = Axis < D ? Radius : 0;
    const int total = shift_[Axis] + offset[Axis];
    const bool within = (total >= -most) & (total <= most);
    return this->check(within, detail::Fault::beyond_radius) ? total : 0;
  }

  template <class X, class Y, class Z>
  static MILLRACE_FN Cell offset_of(X dx, Y dy, Z dz) {
    return {detail::mistake::whole(dx), detail::mistake::whole(dy), detail::mistake::whole(dz)};
  }

  Source source_;
  Cell shift_{};
  int component_ = 0;
};

namespace detail {

/// The destination of an Output. Component 0 is held in `first` until the kernel returns, so that
/// it can stay in a register; other components are stored at once.
template <class T>
struct Pending {
  /// Components below this have a bit in `assigned`. iterate copies the others before the kernel.
  static constexpr int tracked = 32;

  const T* old;      ///< the cell's old value, which Output::operator() reads
  Index old_stride;  ///< the stride between components
  T* others;         ///< the address of component 0
  Index others_stride;
  bool drops_others = false;
  T first{};
  bool has_first = false;
  unsigned assigned = 1;

  MILLRACE_FN void read_old_from(const T* place, Index stride) {
    old = place;
    old_stride = stride;
  }
  MILLRACE_FN void write_to(T* place, Index stride) {
    others = place;
    others_stride = stride;
  }
  MILLRACE_FN bool is_written(int component) const {
    return component >= tracked || (assigned >> (component & (tracked - 1)) & 1U) != 0;
  }
  MILLRACE_FN bool has_gaps(int components) const {
    return (~assigned & (components >= tracked ? ~0U : (1U << components) - 1)) != 0;
  }
};

}  // namespace detail

/// A field at the cell, to assign to. A cell or component that is not assigned keeps its value.
template <class T, int D, class Real = T>
class Output : public Place<Real, D> {
 public:
  using Value = T;

  MILLRACE_FN Output(const Place<Real, D>& place, detail::Pending<T>& pending, int component = 0)
      : Place<Real, D>(place), pending_(&pending), component_(component) {}
  Output(const Output&) = default;
  Output& operator=(const Output&) = delete;  // to copy a value, write out = other()

  // NOLINTBEGIN(google-explicit-constructor,misc-unconventional-assign-operator)
  MILLRACE_FN void operator=(T value) const {
    if (component_ == 0) {
      pending_->first = value;
      pending_->has_first = true;
      return;
    }
    const int component = this->checked(component_);
    if (!pending_->drops_others) pending_->others[component * pending_->others_stride] = value;
    pending_->assigned |= component_ < pending_->tracked ? 1U << (component_ & 31) : 0;
  }
  /// Sets the first N components.
  template <int N>
  MILLRACE_FN void operator=(const Vec<T, N>& values) const {
    MILLRACE_UNROLL
    for (int i = 0; i < N; ++i) (*this)[i] = values[i];
  }
  /// The cell's first N components.
  template <int N>
  MILLRACE_FN operator Vec<T, N>() const {
    Vec<T, N> values;
    MILLRACE_UNROLL
    for (int i = 0; i < N; ++i) values[i] = (*this)[i]();
    return values;
  }
  MILLRACE_FN operator T() const { return sizeof(detail::mistake::InputAsNumber<T>); }
  // NOLINTEND(google-explicit-constructor,misc-unconventional-assign-operator)

  MILLRACE_FN void operator+=(T change) const { *this = (*this)() + change; }
  MILLRACE_FN void operator-=(T change) const { *this = (*this)() - change; }
  MILLRACE_FN void operator*=(T factor) const { *this = (*this)() * factor; }
  template <int N>
  MILLRACE_FN void operator+=(const Vec<T, N>& changes) const {
    // All are loaded first, since a GPU would wait for each load that follows a store.
    const Vec<T, N> old = *this;
    *this = old + changes;
  }

  /// What the kernel has last assigned or, until then, the value from before the sweep.
  MILLRACE_FN T operator()() const {
    const detail::Pending<T>& own = *pending_;
    if (component_ == 0) return own.has_first ? own.first : *own.old;
    const int component = this->checked(component_);
    return own.is_written(component_) && !own.drops_others
               ? own.others[component * own.others_stride]
               : own.old[component * own.old_stride];
  }
  template <class... Offsets>
  MILLRACE_FN T operator()(int /*dx*/, Offsets... /*more*/) const {
    return sizeof(detail::mistake::OffsetOfOutput<T>);
  }

  template <class Component>
  MILLRACE_FN Output operator[](Component component) const {
    return {*this, *pending_, detail::mistake::whole(component)};
  }

 private:
  detail::Pending<T>* pending_;
  int component_;
};

}  // namespace millrace
