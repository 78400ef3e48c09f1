#include <fmt/core.h>

#include <csignal>
#include <future>
#include <thread>

#include "collectors/base/log.h"
#include "exporter/cli/commands.h"
#include "exporter/cli/serving.h"

namespace gcmeter {

void announce(const Exporter& exporter) {
  log_message(LogLevel::kInfo, fmt::format("serving {}", exporter.metrics_url()));
}

void stop_serving(std::unique_ptr<Exporter> exporter) {
  exporter->collector().release_sources();
  std::packaged_task<void()> stop([stopping = std::move(exporter)]() mutable { stopping.reset(); });
  const std::future<void> stopped = stop.get_future();
  std::thread(std::move(stop)).detach();
  stopped.wait_for(std::chrono::milliseconds(250));
}

int serve(const Flags& flags) {
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    // Blocking a signal would undo nohup's ignoring it.
    if (signal != SIGHUP || (::sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN)) {
      sigaddset(&stop_signals, signal);
    }
  }
  ::pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  raise_descriptor_limit();

  auto exporter = Exporter::start(flags.web, collector_options(flags));
  if (!exporter.ok()) return fail(exporter.status());
  announce(**exporter);
  int signal = 0;
  ::sigwait(&stop_signals, &signal);
  stop_serving(*std::move(exporter));
  return 0;
}

}  // namespace gcmeter
