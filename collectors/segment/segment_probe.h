#pragma once

#include "collectors/source.h"

namespace gcmeter {

// Recognises a process by the segment that libgcmeter makes.
std::shared_ptr<Probe> make_segment_probe();

}  // namespace gcmeter
