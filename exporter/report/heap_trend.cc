#include "exporter/report/heap_trend.h"

#include <algorithm>
#include <array>

namespace gcmeter {
namespace {

constexpr Nanos kShortestTrend = std::chrono::seconds(10);

std::optional<HeapRise> rise_within(const std::vector<HeapEvent>& collections, Interval span) {
  std::array<const HeapEvent*, 4> lows{};
  std::uint64_t highest_before = 0;
  for (const HeapEvent& collection : collections) {
    if (collection.at < span.begin) {
      highest_before = std::max(highest_before, collection.used_after);
      continue;
    }
    const HeapEvent*& low = lows[std::min<std::size_t>((collection.at - span.begin) / (span.length() / 4), 3)];
    if (low == nullptr || collection.used_after < low->used_after) low = &collection;
  }
  if (std::ranges::count(lows, nullptr) > 0 || lows.back()->used_after <= highest_before) return std::nullopt;

  const auto bytes = [&](std::size_t quarter) { return static_cast<double>(lows[quarter]->used_after); };
  const double rise = bytes(3) - bytes(0);
  if (rise < std::max(0.1 * bytes(0), double{1 << 20})) return std::nullopt;
  for (std::size_t quarter = 1; quarter < lows.size(); ++quarter) {
    if (bytes(quarter) - bytes(quarter - 1) < 0.1 * rise) return std::nullopt;
  }
  return HeapRise{*lows.front(), *lows.back()};
}

}  // namespace

std::optional<HeapRise> find_heap_rise(std::vector<HeapEvent> collections) {
  if (collections.empty()) return std::nullopt;
  std::ranges::sort(collections, {}, &HeapEvent::at);
  const Nanos end = collections.back().at;
  for (const int part : {1, 2, 4}) {
    const Nanos length = (end - collections.front().at) / part;
    if (length < kShortestTrend) break;
    if (auto rise = rise_within(collections, {end - length, end})) return rise;
  }
  return std::nullopt;
}

}  // namespace gcmeter
