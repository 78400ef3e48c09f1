#pragma once

#include <string>

#include "collectors/collector.h"

namespace gcmeter {

// What `report --format=json` prints and the status page reads.
std::string json_report(const Inspection& inspection);

}  // namespace gcmeter
