/* Classification of integers into Prometheus native-histogram buckets of schema 3. Not for direct use.
 *
 * There are eight buckets an octave, so a value's bucket is the binary exponent of its eighth power, rounded up.
 * Rounding in the three multiplications moves no integer below 2^47 across a bound, which the tests prove bound by
 * bound. Past that it moves a bound by at most one part in 10^15, about as much as Prometheus's own rounding does. */
#ifndef GCMETER_INTERNAL_BUCKETS_H
#define GCMETER_INTERNAL_BUCKETS_H

#include <stdint.h>

#define GCMETER_VALUE_LIMIT_ (UINT64_C(1) << 53)
#define GCMETER_BUCKETS_ 425

/* Added to the bits of the eighth power, these carry into the exponent just past a bound, and make the bucket of 1
 * slot 1. */
#define GCMETER_CARRY_ ((UINT64_C(2) << 52) - 1)
/* Bounds 2^(i/8), from i = 0. */
#define GCMETER_COUNT_SCALE_ (GCMETER_CARRY_ - (UINT64_C(1023) << 52))
/* Bounds 10^9 * 2^(i/8), from i = -239: nanoseconds that are exported as seconds. The long number is 10^72, and the 16
 * keeps a whole second inside its bound in any rounding mode. */
#define GCMETER_TIME_SCALE_ (GCMETER_CARRY_ - UINT64_C(0x4ee21c81f7dd43a8) - 16 + (UINT64_C(239) << 52))

/* Requires a value from 1 to below GCMETER_VALUE_LIMIT_. */
static inline uint64_t gcmeter_positive_slot_(uint64_t scale, double value) {
  uint64_t bits;
  value *= value;
  value *= value;
  value *= value;
  __builtin_memcpy(&bits, &value, sizeof bits);
  return (bits + scale) >> 52;
}

/* Slot 0 is for zero, and the buckets follow. Requires a value below GCMETER_VALUE_LIMIT_. */
static inline uint64_t gcmeter_slot_(uint64_t scale, uint64_t value) {
  return value == 0 ? 0 : gcmeter_positive_slot_(scale, (double)(int64_t)value);
}

#endif
