// Figures that GC workers gather privately, and that are merged and published once a phase: their own, and TLABs'.
#include "instrumentation/src/library.h"

using namespace gcmeter::library;

namespace {

void merge(gcmeter_tlab_share& total, const gcmeter_tlab_share& share) {
  total.threads += share.threads;
  total.refills += share.refills;
  total.max_refills = share.max_refills > total.max_refills ? share.max_refills : total.max_refills;
  total.allocated_bytes += share.allocated_bytes;
  total.gc_waste_bytes += share.gc_waste_bytes;
  total.refill_waste_bytes += share.refill_waste_bytes;
  total.slow_allocations += share.slow_allocations;
}

void merge(WorkersRecord::Spread& spread, bool first, bool given, Word value) {
  spread.given |= static_cast<Word>(given);
  spread.total += value;
  spread.last_sum = first ? value : spread.last_sum + value;
  spread.last_min = first || value < spread.last_min ? value : spread.last_min;
  spread.last_max = first || value > spread.last_max ? value : spread.last_max;
}

void merge(WorkersRecord& record, const gcmeter_worker& worker) {
  const bool first = record.active++ == 0;
  merge(record.time_ns, first, worker.gave_time_, worker.time_ns_);
  merge(record.cards, first, worker.gave_cards_, worker.cards_);
  record.survivors_given |= static_cast<Word>(worker.gave_survivors_);
  for (std::size_t age = 0; age < GCMETER_AGES; ++age) {
    record.survived_bytes[age] += worker.survived_bytes_[age];
    record.survived_total += worker.survived_bytes_[age];
  }
}

// Untouched pages cost nothing, so a worker's state is made on its first use without allocating then.
gcmeter_status prepare(Statistic& statistic, const Request& request) {
  auto* const workers = static_cast<gcmeter_worker*>(map_private(request.workers * sizeof(gcmeter_worker)));
  private_state->worker_sets[statistic.definition.record] = {workers, request.workers};
  return workers != nullptr ? GCMETER_OK : GCMETER_NO_RESOURCES;
}

const PrivateState::WorkerSet* set_of(gcmeter_workers handle) {
  const Statistic* const statistic = find_statistic(handle.id_, Kind::kWorkers);
  return statistic != nullptr ? &private_state->worker_sets[statistic->definition.record] : nullptr;
}

}  // namespace

void gcmeter_tlab_add_thread(gcmeter_tlab_share* share, uint64_t refills, uint64_t allocated_bytes,
                             uint64_t gc_waste_bytes, uint64_t refill_waste_bytes, uint64_t slow_allocations) {
  if (share == nullptr ||
      (refills | allocated_bytes | gc_waste_bytes | refill_waste_bytes | slow_allocations) >= GCMETER_VALUE_LIMIT_) {
    return gcmeter_count_invalid_();
  }
  merge(*share, {refills > 0 ? 1U : 0U, refills, refills, allocated_bytes, gc_waste_bytes, refill_waste_bytes,
                 slow_allocations});
}

void gcmeter_tlab_publish(gcmeter_tlab_share* shares, size_t count) {
  if (shares == nullptr) return gcmeter_count_invalid_();
  gcmeter_tlab_share cycle{};
  for (std::size_t i = 0; i < count; ++i) {
    merge(cycle, shares[i]);
    shares[i] = {};
  }
  if (Segment* const segment = live_segment()) {
    publish_record<TlabRecord>(segment->tlabs, [&](TlabRecord& record) {
      record.last = cycle;
      merge(record.total, cycle);
    });
  }
}

gcmeter_workers gcmeter_workers_register(const char* phase, uint32_t count) {
  if (count == 0 || count > GCMETER_MAX_WORKERS) return failed<gcmeter_workers>(GCMETER_INVALID_ARGUMENT);
  const auto workers = register_as<gcmeter_workers>({.kind = Kind::kWorkers,
                                                     .group = "workers",
                                                     .name = phase,
                                                     .needs_record = true,
                                                     .prepare = prepare,
                                                     .workers = count});
  const PrivateState::WorkerSet* const set = set_of(workers);
  return set != nullptr && set->count != count ? failed<gcmeter_workers>(GCMETER_KIND_MISMATCH) : workers;
}

gcmeter_worker* gcmeter_worker_get(gcmeter_workers workers, uint32_t index) {
  const PrivateState::WorkerSet* const set = set_of(workers);
  if (set == nullptr) return nullptr;
  if (index >= set->count) {
    gcmeter_count_invalid_();
    return nullptr;
  }
  set->workers[index].active_ = true;
  return &set->workers[index];
}

void gcmeter_workers_flush(gcmeter_workers workers) {
  const PrivateState::WorkerSet* const set = set_of(workers);
  if (set == nullptr) return;
  publish_record<WorkersRecord>(
      live_segment()->records[set - private_state->worker_sets], [set](WorkersRecord& record) {
        record.active = 0;
        for (Word& bytes : record.survived_bytes) bytes = 0;
        for (std::uint32_t index = 0; index < set->count; ++index) {
          gcmeter_worker& worker = set->workers[index];
          // A pointer that was kept from an earlier phase is as good as a new one.
          if (!worker.active_ && !worker.gave_time_ && !worker.gave_cards_ && !worker.gave_survivors_) continue;
          merge(record, worker);
          worker = {};
        }
      });
}
