// Works pauses out from successive readings of perf counters, which hold totals and the last pause of each kind.
#pragma once

#include "collectors/base/time.h"
#include "collectors/hotspot/live/perf_counters.h"

namespace gcmeter::hotspot {

// What sun.gc.collector.<index> counts. Nullopt where that is not pauses, as under Shenandoah.
std::optional<PhaseName> polled_phase(const PerfIdentity& jvm, std::size_t index);

// One pause, or several of which only the sum is known.
struct PolledPauses {
  PhaseName name;
  Interval range;  // The pause itself if it is `exact`.
  Nanos total{};
  std::uint64_t count = 1;
  bool exact = true;
  std::string cause;                        // As the JVM spells it; empty if unknown.
  std::optional<std::uint64_t> used_after;  // Of the heap.
};

// All times are since the JVM started.
class PausePoller {
 public:
  // The first poll() gives all pauses since the JVM started if `with_past`, and else none.
  PausePoller(PerfIdentity jvm, bool with_past) : jvm_(std::move(jvm)), skip_next_(!with_past) {}

  // The pauses that have ended since the last call. None began before `previous_poll`, unless it was open then.
  std::vector<PolledPauses> poll(const PerfValues& values, Nanos previous_poll);

  // The pause that is running, from its start.
  [[nodiscard]] std::optional<PolledPauses> open(const PerfValues& values) const;

  // Time in the safepoints since the last call that no counter of pauses explains, with their number.
  std::optional<PolledPauses> unexplained_safepoints(const PerfValues& values);

 private:
  struct Seen {
    std::int64_t ended = 0;
    Nanos time{}, last_exit{};
    std::optional<Nanos> open_since;
  };

  void poll_one(const PerfValues::Pauses& counters, PhaseName name, Nanos previous_poll, Seen& seen,
                std::vector<PolledPauses>& pauses) const;

  PerfIdentity jvm_;
  bool skip_next_;
  std::array<Seen, 3> seen_;
  std::optional<std::int64_t> other_safepoints_;
  Nanos other_safepoint_time_{};
};

}  // namespace gcmeter::hotspot
