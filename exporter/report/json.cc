#include "exporter/report/json.h"

#include <nlohmann/json.hpp>

#include "exporter/report/describe.h"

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

Json metrics_json(const SeriesSet& set) {
  Json families = Json::object();
  for (const Sample& sample : set.samples) {
    const MetricSpec& spec = spec_of(sample.key->metric);
    Json entry = {{spec.is_distribution() ? "sum" : "value", spec.exported(sample.value)}};
    if (spec.is_distribution()) entry["count"] = sample.count;
    for (const std::string_view name : spec.labels()) entry[std::string(name)] = sample.key->label(name);
    families[std::string(spec.name)].push_back(std::move(entry));
  }
  return families;
}

}  // namespace

std::string json_report(const Inspection& inspection) {
  Json processes = Json::array();
  for (const ProcessDetail& process : inspection.processes) {
    processes.push_back({{"process", process.series.process},
                         {"pid", process.series.pid},
                         {"history", history_json(process)},
                         {"metrics", metrics_json(process.series)}});
  }
  return Json{{"processes", std::move(processes)}}.dump() + "\n";
}

}  // namespace gcmeter
