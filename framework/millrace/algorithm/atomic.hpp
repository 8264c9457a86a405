// Atomic updates of a number that many threads may change at once.
#pragma once

#include <cstring>
#include <millrace/algorithm/operations.hpp>
#include <type_traits>

namespace millrace {

/// Atomically sets *place = combine(*place, value), for a type of 4 or 8 bytes. Returns the old
/// value.
template <class Operation, class T = typename Operation::Value>
MILLRACE_FN T atomic_combine(const Operation& combine, T* place, typename Operation::Value value) {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8, "an atomic update is of 4 or 8 bytes");
#if defined(__CUDA_ARCH__)
  using Bits = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;
  auto* const word = reinterpret_cast<Bits*>(place);
  if constexpr (std::is_same_v<Operation, Sum<T>> && std::is_floating_point_v<T>) {
    return atomicAdd(place, value);
  } else if constexpr (std::is_same_v<Operation, Sum<T>> && std::is_integral_v<T>) {
    return static_cast<T>(atomicAdd(word, static_cast<Bits>(value)));
  } else if constexpr (std::is_same_v<Operation, Max<unsigned>>) {
    return atomicMax(place, value);
  } else {
    // The compare-and-swap loop compares bits, since a NaN does not equal itself.
    for (Bits seen = *static_cast<volatile Bits*>(word);;) {
      T before;
      memcpy(&before, &seen, sizeof(T));
      const T after = combine(before, value);
      Bits wanted;
      memcpy(&wanted, &after, sizeof(T));
      const Bits found = wanted == seen ? seen : atomicCAS(word, seen, wanted);
      if (found == seen) return before;
      seen = found;
    }
  }
#else
  T before;
  __atomic_load(place, &before, __ATOMIC_RELAXED);
  T after = combine(before, value);
  while (
      !__atomic_compare_exchange(place, &before, &after, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    after = combine(before, value);
  return before;
#endif
}

/// No thread sees this thread's later reads and writes of memory before its earlier ones.
MILLRACE_FN void memory_fence() {
#if defined(__CUDA_ARCH__)
  __threadfence();
#else
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
}

}  // namespace millrace
