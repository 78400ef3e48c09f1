#pragma once

#include <deque>

#include "collectors/hotspot/live/pause_poller.h"
#include "collectors/model/process_model.h"

namespace gcmeter::hotspot {

// Sees to it that each pause is counted once when both perf counters and a log may show it. A log says more, so polled
// pauses wait here: they are dropped if the log goes on counting, and counted if it does not. Times are the model's.
class PauseLedger {
 public:
  // Perf counters see every pause from `since` on, or no longer do.
  void set_polled_since(std::optional<Nanos> since) { polled_since_ = since; }
  [[nodiscard]] bool polled() const { return polled_since_.has_value(); }

  void hold(PolledPauses pauses, Nanos polled_at);
  [[nodiscard]] bool holds_from(Nanos polled_by) const {
    return !held_.empty() && held_.front().polled_at <= polled_by;
  }

  // A log has counted `count` more pauses, and so holds all that ended by `until`.
  void note_logged(std::uint64_t count, Nanos until);

  // Counts what was polled by `polled_by` and has not been logged.
  void count(ProcessModel& model, Nanos polled_by);
  // The end of the last pause counted here. A log must leave out all up to it.
  [[nodiscard]] std::optional<Nanos> counted_until() const { return counted_until_; }

 private:
  struct Held {
    PolledPauses pauses;
    Nanos polled_at;
  };
  struct Logged {
    std::uint64_t count;  // Not yet matched with a polled one.
    Nanos until;
  };

  static void deduct(Logged& logged, PolledPauses& pauses);

  std::deque<Held> held_;
  std::optional<Nanos> polled_since_, counted_until_;
  std::deque<Logged> logged_;  // The last few, for pauses that are polled after they were logged.
};

}  // namespace gcmeter::hotspot
