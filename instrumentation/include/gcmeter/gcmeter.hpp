// Typed wrappers and scoped timers over gcmeter.h, which states each contract. C++17 or later.
// The wrappers are handles: copy them freely, or make them static. Making one registers it.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <utility>

#include "gcmeter/gcmeter.h"

// The two forms must not meet in one program under one name.
#ifdef GCMETER_DISABLE
#define GCMETER_NAMESPACE_ disabled
#else
#define GCMETER_NAMESPACE_ v1
#endif

namespace gcmeter {
inline namespace GCMETER_NAMESPACE_ {

template <typename Raw>
class Handle {
 public:
  [[nodiscard]] gcmeter_status status() const { return raw_.status; }
  [[nodiscard]] Raw raw() const { return raw_; }

 protected:
  explicit Handle(Raw raw) : raw_(raw) {}
  Raw raw_;
};

// Calls `End` with its state when it goes out of scope.
template <typename State, void (*End)(State&)>
class [[nodiscard]] Scope {
 public:
  explicit Scope(State state) : state_(state) {}
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() { End(state_); }

  State* operator->() { return &state_; }

 private:
  State state_;
};

class Counter : public Handle<gcmeter_counter> {
 public:
  Counter(const char* group, const char* name, gcmeter_unit unit = GCMETER_UNIT_OPERATIONS, unsigned flags = 0)
      : Handle(gcmeter_counter_register(group, name, unit, flags)) {}
  void add(std::uint64_t amount = 1) const { gcmeter_counter_add(raw_, amount); }
};

class Sampler : public Handle<gcmeter_sampler> {
  using Timing = std::pair<gcmeter_sampler, std::uint64_t>;
  static void end(Timing& timing) { gcmeter_sample_since(timing.first, timing.second); }

 public:
  Sampler(const char* group, const char* name, gcmeter_unit unit, unsigned flags = 0)
      : Handle(gcmeter_sampler_register(group, name, unit, flags)) {}
  void sample(std::uint64_t value) const { gcmeter_sample(raw_, value); }
  void sample(std::chrono::nanoseconds value) const { gcmeter_sample(raw_, static_cast<std::uint64_t>(value.count())); }
  auto time() const { return Scope<Timing, end>({raw_, gcmeter_timer_start()}); }
};

class Gauge : public Handle<gcmeter_gauge> {
 public:
  Gauge(const char* group, const char* name, gcmeter_unit unit) : Handle(gcmeter_gauge_register(group, name, unit)) {}
  void set(std::int64_t value) const { gcmeter_gauge_set(raw_, value); }
  void add(std::int64_t change) const { gcmeter_gauge_add(raw_, change); }
};

class AllocType : public Handle<gcmeter_alloc_type> {
  struct Timing {
    gcmeter_alloc_type type;
    std::uint64_t bytes, timer;
  };
  static void end(Timing& timing) { gcmeter_record_alloc_since(timing.type, timing.bytes, timing.timer); }

 public:
  explicit AllocType(gcmeter_standard_alloc type) : Handle(gcmeter_alloc_type_standard(type)) {}
  AllocType(const char* name, gcmeter_requester requester) : Handle(gcmeter_alloc_type_register(name, requester)) {}
  void record(std::uint64_t bytes) const { gcmeter_record_alloc_size(raw_, bytes); }
  void record(std::uint64_t bytes, std::chrono::nanoseconds latency) const {
    gcmeter_record_alloc(raw_, bytes, static_cast<std::uint64_t>(latency.count()));
  }
  // Set `scope->bytes` if the request turns out to have another size.
  auto time(std::uint64_t bytes) const { return Scope<Timing, end>({raw_, bytes, gcmeter_timer_start()}); }
};

class GcPhase : public Handle<gcmeter_phase> {
  static void end(gcmeter_span& span) { gcmeter_phase_end(span); }

 public:
  GcPhase(gcmeter_phase_kind kind, const char* name, const char* generation = nullptr)
      : Handle(gcmeter_phase_register(kind, name, generation)) {}
  GcPhase(const GcPhase& parent, const char* name) : Handle(gcmeter_subphase_register(parent.raw_, name)) {}
  auto time() const { return Scope<gcmeter_span, end>(gcmeter_phase_begin(raw_)); }
  void record(std::uint64_t start_ns, std::uint64_t end_ns) const { gcmeter_record_phase(raw_, start_ns, end_ns); }
  [[nodiscard]] gcmeter_cycles cycles() const { return gcmeter_read_cycles(raw_); }
};

class Cause : public Handle<gcmeter_cause> {
  struct Running {
    gcmeter_span span;
    double boost;
  };
  static void end(Running& cycle) { gcmeter_cycle_end(cycle.span, cycle.boost); }

 public:
  Cause(const GcPhase& cycle, const char* name) : Handle(gcmeter_cause_register(cycle.raw(), name)) {}
  // Times a cycle with this cause. `scope->boost` may be changed until it ends.
  auto time_cycle(double boost = 1) const { return Scope<Running, end>({gcmeter_cycle_begin(raw_), boost}); }
};

class Heap : public Handle<gcmeter_heap> {
 public:
  explicit Heap(const char* generation = nullptr) : Handle(gcmeter_heap_register(generation)) {}
  void at(gcmeter_heap_point point, std::uint64_t capacity, std::uint64_t used,
          std::uint64_t allocated = GCMETER_UNKNOWN) const {
    gcmeter_heap_at(raw_, point, capacity, used, allocated);
  }
  void selected(std::uint64_t live, std::uint64_t garbage, std::uint64_t reclaimed) const {
    gcmeter_heap_selected(raw_, live, garbage, reclaimed);
  }
  void between(std::uint64_t capacity, std::uint64_t used) const { gcmeter_heap_between(raw_, capacity, used); }
  [[nodiscard]] std::optional<std::uint64_t> used_at(gcmeter_heap_point point) const {
    const std::uint64_t used = gcmeter_read_heap_used(raw_, point);
    return used == GCMETER_UNKNOWN ? std::nullopt : std::optional(used);
  }
};

class Space : public Handle<gcmeter_space> {
 public:
  explicit Space(const char* name, const char* generation = nullptr)
      : Handle(gcmeter_space_register(name, generation)) {}
  void set(std::uint64_t used, std::uint64_t capacity, std::uint64_t max = GCMETER_UNKNOWN) const {
    gcmeter_space_set(raw_, {used, capacity, max});
  }
  void add_used(std::int64_t change) const { gcmeter_space_add_used(raw_, change); }
  // `sample` returns a gcmeter_space_usage, and must live until stop_sampling().
  template <typename Callable>
  void sample_with(Callable& sample) const {
    gcmeter_space_sample_with(
        raw_, [](void* context) { return (*static_cast<Callable*>(context))(); }, &sample);
  }
  void stop_sampling() const { gcmeter_space_sample_with(raw_, nullptr, nullptr); }
};

// Adds the time for which it lives to a worker's.
class [[nodiscard]] WorkerScope {
 public:
  explicit WorkerScope(gcmeter_worker* worker) : worker_(worker), timer_(gcmeter_timer_start()) {}
  WorkerScope(const WorkerScope&) = delete;
  WorkerScope& operator=(const WorkerScope&) = delete;
  ~WorkerScope() {
    if (timer_ != 0) gcmeter_worker_add_time(worker_, gcmeter_now_ns() - timer_);
  }

  void add_cards(std::uint64_t cards) const { gcmeter_worker_add_cards(worker_, cards); }
  void add_survivor(std::uint32_t age, std::uint64_t bytes) const { gcmeter_worker_add_survivor(worker_, age, bytes); }

 private:
  gcmeter_worker* worker_;
  std::uint64_t timer_;
};

class Workers : public Handle<gcmeter_workers> {
 public:
  Workers(const char* phase, std::uint32_t count) : Handle(gcmeter_workers_register(phase, count)) {}
  WorkerScope work(std::uint32_t index) const { return WorkerScope(gcmeter_worker_get(raw_, index)); }
  void flush() const { gcmeter_workers_flush(raw_); }
};

class [[nodiscard]] SuppressTimers {
 public:
  SuppressTimers() { gcmeter_suppress_timers(); }
  SuppressTimers(const SuppressTimers&) = delete;
  SuppressTimers& operator=(const SuppressTimers&) = delete;
  ~SuppressTimers() { gcmeter_resume_timers(); }
};

}  // namespace GCMETER_NAMESPACE_
}  // namespace gcmeter
