#include "collectors/hotspot/live/java_launch.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "collectors/base/text.h"
#include "collectors/hotspot/live/instrumentation.h"
#include "collectors/hotspot/live/java_command.h"
#include "collectors/hotspot/live/perf_counters.h"

namespace gcmeter {
namespace {

using namespace hotspot;
namespace fs = std::filesystem;

std::string_view variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  for (const absl::string_view folder : absl::StrSplit(to_absl(variable("PATH")), ':')) {
    fs::path candidate = fs::path(to_std(folder)) / name;
    if (::access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return {};
}

// The JDK's own description of itself. Empty for anything but HotSpot's `java`.
std::string release_file(const std::string& program) {
  std::error_code unused;
  const fs::path java = fs::canonical(find_program(program), unused);
  if (java.filename() != "java") return "";
  fs::path home = java.parent_path().parent_path();
  if (home.filename() == "jre" && !fs::exists(home / "release", unused)) home = home.parent_path();
  // Some builds of JDK 8 leave the file out. No later release has an rt.jar.
  const bool old_layout = fs::exists(home / "lib/rt.jar", unused) || fs::exists(home / "jre/lib/rt.jar", unused);
  const std::string text = read_file(AT_FDCWD, home / "release").value_or(old_layout ? "JAVA_VERSION=\"1.8\"" : "");
  return absl::StrContains(absl::AsciiStrToLower(text), "openj9") ? "" : text;
}

// Empty if it cannot be made, or its name would need quoting within an option.
std::string make_directory() {
  std::error_code failure;
  std::string path = fs::canonical(fs::temp_directory_path(failure), failure) / "gcmeter-run-XXXXXX";
  const bool plain = !failure && path.find_first_of(":,=%\"' ") == std::string::npos;
  return plain && ::mkdtemp(path.data()) != nullptr ? path : "";
}

std::vector<std::string> log_options(int release, const std::string& directory, std::string_view given) {
  const std::string path = fmt::format("{}/{}", directory, kLogName);
  if (release >= kFirstReleaseWithAddedLogs) {
    return {fmt::format("-Xlog:{}:file={}:{}:{}", kLogSelection, path, kLogDecorators, kLogRotation)};
  }
  // JDK 8 has one log, so the user's comes first.
  if (release != 8 || asks_for_gc_log(given) || given.find("-Xloggc") != std::string_view::npos) return {};
  return {"-Xloggc:" + path,           "-XX:+PrintGCDetails",      "-XX:+PrintGCApplicationStoppedTime",
          "-XX:+UseGCLogFileRotation", "-XX:NumberOfGCLogFiles=4", "-XX:GCLogFileSize=4M"};
}

void add_recording_options(const std::string& directory, std::string_view given, std::vector<std::string>& options) {
  options.push_back("-XX:StartFlightRecording:" + recording_options(kLaunchRecordingName, ','));
  options.emplace_back("-Xlog:jfr+startup=error");
  if (given.find("FlightRecorderOptions") == std::string_view::npos) {
    options.push_back("-XX:FlightRecorderOptions:repository=" + directory);
  }
}

}  // namespace

JavaLaunch::JavaLaunch(std::vector<std::string> command, const HotspotOptions& options) : command_(std::move(command)) {
  const std::string description = release_file(command_.at(0));
  const int release = feature_release(keyed_line(description, "JAVA_VERSION=\"").value_or(""));
  if (release == 0 || (directory_ = make_directory()).empty()) return;

  const std::string given = fmt::format("{} {} {}", absl::StrJoin(command_, " "), variable("JAVA_TOOL_OPTIONS"),
                                        variable("JDK_JAVA_OPTIONS"));
  std::vector<std::string> added;
  if (options.attach) added = log_options(release, directory_, given);
  if (options.allocations && release >= kFirstReleaseWithLiveRecordings && absl::StrContains(description, "jdk.jfr") &&
      !absl::StrContains(given, "--limit-modules")) {
    add_recording_options(directory_, given, added);
  }
  command_.insert(command_.begin() + 1, added.begin(), added.end());
}

JavaLaunch::~JavaLaunch() {
  std::error_code unused;
  if (!directory_.empty()) fs::remove_all(directory_, unused);
}

}  // namespace gcmeter
