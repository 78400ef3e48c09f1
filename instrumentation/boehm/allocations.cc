// libgc's allocation functions. They call one another through these same symbols, so only the outermost call is a
// request.
#include "instrumentation/boehm/libgc.h"

namespace gcmeter::boehm {
namespace {

// Half a heap block. A larger object takes whole blocks, always under the lock.
constexpr size_t kLargestSmallObject = 2048;
constexpr int kPointerFree = GC_I_PTRFREE, kNormal = GC_I_NORMAL;

struct {
  gcmeter_alloc_type small, small_refill, batch_refill, large;
} types;

// The thread's outermost request.
struct Request {
  // Its place on the stack, or 0. Unlike a depth, it mends itself after an out-of-memory handler has jumped out.
  uintptr_t frame;
  uint64_t slow_since;  // When it first left the fast path, or 0.
};
__thread Request request __attribute__((tls_model("initial-exec")));

bool is_nested(uintptr_t frame) { return frame < request.frame; }

void note_slow_path() {
  if (request.slow_since == 0) request.slow_since = gcmeter_now_ns();
}

__attribute__((noinline)) void record_slow(gcmeter_alloc_type type, uint64_t bytes) {
  gcmeter_record_alloc_since(type, bytes, request.slow_since);
  publish_progress();
}

// `is_slow` says that the function always takes the lock.
template <bool is_slow, typename Allocate>
__attribute__((always_inline)) inline void* allocate_object(size_t bytes, Allocate allocate) {
  const Libgc& gc = libgc();
  const char on_stack = 0;
  const auto frame = reinterpret_cast<uintptr_t>(&on_stack);
  if (is_nested(frame)) [[unlikely]] {
    if (is_slow) note_slow_path();
    return allocate(gc);
  }
  request = {frame, is_slow ? gcmeter_now_ns() : 0};
  void* const object = allocate(gc);
  request.frame = 0;
  if (object == nullptr) [[unlikely]]
    return object;
  if (request.slow_since == 0) [[likely]] {
    gcmeter_record_alloc_size(types.small, bytes);
  } else {
    record_slow(bytes > kLargestSmallObject ? types.large : types.small_refill, bytes);
  }
  return object;
}

// Most links lead to the next object down. Predicting that lets the loads overlap instead of each waiting for the last.
uint64_t count_objects(const char* object, size_t bytes) {
  uint64_t count = 0;
  while (object != nullptr) {
    ++count;
    const char* next = *reinterpret_cast<const char* const*>(object);
    object -= bytes;
    uintptr_t difference = reinterpret_cast<uintptr_t>(next) ^ reinterpret_cast<uintptr_t>(object);
    __asm__("" : "+r"(difference));  // Or the compiler would see that the two are equal, and follow the link.
    if (difference != 0) [[unlikely]] {
      __asm__ volatile("" : "+r"(next));  // Keeps this a branch.
      object = next;
    }
  }
  return count;
}

}  // namespace

void register_allocations() {
  types.small = gcmeter_alloc_type_register("small", GCMETER_BY_MUTATOR);
  types.small_refill = gcmeter_alloc_type_register("small_refill", GCMETER_BY_MUTATOR);
  types.batch_refill = gcmeter_alloc_type_register("batch_refill", GCMETER_BY_MUTATOR);
  types.large = gcmeter_alloc_type_register("large", GCMETER_BY_MUTATOR);
}

bool inside_allocation() { return is_nested(reinterpret_cast<uintptr_t>(__builtin_frame_address(0))); }

}  // namespace gcmeter::boehm

using namespace gcmeter::boehm;

#define GCMETER_ALLOCATOR(is_slow, name, parameters, call)                            \
  GCMETER_INTERPOSED void* name parameters {                                          \
    return allocate_object<is_slow>(bytes, [=](const Libgc& gc) { return gc.call; }); \
  }

// The first two are only this call in libgc too, so going straight to it saves a second pass through here.
GCMETER_ALLOCATOR(false, GC_malloc, (size_t bytes), GC_malloc_kind(bytes, kNormal))
GCMETER_ALLOCATOR(false, GC_malloc_atomic, (size_t bytes), GC_malloc_kind(bytes, kPointerFree))
GCMETER_ALLOCATOR(false, GC_malloc_kind, (size_t bytes, int kind), GC_malloc_kind(bytes, kind))
GCMETER_ALLOCATOR(false, GC_malloc_uncollectable, (size_t bytes), GC_malloc_uncollectable(bytes))
GCMETER_ALLOCATOR(false, GC_generic_malloc_uncollectable, (size_t bytes, int kind),
                  GC_generic_malloc_uncollectable(bytes, kind))
GCMETER_ALLOCATOR(false, GC_malloc_explicitly_typed, (size_t bytes, GC_descr layout),
                  GC_malloc_explicitly_typed(bytes, layout))
GCMETER_ALLOCATOR(true, GC_generic_malloc, (size_t bytes, int kind), GC_generic_malloc(bytes, kind))
GCMETER_ALLOCATOR(true, GC_generic_malloc_ignore_off_page, (size_t bytes, int kind),
                  GC_generic_malloc_ignore_off_page(bytes, kind))
GCMETER_ALLOCATOR(true, GC_malloc_ignore_off_page, (size_t bytes), GC_malloc_ignore_off_page(bytes))
GCMETER_ALLOCATOR(true, GC_malloc_atomic_ignore_off_page, (size_t bytes), GC_malloc_atomic_ignore_off_page(bytes))

// A host that keeps free lists of its own, as Guile does, asks for them here; so does libgc, for its thread-local ones.
GCMETER_INTERPOSED void GC_generic_malloc_many(size_t bytes, int kind, void** list) {
  const Libgc& gc = libgc();
  const auto frame = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  if (is_nested(frame)) {
    note_slow_path();
    return gc.GC_generic_malloc_many(bytes, kind, list);
  }
  request = {frame, gcmeter_now_ns()};
  gc.GC_generic_malloc_many(bytes, kind, list);
  request.frame = 0;
  const uint64_t latency = gcmeter_now_ns() - request.slow_since;
  if (*list == nullptr) return;
  gcmeter_record_alloc(types.batch_refill, bytes * count_objects(static_cast<const char*>(*list), bytes), latency);
  publish_progress();
}
