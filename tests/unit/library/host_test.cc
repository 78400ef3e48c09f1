// The library inside a host that forks, misuses it, or takes things away from it.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <csignal>
#include <gcmeter/gcmeter.hpp>
#include <string>
#include <thread>
#include <vector>

#include "tests/unit/library/own_segment.h"

namespace gcmeter::library {
namespace {

using namespace std::chrono_literals;

const Counter early("host", "from_a_static_initialiser");

TEST(Registration, WorksBeforeInitAndGivesTheSameHandleAgain) {
  in_child([] {
    EXPECT_EQ(gcmeter_init(nullptr), GCMETER_OK);
    EXPECT_EQ(gcmeter_init(nullptr), GCMETER_ALREADY_INITIALIZED);
    early.add(2);
    Counter("host", "from_a_static_initialiser").add(3);
    EXPECT_EQ(word_total(early.raw().slots_, 0), 5U);
  });
}

TEST(Registration, SaysWhatIsWrong) {
  EXPECT_EQ(Counter("host", nullptr).status(), GCMETER_INVALID_NAME);
  EXPECT_EQ(Counter(nullptr, "name").status(), GCMETER_INVALID_NAME);
  EXPECT_EQ(Counter("host", "").status(), GCMETER_INVALID_NAME);
  EXPECT_EQ(Counter("host", "two\nlines").status(), GCMETER_INVALID_NAME);
  EXPECT_EQ(Counter("host", std::string(63, 'x').c_str()).status(), GCMETER_OK);
  EXPECT_EQ(Counter("host", std::string(64, 'x').c_str()).status(), GCMETER_NAME_TOO_LONG);
  EXPECT_EQ(Sampler("host", "from_a_static_initialiser", GCMETER_UNIT_OPERATIONS).status(), GCMETER_KIND_MISMATCH);
  EXPECT_EQ(Counter("host", "from_a_static_initialiser", GCMETER_UNIT_BYTES).status(), GCMETER_KIND_MISMATCH);
  EXPECT_EQ(Sampler("host", "sampled", GCMETER_UNIT_BYTES, GCMETER_SAMPLED).status(), GCMETER_INVALID_ARGUMENT);

  const GcPhase pause(GCMETER_PHASE_PAUSE, "twice");
  EXPECT_EQ(GcPhase(GCMETER_PHASE_CONCURRENT, "twice").status(), GCMETER_KIND_MISMATCH);
  EXPECT_EQ(GcPhase(GCMETER_PHASE_CONCURRENT, "twice", "old").status(), GCMETER_OK);
  EXPECT_EQ(Cause(pause, "of_no_cycle").status(), GCMETER_INVALID_ARGUMENT);
  EXPECT_EQ(Workers("twice", 2).status(), GCMETER_OK);
  EXPECT_EQ(Workers("twice", 3).status(), GCMETER_KIND_MISMATCH);
  EXPECT_EQ(Workers("none", 0).status(), GCMETER_INVALID_ARGUMENT);
  const gcmeter_options unsized{};
  EXPECT_EQ(gcmeter_init(&unsized), GCMETER_INVALID_ARGUMENT);
  EXPECT_STREQ(gcmeter_status_message(GCMETER_NAME_TOO_LONG), "a name is longer than 63 bytes");
}

void use_every_call_with_null_handles() {
  gcmeter_counter_add({}, 1);
  gcmeter_sample({}, 1);
  gcmeter_gauge_set({}, 1);
  gcmeter_gauge_add({}, 1);
  gcmeter_record_alloc({}, Word{1} << 52, Word{1} << 52);
  gcmeter_phase_end(gcmeter_phase_begin({}));
  gcmeter_phase_cancel({});
  gcmeter_cycle_end(gcmeter_cycle_begin({}), 1);
  gcmeter_record_phase({}, 1, 2);
  gcmeter_heap_at({}, GCMETER_AFTER_GC, 2, 1, 0);
  gcmeter_heap_selected({}, 1, 1, 1);
  gcmeter_heap_between({}, 2, 1);
  gcmeter_space_set({}, {});
  gcmeter_space_add_used({}, 1);
  gcmeter_space_sample_with({}, nullptr, nullptr);
  gcmeter_worker_add_survivor(gcmeter_worker_get({}, 0), 1, 1);
  gcmeter_workers_flush({});
  gcmeter_poll();
  EXPECT_TRUE(gcmeter_read_cycles({}).first);
  EXPECT_EQ(gcmeter_read_heap_used({}, GCMETER_MARK_START), GCMETER_UNKNOWN);
}

TEST(Misuse, AFullSegmentAndNullHandlesTouchNoStatistic) {
  in_child([] {
    std::vector<AllocType> types;
    while (types.empty() || types.back().status() == GCMETER_OK) {
      types.emplace_back(("type" + std::to_string(types.size())).c_str(), GCMETER_BY_MUTATOR);
    }
    EXPECT_EQ(types.back().status(), GCMETER_FULL);
    EXPECT_EQ(live_segment()->header.statistics, kMaxStatistics);  // Even the largest statistics reach the limit.
    for (const AllocType& type : types) type.record(64, 5ns);
    use_every_call_with_null_handles();
    for (const AllocType& type : {types.front(), types[types.size() - 2]}) {
      EXPECT_EQ(histogram_totals(type.raw().slots_), (Totals{1, 64}));
      EXPECT_EQ(histogram_totals(type.raw().slots_ + kHistogramBytes), (Totals{1, 5}));
    }
    EXPECT_EQ(word_total(early.raw().slots_, 0), 0U);
  });
}

TEST(Misuse, ImpossibleValuesAreCountedAndLeftOut) {
  in_child([] {
    const GcPhase pause(GCMETER_PHASE_PAUSE, "backwards");
    const Sampler sizes("host", "sizes", GCMETER_UNIT_BYTES);
    const Space space("small");
    const Workers workers("two", 2);
    space.set(10, 100);

    pause.record(2000, 1000);
    sizes.sample(static_cast<Word>(-1));
    early.add(static_cast<Word>(-1));
    space.set(101, 100);
    space.add_used(-11);
    Heap().at(GCMETER_MARK_START, 100, 101);
    workers.work(2).add_cards(1);
    workers.work(1).add_survivor(GCMETER_AGES, 1);
    gcmeter_resume_timers();
    gcmeter_stat_add(GCMETER_STAT_PROMOTED_BYTES, static_cast<Word>(-5));
    gcmeter_cycle_end({}, NAN);

    EXPECT_EQ(invalid_values(), 11U);
    EXPECT_EQ(histogram_totals(pause.raw().slots_).count + histogram_totals(sizes.raw().slots_).count, 0U);
    EXPECT_EQ(word_total(early.raw().slots_, 0), 0U);
    EXPECT_EQ(live_segment()->statistics[space.raw().id_].values[0], 10U);
    EXPECT_EQ(Heap().used_at(GCMETER_MARK_START), std::nullopt);
  });
}

TEST(Fork, ParentAndChildStayApart) {
  const Counter counter("host", "forked");
  const GcPhase pause(GCMETER_PHASE_PAUSE, "across_fork");
  counter.add(10);
  const gcmeter_span open = gcmeter_phase_begin(pause.raw());
  in_child([&] {
    EXPECT_EQ(live_segment()->header.pid, static_cast<Word>(getpid()));
    EXPECT_EQ(live_segment()->open[0], 0U);
    gcmeter_phase_end(open);
    counter.add(3);
    EXPECT_EQ(word_total(counter.raw().slots_, 0), 3U);
    EXPECT_EQ(histogram_totals(pause.raw().slots_).count, 0U);
    EXPECT_EQ(Counter("host", "only_in_child").status(), GCMETER_OK);
  });
  EXPECT_NE(live_segment()->open[0], 0U);
  gcmeter_phase_end(open);
  EXPECT_EQ(word_total(counter.raw().slots_, 0), 10U);
  EXPECT_EQ(Gauge("host", "only_in_child", GCMETER_UNIT_BYTES).status(), GCMETER_OK);
}

TEST(Fork, ARawCloneRecordsNowhere) {
  if (getenv("GCMETER_TEST_EMULATED") != nullptr) GTEST_SKIP() << "qemu-user ignores MADV_WIPEONFORK";
  const Counter counter("host", "cloned");
  counter.add(10);
  in_child(
      [&] {
        counter.add(3);
        use_every_call_with_null_handles();
        EXPECT_EQ(Counter("host", "in_clone").status(), GCMETER_NO_SEGMENT);
      },
      [] { return static_cast<pid_t>(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)); });
  EXPECT_EQ(word_total(counter.raw().slots_, 0), 10U);
}

TEST(Fork, LeavesAloneADescriptorNumberThatTheHostHasReused) {
  in_child([] {
    constexpr int kMost = 64;
    const int null = open("/dev/null", O_RDONLY);
    for (int fd = 3; fd < kMost; ++fd) dup2(null, fd);
    in_child([] {
      for (int fd = 3; fd < kMost; ++fd) {
        struct stat info {};
        EXPECT_TRUE(fstat(fd, &info) == 0 && S_ISCHR(info.st_mode)) << fd;
      }
      early.add();
      EXPECT_EQ(word_total(early.raw().slots_, 0), 1U);
    });
  });
}

TEST(Fork, AChildThatCanMakeNoSegmentRunsOn) {
  for (const int resource : {RLIMIT_NOFILE, RLIMIT_FSIZE}) {
    in_child([resource] {
      const rlimit none{0, 0};
      ASSERT_EQ(setrlimit(resource, &none), 0);
      in_child([] {
        early.add();
        use_every_call_with_null_handles();
        EXPECT_EQ(gcmeter_init(nullptr), GCMETER_NO_SEGMENT);
      });
      EXPECT_EQ(word_total(early.raw().slots_, 0), 0U);
    });
  }
}

TEST(Phases, PauseTimeCountsOnce) {
  in_child([] {
    const GcPhase outer(GCMETER_PHASE_PAUSE, "outer"), inner(GCMETER_PHASE_PAUSE, "inner");
    inner.record(110, 120);
    inner.record(150, 180);
    outer.record(100, 200);  // Around both: 60 more.
    inner.record(120, 130);  // Inside it.
    outer.record(190, 230);  // Overlaps it: 30 more.
    EXPECT_EQ(histogram_totals(inner.raw().slots_), (Totals{2, 40}));
    EXPECT_EQ(histogram_totals(outer.raw().slots_), (Totals{2, 90}));
    EXPECT_EQ(gcmeter_read_longest_pause_ns(), 100U);
    {
      const auto timer = outer.time();
      const auto nested = inner.time();
    }
    EXPECT_EQ(histogram_totals(inner.raw().slots_).count, 2U);
    EXPECT_EQ(histogram_totals(outer.raw().slots_).count, 3U);
    EXPECT_TRUE(std::ranges::all_of(live_segment()->open, [](Word slot) { return slot == 0; }));
  });
}

TEST(ReadingBack, CyclesAndHeap) {
  const GcPhase cycle(GCMETER_PHASE_CYCLE, "steered");
  EXPECT_TRUE(cycle.cycles().first);
  EXPECT_FALSE(cycle.cycles().duration_ns.known);
  const Word now = gcmeter_now_ns();
  cycle.record(now - 9000, now - 8000);
  cycle.record(now - 7000, now - 5000);
  // Mean 1000 + 0.3 * 1000; variance 0.7 * 0.3 * 1000^2.
  gcmeter_cycles cycles = cycle.cycles();
  EXPECT_FALSE(cycles.first || cycles.warm);
  EXPECT_DOUBLE_EQ(cycles.duration_ns.mean, 1300);
  EXPECT_NEAR(cycles.duration_ns.deviation, 458.2576, 1e-3);
  EXPECT_GE(cycles.since_last_ns, 5000U);

  { const auto timer = Cause(cycle, "boosted").time_cycle(4); }
  cycles = cycle.cycles();
  const auto third = static_cast<double>(histogram_totals(cycle.raw().slots_).sum - 3000);
  EXPECT_TRUE(cycles.warm);
  EXPECT_NEAR(cycles.duration_ns.mean, 0.7 * 1300 + 0.3 * 4 * third, 1e-6);

  const Heap heap("steered");
  heap.at(GCMETER_MARK_START, 100, 70);
  heap.at(GCMETER_RELOCATE_END, 100, 20);
  heap.at(GCMETER_MARK_START, 100, 80);
  EXPECT_EQ(heap.used_at(GCMETER_MARK_START), 80U);
  EXPECT_EQ(heap.used_at(GCMETER_RELOCATE_END), 20U);
}

TEST(ReadingBack, AllocationRateLeavesOutTheCollectorsRequests) {
  in_child([] {
    const AllocType tlab(GCMETER_ALLOC_TLAB), gclab(GCMETER_ALLOC_GCLAB);
    const Word before = gcmeter_now_ns();
    gcmeter_poll();
    const Word first = gcmeter_now_ns();
    EXPECT_FALSE(gcmeter_read_alloc_rate().known);
    tlab.record(1'000'000);
    gclab.record(50'000'000);
    std::this_thread::sleep_for(100ms);
    const Word second = gcmeter_now_ns();
    gcmeter_poll();
    const gcmeter_estimate rate = gcmeter_read_alloc_rate();
    EXPECT_TRUE(rate.known);
    EXPECT_GE(rate.mean, 1e15 / static_cast<double>(gcmeter_now_ns() - before));
    EXPECT_LE(rate.mean, 1e15 / static_cast<double>(second - first));
  });
}

TEST(Polling, ThePollerRunsCallbacksUntilTheyAreRemoved) {
  const Space space("polled");
  std::atomic<Word> calls = 0;
  auto sample = [&] { return gcmeter_space_usage{++calls, 1000, GCMETER_UNKNOWN}; };
  space.sample_with(sample);
  ASSERT_EQ(gcmeter_poller_start(), GCMETER_OK);
  while (calls < 2) std::this_thread::sleep_for(10ms);
  space.stop_sampling();
  const Word last = calls;
  gcmeter_poller_stop();
  gcmeter_poll();
  EXPECT_EQ(calls, last);
  EXPECT_EQ(live_segment()->statistics[space.raw().id_].values[0], last);
}

}  // namespace
}  // namespace gcmeter::library
