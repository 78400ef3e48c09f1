#pragma once

#include <map>
#include <mutex>

#include "collectors/hotspot/live/log_finder.h"
#include "collectors/source.h"

namespace gcmeter::hotspot {

// The logs that match --jvm.log and belong to no JVM in sight. Safe on any thread.
class StandaloneLogs {
 public:
  static constexpr std::size_t kMaxLogs = 1024;

  explicit StandaloneLogs(std::vector<std::string> globs) : globs_(std::move(globs)) {}

  [[nodiscard]] bool wanted() const { return !globs_.empty(); }

  // The log is this process's, and stays so after its exit until someone writes to it again.
  void claim(const FoundLog& log, std::shared_ptr<const Process> process);

  std::vector<Standalone> list();

 private:
  using Identity = std::tuple<dev_t, ino_t, std::string>;  // The directory and the stem, whatever the mount.
  struct Claim {
    std::shared_ptr<const Process> process;  // Null once it has exited.
    Nanos unix_exit{};
  };
  struct Match {
    Identity identity;
    uid_t owner;
    Nanos modified;
  };

  [[nodiscard]] std::map<std::string, Match> matches() const;
  void age_claims(const std::map<std::string, Match>& matches);

  const std::vector<std::string> globs_;
  std::mutex mutex_;
  std::map<Identity, Claim> claims_;
  std::map<std::string, std::string> names_;  // By path: those seen at the last listing.
};

}  // namespace gcmeter::hotspot
