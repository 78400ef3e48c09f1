#pragma once

#include <vector>

#include "collectors/model/mmu.h"
#include "collectors/model/timeline.h"

namespace gcmeter {

struct ModelOptions {
  Nanos horizon = std::chrono::minutes(2);
  std::vector<MmuObjective> objectives = {{std::chrono::seconds(1), 0.5}, {std::chrono::seconds(10), 0.9}};
  int subphase_depth = 1;
  TimelineLimits timeline;
};

}  // namespace gcmeter
