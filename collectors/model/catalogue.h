#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace gcmeter {

enum class Metric : std::uint16_t {
#define GCMETER_METRIC(id, ...) id,
#include "collectors/model/catalogue.inc"
#undef GCMETER_METRIC
};

// Histograms differ only in their classic bounds.
enum class MetricType {
  kCounter,
  kGauge,
  kInfo,
  kSummary,
  kPauseHistogram,
  kCycleHistogram,
  kLatencyHistogram,
  kWideTimeHistogram,
  kSizeHistogram,
  kCountHistogram,
};

// Metrics in kSeconds are held in nanoseconds until they are encoded.
enum class Unit { kNone, kSeconds, kBytes, kRatio };
inline constexpr std::string_view kUnitNames[] = {"", "seconds", "bytes", "ratio"};

// What `collect[]` selects.
enum class Group {
  kProcess,
  kAllocation,
  kPhases,
  kMmu,
  kHeap,
  kTlab,
  kWorkers,
  kInternals,
  kCustom,
  kLoad,
  kExporter
};
inline constexpr std::string_view kGroupNames[] = {"process", "allocation", "phases", "mmu",  "heap",    "tlab",
                                                   "workers", "internals",  "custom", "load", "exporter"};

inline constexpr std::size_t kMaxLabels = 5;
inline constexpr std::size_t kClassicBounds = 16;

// The powers of two that are classic bounds, for each type of histogram. They are native bounds too, so both forms are
// exact.
inline constexpr std::array<int, kClassicBounds> kClassicExponents[] = {
    {-15, -13, -11, -9, -8, -7, -6, -5, -4, -3, -2, -1, 0, 1, 3, 5},
    {-12, -10, -8, -7, -6, -5, -4, -3, -2, -1, 0, 1, 2, 3, 5, 7},
    {-25, -23, -22, -21, -20, -19, -18, -17, -16, -14, -12, -10, -8, -6, -3, 0},
    {-24, -22, -20, -18, -16, -14, -12, -10, -8, -6, -4, -2, 0, 2, 4, 6},
    {4, 5, 6, 7, 8, 10, 12, 13, 14, 16, 18, 19, 20, 21, 23, 26},
    {0, 1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 18, 21, 24, 27, 30},
};

struct LabelNames {
  std::array<std::string_view, kMaxLabels> names{};
  std::size_t count = 0;

  constexpr explicit LabelNames(std::string_view list) {
    while (!list.empty()) {
      names.at(count) = list.substr(0, list.find(','));
      list.remove_prefix(std::min(list.size(), names.at(count++).size() + 1));
    }
  }
};

struct MetricSpec {
  Metric id;
  std::string_view name;
  MetricType type;
  Unit unit;
  Group group;
  LabelNames label_names;
  std::string_view help;

  [[nodiscard]] constexpr std::span<const std::string_view> labels() const {
    return {label_names.names.data(), label_names.count};
  }
  [[nodiscard]] constexpr bool is_histogram() const { return type >= MetricType::kPauseHistogram; }
  [[nodiscard]] constexpr bool is_distribution() const { return type >= MetricType::kSummary; }
  // Requires is_histogram().
  [[nodiscard]] constexpr const std::array<int, kClassicBounds>& classic_exponents() const {
    return kClassicExponents[static_cast<int>(type) - static_cast<int>(MetricType::kPauseHistogram)];
  }
  // The name as OpenMetrics metadata has it, without `_total` or `_info`.
  [[nodiscard]] constexpr std::string_view family_name() const {
    return type == MetricType::kCounter || type == MetricType::kInfo ? name.substr(0, name.rfind('_')) : name;
  }
  [[nodiscard]] constexpr std::string_view type_name() const {
    constexpr std::string_view kNames[] = {"counter", "gauge", "info", "summary"};
    return is_histogram() ? "histogram" : kNames[static_cast<int>(type)];
  }
  [[nodiscard]] constexpr std::string_view unit_name() const { return kUnitNames[static_cast<int>(unit)]; }
  // A held value in the exported unit.
  [[nodiscard]] constexpr double exported(double held) const { return unit == Unit::kSeconds ? held / 1e9 : held; }
};

inline constexpr MetricSpec kCatalogue[] = {
#define GCMETER_METRIC(id, name, type, unit, group, labels, help) \
  {Metric::id, name, MetricType::type, Unit::unit, Group::group, LabelNames(labels), help},
#include "collectors/model/catalogue.inc"
#undef GCMETER_METRIC
};
inline constexpr std::size_t kMetricCount = std::size(kCatalogue);

constexpr const MetricSpec& spec_of(Metric metric) { return kCatalogue[static_cast<std::size_t>(metric)]; }

// OpenMetrics demands these suffixes. Help that needs no escaping is the same in every format.
static_assert(std::ranges::all_of(kCatalogue, [](const MetricSpec& spec) {
  return spec.family_name().ends_with(spec.unit_name()) &&
         spec.name.ends_with("_total") == (spec.type == MetricType::kCounter) &&
         spec.name.ends_with("_info") == (spec.type == MetricType::kInfo) &&
         spec.help.find_first_of("\\\"\n") == std::string_view::npos;
}));

}  // namespace gcmeter
