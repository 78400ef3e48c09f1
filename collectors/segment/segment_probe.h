#pragma once

#include "collectors/source.h"

namespace gcmeter {

// Recognises a process by the segment that libgcmeter makes. Labels cannot change later, so a new segment gets `grace`
// to be named by gcmeter_init().
std::shared_ptr<Probe> make_segment_probe(Nanos grace = std::chrono::milliseconds(250));

}  // namespace gcmeter
