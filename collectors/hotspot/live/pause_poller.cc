#include "collectors/hotspot/live/pause_poller.h"

#include <algorithm>
#include <utility>

#include "collectors/hotspot/live/perf_gauges.h"

namespace gcmeter::hotspot {

std::optional<PhaseName> polled_phase(const PerfIdentity& jvm, std::size_t index) {
  constexpr PhaseName kOfOldCycle{kUnnamedPause, Generation::kOld};
  switch (jvm.collector) {
    case Collector::kCms:
      if (index == 1 && jvm.release <= 8) return kOfOldCycle;  // Initial marks, remarks and full collections alike.
      [[fallthrough]];
    case Collector::kSerial:
    case Collector::kParallel:
    case Collector::kG1:
      return std::array{kYoungPause, kFullPause, kOfOldCycle}.at(index);
    case Collector::kZgc:
      return PhaseName{kUnnamedPause, Generation::kAll};
    case Collector::kZgcGenerational:
      return index == 0 ? PhaseName{kUnnamedPause, Generation::kYoung} : kOfOldCycle;
    default:
      return std::nullopt;
  }
}

std::vector<PolledPauses> PausePoller::poll(const PerfValues& values, Nanos previous_poll) {
  std::vector<PolledPauses> pauses;
  for (std::size_t i = 0; i < seen_.size(); ++i) {
    if (const auto name = polled_phase(jvm_, i)) poll_one(values.collectors[i], *name, previous_poll, seen_[i], pauses);
  }
  if (std::exchange(skip_next_, false) || pauses.empty()) return {};
  std::ranges::stable_sort(pauses, {}, [](const PolledPauses& some) { return some.range.end; });
  PolledPauses& last = pauses.back();
  // The cause moves to last_cause only when the whole operation has ended, which may take in a second pause.
  const bool another_is_open = open(values).has_value();
  const std::string& cause = values.cause == "No GC" || another_is_open ? values.last_cause : values.cause;
  const bool of_cycle = cause.starts_with("CMS") || cause == "No GC";
  if (jvm_.collector == Collector::kCms && jvm_.release <= 8 && last.name.phase == kUnnamedPause && !of_cycle)
    last.name = kFullPause;
  if (last.name.phase == kUnnamedPause) return pauses;
  last.cause = cause;
  if (!another_is_open && previous_poll > Nanos{}) last.used_after = used_after_collection(jvm_, values);
  return pauses;
}

void PausePoller::poll_one(const PerfValues::Pauses& counters, PhaseName name, Nanos previous_poll, Seen& seen,
                           std::vector<PolledPauses>& pauses) const {
  if (!counters.started || !counters.time || !counters.last_entry || !counters.last_exit) return;
  const Nanos entry(*counters.last_entry), exit(*counters.last_exit);
  const bool is_open = entry > exit;
  std::int64_t count = *counters.started - is_open - seen.ended;
  Nanos total = Nanos(*counters.time) - seen.time;
  // The JVM counts a pause, stamps its entry, stamps its exit, and adds its time, in that order.
  const bool settled = count > 0 && exit > seen.last_exit && total > Nanos{} && (is_open || total >= exit - entry);
  if (!settled) {
    if (is_open && !seen.open_since) seen.open_since = entry;
    return;
  }
  const std::optional<Nanos> first_entry = seen.open_since;
  Interval range{first_entry.value_or(std::max(seen.last_exit, previous_poll)), exit};
  seen = {seen.ended + count, seen.time + total, exit, is_open ? std::optional(entry) : std::nullopt};

  std::optional<PolledPauses> last;
  if (count > 1 && !is_open) {
    last = {.name = name, .range = {entry, exit}, .total = exit - entry};
    --count;
    total -= last->total;
    range.end = entry;
  }
  const bool exact = count == 1 && (!last || first_entry);
  if (exact && last) range.end = range.begin + total;
  if (exact || range.length() < total) range.begin = range.end - total;
  pauses.push_back({name, range, total, static_cast<std::uint64_t>(count), exact});
  if (last) pauses.push_back(*last);
}

std::optional<PolledPauses> PausePoller::open(const PerfValues& values) const {
  for (std::size_t i = 0; i < seen_.size(); ++i) {
    const PerfValues::Pauses& counters = values.collectors[i];
    const auto name = polled_phase(jvm_, i);
    if (!name || !counters.last_entry || !counters.last_exit || counters.last_entry <= counters.last_exit) continue;
    return PolledPauses{.name = *name, .range = {Nanos(*counters.last_entry)}, .cause = values.cause};
  }
  return std::nullopt;
}

std::optional<PolledPauses> PausePoller::unexplained_safepoints(const PerfValues& values) {
  if (!values.safepoints || !values.safepoint_time || open(values)) return std::nullopt;
  std::int64_t count = *values.safepoints;
  Nanos time = Nanos(*values.safepoint_time) - Nanos(values.safepoint_sync_time.value_or(0));
  for (const Seen& seen : seen_) {
    count -= seen.ended;
    time -= seen.time;
  }
  // A safepoint is counted when it starts and timed when it ends.
  if (other_safepoints_ && time <= other_safepoint_time_) return std::nullopt;
  const std::optional<std::int64_t> count_before = std::exchange(other_safepoints_, count);
  const Nanos total = time - std::exchange(other_safepoint_time_, time);
  if (!count_before) return std::nullopt;
  return PolledPauses{.total = total,
                      .count = static_cast<std::uint64_t>(std::max<std::int64_t>(count - *count_before, 0))};
}

}  // namespace gcmeter::hotspot
