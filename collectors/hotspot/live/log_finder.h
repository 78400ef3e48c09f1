// Which of a JVM's open files is its GC log.
#pragma once

#include "collectors/hotspot/live/log_follower.h"

namespace gcmeter::hotspot {

struct FoundLog {
  std::string key;  // The same through all rotations.
  UniqueFd file, directory;
  std::string name;
  // Files last changed before this Unix time are an earlier JVM's. Nullopt if the log may not go back to this one's
  // start.
  std::optional<Nanos> unix_start;
  std::optional<Nanos> jvm_start;  // On our clock, where only the log can tell.
  bool stamped = true;
  bool added_by_us = false;
};

struct LogHints {
  bool on_output = false;  // The JVM's options ask for a GC log, which may be going to its standard output.
  std::string launch_log;  // The path of one that gcmeter asked for when it started the JVM.
};

// The open log that says the most. `known` is the key of one that has been found before, and so may now be empty.
// NotFound if there is none.
absl::StatusOr<FoundLog> find_log(const Process& process, std::string_view known, const LogHints& hints);

// The last few lines of a file.
std::string read_tail(int file);

}  // namespace gcmeter::hotspot
