#include "collectors/hotspot/live/perf_gauges.h"

#include <algorithm>

#include "collectors/hotspot/live/pause_poller.h"

namespace gcmeter::hotspot {
namespace {

using Value = PerfValues::Value;
using Space = PerfValues::Space;

// Of those that are there.
Value sum(Value a, Value b) { return a && b ? *a + *b : a ? a : b; }

// G1 adds a few bytes to each capacity so that none is zero. All real ones are whole kibibytes.
Value unpadded(Value capacity) { return capacity ? Value(*capacity / 1024 * 1024) : std::nullopt; }

Value words_as_bytes(Value words) { return words ? Value(std::min(*words, INT64_MAX / 8) * 8) : std::nullopt; }

bool has_eden(const PerfValues& values) { return values.generations[0].spaces[2].used.has_value(); }

void publish_space(std::string_view name, Generation generation, const Space& space, ProcessModel& model) {
  model.series(Metric::kSpaceUsed, {name, name_of(generation)}).set(space.used);
  model.series(Metric::kSpaceCapacity, {name, name_of(generation)}).set(unpadded(space.capacity));
  model.series(Metric::kSpaceMax, {name, name_of(generation)}).set(unpadded(space.max));
}

void publish_spaces(const PerfIdentity& jvm, const PerfValues& values, ProcessModel& model) {
  const auto& [young, old] = values.generations;
  Value limit = old.max;
  if (has_eden(values)) {
    Space eden = young.spaces[0];
    const Space &from = young.spaces[1], &to = young.spaces[2];
    Space survivor{sum(from.used, to.used), sum(from.capacity, to.capacity), sum(from.max, to.max)};
    if (jvm.collector == Collector::kG1) {
      eden.max = survivor.max = std::nullopt;  // Regions go wherever they are needed.
    } else {
      limit = sum(young.max, old.max);
      if (!values.sampled_at) eden.used = std::nullopt;  // It would stay at zero.
    }
    publish_space("eden", Generation::kYoung, eden, model);
    publish_space("survivor", Generation::kYoung, survivor, model);
    publish_space("old", Generation::kOld, old.spaces[0], model);
  } else if (jvm.collector == Collector::kZgcGenerational) {
    publish_space("heap", Generation::kYoung, young.spaces[0], model);
    publish_space("heap", Generation::kOld, old.spaces[0], model);
  } else {
    publish_space("heap", Generation::kAll, old.spaces[0], model);
  }
  if (limit) model.series(Metric::kHeapLimit, {"max"}).set(unpadded(limit));
  model.series(Metric::kMetaspace, {"used"}).set(values.metaspace.used);
  model.series(Metric::kMetaspace, {"committed"}).set(values.metaspace.capacity);
  model.series(Metric::kMetaspace, {"reserved"}).set(values.metaspace.max);
}

void publish_ages(const PerfValues& values, ProcessModel& model) {
  if (values.tenuring_threshold) model.series(Metric::kTenuringThreshold).set(values.tenuring_threshold);
  for (std::size_t age = 1; age < values.bytes_by_age.size(); ++age) {
    const Value& bytes = values.bytes_by_age[age];
    if (bytes) model.series(Metric::kSurvivorBytes, {std::to_string(age)}).set(bytes);
  }
}

void publish_tlabs(const PerfValues& values, ProcessModel& model) {
  if (values.tlab_refills.value_or(0) == 0) return;  // No collection yet, or no buffers.
  model.series(Metric::kTlabThreads).set(values.tlab_threads);
  model.series(Metric::kTlabLastRefills).set(values.tlab_refills);
  model.series(Metric::kTlabMaxRefills).set(values.tlab_max_refills);
  model.series(Metric::kTlabLastSlow).set(values.tlab_slow_allocations);
  model.series(Metric::kTlabLastAllocated).set(words_as_bytes(values.tlab_words));
  model.series(Metric::kTlabLastWaste, {"gc"}).set(words_as_bytes(values.tlab_gc_waste_words));
  model.series(Metric::kTlabLastWaste, {"refill"})
      .set(words_as_bytes(
          sum(values.tlab_refill_waste_words, sum(values.tlab_slow_waste_words, values.tlab_fast_waste_words))));
}

void publish_totals(const PerfIdentity& jvm, const PerfValues& values, ProcessModel& model) {
  for (std::size_t i = 0; i < values.collectors.size(); ++i) {
    const PerfValues::Pauses& pauses = values.collectors[i];
    const std::optional<PhaseName> name = polled_phase(jvm, i);
    if (!name || !pauses.started || !pauses.time) continue;
    model.series(Metric::kJvmPauses, {name->phase, name_of(name->generation)})
        .raise_to(static_cast<double>(*pauses.started - (pauses.last_entry > pauses.last_exit)));
    model.series(Metric::kJvmPauseTime, {name->phase, name_of(name->generation)}).raise_to(Nanos(*pauses.time));
  }
  if (!values.safepoints || !values.safepoint_time || !values.safepoint_sync_time) return;
  constexpr int kFirstReleaseApart = 13;  // Before it, the time in safepoints includes the time to reach them.
  const Nanos reach(*values.safepoint_sync_time), time(*values.safepoint_time);
  model.series(Metric::kSafepoints).raise_to(static_cast<double>(*values.safepoints));
  model.series(Metric::kSafepointTime, {"reach"}).raise_to(reach);
  model.series(Metric::kSafepointTime, {"work"}).raise_to(jvm.release < kFirstReleaseApart ? time - reach : time);
}

}  // namespace

void publish_perf_values(const PerfIdentity& jvm, const PerfValues& values, ProcessModel& model) {
  publish_spaces(jvm, values, model);
  publish_ages(values, model);
  publish_tlabs(values, model);
  publish_totals(jvm, values, model);
}

std::optional<std::uint64_t> used_after_collection(const PerfIdentity& jvm, const PerfValues& values) {
  if (!has_eden(values) || !polled_phase(jvm, 0)) return std::nullopt;
  const auto& [young, old] = values.generations;
  return sum(old.spaces[0].used, sum(young.spaces[1].used, young.spaces[2].used));
}

}  // namespace gcmeter::hotspot
