#pragma once

#include <functional>
#include <map>

#include "collectors/load/load_source.h"
#include "collectors/source.h"

namespace gcmeter {

struct DiscoveryOptions {
  std::vector<std::shared_ptr<Probe>> probes;  // The first to recognise a process reads it.
  StandaloneLister standalones;
  std::vector<pid_t> pids;  // If there are any, only these processes...
  bool descendants = true;  // ...and theirs.
  std::function<bool(const std::string& name)> wanted;
  Nanos min_age = std::chrono::seconds(5);
  std::size_t max_processes = 2048;
  Nanos period = std::chrono::seconds(1);
};

struct Found {
  std::uint64_t id = 0;                    // Never used twice.
  std::shared_ptr<const Process> process;  // Null for a Standalone.
  UniqueFd exit_signal;                    // A pidfd, where the kernel has them.
  std::string name;
  std::vector<std::unique_ptr<Source>> sources;
};

struct Unwatched {
  pid_t pid = 0;
  std::string name;
  bool denied = false;  // Otherwise it is past the limit on processes.
  std::string reason;
};

struct Scan {
  std::vector<Found> found;
  std::vector<std::uint64_t> gone;
  std::vector<Unwatched> unwatched;  // All of them, not only new ones.
};

// Looks through /proc. Scans may block, and must not overlap.
class Discovery {
 public:
  explicit Discovery(DiscoveryOptions options);

  // What has changed since the last scan.
  Scan scan(Nanos now);

 private:
  struct Entry {
    std::uint64_t seen_in_scan = 0;
    Nanos next_look{};
    std::optional<std::uint64_t> followed_start;  // Its start, if it was in scope: it stays so if its parent exits.
    std::uint64_t id = 0;                         // While watched.
    std::shared_ptr<const Process> process;
    std::optional<Unwatched> unwatched;
  };

  [[nodiscard]] std::optional<std::vector<pid_t>> list_pids() const;
  [[nodiscard]] bool in_scope(pid_t pid, const ProcessStat& stat) const;
  void look_at(pid_t pid, Entry& entry, Nanos now, Scan& result);
  [[nodiscard]] absl::StatusOr<Recognized> probe(const std::shared_ptr<const Process>& process) const;
  void forget(Entry& entry, Scan& result);
  void scan_standalones(Scan& result);

  DiscoveryOptions options_;
  LoadSources load_sources_;
  std::map<pid_t, Entry> entries_;
  std::map<std::string, std::uint64_t> standalones_;  // The id is 0 for one that is filtered out.
  std::uint64_t scans_ = 0, last_id_ = 0;
  std::size_t watched_ = 0;
};

}  // namespace gcmeter
