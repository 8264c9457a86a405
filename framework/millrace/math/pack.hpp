// A CPU vector register that behaves like a number, so that maths written for one cell runs on
// several at once. Freestanding.
#pragma once

#include <millrace/core/portable.hpp>

namespace millrace {

#if defined(__AVX512F__)
inline constexpr int pack_bytes = 64;
#elif defined(__AVX__)
inline constexpr int pack_bytes = 32;
#else
inline constexpr int pack_bytes = 16;
#endif

template <class T>
class Pack {
 public:
  static constexpr int lanes = pack_bytes / sizeof(T);

  Pack() = default;
  /// The same value in every lane. Subtracting zero broadcasts it, and keeps the sign of a zero.
  MILLRACE_FN Pack(T value) : lanes_(value - Lanes{}) {}  // NOLINT(google-explicit-constructor)

  /// Neither needs an aligned address.
  static MILLRACE_FN Pack load(const T* from) {
    Pack pack;
    pack.lanes_ = *reinterpret_cast<const UnalignedLanes*>(from);
    return pack;
  }
  MILLRACE_FN void store(T* to) const { *reinterpret_cast<UnalignedLanes*>(to) = lanes_; }

  // clang-format off
  MILLRACE_FN Pack& operator+=(const Pack& other) { lanes_ += other.lanes_; return *this; }
  MILLRACE_FN Pack& operator-=(const Pack& other) { lanes_ -= other.lanes_; return *this; }
  MILLRACE_FN Pack& operator*=(const Pack& other) { lanes_ *= other.lanes_; return *this; }
  MILLRACE_FN Pack& operator/=(const Pack& other) { lanes_ /= other.lanes_; return *this; }
  MILLRACE_FN Pack operator-() const { Pack pack; pack.lanes_ = -lanes_; return pack; }
  // clang-format on

  friend MILLRACE_FN Pack operator+(Pack a, const Pack& b) { return a += b; }
  friend MILLRACE_FN Pack operator-(Pack a, const Pack& b) { return a -= b; }
  friend MILLRACE_FN Pack operator*(Pack a, const Pack& b) { return a *= b; }
  friend MILLRACE_FN Pack operator/(Pack a, const Pack& b) { return a /= b; }

 private:
#if defined(__CUDA_ARCH__)
  // nvcc's device pass rejects vector types. It parses this class but never runs it.
  using Lanes = T;
  using UnalignedLanes = T;
#else
  // NOLINTBEGIN(modernize-use-using): GCC drops these attributes from an alias of a dependent type
  typedef T Lanes __attribute__((vector_size(pack_bytes)));
  typedef T UnalignedLanes __attribute__((vector_size(pack_bytes), aligned(sizeof(T))));
  // NOLINTEND(modernize-use-using)
#endif
  Lanes lanes_;
};

}  // namespace millrace
