#pragma once

#include "collectors/hotspot/live/process_access.h"

namespace gcmeter::hotspot {

// The directory of chunk files that a JVM's flight recorder writes, walked in order. It may block.
class Repository {
 public:
  // Starts at the chunk that the JVM is writing, or at its oldest. NotFound while nothing is being recorded.
  static absl::StatusOr<Repository> open(const Process& process, bool from_oldest);

  [[nodiscard]] int chunk() const { return chunk_.get(); }

  [[nodiscard]] bool is_later_than(const Repository& other) const { return started_ticks_ > other.started_ticks_; }

  // Goes on to the next chunk. False if there is none yet.
  bool advance();

 private:
  Repository(UniqueFd directory, uid_t owner) : directory_(std::move(directory)), owner_(owner) {}

  UniqueFd directory_, chunk_;
  uid_t owner_;
  std::uint64_t started_ticks_ = 0;
};

}  // namespace gcmeter::hotspot
