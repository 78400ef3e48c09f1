#pragma once

#include <map>

#include "collectors/hotspot/live/process_access.h"

namespace gcmeter::hotspot {

// gcmeter's private directory in a JVM's /tmp: it holds the added log, and the locks by which several gcmeters agree
// who looks after what. Use it only as the JVM's user.
class WorkDirectory {
 public:
  // Makes it unless it is there. Refuses one that another user could tamper with.
  absl::Status ensure(int tmp, const ProcessStatus& jvm);

  // False while another gcmeter holds it. A lock ends with its holder, which is how the next one knows to take over.
  absl::StatusOr<bool> lock(const std::string& name);
  [[nodiscard]] bool holds(const std::string& name) const { return locks_.contains(name); }

  [[nodiscard]] bool has_log() const;
  [[nodiscard]] bool has_room_for_log() const;
  void remove_log() const;

  // Gives up the locks, and removes the directory if that leaves it empty.
  void leave(int tmp);

 private:
  std::string name_;
  UniqueFd directory_;
  std::map<std::string, UniqueFd> locks_;
};

}  // namespace gcmeter::hotspot
