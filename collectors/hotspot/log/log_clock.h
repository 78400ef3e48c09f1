#pragma once

#include "collectors/hotspot/log/log_parser.h"
#include "collectors/hotspot/log/stamps.h"

namespace gcmeter::hotspot {

// Maps the stamps of one run of a JVM to the model's clock. For a recording, that clock is uptime if the log has it.
class LogClock {
 public:
  // A recording's first stamp maps to `resume_at`, if the model already holds an earlier run.
  explicit LogClock(When resume_at) : resume_at_(resume_at) {}

  void set_live(const LiveClock& live) { live_ = live; }

  When map(const Stamps& stamps);
  [[nodiscard]] Nanos no_later_than_now(Nanos at) const { return std::min(at, live_ ? live_->now : kTimeLimit); }

  // Whether these stamps must be from another run. Threads stamp a line before they wait their turn to write it, so
  // a small step back means nothing, unless a new file has just begun.
  [[nodiscard]] bool is_restart(const Stamps& stamps, bool after_banner) const;

  [[nodiscard]] bool needs_date() const { return live_ ? !live_->jvm_start : !unix_origin_; }
  [[nodiscard]] When unix_origin() const { return live_ || resume_at_ ? std::nullopt : unix_origin_; }
  [[nodiscard]] When jvm_start() const { return jvm_start_; }

 private:
  When map_live(const Stamps& stamps);
  When map_recorded(const Stamps& stamps);

  std::optional<LiveClock> live_;
  When resume_at_, unix_origin_, jvm_start_, last_uptime_;
  When counter_offset_;  // Added to uptime or monotonic time; empty while a recording goes by its dates.
  std::optional<bool> nanos_are_uptime_;
  When last_;
};

}  // namespace gcmeter::hotspot
