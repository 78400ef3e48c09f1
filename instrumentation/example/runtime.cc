#include "runtime.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace example {
namespace {

[[noreturn]] void die(const char* message) {
  std::fprintf(stderr, "%s\n", message);
  std::abort();
}

// One worker's copying: depth first, into buffers of its own.
class Copier {
 public:
  Copier(Semispace& to, Tallies& tallies, const gcmeter::WorkerScope& work) : to_(to), tallies_(tallies), work_(work) {}
  ~Copier() { tallies_.survivor_bytes += survivor_bytes_; }

  void copy_all_from(Object*& root) {
    for (pending_.push_back(&root); !pending_.empty();) {
      Object** const slot = pending_.back();
      pending_.pop_back();
      if (*slot != nullptr) *slot = copy(**slot);
    }
  }

 private:
  Object* copy(Object& old) {
    const std::atomic_ref forwarded(old.forwarded);
    Object* winner = forwarded.load();
    if (winner != nullptr) return winner;
    auto* const fresh = new (allocate(old.bytes))
        Object{nullptr, old.bytes, std::min(old.age + 1, GCMETER_AGES - 1U), old.left, old.right, old.value};
    std::memcpy(fresh + 1, &old + 1, old.bytes - sizeof old);
    if (!forwarded.compare_exchange_strong(winner, fresh)) {  // Another worker reached it too.
      copy_races.add();
      return winner;
    }
    work_.add_survivor(fresh->age, fresh->bytes);
    survivor_bytes_ += fresh->bytes;
    pending_.insert(pending_.end(), {&fresh->left, &fresh->right});
    return fresh;
  }

  std::byte* allocate(std::size_t bytes) {
    if (std::byte* const memory = gclab_.take(bytes)) return memory;
    const bool large = bytes >= kLargeObjectBytes;
    const std::size_t size = large ? bytes : kBufferBytes;
    const auto timer = (large ? shared_gc_requests : gclab_requests).time(size);
    (large ? tallies_.shared_gc_bytes : tallies_.gclab_bytes) += size;
    std::byte* const memory = to_.take(size);
    if (memory == nullptr) die("the live objects do not fit in a semispace");
    if (!large) gclab_ = {memory + bytes, memory + size};
    return memory;
  }

  Semispace& to_;
  Tallies& tallies_;
  const gcmeter::WorkerScope& work_;
  Buffer gclab_;
  std::vector<Object**> pending_;
  std::uint64_t survivor_bytes_ = 0;
};

}  // namespace

Runtime::Runtime(std::size_t semispace_bytes, std::size_t mutator_count)
    : mutators(mutator_count), first_(semispace_bytes), second_(semispace_bytes), running_(mutator_count) {
  gcmeter_stat_set(GCMETER_STAT_HEAP_MAX_BYTES, semispace_bytes);
  from_space.set(0, semispace_bytes, semispace_bytes);
  for (unsigned index = 0; index < kWorkers; ++index) threads_.emplace_back(&Runtime::run_worker, this, index);
}

Runtime::~Runtime() {
  ending_ = true;
  workers_turn_.arrive_and_wait();
}

std::byte* Runtime::try_allocate(Mutator& mutator, std::size_t bytes) {
  const bool large = bytes >= kLargeObjectBytes;
  const std::size_t size = large ? bytes : kBufferBytes;
  std::byte* const memory = from_->take(size);
  if (memory == nullptr) return nullptr;
  from_space.add_used(static_cast<std::int64_t>(size));
  if (large) {
    ++mutator.slow_allocations;
    tallies.shared_bytes += size;
  } else {
    ++mutator.refills;
    ++tallies.refills;
    tallies.tlab_bytes += size;
    mutator.refill_waste += mutator.tlab.left();
    tallies.refill_waste += mutator.tlab.left();
    mutator.tlab = {memory + bytes, memory + size};
  }
  return memory;
}

std::byte* Runtime::allocate_slowly(Mutator& mutator, std::size_t bytes) {
  // The latency includes any wait for a collection, which is what the application feels.
  const auto timer = bytes >= kLargeObjectBytes ? shared_requests.time(bytes) : tlab_requests.time(kBufferBytes);
  while (true) {
    if (std::byte* const memory = stop_requested_ ? nullptr : try_allocate(mutator, bytes)) return memory;
    const auto stall = allocation_stall.time();
    collect(allocation_failure);
  }
}

void Runtime::enter() {
  const std::lock_guard lock(mutex_);
  ++running_;
}

void Runtime::leave() {
  const std::lock_guard lock(mutex_);
  --running_;
  changed_.notify_all();
}

void Runtime::collect(const gcmeter::Cause& cause) {
  std::unique_lock lock(mutex_);
  --running_;
  if (stop_requested_) {
    changed_.notify_all();
    changed_.wait(lock, [&] { return !stop_requested_; });
    ++running_;
    return;
  }

  const auto cycle_timer = cause.time_cycle();
  const auto pause_timer = pause.time();
  {
    const auto timer = stop_threads.time();
    stop_requested_ = true;
    changed_.wait(lock, [&] { return running_ == 0; });
  }
  heap_statistics.at(GCMETER_BEFORE_GC, from_->capacity(), from_->used());

  workers_turn_.arrive_and_wait();
  workers_turn_.arrive_and_wait();
  workers.flush();
  gcmeter_tlab_publish(tlab_shares_.data(), tlab_shares_.size());

  from_->clear();
  std::swap(from_, to_);
  from_space.set(from_->used(), from_->capacity(), from_->capacity());
  heap_statistics.at(GCMETER_AFTER_GC, from_->capacity(), from_->used());
  if (tallies.collections++ % 16 == 0) verify();

  stop_requested_ = false;
  ++running_;
  changed_.notify_all();
}

void Runtime::run_worker(unsigned index) {
  for (workers_turn_.arrive_and_wait(); !ending_; workers_turn_.arrive_and_wait()) {
    evacuate_share(index);
    workers_turn_.arrive_and_wait();
  }
}

void Runtime::evacuate_share(unsigned index) {
  const auto timer = evacuate.time();
  const gcmeter::WorkerScope work = workers.work(index);
  for (std::size_t i = index; i < mutators.size(); i += kWorkers) {
    Mutator& mutator = mutators[i];
    const std::uint64_t refills = std::exchange(mutator.refills, 0);
    const std::uint64_t gc_waste = std::exchange(mutator.tlab, {}).left();
    tallies.gc_waste += gc_waste;
    gcmeter_tlab_add_thread(&tlab_shares_[index], refills, refills * kBufferBytes, gc_waste,
                            std::exchange(mutator.refill_waste, 0), std::exchange(mutator.slow_allocations, 0));
  }
  Copier copier(*to_, tallies, work);
  for (Mutator& mutator : mutators) {
    for (std::size_t i = index; i < mutator.roots.size(); i += kWorkers) copier.copy_all_from(mutator.roots[i]);
  }
}

// The program keeps each object's value equal to one plus its children's, so a lost or damaged object shows.
void Runtime::verify() const {
  const gcmeter::SuppressTimers not_the_collectors_own_work;
  const auto check = [&](const auto& self, const Object* object) -> std::uint64_t {
    if (object == nullptr) return 0;
    if (!from_->holds(object) || object->forwarded != nullptr ||
        object->value != 1 + self(self, object->left) + self(self, object->right)) {
      die("the heap is corrupt");
    }
    return object->value;
  };
  for (const Mutator& mutator : mutators) {
    for (const Object* root : mutator.roots) check(check, root);
  }
}

}  // namespace example
