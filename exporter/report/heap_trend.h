#pragma once

#include <optional>
#include <vector>

#include "collectors/model/timeline.h"

namespace gcmeter {

// Two low points of the heap after GC.
struct HeapRise {
  HeapEvent from, to;
};

// A rise that is still going on: the low point of each quarter of the time is clearly above that of the one before.
// Looks at all of the time, then at its last half and its last quarter. A heap that has levelled off is no rise, nor is
// a sawtooth that has been as high before.
std::optional<HeapRise> find_heap_rise(std::vector<HeapEvent> collections);

}  // namespace gcmeter
