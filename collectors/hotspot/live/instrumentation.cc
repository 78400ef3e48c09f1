#include "collectors/hotspot/live/instrumentation.h"

#include <fmt/core.h>

#include "collectors/hotspot/jfr/allocations.h"

namespace gcmeter::hotspot {

std::string work_directory_name(pid_t own_pid) { return fmt::format(".gcmeter_pid{}", own_pid); }

std::string added_log_path(pid_t own_pid) { return fmt::format("/tmp/{}/{}", work_directory_name(own_pid), kLogName); }

std::string recording_options(std::string_view name, char separator) {
  std::string options = fmt::format("name={1}{0}settings=none{0}maxsize=24m{0}dumponexit=false", separator, name);
  for (const std::string_view event : kAllocationEvents) {
    options += fmt::format("{0}+{1}#enabled=true{0}+{1}#stackTrace=false", separator, event);
  }
  return options;
}

}  // namespace gcmeter::hotspot
