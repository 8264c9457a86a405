// The MPI ranks of a run under mpirun or srun, and their collective operations.
#pragma once

#include <cstddef>
#include <functional>
#include <millrace/core/launcher.hpp>
#include <string>
#include <type_traits>
#include <vector>

namespace millrace {

/// Either all ranks, or this process alone. A call that is marked "MPI-collective", here or
/// elsewhere, must be made by every one of these ranks, in the same order.
class Ranks {
 public:
  /// Under mpirun or srun, the first call starts MPI and is MPI-collective. Otherwise there is one
  /// rank.
  static Ranks all();
  static Ranks alone() { return {}; }
  /// Returns all ranks once MPI has been started, and this process alone until then.
  static Ranks in_use();

  int rank() const { return rank_; }
  int count() const { return count_; }
  bool is_first() const { return rank_ == 0; }

  /// MPI-collective all-reduce. The order of the operations depends only on the number of ranks, so
  /// every rank and every run gets the same result.
  template <class T, class Operation>
  T combine(T value, const Operation& operation) const {
    if (count_ > 1) combine_in_place(&value, 1, operation);
    return value;
  }
  /// MPI-collective: combine() for each entry. The vector must have the same length on every rank.
  template <class T, class Operation>
  std::vector<T> combine_each(std::vector<T> values, const Operation& operation) const {
    if (count_ > 1) combine_in_place(values.data(), values.size(), operation);
    return values;
  }
  /// MPI-collective: whether `value` is true on any rank.
  bool any(bool value) const { return combine(value, std::logical_or<>{}); }

  /// MPI-collective broadcast from rank 0, of a trivially copyable value or of a string or vector
  /// of such values.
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

  /// MPI-collective all-gather: concatenates every rank's values in the order of the ranks.
  template <class T>
  std::vector<T> join(const std::vector<T>& values) const {
    return from_first(join_on_first(values));
  }
  /// MPI-collective gather: like join(), but only rank 0 gets the result. The others get an empty
  /// vector.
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

  /// MPI-collective barrier: returns once every rank has called it.
  void barrier() const { any(false); }
  /// MPI-collective: rank 0 does `work`, such as writing a file, and the others wait for it. If the
  /// work throws an InputError or a ResourceError, every rank throws it.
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

/// Ends the program on all ranks, even if only some of them call it, and prints one of their
/// messages on standard error. With several ranks, an uncaught exception ends the run in this way.
[[noreturn]] void end_all_ranks(const std::string& message, int exit_status);

namespace detail {
/// From MPI once it has started, and until then the launcher's guess.
PlaceOnNode place_on_node();
/// Sets what Ranks::all() does once it has started MPI.
void when_ranks_start(std::function<void()> action);
void stop_ranks();
}  // namespace detail

}  // namespace millrace
