// Rounds computed values to their stored type, stochastically for FP16.
#pragma once

#include <millrace/math/half.hpp>

namespace millrace {

/// Stores the values of one cell in one step; if T is a Pack, of the cells from that one on. This
/// general form stores float and double unchanged, and ignores the cell and the step.
template <class Stored, class T>
class Rounding {
 public:
  Rounding() = default;
  MILLRACE_FN Rounding(Index /*cell_number*/, Index /*step*/) {}

  MILLRACE_FN void store(const T& value, Stored* to, int /*draw*/ = 0) const {
    Lanes<T>::store(value, to);
  }
};

/// Stochastic rounding: up or down at random, so that the mean is exact. Rounding to the nearest
/// would undo every change below half an ulp, and freeze values that change slowly.
template <class T>
class Rounding<Half, T> {
  using Bits = typename Lanes<T>::template Of<unsigned>;
  static constexpr unsigned dropped_bits = 13;

 public:
  /// Without a cell and a step, it rounds to the nearest.
  MILLRACE_FN Rounding() : key_(1U << 31) {}

  /// The noise depends only on the cell and the step, not on the device or the number of threads.
  MILLRACE_FN Rounding(Index cell_number, Index step) {
    // Two rounds of multiply and shift, with the constants of MurmurHash3's finaliser.
    const unsigned first =
        static_cast<unsigned>(cell_number) + static_cast<unsigned>(step) * 0x9e3779b9U;
    key_ = (Bits(first) + Lanes<Bits>::numbers()) * Bits(0x85ebca6bU);
    key_ = (key_ ^ (key_ >> 15)) * Bits(0xc2b2ae35U);
    key_ = key_ ^ (key_ >> 16);
  }

  /// Give each value a different `draw` if their rounding errors would otherwise add up in a sum.
  MILLRACE_FN void store(const T& value, Half* to, int draw = 0) const {
    const Bits noise = (key_ * Bits(2U * draw + 1)) >> (32 - dropped_bits);
    const Bits rounded = (detail::same_bits<Bits>(value) + noise) & Bits(~0U << dropped_bits);
    // Adding the noise can overflow a NaN's bits into zero. `value - value` restores the NaN.
    detail::encode(multiply_add(T(Half::scale), detail::same_bits<T>(rounded), value - value), to);
  }

 private:
  Bits key_;
};

}  // namespace millrace
