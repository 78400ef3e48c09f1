/* The inlined fast paths. All of this is compiled into callers, and so is ABI. Not for direct use. */
#ifndef GCMETER_INTERNAL_RECORDING_H
#define GCMETER_INTERNAL_RECORDING_H

#include "gcmeter/internal/buckets.h"

/* Sanitizers cannot see into assembly. */
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
#define GCMETER_SANITIZED_ 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer) || __has_feature(address_sanitizer) || __has_feature(memory_sanitizer)
#define GCMETER_SANITIZED_ 1
#endif
#endif

#if defined(GCMETER_SANITIZED_) || !defined(__LP64__)
#define GCMETER_RSEQ_BUILT_ 0
#elif defined(__x86_64__)
#define GCMETER_RSEQ_BUILT_ 1
#include "gcmeter/internal/rseq_x86_64.h"
#elif defined(__aarch64__) && defined(__AARCH64EL__)
#define GCMETER_RSEQ_BUILT_ 1
#include "gcmeter/internal/rseq_aarch64.h"
#else
#define GCMETER_RSEQ_BUILT_ 0
#endif

/* A statistic's slots for one CPU lie this far (as a shift) from those for the next. */
#define GCMETER_LANE_SHIFT_ 16
/* A histogram is {count, sum} for zero, the same for each bucket, then the largest value, padded to whole cache lines.
 */
#define GCMETER_HISTOGRAM_BYTES_ 6848
#define GCMETER_MAX_WORD_ (2 * (GCMETER_BUCKETS_ + 1))
#define GCMETER_VALUE_LIMIT_ (UINT64_C(1) << 53)

#ifdef __x86_64__
#define GCMETER_LARGEST_PAGE_ 4096
#else
#define GCMETER_LARGEST_PAGE_ 65536
#endif

/* A page of its own, which the kernel zeroes in any child. While it is zero, everything records nowhere. */
typedef struct __attribute__((aligned(GCMETER_LARGEST_PAGE_))) gcmeter_hot_page_ {
  uint64_t rseq_cpus; /* 0 without rseq. */
  intptr_t rseq_area;
  char* slots; /* A handle's offset 0 is a sink, so a null handle needs no test. */
  void* segment;
} gcmeter_hot_page_;

GCMETER_API extern gcmeter_hot_page_ gcmeter_hot_;

/* Everything that the fast paths do not: no rseq, an interrupted sequence, zeros, impossible values and tracing. */
enum { GCMETER_TIME_ = 1, GCMETER_KEEP_MAX_ = 2 };
GCMETER_API __attribute__((cold)) void gcmeter_add_slowly_(uint64_t slots, uint64_t amount, unsigned traced_id);
GCMETER_API __attribute__((cold)) void gcmeter_sample_slowly_(uint64_t slots, uint64_t value, unsigned how,
                                                              unsigned traced_id);
GCMETER_API __attribute__((cold)) void gcmeter_raise_(uint64_t* word, uint64_t value);
GCMETER_API __attribute__((cold)) void gcmeter_count_invalid_(void);

#if GCMETER_RSEQ_BUILT_
/* Acquire, paired with the release of rseq_cpus when the segment starts: without it a null handle could see the bound
 * and yet no slots. An unregistered thread's CPU is negative, and so fails the bound too. */
#define GCMETER_FIND_LANE_OR_FAIL_(slots_offset)                                    \
  const uint64_t cpus = __atomic_load_n(&gcmeter_hot_.rseq_cpus, __ATOMIC_ACQUIRE); \
  const intptr_t area = gcmeter_hot_.rseq_area;                                     \
  const uint64_t cpu = gcmeter_rseq_cpu_(area);                                     \
  if (__builtin_expect(cpu >= cpus, 0)) return false;                               \
  uint64_t* const lane = (uint64_t*)(void*)(gcmeter_hot_.slots + (slots_offset) + (cpu << GCMETER_LANE_SHIFT_))

GCMETER_INLINE bool gcmeter_try_add_(uint64_t slots, uint64_t amount) {
  GCMETER_FIND_LANE_OR_FAIL_(slots);
  return gcmeter_rseq_add_(area, cpu, lane, amount);
}

GCMETER_INLINE bool gcmeter_try_sample_(uint64_t slots, uint64_t slot, uint64_t value, unsigned how) {
  GCMETER_FIND_LANE_OR_FAIL_(slots);
  /* Raised first, so that no reader sees a value above the maximum. Relaxed: it only ever grows, by compare-and-swap.
   */
  if ((how & GCMETER_KEEP_MAX_) && value > __atomic_load_n(lane + GCMETER_MAX_WORD_, __ATOMIC_RELAXED)) {
    gcmeter_raise_(lane + GCMETER_MAX_WORD_, value);
  }
  return gcmeter_rseq_add_sample_(area, cpu, lane + 2 * slot, value);
}
#else
#define gcmeter_try_add_(slots, amount) false
#define gcmeter_try_sample_(slots, slot, value, how) false
#endif

GCMETER_INLINE void gcmeter_observe_(uint64_t slots, uint64_t value, unsigned how, unsigned traced_id) {
  const uint64_t bucket = gcmeter_bucket_(how & GCMETER_TIME_ ? gcmeter_time_cells_ : gcmeter_count_cells_, value);
  if (__builtin_expect(traced_id || bucket >= GCMETER_BUCKETS_ || !gcmeter_try_sample_(slots, bucket + 1, value, how),
                       0)) {
    gcmeter_sample_slowly_(slots, value, how, traced_id);
  }
}

GCMETER_INLINE void gcmeter_counter_add(gcmeter_counter counter, uint64_t amount) {
  if (__builtin_expect(counter.traced_ || amount >= GCMETER_VALUE_LIMIT_ || !gcmeter_try_add_(counter.slots_, amount),
                       0)) {
    gcmeter_add_slowly_(counter.slots_, amount, counter.traced_ ? counter.id_ : 0);
  }
}

GCMETER_INLINE void gcmeter_sample(gcmeter_sampler sampler, uint64_t value) {
  gcmeter_observe_(sampler.slots_, value, GCMETER_KEEP_MAX_ | sampler.time_, sampler.traced_ ? sampler.id_ : 0);
}

GCMETER_INLINE void gcmeter_record_alloc_size(gcmeter_alloc_type type, uint64_t bytes) {
  gcmeter_observe_(type.slots_, bytes, 0, 0);
}

GCMETER_INLINE void gcmeter_record_alloc(gcmeter_alloc_type type, uint64_t bytes, uint64_t latency_ns) {
  gcmeter_observe_(type.slots_, bytes, 0, 0);
  gcmeter_observe_(type.slots_ + GCMETER_HISTOGRAM_BYTES_, latency_ns, GCMETER_TIME_, 0);
}

GCMETER_INLINE void gcmeter_record_alloc_since(gcmeter_alloc_type type, uint64_t bytes, uint64_t timer) {
  if (timer) gcmeter_record_alloc(type, bytes, gcmeter_now_ns() - timer);
}

GCMETER_INLINE void gcmeter_sample_since(gcmeter_sampler sampler, uint64_t timer) {
  if (timer) gcmeter_sample(sampler, gcmeter_now_ns() - timer);
}

struct __attribute__((aligned(64))) gcmeter_worker {
  uint64_t time_ns_, cards_, survived_bytes_[GCMETER_AGES];
  bool active_, gave_time_, gave_cards_, gave_survivors_;
};

GCMETER_INLINE void gcmeter_worker_tally_(uint64_t* tally, bool* gave, uint64_t amount) {
  if (amount >= GCMETER_VALUE_LIMIT_) {
    gcmeter_count_invalid_();
    return;
  }
  *tally += amount;
  *gave = true;
}

GCMETER_INLINE void gcmeter_worker_add_time(gcmeter_worker* worker, uint64_t ns) {
  if (worker) gcmeter_worker_tally_(&worker->time_ns_, &worker->gave_time_, ns);
}

GCMETER_INLINE void gcmeter_worker_add_cards(gcmeter_worker* worker, uint64_t cards) {
  if (worker) gcmeter_worker_tally_(&worker->cards_, &worker->gave_cards_, cards);
}

GCMETER_INLINE void gcmeter_worker_add_survivor(gcmeter_worker* worker, uint32_t age, uint64_t bytes) {
  if (age >= GCMETER_AGES) {
    gcmeter_count_invalid_();
  } else if (worker) {
    gcmeter_worker_tally_(&worker->survived_bytes_[age], &worker->gave_survivors_, bytes);
  }
}

#endif
