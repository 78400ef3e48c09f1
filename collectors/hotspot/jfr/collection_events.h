// The events that CollectionGatherer reads, and the JVM's names for its collections.
#pragma once

#include <algorithm>

#include "collectors/hotspot/jfr/collections.h"

namespace gcmeter::hotspot::jfr {

// In the order of kCollectionSpecs.
enum CollectionGatherer::Spec : std::size_t {
  kCollection,
  kPause,
  kPausePart,
  kConcurrent,
  kG1Collection,
  kZOldCollection,
  kHeapSummary,
  kMetaspaceSummary,
  kAges,
  kEvacuationFailed,
  kPromotionFailed,
  kReferences,
  kCpuTime,
  kSafepointBegin,
  kSafepointSynchronized,
  kSafepointEnd,
  kOperation,
  kStall,
  kConfiguration,
  kHeapConfiguration,
  kJvm,
  kSetting,
};

inline constexpr EventSpec kCollectionSpecs[] = {
    {"jdk.GarbageCollection", {"gcId", "name", "cause"}},
    {"jdk.GCPhasePause", {"gcId", "name"}},
    {"jdk.GCPhasePauseLevel1", {"gcId", "name"}},
    {"jdk.GCPhaseConcurrent", {"gcId", "name"}},
    {"jdk.G1GarbageCollection", {"gcId", "type"}},
    {"jdk.ZOldGarbageCollection", {"gcId"}},
    {"jdk.GCHeapSummary", {"gcId", "when", "heapUsed", "heapSpace.committedSize"}},
    {"jdk.MetaspaceSummary", {"gcId", "when", "metaspace.used", "metaspace.committed", "metaspace.reserved"}},
    {"jdk.TenuringDistribution", {"gcId", "age", "size"}},
    {"jdk.EvacuationFailed", {"gcId"}},
    {"jdk.PromotionFailed", {"gcId"}},
    {"jdk.GCReferenceStatistics", {"type", "count"}},
    {"jdk.GCCPUTime", {"userTime", "systemTime"}},
    {"jdk.SafepointBegin", {"safepointId"}},
    {"jdk.SafepointStateSynchronization", {"safepointId"}},
    {"jdk.SafepointEnd", {"safepointId"}},
    {"jdk.ExecuteVMOperation", {"safepointId", "safepoint", "operation"}},
    {"jdk.ZAllocationStall"},
    {"jdk.GCConfiguration", {"youngCollector", "oldCollector"}},
    {"jdk.GCHeapConfiguration", {"minSize", "maxSize"}},
    {"jdk.JVMInformation", {"jvmVersion"}},
    {"jdk.ActiveSetting", {"id", "name", "value"}},
};
static_assert(std::size(kCollectionSpecs) == CollectionGatherer::kSetting + 1);

struct CollectionName {
  std::string_view name;
  Collector collector;  // Unknown where several use the name.
  Generation generation;
  std::string_view cycle;  // The phase of the whole, unless that is one pause.
};

inline constexpr CollectionName kCollectionNames[] = {
    {"DefNew", Collector::kSerial, Generation::kYoung},
    {"SerialOld", Collector::kUnknown, Generation::kAll},
    {"ParallelScavenge", Collector::kParallel, Generation::kYoung},
    {"ParallelOld", Collector::kParallel, Generation::kAll},
    {"PSMarkSweep", Collector::kParallel, Generation::kAll},
    {"ParNew", Collector::kCms, Generation::kYoung},
    {"ConcurrentMarkSweep", Collector::kCms, Generation::kOld, "Concurrent Cycle"},
    {"G1New", Collector::kG1, Generation::kYoung},
    {"G1Old", Collector::kG1, Generation::kOld, "Concurrent Cycle"},
    {"G1Full", Collector::kG1, Generation::kAll},
    {"Z", Collector::kZgc, Generation::kAll, "Collection"},
    {"ZGC Minor", Collector::kZgcGenerational, Generation::kYoung, "Minor Collection"},
    {"ZGC Major", Collector::kZgcGenerational, Generation::kOld, "Major Collection"},
    {"Shenandoah", Collector::kShenandoah, Generation::kAll, "Concurrent Cycle"},
    {"Shenandoah Young", Collector::kShenandoahGenerational, Generation::kYoung, "Concurrent Cycle"},
    {"Shenandoah Old", Collector::kShenandoahGenerational, Generation::kOld, "Concurrent Cycle"},
};

inline const CollectionName& collection_named(std::string_view name) {
  static constexpr CollectionName kUnknown{"", Collector::kUnknown, Generation::kAll};
  const auto* const row = std::ranges::find(kCollectionNames, name, &CollectionName::name);
  return row == std::end(kCollectionNames) ? kUnknown : *row;
}

}  // namespace gcmeter::hotspot::jfr
