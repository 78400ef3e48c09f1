/* A libgc program that knows nothing of gcmeter, with threads and a hook of its own. It prints "COLLECTIONS BYTES
 * REQUESTS HOOK_CALLS", and waits for the end of its input. As a plug-in, it starts at run(). */
#define GC_THREADS
#include <gc/gc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { kThreads = 3, kRequestsEach = 300000 };

static unsigned long hook_calls;

static void count_collections(GC_EventType event) { hook_calls += event == GC_EVENT_RECLAIM_END; }

static void* allocate(void* unused) {
  void* volatile kept[64];
  for (int i = 0; i < kRequestsEach; ++i) {
    void* object = NULL;
    if (i % 1000 == 0) {
      object = i % 2000 == 0 ? GC_malloc(20000) : GC_malloc_atomic_ignore_off_page(50000);
    } else {
      object = i % 3 == 0 ? GC_malloc_atomic(16 + i % 900) : GC_malloc(24);
    }
    kept[i % 64] = object;
  }
  return kept[0] ? unused : NULL;
}

int run(void) {
  GC_set_on_collection_event(count_collections);
  GC_set_max_heap_size(1 << 30);
  GC_INIT();
  if (getenv("INCREMENTAL")) GC_enable_incremental();
  pthread_t threads[kThreads];
  for (int i = 0; i < kThreads; ++i) pthread_create(&threads[i], NULL, allocate, NULL);
  for (int i = 0; i < kThreads; ++i) pthread_join(threads[i], NULL);
  GC_gcollect();
  if (GC_get_on_collection_event() != count_collections) return 1;
  printf("%lu %zu %d %lu\n", (unsigned long)GC_get_gc_no(), GC_get_total_bytes(), kThreads * kRequestsEach, hook_calls);
  fflush(stdout);
  getchar();
  return 0;
}

int main(void) { return run(); }
