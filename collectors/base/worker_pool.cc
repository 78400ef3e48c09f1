#include "collectors/base/worker_pool.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>

namespace gcmeter {

struct WorkerPool::State {
  std::mutex mutex;
  std::condition_variable wake;
  std::deque<std::function<void()>> jobs;
  std::size_t threads = 0, idle = 0;
  Nanos last_progress{};
  bool stopping = false;

  void work() {
    std::unique_lock lock(mutex);
    while (!stopping) {
      if (jobs.empty()) {
        ++idle;
        wake.wait(lock);
        --idle;
        continue;
      }
      std::function<void()> job = std::move(jobs.front());
      jobs.pop_front();
      last_progress = monotonic_now();
      lock.unlock();
      job();
      job = nullptr;
      lock.lock();
    }
  }
};

WorkerPool::WorkerPool() : state_(std::make_shared<State>()) {}

WorkerPool::~WorkerPool() {
  const std::lock_guard lock(state_->mutex);
  state_->stopping = true;
  state_->jobs.clear();
  state_->wake.notify_all();
}

void WorkerPool::submit(std::function<void()> job) {
  const std::lock_guard lock(state_->mutex);
  if (state_->jobs.empty()) state_->last_progress = monotonic_now();
  state_->jobs.push_back(std::move(job));
}

void WorkerPool::tend() {
  constexpr Nanos kStuckAfter = std::chrono::milliseconds(10);
  std::unique_lock lock(state_->mutex);
  if (state_->jobs.empty()) return;
  if (state_->idle > 0) {
    lock.unlock();
    state_->wake.notify_one();
  } else if (state_->threads == 0 ||
             (state_->threads < kMaxThreads && monotonic_now() - state_->last_progress >= kStuckAfter)) {
    try {
      std::thread([state = state_] { state->work(); }).detach();
      ++state_->threads;
      state_->last_progress = monotonic_now();
    } catch (const std::system_error&) {
      // The system is out of threads. The jobs stay queued, and show as late sources.
    }
  }
}

}  // namespace gcmeter
