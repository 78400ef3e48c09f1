#pragma once

#include <bitset>
#include <vector>

#include "collectors/model/snapshot.h"

namespace gcmeter {

// The part of a snapshot to encode. It points into the snapshot.
struct Selection {
  std::vector<const SeriesSet*> sets;
  std::bitset<std::size(kGroupNames)> groups;

  explicit Selection(const Snapshot& snapshot) {
    for (const SeriesSet& set : snapshot.sets) sets.push_back(&set);
    groups.set();
  }

  // Whether the family has any series here.
  [[nodiscard]] bool has(const MetricSpec& spec) const {
    return groups[static_cast<std::size_t>(spec.group)] &&
           std::ranges::any_of(sets, [&](const SeriesSet* set) { return !set->family(spec.id).empty(); });
  }
};

}  // namespace gcmeter
