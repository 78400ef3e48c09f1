#pragma once

#include <vector>

#include "instrumentation/shared/segment.h"

namespace gcmeter {

// One reader's place in an event ring. The ring itself is never written.
class RingReader {
 public:
  struct Drained {
    std::vector<segment::Event> events;
    std::uint64_t lost = 0;
    bool missed_start = false;  // The first drain found the oldest events already overwritten.
  };

  // An unfinished entry is skipped, and tried again until it is finished or overwritten.
  Drained drain(const segment::Ring& ring);

 private:
  bool started_ = false;
  segment::Word next_ = 0;
  std::vector<segment::Word> unfinished_;
};

}  // namespace gcmeter
