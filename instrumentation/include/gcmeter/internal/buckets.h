/* Exact classification of integers into Prometheus native-histogram buckets of schema 3. Not for direct use. */
#ifndef GCMETER_INTERNAL_BUCKETS_H
#define GCMETER_INTERNAL_BUCKETS_H

#include <stdint.h>

/* Buckets for values from 1 to nearly 2^53, eight an octave. */
#define GCMETER_BUCKETS_ 424

/* A value is converted to a double, which is exact below 2^53. Bounds repeat in every octave, and a sixteenth of an
 * octave holds at most one, so the top four fraction bits choose a cell: the bucket at the start of that sixteenth, and
 * the last fraction still inside it. Adding the cell to the double's bits carries into the bucket number exactly past
 * that fraction. */
#define GCMETER_CELL_(bucket, last_fraction) ((((uint64_t)(bucket)-8 * 1023 + 1) << 49) - 1 - UINT64_C(last_fraction))

/* Bounds 2^(i/8). Bucket 0 is native bucket 0. */
static const uint64_t gcmeter_count_cells_[16] = {
    GCMETER_CELL_(0, 0x0000000000000), GCMETER_CELL_(1, 0x172b83c7d517a), GCMETER_CELL_(2, 0x2ffffffffffff),
    GCMETER_CELL_(2, 0x306fe0a31b715), GCMETER_CELL_(3, 0x4bfdad5362a27), GCMETER_CELL_(4, 0x5ffffffffffff),
    GCMETER_CELL_(4, 0x6a09e667f3bcc), GCMETER_CELL_(5, 0x7ffffffffffff), GCMETER_CELL_(5, 0x8ace5422aa0db),
    GCMETER_CELL_(6, 0x9ffffffffffff), GCMETER_CELL_(6, 0xae89f995ad3ad), GCMETER_CELL_(7, 0xbffffffffffff),
    GCMETER_CELL_(7, 0xcffffffffffff), GCMETER_CELL_(7, 0xd5818dcfba487), GCMETER_CELL_(8, 0xeffffffffffff),
    GCMETER_CELL_(8, 0xfffffffffffff)};

/* Bounds 10^9 * 2^(i/8): nanoseconds that are exported as seconds. Bucket 0 is native bucket -239. */
static const uint64_t gcmeter_time_cells_[16] = {
    GCMETER_CELL_(0, 0x03ff4f52a9394), GCMETER_CELL_(1, 0x1b87712c02c94), GCMETER_CELL_(2, 0x2ffffffffffff),
    GCMETER_CELL_(2, 0x3530ce0a9aa24), GCMETER_CELL_(3, 0x4ffffffffffff), GCMETER_CELL_(3, 0x512cbee97e0ca),
    GCMETER_CELL_(4, 0x6fb11425a1bb3), GCMETER_CELL_(5, 0x7ffffffffffff), GCMETER_CELL_(5, 0x8ffffffffffff),
    GCMETER_CELL_(5, 0x90f87cfa079b7), GCMETER_CELL_(6, 0xaffffffffffff), GCMETER_CELL_(6, 0xb542f859a32aa),
    GCMETER_CELL_(7, 0xcffffffffffff), GCMETER_CELL_(7, 0xdcd6500000000), GCMETER_CELL_(8, 0xeffffffffffff),
    GCMETER_CELL_(8, 0xfffffffffffff)};

/* GCMETER_BUCKETS_ or more for zero and for values past the last bucket. */
static inline uint64_t gcmeter_bucket_(const uint64_t* cells, uint64_t value) {
  const double real = (double)(int64_t)value;
  uint64_t bits;
  __builtin_memcpy(&bits, &real, sizeof bits);
  return (bits + cells[(bits >> 48) & 15]) >> 49;
}

#endif
