// A model's series as plain numbers, for tests and fuzz targets to compare.
#pragma once

#include <map>
#include <string>

#include "collectors/model/process_model.h"

namespace gcmeter::testing {

// By "name label label", in held units. A distribution gives its sum, and its count under "name label label count".
using Figures = std::map<std::string, double>;

inline Figures figures_of(ProcessModel& model, bool only_counters = false) {
  Figures figures;
  const SeriesSet set = model.snapshot();
  for (const Sample& sample : set.samples) {
    const MetricSpec& spec = spec_of(sample.key->metric);
    if (only_counters && spec.type != MetricType::kCounter && !spec.is_distribution()) continue;
    std::string key(spec.name);
    for (const std::string& label : sample.key->labels) key += label.empty() ? "" : " " + label;
    figures[key] = sample.value;
    if (spec.is_distribution()) figures[key + " count"] = static_cast<double>(sample.count);
  }
  return figures;
}

}  // namespace gcmeter::testing
