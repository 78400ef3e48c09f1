#pragma once

#include <chrono>

namespace gcmeter {

// Durations, and instants on one model's clock: CLOCK_MONOTONIC for a live process, any fixed origin for a file.
using Nanos = std::chrono::nanoseconds;

struct Interval {  // Half-open.
  Nanos begin{}, end{};

  [[nodiscard]] constexpr Nanos length() const { return end - begin; }
  friend constexpr bool operator==(Interval, Interval) = default;
};

// Sources keep instants and durations within this (36 years) of zero, so that sums and differences cannot overflow.
inline constexpr Nanos kTimeLimit{std::int64_t{1} << 60};

inline Nanos monotonic_now() { return std::chrono::steady_clock::now().time_since_epoch(); }
inline Nanos unix_now() { return std::chrono::system_clock::now().time_since_epoch(); }

// A division: multiplying by 1e-9 gives a different double for many values.
constexpr double to_seconds(Nanos time) { return static_cast<double>(time.count()) / 1e9; }

}  // namespace gcmeter
