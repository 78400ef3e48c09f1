#pragma once

#include "collectors/hotspot/live/jvm.h"

namespace gcmeter::hotspot {

// The source "flight_recorder": allocation requests, once the JVM runs a recording of ours. One that it has run
// `from_launch` is read from its start.
std::unique_ptr<Source> make_recording_source(std::shared_ptr<Jvm> jvm, bool from_launch);

}  // namespace gcmeter::hotspot
