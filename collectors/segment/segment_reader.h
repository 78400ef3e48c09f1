#pragma once

#include <optional>
#include <string>

#include "collectors/base/time.h"
#include "collectors/model/histogram.h"
#include "collectors/segment/ring_reader.h"
#include "collectors/segment/segment_file.h"

namespace gcmeter {

// A statistic's definition, copied out and checked.
struct StatisticInfo {
  segment::Kind kind = segment::Kind::kNone;  // Also for a kind that a later library has added.
  unsigned variant = 0, flags = 0;
  std::size_t parent = 0, record = 0;
  std::uint64_t slots = 0;
  std::string group, name;

  [[nodiscard]] bool is_phase(gcmeter_phase_kind wanted) const {
    return kind == segment::Kind::kPhase && variant == wanted;
  }
  [[nodiscard]] bool blocks() const { return is_phase(GCMETER_PHASE_PAUSE) || is_phase(GCMETER_PHASE_CRITICAL); }
};

// A statistic's slots, summed over the lanes.
struct SlotTotals {
  std::size_t id = 0;
  bool is_latency = false;  // The second histogram of an allocation type.
  std::size_t first_slot = 0;
  std::vector<std::uint64_t> counts;  // Histograms only.
  double sum = 0;                     // For a counter, its value.
  std::uint64_t max = 0;
};

// All that takes work to read, as of one moment.
struct SegmentReading {
  Nanos at{};  // After the rings were drained.
  std::vector<segment::Word> open;
  RingReader::Drained blocking, others;
  std::optional<double> allocated_bytes;
  std::vector<SlotTotals> totals;
};

std::string name_from(const segment::Name& name);

// Copies values out of a segment. Its time is proportional to the memory that the writer has committed.
class SegmentReader {
 public:
  explicit SegmentReader(std::unique_ptr<SegmentFile> file) : file_(std::move(file)) {}

  // The totals of every statistic come with `with_totals`, and whenever pauses were lost.
  absl::StatusOr<SegmentReading> read(bool with_totals);

  [[nodiscard]] const SegmentFile& file() const { return *file_; }
  // By id; the first is a placeholder.
  [[nodiscard]] const std::vector<StatisticInfo>& statistics() const { return statistics_; }
  // A standard figure, if it has been given.
  [[nodiscard]] std::optional<std::uint64_t> stat(gcmeter_stat stat) const;

 private:
  absl::Status learn_statistics();
  [[nodiscard]] SlotTotals sum_histogram(std::size_t id, bool is_latency) const;
  [[nodiscard]] std::optional<double> allocated_bytes();

  std::unique_ptr<SegmentFile> file_;
  std::vector<StatisticInfo> statistics_{1};
  std::uint64_t slots_used_ = 0;
  RingReader blocking_, others_;
};

}  // namespace gcmeter
