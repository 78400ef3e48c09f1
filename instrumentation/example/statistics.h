// Everything that the example collector tells gcmeter about. Making a handle registers it, so these can be plain
// statics.
#pragma once

#include <gcmeter/gcmeter.hpp>

namespace example {

inline constexpr unsigned kWorkers = 2;

inline const gcmeter::AllocType tlab_requests(GCMETER_ALLOC_TLAB), shared_requests(GCMETER_ALLOC_SHARED);
inline const gcmeter::AllocType gclab_requests(GCMETER_ALLOC_GCLAB), shared_gc_requests(GCMETER_ALLOC_SHARED_GC);

inline const gcmeter::GcPhase cycle(GCMETER_PHASE_CYCLE, "semispace");
inline const gcmeter::Cause allocation_failure(cycle, "allocation_failure"), shutdown(cycle, "shutdown");
inline const gcmeter::GcPhase pause(GCMETER_PHASE_PAUSE, "copy");
inline const gcmeter::GcPhase stop_threads(pause, "stop_threads"), evacuate(pause, "evacuate");
inline const gcmeter::GcPhase allocation_stall(GCMETER_PHASE_CRITICAL, "allocation_stall");

inline const gcmeter::Heap heap_statistics;
inline const gcmeter::Space from_space("from_space");
inline const gcmeter::Workers workers("evacuate", kWorkers);
inline const gcmeter::Counter copy_races("evacuate", "copy_races", GCMETER_UNIT_OPERATIONS, GCMETER_SAMPLED);

}  // namespace example
