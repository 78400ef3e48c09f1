// HotSpot's attach protocol, from outside the JVM's namespaces and with no JDK.
#pragma once

#include <functional>

#include "collectors/hotspot/live/perf_counters.h"
#include "collectors/hotspot/live/process_access.h"

namespace gcmeter::hotspot {

// Its calls may block. One thread at a time.
class AttachClient {
 public:
  static absl::StatusOr<AttachClient> open(std::shared_ptr<const Process> process);

  // Comes first on each thread, and makes that thread the JVM's user for good. Calls then wait for the JVM for as long
  // as `patient` says yes.
  absl::Status begin(std::function<bool()> patient);

  [[nodiscard]] const ProcessStatus& status() const { return status_; }
  [[nodiscard]] int temporary_directory() const { return tmp_.get(); }

  // Has the JVM open its socket, if it has not. That takes a SIGQUIT, which kills a JVM that is not ready for it and
  // makes others print, so it is sent only when `jvm` and the process's state show that neither will happen. A signal
  // that has had no effect is never repeated. Requires that `jvm`, if given, is attachable.
  absl::Status wake(const std::optional<PerfIdentity>& jvm);
  // Tidies up after a wake() that ran out of patience.
  absl::Status finish_waking();

  // The JVM runs requests in the order of sending, even if nobody waits for the reply.
  [[nodiscard]] absl::StatusOr<UniqueFd> send(std::string_view command) const;
  [[nodiscard]] absl::StatusOr<std::string> receive(const UniqueFd& connection) const;
  [[nodiscard]] absl::StatusOr<std::string> run(std::string_view command) const;

 private:
  AttachClient(std::shared_ptr<const Process> process, ProcessStatus status, UniqueFd tmp);

  [[nodiscard]] bool has_socket() const { return file_info(tmp_.get(), socket_name_).mode != 0; }
  [[nodiscard]] bool keep_waiting() const { return patient_() && process_->running(); }
  [[nodiscard]] absl::Status check_signal_is_safe(const std::optional<PerfIdentity>& jvm) const;
  [[nodiscard]] absl::Status make_trigger() const;
  void remove_trigger();

  std::shared_ptr<const Process> process_;
  ProcessStatus status_;
  UniqueFd tmp_;
  std::string socket_name_, trigger_name_;
  std::function<bool()> patient_;
  bool signalled_ = false;
};

}  // namespace gcmeter::hotspot
