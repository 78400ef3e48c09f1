// Reads this process's segment directly, so that these tests need none of the exporter and run wherever the library
// does.
#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <functional>

#include "instrumentation/src/library.h"

namespace gcmeter::library {

struct Totals {
  Word count = 0, sum = 0;
  friend bool operator==(Totals, Totals) = default;
};

enum class Lanes { kAll, kRseq, kAtomic };

// The sum over lanes of one of a statistic's words.
inline Word word_total(Word slots, std::size_t word, Lanes lanes = Lanes::kAll) {
  const Word cpus = live_segment()->header.cpus;
  Word total = 0;
  for (Word lane = lanes == Lanes::kAtomic ? cpus : 0; lane < (lanes == Lanes::kRseq ? cpus : 2 * cpus); ++lane) {
    total += load(reinterpret_cast<const Word*>(gcmeter_hot_.slots + slots + lane * kLaneBytes)[word]);
  }
  return total;
}

inline Totals histogram_totals(Word slots, Lanes lanes = Lanes::kAll) {
  Totals totals;
  for (std::size_t word = 0; word < GCMETER_MAX_WORD_; word += 2) {
    totals.count += word_total(slots, word + kCount, lanes);
    totals.sum += word_total(slots, word + kSum, lanes);
  }
  return totals;
}

inline Word invalid_values() { return load(live_segment()->header.invalid_values); }

inline bool uses_rseq() { return GCMETER_RSEQ_BUILT_ && gcmeter_hot_.rseq_cpus != 0; }

// For a test that fills the segment or changes the process. Its failures print as usual.
inline void in_child(const std::function<void()>& test, pid_t (*make_child)() = fork) {
  fflush(nullptr);
  const pid_t child = make_child();
  ASSERT_GE(child, 0);
  if (child == 0) {
    test();
    fflush(nullptr);
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

}  // namespace gcmeter::library
