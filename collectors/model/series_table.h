#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>

#include "collectors/model/series.h"

namespace gcmeter {

// Appends `name="value"`, after a comma unless `text` is empty. The value must be printable.
void append_label(std::string& text, std::string_view name, std::string_view value);

// All series of one process.
class SeriesTable {
 public:
  // Past this, a family's new label values share one series whose labels are all "other".
  static constexpr std::size_t kMaxSeriesInFamily = 1024;

  // `process` and `pid` label every series; either may be empty.
  SeriesTable(std::string_view process, std::string pid);

  // Finds or makes a series. Any bytes may be in the labels. The reference lasts as long as the table: keep it to skip
  // the look-up.
  Series& get(Metric metric, Labels labels = {});

  [[nodiscard]] std::span<Series* const> family(Metric metric) const {
    return families_[static_cast<std::size_t>(metric)];
  }
  [[nodiscard]] const std::string& process() const { return process_; }
  [[nodiscard]] std::uint64_t merged() const { return merged_; }
  [[nodiscard]] SeriesSet snapshot() const;

 private:
  Series& find_or_make(Metric metric, std::vector<std::string> labels);

  std::string process_, pid_;
  std::shared_ptr<std::deque<SeriesKey>> keys_ = std::make_shared<std::deque<SeriesKey>>();
  std::deque<Series> series_;
  std::array<std::vector<Series*>, kMetricCount> families_;
  absl::flat_hash_map<std::string, Series*> by_identity_;
  std::string identity_;  // Scratch.
  std::uint64_t merged_ = 0;
};

}  // namespace gcmeter
