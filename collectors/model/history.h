#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "collectors/base/time.h"

namespace gcmeter {

struct Tally {
  std::uint64_t count = 0;
  double sum = 0, max = 0;
  bool max_is_bound = false;  // The maximum is known only to its bucket, whose upper bound this is.

  void merge(const Tally& other) {
    if (other.count == 0) return;
    if (count == 0 || other.max > max || (other.max == max && !other.max_is_bound)) {
      max = other.max;
      max_is_bound = other.max_is_bound;
    }
    count += other.count;
    sum += other.sum;
  }
};

inline constexpr std::array<Nanos, 3> kHistoryWindows = {std::chrono::seconds(10), std::chrono::minutes(10),
                                                         std::chrono::hours(10)};

// Count, sum and maximum over the last 10 s, 10 min and 10 h, in fixed memory. A window moves in steps of 1 s, 10 s and
// 10 min: it is the step in progress and as many before it as make up its length.
class History {
 public:
  // Values that come late go to the steps that their time lies in.
  void add(const Tally& values, Nanos at) {
    if (at < second_.begin || at >= second_.end) start_second(at);
    in_second_.merge(values);
  }

  // Values known only to be no older than `earliest`, such as those from before observation began. They count in a
  // window for as long as it reaches back that far.
  void add_since(const Tally& values, Nanos earliest) { file(values, earliest); }

  [[nodiscard]] Tally last(std::size_t window, Nanos now) const;
  [[nodiscard]] std::size_t memory_bytes() const;

 private:
  struct Step {
    std::int64_t number;
    Tally values;
  };

  void start_second(Nanos at);
  void file(const Tally& values, Nanos at);

  Interval second_;
  Tally in_second_;
  std::array<std::vector<Step>, 3> steps_;  // Ascending, and only those with values: most series are sparse.
};

}  // namespace gcmeter
