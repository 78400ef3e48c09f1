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

  // Room for the longest that an encoding could be, given that of each sample, so that it never has to grow.
  template <typename MostBytes>
  [[nodiscard]] std::size_t room(MostBytes most_bytes) const {
    std::size_t bytes = 0;
    for (const MetricSpec& spec : kCatalogue) bytes += spec.help.size() + 3 * spec.name.size() + 64;  // Its metadata.
    for (const SeriesSet* set : sets) {
      for (const Sample& sample : set->samples) bytes += most_bytes(spec_of(sample.key->metric), sample);
    }
    return bytes;
  }

  // Whether the family has any series here.
  [[nodiscard]] bool has(const MetricSpec& spec) const {
    return groups[static_cast<std::size_t>(spec.group)] &&
           std::ranges::any_of(sets, [&](const SeriesSet* set) { return !set->family(spec.id).empty(); });
  }
};

}  // namespace gcmeter
