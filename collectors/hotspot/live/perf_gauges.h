#pragma once

#include "collectors/hotspot/live/perf_counters.h"
#include "collectors/model/process_model.h"

namespace gcmeter::hotspot {

// Gives the model all that perf counters hold but single pauses, leaving out the counters that are known to lie.
void publish_perf_values(const PerfIdentity& jvm, const PerfValues& values, ProcessModel& model);

// What a collection that has just ended left outside eden. Nullopt for a collector that runs beside the application.
std::optional<std::uint64_t> used_after_collection(const PerfIdentity& jvm, const PerfValues& values);

}  // namespace gcmeter::hotspot
