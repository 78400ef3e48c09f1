// The running figures that a collector steers by. The library and the exporter both compute them, with this code.
// Header-only and free of libm, since libgcmeter links libc alone.
#pragma once

#include <cstdint>

namespace gcmeter {

struct MeanAndDeviation {
  double mean = 0, deviation = 0;
};

// Each new value has weight 0.3, so the last few cycles dominate.
struct DecayingAverage {
  double mean = 0, variance = 0;

  void add(double value, bool first) {
    constexpr double kWeight = 0.3;
    const double difference = value - mean;
    mean = first ? value : mean + kWeight * difference;
    variance = first ? 0 : (1 - kWeight) * (variance + kWeight * difference * difference);
  }
  [[nodiscard]] MeanAndDeviation get() const { return {mean, __builtin_sqrt(variance)}; }
};

struct CycleStatistics {
  static constexpr std::uint64_t kCyclesUntilWarm = 3;

  std::uint64_t count = 0;
  std::int64_t last_end_ns = 0;
  DecayingAverage normalized_ns;

  // `boost` is the workers that ran over the usual number: the cycle would otherwise have taken that much longer.
  void add(std::int64_t end_ns, std::int64_t duration_ns, double boost) {
    normalized_ns.add(static_cast<double>(duration_ns) * boost, count == 0);
    last_end_ns = end_ns;
    ++count;
  }
};

// A growing total's rate over its last ten samples, which are meant to be 100 ms apart.
class RateWindow {
 public:
  static constexpr int kSamples = 10;
  static constexpr std::int64_t kPeriodNs = 100'000'000;

  // Ignores a reading that follows the last by under 3/4 of a period: a burst over a sliver of time is no rate.
  // Returns whether it took a sample.
  bool observe(std::uint64_t total, std::int64_t now_ns) {
    if (started_ && now_ns - last_ns_ < kPeriodNs * 3 / 4) return false;
    const bool sampled = started_ && total >= last_total_;
    if (sampled) {
      rates_[taken_++ % kSamples] =
          static_cast<double>(total - last_total_) * 1e9 / static_cast<double>(now_ns - last_ns_);
    }
    started_ = true;
    last_total_ = total;
    last_ns_ = now_ns;
    return sampled;
  }

  [[nodiscard]] bool empty() const { return taken_ == 0; }
  [[nodiscard]] double latest() const { return rates_[(taken_ - 1) % kSamples]; }

  // Per second. Requires !empty().
  [[nodiscard]] MeanAndDeviation get() const {
    const int count = taken_ < kSamples ? static_cast<int>(taken_) : kSamples;
    double sum = 0, squares = 0;
    for (int i = 0; i < count; ++i) sum += rates_[i];
    const double mean = sum / count;
    for (int i = 0; i < count; ++i) squares += (rates_[i] - mean) * (rates_[i] - mean);
    return {mean, __builtin_sqrt(squares / count)};
  }

 private:
  double rates_[kSamples] = {};
  std::uint64_t taken_ = 0, last_total_ = 0;
  std::int64_t last_ns_ = 0;
  bool started_ = false;
};

}  // namespace gcmeter
