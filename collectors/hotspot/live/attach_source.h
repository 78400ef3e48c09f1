#pragma once

#include "collectors/hotspot/live/hotspot.h"
#include "collectors/hotspot/live/jvm.h"

namespace gcmeter::hotspot {

// The source "attach". It measures nothing itself: it keeps in place the log and the recording that others read.
std::unique_ptr<Source> make_attach_source(std::shared_ptr<Jvm> jvm, const HotspotOptions& options);

}  // namespace gcmeter::hotspot
