// Derives the series that depend on the time of reading, and copies the model out.
#include "collectors/model/process_model.h"

namespace gcmeter {
namespace {

std::optional<Nanos> age(std::optional<Nanos> event, Nanos now) {
  if (!event) return std::nullopt;
  return std::max(now - *event, Nanos{});
}

std::optional<double> peak_since(const SlidingMax<double>& peaks, Nanos earliest) {
  const auto peak = peaks.since(earliest);
  if (!peak) return std::nullopt;
  return peak->value;
}

HistoryRow history_row(const SeriesKey& key, bool is_rate, const History& history, const Tally& total, Nanos now) {
  HistoryRow row{&key, is_rate, {}, total};
  for (std::size_t window = 0; window < row.last.size(); ++window) row.last[window] = history.last(window, now);
  return row;
}

}  // namespace

void ProcessModel::publish_generation(std::string_view name, Generation& generation, Nanos now) {
  if (const auto& cycles = generation.cycles) {
    series(Metric::kCycleState, {name, "first"}).set(cycles->count == 0);
    series(Metric::kCycleState, {name, "warm"}).set(cycles->count >= CycleStatistics::kCyclesUntilWarm);
    if (cycles->count > 0) {
      if (observed_) series(Metric::kLastCycleAge, {name}).set(age(Nanos(cycles->last_end_ns), now));
      series(Metric::kCycleNormalized, {name, "mean"}).set(cycles->normalized_ns.get().mean);
      series(Metric::kCycleNormalized, {name, "stddev"}).set(cycles->normalized_ns.get().deviation);
    }
  }
  if (!generation.heap) return;
  const HeapTable& heap = *generation.heap;
  series(Metric::kHeapAtPhaseAge, {name}).set(age(generation.heap_at, now));
  if (!std::exchange(generation.heap_changed, false)) return;
  for (std::size_t cell = 0; cell < heap.cells.size(); ++cell) {
    Series*& target = generation.heap_series[cell];
    if (target == nullptr && heap.cells[cell]) {
      target = &series(Metric::kHeapAtPhase, {kHeapPointNames[cell / kHeapStatNames.size()],
                                              kHeapStatNames[cell % kHeapStatNames.size()], name});
    }
    if (target != nullptr) target->set(heap.cells[cell]);
  }
}

void ProcessModel::publish_rates(Nanos now) {
  if (!allocation_rate_.empty()) {
    // Flight recordings run about a second behind; past that, the last second's rate is unknown.
    const bool current = now - allocation_sampled_at_ < std::chrono::seconds(5);
    const MeanAndDeviation rate = allocation_rate_.get();
    series(Metric::kAllocationRate, {"mean"}).set(current ? std::optional(rate.mean) : std::nullopt);
    series(Metric::kAllocationRate, {"stddev"}).set(current ? std::optional(rate.deviation) : std::nullopt);
    series(Metric::kAllocationRate, {"peak"}).set(peak_since(allocation_peaks_, now - options_.horizon));
  }
  for (const auto& [counter, rate] : counter_rates_) {
    if (rate.total.count == 0) continue;
    const MetricSpec& spec = spec_of(counter->key().metric);
    const auto peak = peak_since(rate.peaks, now - options_.horizon);
    rate.mean->set(spec.exported(rate.total.sum / static_cast<double>(rate.total.count)));
    rate.peak->set(peak ? std::optional(spec.exported(*peak)) : std::nullopt);
  }
}

SeriesSet ProcessModel::snapshot() {
  const Nanos now = observed_ ? observed_->end : Nanos{};
  if (info_series_ == nullptr || info_ != published_info_) {
    if (info_series_ != nullptr) info_series_->hide();
    info_series_ = &series(Metric::kProcessInfo,
                           {info_.runtime, info_.runtime_version, info_.collector, info_.container_id, info_.pod_uid});
    info_series_->set(1);
    published_info_ = info_;
  }
  if (observed_) blocking_.publish(now);
  series(Metric::kLastEventAge).set(age(last_event_, now));
  for (auto& [name, generation] : generations_) publish_generation(name, generation, now);
  publish_rates(now);

  SeriesSet set = table_.snapshot();
  set.unix_origin = unix_origin_;
  if (unix_origin_ && counting_since_) set.created = *unix_origin_ + *counting_since_;
  return set;
}

std::vector<HistoryRow> ProcessModel::history_rows(Nanos now) const {
  std::vector<HistoryRow> rows;
  for (const MetricSpec& spec : kCatalogue) {
    for (const Series* member : table_.family(spec.id)) {
      if (const Distribution* values = member->distribution_if_any(); values != nullptr && member->present()) {
        rows.push_back(history_row(member->key(), false, values->history(), values->total(), now));
      } else if (const auto rate = counter_rates_.find(member); rate != counter_rates_.end()) {
        rows.push_back(history_row(member->key(), true, rate->second.history, rate->second.total, now));
      }
    }
  }
  return rows;
}

ProcessDetail ProcessModel::detail(bool with_timeline) {
  ProcessDetail detail{.series = snapshot(), .observed = observed_, .horizon = options_.horizon, .causes = causes_};
  const Nanos now = observed_ ? observed_->end : Nanos{};
  if (const auto open = blocking_.open_pause()) {
    detail.open_pause = open_pause_;
    detail.open_pause->when = {std::min(open->begin, now), now};
  }
  for (const Basis basis : kBases) {
    if (!blocking_.covered(basis)) continue;
    const MmuTracker& tracker = blocking_.tracker(basis);
    BasisDetail& out = detail.bases[static_cast<std::size_t>(basis)];
    out.blocked = tracker.total_blocked();
    for (std::size_t i = 0; i < kMmuWindows.size(); ++i) {
      out.curve.push_back({kMmuWindows[i].length, tracker.recent(i), tracker.lifetime(i)});
    }
  }
  for (const auto& [source, gaps] : gaps_) detail.gaps.insert(detail.gaps.end(), gaps.begin(), gaps.end());
  if (with_timeline) {
    detail.history = history_rows(now);
    detail.timeline = timeline_;
  }
  return detail;
}

}  // namespace gcmeter
