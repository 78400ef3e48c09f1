#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <thread>

#include "collectors/base/log.h"
#include "collectors/base/text.h"
#include "collectors/hotspot/recorded/recorded.h"
#include "exporter/cli/commands.h"
#include "exporter/encode/encode.h"
#include "exporter/page/page.h"
#include "exporter/report/json.h"
#include "exporter/report/text.h"

namespace gcmeter {
namespace {

using namespace std::chrono_literals;

// On a terminal's standard error, once the work has gone on long enough to want one.
class ProgressBar {
 public:
  ~ProgressBar() {
    if (shown_) std::fputs("\r\033[K", stderr);
  }

  void update(std::uint64_t done, std::uint64_t total) {
    if (!on_terminal_ || monotonic_now() < next_) return;
    next_ = monotonic_now() + 100ms;
    shown_ = true;
    constexpr std::size_t kWidth = 40;
    const double share = std::min(1.0, static_cast<double>(done) / static_cast<double>(total));
    const std::string bar =
        total == 0 ? "" : fmt::format("[{:<{}}] {:3.0f}%  ", std::string(share * kWidth, '#'), kWidth, share * 100);
    std::fputs(fmt::format("\r{}{} MB", bar, done / 1'000'000).c_str(), stderr);
  }

 private:
  bool on_terminal_ = ::isatty(STDERR_FILENO) != 0, shown_ = false;
  Nanos next_ = monotonic_now() + 200ms;
};

absl::StatusOr<Inspection> inspect_files(const Flags& flags) {
  ModelOptions options = flags.collector.model;
  options.timeline = {.events_in_lane = 8192, .favour_recent = false};
  std::optional<ProgressBar> bar(std::in_place);
  const auto runs = read_recorded(flags.files, options, std::bind_front(&ProgressBar::update, &*bar));
  bar.reset();
  if (!runs.ok()) return runs.status();
  Inspection inspection;
  for (const RecordedRun& run : *runs) {
    for (const std::string& warning : run.warnings)
      std::fputs(fmt::format("gcmeter: {}\n", printable(warning, 4096)).c_str(), stderr);
    inspection.processes.push_back(run.model->detail(true));
  }
  return inspection;
}

absl::StatusOr<Inspection> inspect_process(const Flags& flags, pid_t pid) {
  if (const auto process = Process::open(pid); !process.ok()) return process.status();
  CollectorOptions options = collector_options(flags);
  options.discovery.pids = {pid};
  options.discovery.descendants = false;
  options.discovery.min_age = {};
  const auto collector = Collector::start(std::move(options));
  if (!collector.ok()) return collector.status();

  constexpr Nanos kPatience = 5min;  // A JVM's log may hold gigabytes already.
  Inspection inspection = inspect_once(**collector, true, kPatience);
  if (!inspection.unwatched.empty()) {
    return absl::PermissionDeniedError(fmt::format("cannot read process {}: {}", pid, inspection.unwatched[0].reason));
  }
  if (inspection.processes.empty()) {
    return absl::NotFoundError(fmt::format(
        "process {} is no HotSpot JVM and has no gcmeter segment; start a Boehm-GC program with `gcmeter run`", pid));
  }
  if (flags.duration == Nanos{}) return inspection;
  std::this_thread::sleep_for(flags.duration);
  return (*collector)->inspect(std::nullopt, true, kPatience);
}

std::string render(Inspection inspection, ReportFormat format) {
  if (format == ReportFormat::kText) return text_report(inspection.processes);
  if (format == ReportFormat::kJson) return json_report(inspection);
  if (format == ReportFormat::kHtml) return report_page(json_report(inspection));
  Snapshot snapshot;
  for (ProcessDetail& process : inspection.processes) snapshot.sets.push_back(std::move(process.series));
  return std::string(encode(Selection(snapshot), Format::kOpenMetrics).view());
}

}  // namespace

int report(const Flags& flags) {
  auto inspection = flags.pid ? inspect_process(flags, *flags.pid) : inspect_files(flags);
  if (!inspection.ok()) return fail(inspection.status());
  return print(render(*std::move(inspection), flags.format));
}

}  // namespace gcmeter
