// Numbers some of a box's cells from 0, x fastest, so that an array can hold values for just those.
#pragma once

#include <millrace/field/mask.hpp>

namespace millrace {

/// What a kernel sees of CellNumbers.
struct CellNumbersRef {
  /// A word of the set, and how many cells the words before it hold.
  struct alignas(8) Word {
    unsigned bits;
    unsigned before;

    MILLRACE_FN bool has(unsigned bit) const { return (bits >> bit & 1U) != 0; }
    MILLRACE_FN unsigned number(unsigned bit) const {
#if defined(__CUDA_ARCH__)
      return before + __popc(bits & ((1U << bit) - 1));
#else
      return before + __builtin_popcount(bits & ((1U << bit) - 1));
#endif
    }
  };

  const Word* words = nullptr;  ///< laid out as those of a MaskRef
  Box box;

  MILLRACE_FN MaskRef layout() const { return {nullptr, box}; }
  /// For a cell of the box; -1 if it is not in the set.
  MILLRACE_FN Index operator()(const Cell& cell) const {
    const Word word = words[layout().word_of(cell)];
    const unsigned bit = layout().bit_of(cell);
    return word.has(bit) ? Index{word.number(bit)} : -1;
  }
};

/// It takes two bits a cell of the box, and holds fewer than 2^32 cells.
class CellNumbers {
 public:
  enum class Of { marked, unmarked };
  CellNumbers(const Mask& mask, Of cells, Device device);

  CellNumbersRef ref() const { return {words_.data(), box_}; }
  Index count() const { return row_starts_.back(); }
  /// Of the first cell from the start of a row on; for the row past the last, the count.
  Index row_start(Index row) const { return row_starts_[row]; }

 private:
  Box box_;
  Array<CellNumbersRef::Word> words_;
  std::vector<unsigned> row_starts_;
};

}  // namespace millrace
