// A SIMD register that behaves like a number, so that maths written for one cell runs on several at
// once on the CPU. Freestanding.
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
  /// Puts `value` in every lane. Subtracting zero broadcasts it, and keeps the sign of a zero.
  MILLRACE_FN Pack(T value) : lanes_(value - Register{}) {}  // NOLINT(google-explicit-constructor)

  /// Loads and stores need no aligned address.
  static MILLRACE_FN Pack load(const T* from) {
    Pack pack;
    pack.lanes_ = *reinterpret_cast<const UnalignedRegister*>(from);
    return pack;
  }
  /// Loads the first `count` lanes, and sets the rest to zero.
  static MILLRACE_FN Pack load(const T* from, int count) {
    if (count >= lanes) return load(from);
    T buffer[lanes]{};
    for (int lane = 0; lane < count; ++lane) buffer[lane] = from[lane];
    return load(buffer);
  }
  MILLRACE_FN void store(T* to) const { *reinterpret_cast<UnalignedRegister*>(to) = lanes_; }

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

  // These operators are for packs of integers.
  // clang-format off
  MILLRACE_FN Pack operator&(Pack other) const { other.lanes_ &= lanes_; return other; }
  MILLRACE_FN Pack operator^(Pack other) const { other.lanes_ ^= lanes_; return other; }
  MILLRACE_FN Pack operator>>(unsigned bits) const { Pack pack; pack.lanes_ = lanes_ >> bits; return pack; }
  // clang-format on

 private:
#if defined(__CUDA_ARCH__)
  // nvcc's device pass rejects vector types. It parses this class but never runs it.
  using Register = T;
  using UnalignedRegister = T;
#else
  // NOLINTBEGIN(modernize-use-using): GCC drops these attributes from an alias of a dependent type
  typedef T Register __attribute__((vector_size(pack_bytes)));
  typedef T UnalignedRegister __attribute__((vector_size(pack_bytes), aligned(sizeof(T))));
  // NOLINTEND(modernize-use-using)
#endif
  Register lanes_;
};

/// Lets code treat a number as a Pack of one lane.
template <class T>
struct Lanes {
  using Scalar = T;
  template <class Other>
  using Of = Other;
  static constexpr int count = 1;

  static MILLRACE_FN T load(const T* from) { return *from; }
  static MILLRACE_FN void store(T value, T* to) { *to = value; }
  /// Each lane's own index: 0, 1, 2 and so on.
  static MILLRACE_FN T numbers() { return 0; }
};

template <class T>
struct Lanes<Pack<T>> {
  using Scalar = T;
  template <class Other>
  using Of = Pack<Other>;
  static constexpr int count = Pack<T>::lanes;

  static MILLRACE_FN Pack<T> load(const T* from) { return Pack<T>::load(from); }
  static MILLRACE_FN void store(const Pack<T>& values, T* to) { values.store(to); }
  static MILLRACE_FN Pack<T> numbers() {
    T values[count];
    MILLRACE_UNROLL
    for (int lane = 0; lane < count; ++lane) values[lane] = lane;
    return load(values);
  }
};

template <class T>
using ScalarOf = typename Lanes<T>::Scalar;

/// larger() of two numbers, or of each lane of two Packs.
template <class T>
MILLRACE_FN T larger_lanes(const T& a, const T& b) {
  ScalarOf<T> lanes[2][Lanes<T>::count];
  Lanes<T>::store(a, lanes[0]);
  Lanes<T>::store(b, lanes[1]);
  for (int i = 0; i < Lanes<T>::count; ++i) lanes[0][i] = larger(lanes[0][i], lanes[1][i]);
  return Lanes<T>::load(lanes[0]);
}

/// a * b + c. A GPU rounds it once, also in a file that is compiled without automatic contraction.
template <class T>
MILLRACE_FN T multiply_add(const T& a, const T& b, const T& c) {
#if defined(__CUDA_ARCH__)
  if constexpr (Lanes<T>::count == 1) {
    return fma(a, b, c);
  } else {
    return a * b + c;
  }
#else
  return a * b + c;
#endif
}

// Square root and division of a number or a Pack. In single precision a GPU uses approximations,
// which may be 2 ulp off and save about twenty instructions each.

template <class T>
MILLRACE_FN T quick_sqrt(const T& value) {
#if defined(__CUDA_ARCH__)
  if constexpr (sizeof(T) == 4 && Lanes<T>::count == 1) {
    float root;
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(value));
    return root;
  } else if constexpr (Lanes<T>::count == 1) {
    return sqrt(value);
  } else {
    return value;  // the device pass only parses a Pack
  }
#else
  ScalarOf<T> lanes[Lanes<T>::count];
  Lanes<T>::store(value, lanes);
  for (ScalarOf<T>& lane : lanes)
    lane =
        sizeof(lane) == 4 ? __builtin_sqrtf(lane) : static_cast<ScalarOf<T>>(__builtin_sqrt(lane));
  return Lanes<T>::load(lanes);
#endif
}

template <class T>
MILLRACE_FN T quick_divide(const T& a, const T& b) {
#if defined(__CUDA_ARCH__)
  if constexpr (sizeof(T) == 4 && Lanes<T>::count == 1) {
    return __fdividef(a, b);
  } else {
    return a / b;
  }
#else
  return a / b;
#endif
}

}  // namespace millrace
