#include "exporter/report/json.h"

#include <map>
#include <nlohmann/json.hpp>

#include "exporter/report/describe.h"
#include "exporter/report/findings.h"

namespace gcmeter {
namespace {

using Json = nlohmann::json;

Json tally_json(const Tally& tally, const MetricSpec& spec) {
  if (tally.count == 0) return nullptr;
  return {{"count", tally.count},
          {"mean", spec.exported(tally.sum / static_cast<double>(tally.count))},
          {"max", spec.exported(tally.max)},
          {"max_is_bound", tally.max_is_bound}};
}

Json history_json(const ProcessDetail& process) {
  Json rows = Json::array();
  for (const HistoryRow& row : process.history) {
    const MetricSpec& spec = spec_of(row.series->metric);
    const RowName named = name_of(row);
    rows.push_back({{"group", named.group},
                    {"name", named.name},
                    {"unit", named.unit},
                    {"per_second", row.is_rate},
                    {"last_10s", tally_json(row.last[0], spec)},
                    {"last_10m", tally_json(row.last[1], spec)},
                    {"last_10h", tally_json(row.last[2], spec)},
                    {"total", tally_json(row.total, spec)}});
  }
  return rows;
}

Json labels_json(const SeriesKey& key) {
  Json labels = Json::object();
  for (const std::string_view name : spec_of(key.metric).labels()) {
    if (const std::string_view value = key.label(name); !value.empty()) labels[std::string(name)] = value;
  }
  return labels;
}

// What a list of many processes shows.
bool is_in_summary(const MetricSpec& spec) {
  return spec.group == Group::kProcess || spec.id == Metric::kMmu || spec.id == Metric::kPauseMax ||
         spec.id == Metric::kHeapAtPhase || spec.id == Metric::kHeapLimit;
}

Json metrics_json(const SeriesSet& set, bool summary) {
  Json families = Json::object();
  for (const Sample& sample : set.samples) {
    const MetricSpec& spec = spec_of(sample.key->metric);
    if (spec.is_distribution() || (summary && !is_in_summary(spec))) continue;
    families[std::string(spec.name)].push_back(
        {{"labels", labels_json(*sample.key)}, {"value", spec.exported(sample.value)}});
  }
  return families;
}

Json distributions_json(const SeriesSet& set) {
  Json families = Json::object();
  for (const Sample& sample : set.samples) {
    const MetricSpec& spec = spec_of(sample.key->metric);
    if (!spec.is_distribution()) continue;
    Json entry = {{"labels", labels_json(*sample.key)}, {"count", sample.count}, {"sum", spec.exported(sample.value)}};
    if (spec.is_histogram() && sample.count > 0) {
      const Buckets buckets = set.buckets(sample);
      entry["p50"] = spec.exported(buckets.quantile_bound(0.5));
      entry["p99"] = spec.exported(buckets.quantile_bound(0.99));
      for (std::size_t i = 0; i < buckets.counts.size(); ++i) {
        if (buckets.counts[i] == 0) continue;
        entry["buckets"].push_back(
            {spec.exported(slot_upper_bound(buckets.scale, buckets.first_slot + i)), buckets.counts[i]});
      }
    }
    families[std::string(spec.name)].push_back(std::move(entry));
  }
  return families;
}

Json span_json(Interval span) { return {{"begin", to_seconds(span.begin)}, {"end", to_seconds(span.end)}}; }

Json mmu_json(const ProcessDetail& process) {
  Json bases = Json::object();
  for (std::size_t basis = 0; basis < kBases.size(); ++basis) {
    for (const MmuPoint& point : process.bases[basis].curve) {
      Json entry = {{"seconds", to_seconds(point.window)}};
      for (const auto& [scope, worst] : {std::pair{"recent", point.recent}, {"lifetime", point.lifetime}}) {
        if (!worst) continue;
        entry[scope] = span_json(worst->window);
        entry[scope]["ratio"] = worst->utilization();
      }
      bases[std::string(kBasisNames[basis])].push_back(std::move(entry));
    }
  }
  return bases;
}

Json cause_json(const TimelineEvent& event) {
  Json named = event.phase != nullptr ? labels_json(*event.phase) : Json::object();
  if (event.cause != nullptr) named["cause"] = *event.cause;
  return named;
}

Json event_json(const TimelineEvent& event) {
  Json entry = cause_json(event);
  entry["begin"] = to_seconds(event.when.begin);
  entry["seconds"] = to_seconds(event.when.length());
  if (event.gc_id) entry["gc_id"] = *event.gc_id;
  return entry;
}

Json longest_json(const Timeline& timeline) {
  Json pauses = Json::array();
  for (const LongPause& pause : timeline.longest_pauses()) {
    Json& entry = pauses.emplace_back(event_json(pause.event));
    for (const LongPause::Part& part : pause.parts) {
      entry["subphases"].push_back(
          {{"subphase", part.subphase->label("subphase")}, {"seconds", to_seconds(part.duration)}});
    }
  }
  return pauses;
}

// Rows, and names by index: tens of thousands of objects would treble the size of a report.
Json timeline_json(const Timeline& timeline) {
  Json out = {{"names", Json::array()}, {"heap", Json::array()}, {"traces", Json::array()}};
  std::map<std::pair<const SeriesKey*, const std::string*>, std::size_t> indices;
  const auto name_index = [&](const TimelineEvent& event) {
    const auto [entry, is_new] = indices.try_emplace({event.phase, event.cause}, indices.size());
    if (is_new) out["names"].push_back(cause_json(event));
    return entry->second;
  };
  const auto or_null = [](std::optional<std::uint64_t> value) { return value ? Json(*value) : Json(); };

  for (std::size_t lane = 0; lane < kTimelineLanes; ++lane) {
    Json rows = Json::array();
    for (const TimelineEvent& event : timeline.lane(lane)) {
      rows.push_back({to_seconds(event.when.begin), to_seconds(event.when.length()), name_index(event),
                      or_null(event.gc_id), event.count, to_seconds(event.total)});
    }
    out[std::string(kLaneNames[lane])] = std::move(rows);
  }
  for (const HeapEvent& heap : timeline.heap()) {
    out["heap"].push_back({to_seconds(heap.at), heap.used_before, heap.used_after, or_null(heap.capacity)});
  }
  for (const TraceEvent& trace : timeline.traces()) {
    out["traces"].push_back({to_seconds(trace.at), name_index({.phase = trace.series}),
                             spec_of(trace.series->metric).exported(static_cast<double>(trace.value))});
  }
  return out;
}

Json process_json(const ProcessDetail& process) {
  const SeriesSet& set = process.series;
  Json out = {{"process", set.process},
              {"pid", set.pid},
              {"horizon_seconds", to_seconds(process.horizon)},
              {"metrics", metrics_json(set, !process.timeline)},
              {"gaps", Json::array()}};
  if (set.unix_origin) out["unix_origin"] = to_seconds(*set.unix_origin);
  if (process.observed) out["observed"] = span_json(*process.observed);
  if (process.open_pause) out["open_pause"] = event_json(*process.open_pause);
  for (const Gap& gap : process.gaps) out["gaps"].push_back({{"what", gap.what}, {"why", gap.why}, {"fix", gap.fix}});
  if (!process.timeline) return out;

  out["findings"] = Json::array();
  for (const Finding& finding : find_findings(process)) {
    out["findings"].push_back({{"id", finding.id}, {"headline", finding.headline}, {"evidence", finding.evidence}});
  }
  out["mmu"] = mmu_json(process);
  out["distributions"] = distributions_json(set);
  out["history"] = history_json(process);
  out["longest_pauses"] = longest_json(*process.timeline);
  out["timeline"] = timeline_json(*process.timeline);
  return out;
}

}  // namespace

std::string json_report(const Inspection& inspection) {
  Json report = {{"processes", Json::array()}, {"unwatched", Json::array()}};
  for (const ProcessDetail& process : inspection.processes) report["processes"].push_back(process_json(process));
  for (const Unwatched& process : inspection.unwatched) {
    report["unwatched"].push_back(
        {{"process", process.name}, {"pid", std::to_string(process.pid)}, {"reason", process.reason}});
  }
  // Reasons and gaps can quote paths, which need not be UTF-8.
  return report.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace gcmeter
