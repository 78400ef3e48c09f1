#pragma once

#include <unistd.h>

#include "collectors/collector.h"
#include "collectors/segment/segment_probe.h"

namespace gcmeter {

// For a collector that watches the process that it runs in.
inline CollectorOptions own_process_options() {
  return {.discovery = {
              .probes = {make_segment_probe(Nanos{})}, .pids = {::getpid()}, .descendants = false, .min_age = {}}};
}

}  // namespace gcmeter
