// Writes computed values in their stored type.
#pragma once

#include <millrace/math/half.hpp>

namespace millrace {

/// For the values of one cell in one step. If T is a Pack, for the cells from that one on.
/// Float and double are stored as they are, and the compiler drops the rest.
template <class Stored, class T>
class Rounding {
 public:
  Rounding() = default;
  MILLRACE_FN Rounding(Index /*cell_number*/, Index /*step*/) {}

  MILLRACE_FN void store(const T& value, Stored* to, int /*draw*/ = 0) const {
    Lanes<T>::store(value, to);
  }
};

/// Rounds up or down at random, so that the mean is exact. Rounding to the nearest would undo every
/// change of less than half a last place, and freeze whatever changes slowly.
template <class T>
class Rounding<Half, T> {
  using Bits = typename Lanes<T>::template Of<unsigned>;
  static constexpr unsigned dropped_bits = 13;

 public:
  /// This one rounds to the nearest.
  MILLRACE_FN Rounding() : key_(1U << 31) {}

  /// The same cell and step give the same noise, on any device and with any number of threads.
  MILLRACE_FN Rounding(Index cell_number, Index step) {
    // Two rounds of multiply and shift, with the constants of MurmurHash3's finaliser.
    const unsigned first =
        static_cast<unsigned>(cell_number) + static_cast<unsigned>(step) * 0x9e3779b9U;
    key_ = (Bits(first) + Lanes<Bits>::numbers()) * Bits(0x85ebca6bU);
    key_ = (key_ ^ (key_ >> 15)) * Bits(0xc2b2ae35U);
    key_ = key_ ^ (key_ >> 16);
  }

  /// Values whose errors would add up in a sum should each have a `draw` of their own.
  MILLRACE_FN void store(const T& value, Half* to, int draw = 0) const {
    const Bits noise = (key_ * Bits(2U * draw + 1)) >> (32 - dropped_bits);
    const Bits rounded = (detail::same_bits<Bits>(value) + noise) & Bits(~0U << dropped_bits);
    // The noise can carry a NaN round to zero, so the difference brings it back.
    detail::encode(T(Half::scale) * detail::same_bits<T>(rounded) + (value - value), to);
  }

 private:
  Bits key_;
};

}  // namespace millrace
