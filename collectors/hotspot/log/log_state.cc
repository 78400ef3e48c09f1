#include "collectors/hotspot/log/log_state.h"

#include <absl/strings/ascii.h>

#include <algorithm>

namespace gcmeter::hotspot {

using namespace std::chrono_literals;

bool Line::has_level(std::string_view level) const {
  const std::size_t place = decorations.find(level);
  return place != std::string_view::npos && place > 0 && decorations[place - 1] == '[';
}

TimedMessage split_timed(std::string_view message) {
  TimedMessage timed;
  timed.duration = take_duration(message, "ms", 1ms);
  if (!timed.duration) timed.duration = take_duration(message, "s", 1s);
  if (message.ends_with("s)") && message.size() > 3 && is_digit(message[message.size() - 3])) {
    message = without_trailing_blanks(message.substr(0, message.rfind('(')));  // "(0.111s, 0.115s)", up to JDK 16.
  }
  if (message.ends_with(')') && message.size() > 3 && is_digit(message[message.size() - 3])) {
    const std::size_t begin = message.rfind(' ') + 1;
    Scanner figures(message.substr(begin));
    if (const HeapChange change = figures.heap_change(); figures.ok()) {
      timed.heap = change;
      message = without_trailing_blanks(message.substr(0, begin));
    }
  }
  timed.title = message;
  return timed;
}

TitleWords split_title(std::string_view title) {
  constexpr std::size_t kMaxRemarks = 8;
  TitleWords words{title.substr(0, title.find(" ("))};
  const auto is_of_name = [](char c) { return absl::ascii_isalpha(c) || c == ' ' || c == '-' || c == '/'; };
  if (!std::ranges::all_of(words.name, is_of_name)) return {};
  int depth = 0;
  std::size_t begin = 0;
  for (std::size_t i = words.name.size(); i < title.size(); ++i) {
    if (title[i] == '(') {
      if (depth++ == 0) begin = i + 1;
    } else if (title[i] == ')' && depth > 0) {
      if (--depth == 0 && words.remarks.size() < kMaxRemarks) words.remarks.push_back(title.substr(begin, i - begin));
    } else if (depth == 0 && title[i] != ' ') {
      return {};
    }
  }
  return depth == 0 ? words : TitleWords{};
}

void LogState::set_time(const Stamps& stamps) {
  line.has_time = true;
  line.time = clock.map(stamps);
  last_stamp = line.decorations.substr(0, line.time ? stamps.length : 0);
  if (!line.time) return;
  events.reach(*line.time);
  if (!has_unix_origin && clock.unix_origin()) {
    model.set_unix_origin(*clock.unix_origin());
    has_unix_origin = true;
  }
}

void LogState::set_collector(Collector collector) {
  if (collector == events.collector()) return;
  events.set_collector(collector);
  for (auto& known : titles) known.clear();
}

void LogState::start_pause(const Title& title) {
  open_pause = StartedPause{title, now(), line.gc_id};
  work.clear();
  if (!events.covers().pause_starts) events.see({.pause_starts = true});
}

void LogState::count_unparsed() {
  if (line_may_be_cut) return;
  ++unparsed_lines;
  model.series(Metric::kUnparsedLines).add(1.0);
}

void LogState::break_off() {
  last_stamp = {};
  events.break_off();
  figures.break_off();
  open_pause.reset();
  work.clear();
  operation.clear();
  generational = {.region_bytes = generational.region_bytes, .region_bytes_stated = generational.region_bytes_stated};
  zgc = {.soft_max = zgc.soft_max, .has_tables = zgc.has_tables};
  shenandoah = {};
}

}  // namespace gcmeter::hotspot
