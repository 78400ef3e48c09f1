/* Calls the whole C API, says so, and waits for the end of its input. */
#include <gcmeter/gcmeter.h>
#include <stdio.h>

static gcmeter_space_usage usage(void* context) {
  const gcmeter_space_usage now = {context != NULL, 2, GCMETER_UNKNOWN};
  return now;
}

void record(void) {
  gcmeter_init(NULL);
  gcmeter_counter_add(gcmeter_counter_register("own", "counter", GCMETER_UNIT_OPERATIONS, 0), 1);
  const gcmeter_sampler sampler = gcmeter_sampler_register("own", "sampler", GCMETER_UNIT_NANOSECONDS, 0);
  gcmeter_sample(sampler, 1);
  gcmeter_sample_since(sampler, gcmeter_timer_start());
  const gcmeter_gauge gauge = gcmeter_gauge_register("own", "gauge", GCMETER_UNIT_BYTES);
  gcmeter_gauge_set(gauge, 1);
  gcmeter_gauge_add(gauge, 1);
  gcmeter_suppress_timers();
  gcmeter_record_alloc_since(gcmeter_alloc_type_register("page", GCMETER_BY_MUTATOR), 1, gcmeter_timer_start());
  gcmeter_resume_timers();

  const gcmeter_phase cycle = gcmeter_phase_register(GCMETER_PHASE_CYCLE, "cycle", NULL);
  const gcmeter_phase part = gcmeter_subphase_register(cycle, "part");
  gcmeter_cycle_end(gcmeter_cycle_begin(gcmeter_cause_register(cycle, "why")), 1);
  gcmeter_phase_end(gcmeter_phase_begin(part));
  gcmeter_phase_cancel(gcmeter_phase_begin(part));
  gcmeter_record_phase(part, gcmeter_read_longest_pause_ns(), gcmeter_now_ns());

  const gcmeter_heap heap = gcmeter_heap_register(NULL);
  gcmeter_heap_at(heap, GCMETER_MARK_START, 2, 1, gcmeter_read_cycles(cycle).count);
  gcmeter_heap_selected(heap, 1, 0, 0);
  gcmeter_heap_between(heap, 2, gcmeter_read_heap_used(heap, GCMETER_MARK_START));
  const gcmeter_space space = gcmeter_space_register("eden", NULL);
  gcmeter_space_set(space, usage(NULL));
  gcmeter_space_add_used(space, 1);
  gcmeter_space_sample_with(space, usage, NULL);
  gcmeter_poll();
  if (gcmeter_status_message(gcmeter_poller_start())) gcmeter_poller_stop();

  gcmeter_tlab_share share = {0, 0, 0, 0, 0, 0, 0};
  gcmeter_tlab_add_thread(&share, 1, 1, 0, 0, 0);
  gcmeter_tlab_publish(&share, 1);
  const gcmeter_workers workers = gcmeter_workers_register("copy", 1);
  gcmeter_worker_add_time(gcmeter_worker_get(workers, 0), 1);
  gcmeter_worker_add_cards(gcmeter_worker_get(workers, 0), 1);
  gcmeter_worker_add_survivor(gcmeter_worker_get(workers, 0), 1, 1);
  gcmeter_workers_flush(workers);
  gcmeter_stat_set(GCMETER_STAT_MARK_STRIPES, gcmeter_read_alloc_rate().known);
  gcmeter_stat_add(GCMETER_STAT_PROMOTED_BYTES, 1);

  /* Last, so that the kernel still holds this object's rseq descriptor on return. */
  const gcmeter_alloc_type tlab = gcmeter_alloc_type_standard(GCMETER_ALLOC_TLAB);
  gcmeter_record_alloc(tlab, 1000, 50);
  gcmeter_record_alloc_size(tlab, 24);
}

int main(void) {
  record();
  puts("recorded");
  fflush(stdout);
  getchar();
  return 0;
}
