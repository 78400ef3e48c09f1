#include "exporter/http/service_discovery.h"

#include <nlohmann/json.hpp>

#include "collectors/base/text.h"

namespace gcmeter {

std::string list_targets(const Snapshot& snapshot, std::string_view host, std::string_view telemetry_path) {
  constexpr std::size_t kMaxHostBytes = 260;
  const std::string address = printable(host, kMaxHostBytes);
  nlohmann::json groups = nlohmann::json::array();
  for (const SeriesSet& set : snapshot.sets) {
    nlohmann::json labels = {{"__metrics_path__", telemetry_path}};
    if (const Sample* info = set.find(Metric::kProcessInfo)) {
      const bool has_pid = !set.pid.empty();
      labels[has_pid ? "__param_pid" : "__param_process"] = has_pid ? set.pid : set.process;
      // Targets with one `instance` would write to one `up` series.
      labels["instance"] = address + "/" + (has_pid ? set.pid : set.process);
      labels["__meta_gcmeter_process"] = set.process;
      labels["__meta_gcmeter_pid"] = set.pid;
      for (const std::string_view name : spec_of(Metric::kProcessInfo).labels()) {
        labels["__meta_gcmeter_" + std::string(name)] = info->key->label(name);
      }
    } else {
      labels["__param_collect"] = kGroupNames[static_cast<int>(Group::kExporter)];
    }
    groups.push_back({{"targets", {address}}, {"labels", std::move(labels)}});
  }
  return groups.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace gcmeter
