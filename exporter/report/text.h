#pragma once

#include <span>
#include <string>

#include "collectors/model/detail.h"

namespace gcmeter {

// Requires details with their timelines.
std::string text_report(std::span<const ProcessDetail> processes);

}  // namespace gcmeter
