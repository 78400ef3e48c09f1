// The real libgc, found at run time: linking it would load a second copy into every program that is started.
#pragma once

#include <gc/gc.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <gc/gc_typed.h>
#include <gcmeter/gcmeter.h>

#define GCMETER_LIBGC_FUNCTIONS(X)     \
  X(GC_malloc_kind)                    \
  X(GC_generic_malloc)                 \
  X(GC_generic_malloc_many)            \
  X(GC_generic_malloc_ignore_off_page) \
  X(GC_generic_malloc_uncollectable)   \
  X(GC_malloc_ignore_off_page)         \
  X(GC_malloc_atomic_ignore_off_page)  \
  X(GC_malloc_uncollectable)           \
  X(GC_malloc_explicitly_typed)        \
  X(GC_set_on_collection_event)        \
  X(GC_get_on_collection_event)        \
  X(GC_set_max_heap_size)              \
  X(GC_get_heap_size)                  \
  X(GC_get_free_bytes)                 \
  X(GC_get_total_bytes)                \
  X(GC_get_version)

// The preload exports nothing else.
#define GCMETER_INTERPOSED extern "C" __attribute__((visibility("default")))

namespace gcmeter::boehm {

struct Libgc {
#define GCMETER_POINTER(name) decltype(&::name) name; /* NOLINT(bugprone-macro-parentheses) */
  GCMETER_LIBGC_FUNCTIONS(GCMETER_POINTER)
#undef GCMETER_POINTER
};

extern Libgc real;
extern bool attached;

// Finds libgc, registers the statistics and sets the hook, once. A program may load libgc at any time, so every
// interposed function comes through here.
void attach();
inline const Libgc& libgc() {
  // Acquire, paired with the release in attach(), for the pointers and handles.
  if (!__atomic_load_n(&attached, __ATOMIC_ACQUIRE)) [[unlikely]]
    attach();
  return real;
}

// allocations.cc
void register_allocations();
bool inside_allocation();

// collections.cc
void register_collections();
// Publishes libgc's byte total, and now and then the heap. Takes no lock.
void publish_progress();

}  // namespace gcmeter::boehm
