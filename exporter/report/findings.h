#pragma once

#include <string>
#include <vector>

#include "collectors/model/detail.h"

namespace gcmeter {

// Something that stands out in a process's figures. docs/status-page.md gives the threshold of each.
struct Finding {
  std::string_view id;
  std::string headline;  // A sentence without its full stop.
  std::string evidence;  // The figures behind it, in whole sentences.
};

inline constexpr std::size_t kMaxFindings = 5;

// The most telling first. What is not measured gives no finding. Requires a detail with its timeline.
std::vector<Finding> find_findings(const ProcessDetail& detail);

}  // namespace gcmeter
