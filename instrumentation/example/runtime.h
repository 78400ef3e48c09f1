// A stop-the-world copying collector with thread-local allocation buffers and parallel workers.
#pragma once

#include <array>
#include <barrier>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "heap.h"
#include "statistics.h"

namespace example {

// The example's own account, kept apart from gcmeter's so that tests can compare the two.
struct Tallies {
  std::atomic<std::uint64_t> collections, refills, tlab_bytes, shared_bytes, gclab_bytes, shared_gc_bytes;
  std::atomic<std::uint64_t> gc_waste, refill_waste, survivor_bytes;
};

// One application thread. Any allocation may move every object, so it holds pointers only in `roots`.
struct Mutator {
  std::array<Object*, 256> roots{};
  Buffer tlab;
  std::uint64_t refills = 0, refill_waste = 0, slow_allocations = 0;  // Since the last collection.
};

class Runtime {
 public:
  // Each of the mutators must be run by a thread, which calls leave() when it has finished.
  Runtime(std::size_t semispace_bytes, std::size_t mutators);
  ~Runtime();

  Object* allocate(Mutator& mutator, std::size_t bytes) {
    std::byte* const memory = mutator.tlab.take(bytes);  // The fast path records nothing.
    return new (memory != nullptr ? memory : allocate_slowly(mutator, bytes))
        Object{.bytes = static_cast<std::uint32_t>(bytes)};
  }
  void leave();
  void enter();  // For another thread, once the mutators have left.
  // Stops the other threads and collects; or, if one of them is doing so, waits for it. The caller counts as running.
  void collect(const gcmeter::Cause& cause);

  std::vector<Mutator> mutators;
  Tallies tallies{};

 private:
  std::byte* allocate_slowly(Mutator& mutator, std::size_t bytes);
  std::byte* try_allocate(Mutator& mutator, std::size_t bytes);
  void run_worker(unsigned index);
  void evacuate_share(unsigned index);
  void verify() const;

  Semispace first_, second_;
  Semispace *from_ = &first_, *to_ = &second_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t running_;
  std::atomic<bool> stop_requested_ = false;

  std::barrier<> workers_turn_{kWorkers + 1};
  bool ending_ = false;
  std::array<gcmeter_tlab_share, kWorkers> tlab_shares_{};
  std::vector<std::jthread> threads_;
};

}  // namespace example
