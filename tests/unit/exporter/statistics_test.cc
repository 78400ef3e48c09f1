// From the API to the scraped text, for every statistic: in this process, and from a segment stored by version 1.
#include <gtest/gtest.h>
#include <prometheus/text_serializer.h>

#include <fstream>
#include <gcmeter/gcmeter.hpp>
#include <gcmeter/prometheus.hpp>
#include <thread>

#include "collectors/segment/segment_source.h"
#include "exporter/embedded/own_process.h"
#include "exporter/report/text.h"
#include "tests/support/segment_image.h"
#include "tests/unit/exporter/scrape.h"

namespace gcmeter {
namespace {

using namespace std::chrono_literals;
using Expected = std::vector<std::pair<std::string, double>>;
constexpr double kAbsent = -1;
constexpr std::uint64_t kMs = 1'000'000;

struct Row {
  const char* name;
  void (*record)(std::uint64_t start_ns);  // Times lie in the 200 ms from `start_ns`.
  Expected expected;
};

const Row kRows[] = {
    {"Counter",
     [](std::uint64_t) {
       const Counter faults("memory", "page_faults"), copied("memory", "copied", GCMETER_UNIT_BYTES, GCMETER_SAMPLED);
       faults.add();
       faults.add(41);
       copied.add(4096);
       Counter("memory", "waited", GCMETER_UNIT_NANOSECONDS).add(1500 * kMs);
       Counter("memory", "untouched");
     },
     {{"gc_custom_total{group=memory,name=page_faults,unit=operations}", 42},
      {"gc_custom_bytes_total{group=memory,name=copied}", 4096},
      {"gc_custom_seconds_total{group=memory,name=waited}", 1.5},
      {"gc_custom_total{group=memory,name=untouched,unit=operations}", 0}}},
    {"SamplerAndGauge",
     [](std::uint64_t) {
       const Sampler threads("system", "java_threads", GCMETER_UNIT_THREADS),
           wait("lock", "wait", GCMETER_UNIT_NANOSECONDS);
       for (const int value : {0, 4, 5, 33}) threads.sample(value);
       wait.sample(250ms);
       wait.sample(250ms + 1ns);
       const Gauge debt("pacer", "debt", GCMETER_UNIT_BYTES);
       debt.set(10);
       debt.add(-25);
       Gauge("pacer", "unset", GCMETER_UNIT_BYTES);
     },
     {{"gc_sampled_values_count{group=system,name=java_threads,unit=threads}", 4},
      {"gc_sampled_values_sum{group=system,name=java_threads,unit=threads}", 42},
      {"gc_sampled_values_bucket{group=system,name=java_threads,unit=threads,le=4.0}", 2},
      {"gc_sampled_max_value{group=system,name=java_threads,unit=threads}", 33},
      {"gc_sampled_seconds_bucket{group=lock,name=wait,le=0.25}", 1},
      {"gc_sampled_max_seconds{group=lock,name=wait}", 0.250000001},
      {"gc_level_bytes{group=pacer,name=debt}", -15},
      {"gc_level_bytes{group=pacer,name=unset}", kAbsent}}},
    {"AllocationRequests",
     [](std::uint64_t) {
       const AllocType tlab(GCMETER_ALLOC_TLAB);
       tlab.record(65536, 900ns);
       tlab.record(65537, 2us);
       AllocType(GCMETER_ALLOC_SHARED).record(1000);
       AllocType(GCMETER_ALLOC_GCLAB).record(8192);
     },
     {{"gc_allocation_size_bytes_bucket{request_type=tlab,le=65536.0}", 1},
      {"gc_allocation_size_bytes_bucket{request_type=tlab,le=1.048576e+06}", 2},
      {"gc_allocation_latency_seconds_bucket{request_type=tlab,le=9.5367431640625e-07}", 1},
      {"gc_allocation_latency_seconds_sum{request_type=tlab}", 2.9e-6},
      {"gc_allocation_latency_seconds_count{request_type=shared}", kAbsent},
      {"gc_allocation_size_bytes_sum{request_type=gclab}", 8192},
      {"gc_allocated_bytes_total", 65536 + 65537 + 1000}}},
    {"PhasesAndMmu",
     [](std::uint64_t start) {
       const GcPhase pause(GCMETER_PHASE_PAUSE, "mark_start", "young"), roots(pause, "roots"),
           threads(roots, "threads");
       roots.record(start + 10 * kMs, start + 12 * kMs);
       threads.record(start + 10 * kMs, start + 11 * kMs);
       pause.record(start + 10 * kMs, start + 14 * kMs);
       pause.record(start + 16 * kMs, start + 18 * kMs);
       GcPhase(GCMETER_PHASE_CONCURRENT, "mark").record(start + 18 * kMs, start + 150 * kMs);
       GcPhase(GCMETER_PHASE_CRITICAL, "allocation_stall").record(start + 17 * kMs, start + 27 * kMs);
     },
     {{"gc_pause_duration_seconds_sum{phase=mark_start,generation=young}", 0.006},
      {"gc_pause_duration_seconds_bucket{phase=mark_start,generation=young,le=0.00390625}", 1},
      {"gc_subphase_duration_seconds_sum{phase=mark_start,subphase=roots}", 0.002},
      {"gc_subphase_duration_seconds_sum{phase=mark_start,subphase=roots/threads}", kAbsent},
      {"gc_concurrent_duration_seconds_sum{phase=mark,generation=all}", 0.132},
      {"gc_stall_duration_seconds_count{phase=allocation_stall,generation=all}", 1},
      {"gc_pause_max_seconds", 0.004},
      {"gc_pause_in_progress_seconds", 0},
      {"gc_mmu_ratio{window=2ms,basis=pauses}", 0},
      {"gc_mmu_ratio{window=5ms,basis=pauses}", 0.2},
      {"gc_mmu_ratio{window=10ms,basis=pauses}", 0.4},
      {"gc_mmu_ratio{window=20ms,basis=pauses}", 0.7},
      {"gc_mmu_ratio{window=20ms,basis=all}", 0.25},
      {"gc_mmu_lifetime_ratio{window=100ms,basis=all}", 0.85}}},
    {"TimerSuppression",
     [](std::uint64_t) {
       const GcPhase walk(GCMETER_PHASE_CONCURRENT, "walk");
       const Sampler timed("lock", "suppressed", GCMETER_UNIT_NANOSECONDS);
       {
         const SuppressTimers outer;
         { const SuppressTimers inner; }
         const auto phase = walk.time();
         const auto sample = timed.time();
         const auto request = AllocType(GCMETER_ALLOC_SHARED_GC).time(64);
         std::thread([&] { const auto elsewhere = walk.time(); }).join();
       }
       const auto afterwards = walk.time();
     },
     {{"gc_concurrent_duration_seconds_count{phase=walk,generation=all}", 2},
      {"gc_sampled_seconds_count{group=lock,name=suppressed}", 0},
      {"gc_allocation_size_bytes_count{request_type=shared_gc}", 0}}},
    {"Cycles",
     [](std::uint64_t start) {
       const GcPhase major(GCMETER_PHASE_CYCLE, "major", "old"), minor(GCMETER_PHASE_CYCLE, "minor", "young");
       major.record(start, start + 10 * kMs);
       major.record(start + 20 * kMs, start + 40 * kMs);
       const Cause timer(minor, "timer"), never(minor, "never");
       for (int i = 0; i < 3; ++i) const auto cycle = timer.time_cycle();
     },
     {{"gc_collections_total{generation=young,cause=timer}", 3},
      {"gc_collections_total{generation=young,cause=never}", 0},
      {"gc_collections_total{generation=young,cause=unspecified}", kAbsent},
      {"gc_collections_total{generation=old,cause=unspecified}", 2},
      {"gc_cycle_duration_seconds_sum{phase=major,generation=old}", 0.03},
      {"gc_cycle_state{generation=old,state=first}", 0},
      {"gc_cycle_state{generation=old,state=warm}", 0},
      {"gc_cycle_state{generation=young,state=warm}", 1},
      {"gc_cycle_normalized_duration_seconds{generation=old,stat=mean}", 0.013},
      {"gc_cycle_normalized_duration_seconds{generation=old,stat=stddev}", 0.004582575695}}},  // 10 ms * sqrt(0.21)
    {"HeapAtPhase",
     [](std::uint64_t) {
       const Heap heap, young("young");
       gcmeter_stat_set(GCMETER_STAT_HEAP_MIN_BYTES, 100);
       gcmeter_stat_set(GCMETER_STAT_HEAP_SOFT_MAX_BYTES, 900);
       gcmeter_stat_set(GCMETER_STAT_HEAP_MAX_BYTES, 1000);
       gcmeter_stat_set(GCMETER_STAT_HEAP_MAX_RESERVE_BYTES, 50);
       heap.at(GCMETER_MARK_START, 800, 700);
       heap.at(GCMETER_MARK_END, 900, 800, 100);
       heap.selected(200, 500, 150);
       heap.between(1000, 980);
       heap.at(GCMETER_RELOCATE_START, 1000, 830, 280);
       heap.at(GCMETER_RELOCATE_END, 950, 560, 300);
       heap.at(GCMETER_MARK_START, 950, 940);  // The next cycle, which must not show yet.
       young.at(GCMETER_BEFORE_GC, 300, 290);
       young.at(GCMETER_AFTER_GC, 300, 20);
     },
     {{"gc_heap_limit_bytes{limit=min}", 100},
      {"gc_heap_limit_bytes{limit=max_reserve}", 50},
      {"gc_heap_at_phase_bytes{at=mark_start,stat=soft_max,generation=all}", 900},
      {"gc_heap_at_phase_bytes{at=mark_start,stat=used,generation=all}", 700},
      {"gc_heap_at_phase_bytes{at=mark_start,stat=reserve,generation=all}", 50},
      {"gc_heap_at_phase_bytes{at=mark_start,stat=free,generation=all}", 1000 - 700 - 50},
      {"gc_heap_at_phase_bytes{at=mark_start,stat=live,generation=all}", kAbsent},
      {"gc_heap_at_phase_bytes{at=mark_end,stat=allocated,generation=all}", 100},
      {"gc_heap_at_phase_bytes{at=mark_end,stat=live,generation=all}", 200},
      {"gc_heap_at_phase_bytes{at=mark_end,stat=garbage,generation=all}", 500},
      {"gc_heap_at_phase_bytes{at=relocate_start,stat=reclaimed,generation=all}", 150},
      {"gc_heap_at_phase_bytes{at=relocate_start,stat=garbage,generation=all}", 350},
      {"gc_heap_at_phase_bytes{at=relocate_end,stat=reclaimed,generation=all}", 700 + 300 - 560},
      {"gc_heap_at_phase_bytes{at=relocate_end,stat=garbage,generation=all}", 60},
      {"gc_heap_at_phase_bytes{at=relocate_end,stat=capacity_high,generation=all}", 1000},
      {"gc_heap_at_phase_bytes{at=relocate_end,stat=capacity_low,generation=all}", 800},
      {"gc_heap_at_phase_bytes{at=relocate_end,stat=used_high,generation=all}", 980},
      {"gc_heap_at_phase_bytes{at=relocate_end,stat=used_low,generation=all}", 560},
      {"gc_heap_at_phase_bytes{at=relocate_end,stat=reserve_low,generation=all}", 20},
      {"gc_heap_at_phase_bytes{at=relocate_end,stat=free_low,generation=all}", 0},
      {"gc_heap_at_phase_bytes{at=relocate_end,stat=free_high,generation=all}", 390},
      {"gc_heap_at_phase_bytes{at=after_gc,stat=used,generation=all}", 560},
      {"gc_heap_at_phase_bytes{at=after_gc,stat=free,generation=young}", 280},
      {"gc_heap_at_phase_bytes{at=after_gc,stat=reserve,generation=young}", kAbsent}}},
    {"Spaces",
     [](std::uint64_t) {
       const Space eden("eden", "young"), tenured("tenured", "old");
       eden.set(100, 400);
       eden.add_used(50);
       auto sample = [] { return gcmeter_space_usage{7, 8, 9}; };
       tenured.sample_with(sample);
       gcmeter_poll();
       tenured.stop_sampling();
     },
     {{"gc_space_used_bytes{space=eden,generation=young}", 150},
      {"gc_space_capacity_bytes{space=eden,generation=young}", 400},
      {"gc_space_max_bytes{space=eden,generation=young}", kAbsent},
      {"gc_space_used_bytes{space=tenured,generation=old}", 7},
      {"gc_space_max_bytes{space=tenured,generation=old}", 9}}},
    {"Tlabs",
     [](std::uint64_t) {
       gcmeter_tlab_share shares[2] = {};
       gcmeter_tlab_add_thread(&shares[0], 20, 2000, 1, 2, 3);
       gcmeter_tlab_publish(shares, 2);
       gcmeter_tlab_add_thread(&shares[0], 3, 300, 10, 20, 1);
       gcmeter_tlab_add_thread(&shares[0], 0, 0, 0, 0, 4);
       gcmeter_tlab_add_thread(&shares[1], 7, 700, 30, 40, 0);
       gcmeter_tlab_publish(shares, 2);
     },
     {{"gc_tlab_threads", 2},
      {"gc_tlab_max_refills", 7},
      {"gc_tlab_last_refills", 10},
      {"gc_tlab_last_allocated_bytes", 1000},
      {"gc_tlab_last_waste_bytes{when=gc}", 40},
      {"gc_tlab_last_slow_allocations", 5},
      {"gc_tlab_refills_total", 30},
      {"gc_tlab_allocated_bytes_total", 3000},
      {"gc_tlab_waste_bytes_total{when=refill}", 62},
      {"gc_tlab_slow_allocations_total", 8}}},
    {"Workers",
     [](std::uint64_t) {
       const Workers workers("evacuate", 64);
       const auto work = [&](std::uint32_t index, std::uint64_t ms, std::uint64_t cards, std::uint32_t age) {
         gcmeter_worker* const worker = gcmeter_worker_get(workers.raw(), index);
         gcmeter_worker_add_time(worker, ms * kMs);
         gcmeter_worker_add_cards(worker, cards);
         gcmeter_worker_add_survivor(worker, age, 100);
       };
       work(9, 100, 1000, 3);
       workers.flush();
       work(0, 2, 10, 1);
       work(5, 4, 20, 1);
       work(63, 9, 90, 2);
       workers.flush();
     },
     {{"gc_workers_active{phase=evacuate}", 3},
      {"gc_worker_seconds_total{phase=evacuate}", 0.115},
      {"gc_worker_last_seconds{phase=evacuate,stat=min}", 0.002},
      {"gc_worker_last_seconds{phase=evacuate,stat=mean}", 0.005},
      {"gc_worker_last_seconds{phase=evacuate,stat=max}", 0.009},
      {"gc_worker_cards_scanned_total{phase=evacuate}", 1120},
      {"gc_worker_last_cards_scanned{phase=evacuate,stat=mean}", 40},
      {"gc_survivor_bytes{age=1}", 200},
      {"gc_survivor_bytes{age=2}", 100},
      {"gc_survived_bytes_total", 400}}},
    {"MarkingRelocationReferencesAndMetaspace",
     [](std::uint64_t) {
       // Each figure gets its own number, twice: so a level shows the number, and a total twice that.
       for (int round = 0; round < 2; ++round) {
         for (int stat = GCMETER_STAT_MARK_STRIPES; stat <= GCMETER_STAT_METASPACE_RESERVED_BYTES; ++stat) {
           gcmeter_stat_set(static_cast<gcmeter_stat>(stat), stat);
         }
         for (int stat = GCMETER_STAT_MARK_PROACTIVE_FLUSHES; stat < GCMETER_STAT_PHANTOM_ENQUEUED; ++stat) {
           gcmeter_stat_add(static_cast<gcmeter_stat>(stat), stat);
         }
       }
       gcmeter_stat_set(GCMETER_STAT_PROMOTED_BYTES, 1);  // A total never falls.
     },
     {{"gc_mark_stripes", 4},
      {"gc_tenuring_threshold", 5},
      {"gc_compiled_methods{state=registered}", 6},
      {"gc_compiled_methods{state=unregistered}", 7},
      {"gc_metaspace_bytes{stat=used}", 8},
      {"gc_metaspace_bytes{stat=committed}", 9},
      {"gc_metaspace_bytes{stat=reserved}", 10},
      {"gc_mark_flushes_total{kind=proactive}", 50},
      {"gc_mark_flushes_total{kind=termination}", 52},
      {"gc_mark_completion_attempts_total", 54},
      {"gc_mark_continuations_total", 56},
      {"gc_relocation_selected_bytes_total", 58},
      {"gc_relocations_total{result=success}", 60},
      {"gc_relocations_total{result=failure}", 62},
      {"gc_relocations_total{result=in_place}", 64},
      {"gc_promoted_bytes_total", 66},
      {"gc_cpu_seconds_total{mode=system}", 70e-9},
      {"gc_references_total{type=soft,state=encountered}", 72},
      {"gc_references_total{type=weak,state=discovered}", 80},
      {"gc_references_total{type=final,state=enqueued}", 88},
      {"gc_references_total{type=phantom,state=discovered}", 92},
      {"gc_references_total{type=phantom,state=enqueued}", kAbsent}}},
};

void expect_every_row(const Scrape& scrape) {
  EXPECT_EQ(scrape["gc_process_info{runtime=toy,runtime_version=1.2,collector=regions}"], 1);
  for (const Row& row : kRows) {
    for (const auto& [series, value] : row.expected) {
      EXPECT_NEAR(scrape[series], value, std::abs(value) * 1e-9) << row.name << ": " << series;
    }
  }
}

constexpr char kStoredSegment[] = GCMETER_SOURCE_DIR "/tests/fuzz/exporter/seeds/segment/version-1";

// The tests share this process's one segment, and these rows go in first.
void record_rows_once() {
  static const bool recorded = [] {
    const gcmeter_options options{sizeof options, "rows", "toy", "1.2", "regions", 0};
    gcmeter_init(&options);
    const std::uint64_t start = gcmeter_now_ns();
    std::this_thread::sleep_for(200ms);
    for (const Row& row : kRows) row.record(start);
    return true;
  }();
  ASSERT_TRUE(recorded);
}

class Statistics : public testing::Test {
 protected:
  void SetUp() override {
    record_rows_once();
    collector_ = Collector::start(own_process_options()).value();
    collector_->wait_until_ready();
  }
  [[nodiscard]] Scrape scrape() const { return Scrape(*collector_->snapshot(1min)); }

  std::unique_ptr<Collector> collector_;
};

TEST_F(Statistics, EveryRowReachesTheScrape) {
  const Scrape now = scrape();
  expect_every_row(now);
  EXPECT_GE(now["gc_last_cycle_age_seconds{generation=old}"], 0.16);
  EXPECT_GE(now["gc_heap_at_phase_age_seconds{generation=all}"], 0);
  EXPECT_GE(now["gc_system_load_average{window=1m}"], 0);
  EXPECT_EQ(now["gc_invalid_values_total"], 0);

  if (const char* const path =
          getenv("GCMETER_STORE_SEGMENT")) {  // For a new layout version; stored ones never change.
    const auto* const live = static_cast<const segment::Segment*>(gcmeter_hot_.segment);
    std::ofstream(path) << image_of(live, segment::kSlotsOffset + 3 * segment::chunk_bytes(live->header.cpus));
  }
}

TEST_F(Statistics, ThePrometheusCppAdapterGivesTheSame) {
  const std::string text = prometheus::TextSerializer().Serialize(make_prometheus_collectable()->Collect());
  Scrape adapted(text);
  const Scrape own = scrape();
  EXPECT_EQ(adapted["gc_allocation_size_bytes_bucket{request_type=tlab,le=65536}"], 1);
  // prometheus-cpp spells bounds in its own way.
  for (const auto& [series, value] : own.values) {
    if (series.find("le=") != std::string::npos) adapted.values[series] = value;
  }
  expect_every_row(adapted);
  EXPECT_EQ(adapted["gc_allocation_size_bytes_bucket{request_type=tlab,le=+Inf}"], 2);
}

TEST_F(Statistics, TheTextReportHasEachTable) {
  const std::string report = text_report(collector_->inspect(std::nullopt, true, 1min).processes);
  for (const char* part : {"MMU (pauses): 2ms/0.0%, 5ms/20.0%, 10ms/40.0%, 20ms/70.0%", "relocate_end", "980 B",
                           "3.00 ms / 4.00 ms", "roots/threads", "Allocation latency by request type", "1.45 us"}) {
    EXPECT_NE(report.find(part), std::string::npos) << part << " in\n" << report;
  }
}

TEST_F(Statistics, TracedValuesGoToTheRingAndRatesToTheScrape) {
  const Sampler sampler("traced", "sampler", GCMETER_UNIT_BYTES, GCMETER_TRACED);
  const Counter counter("traced", "counter", GCMETER_UNIT_OPERATIONS, GCMETER_TRACED | GCMETER_SAMPLED);
  ASSERT_EQ(scrape()["gc_custom_total{group=traced,name=counter,unit=operations}"], 0);
  sampler.sample(77);
  counter.add(500);

  const Inspection inspection = collector_->inspect(std::nullopt, true, 1min);
  std::map<std::string_view, std::uint64_t> traced;
  for (const TraceEvent& event : inspection.processes.at(0).timeline->traces())
    traced[event.series->label("name")] = event.value;
  EXPECT_EQ(traced, (std::map<std::string_view, std::uint64_t>{{"sampler", 77}, {"counter", 500}}));

  const std::string peak = "gc_custom_rate{group=traced,name=counter,unit=operations,stat=peak}";
  while (scrape()[peak] == kAbsent) std::this_thread::sleep_for(100ms);
  const Scrape later = scrape();
  EXPECT_GT(later[peak], 0);
  EXPECT_LE(later[peak], 500 / 0.75);  // Over at least three quarters of a second.
  EXPECT_EQ(later["gc_allocation_rate_bytes_per_second{stat=peak}"], 0);
}

TEST_F(Statistics, AHeapSnapshotNeverMixesTwoCycles) {
  const Heap heap("racing");
  std::atomic<bool> stop = false;
  std::thread collector([&] {
    for (std::uint64_t cycle = 1; !stop; ++cycle) {
      for (const auto point : {GCMETER_MARK_START, GCMETER_MARK_END, GCMETER_RELOCATE_START, GCMETER_RELOCATE_END}) {
        heap.at(point, cycle, cycle, cycle);
      }
    }
  });
  std::set<double> cycles_seen;
  for (int scrapes = 0; scrapes < 3000 || cycles_seen.size() < 20; ++scrapes) {
    std::set<double> cycles;
    const auto snapshot = collector_->snapshot();
    for (const Sample& cell : snapshot->sets[0].family(Metric::kHeapAtPhase)) {
      if (cell.key->label("generation") == "racing" && cell.key->label("stat") != "free") cycles.insert(cell.value);
    }
    EXPECT_LE(cycles.size(), 1U);
    cycles_seen.merge(cycles);
  }
  stop = true;
  collector.join();
}

// A stored segment, read through a source of its own a minute after it was made.
class Stored : public testing::Test {
 protected:
  void open() {
    const Nanos created(word_at(read_start(file_.get(), 64).value(), offsetof(segment::Header, created_ns)));
    clock_ = {created - (monotonic_now() - 1min)};
    source_.emplace(SegmentFile::open(UniqueFd(dup(file_.get()))), clock_, -kTimeLimit);
  }
  absl::Status read() {
    if (!source_) open();
    const Tick tick{monotonic_now()};
    model_.advance(tick.now);
    return source_->apply(model_, tick);
  }
  Scrape scrape() { return Scrape(Snapshot{{model_.snapshot()}}); }
  [[nodiscard]] std::uint64_t word(std::size_t offset) const {
    return word_at(read_start(file_.get(), offset + 8).value(), offset);
  }

  UniqueFd file_ = file_from_image(read_file(AT_FDCWD, kStoredSegment, 1 << 20).value());
  ProcessModel model_{"stored", "1", {}};
  SegmentClock clock_;
  std::optional<SegmentSource> source_;
};

TEST_F(Stored, Version1StillReadsWhole) {
  ASSERT_EQ(read(), absl::OkStatus());
  expect_every_row(scrape());
}

TEST_F(Stored, ANewerVersionIsRefusedByName) {
  write_word(file_.get(), offsetof(segment::Header, version), 2);
  EXPECT_EQ(read().message(), "the segment has layout version 2 and this gcmeter reads up to 1: upgrade it");
}

TEST_F(Stored, CorruptionKeepsTheLastTotalsAndWithdrawsMmu) {
  ASSERT_EQ(read(), absl::OkStatus());
  write_word(file_.get(), offsetof(segment::Header, statistics), 5000);
  EXPECT_TRUE(absl::IsDataLoss(read()));
  EXPECT_EQ(scrape()["gc_tlab_refills_total"], 30);
  EXPECT_EQ(scrape()["gc_mmu_ratio{window=10ms,basis=pauses}"], kAbsent);
  EXPECT_EQ(scrape()["gc_pause_in_progress_seconds"], kAbsent);
}

TEST_F(Stored, LostPausesArePlacedWhereTheyHurtMost) {
  ASSERT_EQ(read(), absl::OkStatus());
  // 9000 more pauses of 50 ms in all, of which the ring keeps none that can be read.
  std::size_t statistic = offsetof(segment::Segment, statistics);
  while ((word(statistic) & 0xffff) != (GCMETER_PHASE_PAUSE << 8 | static_cast<int>(segment::Kind::kPhase))) {
    statistic += sizeof(segment::Statistic);
  }
  const std::size_t bucket =
      segment::kSlotsOffset + word(statistic + offsetof(segment::Definition, slots)) + 16 * slot_of(Scale::kTime, 5555);
  write_word(file_.get(), bucket + 8 * segment::kCount, 9000);
  write_word(file_.get(), bucket + 8 * segment::kSum, 50 * kMs);
  write_word(file_.get(), offsetof(segment::Segment, blocking), 3 + 9000);
  std::this_thread::sleep_for(10ms);

  ASSERT_EQ(read(), absl::OkStatus());
  EXPECT_EQ(scrape()["gc_pauses_estimated_total"], 9000 - segment::kRingEntries);
  EXPECT_EQ(scrape()["gc_pause_duration_seconds_count{phase=mark_start,generation=young}"], 9002);
  model_.advance(monotonic_now());
  EXPECT_EQ(scrape()["gc_mmu_ratio{window=50ms,basis=pauses}"], 0);
  EXPECT_EQ(scrape()["gc_mmu_ratio{window=1s,basis=pauses}"], 0.95);
}

}  // namespace
}  // namespace gcmeter
