/* The whole API as nothing, for GCMETER_DISABLE. Arguments are still evaluated. Not for direct use. */
#ifndef GCMETER_INTERNAL_DISABLED_H
#define GCMETER_INTERNAL_DISABLED_H

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

/* NOLINTBEGIN(misc-unused-parameters) */
/* clang-format off */
#define GCMETER_NOTHING_(name, ...) GCMETER_INLINE void gcmeter_##name(__VA_ARGS__) {}
#define GCMETER_VALUE_(type, value, name, ...) GCMETER_INLINE type gcmeter_##name(__VA_ARGS__) { return value; }
#define GCMETER_NO_HANDLE_(type, name, ...) \
  GCMETER_INLINE type gcmeter_##name(__VA_ARGS__) { type none = {0, 0, 0, 0, GCMETER_OK}; return none; }

GCMETER_VALUE_(const char*, "gcmeter is disabled", status_message, gcmeter_status a)
GCMETER_VALUE_(gcmeter_status, GCMETER_OK, init, const gcmeter_options* a)
GCMETER_VALUE_(gcmeter_status, GCMETER_OK, poller_start, void)
GCMETER_VALUE_(uint64_t, 0, now_ns, void)
GCMETER_VALUE_(uint64_t, 0, timer_start, void)
GCMETER_VALUE_(uint64_t, 0, read_longest_pause_ns, void)
GCMETER_VALUE_(uint64_t, GCMETER_UNKNOWN, read_heap_used, gcmeter_heap a, gcmeter_heap_point b)
GCMETER_VALUE_(gcmeter_worker*, NULL, worker_get, gcmeter_workers a, uint32_t b)

GCMETER_NO_HANDLE_(gcmeter_counter, counter_register, const char* a, const char* b, gcmeter_unit c, unsigned d)
GCMETER_NO_HANDLE_(gcmeter_sampler, sampler_register, const char* a, const char* b, gcmeter_unit c, unsigned d)
GCMETER_NO_HANDLE_(gcmeter_gauge, gauge_register, const char* a, const char* b, gcmeter_unit c)
GCMETER_NO_HANDLE_(gcmeter_alloc_type, alloc_type_register, const char* a, gcmeter_requester b)
GCMETER_NO_HANDLE_(gcmeter_alloc_type, alloc_type_standard, gcmeter_standard_alloc a)
GCMETER_NO_HANDLE_(gcmeter_phase, phase_register, gcmeter_phase_kind a, const char* b, const char* c)
GCMETER_NO_HANDLE_(gcmeter_phase, subphase_register, gcmeter_phase a, const char* b)
GCMETER_NO_HANDLE_(gcmeter_cause, cause_register, gcmeter_phase a, const char* b)
GCMETER_NO_HANDLE_(gcmeter_heap, heap_register, const char* a)
GCMETER_NO_HANDLE_(gcmeter_space, space_register, const char* a, const char* b)
GCMETER_NO_HANDLE_(gcmeter_workers, workers_register, const char* a, uint32_t b)

GCMETER_INLINE gcmeter_span gcmeter_phase_begin(gcmeter_phase a) { gcmeter_span none = {0, 0, 0, 0}; return none; }
GCMETER_INLINE gcmeter_span gcmeter_cycle_begin(gcmeter_cause a) { gcmeter_span none = {0, 0, 0, 0}; return none; }
GCMETER_INLINE gcmeter_estimate gcmeter_read_alloc_rate(void) { gcmeter_estimate none = {false, 0, 0}; return none; }
GCMETER_INLINE gcmeter_cycles gcmeter_read_cycles(gcmeter_phase a) {
  gcmeter_cycles none = {0, true, false, GCMETER_UNKNOWN, {false, 0, 0}};
  return none;
}

GCMETER_NOTHING_(counter_add, gcmeter_counter a, uint64_t b)
GCMETER_NOTHING_(sample, gcmeter_sampler a, uint64_t b)
GCMETER_NOTHING_(sample_since, gcmeter_sampler a, uint64_t b)
GCMETER_NOTHING_(gauge_set, gcmeter_gauge a, int64_t b)
GCMETER_NOTHING_(gauge_add, gcmeter_gauge a, int64_t b)
GCMETER_NOTHING_(record_alloc_size, gcmeter_alloc_type a, uint64_t b)
GCMETER_NOTHING_(record_alloc, gcmeter_alloc_type a, uint64_t b, uint64_t c)
GCMETER_NOTHING_(record_alloc_since, gcmeter_alloc_type a, uint64_t b, uint64_t c)
GCMETER_NOTHING_(suppress_timers, void)
GCMETER_NOTHING_(resume_timers, void)
GCMETER_NOTHING_(phase_end, gcmeter_span a)
GCMETER_NOTHING_(phase_cancel, gcmeter_span a)
GCMETER_NOTHING_(record_phase, gcmeter_phase a, uint64_t b, uint64_t c)
GCMETER_NOTHING_(cycle_end, gcmeter_span a, double b)
GCMETER_NOTHING_(heap_at, gcmeter_heap a, gcmeter_heap_point b, uint64_t c, uint64_t d, uint64_t e)
GCMETER_NOTHING_(heap_selected, gcmeter_heap a, uint64_t b, uint64_t c, uint64_t d)
GCMETER_NOTHING_(heap_between, gcmeter_heap a, uint64_t b, uint64_t c)
GCMETER_NOTHING_(space_set, gcmeter_space a, gcmeter_space_usage b)
GCMETER_NOTHING_(space_add_used, gcmeter_space a, int64_t b)
GCMETER_NOTHING_(space_sample_with, gcmeter_space a, gcmeter_space_sampler b, void* c)
GCMETER_NOTHING_(poll, void)
GCMETER_NOTHING_(poller_stop, void)
GCMETER_NOTHING_(tlab_add_thread, gcmeter_tlab_share* a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f)
GCMETER_NOTHING_(tlab_publish, gcmeter_tlab_share* a, size_t b)
GCMETER_NOTHING_(worker_add_time, gcmeter_worker* a, uint64_t b)
GCMETER_NOTHING_(worker_add_cards, gcmeter_worker* a, uint64_t b)
GCMETER_NOTHING_(worker_add_survivor, gcmeter_worker* a, uint32_t b, uint64_t c)
GCMETER_NOTHING_(workers_flush, gcmeter_workers a)
GCMETER_NOTHING_(stat_set, gcmeter_stat a, uint64_t b)
GCMETER_NOTHING_(stat_add, gcmeter_stat a, uint64_t b)
/* clang-format on */
/* NOLINTEND(misc-unused-parameters) */

#pragma GCC diagnostic pop

#endif
