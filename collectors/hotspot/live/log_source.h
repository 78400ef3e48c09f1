#pragma once

#include "collectors/hotspot/live/jvm.h"
#include "collectors/hotspot/live/log_reader.h"

namespace gcmeter::hotspot {

// The source "gc_log". It owns every statistic that its log has, except those that perf counters keep fresher.
std::unique_ptr<Source> make_log_source(std::shared_ptr<Jvm> jvm, LogReader::Finder find);

}  // namespace gcmeter::hotspot
