#include "exporter/report/findings.h"

#include <gmock/gmock.h>

#include <functional>

#include "collectors/model/process_model.h"

namespace gcmeter {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

constexpr std::uint64_t kMiB = 1 << 20;

// A hundred seconds of a file, with a 10 ms young pause in each: 1 s of pauses in all.
class Findings : public testing::Test {
 protected:
  Findings() {
    model_.advance(0s);
    for (const Basis basis : kBases) model_.blocking().cover(basis, 0s);
    add(PhaseKind::kPause, "young", 100, 10ms);
    set(Metric::kCollections, {"young", "g1_evacuation_pause"}, 100);
    set(Metric::kHeapLimit, {"max"}, 1000 * kMiB);
  }

  // `count` events, spread evenly.
  void add(PhaseKind kind, std::string_view name, int count, Nanos length) {
    for (int i = 0; i < count; ++i) {
      const Nanos begin = 100s * i / count;
      model_.record(model_.phase(kind, name), {{begin, begin + length}});
    }
  }
  void set(Metric metric, Labels labels, double value) { model_.series(metric, labels).set(value); }
  void set_heap(const std::function<int(int second)>& mib_after_gc) {
    for (int second = 0; second <= 100; ++second) {
      model_.publish_heap("all", 1000 * kMiB, mib_after_gc(second) * kMiB, std::nullopt, second * 1s);
    }
  }

  std::vector<std::string> found() {
    model_.advance(100s);
    std::vector<std::string> sentences;
    for (const Finding& finding : find_findings(model_.detail(true))) {
      sentences.push_back(finding.headline + ". " + finding.evidence);
    }
    return sentences;
  }

  ProcessModel model_{"app", "", {}};
};

TEST_F(Findings, AHealthyProcessHasNone) {
  set_heap([](int) { return 300; });
  add(PhaseKind::kStall, "reclaim", 100, 1ms);
  set(Metric::kCpuTime, {"user"}, 0.9e9);
  set(Metric::kCgroupPeriods, {}, 1000);
  set(Metric::kCgroupThrottledPeriods, {}, 49);
  set(Metric::kRelocations, {"success"}, 100);
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(Findings, AModelWithNothingInItHasNone) {
  EXPECT_THAT(find_findings(ProcessModel("empty", "", {}).detail(true)), IsEmpty());
}

TEST_F(Findings, ALongFullCollection) {
  // It covers the first three young pauses, and the ten seconds from its start hold seven more.
  add(PhaseKind::kPause, "full", 1, 3s);
  set(Metric::kCollections, {"all", "system_gc"}, 1);
  EXPECT_THAT(found(),
              ElementsAre("The program was blocked for 3.07 s of the worst 10 s. The longest pause so far took 3.00 s.",
                          "Full collections took most of the pause time. 1 of 101 pauses took 75% of it. System.gc() "
                          "caused 1 of the collections."));
}

TEST_F(Findings, ALiveProcessIsJudgedByItsHorizon) {
  set(Metric::kProcessUp, {}, 1);
  add(PhaseKind::kPause, "young", 1, 3s);
  EXPECT_THAT(found(), ElementsAre(HasSubstr("worst recent 10 s")));
  model_.advance(300s);
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(Findings, Stalls) {
  add(PhaseKind::kStall, "allocation_stall", 50, 30ms);
  EXPECT_THAT(found(),
              ElementsAre("Stalls, not pauses, took most of the blocked time. Threads waited for the collector "
                          "50 times, for 1.50 s in all and up to 30.0 ms at once. Pauses took 1.00 s."));
}

TEST_F(Findings, AStallBlocksOneThreadAndNotTheProgram) {
  add(PhaseKind::kStall, "allocation_stall", 1, 800ms);
  EXPECT_THAT(found(), ElementsAre("At least one thread was blocked for 800 ms of the worst 1 s. The longest pause so "
                                   "far took 10.0 ms, the longest stall 800 ms."));
}

TEST_F(Findings, SafepointsThatAreSlowToReach) {
  add(PhaseKind::kSafepoint, "", 100, 40ms);
  for (int i = 0; i < 100; ++i) model_.series(Metric::kTimeToSafepoint).observe(30ms, 1s);
  EXPECT_THAT(found(),
              ElementsAre(HasSubstr("Threads took 3.00 s to stop, for 1.00 s of work. The slowest stop took 30.0 ms")));
}

TEST_F(Findings, OneSlowSafepointAmongManyQuickOnes) {
  add(PhaseKind::kSafepoint, "", 100, 10ms);
  add(PhaseKind::kSafepoint, "", 1, 405ms);
  model_.series(Metric::kTimeToSafepoint).observe(400ms, 1s);
  EXPECT_THAT(found(),
              ElementsAre(HasSubstr("One stop took 400 ms to reach; the longest whole safepoint took 405 ms")));
}

TEST_F(Findings, SlowSafepointsFromCountersAlone) {
  set(Metric::kSafepointTime, {"reach"}, 2e9);
  set(Metric::kSafepointTime, {"work"}, 1e9);
  EXPECT_THAT(found(), ElementsAre(HasSubstr("Threads took 2.00 s to stop, for 1.00 s of work.")));
}

TEST_F(Findings, SafepointsThatAreNotForGc) {
  add(PhaseKind::kSafepoint, "", 100, 35ms);
  model_.series(Metric::kSafepointsByOperation, {"z_relocate_start"}).observe(3s, 1s);
  EXPECT_THAT(found(), IsEmpty());
  model_.series(Metric::kSafepointsByOperation, {"thread_dump"}).observe(2500ms, 1s);
  EXPECT_THAT(found(),
              ElementsAre(HasSubstr("They took 2.50 s, and pauses 1.00 s. The costliest operation is thread_dump")));
}

TEST_F(Findings, TheContainer) {
  set(Metric::kCgroupPeriods, {}, 1000);
  set(Metric::kCgroupThrottledPeriods, {}, 250);
  set(Metric::kCgroupThrottledTime, {}, 180e9);
  set(Metric::kCpuTime, {"user"}, 0.3e9);
  set(Metric::kCpuTime, {"system"}, 0.1e9);
  EXPECT_THAT(found(), ElementsAre(HasSubstr("in 25% of 1000 periods, and waited 3.0 min"),
                                   HasSubstr("It used 400 ms of CPU time in 1.00 s of pauses")));
}

TEST_F(Findings, ALeakWithTheTimeLeft) {
  // The quarters' low points are at 0 s and 75 s. At 4 MiB a second, the 500 MiB free at 100 s last 125 s.
  set_heap([](int second) { return 100 + 4 * second; });
  EXPECT_THAT(found(),
              ElementsAre("Heap after GC is rising. Its low point went from 100 MiB to 400 MiB in 75.0 s. At that "
                          "rate it reaches the limit of 0.98 GiB in 2.1 min. Only young collections have run, so "
                          "some of it may be garbage."));
}

TEST_F(Findings, ALeakThatBeganLate) {
  set_heap([](int second) { return 100 + 4 * std::max(0, second - 50); });
  EXPECT_THAT(found(), ElementsAre(HasSubstr("went from 100 MiB to 252 MiB in 38.0 s")));
  set(Metric::kCollections, {"old", "ergonomics"}, 1);
  EXPECT_THAT(found(), ElementsAre(HasSubstr("may be warming up")));
}

TEST_F(Findings, WarmingUpIsNoLeak) {
  set_heap([](int second) { return 100 + 10 * std::min(second, 50); });
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(Findings, ASawtoothIsNoLeak) {
  set_heap([](int second) { return 100 + 10 * (second % 35); });
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(Findings, G1InTroubleAndAtMostFive) {
  set_heap([](int) { return 950; });
  set(Metric::kRelocations, {"success"}, 97);
  set(Metric::kRelocations, {"failure"}, 3);
  set(Metric::kCollections, {"young", "g1_humongous_allocation"}, 25);
  set(Metric::kWorkerLastTime, {"object_copy", "mean"}, 20e6);
  set(Metric::kWorkerLastTime, {"object_copy", "max"}, 60e6);
  EXPECT_THAT(found(), ElementsAre(HasSubstr("left 950 MiB of 0.98 GiB"), HasSubstr("3 of 100 evacuations failed"),
                                   HasSubstr("caused 25 of 125"),
                                   HasSubstr("object_copy, the slowest took 60.0 ms and the mean was 20.0 ms")));
  add(PhaseKind::kStall, "allocation_stall", 1, 5s);
  EXPECT_THAT(found(), SizeIs(kMaxFindings));
}

}  // namespace
}  // namespace gcmeter
