// Lets copies of a field, such as textures, notice that the field has changed.
#pragma once

#include <memory>
#include <millrace/core/memory.hpp>
#include <vector>

namespace millrace::detail {

/// Moving or destroying a stamp counts as a change, so swapping two fields changes both.
class ChangeStamp {
 public:
  /// A flag in device memory, which kernels read to detect that their copy is out of date.
  using Watcher = std::shared_ptr<Array<unsigned>>;

  ChangeStamp() = default;
  ChangeStamp(ChangeStamp&& other) noexcept { *this = std::move(other); }
  ChangeStamp& operator=(ChangeStamp&& other) noexcept;
  ~ChangeStamp() { note_change(); }

  /// Call this after launching the kernel that changes the field, so that the kernel itself may
  /// still read a copy.
  void note_change() noexcept;
  /// Records that a writable view was handed out: from now on the field may change without notice.
  void note_exposed() {
    exposed_ = true;
    note_change();
  }
  bool is_exposed() const { return exposed_; }
  /// Rises with each change that the host launches. A replayed CUDA graph does not raise it.
  Index version() const { return version_; }

  /// Whether nothing has changed since watch(watcher).
  bool is_watched_by(const Watcher& watcher) const;
  /// Sets the watcher's flag to `value` now, and to zero at the next change.
  void watch(const Watcher& watcher, unsigned value);

 private:
  bool exposed_ = false;
  Index version_ = 0;
  std::vector<std::weak_ptr<Array<unsigned>>> watchers_;
};

}  // namespace millrace::detail
