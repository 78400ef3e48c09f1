// The counters that HotSpot keeps in its hsperfdata file, JDK 8 to 25.
#pragma once

#include <absl/status/statusor.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "collectors/hotspot/vocabulary.h"

namespace gcmeter::hotspot {

// What does not change once the JVM has started.
struct PerfIdentity {
  Collector collector = Collector::kUnknown;
  std::string version;  // "17.0.15", "1.8.0_472".
  int release = 0;      // 17, 8. Zero if unknown.
  std::string program;  // The first word of the command: the main class or jar.
  bool attachable = false;
  bool listens_unasked = false;
  bool asks_for_gc_log = false;
};

// Each is absent if the JVM lacks it or it is impossible. Times are nanoseconds since the JVM started.
struct PerfValues {
  using Value = std::optional<std::int64_t>;

  struct Pauses {
    Value started, time, last_entry, last_exit;

    friend bool operator==(const Pauses&, const Pauses&) = default;
  };
  struct Space {
    Value used, capacity, max;
  };
  struct Area {
    Value max;
    std::array<Space, 3> spaces;
  };

  std::array<Pauses, 3> collectors;
  std::array<Area, 2> generations;
  Space metaspace;
  std::array<Value, 16> bytes_by_age;
  Value tenuring_threshold;
  Value safepoints, safepoint_time, safepoint_sync_time;
  Value tlab_threads, tlab_refills, tlab_max_refills, tlab_slow_allocations;
  Value tlab_words, tlab_gc_waste_words, tlab_refill_waste_words, tlab_slow_waste_words, tlab_fast_waste_words;
  Value sampled_at;  // Only while the JVM has a thread that samples eden: up to JDK 21.
  Value created_unix_millis;
  std::string cause, last_cause;
};

// Where the values lie in one JVM's file. Every byte given to it is untrusted.
class PerfLayout {
 public:
  static constexpr std::size_t kMaxFileBytes = 2 << 20;  // The most that -XX:PerfDataMemorySize allows.

  // Unavailable while the JVM is still starting; DataLoss for anything but a file of version 2 in our byte order.
  static absl::StatusOr<PerfLayout> parse(std::string_view file);

  [[nodiscard]] const PerfIdentity& identity() const { return identity_; }
  // How much of the file's start decode() needs.
  [[nodiscard]] std::size_t extent() const { return extent_; }

  absl::Status decode(std::string_view file, PerfValues& values) const;

 private:
  struct Text {
    std::uint32_t offset = 0, length = 0;
  };

  PerfIdentity identity_;
  std::vector<std::uint32_t> offsets_;  // In the order of for_each_number(); zero for one that is absent.
  Text cause_, last_cause_;
  std::size_t extent_ = 0;
};

// The feature release of a version such as "1.8.0_472" or "21.0.10"; zero if it has none.
int feature_release(std::string_view version);

}  // namespace gcmeter::hotspot
