#pragma once

#include <string>

#include "collectors/collector.h"

namespace gcmeter {

// What `report --format=json` prints and the status page reads. exporter/page/assets/types.d.ts defines it.
std::string json_report(const Inspection& inspection);

}  // namespace gcmeter
