// Working memory for scans, sorts and scatters.
#pragma once

#include <millrace/core/memory.hpp>

namespace millrace {

/// Pass one to calls that repeat: allocating on a GPU is slow, and waits for the device. It only
/// grows, so a stage that is replayed needs one that no larger call shares.
class ScratchSpace {
 public:
  /// Valid until the next call, and with no particular contents.
  char* reserve(Device device, Index bytes) {
    if (bytes_.size() < bytes || bytes_.device() != device) {
      bytes_ = {};
      bytes_ = Array<char>(device, bytes + bytes / 8);
    }
    return bytes_.data();
  }

 private:
  Array<char> bytes_;
};

namespace detail {

/// Of `count` values, up to where the next array may start.
template <class T>
constexpr Index padded_bytes(Index count) {
  return round_up(count * Index{sizeof(T)}, 256);
}

}  // namespace detail
}  // namespace millrace
