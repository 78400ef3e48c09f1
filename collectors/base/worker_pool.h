#pragma once

#include <functional>
#include <memory>

#include "collectors/base/time.h"

namespace gcmeter {

// Runs jobs that may block, in order, on as few threads as keep the queue moving.
class WorkerPool {
 public:
  static constexpr std::size_t kMaxThreads = 64;

  WorkerPool();
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  // Does not wait: a thread that is stuck in the kernel must not keep the program from ending. Jobs own what they use.
  ~WorkerPool();

  void submit(std::function<void()> job);
  // Starts on what was submitted, and adds a thread if the queue is stuck. Call it again every few milliseconds while
  // jobs are out.
  void tend();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace gcmeter
