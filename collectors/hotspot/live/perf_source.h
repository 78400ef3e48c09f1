#pragma once

#include "collectors/hotspot/live/jvm.h"

namespace gcmeter::hotspot {

// The source "perf_counters": spaces, totals, the pause in progress, and the pauses that no log shows.
std::unique_ptr<Source> make_perf_source(std::shared_ptr<Jvm> jvm);

}  // namespace gcmeter::hotspot
