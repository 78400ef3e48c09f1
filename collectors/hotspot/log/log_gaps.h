#pragma once

#include <vector>

#include "collectors/hotspot/log/log_parser.h"

namespace gcmeter::hotspot {

// What a log has not given to `model`, each with the flag that would.
std::vector<Gap> log_gaps(const LogFacts& facts, const ProcessModel& model);

}  // namespace gcmeter::hotspot
