#include "collectors/hotspot/log/log_clock.h"

namespace gcmeter::hotspot {

using namespace std::chrono_literals;

When LogClock::map(const Stamps& stamps) {
  if (stamps.uptime || stamps.nanos) last_uptime_ = stamps.uptime ? stamps.uptime : stamps.nanos;
  const When at = live_ ? map_live(stamps) : map_recorded(stamps);
  if (!at || *at < -kTimeLimit / 2 || *at > kTimeLimit / 2) return std::nullopt;
  last_ = at;
  return no_later_than_now(*at);
}

When LogClock::map_live(const Stamps& stamps) {
  const LiveClock& live = *live_;
  When monotonic = stamps.monotonic, uptime = stamps.uptime;
  if (stamps.nanos) {
    if (!nanos_are_uptime_) {
      // It is monotonic time only if that puts the line in the JVM's life.
      const Nanos as_monotonic = *stamps.nanos - live.monotonic_offset;
      nanos_are_uptime_ = live.jvm_start ? as_monotonic < *live.jvm_start ||
                                               std::chrono::abs(*live.jvm_start + *stamps.nanos - live.now) < 2s
                                         : stamps.unix_time || live.now - as_monotonic > 1min;
    }
    (*nanos_are_uptime_ ? uptime : monotonic) = stamps.nanos;
  }
  if (!monotonic && uptime && live.jvm_start) return *live.jvm_start + *uptime;
  if (!monotonic && !(stamps.unix_time && live.unix_origin)) return std::nullopt;
  const Nanos at = monotonic ? *monotonic - live.monotonic_offset : *stamps.unix_time - *live.unix_origin;
  if (uptime) jvm_start_ = at - *uptime;
  return at;
}

When LogClock::map_recorded(const Stamps& stamps) {
  const When counter = stamps.monotonic && !stamps.uptime_is_exact ? stamps.monotonic
                       : stamps.uptime                             ? stamps.uptime
                                                                   : stamps.nanos;
  if (!last_ && counter) counter_offset_ = resume_at_.value_or(stamps.uptime.value_or(*counter)) - *counter;
  if (counter && counter_offset_) {
    const Nanos at = *counter + *counter_offset_;
    if (stamps.unix_time && !unix_origin_) unix_origin_ = *stamps.unix_time - at;
    return at;
  }
  if (!stamps.unix_time) return std::nullopt;
  if (!unix_origin_) unix_origin_ = *stamps.unix_time - last_.value_or(resume_at_.value_or(Nanos{}));
  // The wall clock was set back. Going on from the last line keeps the two stretches of pauses apart.
  if (last_ && *stamps.unix_time - *unix_origin_ < *last_ - 10s) unix_origin_ = *stamps.unix_time - *last_;
  return *stamps.unix_time - *unix_origin_;
}

bool LogClock::is_restart(const Stamps& stamps, bool after_banner) const {
  const When uptime = stamps.uptime ? stamps.uptime : stamps.nanos;
  if (!uptime || !last_uptime_) return false;
  const Nanos step_back = *last_uptime_ - *uptime;
  return step_back > 1min || (step_back > 10s && step_back > *uptime) || (after_banner && step_back > 10ms);
}

}  // namespace gcmeter::hotspot
