// The classic form of a histogram, which all formats and the prometheus-cpp adapter share.
#pragma once

#include <array>

#include "collectors/model/snapshot.h"

namespace gcmeter {

inline double classic_bound(const MetricSpec& spec, std::size_t bucket) {
  const int exponent = spec.classic_exponents()[bucket];
  return exponent < 0 ? 1.0 / static_cast<double>(1LL << -exponent) : static_cast<double>(1LL << exponent);
}

// Cumulative counts at each classic bound. The count at +Inf is the sample's.
inline std::array<std::uint64_t, kClassicBounds> classic_counts(const MetricSpec& spec, const Buckets& buckets) {
  std::array<std::uint64_t, kClassicBounds> counts;
  std::uint64_t total = 0;
  std::size_t index = 0;
  for (std::size_t bucket = 0; bucket < kClassicBounds; ++bucket) {
    const std::size_t end_slot = slot_up_to_power(buckets.scale, spec.classic_exponents()[bucket]) + 1;
    const std::size_t end = std::min(buckets.counts.size(), end_slot - std::min(end_slot, buckets.first_slot));
    for (; index < end; ++index) total += buckets.counts[index];
    counts[bucket] = total;
  }
  return counts;
}

// The classic bucket that holds a value in the exported unit; kClassicBounds for +Inf.
inline std::size_t classic_bucket_of(const MetricSpec& spec, double value) {
  std::size_t bucket = 0;
  while (bucket < kClassicBounds && value > classic_bound(spec, bucket)) ++bucket;
  return bucket;
}

}  // namespace gcmeter
