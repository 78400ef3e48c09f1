#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "collectors/base/file.h"
#include "collectors/base/time.h"

namespace gcmeter {

// The one place where a thread waits: for jobs that others post to it, and for descriptors to become readable.
class Mailbox {
 public:
  static absl::StatusOr<std::shared_ptr<Mailbox>> create();

  // From any thread. Without `wake`, the job waits until the owner next looks.
  void post(std::function<void()> job, bool wake = true);

  // Reports `descriptor` once, as `id` (not 0), when it is readable. Closing it ends the watch.
  void watch(int descriptor, std::uint64_t id);

  // Waits up to `timeout`, then reports the descriptors and runs the jobs.
  void run(Nanos timeout, absl::FunctionRef<void(std::uint64_t id)> readable);

 private:
  Mailbox(UniqueFd poller, UniqueFd bell) : poller_(std::move(poller)), bell_(std::move(bell)) {}

  UniqueFd poller_, bell_;
  std::mutex mutex_;
  std::vector<std::function<void()>> jobs_;
};

}  // namespace gcmeter
