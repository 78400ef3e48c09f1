#include "exporter/report/findings.h"

#include <fmt/core.h>

#include "exporter/report/describe.h"
#include "exporter/report/heap_trend.h"

namespace gcmeter {
namespace {

constexpr double kMillisecond = 1e6;  // Series hold nanoseconds.
using Result = std::optional<Finding>;

// Sums over the series of one family, all of them or those with one label value.
struct Total {
  double sum = 0, max = 0;
  std::uint64_t count = 0;
};

Total total_of(const ProcessDetail& detail, Metric metric, std::string_view label = {}, std::string_view value = {}) {
  const auto matches = [&](const SeriesKey& key) {
    return key.metric == metric && (label.empty() || key.label(label) == value);
  };
  Total total;
  for (const Sample& sample : detail.series.family(metric)) {
    if (!matches(*sample.key)) continue;
    total.sum += sample.value;
    total.count += sample.count;
  }
  for (const HistoryRow& row : detail.history) {
    if (matches(*row.series)) total.max = std::max(total.max, row.total.max);
  }
  return total;
}

std::string share_text(double part, double whole) { return fmt::format("{:.0f}%", 100 * part / whole); }

// A thousandth of the time observed, and at least 100 ms: less is not worth a sentence.
double noticeable(const ProcessDetail& detail) {
  const Nanos observed = detail.observed ? detail.observed->length() : Nanos{};
  return std::max(100 * kMillisecond, static_cast<double>(observed.count()) / 1000);
}

std::string longest_waits(const ProcessDetail& detail) {
  std::string text = "The longest pause so far took " + time_text(total_of(detail, Metric::kPauseDuration).max);
  for (const auto& [metric, name] :
       {std::pair{Metric::kSafepointDuration, "safepoint"}, {Metric::kStallDuration, "stall"}}) {
    if (const double longest = total_of(detail, metric).max;
        longest > 1.5 * total_of(detail, Metric::kPauseDuration).max)
      text += fmt::format(", the longest {} {}", name, time_text(longest));
  }
  const double estimated = total_of(detail, Metric::kPausesEstimated).sum;
  return text + (estimated > 0
                     ? fmt::format(". {:.0f} could not be timed exactly, and count where they hurt most.", estimated)
                     : ".");
}

Result low_utilization(const ProcessDetail& detail) {
  const bool live = !detail.series.family(Metric::kProcessUp).empty();
  const bool has_stalled = total_of(detail, Metric::kStallDuration).count > 0;
  const std::vector<MmuObjective> objectives = ModelOptions{}.objectives;
  for (auto objective = objectives.rbegin(); objective != objectives.rend(); ++objective) {
    std::optional<WorstWindow> worst;
    for (const BasisDetail& basis : detail.bases) {
      const auto point = std::ranges::find(basis.curve, objective->window, &MmuPoint::window);
      if (point == basis.curve.end()) continue;
      const auto& window = live ? point->recent : point->lifetime;
      if (window && (!worst || window->blocked > worst->blocked)) worst = window;
    }
    if (!worst || worst->utilization() >= objective->utilization) continue;
    return Finding{
        "low_utilization",
        fmt::format("{} was blocked for {} of the worst {}{} s", has_stalled ? "At least one thread" : "The program",
                    time_text(worst->blocked), live ? "recent " : "", objective->window / std::chrono::seconds(1)),
        longest_waits(detail)};
  }
  return std::nullopt;
}

Result stalls_dominate(const ProcessDetail& detail) {
  const Total stalls = total_of(detail, Metric::kStallDuration);
  const Total pauses = total_of(detail, Metric::kPauseDuration);
  if (stalls.sum <= std::max(pauses.sum, noticeable(detail))) return std::nullopt;
  return Finding{"stalls", "Stalls, not pauses, took most of the blocked time",
                 fmt::format("Threads waited for the collector {} times, for {} in all and up to {} at once. Pauses "
                             "took {}.",
                             stalls.count, time_text(stalls.sum), time_text(stalls.max), time_text(pauses.sum))};
}

Result slow_to_stop(const ProcessDetail& detail) {
  Total reach = total_of(detail, Metric::kTimeToSafepoint);
  const Total whole = total_of(detail, Metric::kSafepointDuration);
  double work = whole.sum - reach.sum;
  if (whole.count == 0) {  // Without a log, the JVM's counters give the totals.
    reach = total_of(detail, Metric::kSafepointTime, "stage", "reach");
    work = total_of(detail, Metric::kSafepointTime, "stage", "work").sum;
  }
  if (reach.sum > std::max(work, noticeable(detail))) {
    return Finding{"slow_to_stop", "Reaching safepoints took longer than the work in them",
                   fmt::format("Threads took {} to stop, for {} of work.{}", time_text(reach.sum), time_text(work),
                               reach.count > 0 ? " The slowest stop took " + time_text(reach.max) + "." : "")};
  }
  if (reach.max < std::max(100 * kMillisecond, whole.max / 2)) return std::nullopt;
  return Finding{"slow_to_stop", "A thread was slow to reach a safepoint",
                 fmt::format("One stop took {} to reach; the longest whole safepoint took {}.", time_text(reach.max),
                             time_text(whole.max))};
}

bool is_for_gc(std::string_view operation) {
  constexpr std::string_view kPrefixes[] = {"g1_",     "z_",          "x_",   "shenandoah_", "parallel_",
                                            "serial_", "gen_collect", "cms_", "cgc_",        "collect_for_"};
  return std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return operation.starts_with(prefix); });
}

Result other_safepoints(const ProcessDetail& detail) {
  double others = 0;
  const Sample* costliest = nullptr;
  for (const Sample& operation : detail.series.family(Metric::kSafepointsByOperation)) {
    const std::string_view name = operation.key->label("operation");
    if (name.empty() || name == "unknown" || is_for_gc(name)) continue;
    others += operation.value;
    if (costliest == nullptr || operation.value > costliest->value) costliest = &operation;
  }
  const double pauses = total_of(detail, Metric::kPauseDuration).sum;
  if (costliest == nullptr || others <= std::max(pauses, noticeable(detail))) return std::nullopt;
  return Finding{"other_safepoints", "Safepoints that are not for GC stopped the program for longer than GC did",
                 fmt::format("They took {}, and pauses {}. The costliest operation is {}, at {}.", time_text(others),
                             time_text(pauses), costliest->key->label("operation"), time_text(costliest->value))};
}

Result throttled(const ProcessDetail& detail) {
  const double periods = total_of(detail, Metric::kCgroupPeriods).sum;
  const double throttled = total_of(detail, Metric::kCgroupThrottledPeriods).sum;
  if (periods < 20 || throttled < 0.05 * periods) return std::nullopt;
  return Finding{"throttled", "The cgroup was throttled",
                 fmt::format("It ran out of CPU quota in {} of {:.0f} periods, and waited {} for more.",
                             share_text(throttled, periods), periods,
                             time_text(total_of(detail, Metric::kCgroupThrottledTime).sum))};
}

Result starved(const ProcessDetail& detail) {
  // A log that was added to a running JVM has the CPU time of only some of the pauses.
  if (detail.series.family(Metric::kCpuTime).empty() || detail.series.find(Metric::kSourceUp, {"attach"}) != nullptr)
    return std::nullopt;
  const double cpu = total_of(detail, Metric::kCpuTime).sum;
  const double pauses = total_of(detail, Metric::kPauseDuration).sum;
  if (pauses < 1000 * kMillisecond || cpu > 0.7 * pauses) return std::nullopt;
  return Finding{"starved", "The collector was kept waiting for a CPU or for I/O",
                 fmt::format("It used {} of CPU time in {} of pauses.", time_text(cpu), time_text(pauses))};
}

Result heap_rising(const ProcessDetail& detail) {
  const auto rise = find_heap_rise(detail.timeline->heap());
  if (!rise || !detail.observed) return std::nullopt;
  const auto from = static_cast<double>(rise->from.used_after), to = static_cast<double>(rise->to.used_after);
  const auto time = static_cast<double>((rise->to.at - rise->from.at).count());
  std::string evidence =
      fmt::format("Its low point went from {} to {} in {}.", bytes_text(from), bytes_text(to), time_text(time));
  const double limit = total_of(detail, Metric::kHeapLimit, "limit", "max").sum;
  const auto since = static_cast<double>((detail.observed->end - rise->to.at).count());
  if (const double left = (limit - to) / (to - from) * time - since; left > 0)
    evidence += fmt::format(" At that rate it reaches the limit of {} in {}.", bytes_text(limit), time_text(left));
  if (total_of(detail, Metric::kCollections, "generation", "young").sum == total_of(detail, Metric::kCollections).sum) {
    evidence += " Only young collections have run, so some of it may be garbage.";
  } else if (rise->to.at - rise->from.at < std::chrono::minutes(10)) {
    evidence += " So brief a rise may be warming up.";
  }
  return Finding{"heap_rising", "Heap after GC is rising", evidence};
}

Result heap_full(const ProcessDetail& detail) {
  const Sample* used = detail.series.find(Metric::kHeapAtPhase, {"after_gc", "used", "all"});
  const Sample* limit = detail.series.find(Metric::kHeapLimit, {"max"});
  if (used == nullptr || limit == nullptr || used->value <= 0.9 * limit->value) return std::nullopt;
  return Finding{
      "heap_full", "The heap is nearly full",
      fmt::format("The last collection left {} of {} in use.", bytes_text(used->value), bytes_text(limit->value))};
}

Result full_collections(const ProcessDetail& detail) {
  const Total full = total_of(detail, Metric::kPauseDuration, "phase", "full");
  const Total pauses = total_of(detail, Metric::kPauseDuration);
  if (full.max < 100 * kMillisecond || full.sum < pauses.sum / 2) return std::nullopt;
  const double asked_for = total_of(detail, Metric::kCollections, "cause", "system_gc").sum;
  return Finding{
      "full_collections", "Full collections took most of the pause time",
      fmt::format("{} of {} pauses took {} of it.{}", full.count, pauses.count, share_text(full.sum, pauses.sum),
                  asked_for > 0 ? fmt::format(" System.gc() caused {:.0f} of the collections.", asked_for) : "")};
}

Result evacuation_failures(const ProcessDetail& detail) {
  const double failures = total_of(detail, Metric::kRelocations, "result", "failure").sum;
  if (failures == 0) return std::nullopt;
  return Finding{
      "evacuation_failures", "The collector ran out of space to copy objects to",
      fmt::format("{:.0f} of {:.0f} evacuations failed.", failures, total_of(detail, Metric::kRelocations).sum)};
}

Result humongous(const ProcessDetail& detail) {
  const double caused = total_of(detail, Metric::kCollections, "cause", "g1_humongous_allocation").sum;
  const double all = total_of(detail, Metric::kCollections).sum;
  if (caused < std::max(3.0, 0.1 * all)) return std::nullopt;
  return Finding{"humongous", "Humongous allocations are starting collections",
                 fmt::format("Objects of half a region or more caused {:.0f} of {:.0f}.", caused, all)};
}

Result uneven_workers(const ProcessDetail& detail) {
  for (const Sample& slowest : detail.series.family(Metric::kWorkerLastTime)) {
    const std::string_view phase = slowest.key->label("phase");
    const Sample* mean = detail.series.find(Metric::kWorkerLastTime, {phase, "mean"});
    if (mean == nullptr || slowest.value < std::max(1.5 * mean->value, mean->value + 10 * kMillisecond)) continue;
    return Finding{"uneven_workers", "GC workers shared their work unevenly",
                   fmt::format("In the last {}, the slowest took {} and the mean was {}.", phase,
                               time_text(slowest.value), time_text(mean->value))};
  }
  return std::nullopt;
}

constexpr std::array kChecks = {low_utilization, heap_full,           heap_rising, stalls_dominate,
                                slow_to_stop,    other_safepoints,    throttled,   full_collections,
                                starved,         evacuation_failures, humongous,   uneven_workers};

}  // namespace

std::vector<Finding> find_findings(const ProcessDetail& detail) {
  std::vector<Finding> findings;
  for (const auto check : kChecks) {
    if (Result finding = check(detail); finding && findings.size() < kMaxFindings)
      findings.push_back(*std::move(finding));
  }
  return findings;
}

}  // namespace gcmeter
