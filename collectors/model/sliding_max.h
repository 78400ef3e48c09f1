#pragma once

#include <algorithm>
#include <deque>
#include <optional>

#include "collectors/base/time.h"

namespace gcmeter {

// The largest value at or after a given time. Keeps only values that nothing later exceeds; takes them in any order.
template <typename Value>
class SlidingMax {
 public:
  struct Entry {
    Nanos at;
    Value value;
  };

  void add(Nanos at, Value value) {
    if (entries_.empty() || at > entries_.back().at) {
      while (!entries_.empty() && entries_.back().value <= value) entries_.pop_back();
      entries_.push_back({at, value});
      return;
    }
    auto later = std::ranges::lower_bound(entries_, at, {}, &Entry::at);
    if (later->value >= value) return;
    auto beaten = later;
    while (beaten != entries_.begin() && std::prev(beaten)->value <= value) --beaten;
    if (later->at == at) ++later;
    entries_.insert(entries_.erase(beaten, later), {at, value});
  }

  [[nodiscard]] std::optional<Entry> since(Nanos earliest) const {
    const auto first = std::ranges::lower_bound(entries_, earliest, {}, &Entry::at);
    if (first == entries_.end()) return std::nullopt;
    return *first;
  }

  void forget_before(Nanos earliest) {
    while (!entries_.empty() && entries_.front().at < earliest) entries_.pop_front();
  }

 private:
  std::deque<Entry> entries_;  // Times ascend and values descend.
};

}  // namespace gcmeter
