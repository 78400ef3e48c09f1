#pragma once

#include <absl/status/status.h>

#include <string_view>

namespace gcmeter {

enum class LogLevel { kDebug, kInfo, kWarn, kError };

// The default is kWarn, which suits a library inside someone else's process.
void set_log_level(LogLevel least);

// One logfmt line on standard error. Any bytes in `message` stay inside that line.
void log_message(LogLevel level, std::string_view message);

inline std::string_view message_of(const absl::Status& status) {
  return {status.message().data(), status.message().size()};
}

}  // namespace gcmeter
