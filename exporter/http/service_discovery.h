#pragma once

#include <string>

#include "collectors/model/snapshot.h"

namespace gcmeter {

// The reply to Prometheus's HTTP service discovery: one target at `host` for each process, and one for the exporter.
std::string list_targets(const Snapshot& snapshot, std::string_view host, std::string_view telemetry_path);

}  // namespace gcmeter
