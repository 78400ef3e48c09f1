#include "collectors/segment/segment_reader.h"

#include <fmt/core.h>

#include <cstring>

namespace gcmeter {
namespace {

using segment::Kind;
using segment::load;
using segment::Word;

std::size_t slot_bytes(Kind kind) {
  if (kind == Kind::kCounter || kind == Kind::kCause) return sizeof(Word);
  if (kind == Kind::kSampler || kind == Kind::kPhase) return segment::kHistogramBytes;
  return kind == Kind::kAllocType ? 2 * segment::kHistogramBytes : 0;
}

bool is_understood(const StatisticInfo& info) {
  if (info.kind == Kind::kPhase) return info.variant <= GCMETER_PHASE_CRITICAL;
  return info.kind <= Kind::kWorkers && info.variant <= GCMETER_UNIT_OPERATIONS_PER_SECOND;
}

}  // namespace

std::string name_from(const segment::Name& name) {
  segment::Name copy;
  std::memcpy(copy, name, sizeof copy);
  return {copy, ::strnlen(copy, sizeof copy)};
}

absl::Status SegmentReader::learn_statistics() {
  // Acquire, paired with the release in register_statistic(), for the definitions below the count.
  const Word count = segment::load_acquire(file_->segment().header.statistics);
  if (count > segment::kMaxStatistics) {
    return absl::DataLossError(fmt::format("the segment is corrupt: it claims {} statistics", count));
  }
  for (std::size_t id = statistics_.size(); id <= count; ++id) {
    segment::Definition definition;
    std::memcpy(&definition, &file_->segment().statistics[id].definition, sizeof definition);
    StatisticInfo info{
        definition.kind,  definition.variant,          definition.flags,          definition.parent, definition.record,
        definition.slots, name_from(definition.group), name_from(definition.name)};
    if (!is_understood(info)) info = {};
    // Slots that overlapped would let a small segment take a long time to read.
    const std::size_t bytes = slot_bytes(info.kind);
    if (info.parent >= id || info.record > segment::kRecords ||
        (bytes != 0 && (info.slots < slots_used_ || !file_->holds(info.slots, bytes)))) {
      return absl::DataLossError(fmt::format("the segment is corrupt: statistic {} points outside it", id));
    }
    if (bytes != 0) slots_used_ = info.slots + bytes;
    statistics_.push_back(std::move(info));
  }
  return absl::OkStatus();
}

SlotTotals SegmentReader::sum_histogram(std::size_t id, bool is_latency) const {
  SlotTotals totals{.id = id, .is_latency = is_latency};
  std::array<Word, GCMETER_MAX_WORD_> words{};  // Two for each slot.
  file_->visit_lanes(statistics_[id].slots + (is_latency ? segment::kHistogramBytes : 0), segment::kHistogramBytes,
                     [&](std::size_t first, std::span<const Word> lane) {
                       const std::size_t end = std::min(first + lane.size(), words.size());
                       for (std::size_t i = first; i < end; ++i) words[i] += load(lane[i - first]);
                       if (const std::size_t at = GCMETER_MAX_WORD_ - first; at < lane.size()) {
                         totals.max = std::max(totals.max, load(lane[at]));
                       }
                     });
  const auto count_in = [&](std::size_t slot) { return words[2 * slot + segment::kCount]; };
  std::size_t end = kHistogramSlots;
  while (end > 0 && count_in(end - 1) == 0) --end;
  while (totals.first_slot < end && count_in(totals.first_slot) == 0) ++totals.first_slot;
  totals.counts.reserve(end - totals.first_slot);
  for (std::size_t slot = totals.first_slot; slot < end; ++slot) {
    totals.counts.push_back(count_in(slot));
    totals.sum += static_cast<double>(words[2 * slot + segment::kSum]);
  }
  return totals;
}

std::optional<std::uint64_t> SegmentReader::stat(gcmeter_stat stat) const {
  const segment::Header& header = file_->segment().header;
  if ((segment::load_acquire(header.stats_given) >> stat & 1) == 0) return std::nullopt;
  return load(header.stats[stat]);
}

std::optional<double> SegmentReader::allocated_bytes() {
  if (const auto given = stat(GCMETER_STAT_ALLOCATED_BYTES)) return *given;
  std::optional<double> total;
  for (std::size_t id = 1; id < statistics_.size(); ++id) {
    if (statistics_[id].kind != Kind::kAllocType || statistics_[id].variant != GCMETER_BY_MUTATOR) continue;
    if (!total) file_->find_written_pages();
    total = total.value_or(0) + sum_histogram(id, false).sum;
  }
  return total;
}

absl::StatusOr<SegmentReading> SegmentReader::read(bool with_totals) {
  if (absl::Status status = file_->check(); !status.ok()) return status;
  const segment::Segment& segment = file_->segment();
  SegmentReading reading;
  // Before the ring, and with acquire: a span that is no longer open here is then in the ring.
  for (const Word& slot : segment.open) {
    if (const Word open = segment::load_acquire(slot); open != 0) reading.open.push_back(open);
  }
  reading.blocking = blocking_.drain(segment.blocking);
  reading.others = others_.drain(segment.others);
  reading.at = monotonic_now();
  if (absl::Status status = learn_statistics(); !status.ok()) return status;
  reading.allocated_bytes = allocated_bytes();
  if (!with_totals && reading.blocking.lost == 0 && !reading.blocking.missed_start) return reading;

  file_->find_written_pages();
  for (std::size_t id = 1; id < statistics_.size(); ++id) {
    const std::size_t bytes = slot_bytes(statistics_[id].kind);
    if (bytes == sizeof(Word)) {
      SlotTotals& counter = reading.totals.emplace_back(SlotTotals{.id = id});
      file_->visit_lanes(statistics_[id].slots, bytes, [&](std::size_t, std::span<const Word> lane) {
        if (!lane.empty()) counter.sum += static_cast<double>(load(lane[0]));
      });
    }
    if (bytes >= segment::kHistogramBytes) reading.totals.push_back(sum_histogram(id, false));
    if (bytes > segment::kHistogramBytes) reading.totals.push_back(sum_histogram(id, true));
  }
  return reading;
}

}  // namespace gcmeter
