// The types of the values that files store.
#pragma once

#include <array>
#include <millrace/core/portable.hpp>
#include <type_traits>

namespace millrace {

/// `float16` is IEEE binary16, and `text` a string's bytes.
enum class ValueType { uint8, float32, float64, float16, int64, text, int32 };

constexpr Index bytes_of(ValueType type) {
  return std::array{1, 4, 8, 2, 8, 1, 4}[static_cast<std::size_t>(type)];
}

template <class T>
constexpr ValueType value_type_of() {
  if constexpr (std::is_floating_point_v<T>) {
    return sizeof(T) == 4 ? ValueType::float32 : ValueType::float64;
  } else if constexpr (std::is_same_v<T, int>) {
    return ValueType::int32;
  } else {
    static_assert(std::is_same_v<T, Index> || std::is_same_v<T, unsigned char>,
                  "a file holds float, double, int, Index or unsigned char");
    return sizeof(T) == 1 ? ValueType::uint8 : ValueType::int64;
  }
}

}  // namespace millrace
