// Running HotSpot JVMs, watched from outside.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "collectors/source.h"

namespace gcmeter {

struct HotspotOptions {
  std::vector<std::string> log_globs;      // --jvm.log
  bool attach = false;                     // --jvm.attach
  bool allocations = false;                // --jvm.allocations
  Nanos lease = std::chrono::minutes(10);  // How long a recording may outlive gcmeter.
  std::string launch_directory;            // Of a JavaLaunch, whose JVM records from its start and needs no attaching.
};

// The two halves share what they know, so that no log is served both with its JVM and by itself.
struct HotspotWatchers {
  std::unique_ptr<Probe> probe;
  StandaloneLister list_logs;  // Logs that match `log_globs` and that no watched JVM writes.
};

HotspotWatchers make_hotspot_watchers(HotspotOptions options);

}  // namespace gcmeter
