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

  // A log counted a pause in what was read from it by `read_at`.
  void note_logged_pause(Nanos read_at);

  // Counts what was polled by `polled_by` and has not been logged.
  void count(ProcessModel& model, Nanos polled_by);
  // The end of the last pause counted here. A log must leave out all up to it.
  [[nodiscard]] std::optional<Nanos> counted_until() const { return counted_until_; }

 private:
  struct Held {
    PolledPauses pauses;
    Nanos polled_at;
  };

  [[nodiscard]] bool logged(const PolledPauses& pauses) const;

  std::deque<Held> held_;
  std::optional<Nanos> polled_since_, counted_until_;
  Nanos logged_at_ = -kTimeLimit;
};

}  // namespace gcmeter::hotspot
