#include "collectors/segment/ring_reader.h"

#include <algorithm>
#include <utility>

namespace gcmeter {

RingReader::Drained RingReader::drain(const segment::Ring& ring) {
  Drained drained;
  const segment::Word tickets = segment::load_acquire(ring.tickets);
  const segment::Word oldest = tickets - std::min<segment::Word>(tickets, segment::kRingEntries);
  if (!std::exchange(started_, true)) {
    drained.missed_start = oldest > 0;
  } else if (oldest > next_) {
    drained.lost = oldest - next_;
  }

  const auto take = [&](segment::Word ticket) {
    segment::Event event;
    if (ticket < oldest || ticket >= tickets) {
      ++drained.lost;
    } else if (segment::read_event(ring, ticket, event)) {
      drained.events.push_back(event);
    } else {
      unfinished_.push_back(ticket);
    }
  };
  for (const segment::Word ticket : std::exchange(unfinished_, {})) take(ticket);
  for (segment::Word ticket = std::max(next_, oldest); ticket < tickets; ++ticket) take(ticket);
  next_ = tickets;
  return drained;
}

}  // namespace gcmeter
