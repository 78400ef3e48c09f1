// What the reports and the status page show beyond the metrics: an immutable copy, safe to read on any thread.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "collectors/model/blocking.h"
#include "collectors/model/history.h"
#include "collectors/model/timeline.h"

namespace gcmeter {

// Something that is not measured.
struct Gap {
  std::string what, why;
  std::string fix;  // The exact flag or permission; empty if nothing would help.

  friend bool operator==(const Gap&, const Gap&) = default;
};

struct HistoryRow {
  const SeriesKey* series;
  bool is_rate;  // Of a sampled counter: its values are increases a second.
  std::array<Tally, kHistoryWindows.size()> last;
  Tally total;
};

struct MmuPoint {
  Nanos window;
  std::optional<WorstWindow> recent, lifetime;
};

struct BasisDetail {
  std::vector<MmuPoint> curve;  // Empty if the basis is not covered.
  Nanos blocked{};
};

struct ProcessDetail {
  SeriesSet series;
  std::optional<Interval> observed;
  Nanos horizon{};
  std::optional<TimelineEvent> open_pause;  // Its phase and cause may be null.
  std::array<BasisDetail, kBases.size()> bases;
  std::vector<HistoryRow> history;
  std::vector<Gap> gaps;
  std::optional<Timeline> timeline;    // Left out of a list of many processes.
  std::shared_ptr<const void> causes;  // Keeps every TimelineEvent::cause alive.
};

}  // namespace gcmeter
