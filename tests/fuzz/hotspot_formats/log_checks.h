#pragma once

#include <cstdlib>

#include "collectors/hotspot/log/log_parser.h"
#include "tests/unit/hotspot_formats/figures.h"

namespace gcmeter::testing {

// Reads `text` whole and in two pieces, which must agree, and then as a live log.
inline void check_log(std::string_view first_line, std::string_view text) {
  const auto read = [&](std::size_t cut, bool live) {
    ProcessModel model("fuzz", "", {});
    hotspot::LogParser parser(model);
    using std::chrono::hours;
    if (live) parser.set_clock({.now = hours(2), .jvm_start = hours(1), .unix_origin = hours(490'000)});
    parser.feed(first_line);
    parser.feed(std::string(text.substr(0, cut)));
    if (live) {
      static_cast<void>(parser.open_pause());
      parser.skip();
      model.advance(hours(2));
    }
    parser.feed(std::string(text.substr(cut)));
    parser.finish();
    static_cast<void>(parser.gaps());
    model.finish();
    return figures_of(model);
  };
  if (read(0, false) != read(text.size() / 2, false)) std::abort();
  read(text.size() / 3, true);
  hotspot::first_stamp(text);
  hotspot::last_stamp(text);
}

}  // namespace gcmeter::testing
