// Pauses from perf counters, and the text that a JVM gives us.
#include <gmock/gmock.h>

#include <fstream>
#include <random>

#include "collectors/hotspot/live/attach_replies.h"
#include "collectors/hotspot/live/java_command.h"
#include "collectors/hotspot/live/jvm.h"

namespace gcmeter::hotspot {
namespace {

using namespace std::chrono_literals;
using namespace std::string_view_literals;
using testing::ElementsAre;

// Writes the counters as a JVM does.
struct FakeJvm {
  FakeJvm() { values.collectors.fill({0, 0, 0, 0}); }

  void enter(std::size_t kind, Nanos at) {
    PerfValues::Pauses& pauses = values.collectors[kind];
    pauses.started = pauses.started.value_or(0) + 1;
    pauses.last_entry = at.count();
  }
  void leave(std::size_t kind, Nanos at) {
    PerfValues::Pauses& pauses = values.collectors[kind];
    pauses.last_exit = at.count();
    pauses.time = pauses.time.value_or(0) + at.count() - pauses.last_entry.value_or(0);
  }
  void pause(std::size_t kind, Nanos begin, Nanos end) {
    enter(kind, begin);
    leave(kind, end);
  }

  PerfValues values{.cause = "No GC", .last_cause = "Allocation Failure"};
  PausePoller poller{{.collector = Collector::kG1, .release = 17}, true};
};

MATCHER_P4(Pauses, count, total, begin, end, "") {
  return arg.count == std::uint64_t(count) && arg.total == total && arg.range == Interval{begin, end};
}

TEST(PausePoller, PlacesTheLastPauseAndBoundsTheOthers) {
  FakeJvm jvm;
  jvm.pause(0, 110ms, 112ms);
  jvm.pause(0, 130ms, 133ms);
  jvm.pause(0, 150ms, 154ms);
  jvm.pause(1, 160ms, 190ms);
  const auto pauses = jvm.poller.poll(jvm.values, 100ms);
  ASSERT_THAT(pauses,
              ElementsAre(Pauses(2, 5ms, 100ms, 150ms), Pauses(1, 4ms, 150ms, 154ms), Pauses(1, 30ms, 160ms, 190ms)));
  EXPECT_FALSE(pauses[0].exact);
  EXPECT_EQ(pauses[1].cause, "");
  EXPECT_EQ(pauses[2].cause, "Allocation Failure");
  EXPECT_THAT(jvm.poller.poll(jvm.values, 200ms), ElementsAre());
}

TEST(PausePoller, APauseSeenOpenKeepsItsPlace) {
  FakeJvm jvm;
  jvm.enter(0, 90ms);
  EXPECT_THAT(jvm.poller.poll(jvm.values, 0ms), ElementsAre());
  EXPECT_EQ(jvm.poller.open(jvm.values).value_or(PolledPauses{}).range.begin, 90ms);
  jvm.leave(0, 120ms);
  jvm.pause(0, 150ms, 151ms);
  const auto pauses = jvm.poller.poll(jvm.values, 100ms);
  ASSERT_THAT(pauses, ElementsAre(Pauses(1, 30ms, 90ms, 120ms), Pauses(1, 1ms, 150ms, 151ms)));
  EXPECT_TRUE(pauses[0].exact);
}

TEST(PausePoller, WaitsWhileTheJvmIsHalfwayThroughItsCounters) {
  FakeJvm jvm;
  jvm.values.collectors[0].started = 1;
  EXPECT_THAT(jvm.poller.poll(jvm.values, 0ms), ElementsAre());
  jvm.values.collectors[0] = {.started = 1, .time = 0, .last_entry = 1000, .last_exit = 3000};
  EXPECT_THAT(jvm.poller.poll(jvm.values, 0ms), ElementsAre());
  jvm.values.collectors[0].time = 2000;
  EXPECT_THAT(jvm.poller.poll(jvm.values, 0ms), ElementsAre(Pauses(1, 2us, 1us, 3us)));
}

TEST(PausePoller, ShenandoahsCountersAreNotPauses) {
  FakeJvm jvm;
  jvm.pause(1, 1ms, 900ms);
  jvm.enter(1, 950ms);
  PausePoller poller({.collector = Collector::kShenandoah}, true);
  EXPECT_THAT(poller.poll(jvm.values, 0ms), ElementsAre());
  EXPECT_FALSE(poller.open(jvm.values));
}

TEST(PausePoller, SafepointsThatNoCounterExplainsAreReported) {
  FakeJvm jvm;
  const auto unexplained = [&](std::int64_t count, Nanos time) {
    jvm.values.safepoints = count;
    jvm.values.safepoint_time = time.count();
    jvm.poller.poll(jvm.values, 0ms);
    return jvm.poller.unexplained_safepoints(jvm.values).value_or(PolledPauses{.count = 0});
  };
  EXPECT_EQ(unexplained(5, 50ms).total, 0ms);
  jvm.pause(0, 100ms, 110ms);
  const PolledPauses remark = unexplained(7, 90ms);
  EXPECT_EQ(remark.total, 30ms);
  EXPECT_EQ(remark.count, 1U);
}

TEST(PausePoller, TotalsAreExactAndMmuIsNeverTooHigh) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    const auto up_to = [&](Nanos most) { return 1us + Nanos(random() % most.count()); };
    FakeJvm jvm;
    PauseLedger ledger;
    ProcessModel polled("", "", {}), truth("", "", {});
    ledger.set_polled_since(0ms);
    truth.blocking().cover(Basis::kPauses, 0ms);
    Nanos now{}, polled_at{}, total{};
    const auto poll_until = [&](Nanos time) {
      for (; polled_at + 100ms <= time; polled_at += 100ms) {
        for (PolledPauses& pauses : jvm.poller.poll(jvm.values, polled_at)) ledger.hold(std::move(pauses), polled_at);
        ledger.count(polled, polled_at);
      }
    };
    for (int i = 0; i < 300; ++i) {
      const std::size_t kind = random() % 3;
      const Nanos begin = now + up_to(i % 10 == 0 ? 900ms : 60ms), end = begin + up_to(i % 37 == 0 ? 300ms : 9ms);
      poll_until(begin);
      jvm.enter(kind, begin);
      poll_until(end);
      jvm.leave(kind, now = end);
      truth.blocking().add(Basis::kPauses, {begin, end});
      total += end - begin;
    }
    poll_until(now + 100ms);
    for (ProcessModel* model : {&polled, &truth}) model->advance(now + 100ms);

    const SeriesSet ours = polled.snapshot(), exact = truth.snapshot();
    double count = 0, sum = 0;
    for (const Sample& sample : ours.family(Metric::kPauseDuration)) {
      count += sample.count;
      sum += sample.value;
    }
    EXPECT_EQ(count, 300);
    EXPECT_EQ(sum, total.count());
    ASSERT_EQ(ours.family(Metric::kMmuLifetime).size(), 8U);
    for (std::size_t i = 0; i < 8; ++i) {
      EXPECT_LE(ours.family(Metric::kMmuLifetime)[i].value, exact.family(Metric::kMmuLifetime)[i].value) << seed;
    }
  }
}

TEST(PauseLedger, CountsOnlyWhatNoLogHasShown) {
  ProcessModel model("", "", {});
  PauseLedger ledger;
  const auto pause_at = [](Nanos begin) { return PolledPauses{kYoungPause, {begin, begin + 5ms}, 5ms}; };
  ledger.hold(pause_at(1s), 1100ms);
  ledger.note_logged(1, 1200ms);  // The log is read after the counters,
  ledger.note_logged(1, 2100ms);
  ledger.hold(pause_at(2s), 2200ms);  // or before them,
  ledger.hold(pause_at(3s), 3100ms);  // or has stopped.
  ledger.hold(pause_at(4s), 4100ms);
  ledger.count(model, 4s);
  EXPECT_EQ(model.series(Metric::kPauseDuration, {"young", "young"}).distribution().total().count, 1U);
  EXPECT_EQ(ledger.counted_until(), 3005ms);
}

TEST(PauseLedger, CountsTheRestWhenALogStopsPartway) {
  ProcessModel model("", "", {});
  PauseLedger ledger;
  ledger.note_logged(2, 1020ms);
  ledger.hold({.name = kYoungPause, .range = {1s, 1100ms}, .total = 10ms, .count = 10, .exact = false}, 1100ms);
  ledger.note_logged(1, 1030ms);
  ledger.hold({kFullPause, {1029ms, 1040ms}, 11ms}, 1100ms);  // Its start was logged, and its end was not.
  ledger.count(model, 4s);
  EXPECT_EQ(model.series(Metric::kPauseDuration, {"full", "all"}).distribution().total().count, 1U);
  const Tally counted = model.series(Metric::kPauseDuration, {"young", "young"}).distribution().total();
  EXPECT_EQ(counted.count, 7U);
  EXPECT_EQ(counted.sum, 7e6);
}

TEST(UptimeClock, KeepsAGuessUntilItIsSeenToBeWrong) {
  UptimeClock clock;
  clock.guess(100s);
  clock.observe(5s, {104s, 106s});
  EXPECT_EQ(clock.start(), 100s);
  clock.observe(6s, {3700s, 3701s});  // After a suspend.
  EXPECT_EQ(clock.start(), 3695s);
  clock.observe(7s, {3701s, 3701500ms});
  EXPECT_EQ(clock.start(), 3694500ms);
}

// Two readings of a real JVM, of equal length.
std::string first_reading() {
  std::ifstream file(GCMETER_SOURCE_DIR "/tests/fuzz/jvm/seeds/perf_counters/jdk17-g1", std::ios::binary);
  const std::string both(std::istreambuf_iterator<char>(file), {});
  return both.substr(0, both.size() / 2);
}

TEST(PerfLayout, RefusesAFileThatIsUnfinishedOrCut) {
  std::string file = first_reading();
  const auto layout = PerfLayout::parse(file);
  ASSERT_TRUE(layout.ok()) << layout.status();
  EXPECT_EQ(layout->identity().collector, Collector::kG1);
  EXPECT_EQ(layout->identity().release, 17);
  EXPECT_EQ(layout->identity().program, "Workload");
  PerfValues values;
  ASSERT_TRUE(layout->decode(file, values).ok());
  EXPECT_EQ(values.collectors[1].started, 2);  // It was told "gc 2".
  EXPECT_EQ(values.last_cause, "System.gc()");

  EXPECT_TRUE(absl::IsDataLoss(layout->decode(file.substr(0, layout->extent() - 1), values)));
  EXPECT_THAT(std::string(PerfLayout::parse(file.substr(0, 1000)).status().message()),
              testing::StartsWith("damaged at"));
  file[7] = 0;
  EXPECT_TRUE(absl::IsUnavailable(PerfLayout::parse(file).status()));
}

TEST(JavaCommand, GivesTheProgramOrNothing) {
  EXPECT_EQ(program_name("java\0-cp\0secret\0-Dx=y\0a.Main\0secret\0"sv), "a.Main");
  EXPECT_EQ(program_name("java\0-jar\0-Xmx1g\0/srv/my app.jar\0secret\0"sv), "my app.jar");
  EXPECT_EQ(program_name("java\0-p\0secret\0-m\0module/a.Main\0secret\0"sv), "a.Main");
  EXPECT_EQ(program_name("java\0--module=module/a.Main\0secret\0"sv), "a.Main");
  EXPECT_EQ(program_name("java\0@arguments\0secret\0"sv), "");
  EXPECT_EQ(program_name("java\0-Dx=y\0cut sho"sv), "");
  EXPECT_EQ(program_name("java -Dpassword=secret Main\0"sv), "");
}

TEST(AttachReplies, AreReadStrictly) {
  EXPECT_EQ(reply_text("0\nfine\n").value_or(""), "fine\n");
  EXPECT_EQ(reply_text("-1\njava.lang.IllegalArgumentException: no\n\tat x").status().message(),
            "the JVM refused with status -1: java.lang.IllegalArgumentException: no");
  EXPECT_TRUE(absl::IsDataLoss(reply_text("HTTP/1.1 400\n").status()));
  EXPECT_EQ(release_in_reply("OpenJDK 64-Bit Server VM version 25.472-b08\nJDK 8.0_472\n"), 8);
  EXPECT_EQ(started_recording("Started recording 12. The result will be written to:\n"), 12U);
  EXPECT_THAT(recordings_named("Recording 1: name=gcmeter-launch (running)\n\nRecording 4: name=gcmeter duration=10m "
                               "(running)\nRecording 5: name=not name=gcmeter (running)\n",
                               "gcmeter"),
              ElementsAre(4));
  EXPECT_FALSE(lists_log(" #2: file=/tmp/gc.log.old all=off,gc=info uptime\n", "/tmp/gc.log"));
}

}  // namespace
}  // namespace gcmeter::hotspot
