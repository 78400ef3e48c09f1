// The label values of HotSpot, so that perf counters, logs and flight recordings feed the very same series.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

namespace gcmeter::hotspot {

inline constexpr std::string_view kRuntime = "hotspot";

enum class Collector {
  kUnknown,
  kSerial,
  kParallel,
  kCms,
  kG1,
  kZgc,
  kZgcGenerational,
  kShenandoah,
  kShenandoahGenerational,
  kEpsilon,
};
inline constexpr std::array<std::string_view, 10> kCollectorNames = {
    "",       "serial", "parallel", "cms", "g1", "zgc", "zgc_generational", "shenandoah", "shenandoah_generational",
    "epsilon"};

constexpr std::string_view name_of(Collector collector) { return kCollectorNames[static_cast<std::size_t>(collector)]; }
constexpr bool is_zgc(Collector collector) {
  return collector == Collector::kZgc || collector == Collector::kZgcGenerational;
}
constexpr bool is_shenandoah(Collector collector) {
  return collector == Collector::kShenandoah || collector == Collector::kShenandoahGenerational;
}

// A young, mixed or minor collection is young; a concurrent cycle of G1 or CMS, or a major one of ZGC, is old; a full
// collection, and any of a collector without generations, is all.
enum class Generation { kYoung, kOld, kAll };
inline constexpr std::array<std::string_view, 3> kGenerationNames = {"young", "old", "all"};

constexpr std::string_view name_of(Generation generation) {
  return kGenerationNames[static_cast<std::size_t>(generation)];
}

struct PhaseName {
  std::string_view phase;
  Generation generation;
};

inline constexpr PhaseName kYoungPause{"young", Generation::kYoung};
inline constexpr PhaseName kMixedPause{"mixed", Generation::kYoung};
inline constexpr PhaseName kFullPause{"full", Generation::kAll};
inline constexpr PhaseName kInitialMarkPause{"initial_mark", Generation::kOld};
inline constexpr PhaseName kRemarkPause{"remark", Generation::kOld};
inline constexpr PhaseName kCleanupPause{"cleanup", Generation::kOld};
// The phase of a pause that a source sees and cannot name, as perf counters do G1's remark and all of ZGC's.
inline constexpr std::string_view kUnnamedPause = "unnamed";

inline constexpr std::string_view kAllocationStall = "allocation_stall";

// The pauses that every JVM with this collector can have, which exist at zero from the start.
std::span<const PhaseName> usual_pauses(Collector collector);

// "System.gc()" gives "system_gc". Nothing, "No GC" and "unknown GCCause" give kUnknownCause.
std::string cause_label(std::string_view cause);
inline constexpr std::string_view kUnknownCause = "unknown";

// ZGC's pages that end in _gc, like gclab and shared_gc, were asked for in order to move objects.
enum class RequestType {
  kTlab,
  kShared,
  kGclab,
  kSharedGc,
  kPageSmall,
  kPageMedium,
  kPageLarge,
  kPageSmallGc,
  kPageMediumGc,
  kPageLargeGc,
};
inline constexpr std::array<std::string_view, 10> kRequestTypeNames = {
    "tlab",        "shared",     "gclab",         "shared_gc",      "page_small",
    "page_medium", "page_large", "page_small_gc", "page_medium_gc", "page_large_gc"};

}  // namespace gcmeter::hotspot
