#include "collectors/model/series_table.h"

#include "collectors/base/text.h"

namespace gcmeter {
namespace {

// A printable value holds no NUL, so these bytes name one series only.
template <typename Values>
void write_identity(std::string& identity, Metric metric, const Values& labels) {
  identity.assign(reinterpret_cast<const char*>(&metric), sizeof metric);
  for (std::size_t i = 0; i < spec_of(metric).labels().size(); ++i) {
    if (i < labels.size()) identity.append(labels.begin()[i]);
    identity.push_back('\0');
  }
}

}  // namespace

void append_label(std::string& text, std::string_view name, std::string_view value) {
  if (value.empty()) return;
  if (!text.empty()) text += ',';
  text.append(name).append("=\"").append(escaped(value)) += '"';
}

SeriesTable::SeriesTable(std::string_view process, std::string pid)
    : process_(printable(process)), pid_(std::move(pid)) {}

Series& SeriesTable::get(Metric metric, Labels labels) {
  const std::size_t label_count = spec_of(metric).labels().size();
  if (label_count == 0 && !family(metric).empty()) return *family(metric).front();
  write_identity(identity_, metric, labels);
  if (const auto found = by_identity_.find(identity_); found != by_identity_.end()) return *found->second;

  std::vector<std::string> values;
  for (const std::string_view value : labels) values.push_back(printable(value));
  values.resize(label_count);
  return find_or_make(metric, std::move(values));
}

Series& SeriesTable::find_or_make(Metric metric, std::vector<std::string> labels) {
  std::vector<Series*>& members = families_[static_cast<std::size_t>(metric)];
  write_identity(identity_, metric, labels);
  if (members.size() >= kMaxSeriesInFamily && !by_identity_.contains(identity_)) {
    ++merged_;
    labels.assign(labels.size(), "other");
    write_identity(identity_, metric, labels);
  }
  Series*& series = by_identity_[identity_];
  if (series != nullptr) return *series;

  std::string text;
  append_label(text, "process", process_);
  append_label(text, "pid", pid_);
  for (std::size_t i = 0; i < labels.size(); ++i) append_label(text, spec_of(metric).labels()[i], labels[i]);
  series = &series_.emplace_back(keys_->emplace_back(SeriesKey{metric, std::move(labels), std::move(text)}));
  members.push_back(series);
  return *series;
}

SeriesSet SeriesTable::snapshot() const {
  SeriesSet set;
  set.process = process_;
  set.pid = pid_;
  set.keys = keys_;
  set.samples.reserve(series_.size());
  std::size_t slots = 0;
  for (const Series& series : series_) {
    if (const Distribution* values = series.distribution_if_any()) slots += values->histogram().counts().size();
  }
  set.bucket_counts.reserve(slots);

  for (std::size_t metric = 0; metric < kMetricCount; ++metric) {
    for (const Series* series : families_[metric]) {
      if (!series->exported()) continue;
      Sample& sample = set.samples.emplace_back(Sample{&series->key(), series->value(), 0, 0, 0, 0, -1});
      const Distribution* values = series->distribution_if_any();
      if (values == nullptr) continue;
      sample.value = values->total().sum;
      sample.count = values->total().count;
      if (!kCatalogue[metric].is_histogram()) continue;
      const auto counts = values->histogram().counts();
      sample.bucket_offset = set.bucket_counts.size();
      sample.first_slot = values->histogram().first_slot();
      sample.slots = counts.size();
      set.bucket_counts.insert(set.bucket_counts.end(), counts.begin(), counts.end());
      if (const auto& exemplar = values->exemplar()) {
        sample.exemplar = static_cast<std::int32_t>(set.exemplars.size());
        set.exemplars.push_back(*exemplar);
      }
    }
    set.family_begin[metric + 1] = set.samples.size();
  }
  return set;
}

}  // namespace gcmeter
