#pragma once

#include <string>
#include <vector>

#include "collectors/hotspot/live/hotspot.h"

namespace gcmeter {

// A command, with the options that make it log and record from its start if it is `java`. Any other command stays as it
// is, and so does a `java` whose release is unknown: an option that it lacked would stop it from starting.
class JavaLaunch {
 public:
  // `options.attach` asks for the log, and `options.allocations` for the recording.
  JavaLaunch(std::vector<std::string> command, const HotspotOptions& options);
  ~JavaLaunch();  // Removes the files.
  JavaLaunch(const JavaLaunch&) = delete;
  JavaLaunch& operator=(const JavaLaunch&) = delete;

  [[nodiscard]] const std::vector<std::string>& command() const { return command_; }
  // For HotspotOptions::launch_directory. Empty if the command is unchanged.
  [[nodiscard]] const std::string& directory() const { return directory_; }

 private:
  std::vector<std::string> command_;
  std::string directory_;
};

}  // namespace gcmeter
