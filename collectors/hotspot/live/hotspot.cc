#include "collectors/hotspot/live/hotspot.h"

#include <absl/strings/match.h>
#include <fmt/core.h>

#include "collectors/base/text.h"
#include "collectors/hotspot/live/attach_source.h"
#include "collectors/hotspot/live/instrumentation.h"
#include "collectors/hotspot/live/java_command.h"
#include "collectors/hotspot/live/log_source.h"
#include "collectors/hotspot/live/perf_file.h"
#include "collectors/hotspot/live/perf_source.h"
#include "collectors/hotspot/live/recording_source.h"
#include "collectors/hotspot/live/standalone_logs.h"

namespace gcmeter {
namespace hotspot {
namespace {

constexpr std::size_t kMaxCommandBytes = 2 << 20;

bool has_threads(const Process& process) {
  constexpr nlink_t kLinksOfOneThread = 3;
  struct stat tasks {};
  return ::fstatat(process.directory(), "task", &tasks, 0) == 0 && tasks.st_nlink != kLinksOfOneThread;
}

class HotspotProbe final : public Probe {
 public:
  HotspotProbe(HotspotOptions options, std::shared_ptr<StandaloneLogs> logs)
      : options_(std::move(options)), logs_(std::move(logs)) {}

  absl::StatusOr<Recognized> probe(const std::shared_ptr<const Process>& process) override {
    const absl::Status no = absl::NotFoundError("");
    if (!has_threads(*process)) return no;
    const auto mappings = read_mappings(*process);
    if (mappings.ok() && !mappings->hotspot) return no;
    const bool by_launcher = process->executable_name() == "java";
    if (absl::IsPermissionDenied(mappings.status()) && by_launcher) {
      return absl::PermissionDeniedError(
          "cannot read a JVM of another user: run gcmeter as that user, or give it CAP_SYS_PTRACE and "
          "CAP_DAC_READ_SEARCH");
    }
    if (!mappings.ok()) return no;

    const std::string command = process->read("cmdline", kMaxCommandBytes).value_or("");
    Recognized recognized{.name = by_launcher ? program_name(command) : ""};
    LogHints hints{.on_output = asks_for_gc_log(command) ||
                                asks_for_gc_log(process->environment("JAVA_TOOL_OPTIONS").value_or(""))};
    if (recognized.name.empty()) {
      const auto counters = PerfFile::open(*process, *mappings);
      const bool starting = monotonic_now() < process->started() + std::chrono::seconds(2);
      if (!counters.ok() && (starting || absl::IsUnavailable(counters.status())))
        return no;  // Its name is yet to come.
      if (counters.ok()) recognized.name = counters->identity().program;
      hints.on_output |= counters.ok() && counters->identity().asks_for_gc_log;
    }
    const std::string& directory = options_.launch_directory;
    if (!directory.empty() && absl::StrContains(command, directory))
      hints.launch_log = fmt::format("{}/{}", directory, kLogName);
    const bool recording = !directory.empty() && absl::StrContains(command, to_absl(kLaunchRecordingName));
    recognized.sources = make_sources(process, hints, recording);
    return recognized;
  }

 private:
  [[nodiscard]] std::vector<std::unique_ptr<Source>> make_sources(const std::shared_ptr<const Process>& process,
                                                                  const LogHints& hints, bool recording) const {
    const LogReader::Finder find = [process, hints, logs = logs_](std::string_view known) {
      auto log = find_log(*process, known, hints);
      if (log.ok() && log->directory) logs->claim(*log, process);
      return log.ok() || process->running() ? std::move(log) : absl::NotFoundError("the JVM has exited");
    };
    if (logs_->wanted()) find("").IgnoreError();  // Its log is its own, even while it is too young to be served.

    const auto jvm = std::make_shared<Jvm>(Jvm{.process = process, .recording = recording});
    std::vector<std::unique_ptr<Source>> sources;
    sources.push_back(make_perf_source(jvm));
    sources.push_back(make_log_source(jvm, find));
    sources.push_back(make_recording_source(jvm, recording));
    const bool launched_by_us = recording || !hints.launch_log.empty();
    if ((options_.attach || options_.allocations) && !launched_by_us)
      sources.push_back(make_attach_source(jvm, options_));
    return sources;
  }

  const HotspotOptions options_;
  const std::shared_ptr<StandaloneLogs> logs_;
};

}  // namespace
}  // namespace hotspot

HotspotWatchers make_hotspot_watchers(HotspotOptions options) {
  auto logs = std::make_shared<hotspot::StandaloneLogs>(options.log_globs);
  return {std::make_unique<hotspot::HotspotProbe>(std::move(options), logs), [logs] { return logs->list(); }};
}

}  // namespace gcmeter
