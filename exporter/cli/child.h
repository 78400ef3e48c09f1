#pragma once

#include <absl/status/statusor.h>

#include <csignal>
#include <string>
#include <vector>

namespace gcmeter {

// A command that gcmeter stands in for: it gets our streams and signals, and we take its exit status.
class Child {
 public:
  // Before any thread starts, and before civetweb changes SIGPIPE: notes the signal state that the command should get.
  Child();

  // With our environment. NotFound if there is no such command.
  absl::Status start(const std::vector<std::string>& command);
  // Passes on signals until it ends. Returns its wait status.
  [[nodiscard]] int wait() const;

  // Returns the same exit status, or dies of the same signal.
  static int end_like(int wait_status);

 private:
  sigset_t passed_on_, original_mask_, originally_default_;
  pid_t pid_ = 0;
};

}  // namespace gcmeter
