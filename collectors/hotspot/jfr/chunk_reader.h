// Reads chosen fields of chosen events from one chunk of a flight recording, finished or not.
#pragma once

#include <absl/status/statusor.h>

#include <array>
#include <span>

#include "collectors/base/time.h"
#include "collectors/hotspot/jfr/metadata.h"

namespace gcmeter::hotspot::jfr {

struct ChunkHeader {
  static constexpr std::size_t kBytes = 68;
  static constexpr std::string_view kMagic{"FLR\0", 4};
  static constexpr std::uint64_t kMaxChunkBytes = std::uint64_t{1} << 34;  // The JVM starts a new one at 12 MB.

  // `offset` is only for the message.
  static absl::StatusOr<ChunkHeader> parse(std::string_view bytes, std::uint64_t offset);

  [[nodiscard]] bool has_been_flushed() const { return metadata_offset != 0; }
  [[nodiscard]] bool finished() const { return state == 0 && has_been_flushed(); }
  [[nodiscard]] Nanos end() const { return start + duration; }

  std::uint64_t size = 0, metadata_offset = 0;
  Nanos start{}, duration{};  // Unix time. The duration is up to the last flush.
  std::uint64_t start_ticks = 0, ticks_per_second = 0;
  std::uint8_t state = 0;
};

// DataLoss that names the offset.
absl::Status damage(std::uint64_t offset, std::string_view what);

inline constexpr std::size_t kFieldsInSpec = 5;

// An event type, and the fields wanted of it besides its time. A field of a field is "outer.inner".
struct EventSpec {
  std::string_view name;
  std::array<std::string_view, kFieldsInSpec> fields{};
};

// How to read one type of event.
struct EventPlan {
  static constexpr std::uint8_t kStart = kFieldsInSpec, kDuration = kStart + 1, kUnwanted = kDuration + 1;

  struct Step {
    Encoding encoding;  // kFields stands for an array.
    std::uint8_t slot;
    const Field* field;
  };

  std::size_t spec = 0;
  std::vector<std::uint8_t> integer_slots;       // Those of `steps`, where all of them are integers.
  std::vector<Step> steps;                       // Up to the last wanted field.
  std::array<const Field*, kUnwanted> fields{};  // Null for those that this JDK does not have.
};

struct RawEvent {
  [[nodiscard]] bool has(std::size_t field) const { return plan->fields[field] != nullptr; }
  [[nodiscard]] std::uint64_t number(std::size_t field) const { return numbers[field]; }  // 0 unless has().

  const EventPlan* plan = nullptr;
  std::array<std::uint64_t, EventPlan::kUnwanted + 1> numbers{};
  std::array<std::string, kFieldsInSpec> strings;
};

class ChunkReader {
 public:
  static constexpr std::size_t kMaxEventBytes = 1 << 20;  // Of those that are read. Others may be of any size.

  // `specs` must outlast the reader.
  explicit ChunkReader(std::span<const EventSpec> specs) : specs_(specs) {}

  // Starts on the chunk at `position` of the file. Messages call that place `offset`.
  void start(std::uint64_t position, std::uint64_t offset);

  // Takes in the chunk's header, anew for a chunk that grows. If the chunk is cut off before its metadata, that of an
  // earlier chunk serves, since a JVM never changes a type.
  absl::Status load(int fd, const ChunkHeader& header);

  // Calls `visit` with each wanted event in about the next `budget` bytes.
  template <typename Visit>
  absl::Status read(int fd, std::uint64_t budget, Visit&& visit);
  [[nodiscard]] bool at_end() const { return next_ >= header_.size; }
  [[nodiscard]] std::uint64_t bytes_read() const { return next_; }

  // In Unix time. Only inside `visit`.
  [[nodiscard]] Interval when(const RawEvent& event) const {
    const std::uint64_t start = event.numbers[EventPlan::kStart];
    const Nanos begin = unix_time(start);
    const std::uint64_t duration = event.numbers[EventPlan::kDuration];
    return {begin, duration == 0 ? begin : std::max(begin, unix_time(start + duration))};
  }
  // A field that is a string, or the name of a constant. Empty if there is none. Only inside `visit`.
  std::string_view text(const RawEvent& event, std::size_t field);
  // Empty unless `type` is the id of an event type.
  [[nodiscard]] std::string_view type_name(std::uint64_t type) const;

 private:
  static constexpr std::uint64_t kMetadataEvent = 0, kCheckpointEvent = 1;
  static constexpr std::size_t kLongestEventHeader = 18;

  [[nodiscard]] Nanos unix_time(std::uint64_t ticks) const {
    constexpr std::int64_t kFarthest = kTimeLimit.count() / 8;
    auto since = static_cast<std::int64_t>(ticks - header_.start_ticks);
    if (header_.ticks_per_second != std::nano::den) {  // Rounded as the JDK's own reader does.
      const double ticks_per_nano = static_cast<double>(header_.ticks_per_second) / std::nano::den;
      since =
          static_cast<std::int64_t>(std::clamp<double>(static_cast<double>(since) / ticks_per_nano, -0x1p62, 0x1p62));
    }
    return header_.start + Nanos(std::clamp(since, -kFarthest, kFarthest));
  }

  ByteReader bytes_at(FileWindow& window, std::uint64_t place, std::size_t wanted) const {
    return window.at(fd_, position_ + place, wanted, position_ + header_.size);
  }
  // The body of the first event of `type` from `place` on, which then moves past it.
  std::optional<ByteReader> find_event(std::uint64_t type, std::uint64_t& place, std::size_t limit);
  bool load_metadata(std::uint64_t place);
  void make_plans();
  bool add_steps(EventPlan& plan, const Type& type, const std::string& path, int depth) const;
  void read_checkpoint(ByteReader bytes);
  template <typename Visit>
  void read_short(ByteReader& window, std::uint64_t stop, Visit& visit);
  void decode(ByteReader& body, const EventPlan& plan);
  absl::Status damage_here(bool cut_off) const;

  std::span<const EventSpec> specs_;
  int fd_ = -1;
  std::uint64_t position_ = 0, offset_ = 0, next_ = 0;
  ChunkHeader header_;
  FileWindow events_{128 << 10}, side_{16 << 10};

  std::optional<Metadata> metadata_;
  std::uint64_t metadata_from_ = 0;
  std::vector<EventPlan> plans_;
  std::vector<const EventPlan*> plan_of_type_;
  RawEvent event_;

  // Constants are looked for only when one is needed, since the pools of stack traces can be most of a chunk.
  absl::flat_hash_map<std::pair<std::uint64_t, std::uint64_t>, std::string> constants_;
  std::vector<std::uint64_t> wanted_pools_;
  std::uint64_t next_checkpoint_ = 0;
};

// Nearly all of a recording is short events of a few integers. This reads a run of those, with one check of bounds for
// each field, and stops at anything else.
template <typename Visit>
[[gnu::noinline, gnu::flatten]] void ChunkReader::read_short(ByteReader& window, std::uint64_t stop, Visit& visit) {
  constexpr std::size_t kShortBytes = 128;
  const std::span<const EventPlan* const> plans = plan_of_type_;
  const std::uint8_t* const first = window.data();
  const std::size_t length = std::min<std::uint64_t>(window.left(), stop - next_);
  const std::uint8_t* const last = first + (length - std::min(length, kShortBytes));
  const std::uint8_t* event = first;
  while (event < last) {
    const std::uint8_t* next = event;
    const std::uint64_t size = read_integer(next);
    const std::uint64_t type = read_integer(next);
    const std::uint8_t* const end = event + std::min<std::uint64_t>(size, kShortBytes);
    if (size >= kShortBytes || next > end) break;
    if (const EventPlan* const plan = type < plans.size() ? plans[type] : nullptr) {
      if (plan->integer_slots.empty()) break;
      event_.numbers = {};
      event_.plan = plan;
      for (const std::uint8_t slot : plan->integer_slots) {
        event_.numbers[slot] = read_integer(next);
        if (next > end) break;
      }
      if (next > end) break;
      visit(event_);
    }
    event = end;
  }
  window.skip(event - first);
  next_ += event - first;
}

inline void ChunkReader::decode(ByteReader& body, const EventPlan& plan) {
  event_.numbers = {};
  event_.plan = &plan;
  for (const auto& [encoding, slot, field] : plan.steps) {
    if (encoding == Encoding::kInteger) {
      event_.numbers[slot] = body.integer();
    } else if (encoding == Encoding::kByte) {
      event_.numbers[slot] = body.byte();
    } else if (encoding == Encoding::kString && slot < kFieldsInSpec) {
      body.string(&event_.strings[slot]);
    } else {
      metadata_->skip(*field, body);
    }
  }
}

template <typename Visit>
absl::Status ChunkReader::read(int fd, std::uint64_t budget, Visit&& visit) {
  fd_ = fd;
  const std::uint64_t stop = std::min(header_.size, next_ + budget);
  ByteReader window;
  while (next_ < stop) {
    read_short(window, stop, visit);
    if (window.left() < kLongestEventHeader) window = bytes_at(events_, next_, kLongestEventHeader);
    ByteReader body = window;
    const std::uint64_t size = body.integer();
    const std::uint64_t type = body.integer();
    const std::size_t header_bytes = window.left() - body.left();
    if (!body.ok() || size < header_bytes || size > header_.size - next_) return damage_here(!body.ok());

    const EventPlan* const plan = type < plan_of_type_.size() ? plan_of_type_[type] : nullptr;
    if (plan != nullptr && size <= kMaxEventBytes) {
      if (size > window.left()) window = bytes_at(events_, next_, size);
      if (size > window.left()) return damage_here(true);
      body = window.first(size);
      body.skip(header_bytes);
      decode(body, *plan);
      if (!body.ok()) return damage_here(false);
      visit(event_);
    } else if (size > window.left()) {
      if (bytes_at(events_, next_ + size - 1, 1).left() == 0) return damage_here(true);
      window = {};
    }
    window.skip(std::min<std::uint64_t>(size, window.left()));
    next_ += size;
  }
  return absl::OkStatus();
}

}  // namespace gcmeter::hotspot::jfr
