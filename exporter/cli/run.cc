#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "collectors/hotspot/live/java_launch.h"
#include "exporter/cli/child.h"
#include "exporter/cli/commands.h"
#include "exporter/cli/serving.h"

namespace gcmeter {
namespace {

// A shell's exit statuses.
constexpr int kCannotExecute = 126, kNoSuchCommand = 127;

void append_to_variable(const char* name, const std::string& entry) {
  const char* const others = std::getenv(name);
  ::setenv(name, (others != nullptr && *others != '\0' ? fmt::format("{}:{}", others, entry) : entry).c_str(), 1);
}

absl::Status add_preload() {
  const auto self = read_link(AT_FDCWD, "/proc/self/exe");
  if (!self.ok()) return self.status();
  const auto preload = (std::filesystem::path(*self).parent_path() / GCMETER_PRELOAD_FROM_BIN).lexically_normal();
  if (::access(preload.c_str(), R_OK) != 0)
    return errno_status(fmt::format("cannot read the preload {}", preload.c_str()));
  // A blank separates entries in LD_PRELOAD, but not in the search path.
  const bool has_blank = preload.native().find(' ') != std::string::npos;
  if (has_blank) append_to_variable("LD_LIBRARY_PATH", preload.parent_path());
  append_to_variable("LD_PRELOAD", has_blank ? preload.filename() : preload);
  return absl::OkStatus();
}

// Returns the command's wait status.
int run_and_serve(Flags flags) {
  Child child;
  if (const absl::Status status = add_preload(); !status.ok()) return W_EXITCODE(fail(status), 0);
  const JavaLaunch launch(flags.program, flags.hotspot);
  flags.hotspot.launch_directory = launch.directory();

  // The command may be a script that starts the real program.
  CollectorOptions options = collector_options(flags);
  options.discovery.pids = {::getpid()};
  options.discovery.min_age = {};
  options.discovery.period = std::chrono::milliseconds(200);
  auto exporter = Exporter::start(flags.web, std::move(options));
  if (!exporter.ok()) return W_EXITCODE(fail(exporter.status()), 0);

  if (const absl::Status status = child.start(launch.command()); !status.ok()) {
    return W_EXITCODE(fail(status, absl::IsNotFound(status) ? kNoSuchCommand : kCannotExecute), 0);
  }
  announce(**exporter);
  raise_descriptor_limit();
  const int wait_status = child.wait();
  stop_serving(*std::move(exporter));
  return wait_status;
}

}  // namespace

int run(const Flags& flags) { return Child::end_like(run_and_serve(flags)); }

}  // namespace gcmeter
