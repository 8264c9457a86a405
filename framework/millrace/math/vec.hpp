// Small fixed-size vectors. Freestanding.
#pragma once

#include <millrace/core/portable.hpp>

namespace millrace {

template <class T, int N>
struct Vec {
  using Scalar = T;
  T entries[N];

  MILLRACE_FN constexpr T& operator[](int i) { return entries[i]; }
  MILLRACE_FN constexpr const T& operator[](int i) const { return entries[i]; }

  MILLRACE_FN constexpr Vec& operator+=(const Vec& other) {
    MILLRACE_UNROLL
    for (int i = 0; i < N; ++i) entries[i] += other[i];
    return *this;
  }
  MILLRACE_FN constexpr Vec& operator-=(const Vec& other) {
    MILLRACE_UNROLL
    for (int i = 0; i < N; ++i) entries[i] -= other[i];
    return *this;
  }
  MILLRACE_FN constexpr Vec& operator*=(const T& factor) {
    MILLRACE_UNROLL
    for (int i = 0; i < N; ++i) entries[i] *= factor;
    return *this;
  }

  friend MILLRACE_FN constexpr Vec operator+(Vec a, const Vec& b) { return a += b; }
  friend MILLRACE_FN constexpr Vec operator-(Vec a, const Vec& b) { return a -= b; }
  friend MILLRACE_FN constexpr Vec operator*(const T& factor, Vec a) { return a *= factor; }
  friend MILLRACE_FN constexpr Vec operator*(Vec a, const T& factor) { return a *= factor; }
  friend MILLRACE_FN constexpr Vec operator/(Vec a, const T& divisor) {
    MILLRACE_UNROLL
    for (int i = 0; i < N; ++i) a[i] /= divisor;
    return a;
  }
  friend MILLRACE_FN constexpr Vec operator-(const Vec& a) { return Vec{} - a; }
  friend MILLRACE_FN constexpr bool operator==(const Vec& a, const Vec& b) {
    for (int i = 0; i < N; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }
};

namespace detail {

/// The length of a Vec, and 1 for anything else.
template <class Value>
inline constexpr int entries_of = 1;
template <class T, int N>
inline constexpr int entries_of<Vec<T, N>> = N;

}  // namespace detail

/// A position or a direction in space. In 2-D its last entry is zero.
using Vec3 = Vec<double, 3>;

template <class T, int N>
MILLRACE_FN constexpr T dot(const Vec<T, N>& a, const Vec<T, N>& b) {
  T sum = a[0] * b[0];
  MILLRACE_UNROLL
  for (int i = 1; i < N; ++i) sum += a[i] * b[i];
  return sum;
}

template <class T>
MILLRACE_FN constexpr Vec<T, 3> cross(const Vec<T, 3>& a, const Vec<T, 3>& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

template <int N>
MILLRACE_FN double norm(const Vec<double, N>& a) {
#if defined(__CUDA_ARCH__)
  return sqrt(dot(a, a));
#else
  return __builtin_sqrt(dot(a, a));
#endif
}

/// Converts the entries to `To`, and truncates the vector or pads it with zeros to `M` entries.
template <class To, int M, class T, int N>
MILLRACE_FN constexpr Vec<To, M> convert(const Vec<T, N>& a) {
  Vec<To, M> result{};
  constexpr int shared = M < N ? M : N;
  MILLRACE_UNROLL
  for (int i = 0; i < shared; ++i) result[i] = static_cast<To>(a[i]);
  return result;
}

}  // namespace millrace
