#pragma once

#include <ctime>
#include <optional>

#include "collectors/base/time.h"

namespace gcmeter {

// For the clocks that std::chrono lacks. Nullopt for the CPU clock of a process that has gone.
inline std::optional<Nanos> read_clock(clockid_t clock) {
  timespec time{};
  if (::clock_gettime(clock, &time) != 0) return std::nullopt;
  return std::chrono::seconds(time.tv_sec) + Nanos(time.tv_nsec);
}

}  // namespace gcmeter
