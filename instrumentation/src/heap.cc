// The heap at points of a cycle: gathered in a private draft, and published whole.
#include <cstring>
#include <initializer_list>

#include "instrumentation/src/library.h"

using namespace gcmeter::library;

namespace {

HeapDraft* draft_of(gcmeter_heap handle) {
  const Statistic* const heap = find_statistic(handle.id_, Kind::kHeap);
  return heap != nullptr ? &private_state->heaps[heap->definition.record] : nullptr;
}

bool possible(Word capacity, Word used) {
  return plausible_or_unknown(capacity) && plausible_or_unknown(used) && (used == kUnknown || used <= capacity);
}

// Other threads may be widening the marks, so they are only ever touched atomically.
void start_draft(HeapRecord& record) {
  for (HeapRecord::Point& point : record.points) point = {kUnknown, kUnknown, kUnknown};
  record.live = record.garbage = record.reclaimed = kUnknown;
  for (Word* mark : {&record.capacity_high, &record.capacity_low, &record.used_high, &record.used_low}) {
    store(*mark, kUnknown);
  }
}

void widen(Word& high, Word& low, Word value) {
  if (value == kUnknown) return;
  update_word(high, [value](Word old) { return old == kUnknown || value > old ? value : old; });
  update_word(low, [value](Word old) { return value < old ? value : old; });
}

void widen_marks(HeapRecord& record, Word capacity, Word used) {
  widen(record.capacity_high, record.capacity_low, capacity);
  widen(record.used_high, record.used_low, used);
}

// The limits are those of the whole heap, and say nothing of one generation.
Word limit(const Statistic& heap, gcmeter_stat stat) {
  const Header& header = live_segment()->header;
  const bool given = (load_acquire(header.stats_given) >> stat & 1) != 0;
  return given && std::strcmp(heap.definition.group, generation_or_all(nullptr)) == 0 ? load(header.stats[stat])
                                                                                      : kUnknown;
}

void publish(const Statistic& heap, const HeapRecord& draft) {
  publish_record<HeapRecord>(live_segment()->records[heap.definition.record], [&](HeapRecord& record) {
    std::memcpy(&record, &draft, offsetof(HeapRecord, capacity_high));
    record.capacity_high = load(draft.capacity_high);
    record.capacity_low = load(draft.capacity_low);
    record.used_high = load(draft.used_high);
    record.used_low = load(draft.used_low);
    record.soft_max = draft.soft_max;
    record.max = limit(heap, GCMETER_STAT_HEAP_MAX_BYTES);
    record.max_reserve = limit(heap, GCMETER_STAT_HEAP_MAX_RESERVE_BYTES);
    record.end_ns = gcmeter_now_ns();
  });
}

gcmeter_status prepare(Statistic& heap, const Request&) {
  HeapDraft& draft = private_state->heaps[heap.definition.record];
  start_draft(draft.record);
  for (Word& used : draft.latest_used) used = kUnknown;
  return GCMETER_OK;
}

}  // namespace

gcmeter_heap gcmeter_heap_register(const char* generation) {
  return register_as<gcmeter_heap>({.kind = Kind::kHeap,
                                    .group = generation_or_all(generation),
                                    .name = "heap",
                                    .needs_record = true,
                                    .prepare = prepare});
}

void gcmeter_heap_at(gcmeter_heap handle, gcmeter_heap_point point, uint64_t capacity, uint64_t used,
                     uint64_t allocated) {
  const Statistic* const heap = find_statistic(handle.id_, Kind::kHeap);
  if (heap == nullptr) return;
  if (static_cast<unsigned>(point) > GCMETER_AFTER_GC) return gcmeter_count_invalid_();
  if (!possible(capacity, used) || !plausible_or_unknown(allocated)) {
    gcmeter_count_invalid_();
    capacity = used = allocated = kUnknown;  // The point still moves the cycle on.
  }

  HeapDraft& draft = private_state->heaps[heap->definition.record];
  if (draft.last_point == 0 || point < draft.last_point) {
    start_draft(draft.record);
    draft.record.soft_max = limit(*heap, GCMETER_STAT_HEAP_SOFT_MAX_BYTES);
  }
  draft.last_point = point + 1;
  draft.record.points[point] = {capacity, used, allocated};
  widen_marks(draft.record, capacity, used);
  store(draft.latest_used[point], used);
  if (point >= GCMETER_RELOCATE_END) publish(*heap, draft.record);
}

void gcmeter_heap_selected(gcmeter_heap heap, uint64_t live, uint64_t garbage, uint64_t reclaimed) {
  HeapDraft* const draft = draft_of(heap);
  if (draft == nullptr) return;
  if (!plausible_or_unknown(live) || !possible(garbage, reclaimed)) return gcmeter_count_invalid_();
  draft->record.live = live;
  draft->record.garbage = garbage;
  draft->record.reclaimed = reclaimed;
}

void gcmeter_heap_between(gcmeter_heap heap, uint64_t capacity, uint64_t used) {
  HeapDraft* const draft = draft_of(heap);
  if (draft == nullptr) return;
  if (!possible(capacity, used)) return gcmeter_count_invalid_();
  widen_marks(draft->record, capacity, used);
}

uint64_t gcmeter_read_heap_used(gcmeter_heap heap, gcmeter_heap_point point) {
  const HeapDraft* const draft = draft_of(heap);
  return draft != nullptr && static_cast<unsigned>(point) <= GCMETER_AFTER_GC ? load(draft->latest_used[point])
                                                                              : kUnknown;
}
