#include <algorithm>
#include <millrace/core/launch.hpp>
#include <millrace/field/change_stamp.hpp>

namespace millrace::detail {
namespace {

void set(Array<unsigned>& word, unsigned value) {
  for_each("field.stamp", word.device(), 1, SetValue<unsigned>{word.data(), value});
}

}  // namespace

ChangeStamp& ChangeStamp::operator=(ChangeStamp&& other) noexcept {
  note_change();
  other.note_change();
  exposed_ = other.exposed_;
  return *this;
}

void ChangeStamp::note_change() noexcept {
  ++version_;
  for (const auto& watcher : watchers_) {
    const Watcher word = watcher.lock();
    if (word && !word->device().is_cuda()) *word->data() = 0;
    try {
      if (word && word->device().is_cuda()) set(*word, 0);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // Ignoring the error loses nothing: a GPU that has failed also fails its next launch.
    }
  }
  watchers_.clear();
}

bool ChangeStamp::is_watched_by(const Watcher& watcher) const {
  return std::ranges::any_of(watchers_, [&](const auto& each) { return each.lock() == watcher; });
}

void ChangeStamp::watch(const Watcher& watcher, unsigned value) {
  std::erase_if(watchers_, [](const auto& each) { return each.expired(); });
  watchers_.emplace_back(watcher);
  set(*watcher, value);
}

}  // namespace millrace::detail
