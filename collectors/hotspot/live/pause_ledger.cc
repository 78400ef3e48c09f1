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

bool PauseLedger::logged(const PolledPauses& pauses) const {
  constexpr Nanos kClockError = std::chrono::milliseconds(50);
  return logged_at_ >= pauses.range.begin - kClockError;
}

void PauseLedger::hold(PolledPauses pauses, Nanos polled_at) {
  if (!logged(pauses)) held_.push_back({std::move(pauses), polled_at});
}

void PauseLedger::note_logged_pause(Nanos read_at) {
  logged_at_ = read_at;
  std::erase_if(held_, [this](const Held& held) { return logged(held.pauses); });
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
