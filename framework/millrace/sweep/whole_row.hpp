// Reads up to and past the ends of a row with no branch and no gather, so that a CPU vectorises all
// of it. Freestanding.
#pragma once

#include <millrace/sweep/sources.hpp>

namespace millrace::detail {

/// What stands for the cells beyond both ends of a row. The offsets are from its first cell.
template <class T, int Radius>
struct RowEnds {
  Image<T> before[Radius];
  Image<T> after[Radius];
  int length;

  void find(const Halo<T>& halo, const Box& rows) {
    length = rows.extent(0);
    for (int i = 0; i < Radius; ++i) {
      before[i] = Image<T>::template of<Radius, 0>(halo, rows.lower[0], -1 - i);
      after[i] = Image<T>::template of<Radius, 0>(halo, rows.upper[0] - 1, 1 + i);
      after[i].offset += length - 1;
    }
  }
};

/// Loads as if the row went on, and then blends in the values beyond its ends, which are the same
/// for the whole row.
template <class T, int Radius, class Value>
struct WholeRow {
  StridedSource<Value> memory;  ///< around the row's first cell
  const RowEnds<T, Radius>* ends;
  int along;  ///< how far the cell is from the first

  MILLRACE_FN Value operator()(const Cell& offset, int component) const {
    const Value* const row = memory.address({0, offset[1], offset[2]}, component);
    Value value = row[along + offset[0]];
    MILLRACE_UNROLL
    for (int i = 0; i < Radius; ++i) {
      if (i >= larger(offset[0], -offset[0])) continue;
      const Image<T>& image = offset[0] > 0 ? ends->after[i] : ends->before[i];
      Value beyond = row[image.offset];
      if constexpr (std::is_same_v<Value, T>) beyond = image.sign * beyond + image.shift;
      value =
          blend(along + offset[0] == (offset[0] > 0 ? ends->length + i : -1 - i), beyond, value);
    }
    return value;
  }

 private:
  /// With ?: the compiler would move the load of `chosen` into a branch.
  static MILLRACE_FN Value blend(bool chooses, Value chosen, Value otherwise) {
    using Bits = std::conditional_t<sizeof(Value) == 8, long long, int>;
    Bits first = 0;
    Bits second = 0;
    __builtin_memcpy(&first, &chosen, sizeof first);
    __builtin_memcpy(&second, &otherwise, sizeof second);
    second ^= (first ^ second) & -static_cast<Bits>(chooses);
    __builtin_memcpy(&otherwise, &second, sizeof second);
    return otherwise;
  }
};

}  // namespace millrace::detail
