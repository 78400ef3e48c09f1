#include "collectors/hotspot/log/log_parser.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <random>

#include "collectors/base/file.h"
#include "tests/unit/hotspot_formats/figures.h"

namespace gcmeter::hotspot {
namespace {

using namespace std::chrono_literals;
using ::testing::Contains;
using ::testing::Field;
using testing::Figures;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Not;

constexpr double kMs = 1e6, kKb = 1024, kMb = 1024 * kKb;

struct Log {
  Figures figures() { return testing::figures_of(model); }

  ProcessModel model{"test", "", {}};
  LogParser parser{model};
};

Figures parse(std::string_view text) {
  Log log;
  log.parser.feed(text);
  log.parser.finish();
  log.model.finish();
  return log.figures();
}

void expect_figures(const Figures& actual, const Figures& expected) {
  for (const auto& [name, value] : expected) {
    ASSERT_THAT(actual, Contains(Key(name)));
    EXPECT_DOUBLE_EQ(actual.at(name), value) << name;
  }
}

std::vector<std::string> fixtures() {
  std::vector<std::string> logs;
  for (const char* folder : {"/tests/recorded/unified", "/tests/recorded/legacy"}) {
    for (const auto& file : std::filesystem::directory_iterator(std::string(GCMETER_SOURCE_DIR) + folder)) {
      logs.push_back(read_file(AT_FDCWD, file.path(), 1 << 20).value());
    }
  }
  EXPECT_GE(logs.size(), 15);
  std::ranges::sort(logs);
  return logs;
}

TEST(UnifiedLog, G1FillsEveryStatisticThatItLogs) {
  expect_figures(parse(R"([0.000s][info][gc] Using G1
[0.001s][info][gc,init] Version: 21.0.1+12 (release)
[0.001s][info][gc,init] Heap Region Size: 2M
[0.001s][info][gc,init] Heap Max Capacity: 1G
[1.000s][info][gc,start] GC(0) Pause Young (Concurrent Start) (System.gc())
[1.000s][info][gc,task] GC(0) Using 4 workers of 8 for evacuation
[1.000s][debug][gc,tlab] GC(0) TLAB totals: thrds: 3  refills: 50 max: 40 slow allocs: 7 max 6 waste:  3.1% gc: 1000B max: 900B slow: 200B max: 100B
[1.000s][debug][gc,age] GC(0) Desired survivor size 524288 bytes, new threshold 7 (max threshold 15)
[1.019s][info][gc,phases] GC(0)   Evacuate Collection Set: 17.5ms
[1.019s][debug][gc,phases] GC(0)       Scanned Cards:  Min: 10, Avg: 25.0, Max: 40, Diff: 30, Sum: 100, Workers: 4
[1.019s][debug][gc,phases] GC(0)     Object Copy (ms):  Min: 9.0, Avg: 10.0, Max: 11.0, Diff: 2.0, Sum: 40.0, Workers: 4
[1.019s][debug][gc,phases] GC(0)     GC Worker Total (ms):  Min: 12.0, Avg: 15.0, Max: 17.0, Diff: 5.0, Sum: 60.0, Workers: 4
[1.019s][debug][gc,phases,ref] GC(0)       WeakReference Discovered: 7, Dropped: 5, Processed: 2
[1.019s][trace][gc,age] GC(0) - age   1:    3000 bytes,    3000 total
[1.019s][trace][gc,age] GC(0) - age   2:    500 bytes,    3500 total
[1.020s][info][gc,heap] GC(0) Eden regions: 30->0(20)
[1.020s][info][gc,heap] GC(0) Survivor regions: 0->2(3)
[1.020s][info][gc,heap] GC(0) Old regions: 0->3
[1.020s][info][gc,heap] GC(0) Humongous regions: 5->1
[1.020s][info][gc,metaspace] GC(0) Metaspace: 80K(320K)->90K(384K) NonClass: 76K(192K)->76K(192K) Class: 4K(128K)->4K(128K)
[1.020s][info][gc] GC(0) Pause Young (Concurrent Start) (System.gc()) 70M->12M(100M) 20.000ms
[1.020s][info][gc,cpu] GC(0) User=0.06s Sys=0.01s Real=0.02s
[1.020s][info][safepoint] Safepoint "G1TryInitiateConcMark", Time since last: 1 ns, Reaching safepoint: 5000000 ns, Cleanup: 0 ns, At safepoint: 20000000 ns, Total: 25000000 ns
[1.500s][info][gc,marking] GC(1) Concurrent Mark From Roots 470.000ms
[1.502s][info][gc,start] GC(1) Pause Remark
[1.504s][info][gc] GC(1) Pause Remark 20M->18M(100M) 2.000ms
[1.504s][info][gc,marking] GC(1) Concurrent Mark 474.000ms
[1.600s][info][gc] GC(1) Concurrent Mark Cycle 580.000ms
[2.000s][info][gc] GC(2) Pause Young (Mixed) (G1 Evacuation Pause) (Evacuation Failure: Allocation) 98M->90M(100M) 8.000ms
)"),
                 {{"gc_process_info hotspot 21.0.1+12 g1", 1},
                  {"gc_heap_limit_bytes max", 1024 * kMb},
                  {"gc_pause_duration_seconds young young", 20 * kMs},
                  {"gc_pause_duration_seconds mixed young", 8 * kMs},
                  {"gc_pause_duration_seconds remark old", 2 * kMs},
                  {"gc_pause_duration_seconds full all count", 0},
                  {"gc_concurrent_duration_seconds mark_from_roots old", 470 * kMs},
                  {"gc_cycle_duration_seconds concurrent_cycle old", 580 * kMs},
                  {"gc_collections_total young system_gc", 1},
                  {"gc_collections_total old system_gc", 1},
                  {"gc_subphase_duration_seconds young evacuate_collection_set", 17.5 * kMs},
                  {"gc_time_to_safepoint_seconds", 5 * kMs},
                  {"gc_safepoint_operation_seconds g1_try_initiate_conc_mark", 25 * kMs},
                  {"gc_mmu_ratio 100ms pauses", 0.8},
                  {"gc_mmu_ratio 100ms all", 0.75},
                  {"gc_workers_active young", 4},
                  {"gc_worker_seconds_total young", 60 * kMs},
                  {"gc_worker_last_seconds young mean", 15 * kMs},
                  {"gc_worker_cards_scanned_total young", 100},
                  {"gc_worker_last_cards_scanned young max", 40},
                  {"gc_tlab_refills_total", 50},
                  {"gc_tlab_waste_bytes_total refill", 200},
                  {"gc_tlab_slow_allocations_total", 7},
                  {"gc_survivor_bytes 2", 500},
                  {"gc_survived_bytes_total", 3500},
                  {"gc_tenuring_threshold", 7},
                  {"gc_references_total weak discovered", 7},
                  {"gc_references_total weak enqueued", 2},
                  {"gc_heap_regions humongous before_gc", 5},
                  {"gc_space_used_bytes old old", 8 * kMb},
                  {"gc_promoted_bytes_total", 6 * kMb},
                  {"gc_allocated_bytes_total", (70 + 8 + 80) * kMb},
                  {"gc_heap_at_phase_bytes after_gc used all", 90 * kMb},
                  {"gc_metaspace_bytes committed", 384 * kKb},
                  {"gc_relocations_total failure", 1},
                  {"gc_cpu_seconds_total user", 60 * kMs},
                  {"gc_log_unparsed_lines_total", 0}});
}

TEST(UnifiedLog, NestedPausesCountOnce) {
  constexpr std::string_view kEnds = R"([1.000s] GC(4) Pause Full (Allocation Failure) 90M->10M(92M) 7.000ms
[1.000s] GC(3) Pause Young (Allocation Failure) 90M->10M(92M) 9.000ms
[2.000s] GC(6) Pause Young (CMS Final Remark) 50M->40M(92M) 3.000ms
[2.002s] GC(5) Pause Remark 50M->40M(92M) 5.000ms
)";
  const std::string with_starts =
      "[0.991s] GC(3) Pause Young (Allocation Failure)\n"
      "[0.993s] GC(4) Pause Full (Allocation Failure)\n" +
      std::string(kEnds);
  for (const std::string_view text : {kEnds, std::string_view(with_starts)}) {
    EXPECT_EQ(parse(text)["gc_pause_duration_seconds young young count"], 0);
    expect_figures(parse(text), {{"gc_pause_duration_seconds full all", 9 * kMs},
                                 {"gc_pause_duration_seconds full all count", 1},
                                 {"gc_pause_duration_seconds remark old", 5 * kMs},
                                 {"gc_collections_total young allocation_failure", 1},
                                 {"gc_collections_total young cms_final_remark", 1},
                                 {"gc_collections_total all allocation_failure", 1}});
  }
}

TEST(UnifiedLog, ZgcStallsLowerOnlyBasisAllAndOverlappingCyclesStayApart) {
  const Figures figures = parse(R"([0.000s] Using The Z Garbage Collector
[1.000s] GC(0) Major Collection (Warmup)
[1.001s] GC(0) Y: Pause Mark Start (Major) 1.000ms
[1.001s] Safepoint "ZMarkStartYoungAndOld", Time since last: 1 ns, Reaching safepoint: 0 ns, Total: 1000000 ns
[1.100s] GC(1) Minor Collection (Allocation Stall)
[1.190s] GC(1) y: Relocation Stall (ZWorkerYoung#0) 9.000ms
[1.200s] Allocation Stall (pool (a) 1) 60.000ms
[1.200s] GC(1) y: Small Pages:     16     10      2     32M      2M      4M
[1.200s] GC(1) y: Forwarding Usage: 0M
[1.200s] GC(1) y: Eden           5M (6%)     28M (29%)     13 / 9      0 / 0      2 / 0
[1.200s] GC(1) y: Survivor 1     -            0M (0%)       0 / 0      0 / 0      0 / 0
[1.200s] GC(1) y: Mark: 2 stripe(s), 3 proactive flush(es), 4 terminate flush(es), 5 completion(s), 6 continuation(s)
[1.200s] GC(1) y: NMethods: 73 registered, 7 unregistered
[1.200s] GC(1) y: Young Generation Statistics:
[1.200s] GC(0) O: Old Generation Statistics:
[1.200s] GC(1) y:      Used:   40M (42%)   44M (46%)   34M (35%)   22M (23%)
[1.200s] GC(0) O:      Used:    8M (8%)     8M (8%)     8M (8%)     6M (6%)
[1.200s] GC(1) y: Reclaimed:     -           -         10M (10%)   31M (33%)
[1.200s] GC(1) y:  Promoted:     -           -          0M (0%)     3M (3%)
[1.200s] GC(1) Minor Collection (Allocation Stall) 44M(46%)->30M(31%) 0.100s
[1.300s] GC(0) O: Soft References:    10     4     1
[1.300s] GC(0) O: Reclaimed:     -           -          0M (0%)     2M (2%)
[1.300s] GC(0) Major Collection (Warmup) 10M(10%)->18M(19%) 0.300s
)");
  expect_figures(figures, {{"gc_mmu_ratio 100ms pauses", 0.99},
                           {"gc_mmu_ratio 100ms all", 0.4},
                           {"gc_stall_duration_seconds allocation_stall all", 60 * kMs},
                           {"gc_cycle_duration_seconds major_collection old", 300 * kMs},
                           {"gc_cycle_duration_seconds minor_collection young", 100 * kMs},
                           {"gc_heap_at_phase_bytes relocate_start used young", 34 * kMb},
                           {"gc_heap_at_phase_bytes relocate_end reclaimed old", 2 * kMb},
                           {"gc_relocation_selected_bytes_total", 4 * kMb},
                           {"gc_relocations_total in_place", 1},
                           {"gc_promoted_bytes_total", 3 * kMb},
                           {"gc_survivor_bytes 1", 5 * kMb},
                           {"gc_mark_stripes", 2},
                           {"gc_mark_flushes_total termination", 4},
                           {"gc_mark_continuations_total", 6},
                           {"gc_compiled_methods unregistered", 7},
                           {"gc_references_total soft discovered", 4},
                           {"gc_log_unparsed_lines_total", 0}});
  EXPECT_THAT(figures, Not(Contains(Key("gc_stall_duration_seconds relocation_stall all"))));
}

TEST(UnifiedLog, ShenandoahCycleIsPiecedTogetherAndPacingIsAStall) {
  constexpr std::string_view kCycle = R"([0.000s] Using Shenandoah
[1.000s] Trigger: Explicit GC request (System.gc())
[1.001s] GC(0) Concurrent reset 1.000ms
[1.050s] GC(0) Pause Final Mark (unload classes) 2.000ms
[1.050s] Safepoint "ShenandoahFinalMarkStartEvac", Time since last: 1 ns, Reaching safepoint: 0 ns, Total: 2000000 ns
[1.060s] GC(0) Concurrent cleanup 80M->70M(96M) 1.000ms
[1.090s] GC(0) Pause Final Update Refs 1.000ms
[1.100s] GC(0) Concurrent cleanup 75M->30M(96M) 1.000ms
)";
  EXPECT_THAT(parse(kCycle), Not(Contains(Key("gc_mmu_ratio 1s all")))) << "nothing has shown that pacing is logged";
  expect_figures(parse(std::string(kCycle) + R"([1.100s] All times are wall-clock times, except per-root-class counters
[1.100s] Pause Final Mark (G)   2100 us
[1.100s] Pause Final Mark (N)   2000 us
[1.100s]   Finish Mark           700 us, parallelism: 1.50x
[1.100s]     FM: Parallel Mark  1000 us, workers (us): 400, ---, 600,
[1.100s]
[1.100s] Allocation pacing accrued:
[1.100s]      50 of  1000 ms (  5.0%): main
[1.100s]      20 of  1000 ms (  2.0%): worker
[1.100s]      70 of  1000 ms (  7.0%): <total>
)"),
                 {{"gc_cycle_duration_seconds concurrent_cycle all", 100 * kMs},
                  {"gc_collections_total all system_gc", 1},
                  {"gc_heap_at_phase_bytes before_gc used all", 80 * kMb},
                  {"gc_heap_at_phase_bytes after_gc used all", 30 * kMb},
                  {"gc_subphase_duration_seconds final_mark finish_mark", 0.7 * kMs},
                  {"gc_workers_active final_mark", 2},
                  {"gc_worker_last_seconds final_mark max", 0.6 * kMs},
                  {"gc_stall_duration_seconds pacing all", 70 * kMs},
                  {"gc_mmu_ratio 1s pauses", 0.997},
                  {"gc_mmu_ratio 1s all", 0.947}});
}

TEST(UnifiedLog, ZgcWithoutItsPhasesHasNoPausesRatherThanPerfectOnes) {
  Log log;
  log.parser.feed(
      "[0.0s][info][gc] Using The Z Garbage Collector\n"
      "[9.0s][info][gc] GC(0) Garbage Collection (Warmup) 56M(58%)->42M(44%)\n");
  EXPECT_THAT(log.figures(), Not(Contains(Key(HasSubstr("gc_mmu")))));
  EXPECT_THAT(log.figures(), Not(Contains(Key(HasSubstr("gc_pause_duration")))));
  EXPECT_THAT(log.parser.gaps(), Contains(Field(&Gap::fix, HasSubstr("gc+phases"))));
}

TEST(UnifiedLog, AnyDecoratorsGiveTheSameFigures) {
  const auto log_with = [](unsigned chosen) {
    std::string text;
    for (const auto& [ms, message] : {std::pair{0, "Using Parallel"},
                                      {1000, "GC(0) Pause Young (Allocation Failure) 8M->2M(30M) 10.000ms"},
                                      {1050, "GC(1) Pause Full (Ergonomics) 9M->1M(30M) 30.000ms"}}) {
      const std::int64_t nanos = std::int64_t{ms} * 1'000'000;
      const std::string all[] = {fmt::format("[2026-01-02T04:04:{:02}.{:03}+0100]", 5 + ms / 1000, ms % 1000),
                                 fmt::format("[2026-01-02T03:04:{:02}.{:03}+0000]", 5 + ms / 1000, ms % 1000),
                                 fmt::format("[{}.{:03}s]", ms / 1000, ms % 1000),
                                 fmt::format("[{}ms]", 1767323045000 + ms),
                                 fmt::format("[{}ms]", ms),
                                 fmt::format("[{}ns]", 777'000'000'000 + nanos),
                                 fmt::format("[{}ns]", nanos),
                                 "[7host][4242][4243 ]",
                                 "[info ]",
                                 "[gc   ]"};
      for (std::size_t i = 0; i < std::size(all); ++i) text += (chosen >> i & 1) != 0 ? all[i] : "";
      text += fmt::format("{}{}\n", chosen == 0 ? "" : " ", message);
    }
    return text;
  };
  for (unsigned chosen = 0; chosen < 1 << 10; ++chosen) {
    SCOPED_TRACE(log_with(chosen));
    Log log;
    log.parser.feed(log_with(chosen));
    const Figures figures = log.figures();
    ASSERT_EQ(figures.at("gc_pause_duration_seconds full all"), 30 * kMs);
    if ((chosen & 0x7f) == 0) {
      ASSERT_THAT(figures, Not(Contains(Key(HasSubstr("gc_mmu")))));
      ASSERT_EQ(log.parser.gaps().at(0).why, "the log has no time stamps");
    } else {
      ASSERT_DOUBLE_EQ(figures.at("gc_mmu_ratio 100ms pauses"), 0.6);
    }
    if ((chosen & 0xb) != 0) {
      ASSERT_EQ(*log.model.snapshot().unix_origin + log.parser.facts().stamps->begin, 1767323045s);
    }
  }
}

TEST(UnifiedLog, PausesWithinOneMillisecondAllCountInMmu) {
  expect_figures(parse("[0.000s] Using The Z Garbage Collector\n[1.000s] GC(0) Pause Mark Start 0.100ms\n"
                       "[1.000s] GC(0) Pause Mark End 0.100ms\n[1.000s] GC(0) Pause Relocate Start 0.100ms\n"),
                 {{"gc_mmu_ratio 2ms pauses", 0.85}});
}

TEST(UnifiedLog, CountsGcLinesThatAreNotUnderstoodAndNoOthers) {
  expect_figures(parse(R"([1.0s][info][gc] GC(0) Pause Young (Normal) (G1 Evacuation Pause) 8M->2M(30M) 1.000ms
[1.1s][info][gc] GC(1) Pause Young (Normal) (G1 Evacuation Pause) 8M->2M(30M) soon
[1.2s][info][gc] GC(2) Something new
[1.3s][info][gc,heap] GC(2) Eden regions: many
[1.4s][info][safepoint] Safepoint "Halt", in other words
[1.5s][info][gc,ergo] GC(2) A sentence about heuristics
[1.6s][info][class,load] Pause Young 1.0ms
[main] INFO Using G1
Total time for which application threads were stopped: long
)"),
                 {{"gc_log_unparsed_lines_total", 4}, {"gc_pause_duration_seconds young young count", 1}});
}

TEST(LegacyLog, FollowsRecordsThatAreBrokenUpByOthers) {
  expect_figures(parse(R"(1.000: [GC (CMS Initial Mark) [1 CMS-initial-mark: 100K(900K)] 200K(1000K), 0.0010000 secs]
2.000: [GC (Allocation Failure) 2.000: [ParNew (promotion failed): 90K->90K(100K), 0.0100000 secs]2.010: [CMS2.050: [CMS-concurrent-mark: 0.900/1.049 secs] [Times: user=9.00 sys=9.00, real=1.05 secs]
[Unloading class sun.reflect.GeneratedMethodAccessor1]
 (concurrent mode failure): 800K->300K(900K), 0.4000000 secs]2.410: [Class Histogram (after full gc):
   1:  10  100  [C
   2:  10  100  [[Ljava.lang.Object;
, 0.0900000 secs] 890K->300K(1000K), [Metaspace: 50K->40K(2000K)], 0.5000000 secs] [Times: user=0.40 sys=0.02, real=0.50 secs]
2.501: [CMS-concurrent-reset-start]2.501: 2.501: Total time for which application threads were stopped: 0.5010000 seconds, Stopping threads took: 0.0010000 seconds
3.000: [GC[YG occupancy: 50 K (100 K)]{Heap before GC invocations=2 (full 1):
3.000: [GC 3.000: [ParNew
Desired survivor size 100 bytes, new threshold 6 (max 6)
- age   1:         64 bytes,         64 total
: 50K->5K(100K), 0.0020000 secs] 350K->310K(1000K), 0.0020000 secs] [Times: user=5.00 sys=0.00, real=0.00 secs]
3.002: [Rescan (parallel) , 0.0030000 secs][1 CMS-remark: 305K(900K)] 310K(1000K), 0.0060000 secs]
[GC thread] an application's line
)"),
                 {{"gc_process_info hotspot cms", 1},
                  {"gc_pause_duration_seconds initial_mark old", 1 * kMs},
                  {"gc_pause_duration_seconds full all", 500 * kMs},
                  {"gc_pause_duration_seconds remark old", 6 * kMs},
                  {"gc_pause_duration_seconds young young count", 0},
                  {"gc_concurrent_duration_seconds mark old", 1049 * kMs},
                  {"gc_subphase_duration_seconds remark rescan_parallel", 3 * kMs},
                  {"gc_collections_total all allocation_failure", 1},
                  {"gc_relocations_total failure", 1},
                  {"gc_heap_at_phase_bytes after_gc used old", 300 * kKb},
                  {"gc_heap_at_phase_bytes after_gc used all", 310 * kKb},
                  {"gc_promoted_bytes_total", 5 * kKb},
                  {"gc_metaspace_bytes used", 40 * kKb},
                  {"gc_survivor_bytes 1", 64},
                  {"gc_cpu_seconds_total user", 400 * kMs},
                  {"gc_safepoint_duration_seconds", 501 * kMs},
                  {"gc_mmu_ratio 1s pauses", 0.5},
                  {"gc_log_unparsed_lines_total", 0}});
}

TEST(LegacyLog, ReadsTheShenandoahOfJdk8) {
  expect_figures(parse(R"(1.000: [Pause Init Mark (process weakrefs), 1.000 ms]
1.001: [Concurrent marking
    Failed to allocate TLAB, 4096K
    Cancelling GC: Allocation Failure
 60M->64M(64M), 99.000 ms]
1.100: [Pause Degenerated GC (Mark) 64M->20M(64M), 30,000 ms]
)"),
                 {{"gc_pause_duration_seconds init_mark all", 1 * kMs},
                  {"gc_concurrent_duration_seconds marking all", 99 * kMs},
                  {"gc_pause_duration_seconds degenerated_gc all", 30 * kMs},
                  {"gc_heap_at_phase_bytes after_gc used all", 20 * kMb},
                  {"gc_mmu_ratio 100ms pauses", 0.7}});
}

TEST(LiveLog, MapsEachKindOfStampToTheModelsClock) {
  const LiveClock clock{.now = 5000s, .jvm_start = 100s, .unix_origin = 1767323045s - 103s, .monotonic_offset = 40s};
  for (const char* stamp : {"[3.000s]", "[3000ms]", "[3000000000ns]", "[143000000000ns]", "[143000000000ns][1ns]",
                            "[2026-01-02T03:04:05.000+0000]", "[1767323045000ms]"}) {
    Log log;
    log.parser.set_clock(clock);
    log.parser.feed(fmt::format("{} GC(7) Pause Full (System.gc())\n", stamp));
    ASSERT_TRUE(log.parser.open_pause()) << stamp;
    EXPECT_EQ(log.parser.open_pause()->begin, 103s) << stamp;
    EXPECT_EQ(log.parser.open_pause()->cause, "system_gc");
    log.parser.feed(fmt::format("{} GC(7) Pause Full (System.gc()) 9M->1M(30M) 0.100ms\n", stamp));
    EXPECT_FALSE(log.parser.open_pause());
  }
}

TEST(LiveLog, CountsOnlyWhatItOwnsAndAddsToWhatIsThere) {
  Log log;
  log.model.series(Metric::kCollections, {"young", "allocation_failure"}).set(40.0);
  log.parser.set_clock({.now = 200s, .jvm_start = 100s});
  log.parser.count_from(Statistic::kPauses, 101500ms);
  log.parser.count_from(Statistic::kCollections, 101500ms);
  log.parser.count_from(Statistic::kAllocatedBytes, std::nullopt);
  log.parser.feed(
      "[1.000s] GC(0) Pause Young (Allocation Failure) 8M->2M(30M) 900.000ms\n"
      "[3.000s] GC(1) Pause Young (Allocation Failure) 8M->2M(30M) 100.000ms\n"
      "[4.000s] GC(3) Pause Full (Allocation Failure) 8M->2M(30M) 50.000ms\n");
  log.model.advance(105s);
  expect_figures(log.figures(), {{"gc_pause_duration_seconds young young", 100 * kMs},
                                 {"gc_collections_total young allocation_failure", 41},
                                 {"gc_mmu_ratio 1s pauses", 0.9}});
  EXPECT_THAT(log.figures(), Not(Contains(Key("gc_allocated_bytes_total"))));

  // The full pause skipped an id, so it waits a tick for a young pause that might hold it.
  log.parser.set_clock({.now = 201s, .jvm_start = 100s});
  log.parser.set_clock({.now = 202s, .jvm_start = 100s});
  expect_figures(log.figures(), {{"gc_pause_duration_seconds full all", 50 * kMs}});
}

TEST(AnyLog, ARestartGoesToTheNextModel) {
  const std::string banner = "OpenJDK 64-Bit Server VM (25.1) for linux-amd64 JRE (1.8.0_1-b1), built on a day\n";
  const std::string unified = "[0.1s] Using Serial\n[0.3s] GC(0) Pause Young (Allocation Failure) 8M->2M(30M) 1.0ms\n";
  const auto legacy = [&](const char* at) {
    return fmt::format("{}{}: [GC 8K->2K(30K), 0.0010000 secs]\n", banner, at);
  };
  for (const auto& [text, restarts] : {std::pair{unified + unified, 1},
                                       {legacy("0.300") + legacy("0.200"), 1},
                                       {legacy("0.300") + legacy("0.400"), 0},
                                       {unified + legacy("0.400"), 1}}) {
    Log first;
    ProcessModel second("second", "", {});
    first.parser.on_restart([&]() -> ProcessModel& { return second; });
    first.parser.feed(text);
    EXPECT_EQ(first.figures().at("gc_pause_duration_seconds young young count"), 2 - restarts) << text;
    EXPECT_EQ(testing::figures_of(second)["gc_pause_duration_seconds young young count"], restarts) << text;
  }
}

TEST(AnyLog, PiecesGiveTheSameFiguresAsTheWholeAndNoCounterFalls) {
  std::mt19937 random(20260102);
  for (const std::string& text : fixtures()) {
    const Figures whole = parse(text);
    ASSERT_EQ(whole.at("gc_log_unparsed_lines_total"), 0) << text;
    for (const std::size_t longest : {1, 40, 3000}) {
      Log log;
      Figures before;
      for (std::string_view rest = text; !rest.empty();) {
        const std::string piece(rest.substr(0, 1 + random() % longest));  // A copy, which the parser cannot keep.
        log.parser.feed(piece);
        rest.remove_prefix(piece.size());
        if (random() % 2000 > longest) continue;
        const Figures now = testing::figures_of(log.model, true);
        for (const auto& [name, value] : before) ASSERT_GE(now.at(name), value) << name;
        before = now;
      }
      log.parser.finish();
      log.model.finish();
      EXPECT_EQ(log.figures(), whole) << text.substr(0, 200);
    }
  }
}

TEST(AnyLog, UntidyFilesGiveTheSameFiguresAsCleanOnes) {
  for (const std::string& text : fixtures()) {
    std::string commas = text;
    for (std::size_t i = text.find("\n[") == std::string::npos ? text.find("flags:") : 1; i + 1 < text.size(); ++i) {
      const bool is_version = text.substr(i - std::min<std::size_t>(i, 16), 16).find("Version: ") != std::string::npos;
      if (text[i] == '.' && std::isdigit(text[i - 1]) != 0 && std::isdigit(text[i + 1]) != 0 && !is_version)
        commas[i] = ',';
    }
    const std::string chatter = "\n[main] INFO GC(me) Pause Young 5ms [retry 3] 12:00:01.123: done\n\tat Main.run\n";
    const std::map<std::string, std::string> variants = {
        {"CRLF", absl::StrReplaceAll(text, {{"\n", "\r\n"}})},
        {"byte-order mark", "\xEF\xBB\xBF" + text},
        {"decimal commas", commas},
        {"no-break spaces", absl::StrReplaceAll(text, {{" ", "\xC2\xA0"}})},
        {"application output",
         absl::StrReplaceAll(text, {{"\n[", chatter + "50%...["}, {"secs] \n", "secs]" + chatter}})},
        {"hole", std::string(200'000, '\0') + text},
        {"endless line", std::string(200'000, 'x') + "\n" + text},
        {"starts mid-record", "9M->2M(30M), 0.0034 secs] [Times: user=0.01 sys=0.00, real=0.00 secs]\n" + text},
        {"ends mid-record", text + "GC(99) Pause Young (Allocation Failure) 8M->2M(30M) 12.3"},
    };
    const Figures clean = parse(text);
    for (const auto& [name, variant] : variants)
      EXPECT_EQ(parse(variant), clean) << name << ": " << text.substr(0, 200);
  }
}

TEST(AnyLog, ALogCutAnywhereNeverHasMorePauseTimeThanTheWhole) {
  const std::string text = "[1.000s] GC(0) Pause Young (Normal) (G1 Evacuation Pause) 8M->2M(30M) 12.345ms\n";
  for (std::size_t cut = 1; cut + 1 < text.size(); ++cut) {
    EXPECT_EQ(parse(text.substr(0, cut))["gc_pause_duration_seconds young young"], 0) << cut;
    EXPECT_THAT(parse(text.substr(cut))["gc_pause_duration_seconds young young"], ::testing::AnyOf(0, 12.345 * kMs));
  }
}

TEST(AnyLog, EndlessNamesStayBoundedAndEveryPauseStillCounts) {
  constexpr int kPauses = 5000;
  Log log;
  log.parser.feed("[0.000s] Using G1\n");
  for (int i = 0; i < kPauses; ++i) {
    std::string name;
    for (int rest = i + 1; rest > 0; rest /= 26) name += static_cast<char>('a' + rest % 26);
    log.parser.feed(
        fmt::format("[{0}.500s] GC({0}) Part {1} 0.100ms\n"
                    "[{0}.500s] GC({0}) Pause Young (Cause {1}) 8M->2M(30M) 1.000ms\n"
                    "[{0}.600s] GC({0}) Pause New {1} 1.000ms\n"
                    "[{0}.700s] GC({0}) Concurrent New {1} 1.000ms\n"
                    "[{0}.800s] Safepoint \"{1}\", Time since last: 1 ns, Reaching safepoint: 1 ns, Total: 9 ns\n",
                    i, name));
  }
  const SeriesSet set = log.model.snapshot();
  std::uint64_t pauses = 0;
  for (const Sample& sample : set.family(Metric::kPauseDuration)) pauses += sample.count;
  EXPECT_EQ(pauses, 2 * kPauses);
  EXPECT_LT(set.samples.size(), 700);
  EXPECT_EQ(set.find(Metric::kCollections, {"young", "other"})->value, kPauses - 128);
}

}  // namespace
}  // namespace gcmeter::hotspot
