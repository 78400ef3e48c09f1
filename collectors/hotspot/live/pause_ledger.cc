#include "collectors/hotspot/live/pause_ledger.h"

namespace gcmeter::hotspot {
namespace {

void record(const PolledPauses& pauses, ProcessModel& model) {
  const std::string_view generation = name_of(pauses.name.generation);
  const Phase phase = model.phase(PhaseKind::kPause, pauses.name.phase, generation);
  const std::string cause = cause_label(pauses.cause);
  if (pauses.exact) {
    model.record(phase, {.when = pauses.range, .cause = cause == kUnknownCause ? std::string_view() : cause});
  } else {
    phase.series->distribution().observe_sum(pauses.count, pauses.total.count(), pauses.range.end);
    model.blocking().estimate(Basis::kPauses, pauses.range, pauses.total, pauses.count);
  }
  if (pauses.name.phase != kUnnamedPause) {
    model.series(Metric::kCollections, {generation, cause}).add(static_cast<double>(pauses.count));
  }
  if (pauses.used_after) {
    HeapTable heap;
    heap.at(HeapPoint::kAfterGc, HeapStat::kUsed) = pauses.used_after;
    model.publish_heap(ProcessModel::kWholeHeap, heap, pauses.range.end);
  }
}

}  // namespace

// What ended by then needs no match, as the two do not count nested pauses alike. Beyond that only numbers can tell:
// the log may have stopped in the middle of a pause, or of several that were polled together.
void PauseLedger::deduct(Logged& logged, PolledPauses& pauses) {
  if (logged.until < pauses.range.begin || pauses.count == 0) return;
  const std::uint64_t matched = std::min(logged.count, pauses.count);
  logged.count -= matched;
  pauses.total -= pauses.total / static_cast<std::int64_t>(pauses.count) * static_cast<std::int64_t>(matched);
  pauses.count = logged.until >= pauses.range.end ? 0 : pauses.count - matched;
}

void PauseLedger::hold(PolledPauses pauses, Nanos polled_at) {
  for (Logged& logged : logged_) deduct(logged, pauses);
  if (pauses.count > 0) held_.push_back({std::move(pauses), polled_at});
}

void PauseLedger::note_logged(std::uint64_t count, Nanos until) {
  constexpr std::size_t kRemembered = 16;
  logged_.push_back({count, until});
  if (logged_.size() > kRemembered) logged_.pop_front();
  for (Held& held : held_) deduct(logged_.back(), held.pauses);
  std::erase_if(held_, [](const Held& held) { return held.pauses.count == 0; });
}

void PauseLedger::count(ProcessModel& model, Nanos polled_by) {
  if (polled_since_) model.blocking().cover(Basis::kPauses, *polled_since_);
  for (; holds_from(polled_by); held_.pop_front()) {
    const PolledPauses& pauses = held_.front().pauses;
    record(pauses, model);
    counted_until_ = std::max(counted_until_.value_or(pauses.range.end), pauses.range.end);
  }
}

}  // namespace gcmeter::hotspot
