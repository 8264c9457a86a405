// The boundary condition of a field at a domain face that is not periodic.
#pragma once

#include <array>
#include <memory>
#include <millrace/field/grid.hpp>
#include <millrace/formula/formula.hpp>

namespace millrace {

/// Says what a kernel reads beyond a face. The default is zero gradient. An amount is a number, or
/// a formula in x, y, z and t, which is evaluated on the face.
class HaloRule {
 public:
  enum class Kind { mirror, extrapolation, stored };

  HaloRule() = default;
  /// The field takes this value on the face itself, halfway between a ghost and its mirror image.
  static HaloRule value(const Formula& on_face) { return robin(1, 0, on_face); }
  /// The field has this derivative along the outward normal.
  static HaloRule gradient(const Formula& outward) { return robin(0, 1, outward); }
  /// Mirrors the field, with or without a change of its sign.
  static HaloRule odd() { return value(0); }
  static HaloRule even() { return {}; }
  /// On the face, of_value x value + of_gradient x outward derivative = amount.
  static HaloRule robin(double of_value, double of_gradient, const Formula& amount);
  /// Continues the polynomial of this degree, from 0 to 3, through the last cells.
  static HaloRule extrapolate(int degree = 1);
  /// No rule: the ghost cells hold whatever was last written to them.
  static HaloRule stored();

  Kind kind() const { return kind_; }
  bool is_stored() const { return kind_ == Kind::stored; }
  int degree() const { return degree_; }
  double of_value() const { return of_value_; }
  double of_gradient() const { return of_gradient_; }
  /// The amount, if it is a plain number; otherwise 0.
  double amount() const { return amount_; }
  /// Null unless the amount varies.
  const Formula* formula() const { return formula_.get(); }
  bool operator==(const HaloRule&) const = default;

 private:
  Kind kind_ = Kind::mirror;
  int degree_ = 0;
  double of_value_ = 0;
  double of_gradient_ = 1;
  double amount_ = 0;
  std::shared_ptr<const Formula> formula_;
};

namespace detail {

/// A field's rules, for each face and component.
class HaloRules {
 public:
  struct Entry {
    HaloRule rule;
    std::shared_ptr<DeviceFormulas> on_device;  ///< null unless the rule's amount varies
  };

  /// `rules` has one entry for all components, or one for each.
  void set(int face, const std::vector<HaloRule>& rules, Device device);
  const Entry& at(int face, int component) const {
    const std::vector<Entry>& own = faces_.at(face);
    return own[smaller<std::size_t>(component, own.size() - 1)];
  }
  /// Whether all components have the same rule at the face.
  bool is_uniform(int face) const { return faces_.at(face).size() == 1; }
  /// Whether the user writes ghost cells of this grid.
  bool has_stored_faces(const Grid& grid) const;
  bool varies_in_time() const;

 private:
  using Entries = std::vector<Entry>;
  std::array<Entries, face_count> faces_{Entries(1), Entries(1), Entries(1),
                                         Entries(1), Entries(1), Entries(1)};
};

}  // namespace detail
}  // namespace millrace
