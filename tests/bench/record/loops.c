/* The loops in C. This file is built into the program and into a shared library. */
#include <gcmeter/gcmeter.h>

#define JOINED(prefix, name) prefix##name
#define NAMED(prefix, name) __attribute__((visibility("default"))) JOINED(prefix, name)

void NAMED(LOOP_PREFIX, histogram)(gcmeter_alloc_type type, const uint64_t* values, uint64_t operations) {
  for (uint64_t i = 0; i < operations; ++i) gcmeter_record_alloc_size(type, values[i % 4096]);
}

void NAMED(LOOP_PREFIX, counter)(gcmeter_counter counter, uint64_t operations) {
  for (uint64_t i = 0; i < operations; ++i) gcmeter_counter_add(counter, 1);
}
