#include "collectors/hotspot/live/perf_counters.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <bit>
#include <cstring>

#include "collectors/base/text.h"
#include "collectors/hotspot/live/java_command.h"

namespace gcmeter::hotspot {
namespace {

constexpr std::string_view kMagic = "\xca\xfe\xc0\xc0";
constexpr std::int64_t kLargestValue = std::int64_t{1} << 59;  // 18 years; sums of a few cannot overflow.

struct FileHeader {
  char magic[4];
  std::uint8_t little_endian, major, minor, ready;
  std::uint32_t used, overflow;
  std::int64_t modified;
  std::uint32_t first_entry, entries;
};

struct EntryHeader {
  std::uint32_t length, name_offset, vector_length;
  char type;
  std::uint8_t flags, unit, variability;
  std::uint32_t data_offset;
};

// Requires that it lies within `bytes`.
template <typename Value>
Value load(std::string_view bytes, std::size_t offset) {
  Value value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

std::string_view until_nul(std::string_view bytes) { return bytes.substr(0, bytes.find('\0')); }

// The data of each counter, by name.
class Entries {
 public:
  absl::Status read(std::string_view file, const FileHeader& header) {
    std::size_t offset = header.first_entry;
    for (std::uint32_t i = 0; i < header.entries; ++i) {
      const auto damaged = [&] { return absl::DataLossError(fmt::format("damaged at byte {}", offset)); };
      if (offset < sizeof header || offset + sizeof(EntryHeader) > file.size()) return damaged();
      const auto entry = load<EntryHeader>(file, offset);
      const std::size_t data_bytes = entry.type == 'J' ? sizeof(std::int64_t) : entry.vector_length;
      if (entry.length < sizeof entry || entry.length > file.size() - offset || entry.name_offset >= entry.length ||
          entry.data_offset + data_bytes > entry.length) {
        return damaged();
      }
      const std::string_view bytes = file.substr(offset, entry.length);
      (entry.type == 'J' ? numbers_ : texts_)
          .emplace(until_nul(bytes.substr(entry.name_offset)), bytes.substr(entry.data_offset, data_bytes));
      offset += entry.length;
    }
    return absl::OkStatus();
  }

  // Empty if there is no such counter.
  [[nodiscard]] std::string_view number_bytes(std::string_view name) const { return find(numbers_, name); }
  [[nodiscard]] std::string_view text_bytes(std::string_view name) const { return find(texts_, name); }
  [[nodiscard]] std::string_view text(std::string_view name) const { return until_nul(text_bytes(name)); }
  // Zero if there is none.
  [[nodiscard]] std::int64_t number(std::string_view name) const {
    const std::string_view bytes = number_bytes(name);
    return bytes.empty() ? 0 : load<std::int64_t>(bytes, 0);
  }

 private:
  using Map = absl::flat_hash_map<std::string_view, std::string_view>;

  static std::string_view find(const Map& map, std::string_view name) {
    const auto found = map.find(name);
    return found == map.end() ? std::string_view() : found->second;
  }

  Map numbers_, texts_;
};

// Calls visit(value, name, numbers...) for each, where `name` is a format for the numbers.
template <typename Visit>
void for_each_number(PerfValues& values, Visit visit) {
  for (std::size_t i = 0; i < values.collectors.size(); ++i) {
    visit(values.collectors[i].started, "sun.gc.collector.{}.invocations", i);
    visit(values.collectors[i].time, "sun.gc.collector.{}.time", i);
    visit(values.collectors[i].last_entry, "sun.gc.collector.{}.lastEntryTime", i);
    visit(values.collectors[i].last_exit, "sun.gc.collector.{}.lastExitTime", i);
  }
  for (std::size_t i = 0; i < values.generations.size(); ++i) {
    PerfValues::Area& generation = values.generations[i];
    visit(generation.max, "sun.gc.generation.{}.maxCapacity", i);
    for (std::size_t j = 0; j < generation.spaces.size(); ++j) {
      visit(generation.spaces[j].used, "sun.gc.generation.{}.space.{}.used", i, j);
      visit(generation.spaces[j].capacity, "sun.gc.generation.{}.space.{}.capacity", i, j);
      visit(generation.spaces[j].max, "sun.gc.generation.{}.space.{}.maxCapacity", i, j);
    }
  }
  for (std::size_t age = 1; age < values.bytes_by_age.size(); ++age) {
    visit(values.bytes_by_age[age], "sun.gc.generation.0.agetable.bytes.{:02}", age);
  }
  visit(values.metaspace.used, "sun.gc.metaspace.used");
  visit(values.metaspace.capacity, "sun.gc.metaspace.capacity");
  visit(values.metaspace.max, "sun.gc.metaspace.maxCapacity");
  visit(values.tenuring_threshold, "sun.gc.policy.tenuringThreshold");
  visit(values.safepoints, "sun.rt.safepoints");
  visit(values.safepoint_time, "sun.rt.safepointTime");
  visit(values.safepoint_sync_time, "sun.rt.safepointSyncTime");
  visit(values.tlab_threads, "sun.gc.tlab.allocThreads");
  visit(values.tlab_refills, "sun.gc.tlab.fills");
  visit(values.tlab_max_refills, "sun.gc.tlab.maxFills");
  visit(values.tlab_slow_allocations, "sun.gc.tlab.slowAlloc");
  visit(values.tlab_words, "sun.gc.tlab.alloc");
  visit(values.tlab_gc_waste_words, "sun.gc.tlab.gcWaste");
  visit(values.tlab_refill_waste_words, "sun.gc.tlab.refillWaste");
  visit(values.tlab_slow_waste_words, "sun.gc.tlab.slowWaste");
  visit(values.tlab_fast_waste_words, "sun.gc.tlab.fastWaste");
  visit(values.sampled_at, "sun.os.hrt.ticks");
  visit(values.created_unix_millis, "sun.rt.createVmBeginTime");
}

Collector collector_of(const Entries& entries) {
  const std::string_view policy = entries.text("sun.gc.policy.name");
  if (policy == "GarbageFirst") return Collector::kG1;
  if (policy.ends_with(":CMS")) return Collector::kCms;
  if (policy.starts_with("ParScav")) return Collector::kParallel;
  if (policy.ends_with(":MSC")) return Collector::kSerial;
  if (entries.text("sun.gc.collector.1.name").starts_with("Shenandoah")) {
    const bool generational = entries.text("java.rt.vmArgs").find("GCMode=generational") != std::string_view::npos;
    return generational ? Collector::kShenandoahGenerational : Collector::kShenandoah;
  }
  if (entries.text("sun.gc.collector.0.name").starts_with("ZGC")) return Collector::kZgcGenerational;
  const std::string_view heap = entries.text("sun.gc.generation.1.name");
  if (policy.empty() && heap == "old") return Collector::kZgc;
  return policy.empty() && heap == "Heap" ? Collector::kEpsilon : Collector::kUnknown;
}

PerfIdentity identity_of(const Entries& entries) {
  const std::string_view version = entries.text("java.property.java.version");
  const std::string_view command = entries.text("sun.rt.javaCommand");
  return {.collector = collector_of(entries),
          .version = printable(version),
          .release = feature_release(version),
          .program = printable(base_name(command.substr(0, command.find(' ')))),
          .attachable = entries.text("sun.rt.jvmCapabilities").starts_with('1'),
          .listens_unasked = entries.text("java.rt.vmArgs").find("+StartAttachListener") != std::string_view::npos,
          .asks_for_gc_log = asks_for_gc_log(entries.text("java.rt.vmArgs"))};
}

}  // namespace

absl::StatusOr<PerfLayout> PerfLayout::parse(std::string_view file) {
  if (file.size() < sizeof(FileHeader)) return absl::DataLossError("the file is cut short");
  const auto header = load<FileHeader>(file, 0);
  if (header.ready == 0) return absl::UnavailableError("the JVM is still starting");
  if (!file.starts_with(kMagic) || header.major != 2 ||
      (header.little_endian == 1) != (std::endian::native == std::endian::little)) {
    return absl::DataLossError("the file is not of a known format");
  }
  Entries entries;
  if (const absl::Status status = entries.read(file, header); !status.ok()) return status;
  // The flag is raised before the last counters are made. This one is filled in when the JVM has been created.
  if (entries.number("sun.rt.createVmBeginTime") == 0) return absl::UnavailableError("the JVM is still starting");
  if (entries.number("sun.os.hrt.frequency") != 1'000'000'000) {
    return absl::DataLossError("its clock does not count nanoseconds");
  }

  PerfLayout layout;
  layout.identity_ = identity_of(entries);
  layout.extent_ = sizeof header;
  const auto locate = [&](std::string_view data) {
    if (data.empty()) return Text{};
    const Text found{static_cast<std::uint32_t>(data.data() - file.data()), static_cast<std::uint32_t>(data.size())};
    layout.extent_ = std::max<std::size_t>(layout.extent_, found.offset + found.length);
    return found;
  };
  PerfValues unused;
  for_each_number(unused, [&](const PerfValues::Value&, std::string_view name, auto... numbers) {
    layout.offsets_.push_back(locate(entries.number_bytes(fmt::format(fmt::runtime(name), numbers...))).offset);
  });
  layout.cause_ = locate(entries.text_bytes("sun.gc.cause").substr(0, kMaxLabelBytes));
  layout.last_cause_ = locate(entries.text_bytes("sun.gc.lastCause").substr(0, kMaxLabelBytes));
  return layout;
}

absl::Status PerfLayout::decode(std::string_view file, PerfValues& values) const {
  if (file.size() < extent_) return absl::DataLossError("the file is cut short");
  if (!file.starts_with(kMagic)) return absl::DataLossError("the file is not of a known format");
  auto offset = offsets_.begin();
  for_each_number(values, [&](PerfValues::Value& value, auto...) {
    const std::int64_t number = *offset == 0 ? -1 : load<std::int64_t>(file, *offset);
    value = number >= 0 && number < kLargestValue ? std::optional(number) : std::nullopt;
    ++offset;
  });
  values.cause = until_nul(file.substr(cause_.offset, cause_.length));
  values.last_cause = until_nul(file.substr(last_cause_.offset, last_cause_.length));
  return absl::OkStatus();
}

int feature_release(std::string_view version) {
  if (version.starts_with("1.")) version.remove_prefix(2);
  return parse_number<std::uint8_t>(version.substr(0, version.find_first_not_of("0123456789"))).value_or(0);
}

}  // namespace gcmeter::hotspot
