// The processes of a run under mpirun or srun, and what they do together.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

namespace millrace {

/// All ranks, or this process alone. Whatever is marked "together" here and elsewhere must be
/// called by each of them, in the same order.
class Ranks {
 public:
  /// Under a launcher, the first call starts MPI, together. Otherwise there is one rank.
  static Ranks all();
  static Ranks alone() { return {}; }
  /// All, once MPI has been started; until then, this process alone.
  static Ranks in_use();

  int rank() const { return rank_; }
  int count() const { return count_; }
  bool is_first() const { return rank_ == 0; }

  /// Together: combines the ranks' values in an order that depends on their count alone, so that
  /// each rank, and each run, gets the same result.
  template <class T, class Operation>
  T combine(T value, const Operation& operation) const {
    if (count_ > 1) combine_in_place(&value, 1, operation);
    return value;
  }
  /// The same for each entry. The vectors have one length.
  template <class T, class Operation>
  std::vector<T> combine_each(std::vector<T> values, const Operation& operation) const {
    if (count_ > 1) combine_in_place(values.data(), values.size(), operation);
    return values;
  }
  /// Together: whether it is true on any rank.
  bool any(bool value) const { return combine(value, std::logical_or<>{}); }

  /// Together: the first rank's plain value, or its string or vector of plain values.
  template <class T>
  T from_first(T value) const {
    if constexpr (std::is_trivially_copyable_v<T>) {
      broadcast(&value, sizeof(T));
    } else {
      value.resize(from_first(value.size()));
      broadcast(value.data(), value.size() * sizeof(value[0]));
    }
    return value;
  }

  /// Together: all ranks' plain values, end to end in the order of the ranks.
  template <class T>
  std::vector<T> join(const std::vector<T>& values) const {
    return from_first(join_on_first(values));
  }
  /// The same for the first rank only. The others get nothing.
  template <class T>
  std::vector<T> join_on_first(std::vector<T> values) const {
    static_assert(std::is_trivially_copyable_v<T>);
    if (count_ == 1) return values;
    const std::string bytes =
        join_bytes({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});
    std::vector<T> all(bytes.size() / sizeof(T));
    bytes.copy(reinterpret_cast<char*>(all.data()), bytes.size());
    return all;
  }

  /// Together: returns once all have come this far.
  void meet() const { any(false); }
  /// Together: the first rank does `work`, such as writing a file, and the others wait for it.
  /// If that throws an InputError or a ResourceError, all ranks throw it.
  void on_first(const std::function<void()>& work) const;

 private:
  template <class T, class Operation>
  void combine_in_place(T* values, std::size_t count, const Operation& operation) const {
    static_assert(std::is_trivially_copyable_v<T>);
    combine_bytes(values, count * sizeof(T), [&](const void* theirs) {
      for (std::size_t i = 0; i < count; ++i)
        values[i] = operation(values[i], static_cast<const T*>(theirs)[i]);
    });
  }
  void combine_bytes(void* own, std::size_t bytes,
                     const std::function<void(const void*)>& take_in) const;
  void broadcast(void* bytes, std::size_t count) const;
  std::string join_bytes(std::string bytes) const;

  int rank_ = 0;
  int count_ = 1;
};

/// Ends the program on all ranks, whichever of them call it, and prints one of their messages on
/// standard error. An exception that nothing catches ends a run of several ranks in this way.
[[noreturn]] void end_all_ranks(const std::string& message, int exit_status);

namespace detail {
void stop_ranks();
}

}  // namespace millrace
