#include "collectors/model/snapshot.h"

namespace gcmeter {

std::string_view SeriesKey::label(std::string_view name) const {
  const auto names = spec_of(metric).labels();
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? std::string_view{} : labels[found - names.begin()];
}

const Sample* SeriesSet::find(Metric metric, Labels labels) const {
  for (const Sample& sample : family(metric)) {
    const std::vector<std::string>& own = sample.key->labels;
    if (labels.size() <= own.size() && std::equal(labels.begin(), labels.end(), own.begin())) return &sample;
  }
  return nullptr;
}

}  // namespace gcmeter
