// Turns the bytes of a HotSpot GC log, unified (JDK 9 and later) or older, into calls on a model.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "collectors/hotspot/ownership.h"
#include "collectors/hotspot/vocabulary.h"
#include "collectors/model/process_model.h"

namespace gcmeter::hotspot {

// How a running JVM's stamps map to the model's clock. The parser uses the best stamp that a line has: timenanos, then
// uptime if `jvm_start` is known, then wall time. A line with none that it can map gives totals and no MMU.
struct LiveClock {
  Nanos now{};                       // No line is taken to be later than this.
  std::optional<Nanos> jvm_start;    // When uptime was zero.
  std::optional<Nanos> unix_origin;  // Unix time at zero on the model's clock.
  Nanos monotonic_offset{};          // The JVM's CLOCK_MONOTONIC minus ours: not zero in a time namespace.
};

struct LogFacts {
  LogCoverage covers;
  Collector collector = Collector::kUnknown;
  std::string version;         // Empty without a header.
  bool unified = false;        // Else the format of JDK 8, if there are any `gc_lines`.
  std::uint64_t gc_lines = 0;  // Understood. None after a fair amount of input means that this is no GC log.
  std::uint64_t unparsed_lines = 0;
  std::uint64_t pauses = 0;        // Counted in the model by this parser.
  std::optional<Interval> stamps;  // First and last, on the model's clock. Empty if there are none.
  std::optional<Nanos> jvm_start;  // On the model's clock, where a line has had uptime beside another stamp.
};

struct OpenPause {
  Nanos begin;
  Phase phase;
  std::optional<std::uint64_t> gc_id;
  std::string_view cause;  // Lasts until the next call on the parser.
};

// One log, through all its rotations. Never blocks; memory is bounded whatever the input. Belongs to the model's
// thread. It adds to counters and never sets them, so they go on from wherever another source left them.
class LogParser {
 public:
  // Longer lines are skipped. G1's per-worker lines, the longest that are real, take about 10 bytes a worker.
  static constexpr std::size_t kMaxLineBytes = 64 * 1024;

  // Without set_clock() the log is a recording: the parser picks the clock, and advances the model itself.
  explicit LogParser(ProcessModel& model);
  ~LogParser();
  LogParser(const LogParser&) = delete;
  LogParser& operator=(const LogParser&) = delete;

  // For a running JVM: call it before each feed(). The caller advances the model.
  void set_clock(const LiveClock& clock);

  // The log counts the events of `statistic` that end after `since`, or none if that is nullopt. At first it counts
  // all. While it counts kPauses or kSafepoints, the parser calls Blocking::cover() for each basis whose inputs it has
  // seen, from `since` or its first line, whichever is later. It never calls uncover(): do that when the log goes.
  void count_from(Statistic statistic, std::optional<Nanos> since);

  // What the caller knows before any line shows it, such as the selection of a log that it turned on itself. Bases are
  // then covered from `since`. Either argument may say nothing.
  void assume(Collector collector, const LogCoverage& covers, Nanos since);

  // Called when the log goes on with another run of the JVM, before its first line. It returns the model to use from
  // there, and may call set_clock(). Without it the model stays the same. facts() starts afresh after the call.
  void on_restart(std::function<ProcessModel&()> next_model);

  // Any piece of the log. An unfinished last line waits for the next call.
  void feed(std::string_view bytes);
  // The next bytes do not follow the last (truncation, a lost file, a seek to the end). Drops the unfinished line and
  // what is open. Bases are covered afresh from the next line, so uncover() them first if events were lost.
  void skip();
  // One file of a set has ended: takes in a last line that has no line end, if it is whole.
  void flush();
  // The log has ended: flush(), and takes in a pause that was waiting for the lines that follow it.
  void finish();

  [[nodiscard]] const LogFacts& facts() const;
  // The pause whose start line has come and whose end has not. The caller gives it to the model if the log owns it.
  [[nodiscard]] std::optional<OpenPause> open_pause() const;
  // What this log lacks so far, each with the flag that would add it: for ProcessModel::set_gaps().
  [[nodiscard]] std::vector<Gap> gaps() const;

 private:
  class Reader;
  std::unique_ptr<Reader> reader_;
};

struct LogStamp {
  std::optional<Nanos> uptime, unix_time;
};

// The stamps of the first or last line of `text` that has any. With a file's modification time, the last uptime gives
// LiveClock::jvm_start for a log whose process is out of sight; the first orders a rotated set.
LogStamp first_stamp(std::string_view text);
LogStamp last_stamp(std::string_view text);

}  // namespace gcmeter::hotspot
