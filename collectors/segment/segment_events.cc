#include "collectors/segment/segment_events.h"

namespace gcmeter {
namespace {

using segment::Event;
using segment::Kind;

Basis basis_of(const StatisticInfo& info) { return info.is_phase(GCMETER_PHASE_PAUSE) ? Basis::kPauses : Basis::kAll; }

const StatisticInfo& info_of(const std::vector<StatisticInfo>& statistics, std::size_t id) {
  return statistics[id < statistics.size() ? id : 0];
}

}  // namespace

void SegmentEvents::start(const SegmentReading& reading, ProcessModel& model) {
  const std::vector<Event>& events = reading.blocking.events;
  if (reading.blocking.missed_start) {
    observed_from_ = events.empty() ? reading.at : clock_.ours(events.front().end);
  } else {
    // A runtime may report a pause that began before it made the segment.
    for (const Event& event : events) observed_from_ = std::min(observed_from_, clock_.ours(event.begin));
  }
  observed_from_ = std::clamp(observed_from_, std::min(process_start_, reading.at), reading.at);
  model.observe_from(observed_from_);
}

// The histograms hold every pause, so whatever of their sum has not been placed was lost.
void SegmentEvents::estimate_lost(const SegmentReading& reading, const std::vector<StatisticInfo>& statistics,
                                  ProcessModel& model) {
  std::array<double, kBases.size()> total_ns{};
  for (const SlotTotals& totals : reading.totals) {
    const StatisticInfo& info = statistics[totals.id];
    if (info.blocks()) total_ns[static_cast<std::size_t>(basis_of(info))] += totals.sum;
  }
  std::uint64_t uncounted = reading.blocking.lost;
  for (std::size_t i = 0; i < kBases.size() && reading.blocking.lost > 0; ++i) {
    const Nanos lost(static_cast<std::int64_t>(std::clamp(total_ns[i] - accounted_ns_[i], 0.0, 1e17)));
    // They ended after the last reading, but one of them may have begun before it.
    model.blocking().estimate(kBases[i], {last_read_ - lost, reading.at}, lost, std::exchange(uncounted, 0));
  }
  accounted_ns_ = total_ns;
  accounted_until_ = reading.at;
}

void SegmentEvents::apply(SegmentReading& reading, const std::vector<StatisticInfo>& statistics,
                          const std::vector<Binding>& bindings, Nanos before, ProcessModel& model) {
  if (!std::exchange(started_, true)) start(reading, model);
  // A program that times no pause has a blind spot, not a perfect score.
  for (const StatisticInfo& info : statistics) {
    if (info.blocks()) model.blocking().cover(Basis::kAll, observed_from_);
    if (info.is_phase(GCMETER_PHASE_PAUSE)) model.blocking().cover(Basis::kPauses, observed_from_);
  }

  std::vector<Event> events = std::exchange(early_, {});
  for (const auto* ring : {&reading.others, &reading.blocking}) {
    events.insert(events.end(), ring->events.begin(), ring->events.end());
  }
  std::ranges::stable_sort(events, {}, &Event::end);  // A sub-phase comes before its pause.
  for (const Event& event : events) {
    const std::size_t id = segment::id_of(event.tag);
    const StatisticInfo& info = info_of(statistics, id);
    if (info.kind == Kind::kCounter || info.kind == Kind::kSampler) {
      model.timeline().add(TraceEvent{clock_.ours(event.begin), &bindings[id].series->key(), event.end});
    }
    if (info.kind != Kind::kPhase) continue;
    const Interval when{clock_.ours(event.begin), clock_.ours(event.end)};
    if (when.end > reading.at) {
      if (early_.size() < segment::kRingEntries) early_.push_back(event);
      continue;
    }
    Occurrence occurrence{when, std::nullopt, info_of(statistics, segment::cause_of(event.tag)).name};
    if (const std::uint32_t number = segment::cycle_number_of(event.tag); number != 0) occurrence.gc_id = number - 1;
    model.place(bindings[id].phase, occurrence);
    if (info.blocks() && when.end > accounted_until_) {
      accounted_ns_[static_cast<std::size_t>(basis_of(info))] += static_cast<double>(when.length().count());
    }
    std::erase(reading.open, segment::make_open(id, event.begin));  // Its writer has yet to withdraw it.
  }

  if (reading.blocking.lost > 0 || reading.blocking.missed_start) estimate_lost(reading, statistics, model);
  model.series(Metric::kEventsLost, {"pauses"}).add(static_cast<double>(reading.blocking.lost));
  model.series(Metric::kEventsLost, {"phases"}).add(static_cast<double>(reading.others.lost));
  last_read_ = before;

  std::array<std::optional<Interval>, kBases.size()> oldest_open;
  for (const segment::Word open : reading.open) {
    const StatisticInfo& info = info_of(statistics, segment::open_id(open));
    if (!info.blocks()) continue;
    const Nanos begin = std::min(clock_.ours(segment::open_start(open, (before + clock_.offset).count())), before);
    std::optional<Interval>& oldest = oldest_open[static_cast<std::size_t>(basis_of(info))];
    if (oldest && oldest->begin <= begin) continue;
    oldest = {begin, before};
    if (basis_of(info) == Basis::kPauses) model.describe_open_pause(bindings[segment::open_id(open)].phase, {}, {});
  }
  for (std::size_t i = 0; i < kBases.size(); ++i) {
    if (model.blocking().covered(kBases[i])) model.blocking().set_open(kBases[i], oldest_open[i]);
  }
}

}  // namespace gcmeter
