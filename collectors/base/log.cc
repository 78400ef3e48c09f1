#include "collectors/base/log.h"

#include <absl/time/clock.h>
#include <fmt/core.h>

#include <atomic>
#include <cstdio>

#include "collectors/base/text.h"

namespace gcmeter {
namespace {
constexpr std::size_t kMaxMessageBytes = 4096;
std::atomic<LogLevel> least_level{LogLevel::kWarn};  // Relaxed: it guards no other data.
}  // namespace

void set_log_level(LogLevel least) { least_level.store(least, std::memory_order_relaxed); }

void log_message(LogLevel level, std::string_view message) {
  if (level < least_level.load(std::memory_order_relaxed)) return;
  constexpr const char* kNames[] = {"debug", "info", "warn", "error"};
  const std::string line = fmt::format("time={} level={} source=gcmeter msg=\"{}\"\n",
                                       absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone()),
                                       kNames[static_cast<int>(level)], escaped(printable(message, kMaxMessageBytes)));
  std::fputs(line.c_str(), stderr);
}

}  // namespace gcmeter
