#pragma once

#include <array>

#include "collectors/model/process_model.h"
#include "collectors/segment/segment_reader.h"

namespace gcmeter {

// Where one statistic of a segment goes in the model.
struct Binding {
  Series* series = nullptr;
  Series* second = nullptr;  // An allocation type's latency, or a sampler's maximum.
  Phase phase;
  segment::Word record_version = 0;
  double counted = 0;  // Causes of two kinds of cycle may share a series.
};

// The writer's clock, as ours.
struct SegmentClock {
  Nanos offset{};

  [[nodiscard]] Nanos ours(segment::Word theirs) const {
    return std::clamp(Nanos(std::min<segment::Word>(theirs, kTimeLimit.count())) - offset, -kTimeLimit, kTimeLimit);
  }
};

// Gives a segment's events to MMU and the timeline: finished ones, open ones, and lost ones as estimates.
class SegmentEvents {
 public:
  SegmentEvents(SegmentClock clock, Nanos process_start, Nanos created)
      : clock_(clock), process_start_(process_start), observed_from_(created), last_read_(created) {}

  // `bindings` has an entry for each of `statistics`. `before` is a time before the reading began.
  void apply(SegmentReading& reading, const std::vector<StatisticInfo>& statistics,
             const std::vector<Binding>& bindings, Nanos before, ProcessModel& model);

 private:
  void start(const SegmentReading& reading, ProcessModel& model);
  void estimate_lost(const SegmentReading& reading, const std::vector<StatisticInfo>& statistics, ProcessModel& model);

  SegmentClock clock_;
  Nanos process_start_, observed_from_, last_read_;
  bool started_ = false;
  std::vector<segment::Event> early_;                 // Stamped in the future, and so not due yet.
  std::array<double, kBases.size()> accounted_ns_{};  // Of pauses, and of stalls: placed or estimated.
  Nanos accounted_until_ = -kTimeLimit;
};

}  // namespace gcmeter
