// The log and the recording that gcmeter asks of a JVM, whether by attaching or at its launch.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

namespace gcmeter::hotspot {

inline constexpr int kFirstReleaseWithAddedLogs = 11;
inline constexpr int kFirstReleaseWithLiveRecordings = 17;

inline constexpr std::string_view kLogSelection =
    "gc*=info,gc+phases=debug,gc+tlab=debug,gc+age=trace,gc+phases+ref=debug,gc+ref=debug,safepoint=info";
inline constexpr std::string_view kLogDecorators = "timenanos,uptimenanos,level,tags";
inline constexpr std::string_view kLogRotation = "filecount=3,filesize=4M";
inline constexpr std::string_view kLogName = "gc.log";

// Only a recording that was started by attaching is ever taken over.
inline constexpr std::string_view kRecordingName = "gcmeter";
inline constexpr std::string_view kLaunchRecordingName = "gcmeter-launch";

// In the JVM's own /tmp. The name is fixed, so that a gcmeter that was killed leaves the next one something to take
// over.
std::string work_directory_name(pid_t own_pid);
std::string added_log_path(pid_t own_pid);

// The options of a recording with no events but allocations, joined by `separator`.
std::string recording_options(std::string_view name, char separator);

}  // namespace gcmeter::hotspot
